//! Weighted overload after trading a parcel of one bin for a parcel of another.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch, f32x8, prelude::*};
use fearless_simd_macros::simd;

const LANES: usize = 8;

/// For each bin: its room and weight in each column, and the sizes of the parcels that it offers.
#[derive(Clone, Debug)]
pub struct Trades {
    level: Level,
    columns: usize,
    blocks: usize,
    /// `[room, weight]` by bin and column.
    margins: Vec<[f32; 2]>,
    /// Sizes by bin, block of parcels and column. Infinite where there is no parcel.
    sizes: Vec<[f32; LANES]>,
    /// What evicting each parcel costs, by bin and block.
    prices: Vec<[f32; LANES]>,
}

/// One parcel for another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trade {
    /// The parcel that the source bin gives.
    pub given: usize,
    /// The other bin.
    pub partner: usize,
    /// The parcel that the other bin gives.
    pub taken: usize,
    /// The change in the weighted overload of the two.
    pub change: f32,
}

impl Trades {
    /// A table for `bins` that each offer up to `parcels`, with no room and no weight.
    pub fn new(level: Level, bins: usize, columns: usize, parcels: usize) -> Self {
        let blocks = parcels.div_ceil(LANES);
        let sizes = vec![[f32::INFINITY; LANES]; bins * blocks * columns];
        let prices = vec![[f32::INFINITY; LANES]; bins * blocks];
        Self { level, columns, blocks, margins: vec![[0.0; 2]; bins * columns], sizes, prices }
    }

    /// The most parcels that a bin can offer.
    pub fn parcels(&self) -> usize {
        self.blocks * LANES
    }

    /// The vector operations that one parcel costs against one partner.
    pub fn work_per_partner(&self) -> usize {
        self.blocks * self.columns
    }

    /// A bin's `[room, weight]` in each column. Negative room is overload.
    pub fn margins(&mut self, bin: usize) -> &mut [[f32; 2]] {
        &mut self.margins[bin * self.columns..][..self.columns]
    }

    /// Withdraws all of a bin's parcels.
    pub fn clear(&mut self, bin: usize) {
        let stride = self.work_per_partner();
        self.sizes[bin * stride..][..stride].fill([f32::INFINITY; LANES]);
        self.prices[bin * self.blocks..][..self.blocks].fill([f32::INFINITY; LANES]);
    }

    /// Sets the size of one parcel in each column.
    pub fn set(&mut self, bin: usize, parcel: usize, size: impl Fn(usize) -> f32) {
        let block =
            &mut self.sizes[(bin * self.blocks + parcel / LANES) * self.columns..][..self.columns];
        block
            .iter_mut()
            .enumerate()
            .for_each(|(column, lanes)| lanes[parcel % LANES] = size(column));
    }

    /// Sets what evicting one parcel costs.
    pub fn set_price(&mut self, bin: usize, parcel: usize, price: f32) {
        self.prices[bin * self.blocks + parcel / LANES][parcel % LANES] = price;
    }

    /// Calls `found` with the bin, the index and the price of each parcel of `bins` whose leaving
    /// makes room for `demands`, if that price is under a bar as in [`scan`](Self::scan).
    pub fn evictions(
        &self,
        demands: &[f32],
        bins: Range<usize>,
        bar: f32,
        found: impl FnMut(usize, usize, f32) -> f32,
    ) {
        dispatch!(self.level, simd => evictions(simd, self, demands, bins, bar, found));
    }

    /// Calls `found` with each trade of the parcel `given` of `source` with one of `partners` whose
    /// change is under a bar. The bar starts at `bar`, and is then whatever `found` last returned.
    pub fn scan(
        &self,
        source: usize,
        given: usize,
        partners: Range<usize>,
        bar: f32,
        found: impl FnMut(Trade) -> f32,
    ) {
        dispatch!(self.level, simd => scan(simd, self, source, given, partners, bar, found));
    }

    #[inline(always)]
    fn margins_of(&self, bin: usize) -> &[[f32; 2]] {
        &self.margins[bin * self.columns..][..self.columns]
    }

    #[inline(always)]
    fn block(&self, bin: usize, block: usize) -> &[[f32; LANES]] {
        &self.sizes[(bin * self.blocks + block) * self.columns..][..self.columns]
    }
}

#[simd]
fn scan<S: Simd>(
    simd: S,
    trades: &Trades,
    source: usize,
    given: usize,
    partners: Range<usize>,
    mut bar: f32,
    mut found: impl FnMut(Trade) -> f32,
) {
    let (own, offer) = (trades.margins_of(source), trades.block(source, given / LANES));
    let own_overload: f32 = own.iter().map(|&[room, weight]| weight * (-room).max(0.0)).sum();
    let zero = f32x8::splat(simd, 0.0);
    for partner in partners.filter(|&partner| partner != source) {
        let theirs = trades.margins_of(partner);
        for block in 0..trades.blocks {
            let mut change = f32x8::splat(simd, -own_overload);
            let columns =
                trades.block(partner, block).iter().zip(offer).zip(own.iter().zip(theirs));
            for ((sizes, offer), (&[own_room, own_weight], &[room, weight])) in columns {
                let outflow =
                    f32x8::splat(simd, offer[given % LANES]) - f32x8::load_array_ref(simd, sizes);
                let (own_room, room) = (f32x8::splat(simd, own_room), f32x8::splat(simd, room));
                let added = outflow.max(room) - room.max(zero);
                change += added * weight - (outflow + own_room).min(zero) * own_weight;
            }
            for lane in lanes(change.simd_lt(bar).to_bitmask()) {
                if change[lane] < bar {
                    bar = found(Trade {
                        given,
                        partner,
                        taken: block * LANES + lane,
                        change: change[lane],
                    });
                }
            }
        }
    }
}

#[simd]
fn evictions<S: Simd>(
    simd: S,
    trades: &Trades,
    demands: &[f32],
    bins: Range<usize>,
    mut bar: f32,
    mut found: impl FnMut(usize, usize, f32) -> f32,
) {
    for bin in bins {
        for block in 0..trades.blocks {
            let mut slack = f32x8::splat(simd, 0.0);
            let columns = trades.block(bin, block).iter().zip(trades.margins_of(bin)).zip(demands);
            for ((sizes, [room, _]), demand) in columns {
                slack = slack.min(f32x8::load_array_ref(simd, sizes) + (room - demand));
            }
            let prices = &trades.prices[bin * trades.blocks + block];
            let is_cheap = f32x8::load_array_ref(simd, prices).simd_lt(bar);
            for lane in lanes((is_cheap & slack.simd_ge(0.0)).to_bitmask()) {
                if prices[lane] < bar {
                    bar = found(bin, block * LANES + lane, prices[lane]);
                }
            }
        }
    }
}

/// The lanes whose bits are set.
#[inline(always)]
fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn trades_and_evictions_are_those_of_scalar_sums() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut draw = |low: i32| [(); 3].map(|()| random.random_range(low..20) as f32);
        let bins = [(); 4].map(|()| (draw(-10), draw(1), [(); 11].map(|()| draw(0))));
        let overload = |bin: usize, gain: [f32; 3], loss: [f32; 3]| -> f32 {
            (0..3).map(|c| bins[bin].1[c] * (gain[c] - loss[c] - bins[bin].0[c]).max(0.0)).sum()
        };
        for level in [Level::new(), Level::baseline()] {
            let mut trades = Trades::new(level, 4, 3, 11);
            for (bin, (room, weight, parcels)) in bins.iter().enumerate() {
                (0..3).for_each(|column| {
                    trades.margins(bin)[column] = [room[column], weight[column]]
                });
                (0..11)
                    .for_each(|parcel| trades.set(bin, parcel, |column| parcels[parcel][column]));
            }
            let mut seen = 0;
            trades.scan(1, 9, 0..4, f32::INFINITY, |Trade { partner, taken, change, .. }| {
                let (given, taken) = (bins[1].2[9], bins[partner].2[taken]);
                let before = overload(1, given, given) + overload(partner, given, given);
                assert_eq!(
                    change,
                    overload(1, taken, given) + overload(partner, given, taken) - before
                );
                seen += 1;
                f32::INFINITY
            });
            assert_eq!(seen, 3 * 11);

            let all = || (0..4).flat_map(|bin| (0..11).map(move |parcel| (bin, parcel)));
            all().for_each(|(bin, parcel)| trades.set_price(bin, parcel, parcel as f32));
            let mut found = Vec::new();
            trades.evictions(&[6.0; 3], 0..4, 10.0, |bin, parcel, _| {
                found.push((bin, parcel));
                10.0
            });
            let suffices = |&(bin, parcel): &(usize, usize)| {
                parcel < 10 && (0..3).all(|c| bins[bin].0[c] + bins[bin].2[parcel][c] >= 6.0)
            };
            assert_eq!(found, Vec::from_iter(all().filter(suffices)));
            assert!((1..40).contains(&found.len()));
        }
    }
}
