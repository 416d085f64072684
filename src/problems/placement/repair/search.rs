//! The main loop: select a violation, and either reduce it or increase its weight.

use rand::RngExt;
use rand::seq::IndexedRandom;
use smallvec::{SmallVec, smallvec};

use super::clustering::LastHosts;
use super::host_pool::{EAGER_OPENING_PENALTY, HostPool};
use super::moves::{LeafMove, Neighbourhood};
use super::state::{MIN_MOVE_WEIGHT, RepairState, Suspect};
use crate::engine::{Bin, Effort, Item, Meter, Random, UNASSIGNED};
use crate::problems::placement::presolve::UnitIndex;
use crate::problems::placement::{ConstraintKind, Level, Placement};

/// The leaves of one violation whose moves are compared.
const MAX_COMPARED_LEAVES: usize = 3;
/// The weight increases between two decays are the leaves, or an eighth of the edge ends if that is
/// more, times a power of two up to this one. Sparse rules need a short period, and ties a long one.
const MAX_DECAY_EXPONENT: u32 = 3;
/// A group of `n` leaves is relocated at a local minimum with this probability times `n^-1.5`.
const RELOCATION_RATE: f32 = 5.0;
/// The probability that the leaves of a counted rule are drawn from all its VMs. A rule such as
/// `spread` may need a move of one that takes no part in the violation.
const ANY_MEMBER_PROBABILITY: f64 = 0.2;
/// The increase for a counted rule, beside 1 for one leaf in its domain. A large weight on a rule
/// of many VMs would block every path through a second violation of it.
const COUNTED_RULE_INCREMENT: f32 = 0.05;
/// The increase for the target of a blocked move, and the most steps that try to divert it.
const BLOCKED_MOVE_INCREMENT: f32 = 4.0;
const MAX_DIVERSION_STEPS: usize = 16;
/// A smaller change in penalty is a rounding error.
const MIN_DELTA: f32 = 1e-3;

/// When the search may use a host that was not open at the start.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HostOpening {
    Never,
    /// Once a violation has outlasted several weight increases.
    Reluctant,
    /// To remove any violation.
    Eager,
}

/// A migration that waits in a cycle.
#[derive(Clone, Copy)]
pub(crate) struct BlockedMove {
    pub vm: Item,
    /// The level of the domain that it waits for, or `None` if it waits for capacity.
    pub level: Option<usize>,
}

enum Violation {
    Overload(Bin),
    Conflict { leaves: [UnitIndex; 2], edge_index: usize },
    CountedRule(usize),
    MoveBudget,
    BlockedMove { leaf: UnitIndex, level: Option<usize> },
}

/// A weighted local search. Its weights carry over from one start to the next.
pub(crate) struct RepairSearch<'a> {
    state: RepairState<'a>,
    neighbourhood: Neighbourhood,
    /// The roots, the hardest to insert first.
    roots: Vec<UnitIndex>,
    min_decay_period: usize,
    /// The weight increases until the next decay.
    decay_countdown: usize,
}

impl<'a> RepairSearch<'a> {
    pub fn new(problem: &'a Placement) -> Self {
        let state = RepairState::new(problem);
        let roots = state.order_roots();
        let leaf_count = state.units.leaf_count;
        let end_count: usize = (0..leaf_count).map(|leaf| state.graph.count_edges(leaf)).sum();
        let min_decay_period = leaf_count.max(end_count / 8);
        Self {
            neighbourhood: Neighbourhood::new(leaf_count),
            state,
            roots,
            min_decay_period,
            decay_countdown: min_decay_period,
        }
    }

    /// The host of each VM.
    pub fn get_assignment(&self) -> Vec<Bin> {
        self.state.units.leaf_of.iter().map(|&leaf| self.state.host_of[leaf]).collect()
    }

    pub fn set_opening(&mut self, opening: HostOpening) {
        self.state.pool.opening_penalty = match opening {
            HostOpening::Never => f32::INFINITY,
            HostOpening::Reluctant => 8.0,
            HostOpening::Eager => EAGER_OPENING_PENALTY,
        };
    }

    /// Starts from `assignment`, and reinserts the units that it omits, splits, or has on a host that
    /// is forbidden or not open. False if one has no allowed host, or if the run is late.
    pub fn start_from(
        &mut self,
        assignment: &[Bin],
        is_open: &[bool],
        opening: HostOpening,
        meter: &mut Meter,
        random: &mut Random,
    ) -> bool {
        self.state.pool = HostPool::new(is_open, random);
        self.set_opening(opening);
        let state = &mut self.state;
        state.operation_count += 8 * (is_open.len() + assignment.len());
        let mut split_leaves = vec![false; state.units.leaf_count];
        for (leaf, is_split) in split_leaves.iter_mut().enumerate() {
            let vms = &state.units.units[leaf].vms;
            let host = assignment[vms[0]];
            *is_split = vms[1..].iter().any(|&vm| assignment[vm] != host);
            let host = if is_open.get(host) == Some(&true) { host } else { UNASSIGNED };
            if state.host_of[leaf] != host {
                state.remove(leaf);
                if host != UNASSIGNED {
                    state.insert(leaf, host);
                }
            }
        }
        let mut last_hosts = LastHosts::default();
        self.roots.iter().all(|&root| {
            let is_complete =
                state.complete_clustered(root, &mut last_hosts, random, |state, random| {
                    state.complete_unit(root, UNASSIGNED, &split_leaves, random)
                });
            if is_complete {
                state.open_hosts_of(root);
            }
            is_complete && (meter.spend(state.take_effort()) || !meter.is_late())
        })
    }

    /// Searches from a complete start until nothing is violated, or `meter` ends. True for the first.
    pub fn run(&mut self, meter: &mut Meter, random: &mut Random) -> bool {
        while let Some(violation) = self.select_violation(random) {
            if !meter.spend(self.state.take_effort()) {
                return false;
            }
            self.reduce_violation(&violation, random);
        }
        true
    }

    /// From a feasible assignment, empties and closes `host` if that takes at most `effort`, and
    /// returns whether it did. Otherwise it changes nothing.
    pub fn close_host(
        &mut self,
        host: Bin,
        effort: Effort,
        meter: &mut Meter,
        random: &mut Random,
    ) -> bool {
        let state = &mut self.state;
        state.pool.close_host(host);
        state.operation_count += state.pool.open_hosts.len() / 8;
        state.undo_log = Some(Vec::new());
        let leaves = state.residents[host].clone();
        for &leaf in &leaves {
            state.remove(leaf);
        }
        let is_closed = leaves.iter().all(|&leaf| state.reinsert_leaf(leaf, host, random))
            && meter.within(effort, |meter| self.run(meter, random));
        let undo_log = self.state.undo_log.take().unwrap_or_default();
        if !is_closed {
            self.state.roll_back(undo_log);
            self.state.pool.open_host(host);
        }
        meter.spend(self.state.take_effort());
        is_closed
    }

    /// Penalises the target of `blocked`, and moves its leaf if another host is then better.
    pub fn divert_move(&mut self, blocked: BlockedMove, random: &mut Random) {
        let leaf = self.state.units.leaf_of[blocked.vm];
        let violation = Violation::BlockedMove { leaf, level: blocked.level };
        let host = self.state.host_of[leaf];
        for _ in 0..MAX_DIVERSION_STEPS {
            if self.state.host_of[leaf] == host {
                self.reduce_violation(&violation, random);
            }
        }
    }

    fn select_violation(&mut self, random: &mut Random) -> Option<Violation> {
        let state = &mut self.state;
        while !state.suspects.is_empty() {
            let index = random.random_range(0..state.suspects.len());
            let violation = match state.suspects[index] {
                Suspect::Host(host) => {
                    state.capacity.is_overloaded(host).then_some(Violation::Overload(host))
                }
                Suspect::CountedRule(index) => {
                    state.counted_rules.is_violated(index).then_some(Violation::CountedRule(index))
                }
                Suspect::Leaf(leaf) => {
                    state.operation_count += state.graph.count_edges(leaf);
                    let start = random.random_range(0..state.graph.count_edges(leaf));
                    let conflict = state.graph.find_conflict(leaf, start, &state.host_of);
                    conflict.map(|(edge_index, other)| Violation::Conflict {
                        leaves: [leaf, other],
                        edge_index,
                    })
                }
            };
            if violation.is_some() {
                return violation;
            }
            state.suspects.swap_remove_index(index);
            state.operation_count += 16;
        }
        (state.move_count > state.problem.migration.max_moves()).then_some(Violation::MoveBudget)
    }

    fn reduce_violation(&mut self, violation: &Violation, random: &mut Random) {
        self.neighbourhood.step += 1;
        let leaves = self.sample_leaves(violation, random);
        let problem = self.state.problem;
        let level = match *violation {
            Violation::Conflict { leaves, edge_index } => {
                Some(self.state.graph.get_level(leaves[0], edge_index))
            }
            Violation::CountedRule(index) => problem.constraints()[index].requirement.get_level(),
            Violation::BlockedMove { level, .. } => level,
            Violation::Overload(_) | Violation::MoveBudget => None,
        };
        let level = level.map(|level| &problem.levels()[level]);
        let mut best = LeafMove::NONE;
        for &leaf in &leaves {
            self.neighbourhood.update_best_move(&mut self.state, leaf, level, &mut best, random);
        }
        if best.delta > -MIN_DELTA
            && let Some(&leaf) = leaves.choose(random)
        {
            self.increase_weight(violation, leaf, level, random);
            if self.relocate_ancestors(leaf, random) {
                return;
            }
        }
        if best.delta < MIN_DELTA {
            self.neighbourhood.apply_move(&mut self.state, best, random);
        }
    }

    /// A few leaves that take part in `violation`.
    fn sample_leaves(
        &mut self,
        violation: &Violation,
        random: &mut Random,
    ) -> SmallVec<[UnitIndex; MAX_COMPARED_LEAVES]> {
        let state = &self.state;
        let is_counted = matches!(violation, Violation::CountedRule(_));
        let takes_any_member = is_counted && random.random_bool(ANY_MEMBER_PROBABILITY);
        let mut test_count = 0;
        let mut sample = |length: usize, get_leaf: &dyn Fn(usize) -> Option<UnitIndex>| {
            let start = random.random_range(0..length);
            let indices = (start..length).chain(0..start).inspect(|_| test_count += 1);
            indices.filter_map(get_leaf).take(MAX_COMPARED_LEAVES).collect()
        };
        let leaves = match *violation {
            Violation::Conflict { leaves: [leaf, other], .. } => smallvec![leaf, other],
            Violation::BlockedMove { leaf, .. } => smallvec![leaf],
            Violation::Overload(host) => {
                sample(state.residents[host].len(), &|index| Some(state.residents[host][index]))
            }
            Violation::CountedRule(constraint) => {
                let vms = &state.problem.constraints()[constraint].vms;
                sample(vms.len(), &|index| {
                    let leaf = state.units.leaf_of[vms[index]];
                    let host = state.host_of[leaf];
                    (takes_any_member
                        || state.counted_rules.is_violated_by(constraint, vms[index], host))
                    .then_some(leaf)
                })
            }
            Violation::MoveBudget => sample(state.host_of.len(), &|leaf| {
                (state.count_moves(leaf, state.host_of[leaf]) > 0).then_some(leaf)
            }),
        };
        self.state.operation_count += 32 + 8 * test_count;
        leaves
    }

    /// `leaf` takes part in `violation`, and would have to leave its domain at `level`.
    fn increase_weight(
        &mut self,
        violation: &Violation,
        leaf: UnitIndex,
        level: Option<&'a Level>,
        random: &mut Random,
    ) {
        let state = &mut self.state;
        let host = state.host_of[leaf];
        match *violation {
            Violation::Overload(host) => state.capacity.weights[host] += 1.0,
            Violation::Conflict { leaves, edge_index } => {
                state.graph.increase_weight(leaves[0], edge_index);
            }
            Violation::CountedRule(index) => {
                state.counted_rules.weights[index] += COUNTED_RULE_INCREMENT;
                state.domain_penalties.increase_weight(leaf, level, host, 1.0);
            }
            Violation::BlockedMove { .. } => {
                state.domain_penalties.increase_weight(leaf, level, host, BLOCKED_MOVE_INCREMENT);
            }
            Violation::MoveBudget => state.move_weight += MIN_MOVE_WEIGHT / 4.0,
        }
        self.decay_countdown -= 1;
        if self.decay_countdown == 0 {
            self.decay_countdown =
                self.min_decay_period << random.random_range(0..=MAX_DECAY_EXPONENT);
            state.decay_weights();
        }
    }

    /// Tries to relocate each group above `leaf`, with a probability that offsets its cost, and returns
    /// whether any moved. A lower one may move within the violated domain, so that does not end it.
    fn relocate_ancestors(&mut self, leaf: UnitIndex, random: &mut Random) -> bool {
        let mut unit = leaf;
        let mut is_relocated = false;
        while let Some(group) = self.state.units.units[unit].parent {
            let leaf_count = self.state.units.units[group].leaves.len() as f32;
            if random.random::<f32>() * leaf_count * leaf_count.sqrt() < RELOCATION_RATE {
                is_relocated |= self.state.relocate_group(group, random);
            }
            unit = group;
        }
        is_relocated
    }
}
