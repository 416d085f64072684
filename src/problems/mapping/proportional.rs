//! A mapping on identical or proportional VMs, as integer sizes and speeds.
//!
//! No task takes less than its size over its VM's speed, so a bound on this model holds for the
//! mapping. At a given makespan the model is a bin packing.

use std::cmp::Reverse;

use crate::engine::{Bin, Item};
use crate::math::SharedSort;

/// The most by which a VM's speed may vary between tasks, as a share.
const SPEED_TOLERANCE: f64 = 1e-4;
/// The size of the longest task: at most, if the lengths have a common unit, and otherwise.
const MAX_EXACT_SIZE: f64 = 1e7;
const INEXACT_SIZE: f64 = (1 << 29) as f64;
/// The rounding error of a ratio of two lengths that is at most 1.
const RATIO_TOLERANCE: f64 = 2e-15;

/// Tasks by falling size and VMs by falling speed. All methods take indices in these orders.
#[derive(Clone, Debug)]
pub struct ProportionalModel {
    pub sizes: Vec<i64>,
    /// Units of size a second.
    pub speeds: Vec<f64>,
    /// The mapping's task for each of `sizes`, and its VM for each of `speeds`.
    tasks: Vec<Item>,
    vms: Vec<Bin>,
}

impl ProportionalModel {
    /// The highest ratio of a row's length to its time on one VM, if all rows agree on it.
    pub(super) fn fit_speed(
        lengths: &[f64],
        get_time: impl Fn(usize) -> Option<f64>,
    ) -> Option<f64> {
        let mut min_speed = f64::INFINITY;
        let mut max_speed = 0.0_f64;
        for (row, &length) in lengths.iter().enumerate() {
            // Zero over zero is not a number, which `min` and `max` ignore.
            let speed = length / get_time(row)?;
            min_speed = min_speed.min(speed);
            max_speed = max_speed.max(speed);
            if max_speed > min_speed * (1.0 + SPEED_TOLERANCE) {
                return None;
            }
        }
        max_speed.is_normal().then_some(max_speed)
    }

    /// Scales the `lengths` of the rows to integers, exactly or else rounding down.
    pub(super) fn new(lengths: &[f64], row_of: &[usize], speeds: &[f64]) -> Option<Self> {
        let max_length = lengths.iter().copied().fold(0.0, f64::max);
        let ratios = lengths.iter().map(|length| length / max_length);
        let row_sizes: Vec<_> = match find_common_denominator(ratios.clone()) {
            Some(denominator) => ratios.map(|ratio| (ratio * denominator).round()).collect(),
            None => ratios.map(|ratio| (ratio * INEXACT_SIZE).floor()).collect(),
        };
        let scales = row_sizes.iter().zip(lengths).map(|(size, length)| size / length);
        let scale = scales.fold(0.0, f64::max);
        let mut tasks: Vec<_> = (0..row_of.len()).collect();
        tasks.sort_by_scalar(|&task| Reverse(row_sizes[row_of[task]] as u64));
        let mut vms: Vec<_> = (0..speeds.len()).collect();
        vms.sort_by_scalar(|&vm| -speeds[vm]);
        let sizes = tasks.iter().map(|&task| row_sizes[row_of[task]] as i64).collect();
        let speeds: Vec<_> = vms.iter().map(|&vm| speeds[vm] * scale).collect();
        let is_representable = speeds.iter().all(|speed| (1e-100..1e100).contains(speed));
        is_representable.then_some(Self { sizes, speeds, tasks, vms })
    }

    /// The seconds that `vm` takes for `load`.
    #[inline]
    pub fn get_end(&self, vm: Bin, load: i64) -> f64 {
        load as f64 / self.speeds[vm]
    }

    /// The highest load with which `vm` ends by `makespan`.
    pub fn get_capacity(&self, vm: Bin, makespan: f64) -> i64 {
        let estimate = ((makespan * self.speeds[vm]) as i64).min(i64::MAX / 2);
        let fits = |&load: &i64| self.get_end(vm, load) <= makespan;
        [estimate + 1, estimate].into_iter().find(fits).unwrap_or(estimate - 1)
    }

    /// The least makespan above `makespan` at which some VM can end.
    pub fn find_next_makespan(&self, makespan: f64) -> f64 {
        let get_next_end = |vm| self.get_end(vm, self.get_capacity(vm, makespan) + 1);
        (0..self.speeds.len()).map(get_next_end).fold(f64::INFINITY, f64::min).max(makespan)
    }

    /// The load of each VM.
    pub fn compute_loads(&self, assignment: &[Bin]) -> Vec<i64> {
        let mut loads = vec![0; self.speeds.len()];
        assignment.iter().zip(&self.sizes).for_each(|(&vm, size)| loads[vm] += size);
        loads
    }

    pub fn compute_makespan(&self, assignment: &[Bin]) -> f64 {
        let loads = self.compute_loads(assignment).into_iter().enumerate();
        loads.map(|(vm, load)| self.get_end(vm, load)).fold(0.0, f64::max)
    }

    /// Converts an assignment of the mapping to one of this model.
    pub fn encode_assignment(&self, assignment: &[Bin]) -> Vec<Bin> {
        let mut indices = vec![0; self.vms.len()];
        self.vms.iter().enumerate().for_each(|(index, &vm)| indices[vm] = index);
        self.tasks.iter().map(|&task| indices[assignment[task]]).collect()
    }

    /// Converts an assignment of this model to one of the mapping.
    pub fn decode_assignment(&self, assignment: &[Bin]) -> Vec<Bin> {
        let mut decoded = vec![0; self.tasks.len()];
        self.tasks.iter().zip(assignment).for_each(|(&task, &vm)| decoded[task] = self.vms[vm]);
        decoded
    }

    /// A lower bound on the makespan, from sums of sizes, at which some VM can end.
    pub fn compute_lower_bound(&self) -> f64 {
        let vm_count = self.speeds.len();
        let mut size_sums = vec![0];
        size_sums.extend(self.sizes.iter().scan(0, |sum, size| {
            *sum += size;
            Some(*sum)
        }));
        let mut speed_sums = vec![0.0];
        speed_sums.extend(self.speeds.iter().scan(0.0, |sum, speed| {
            *sum += speed;
            Some(*sum)
        }));
        let mut bound = 0.0_f64;
        for task_count in 1..=self.sizes.len() {
            // The largest `task_count` tasks use at most as many VMs.
            bound = bound.max(size_sums[task_count] as f64 / speed_sums[task_count.min(vm_count)]);
            // However they are shared out, some `fullest_count` VMs hold `held_count` or more.
            let fullest_count = (task_count - 1) % vm_count + 1;
            let held_count = fullest_count * task_count.div_ceil(vm_count);
            let load = size_sums[task_count] - size_sums[task_count - held_count];
            bound = bound.max(load as f64 / speed_sums[fullest_count]);
        }
        let infeasible = bound * (1.0 - f64::EPSILON * (vm_count + 4) as f64);
        self.raise_to_total_capacity(infeasible, size_sums[self.sizes.len()])
    }

    /// The least makespan above `infeasible` at which the capacities add up to `total_size`.
    fn raise_to_total_capacity(&self, mut infeasible: f64, total_size: i64) -> f64 {
        let has_capacity = |makespan| {
            let capacities = (0..self.speeds.len()).map(|vm| self.get_capacity(vm, makespan));
            capacities.fold(0, i64::saturating_add) >= total_size
        };
        // Rounding down loses less than 1 on each VM.
        let mut step = self.speeds.len() as f64 / self.speeds.iter().sum::<f64>();
        while step > 1e-10 * infeasible && !has_capacity(self.find_next_makespan(infeasible)) {
            step /= 2.0;
            if !has_capacity(infeasible + step) {
                infeasible += step;
            }
        }
        self.find_next_makespan(infeasible)
    }
}

/// The least multiplier up to `MAX_EXACT_SIZE` that makes all `ratios` whole.
fn find_common_denominator(ratios: impl Iterator<Item = f64>) -> Option<f64> {
    let mut common = 1.0;
    for ratio in ratios {
        // The denominators of the convergents of a continued fraction.
        let value = ratio * common;
        let mut previous = 0.0;
        let mut denominator = 1.0;
        let mut remainder = value.fract();
        while libm::remainder(value * denominator, 1.0).abs()
            > RATIO_TOLERANCE * common * denominator
        {
            let inverse = remainder.recip();
            remainder = inverse.fract();
            (previous, denominator) = (denominator, inverse.trunc() * denominator + previous);
            if common * denominator > MAX_EXACT_SIZE {
                return None;
            }
        }
        common *= denominator;
    }
    Some(common)
}
