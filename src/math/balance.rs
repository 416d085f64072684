//! Dual prices for sharing tasks among machines that all stop at one time.
//!
//! The program minimises `Σ running[j] × load[j] + standing × end`, where every load is at most
//! `end` and `end` is at most the deadline. Give each machine a price a second, no lower than its
//! running cost, such that the surcharges add up to `standing`. Then no answer costs less than all
//! tasks at their cheapest prices. Multiplicative weights finds nearly the best such prices.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::ROUNDING;
use crate::engine::{Effort, Meter, parallel};
use crate::math::SharedSort;

/// Each phase narrows the candidates of each task and takes smaller steps.
const MOST_PHASES: usize = 48;
const FIRST_STEP: f64 = 0.1;
const LAST_STEP: f64 = 2e-4;
const STEPS_A_PHASE: usize = 24;
const MOMENTUM: f64 = 0.8;
/// The search for the deadline's price multiplies it by this, and turns back with a smaller factor.
const FIRST_DEADLINE_FACTOR: f64 = 2.0;
const MAX_DEADLINE_TRIALS: usize = 10;
/// The least price that it starts from, as a share of the standing cost.
const MIN_DEADLINE_PRICE: f64 = 0.125;
/// The tasks that one thread takes at a time. It is fixed, so that sums keep their order.
const BATCH: usize = 512;
/// The candidates of all tasks are sampled down to about this many, but to no fewer than
/// `MIN_OPTIONS_PER_TASK` each. Identical machines would otherwise list every pair.
const MAX_OPTIONS: usize = 1 << 20;
const MIN_OPTIONS_PER_TASK: usize = 32;

/// Returns the seconds that a task takes on each machine.
pub type TimeSource<'a> = Box<dyn Fn(usize) -> Cow<'a, [f64]> + Sync + 'a>;

/// The program. A task takes forever on a machine that it may not use.
pub struct Balance<'a> {
    pub task_count: usize,
    pub get_times: TimeSource<'a>,
    /// The cost of a second of work on each machine. Infinite for one that is left out.
    pub running: Vec<f64>,
    /// The cost of a second until the end.
    pub standing: f64,
    /// The latest end. It may be infinite.
    pub deadline: f64,
}

/// A price for each machine, and what it proves.
#[derive(Clone, Debug)]
pub struct Prices {
    /// The price of a second on each machine.
    pub per_second: Vec<f64>,
    /// No answer costs less. Infinite if a task has no machine.
    pub bound: f64,
}

/// For each task of a batch, the machines that are nearly its cheapest.
#[derive(Default)]
struct Shortlist {
    options: Vec<(usize, f64)>,
    ends: Vec<usize>,
    /// What its tasks cost on their cheapest machines.
    cost: f64,
    /// The time that they take on each machine there.
    loads: Vec<f64>,
}

impl Shortlist {
    /// Lists the machines within `margin` of each task's cheapest.
    fn fill(&mut self, balance: &Balance, tasks: Range<usize>, prices: &[f64], margin: f64) {
        self.options.clear();
        self.ends.clear();
        self.cost = 0.0;
        let max_option_count = (MAX_OPTIONS / balance.task_count).max(MIN_OPTIONS_PER_TASK);
        for task in tasks {
            let row = (balance.get_times)(task);
            // Zero times infinity is not a number, which fails both comparisons as infinity would.
            let costs = || row.iter().zip(prices).map(|(time, price)| time * price);
            let least =
                costs().fold(f64::INFINITY, |least, cost| if cost < least { cost } else { least });
            let near = costs().enumerate().filter(|&(_, cost)| cost <= least * (1.0 + margin));
            let begin = self.options.len();
            self.options.extend(near.map(|(machine, _)| (machine, row[machine])));
            let stride = (self.options.len() - begin).div_ceil(max_option_count);
            if stride > 1 {
                let options = self.options.split_off(begin);
                let cheapest = options.iter().find(|option| option.1 * prices[option.0] <= least);
                self.options.extend(options.iter().skip(task % stride).step_by(stride));
                self.options.extend(cheapest);
            }
            self.ends.push(self.options.len());
            self.cost += least;
        }
    }

    /// Puts each task on its cheapest listed machine.
    fn load(&mut self, prices: &[f64]) {
        self.loads.clear();
        self.loads.resize(prices.len(), 0.0);
        let mut begin = 0;
        for &end in &self.ends {
            let mut cheapest = (f64::INFINITY, 0, 0.0);
            for &(machine, time) in &self.options[begin..end] {
                let cost = time * prices[machine];
                cheapest = if cost < cheapest.0 { (cost, machine, time) } else { cheapest };
            }
            self.loads[cheapest.1] += cheapest.2;
            begin = end;
        }
    }
}

impl Balance<'_> {
    /// The best prices found before the meter ends.
    pub fn prices(&self, meter: &mut Meter) -> Prices {
        let mut prices = self.speeds();
        let marginal = self.marginal_cost(&prices);
        self.fit(&mut prices, marginal);
        let mut best = Prices { per_second: prices.clone(), bound: f64::MIN };
        let mut lists: Vec<_> =
            (0..self.task_count).step_by(BATCH).map(|_| Shortlist::default()).collect();
        let (mut step, mut travel, mut drift) = (FIRST_STEP, 1.0, vec![0.0; prices.len()]);
        for phase in 0..=MOST_PHASES {
            let bound = self.shortlist(&prices, 0.02 + 10.0 * step + 2.0 * travel, &mut lists);
            if bound > best.bound {
                best = Prices { per_second: prices.clone(), bound };
            }
            let work = (self.task_count * prices.len()) as Effort / 8;
            if !meter.spend(work) || phase == MOST_PHASES || step < LAST_STEP || bound.is_infinite()
            {
                break;
            }
            let before = prices.clone();
            let options: usize = lists.iter().map(|list| list.options.len()).sum();
            for _ in 0..STEPS_A_PHASE {
                self.ascend(&mut prices, &mut drift, &mut lists, step);
                if !meter.spend((options / 8 + 4 * prices.len()) as Effort) {
                    break;
                }
            }
            travel = prices
                .iter()
                .zip(before)
                .map(|(now, before)| libm::log(now / before).abs())
                .fold(0.0, f64::max);
            // Steps shrink quickly only once the prices swing about a point, and no longer head for it.
            step *= if travel > 4.0 * step { 0.9 } else { 0.5 };
        }
        best
    }

    /// The best bound found before the meter ends.
    ///
    /// Near the earliest end, the deadline's price is far above where [`Self::prices`] stops. The
    /// bound is concave in that price, so it is searched for apart, as a further standing cost.
    pub fn compute_bound(mut self, meter: &mut Meter) -> f64 {
        let prices = self.prices(meter);
        let mut best_bound = prices.bound;
        let first_price = self.surcharges(&prices.per_second) - self.standing;
        let is_binding = first_price > 1e-6 * self.standing;
        let mut best_price = first_price.max(MIN_DEADLINE_PRICE * self.standing);
        let standing = self.standing;
        let deadline = std::mem::replace(&mut self.deadline, f64::INFINITY);
        if !(deadline.is_finite() && best_bound.is_finite() && best_price > 0.0) {
            return best_bound;
        }
        let mut factor = FIRST_DEADLINE_FACTOR;
        for _ in 0..MAX_DEADLINE_TRIALS {
            if !meter.running() {
                break;
            }
            let price = best_price * factor;
            self.standing = standing + price;
            let bound = self.prices(meter).bound - price * deadline * (1.0 + ROUNDING);
            if bound > best_bound {
                best_bound = bound;
                best_price = price;
            } else if is_binding || best_bound > prices.bound {
                factor = factor.sqrt().recip();
            } else {
                break;
            }
        }
        best_bound
    }

    /// The best prices if machines differ only in speed.
    fn speeds(&self) -> Vec<f64> {
        // For each machine, the least seconds of the sampled tasks that it may run, and its own.
        let mut sums = vec![(0.0, 0.0); self.running.len()];
        for row in (0..self.task_count.min(256)).map(&self.get_times) {
            let fastest = row.iter().copied().fold(f64::INFINITY, f64::min);
            for (sum, time) in sums.iter_mut().zip(row.iter()).filter(|(_, time)| time.is_finite())
            {
                *sum = (sum.0 + fastest, sum.1 + time);
            }
        }
        sums.into_iter().map(|(least, own)| if least > 0.0 { least / own } else { 1.0 }).collect()
    }

    /// What work costs on the last machine that the deadline calls for, the frugal ones first.
    fn marginal_cost(&self, speeds: &[f64]) -> f64 {
        let least = |task| {
            let row = (self.get_times)(task);
            row.iter().zip(speeds).map(|(time, speed)| time * speed).fold(f64::INFINITY, f64::min)
        };
        let mut work: f64 = (0..self.task_count).map(least).sum();
        let mut machines: Vec<_> = self
            .running
            .iter()
            .zip(speeds)
            .map(|(running, &speed)| (running / speed, speed))
            .collect();
        machines.retain(|(cost, _)| cost.is_finite() && self.deadline.is_finite());
        machines.sort_by_scalar(|entry| entry.0);
        let last = machines.iter().find(|(_, speed)| {
            work -= speed * self.deadline;
            work <= 0.0
        });
        // Where they cannot do it in time, any high price shows that.
        last.map_or(1e3 * machines.last().map_or(0.0, |machine| machine.0), |machine| machine.0)
    }

    /// Lists the machines within `margin` of each task's cheapest, and returns the bound.
    fn shortlist(&self, prices: &[f64], margin: f64, lists: &mut [Shortlist]) -> f64 {
        parallel::for_each_mut(lists, &|index, list| {
            list.fill(
                self,
                index * BATCH..self.task_count.min((index + 1) * BATCH),
                prices,
                margin,
            );
        });
        let total: f64 = lists.iter().map(|list| list.cost).sum();
        let excess = self.surcharges(prices) - self.standing;
        // Surcharges past the standing cost are paid back until the deadline. Without one, they are
        // only rounding errors.
        let refund = if self.deadline.is_finite() { excess.max(0.0) * self.deadline } else { 0.0 };
        total * (1.0 - ROUNDING) - refund * (1.0 + ROUNDING)
    }

    /// Raises the prices of the machines that the tasks crowd onto.
    fn ascend(&self, prices: &mut [f64], drift: &mut [f64], lists: &mut [Shortlist], step: f64) {
        lists.par_iter_mut().for_each(|list| list.load(prices));
        let load = |machine: usize| lists.iter().map(|list| list.loads[machine]).sum();
        let loads: Vec<f64> = (0..prices.len()).map(load).collect();
        let used = || prices.iter().zip(&loads).filter(|(price, _)| price.is_finite());
        let typical = used().map(|(price, load)| price * load).sum::<f64>()
            / used().map(|(price, _)| price).sum::<f64>();
        if typical > 0.0 {
            let push = |load: f64| step * (load / typical - 1.0).min(2.0);
            for ((price, drift), load) in prices.iter_mut().zip(drift).zip(loads) {
                *drift = MOMENTUM * *drift + (1.0 - MOMENTUM) * push(load);
                *price *= libm::exp(*drift);
            }
            // Loads that press on the deadline justify surcharges past the standing cost.
            let least_scale = if self.deadline.is_finite() {
                libm::exp(-step * (self.deadline / typical - 1.0))
            } else {
                0.0
            };
            self.fit(prices, least_scale);
        }
    }

    /// Scales prices, by `least_scale` or more, so that the surcharges cover the standing cost.
    fn fit(&self, prices: &mut [f64], least_scale: f64) {
        let usable = || prices.iter().zip(&self.running).filter(|(_, running)| running.is_finite());
        // Newton's method from above, on a convex sum that is linear in pieces.
        let mut scale = f64::INFINITY;
        loop {
            let charged =
                usable().filter(|&(price, running)| *price > 0.0 && scale * price >= *running);
            let (rate, base) = charged
                .fold((0.0, 0.0), |sums, (price, running)| (sums.0 + price, sums.1 + running));
            let next = (self.standing + base) / rate;
            if next < scale { scale = next } else { break }
        }
        let scale = if scale.is_finite() { scale.max(least_scale) } else { 0.0 };
        for (price, running) in prices.iter_mut().zip(&self.running) {
            *price = running.max(*price * scale);
        }
    }

    fn surcharges(&self, prices: &[f64]) -> f64 {
        let usable = prices.iter().zip(&self.running).filter(|(_, running)| running.is_finite());
        usable.map(|(price, running)| price - running).sum()
    }
}

/// What a task costs at a price a second. Infinite if either is, even when the other is 0.
#[inline]
pub fn cost(time: f64, price: f64) -> f64 {
    let cost = time * price;
    if cost.is_nan() { f64::INFINITY } else { cost }
}
