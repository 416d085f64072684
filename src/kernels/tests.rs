//! Each kernel against a scalar oracle, bit for bit, at every level that this processor has.

use fearless_simd::Simd;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::*;

/// Runs `test` at each level on the same random input, for lengths on both sides of every width.
fn at_every_level(test: impl Fn(Level, usize, &mut Random)) {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let lower = [best.as_sse4_2().map(Simd::level), best.as_avx2().map(Simd::level)];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let lower = [Some(fearless_simd::dispatch!(best, simd => Simd::level(simd)))];
    for level in lower.into_iter().flatten().chain([Level::baseline(), best]) {
        (0..140).for_each(|bins| test(level, bins, &mut Random::seed_from_u64(bins as u64)));
    }
}

fn many<T>(count: usize, make: impl FnMut() -> T) -> Vec<T> {
    std::iter::repeat_with(make).take(count).collect()
}

fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

#[test]
fn the_first_finite_and_the_first_lowest_price_are_found() {
    at_every_level(|level, bins, random| {
        for share in [0.0, 0.02, 0.9] {
            let prices = many(bins, || match random.random_bool(share) {
                true => random.random_range(-9..9) as f32,
                false => f32::INFINITY,
            });
            let finite = (0..bins).filter(|&bin| prices[bin].is_finite());
            assert_eq!(first_finite(level, &prices), finite.clone().next());
            assert_eq!(first_lowest(level, &prices), finite.min_by_key(|&bin| prices[bin] as i32));
        }
    });
}

#[test]
fn a_price_table_charges_fee_rates_and_curves_where_there_is_room() {
    at_every_level(|level, bins, random| {
        let (rates, curves, knees) = (bins % 2, bins % 3, bins % 5);
        let mut numbers = |count| many(count, || random.random_range(0..40) as f32 * 0.3);
        let (demands, amounts, loads) = (numbers(3), numbers(rates), numbers(curves));
        let mut table = PriceTable::new(bins, 3, rates, curves, knees);
        let mut expected = Vec::new();
        for bin in 0..bins {
            let (rooms, rates, mut price) = (numbers(3), numbers(rates), numbers(1)[0]);
            table.set_rooms(bin, rooms.iter().copied());
            table.set_fee(bin, price);
            table.set_rates(bin, rates.iter().copied());
            rates.iter().zip(&amounts).for_each(|(rate, amount)| price += rate * amount);
            for (curve, load) in loads.iter().enumerate() {
                let (knee, spacing, slopes) = (numbers(1)[0], numbers(1)[0], numbers(knees + 1));
                table.set_curve(
                    bin,
                    curve,
                    Bends { knee, spacing, slopes: slopes.iter().copied() },
                );
                price += slopes[0] * load;
                let mut past = load - knee;
                for pair in slopes.windows(2) {
                    price += (pair[1] - pair[0]) * past.max(0.0);
                    past -= spacing;
                }
            }
            let fits = demands.iter().zip(&rooms).all(|(demand, room)| demand <= room);
            expected.push(if fits { price } else { f32::INFINITY });
        }
        let mut prices = vec![f32::NAN; bins];
        let request = Request { demands: &demands, amounts: &amounts, loads: &loads, knees };
        for _direction in 0..2 {
            prices.fill(f32::NAN);
            table.price(level, request, &mut prices);
            assert_eq!(bits(&prices), bits(&expected));
        }
        let first = expected.iter().position(|price| price.is_finite());
        assert_eq!(table.first_with_room(level, &demands), first);
    });
}

#[test]
fn curves_are_linear_between_points_and_level_past_the_last() {
    let table = [[9.1, 7.3], [16.4, 0.0], [3.3, 1.7], [5.0, 6.9], [11.9, 0.0]];
    at_every_level(|level, blocks, random| {
        let bins = blocks * LANES;
        let (mut curves, loads) =
            (Curves::new(&table, bins), many(bins, || random.random_range(0..99)));
        let (mut sums, mut expected) = (vec![0.7; bins], Vec::new());
        for (bin, &load) in loads.iter().enumerate() {
            let (first, segments) = if random.random() { (0, 1.0) } else { (2, 2.0) };
            let per_unit = random.random_range(0.0..0.04);
            curves.set(bin, first, segments, per_unit);
            let position = f32::min(load as f32 * per_unit, segments);
            let [value, rise] = table[first + position as usize];
            expected.push(0.7 + (value + rise * position.fract()));
        }
        curves.add_values(level, &loads, &mut sums);
        assert_eq!(bits(&sums), bits(&expected));
    });
}

#[test]
fn scattered_words_hold_the_sum_of_each_field() {
    at_every_level(|level, items, random| {
        let amounts = many(items, || [(); 2].map(|()| random.random_range(0..1 << 23)));
        let words: Vec<_> = amounts.iter().map(|[low, high]| low | high << 31).collect();
        let bins = many(items, || random.random_range(0..3 * LANES));
        let mut sums = vec![0; 3 * LANES];
        scatter_add(&bins, &words, &mut sums);
        for (field, shift) in [0, 31].into_iter().enumerate() {
            let mut expected = vec![0; 3 * LANES];
            for (&bin, amounts) in bins.iter().zip(&amounts) {
                expected[bin] += amounts[field] as i32;
            }
            let mut actual = vec![-1; 3 * LANES];
            extract_field(level, &sums, shift, 31, &mut actual);
            assert_eq!(actual, expected);
        }
    });
}

#[test]
fn totals_across_bins_may_exceed_32_bits() {
    at_every_level(|level, blocks, random| {
        let mut row = || many(blocks * LANES, || random.random_range(0..i32::MAX));
        let (used, limits) = (row(), row());
        let overs: Vec<_> = used.iter().zip(&limits).map(|(used, limit)| used - limit).collect();
        let values: Vec<_> = overs.iter().map(|&over| over as f32 * 0.37).collect();
        let counted = || overs.iter().zip(&values).filter(|(over, _)| **over > 0);
        let (sum, bins) = (counted().map(|(_, &value)| value as i64).sum(), counted().count());
        assert_eq!(sum_where_positive(level, &values, &overs), (sum, bins));
        assert_eq!(overload(level, &used, &limits, 0.37), sum + bins as i64);
    });
}
