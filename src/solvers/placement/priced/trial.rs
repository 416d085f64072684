//! One line of search: a set of hosts with its prices, and the best assignment found on it.

use std::sync::Arc;

use rand::RngExt;

use super::descent::run_descent;
use super::host_loads::WeightFactors;
use crate::engine::{Bin, Effort, Item, Meter, Move, Problem, Random, Score, State, UNASSIGNED};
use crate::math::SharedSort;
use crate::problems::placement::{
    CostTable, DualSolution, Exchange, HostStatus, Placement, PlacementState, Relaxation,
};
use crate::solvers::common::best_solution::BestAssignment;
use crate::solvers::common::elite_pool::PoolMember;
use crate::solvers::common::insertion::{Inserter, cheapest};

/// In a construction, what an overload of one mean VM costs, as a share of such a VM's watts.
const OVERLOAD_COST: f64 = 1.0;
/// A descent that ends infeasible has stalled if more than this share of the violation is left.
const MAX_VIOLATION_SHARE: f64 = 0.7;

/// Its assignment may overload hosts, but it violates nothing else.
#[derive(Clone, Debug)]
pub(super) struct Trial {
    pub dual: Arc<DualSolution>,
    pub best: BestAssignment,
    /// The descents since the last gain.
    pub stall_count: usize,
    weight_factors: WeightFactors,
}

impl Trial {
    /// Keeps the VMs that `start` has on the hosts of `dual`, and inserts the others greedily at its
    /// prices. `None` if that violates a rule or the move budget.
    pub fn new(
        relaxation: &Relaxation,
        dual: Arc<DualSolution>,
        start: Option<&[Bin]>,
        meter: &mut Meter,
        random: &mut Random,
    ) -> Option<Self> {
        let problem = relaxation.problem;
        let mut state = problem.empty_state();
        let mut unassigned = Vec::new();
        for item in 0..problem.items() {
            match start.map(|start| start[item]) {
                Some(to) if dual.statuses[to] == HostStatus::On => state.apply(Move { item, to }),
                _ => unassigned.push(item),
            }
        }
        // The move budget goes first to the VMs whose hosts are off, and rules need free hosts.
        unassigned.sort_by_scalar(|&vm| {
            let initial_status = dual.statuses.get(problem.migration().get_initial_host(vm));
            let is_urgent =
                initial_status == Some(&HostStatus::Off) || !problem.constraints_of(vm).is_empty();
            let size = relaxation.get_size(vm) * (1.0 + 0.2 * random.random::<f64>());
            if is_urgent { -size } else { 1.0 / size }
        });
        meter.spend(8 * problem.items() as Effort);
        let table = CostTable::new(relaxation, &dual.prices, &relaxation.statuses);
        let mut costs = Vec::new();
        for item in unassigned {
            let listed = dual.iter_costs(relaxation, item);
            let to = choose_host(relaxation, &state, item, listed).or_else(|| {
                table.write_costs(item, 0..problem.bins(), &mut costs);
                meter.spend(3 * problem.bins() as Effort);
                let options = costs.iter().copied().zip(0..);
                let open = options.clone().filter(|pair| dual.statuses[pair.1] == HostStatus::On);
                choose_host(relaxation, &state, item, open)
                    .or_else(|| choose_host(relaxation, &state, item, options))
            })?;
            state.apply(Move { item, to });
            meter.spend(32).then_some(())?;
        }
        let overload: i64 = (0..problem.bins()).map(|host| state.host_score(host).violation).sum();
        (state.score().violation == overload).then(|| Self::from_state(dual, &state))
    }

    fn from_state(dual: Arc<DualSolution>, state: &PlacementState) -> Self {
        Self {
            dual,
            best: BestAssignment::of_state(state),
            stall_count: 0,
            weight_factors: Vec::new(),
        }
    }

    /// Uniform crossover with `mate`, on this trial's hosts and as far as the rules allow.
    pub fn cross_with(
        &self,
        relaxation: &Relaxation,
        mate: &Self,
        meter: &mut Meter,
        random: &mut Random,
    ) -> Self {
        let mut state = relaxation.problem.state_of(&self.best.solution);
        for (item, (&from, &to)) in self.best.solution.iter().zip(&mate.best.solution).enumerate() {
            if from != to && self.dual.statuses[to] == HostStatus::On && random.random() {
                let exchange = Exchange { hosts: [from, to], leaving: [&[item], &[]] };
                if state.vms_delta(exchange).violation <= 0 {
                    state.apply(Move { item, to });
                }
            }
        }
        meter.spend(8 * self.best.solution.len() as Effort);
        Self::from_state(self.dual.clone(), &state)
    }

    /// The best assignment, with the VMs that overload its hosts moved to wherever is cheapest.
    pub fn remove_overload(&self, problem: &Placement, meter: &mut Meter) -> BestAssignment {
        let mut state = problem.state_of(&self.best.solution);
        let mut vms: Vec<_> = (0..problem.items()).collect();
        vms.retain(|&vm| !state.host_score(self.best.solution[vm]).is_feasible());
        let mut inserter = Inserter::new(problem);
        let evicted = inserter.evict(&mut state, vms);
        meter.spend(12 * problem.items() as Effort);
        inserter.insert_all(&mut state, &evicted, meter, |_, prices| cheapest(prices));
        match state.assignment().contains(&UNASSIGNED) {
            true => self.best.clone(),
            false => BestAssignment::of_state(&state),
        }
    }

    /// Runs one descent from the best assignment.
    pub fn improve_assignment(
        &mut self,
        relaxation: &Relaxation,
        meter: &mut Meter,
        random: &mut Random,
    ) {
        let before = self.best.score;
        run_descent(
            relaxation,
            &self.dual,
            &mut self.best,
            &mut self.weight_factors,
            meter,
            random,
        );
        let after = self.best.score;
        let has_gained = after < before
            && after.violation as f64 <= MAX_VIOLATION_SHARE * before.violation as f64;
        self.stall_count = if has_gained { 0 } else { self.stall_count + 1 };
    }
}

impl PoolMember for Trial {
    fn get_assignment(&self) -> &[Bin] {
        &self.best.solution
    }

    fn get_value(&self) -> impl PartialOrd {
        self.best.score
    }
}

/// Of the `options` that the rules allow the unassigned `vm`, the cheapest with its overload.
fn choose_host(
    relaxation: &Relaxation,
    state: &PlacementState,
    vm: Item,
    options: impl Iterator<Item = (f64, Bin)>,
) -> Option<Bin> {
    let problem = relaxation.problem;
    let demand = &problem.shape(vm).demand;
    let weight = OVERLOAD_COST * relaxation.cost_scale / Score::BREACH as f64;
    let mut best = (f64::INFINITY, UNASSIGNED);
    for (cost, host) in options {
        if cost < best.0
            && problem.migration().admits_arrival(vm, host, state.moved())
            && state.breaches_of_arrival(vm, host) <= 0
        {
            let used = state.used(host);
            let after = problem.host_score(problem.type_of(host), 1, |d| used[d] + demand[d]);
            let total = cost + weight * (after - state.host_score(host)).violation as f64;
            if total < best.0 {
                best = (total, host);
            }
        }
    }
    (best.1 != UNASSIGNED).then_some(best.1)
}
