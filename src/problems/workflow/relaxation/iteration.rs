//! Multiplicative weights: in an iteration each task chooses at the prices, and the prices follow.

use super::{PRICE_RANGE, Prices, Relaxation, Span};
use crate::engine::{Meter, Problem};
use crate::math::{ROUNDING, normalise};
use crate::problems::mapping::Objective;
use crate::problems::workflow::later;

/// The step of the last iteration.
const LAST_STEP: f64 = 0.01;
/// Paths differ less in length than types do in load, so their weights move so many times faster.
const PATH_HASTE: f64 = 6.0;
/// No share falls below this, so that it can come back.
const LEAST_SHARE: f64 = 1e-6;

impl Relaxation<'_> {
    /// Improves prices by so many iterations of multiplicative weights, whose steps fall from
    /// `step`, and returns the best. It makes at least one.
    pub fn improve(
        &self,
        mut prices: Prices,
        spans: &[Span],
        (iterations, mut step): (usize, f64),
        meter: &mut Meter,
    ) -> Prices {
        let standing = self.types.iter().zip(spans).map(|(at, span)| span[0] as f64 * at.standing);
        let (base, deadline) = match self.objective {
            Objective::Makespan => (1.0, None),
            Objective::Energy => {
                (standing.sum(), self.problem.deadline.map(|_| self.problem.latest_end()))
            }
        };
        let rate = self.platform_rate();
        let cooling = libm::pow(LAST_STEP / step, 1.0 / iterations.max(1) as f64);
        let mut pass = Iteration::new(self, spans);
        let (mut best, mut usage) = (prices.clone(), vec![0.0; spans.len()]);
        best.bound = f64::NEG_INFINITY;
        for iteration in 0..iterations.max(1) {
            prices.time = deadline.map_or(base, |_| {
                prices.time.clamp(rate / PRICE_RANGE, rate * PRICE_RANGE).max(base)
            });
            self.stages.flow(&prices.pulls, &mut prices.flows, &mut pass.splits);
            let paid = pass.choose(&prices);
            prices.bound = paid * (1.0 - ROUNDING) - (prices.time - base) * deadline.unwrap_or(0.0);
            if prices.bound > best.bound {
                best.clone_from(&prices);
            }
            if prices.bound.is_infinite() {
                break;
            }
            let makespan = pass.reweigh(&mut prices, step);
            if let Some(deadline) = deadline.filter(|&deadline| deadline > 0.0) {
                prices.time *= libm::exp(step * (makespan / deadline - 1.0).min(2.0));
            }
            let weight = 3.0 / (iteration + 3) as f64;
            for (kind, usage) in usage.iter_mut().enumerate() {
                let load: f64 = pass.loads.iter().skip(kind).step_by(spans.len() + 1).sum();
                *usage += weight * (load / makespan.max(f64::MIN_POSITIVE) - *usage);
            }
            step *= cooling;
            if !meter.spend(self.effort()) {
                break;
            }
        }
        Prices { usage, ..best }
    }
}

/// One iteration's choices.
struct Iteration<'a> {
    relaxation: &'a Relaxation<'a>,
    spans: &'a [Span],
    splits: Vec<f64>,
    /// By position.
    seconds: Vec<f64>,
    /// Laid out like the shares: the work of each type, and the mean length of the paths.
    loads: Vec<f64>,
    wages: Vec<(f64, f64)>,
    /// The usual length of each stage.
    lengths: Vec<f64>,
}

impl<'a> Iteration<'a> {
    fn new(relaxation: &'a Relaxation<'a>, spans: &'a [Span]) -> Self {
        let stages = relaxation.stages.ranges.len();
        Self {
            relaxation,
            spans,
            splits: Vec::new(),
            seconds: vec![0.0; relaxation.problem.items()],
            loads: vec![0.0; stages * (spans.len() + 1)],
            wages: vec![(0.0, 1.0); stages * (spans.len() + 1)],
            lengths: vec![0.0; stages],
        }
    }

    /// Gives each task its cheapest VM and gear, and returns what they pay in all.
    fn choose(&mut self, prices: &Prices) -> f64 {
        let Relaxation { problem, stages, types, .. } = self.relaxation;
        let (paths, mut paid) = (types.len(), 0.0);
        self.loads.fill(0.0);
        let rows = self.loads.chunks_mut(paths + 1).zip(self.wages.chunks_mut(paths + 1));
        for ((stage, shares), (loads, wages)) in
            stages.ranges.iter().zip(prices.shares.chunks(paths + 1)).zip(rows)
        {
            for (kind, rates) in types.iter().enumerate() {
                wages[kind] = rates.wage(self.spans[kind], prices.time * shares[kind]);
            }
            for at in stage.clone() {
                let times = problem.tasks.times(problem.graph.order()[at]);
                let toll = prices.time * shares[paths] * prices.flows[at];
                let mut best = (f64::INFINITY, 0, 0);
                for (kind, rates) in types.iter().enumerate().filter(|at| self.spans[at.0][1] > 0) {
                    let (gear, rate) = rates.cheapest(wages[kind].0 + toll);
                    if rate * times[rates.vm] < best.0 {
                        best = (rate * times[rates.vm], kind, gear);
                    }
                }
                let (cost, kind, gear) = best;
                self.seconds[at] = times[types[kind].vm] * types[kind].gears[gear][1];
                loads[kind] += self.seconds[at];
                loads[paths] += self.seconds[at] * prices.flows[at];
                paid += cost;
            }
        }
        paid
    }

    /// Moves the shares to whatever would take longest. Returns the makespan that they imply.
    fn reweigh(&mut self, prices: &mut Prices, step: f64) -> f64 {
        let (width, mut makespan) = (self.spans.len() + 1, 0.0);
        let rows = self.loads.chunks(width).zip(self.wages.chunks(width)).zip(&mut self.lengths);
        let stages = self.relaxation.stages.ranges.iter().zip(prices.shares.chunks_mut(width));
        for ((stage, shares), ((loads, wages), usual)) in stages.zip(rows) {
            let lengths = || loads.iter().zip(wages).map(|(load, (_, vms))| load / vms.max(1.0));
            let length: f64 = lengths().zip(&*shares).map(|(length, share)| length * share).sum();
            makespan += length;
            *usual = if *usual > 0.0 { 0.8 * *usual + 0.2 * length } else { length };
            if stage.len() == 1 {
                continue;
            }
            let longest = lengths().fold(f64::MIN_POSITIVE, later);
            let pace = step / later(*usual, step * longest).max(f64::MIN_POSITIVE);
            for (share, length) in shares.iter_mut().zip(lengths()) {
                *share = (*share * libm::exp(pace * length)).max(LEAST_SHARE);
            }
            normalise(shares);
            let pull = |seconds: f64| PATH_HASTE * (pace * seconds).min(1.0);
            stage.clone().for_each(|at| prices.pulls[at] += pull(self.seconds[at]));
        }
        makespan
    }
}
