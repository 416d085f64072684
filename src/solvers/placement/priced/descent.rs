//! Ejection chains under adaptive overload penalties, which oscillate around feasibility.
//!
//! The priced costs of the VMs plus the price of unused capacity are the true watts, less a constant.
//! A stuck host's overload weight grows, and so does its slack weight while the assignment costs no
//! less than the best one. All weights decay.

use rand::RngExt;

use super::host_loads::{HostLoads, Lanes, WeightFactors};
use super::profile::{MANY_DIMENSIONS, ONE_DIMENSION, Profile};
use crate::engine::{Bin, Effort, Item, Meter, Move, Problem, Random, State, UNASSIGNED};
use crate::problems::placement::{CostTable, DualSolution, HostStatus, PlacementState, Relaxation};
use crate::solvers::common::best_solution::BestAssignment;
use crate::solvers::common::ejection::{Chains, Choice, MovableItem, Shift, select_moves};

/// The number of consecutive hosts that a VM considers besides those on its list.
const SAMPLED_HOSTS: usize = 32;
/// The steps of a descent, besides those for each VM.
const BASE_EFFORT: Effort = 20_000;
/// The multipliers on a stuck host's weights, and on those of a random host at the same time.
const GROWTH: f32 = 1.3;
const DECAY: f32 = 0.85;
/// After this share of its effort without a feasible assignment, a descent only repairs overloads:
/// many hosts that each oscillate would never all be feasible at once.
const MAX_INFEASIBLE_SHARE: f64 = 0.3;
/// The multipliers on a stuck host's overload weights and slack weights in a repair.
const REPAIR_MULTIPLIERS: [f32; 2] = [2.0, 0.7];

/// Improves `best` on the hosts of `dual`, and adapts the weight `factors`, which are empty at first.
pub(super) fn run_descent(
    relaxation: &Relaxation,
    dual: &DualSolution,
    best: &mut BestAssignment,
    factors: &mut WeightFactors,
    meter: &mut Meter,
    random: &mut Random,
) {
    match relaxation.hosts.iter().map(|host| host.rows.len()).max() {
        None | Some(0..=1) => Descent::<1>::run(relaxation, dual, best, factors, meter, random),
        Some(2..=4) => Descent::<4>::run(relaxation, dual, best, factors, meter, random),
        Some(_) => Descent::<12>::run(relaxation, dual, best, factors, meter, random),
    }
}

struct Descent<'a, const N: usize> {
    state: PlacementState<'a>,
    loads: HostLoads<N>,
    chains: Chains<Lanes<N>>,
    used_hosts: Vec<Bin>,
    overloaded_hosts: Vec<Bin>,
}

impl<'a, const N: usize> Descent<'a, N> {
    const PROFILE: Profile = if N == 1 { ONE_DIMENSION } else { MANY_DIMENSIONS };

    fn run(
        relaxation: &Relaxation<'a>,
        dual: &DualSolution,
        best: &mut BestAssignment,
        factors: &mut WeightFactors,
        meter: &mut Meter,
        random: &mut Random,
    ) {
        let problem = relaxation.problem;
        let mut state = problem.state_of(&best.solution);
        factors.resize(relaxation.rows.len(), Self::PROFILE.initial_factors);
        let loads =
            HostLoads::new(relaxation, dual, &state, std::mem::take(factors), &Self::PROFILE);
        let mut used_hosts: Vec<_> = (0..problem.bins()).collect();
        used_hosts.retain(|&host| dual.statuses[host] == HostStatus::On || state.is_on(host));
        let movables =
            select_vms(relaxation, dual, &loads, &mut state, used_hosts.len(), meter, random);
        let chains = Chains::new(problem.bins(), movables);
        let mut overloaded_hosts = used_hosts.clone();
        overloaded_hosts.retain(|&host| !state.host_score(host).is_feasible());
        let mut descent = Self { state, loads, chains, used_hosts, overloaded_hosts };
        descent.search_chains(best, (1e-4 * relaxation.cost_scale) as f32, meter, random);
        *factors = descent.loads.factors;
    }

    fn search_chains(
        &mut self,
        best: &mut BestAssignment,
        min_gain: f32,
        meter: &mut Meter,
        random: &mut Random,
    ) {
        let vm_count = best.solution.len() as Effort;
        let mut remaining_effort = BASE_EFFORT + Self::PROFILE.effort_per_vm * vm_count;
        let max_infeasible_effort = (remaining_effort as f64 * MAX_INFEASIBLE_SHARE) as Effort;
        let starts_repairing = Self::PROFILE.repairs_greedily && !best.score.is_feasible();
        let mut infeasible_effort = if starts_repairing { max_infeasible_effort } else { 0 };
        let defers = random.random_bool(Self::PROFILE.deferral_probability);
        while remaining_effort > 0 {
            let is_feasible = self.overloaded_hosts.is_empty();
            let effort = std::mem::take(&mut self.chains.effort) * (5 + N as Effort) / 4 + 2;
            if !meter.spend(effort) {
                return;
            }
            remaining_effort = remaining_effort.saturating_sub(effort);
            infeasible_effort = if is_feasible { 0 } else { infeasible_effort + effort };
            let is_repairing = infeasible_effort > max_infeasible_effort;
            let is_greedy = is_repairing && Self::PROFILE.repairs_greedily;
            self.loads.defers_source_penalty = defers && !is_greedy;
            let source = match is_feasible || !is_repairing && random.random() {
                true => choose_host(&self.used_hosts, random),
                false => choose_host(&self.overloaded_hosts, random),
            };
            let chain = self.chains.find_chain(&self.loads, source, min_gain);
            let is_costly = best.score.is_feasible() && self.state.score().cost >= best.score.cost;
            if !chain.is_empty() {
                self.try_chain(&chain);
                self.chains.effort += 4 * chain.len() as Effort;
                if self.state.score() < best.score {
                    best.update_if_better(self.state.assignment(), self.state.score());
                    meter.spend(vm_count / 64);
                }
            } else if is_repairing {
                let [growth, decay] = REPAIR_MULTIPLIERS;
                self.loads.scale_weights(source, [growth, if is_greedy { decay } else { 1.0 }]);
            } else if is_feasible || is_costly || !self.state.host_score(source).is_feasible() {
                self.loads.scale_weights(choose_host(&self.used_hosts, random), [DECAY; 2]);
                self.loads.scale_weights(source, [GROWTH, if is_costly { GROWTH } else { 1.0 }]);
            }
        }
    }

    /// Applies `chain`, unless it causes a violation that the chains cannot see. Then one of its
    /// shifts is forbidden.
    fn try_chain(&mut self, chain: &[Shift]) {
        let mut rule_violation = 0;
        let mut violating_shift = None;
        for &shift in chain {
            rule_violation += self.move_vm(shift.item, shift.to);
            violating_shift =
                if rule_violation > 0 { violating_shift.or(Some(shift)) } else { None };
        }
        let is_hidden = |shift: &Shift| self.loads.has_hidden_overload(&self.state, shift.to);
        if let Some(violating_shift) =
            violating_shift.or_else(|| chain.iter().copied().find(is_hidden))
        {
            chain.iter().for_each(|shift| _ = self.move_vm(shift.item, shift.from));
            return self.chains.forbid_shift(violating_shift);
        }
        for &shift in chain {
            self.chains.apply_shift(shift);
            for host in [shift.from, shift.to] {
                self.loads.update_excess(&self.state, host);
                let index = self.overloaded_hosts.iter().position(|&other| other == host);
                match (index, self.state.host_score(host).is_feasible()) {
                    (Some(index), true) => _ = self.overloaded_hosts.swap_remove(index),
                    (None, false) => self.overloaded_hosts.push(host),
                    _ => {}
                }
            }
        }
    }

    /// Moves `item`, and returns the change in the violation that is not overload.
    fn move_vm(&mut self, item: Item, to: Bin) -> i64 {
        let from = self.state.assignment()[item];
        let get_violation = |state: &PlacementState| {
            (state.score() - state.host_score(from) - state.host_score(to)).violation
        };
        let before = get_violation(&self.state);
        self.state.apply(Move { item, to });
        get_violation(&self.state) - before
    }
}

fn choose_host(hosts: &[Bin], random: &mut Random) -> Bin {
    hosts[random.random_range(0..hosts.len() as u32) as usize]
}

/// The VMs with the most promising moves in `state`, which ends unchanged.
fn select_vms<const N: usize>(
    relaxation: &Relaxation,
    dual: &DualSolution,
    loads: &HostLoads<N>,
    state: &mut PlacementState,
    used_host_count: usize,
    meter: &mut Meter,
    random: &mut Random,
) -> Vec<MovableItem<Lanes<N>>> {
    let problem = relaxation.problem;
    let host_count = problem.bins();
    let assignment = state.assignment().to_vec();
    // A rule may have put a VM on a host that is off in `dual`, and its cost there must be finite.
    let table = CostTable::new(relaxation, &dual.prices, &relaxation.statuses);
    let width = SAMPLED_HOSTS.min(host_count);
    let offset = random.random_range(0..host_count as u32) as usize;
    // Moves that a rule refuses now mostly waste chains, but VMs that are apart need them to swap.
    let filters_by_rules = problem.constraints().is_empty() || random.random();
    let mut costs = Vec::new();
    let list_options = |vm: Item, options: &mut Vec<(f64, Bin)>| {
        if !meter.spend(24 + table.estimate_effort(width)) {
            return;
        }
        // A prime stride spreads the ranges of consecutive VMs over the fleet.
        let first = (offset + vm * 7919) % (host_count - width + 1);
        let hosts = first..first + width;
        table.write_costs(vm, hosts.clone(), &mut costs);
        options.extend(costs.iter().copied().zip(hosts.clone()));
        if width < host_count {
            options.extend(dual.iter_costs(relaxation, vm).filter(|pair| !hosts.contains(&pair.1)));
        }
        options.retain(|&(cost, host)| cost.is_finite() && dual.statuses[host] == HostStatus::On);
        if filters_by_rules && !problem.constraints_of(vm).is_empty() {
            state.apply(Move { item: vm, to: UNASSIGNED });
            options.retain(|&(_, host)| state.breaches_of_arrival(vm, host) <= 0);
            state.apply(Move { item: vm, to: assignment[vm] });
        }
    };
    let moves = select_moves(
        &assignment,
        host_count,
        used_host_count,
        Descent::<N>::PROFILE.min_moves_per_host,
        random,
        list_options,
    );
    MovableItem::group_moves(&moves, &assignment, |vm, host| {
        table.write_costs(vm, host..host + 1, &mut costs);
        Choice { bin: host, load: loads.get_load(state, vm, host), cost: costs[0] }
    })
}
