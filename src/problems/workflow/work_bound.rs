//! Bounds from the total work, which do not weaken with the number of VM types.

use super::Workflow;
use crate::engine::{Bin, Item, Problem};
use crate::math::ROUNDING;

/// The bisection steps on the Lagrange multiplier.
const BISECTION_STEPS: usize = 60;

/// The workflow as one divisible amount of work. A VM completes at most its type's speed a second.
pub struct WorkBound<'a> {
    problem: &'a Workflow,
    /// By VM type.
    speeds: Vec<f64>,
    total_speed: f64,
    /// By task.
    works: Vec<f64>,
    total_work: f64,
}

impl<'a> WorkBound<'a> {
    /// Any positive speeds are valid, since a task counts for its least product of time and speed.
    pub fn new(problem: &'a Workflow) -> Self {
        let vms: Vec<_> = problem.types.iter().map(|vm_type| vm_type.vms[0]).collect();
        let stated: Option<Vec<_>> = vms.iter().map(|&vm| problem.machine(vm).speed).collect();
        let speeds = stated.unwrap_or_else(|| estimate_speeds(problem, &vms));
        let compute_work = |task| {
            let products =
                vms.iter().zip(&speeds).map(|(&vm, speed)| problem.seconds(task, vm, 0) * speed);
            products.fold(f64::INFINITY, f64::min)
        };
        let works: Vec<_> = (0..problem.items()).map(compute_work).collect();
        let total_work = works.iter().sum::<f64>() * (1.0 - ROUNDING);
        let total_speed = problem.type_of.iter().map(|&vm_type| speeds[vm_type]).sum();
        Self { problem, speeds, total_speed, works, total_work }
    }

    /// The least work that `task` takes on any VM.
    #[inline]
    pub fn get_work(&self, task: Item) -> f64 {
        self.works[task]
    }

    /// The work that `vm` completes in a second.
    pub fn get_speed(&self, vm: Bin) -> f64 {
        self.speeds[self.problem.type_of(vm)]
    }

    /// The work that all VMs together complete in a second.
    pub fn get_total_speed(&self) -> f64 {
        self.total_speed
    }

    /// The total work over the total speed, in seconds.
    pub fn bound_makespan(&self) -> f64 {
        Some(self.total_work / self.total_speed).filter(|bound| bound.is_finite()).unwrap_or(0.0)
    }

    /// The Lagrangian bound in joules, with one multiplier on the total work, for schedules that
    /// take from `min_makespan` seconds to the deadline.
    pub fn bound_energy(&self, min_makespan: f64) -> f64 {
        // At this multiplier every VM runs at full speed, or nearly so.
        let mut upper = f64::MIN_POSITIVE;
        for (vm_type, speed) in self.problem.types.iter().zip(&self.speeds) {
            upper = upper.max(1e3 * self.problem.machine(vm_type.vms[0]).busy / speed);
        }
        let mut lower = 0.0;
        let mut best = self.evaluate_dual(lower, min_makespan).0;
        for _ in 0..BISECTION_STEPS {
            let multiplier = (lower + upper) / 2.0;
            let (value, slope) = self.evaluate_dual(multiplier, min_makespan);
            if value.is_finite() {
                best = best.max(value);
            }
            if slope > 0.0 { lower = multiplier } else { upper = multiplier }
        }
        best
    }

    /// The value and slope of the concave dual function at `multiplier` joules a unit of work.
    fn evaluate_dual(&self, multiplier: f64, min_makespan: f64) -> (f64, f64) {
        let mut reduced_power = 0.0;
        let mut throughput = 0.0;
        for (vm_type, speed) in self.problem.types.iter().zip(&self.speeds) {
            let machine = self.problem.machine(vm_type.vms[0]);
            let mut best = (if machine.always_on { machine.idle } else { 0.0 }, 0.0);
            for gear in &vm_type.gears {
                let rate = speed * gear.frequency;
                let power = (machine.idle + gear.added) * (1.0 - ROUNDING) - multiplier * rate;
                if power < best.0 {
                    best = (power, rate);
                }
            }
            let vm_count = vm_type.vms.len() as f64;
            reduced_power += vm_count * (best.0 - ROUNDING * best.0.abs());
            throughput += vm_count * best.1;
        }
        let makespan = if reduced_power < 0.0 { self.problem.latest_end() } else { min_makespan };
        let value = multiplier * self.total_work + makespan * reduced_power;
        (value, self.total_work - makespan * throughput)
    }
}

/// The reciprocal of the mean time on each of `vms`, over the tasks that it may run.
fn estimate_speeds(problem: &Workflow, vms: &[Bin]) -> Vec<f64> {
    let mut totals = vec![(0.0, 0.0); vms.len()];
    for task in 0..problem.items() {
        for (&vm, (task_count, total_seconds)) in vms.iter().zip(&mut totals) {
            let seconds = problem.seconds(task, vm, 0);
            if seconds.is_finite() {
                *task_count += 1.0;
                *total_seconds += seconds;
            }
        }
    }
    let speeds = totals.into_iter().map(|(task_count, seconds): (f64, f64)| task_count / seconds);
    speeds.map(|speed| if speed.is_normal() { speed } else { 1.0 }).collect()
}
