//! An upper bound on what the rest of a pattern can earn.
//!
//! One sum, the axis, is solved by dynamic programming. Where load sets the watts the axis is the
//! load, so the curve is taken as it is, and the other limits are priced. Otherwise it is a
//! weighted sum of all limits. Any weights give a valid bound; those of the linear relaxation give
//! a good one.

use super::candidate::Candidate;
use super::pattern::{empty_watts, least_watts};
use crate::engine::{Effort, Meter};
use crate::math::Simplex;
use crate::problems::placement::{HostType, Placement};

/// A cell of the axis has 2 to this power parts.
const SHIFT: u32 = 20;
const LOAD_CELLS: f64 = 1000.0;
const SURROGATE_CELLS: f64 = 255.0;
const MOST_CUTS: usize = 30;

/// Where a pattern stands on the axis, and what it has earned with its free room priced in.
#[derive(Clone, Copy, Debug)]
pub(super) struct Standing {
    room: i64,
    credit: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Outlook {
    pub start: Standing,
    /// What one VM of each candidate takes of the axis, and its credit.
    steps: Vec<(i64, f64)>,
    cells: usize,
    /// For the candidates from each one on, and each room, the most credit less watts.
    table: Vec<f64>,
}

impl Outlook {
    pub fn new(
        problem: &Placement,
        host: &HostType,
        items: &[Candidate],
        meter: &mut Meter,
    ) -> Self {
        let driver = (problem.utilisation_dimensions().len() == 1)
            .then_some(problem.utilisation_dimensions().start);
        let mut prices = room_prices(problem, host, items, driver, meter);
        let priced = |prices: &[f64], sums: &[i64]| -> f64 {
            prices.iter().zip(sums).map(|(price, &sum)| price * sum as f64).sum()
        };
        let demand = |item: &Candidate| &problem.shapes()[item.shape].demand;
        let Some(driver) = driver else {
            let whole = SURROGATE_CELLS * f64::from(1 << SHIFT);
            let scale = whole / priced(&prices, &host.limit).max(1e-100);
            let step = |item| ((priced(&prices, demand(item)) * scale) as i64, item.value);
            let start = Standing { room: whole as i64 + 1, credit: 0.0 };
            let last = vec![-least_watts(host); SURROGATE_CELLS as usize + 1];
            return Self::tabulate(start, items.iter().map(step).collect(), last, items, meter);
        };
        // Charging each VM the curve's least slope leaves a rising curve, so loads may round down.
        let (limit, per_unit) = (host.limit[driver], host.utilisation_per_unit);
        let rises = host.curve.points().windows(2).map(|pair| pair[1] - pair[0]);
        let levels_off = (limit as f64 * per_unit > 1.0).then_some(0.0);
        let rise = rises.chain(levels_off).fold(f64::INFINITY, f64::min);
        let slope = rise * host.curve.segments() as f64 * per_unit;
        prices[driver] = 0.0;
        let cell = cell_size(limit, problem.columns()[driver].unit);
        let room = ((limit / cell + 1) << SHIFT) - 1;
        let start = Standing { room, credit: priced(&prices, &host.limit) };
        prices[driver] = slope;
        let step = |item| {
            let size = (i128::from(demand(item)[driver]) << SHIFT) / i128::from(cell);
            (size as i64, item.value - priced(&prices, demand(item)))
        };
        let loads = (0..=limit / cell).rev().map(|cells| cells * cell);
        let last = loads.map(|used| empty_watts(host) + slope * used as f64 - host.watts(&[used]));
        Self::tabulate(start, items.iter().map(step).collect(), last.collect(), items, meter)
    }

    fn tabulate(
        start: Standing,
        steps: Vec<(i64, f64)>,
        mut row: Vec<f64>,
        items: &[Candidate],
        meter: &mut Meter,
    ) -> Self {
        let cells = row.len();
        let mut table = vec![0.0; cells * items.len()];
        for ((before, item), &(size, credit)) in
            table.chunks_mut(cells).zip(items).zip(&steps).rev()
        {
            let (mut left, mut batch) = (item.copies, 1);
            before.copy_from_slice(&row);
            while left > 0 && credit > 0.0 {
                let (size, credit) = ((size * batch as i64) >> SHIFT, credit * batch as f64);
                for (best, rest) in before.iter_mut().skip(size as usize).zip(&row) {
                    *best = if rest + credit > *best { rest + credit } else { *best };
                }
                row.copy_from_slice(before);
                left -= batch;
                batch = left.min(2 * batch);
            }
        }
        meter.spend(table.len() as Effort / 16);
        Self { start, steps, cells, table }
    }

    /// The standing with one more VM of a candidate.
    #[inline]
    pub fn with(&self, standing: Standing, item: usize) -> Standing {
        let (size, credit) = self.steps[item];
        Standing { room: standing.room - size, credit: standing.credit + credit }
    }

    /// At least the gain of every pattern that adds only candidates from `first` on.
    #[inline]
    pub fn ceiling(&self, standing: Standing, first: usize) -> f64 {
        if standing.room < 0 {
            return f64::NEG_INFINITY;
        }
        standing.credit + self.table[first * self.cells + (standing.room >> SHIFT) as usize]
    }
}

/// The integers in a cell of the load: a round amount in the user's terms, as most demands are.
fn cell_size(limit: i64, unit: f64) -> i64 {
    let least = (limit as f64 / LOAD_CELLS).max(1.0);
    let decade = libm::exp10(libm::log10(least * unit).floor()) / unit;
    let sizes = [1.0, 2.0, 5.0, 10.0].into_iter().map(|factor| (factor * decade).round());
    let round = sizes.filter(|&size| least > 1.0 && size >= least).reduce(f64::min);
    round.unwrap_or(least).ceil() as i64
}

/// The price of one integer of each limit in the linear relaxation, by cutting planes.
fn room_prices(
    problem: &Placement,
    host: &HostType,
    items: &[Candidate],
    driver: Option<usize>,
    meter: &mut Meter,
) -> Vec<f64> {
    let width = host.limit.len();
    let scale =
        items.iter().map(|item| item.value.abs()).fold(host.curve.peak().max(1e-100), f64::max);
    let share = |(&demand, &limit): (&i64, &i64)| demand as f64 / limit.max(1) as f64;
    let demands = items.iter().map(|item| &problem.shapes()[item.shape].demand);
    let shares: Vec<_> = demands.flat_map(|d| d.iter().zip(&host.limit).map(share)).collect();
    let mut program = Simplex::new(vec![(1.0, 0.0); width + 2]);
    if let Some(driver) = driver {
        // Load that is left unused is an item too, which earns the watts that it saves.
        let (limit, segments) = (host.limit[driver], host.curve.segments());
        for unused in (1..=segments).map(|point| point as f64 / segments as f64) {
            let saved =
                host.watts(&[limit]) - host.watts(&[(limit as f64 * (1.0 - unused)) as i64]);
            program.add((), -saved / scale, [(driver, unused as f32), (width + 1, 1.0)]);
        }
    }
    let (mut least, mut best) = (f64::INFINITY, vec![0.0; width]);
    for _ in 0..MOST_CUTS {
        program.solve(&mut Meter::counting(100_000));
        meter.spend((shares.len() / 16 + 50) as Effort);
        let prices: Vec<_> = program.duals().iter().map(|dual| (-dual).max(0.0)).collect();
        let (mut sums, mut value, mut excess) = (vec![0.0; width], 0.0, -prices[width]);
        for (item, shares) in items.iter().zip(shares.chunks(width.max(1))) {
            let rent: f64 = shares.iter().zip(&prices).map(|(share, price)| share * price).sum();
            let (worth, copies) = (item.value / scale, item.copies as f64);
            if worth > rent {
                sums.iter_mut().zip(shares).for_each(|(sum, share)| *sum += share * copies);
                (value, excess) = (value + worth * copies, excess + (worth - rent) * copies);
            }
        }
        let bound = prices.iter().sum::<f64>() + excess;
        if bound < least {
            (least, best) = (bound, prices);
        }
        if excess < 1e-6 {
            break;
        }
        program.add((), -value, sums.iter().map(|&sum| sum as f32).chain([1.0]).enumerate());
    }
    host.limit.iter().zip(best).map(|(&limit, price)| price * scale / limit.max(1) as f64).collect()
}
