//! The scores of a search.
//!
//! Time is counted in whole ticks, so few that every sum of them is exact in an `f64`. A task takes
//! at least one, so a VM has a task exactly when it has a load. Both objectives take one form: each
//! VM's load times a rate, plus the makespan times the standing rates of the VMs that are on.

use std::borrow::Cow;

use ndarray::ArrayView2;

use super::costs::Costs;
use super::{Machine, Mapping, Objective, ProportionalModel};
use crate::energy::watt_hours;
use crate::engine::{Bin, Item, Problem, Score};
use crate::kernels::{Level, Rates, Totals, add_loads};

/// All tasks together, each on its slowest VM, take fewer ticks than 2 to this power.
const TICK_BITS: i32 = 51;
/// A time counts for at most so many times the least work of all tasks. Otherwise a huge number
/// that stands for "never" would leave no ticks for the real times.
const LONGEST: f64 = 1e4;
/// An overrun is measured against at least this share of the deadline, which bounds the violation.
const LEAST_TYPICAL: f64 = 1e-6;
/// Standing rates add up to at most 1 in multiples of this, so that their sums are exact.
const GRAIN: f64 = f64::EPSILON;
/// The members of a population that are scored side by side.
const BATCH_SIZE: usize = 4;

impl Costs {
    pub fn new(problem: &Mapping) -> Self {
        let rows: Vec<_> = (0..problem.count_rows()).map(|row| Spread::of(problem, row)).collect();
        let tasks = || problem.row_of.iter().filter_map(|&row| rows.get(row));
        let least: f64 = tasks().map(|row| row.shortest).sum();
        let is_capped = least > 0.0 && problem.deadline.is_none();
        let cap = if is_capped { LONGEST * least } else { f64::MAX };
        let most: f64 = tasks().map(|row| row.longest.min(cap)).sum();
        let per_second = libm::scalbn(1.0, (TICK_BITS - libm::frexp(most).1).min(900));
        let (mut rates, fixed_cost_rate) = rates(problem);
        let mut forbidden_penalty = Score::BREACH;
        if let Some(deadline) = problem.deadline.filter(|&deadline| deadline < most) {
            let items = problem.items() as f64;
            rates.limit = (deadline * Mapping::SLACK * per_second).floor() + items;
            let typical = (least / items * per_second).max(LEAST_TYPICAL * rates.limit);
            rates.lateness = Score::BREACH as f64 / typical;
            forbidden_penalty += (rates.limit * rates.lateness) as i64;
        }
        let longest = tasks().map(|row| row.shortest).fold(0.0, f64::max);
        let proportional_bound =
            problem.proportional.as_ref().map(ProportionalModel::compute_lower_bound);
        let bound = longest
            .max(least / problem.bins().max(1) as f64)
            .max(proportional_bound.unwrap_or(0.0));
        let target_makespan = problem.deadline.unwrap_or(bound) * Mapping::SLACK * per_second;
        let relative_energy_rates = compute_relative_energy_rates(problem);
        let sizes = rows.iter().map(|row| row.size).collect();
        let mut costs = Self {
            ticks: Vec::new(),
            ticks_per_second: per_second,
            objective_per_cost: match problem.objective {
                Objective::Makespan => per_second.recip(),
                Objective::Energy => {
                    watt_hours(compute_reference_watts(problem), per_second.recip())
                }
            },
            max_seconds: cap,
            target_makespan,
            rates,
            sizes,
            forbidden_penalty,
            fixed_cost_rate,
            relative_energy_rates,
        };
        costs.ticks = problem.times.iter().map(|&time| costs.convert_to_ticks(time)).collect();
        costs
    }
}

/// The finite times of a row.
struct Spread {
    shortest: f64,
    longest: f64,
    size: f64,
}

impl Spread {
    fn of(problem: &Mapping, row: usize) -> Self {
        let (mut shortest, mut longest, mut sum, mut count) = (f64::MAX, 0.0, 0.0, 0.0);
        for (time, vm_count) in
            problem.iter_distinct_times(row).filter(|(time, _)| time.is_finite())
        {
            (shortest, longest) = (time.min(shortest), time.max(longest));
            sum += time * vm_count as f64;
            count += vm_count as f64;
        }
        let size = sum * problem.bins() as f64 / f64::max(count * count, 1.0);
        Self { shortest: shortest.min(longest), longest, size }
    }
}

/// The rates without a deadline, and the standing rate of the VMs that are always on.
fn rates(problem: &Mapping) -> (Rates, f64) {
    let machines = problem.machines.iter();
    let (mut rates, mut always) = (Rates::free(problem.bins()), 0.0);
    if problem.objective == Objective::Makespan {
        return (rates, 1.0);
    }
    let watts = compute_reference_watts(problem);
    for (vm, machine) in machines.enumerate() {
        rates.work[vm] = (machine.busy - machine.idle) / watts;
        let standing = if machine.always_on { &mut always } else { &mut rates.standing[vm] };
        *standing += (machine.idle / watts / GRAIN).floor() * GRAIN;
    }
    (rates, always)
}

/// The watts that a rate of 1 stands for.
fn compute_reference_watts(problem: &Mapping) -> f64 {
    let machines = problem.machines.iter();
    let peak = machines.clone().map(|machine| machine.busy).fold(f64::MIN_POSITIVE, f64::max);
    peak + machines.map(|machine| machine.idle).sum::<f64>()
}

fn compute_relative_energy_rates(problem: &Mapping) -> Vec<f64> {
    let added = |vm: &Machine| if vm.always_on { vm.busy - vm.idle } else { vm.busy };
    let mean = problem.machines.iter().map(added).sum::<f64>() / problem.bins() as f64;
    problem.machines.iter().map(|vm| if mean > 0.0 { added(vm) / mean } else { 1.0 }).collect()
}

impl Mapping {
    /// A task's ticks on each VM.
    #[inline]
    pub(super) fn ticks(&self, task: Item) -> Cow<'_, [f64]> {
        if self.has_table() {
            return Cow::Borrowed(&self.costs.ticks[self.cell(task, 0)..][..self.bins()]);
        }
        let times = self.get_times(task).into_owned();
        times.into_iter().map(|seconds| self.costs.convert_to_ticks(seconds)).collect()
    }

    /// One entry of [`ticks`](Self::ticks).
    #[inline]
    pub(super) fn get_ticks(&self, task: Item, vm: Bin) -> f64 {
        match self.costs.ticks.get(self.cell(task, vm)) {
            Some(&ticks) => ticks,
            None => self.costs.convert_to_ticks(self.get_time(task, vm)),
        }
    }

    /// The load that a task puts on a VM, and 1 if it may not be there.
    #[inline]
    pub(super) fn burden(&self, task: Item, vm: Bin) -> (f64, i64) {
        let ticks = self.get_ticks(task, vm);
        if ticks < f64::INFINITY { (ticks, 0) } else { (1.0, 1) }
    }

    pub(super) fn score_from_scratch(&self, assignment: &[Bin]) -> Score {
        let (mut loads, mut misfits) = (vec![0.0; self.bins()], 0);
        for (task, &vm) in assignment.iter().enumerate() {
            let (ticks, misfit) = self.burden(task, vm);
            loads[vm] += ticks;
            misfits += misfit;
        }
        let mut totals = Totals::default();
        (0..self.bins()).for_each(|vm| self.costs.rates.shift(&mut totals, vm, 0.0, loads[vm]));
        self.costs.score(totals, loads.into_iter().fold(0.0, f64::max), misfits)
    }

    pub(super) fn score_population(&self, population: ArrayView2<Bin>, scores: &mut [Score]) {
        let (population, level) = (population.as_standard_layout(), Level::new());
        let members: Vec<_> =
            population.rows().into_iter().map(|row| row.to_slice().unwrap_or_default()).collect();
        if !self.has_table() {
            scores.iter_mut().zip(members).for_each(|(score, bins)| *score = self.evaluate(bins));
            return;
        }
        let mut loads = vec![[0.0; BATCH_SIZE]; self.bins()];
        let mut row = vec![0.0; self.costs.rates.work.len()];
        for (batch, scores) in members.chunks(BATCH_SIZE).zip(scores.chunks_mut(BATCH_SIZE)) {
            let padded = std::array::from_fn(|index| batch[index % batch.len()]);
            add_loads(&self.costs.ticks, self.bins(), &self.row_of, padded, &mut loads);
            for (index, (member, score)) in batch.iter().zip(scores).enumerate() {
                row.iter_mut().zip(&loads).for_each(|(load, loads)| *load = loads[index]);
                *score = match self.costs.rates.totals(level, &row) {
                    Some((totals, makespan)) => self.costs.score(totals, makespan, 0),
                    None => self.evaluate(member),
                };
            }
        }
    }
}
