//! Loads that add up on bins, and what they cost.
//!
//! Loads are whole numbers whose sums stay exact in an `f64`, so the order of a sum is free. An
//! infinite amount stands for one that a bin does not take.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::LANES;

/// What the loads of bins cost. The rows are padded with zeros to a multiple of [`LANES`].
#[derive(Clone, Debug, Default)]
pub struct Rates {
    /// For each bin, the cost of a unit of its own load.
    pub work: Vec<f64>,
    /// For each bin that has a load, the cost of a unit of the highest load. Sums must be exact.
    pub standing: Vec<f64>,
    /// The most that a bin should hold. It is finite.
    pub limit: f64,
    /// The weight of a unit of load past the limit.
    pub lateness: f64,
}

/// Sums over the bins.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    /// Each load times its rate, rounded down.
    pub work: i64,
    /// The standing rates of the bins with a load.
    pub standing: f64,
    /// For each bin past the limit, 1 and its weighted excess, rounded down.
    pub overrun: i64,
}

impl Rates {
    /// So many bins that cost nothing and have no limit.
    pub fn free(bins: usize) -> Self {
        let zeros = vec![0.0; bins.next_multiple_of(LANES)];
        Self { work: zeros.clone(), standing: zeros, limit: f64::MAX, lateness: 0.0 }
    }

    /// Updates `totals` for a bin whose load goes from `old` to `new`.
    #[inline]
    pub fn shift(&self, totals: &mut Totals, bin: usize, old: f64, new: f64) {
        let rate = self.work[bin];
        if rate > 0.0 {
            totals.work += (new * rate) as i64 - (old * rate) as i64;
        }
        if (old > 0.0) != (new > 0.0) {
            totals.standing += self.standing[bin].copysign(new - old);
        }
        if old > self.limit || new > self.limit {
            let overrun = |load: f64| match load > self.limit {
                true => 1 + ((load - self.limit) * self.lateness) as i64,
                false => 0,
            };
            totals.overrun += overrun(new) - overrun(old);
        }
    }

    /// The totals of a padded row of loads and the highest of them, if that is finite.
    pub fn totals(&self, level: Level, loads: &[f64]) -> Option<(Totals, f64)> {
        #[simd]
        fn run<S: Simd>(simd: S, rates: &Rates, loads: &[f64]) -> Option<(Totals, f64)> {
            let zero = f64x8::splat(simd, 0.0);
            let (mut work, mut standing, mut overrun, mut highest) = (zero, zero, zero, zero);
            for at in (0..loads.len()).step_by(LANES) {
                let load = lanes(simd, loads, at);
                highest = highest.max(load);
                work += (load * lanes(simd, &rates.work, at)).trunc();
                standing += load.simd_gt(0.0).select(lanes(simd, &rates.standing, at), zero);
                let excess = ((load - rates.limit) * rates.lateness).trunc() + 1.0;
                overrun += load.simd_gt(rates.limit).select(excess, zero);
            }
            let sum = |lanes: f64x8<S>| lanes.to_array().iter().sum::<f64>();
            let (work, overrun) = (sum(work) as i64, sum(overrun) as i64);
            let highest = highest.reduce_max();
            highest
                .is_finite()
                .then(|| (Totals { work, standing: sum(standing), overrun }, highest))
        }
        dispatch!(level, simd => run(simd, self, loads))
    }

    /// `haste` times the load that a bin would reach with `amount`, plus the rest times the amount
    /// by its `weight`. Infinite past the limit.
    #[inline]
    pub fn blend(&self, load: f64, amount: f64, weight: f64, haste: f64) -> f64 {
        let end = load + amount;
        let price = end * haste + amount * weight * (1.0 - haste);
        if end <= self.limit { price } else { f64::INFINITY }
    }

    /// Writes the [`blend`](Self::blend) of each bin.
    pub fn blended(
        &self,
        level: Level,
        loads: &[f64],
        amounts: &[f64],
        weights: &[f64],
        haste: f64,
        prices: &mut [f32],
    ) {
        dispatch!(level, simd => each_price(simd, prices, #[inline(always)] |at| {
            let amount = lanes(simd, amounts, at);
            let end = lanes(simd, loads, at) + amount;
            self.within_limit(end, end * haste + amount * lanes(simd, weights, at) * (1.0 - haste))
        }));
    }

    /// Writes the cost that its amount would add on each bin, infinite past the limit, when
    /// `highest` is the highest load and `standing` the rate that is paid on it.
    pub fn added(
        &self,
        level: Level,
        loads: &[f64],
        amounts: &[f64],
        highest: f64,
        standing: f64,
        prices: &mut [f32],
    ) {
        dispatch!(level, simd => each_price(simd, prices, #[inline(always)] |at| {
            let (load, amount) = (lanes(simd, loads, at), lanes(simd, amounts, at));
            let (end, zero) = (load + amount, f64x8::splat(simd, 0.0));
            let peak = end.max(highest);
            let start = load.simd_gt(0.0).select(zero, lanes(simd, &self.standing, at) * peak);
            let work = amount * lanes(simd, &self.work, at);
            self.within_limit(end, work + (peak - highest) * standing + start)
        }));
    }

    #[inline(always)]
    fn within_limit<S: Simd>(&self, end: f64x8<S>, price: f64x8<S>) -> f64x8<S> {
        end.simd_le(self.limit).select(price, f64x8::splat(end.simd, f64::INFINITY))
    }
}

/// The values from `at` on, and zeros past the end of the row.
#[inline(always)]
fn lanes<S: Simd>(simd: S, row: &[f64], at: usize) -> f64x8<S> {
    match row[at..].first_chunk() {
        Some(&chunk) => f64x8::simd_from(simd, chunk),
        None => f64x8::from_fn(simd, |lane| row.get(at + lane).copied().unwrap_or(0.0)),
    }
}

#[inline(always)]
fn each_price<S: Simd>(_: S, prices: &mut [f32], price: impl Fn(usize) -> f64x8<S>) {
    let (chunks, rest) = prices.as_chunks_mut::<LANES>();
    for (index, chunk) in chunks.iter_mut().enumerate() {
        *chunk = price(index * LANES).to_array().map(|price| price as f32);
    }
    if !rest.is_empty() {
        let last = price(chunks.len() * LANES).to_array();
        rest.iter_mut().zip(last).for_each(|(out, price)| *out = price as f32);
    }
}

/// Sets the `loads` of each bin under several assignments, where an item adds the amount in its row of `table` to
/// its bin. Side by side they read each row once, and no sum waits for the one before it.
pub fn add_loads<const N: usize>(
    table: &[f64],
    width: usize,
    row_of: &[usize],
    assignments: [&[usize]; N],
    loads: &mut [[f64; N]],
) {
    let assignments = assignments.map(|bins| &bins[..row_of.len()]);
    let loads = &mut loads[..width];
    loads.fill([0.0; N]);
    for (item, &row) in row_of.iter().enumerate() {
        let amounts = &table[row * width..][..width];
        for (member, bins) in assignments.iter().enumerate() {
            loads[bins[item]][member] += amounts[bins[item]];
        }
    }
}
