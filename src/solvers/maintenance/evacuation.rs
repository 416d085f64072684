//! Empties one host by moving only its own VMs, onto maintained hosts wherever possible.

use std::borrow::Cow;

use super::state::{FleetState, reverse_hop};
use crate::engine::{Bin, Item, Problem, Score};
use crate::math::SharedSort;
use crate::problems::redistribution::Hop;

/// The most recently maintained hosts have the most free capacity, so this many are tried first.
const RECENT_HOST_COUNT: usize = 64;

/// Where a host stands in the maintenance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HostPhase {
    /// It is yet to be emptied, so a VM that moves there moves again.
    Pending,
    /// It is in the current batch.
    Closed,
    /// It was maintained or skipped, and is not emptied again.
    Finished,
}

/// The hosts that may receive VMs.
#[derive(Clone, Copy)]
pub(super) struct Targets<'a> {
    pub phases: &'a [HostPhase],
    /// The finished hosts, the most recent last.
    pub finished: &'a [Bin],
    /// The pending hosts, in order of preference: a slice is used if the earlier ones are full.
    pub pending: [&'a [Bin]; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Strategy {
    /// All VMs to one empty host that they load no more, which keeps the fleet's balance.
    WholeHost,
    WorstFitDecreasing,
    BestFitDecreasing,
    /// Fills the finished hosts with the most VMs, so that the fewest move twice.
    BestFitIncreasing,
}

pub(super) struct Evacuation {
    /// A safe sequence of moves.
    pub hops: Vec<Hop>,
    /// The moves to pending hosts.
    pub extra_move_count: usize,
}

/// Moves of the VMs of one host.
pub(super) struct Evacuator<'a, 'b> {
    pub state: &'b mut FleetState<'a>,
    pub targets: Targets<'b>,
    /// The index of each VM's co-location group.
    pub group_of: &'b [Option<usize>],
}

impl<'b> Evacuator<'_, 'b> {
    /// The best evacuation of `source` that keeps all rules. The state is left unchanged.
    pub fn plan_evacuation(&mut self, source: Bin) -> Option<Evacuation> {
        let mut best: Option<Evacuation> = None;
        for strategy in [
            Strategy::WholeHost,
            Strategy::WorstFitDecreasing,
            Strategy::BestFitDecreasing,
            Strategy::BestFitIncreasing,
        ] {
            let Some(hops) = self.try_strategy(source, strategy) else { continue };
            let is_extra = |hop: &&Hop| self.targets.phases[hop.to] == HostPhase::Pending;
            let extra_move_count = hops.iter().filter(is_extra).count();
            if best.as_ref().is_none_or(|best| extra_move_count < best.extra_move_count) {
                best = Some(Evacuation { hops, extra_move_count });
            }
            if extra_move_count == 0 {
                break;
            }
        }
        best
    }

    fn try_strategy(&mut self, source: Bin, strategy: Strategy) -> Option<Vec<Hop>> {
        let vms = self.state.vms_by_host[source].clone();
        // The counts omit VMs that are about to leave, so that a group may follow its first VM.
        for &vm in &vms {
            self.state.count_departure(vm, source);
        }
        let mut hops = Vec::new();
        let is_complete = self.list_units(&vms, strategy).iter().all(|unit| {
            self.move_unit(unit, source, strategy, &mut hops)
                || strategy != Strategy::WholeHost
                    && unit.len() > 1
                    && unit.iter().all(|&vm| self.move_unit(&[vm], source, strategy, &mut hops))
        });
        let is_valid = is_complete && self.state.keeps_rules();
        self.undo_arrivals(&hops);
        for &vm in &vms {
            self.state.count_arrival(vm, source);
        }
        is_valid.then_some(hops)
    }

    /// The sets of `vms` that move to one host, in the order of `strategy`.
    fn list_units(&self, vms: &[Item], strategy: Strategy) -> Vec<Vec<Item>> {
        let mut vms = vms.to_vec();
        vms.sort_by_composite(|&vm| (self.group_of[vm], vm));
        let is_tied = |&a: &Item, &b: &Item| {
            strategy == Strategy::WholeHost
                || self.group_of[a].is_some() && self.group_of[a] == self.group_of[b]
        };
        let mut units: Vec<_> = vms.chunk_by(is_tied).map(<[Item]>::to_vec).collect();
        let sign = if strategy == Strategy::BestFitIncreasing { 1.0 } else { -1.0 };
        let placement = self.state.placement;
        units.sort_by_scalar(|unit| sign * unit.iter().map(|&vm| placement.size(vm)).sum::<f64>());
        units
    }

    /// Moves `unit` to its best host and appends the moves to `hops`, unless no host takes it.
    fn move_unit(
        &mut self,
        unit: &[Item],
        source: Bin,
        strategy: Strategy,
        hops: &mut Vec<Hop>,
    ) -> bool {
        let Some(target) = self.select_target(unit, source, strategy) else { return false };
        self.make_arrivals(unit, source, target, hops).is_some()
    }

    /// The candidate hosts of `vm` in order of preference: two tiers of finished ones, and two of
    /// pending ones. Under an `only` rule, just its hosts are scanned.
    fn list_tiers(&self, vm: Item) -> [Cow<'b, [Bin]>; 4] {
        let Targets { phases, finished, pending } = self.targets;
        let placement = self.state.placement;
        let rules =
            placement.constraints_of(vm).iter().map(|&index| &placement.constraints()[index]);
        let lists = rules.filter_map(|rule| rule.get_required_hosts());
        let Some(hosts) =
            lists.min_by_key(|hosts| hosts.len()).filter(|hosts| 2 * hosts.len() < phases.len())
        else {
            let (earlier, recent) =
                finished.split_at(finished.len().saturating_sub(RECENT_HOST_COUNT));
            return [recent, earlier, pending[0], pending[1]].map(Cow::Borrowed);
        };
        let mut tiers = [const { Vec::new() }; 4];
        for &host in hosts {
            match phases[host] {
                HostPhase::Finished => tiers[0].push(host),
                HostPhase::Pending => tiers[2 + usize::from(pending[1].contains(&host))].push(host),
                HostPhase::Closed => {}
            }
        }
        tiers.map(Cow::Owned)
    }

    fn select_target(&mut self, unit: &[Item], source: Bin, strategy: Strategy) -> Option<Bin> {
        let phases = self.targets.phases;
        let tiers = self.list_tiers(unit[0]);
        let demand = self.state.placement.demand_of(unit);
        let is_whole = strategy == Strategy::WholeHost;
        let source_load = is_whole.then(|| self.state.measure_load(source, &vec![0; demand.len()]));
        let max_load = source_load.flatten().unwrap_or(1.0);
        let sign = if is_whole || strategy == Strategy::WorstFitDecreasing { 1.0 } else { -1.0 };
        let mut best: Option<((Score, usize, f64), Bin)> = None;
        let mut trial_hops = Vec::new();
        for (tier, hosts) in tiers.iter().enumerate().take(if is_whole { 2 } else { 4 }) {
            for &host in hosts.iter() {
                let is_occupied = !self.state.vms_by_host[host].is_empty();
                if host == source || phases[host] == HostPhase::Closed || is_whole && is_occupied {
                    continue;
                }
                let Some(load) = self.state.measure_load(host, &demand) else { continue };
                let can_win = |score| best.is_none_or(|best| (score, tier, sign * load) < best.0);
                if load > max_load || !can_win(Score::ZERO) {
                    continue;
                }
                let score = self.make_arrivals(unit, source, host, &mut trial_hops);
                self.undo_arrivals(&trial_hops);
                trial_hops.clear();
                // A whole host is an optional shortcut, so it may not break even a soft rule.
                let is_allowed = |&score: &Score| !is_whole || score <= Score::ZERO;
                if let Some(score) = score.filter(is_allowed).filter(|&score| can_win(score)) {
                    best = Some(((score, tier, sign * load), host));
                }
            }
            if best.is_some_and(|((score, ..), _)| score <= Score::ZERO) {
                break;
            }
        }
        best.map(|(_, host)| host)
    }

    /// Moves `unit` to `target` as far as that is safe. Returns the added score if all VMs arrive.
    fn make_arrivals(
        &mut self,
        unit: &[Item],
        source: Bin,
        target: Bin,
        hops: &mut Vec<Hop>,
    ) -> Option<Score> {
        let mut score = Score::ZERO;
        for &vm in unit {
            let hop = Hop { vm, from: source, to: target };
            if self.state.usage.obstacle(hop).is_some() {
                return None;
            }
            score += self.state.count_arrival(vm, target);
            self.state.transfer(hop);
            hops.push(hop);
        }
        Some(score)
    }

    fn undo_arrivals(&mut self, hops: &[Hop]) {
        for &hop in hops.iter().rev() {
            self.state.count_departure(hop.vm, hop.to);
            self.state.transfer(reverse_hop(hop));
        }
    }
}
