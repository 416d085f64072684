//! The neighbourhoods: a leaf shifts or swaps, and a group changes its domain.

use rand::RngExt;

use super::insertion::{InsertionCost, Target};
use super::state::{COUNTED_RULE_OPERATIONS, RepairState};
use crate::engine::{Bin, Random, UNASSIGNED};
use crate::problems::placement::Level;
use crate::problems::placement::presolve::UnitIndex;

/// The hosts with which a leaf tries swaps, and the leaves that it tries on each.
const MAX_SWAP_HOSTS: usize = 16;
/// A move for a rule mostly finds a host with free capacity, and its steps should be short.
const MAX_SWAP_HOSTS_FOR_RULE: usize = 1;
const MAX_SWAP_PARTNERS: usize = 24;
/// A leaf that has to leave its domain tries this many hosts for each domain of the level.
const MAX_HOSTS_PER_DOMAIN: usize = 12;
/// The most steps for which a leaf may not return to the host that it left.
const MAX_TENURE: u64 = 4;

/// `leaf` goes to `host`, and `partner` goes from there to the host of `leaf`.
#[derive(Clone, Copy)]
pub(super) struct LeafMove {
    pub leaf: UnitIndex,
    pub host: Bin,
    pub partner: Option<UnitIndex>,
    /// The change in penalty. For a swap it is an estimate.
    pub delta: f32,
}

impl LeafMove {
    pub const NONE: Self = Self { leaf: 0, host: UNASSIGNED, partner: None, delta: f32::MAX };
}

pub(super) struct Neighbourhood {
    /// For each leaf, the host that it last left and the step until which it may not return.
    tabu: Vec<(Bin, u64)>,
    pub step: u64,
    hosts: Vec<Bin>,
}

impl Neighbourhood {
    pub fn new(leaf_count: usize) -> Self {
        Self { tabu: vec![(UNASSIGNED, 0); leaf_count], step: 0, hosts: Vec::new() }
    }

    #[inline]
    fn is_tabu(&self, leaf: UnitIndex, host: Bin) -> bool {
        self.tabu[leaf].0 == host && self.tabu[leaf].1 > self.step
    }

    /// Replaces `best` with any better move of `leaf` in a sample of hosts. With a `level`, the leaf
    /// has to leave its domain there.
    pub fn update_best_move(
        &mut self,
        state: &mut RepairState,
        leaf: UnitIndex,
        level: Option<&Level>,
        best: &mut LeafMove,
        random: &mut Random,
    ) {
        let source = state.host_of[leaf];
        state.sample_hosts(leaf, Target::new(source), &mut self.hosts, random);
        if let Some(Level { domain_of, domains, .. }) = level.filter(|level| !level.is_by_host()) {
            let (last_host, expiry) = self.tabu[leaf];
            let excluded = [source, if expiry > self.step { last_host } else { source }];
            let excluded = excluded.map(|host| domain_of[host]);
            self.hosts.retain(|&host| !excluded.contains(&domain_of[host]));
            self.hosts.truncate(MAX_HOSTS_PER_DOMAIN * domains.len());
        }
        let mut gain = state.remove(leaf);
        state.graph.compute_penalties(leaf, &state.host_of);
        gain += state.graph.get_penalty(source);
        let membership_count = state.counted_rules.count_memberships(leaf);
        let mut operation_count = state.graph.count_edges(leaf) + self.hosts.len();
        let mut swap_host_count =
            if level.is_some() { MAX_SWAP_HOSTS_FOR_RULE } else { MAX_SWAP_HOSTS };
        for &host in &self.hosts {
            let mut delta = state.graph.get_penalty(host) - gain;
            if delta >= best.delta || host == source || self.is_tabu(leaf, host) {
                continue;
            }
            delta += state.compute_host_penalty(leaf, host);
            let demand = state.units.get_demand(leaf);
            let overload = state.capacity.compute_delta(host, demand.iter().copied());
            operation_count += 4 + demand.len();
            let tries_swaps = overload > 0.0 && swap_host_count > 0;
            let min_overload = if tries_swaps { 0.0 } else { overload };
            if delta + min_overload >= best.delta || !state.units.allows(leaf, host) {
                continue;
            }
            delta += state.counted_rules.compute_penalty(leaf, host, best.delta - delta);
            operation_count += 8 + COUNTED_RULE_OPERATIONS * membership_count;
            if delta + overload < best.delta {
                *best = LeafMove { leaf, host, partner: None, delta: delta + overload };
            }
            if tries_swaps && delta < best.delta {
                swap_host_count -= 1;
                let shift = LeafMove { leaf, host, partner: None, delta };
                self.update_best_swap(state, shift, source, best, random);
            }
        }
        state.graph.clear_penalties(leaf, &state.host_of);
        state.operation_count += operation_count;
        state.insert(leaf, source);
    }

    /// Tries partners for `shift`, whose `delta` omits overload and whose leaf is unassigned.
    fn update_best_swap(
        &self,
        state: &mut RepairState,
        shift: LeafMove,
        source: Bin,
        best: &mut LeafMove,
        random: &mut Random,
    ) {
        let LeafMove { leaf, host, .. } = shift;
        let resident_count = state.residents[host].len();
        let start = random.random_range(0..resident_count.max(1));
        for index in (start..resident_count).chain(0..start).take(MAX_SWAP_PARTNERS) {
            let partner = state.residents[host][index];
            let [demand, returned] = [leaf, partner].map(|leaf| state.units.get_demand(leaf));
            let changes = demand.iter().zip(returned).map(|(demand, returned)| demand - returned);
            let own_delta = state.compute_own_penalty(partner, source)
                - state.compute_own_penalty(partner, host);
            let mut delta = shift.delta
                + state.capacity.compute_delta(host, changes)
                + state.capacity.compute_delta(source, returned.iter().copied())
                + own_delta;
            state.operation_count += 8 + 2 * demand.len();
            if delta >= best.delta
                || demand == returned && own_delta == 0.0 && !state.has_rules(leaf)
                || self.is_tabu(partner, source)
                || !state.is_within_parent(partner, source, host)
                || !state.units.allows(partner, source)
            {
                continue;
            }
            delta += state.graph.compute_penalty(partner, source, &state.host_of)
                - state.graph.compute_penalty(partner, host, &state.host_of)
                - state.counted_rules.record_departure(partner, host)
                + state.counted_rules.compute_penalty(partner, source, f32::MAX);
            state.counted_rules.record_arrival(partner, host, |_| {});
            state.operation_count += 2 * state.graph.count_edges(partner)
                + 4 * COUNTED_RULE_OPERATIONS * state.counted_rules.count_memberships(partner);
            if delta < best.delta {
                *best = LeafMove { partner: Some(partner), delta, ..shift };
            }
        }
    }

    pub fn apply_move(&mut self, state: &mut RepairState, change: LeafMove, random: &mut Random) {
        let partner_move = change.partner.map(|partner| (partner, state.host_of[change.leaf]));
        for (leaf, host) in [(change.leaf, change.host)].into_iter().chain(partner_move) {
            let expiry = self.step + random.random_range(1..=MAX_TENURE);
            self.tabu[leaf] = (state.host_of[leaf], expiry);
            state.remove(leaf);
            state.insert(leaf, host);
        }
        state.pool.open_host(change.host);
    }
}

impl RepairState<'_> {
    fn has_rules(&self, leaf: UnitIndex) -> bool {
        self.graph.count_edges(leaf) + self.counted_rules.count_memberships(leaf) > 0
    }

    /// Moves `group` to another domain if that adds no penalty, and returns whether it did.
    pub fn relocate_group(&mut self, group: UnitIndex, random: &mut Random) -> bool {
        let hosts = self.list_hosts(group);
        let bound = InsertionCost::create_bound(self.remove_unit(group));
        let target = Target { excluded: hosts[0], ..Target::new(hosts[0]) };
        let is_moved = self.insert_cheapest(group, target, bound, random).is_some();
        if is_moved {
            self.open_hosts_of(group);
        } else {
            self.insert_unit(group, &hosts);
        }
        is_moved
    }
}
