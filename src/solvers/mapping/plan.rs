//! A set of VMs to use, with the prices and the first answer that follow from it.

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::engine::{Bin, Effort, Meter, Problem, Random};
use crate::math::SharedSort;
use crate::math::balance::{Balance, Prices, cost};
use crate::problems::mapping::{Mapping, Objective};

/// The VMs in use and their prices. A VM that is left out has an infinite price.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub prices: Prices,
    /// The cost of a second of work on each VM, and of a second until the last task ends.
    pub running: Vec<f64>,
    pub standing: f64,
    /// What its trials minimise, which may differ from the problem's objective.
    pub objective: Objective,
    /// The deadline for energy. Minimising the makespan needs none.
    pub deadline: Option<f64>,
}

impl Plan {
    /// Prices the VMs that are `used`, all of which count as on.
    fn new(problem: &Mapping, used: &[bool], meter: &mut Meter) -> Self {
        let mut balance = problem.balance(|vm| used[vm]);
        balance
            .running
            .iter_mut()
            .zip(used)
            .filter(|(_, used)| !**used)
            .for_each(|(cost, _)| *cost = f64::INFINITY);
        let deadline = problem.deadline().filter(|_| problem.objective() == Objective::Energy);
        Self { deadline, ..Self::from_balance(balance, problem.objective(), meter) }
    }

    /// The plan for the shortest makespan, whatever the problem's objective.
    pub fn for_makespan(problem: &Mapping, meter: &mut Meter) -> Self {
        Self::from_balance(problem.makespan_balance(), Objective::Makespan, meter)
    }

    fn from_balance(balance: Balance, objective: Objective, meter: &mut Meter) -> Self {
        Self {
            prices: balance.prices(meter),
            running: balance.running,
            standing: balance.standing,
            objective,
            deadline: None,
        }
    }

    pub fn with_all(problem: &Mapping, meter: &mut Meter) -> Self {
        Self::new(problem, &vec![true; problem.bins()], meter)
    }

    /// A cheaper plan without the VMs whose time is worth least beside their idle power, if any is.
    pub fn leaner(&self, problem: &Mapping, meter: &mut Meter) -> Option<Self> {
        let (mut best, mut batch) = (None::<Self>, problem.bins().div_ceil(4));
        while batch > 0 && meter.running() {
            let plan = best.as_ref().unwrap_or(self);
            let (mut used, mut optional) = (plan.used(), self.list_optional_vms(problem));
            let worth = |vm: Bin| {
                (plan.prices.per_second[vm] - plan.running[vm]) / problem.machines()[vm].idle
            };
            optional.retain(|&vm| used[vm]);
            optional.sort_by_scalar(|&index| worth(index));
            if optional.is_empty() {
                break;
            }
            optional.iter().take(batch).for_each(|&vm| used[vm] = false);
            // Fewer VMs at the same price leave less time idle.
            let leaner = Self::new(problem, &used, meter);
            if leaner.prices.bound <= plan.prices.bound * (1.0 + 1e-6) {
                best = Some(leaner)
            } else {
                batch /= 2
            }
        }
        best
    }

    /// The plan with one or two VMs switched on or off, if any may be.
    pub fn neighbour(
        &self,
        problem: &Mapping,
        meter: &mut Meter,
        random: &mut Random,
    ) -> Option<Self> {
        let (mut used, optional) = (self.used(), self.list_optional_vms(problem));
        for _ in 0..random.random_range(1..=2) {
            used[*optional.choose(random)?] ^= true;
        }
        Some(Self::new(problem, &used, meter))
    }

    /// A task's cost on each VM. It is infinite where the task would outlast `horizon`, unless it
    /// would on all: the prices allow for splitting a task, and a schedule does not.
    pub fn costs<'a>(
        &'a self,
        times: &'a [f64],
        horizon: f64,
    ) -> impl Iterator<Item = f64> + Clone {
        let pairs = times.iter().zip(&self.prices.per_second);
        let usable = pairs.clone().filter(|(_, price)| price.is_finite());
        let horizon = horizon.max(usable.map(|(&time, _)| time).fold(f64::INFINITY, f64::min));
        pairs.map(
            move |(&time, &price)| if time > horizon { f64::INFINITY } else { cost(time, price) },
        )
    }

    /// When all work would end if it could be split at will.
    pub fn ideal_end(&self) -> f64 {
        self.prices.bound
            / self.prices.per_second.iter().filter(|price| price.is_finite()).sum::<f64>()
    }

    /// Whether the deadline has a dual price: the VMs' prices then exceed their running costs by
    /// more than the standing cost.
    pub fn is_deadline_binding(&self) -> bool {
        let pairs = self.prices.per_second.iter().zip(&self.running);
        let surcharges = pairs.map(|(price, running)| price - running);
        let total: f64 = surcharges.filter(|surcharge| surcharge.is_finite()).sum();
        self.deadline.is_some() && total > 1.01 * self.standing
    }

    fn used(&self) -> Vec<bool> {
        self.running.iter().map(|cost| cost.is_finite()).collect()
    }

    /// Gives each task, the costliest first, the VM that finishes it soonest among its cheapest.
    pub fn assignment(&self, problem: &Mapping, meter: &mut Meter) -> Vec<Bin> {
        let horizon = self.ideal_end();
        let find_least_cost =
            |task| self.costs(&problem.get_times(task), horizon).fold(f64::INFINITY, f64::min);
        let mut tasks: Vec<_> =
            (0..problem.items()).map(|task| (find_least_cost(task), task)).collect();
        tasks.sort_by_scalar(|entry| -entry.0);
        let (mut assignment, mut loads) = (vec![0; problem.items()], vec![0.0; problem.bins()]);
        for (least, task) in tasks {
            let times = problem.get_times(task);
            let cheap = self
                .costs(&times, horizon)
                .enumerate()
                .filter(|&(_, cost)| cost <= least * 1.001)
                .map(|(vm, _)| vm);
            let vm = cheap
                .min_by(|&a, &b| f64::total_cmp(&(loads[a] + times[a]), &(loads[b] + times[b])))
                .unwrap_or(0);
            (assignment[task], loads[vm]) = (vm, loads[vm] + times[vm]);
        }
        meter.spend((problem.items() * (4 + problem.bins() / 8)) as Effort);
        assignment
    }

    /// The VMs that save energy when they are off.
    fn list_optional_vms(&self, problem: &Mapping) -> Vec<Bin> {
        let machines =
            problem.machines().iter().enumerate().filter(|_| self.objective == Objective::Energy);
        machines
            .filter(|(_, machine)| !machine.always_on && machine.idle > 0.0)
            .map(|(vm, _)| vm)
            .collect()
    }
}
