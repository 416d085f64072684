//! What can be proved about every placement: a least cost, or that there is none.

mod cliques;
mod conflicts;
mod cost;
mod domains;
mod eligibility;
mod host_sets;
pub(super) mod lagrangian;
mod moves;
mod needs;
mod objective;
mod peak_share;
mod pools;
mod sharing;
mod shortage;
mod unit_conflicts;

use self::host_sets::HostSets;
use crate::engine::{Bound, Effort, Meter};
use crate::math::SharedSort;
use crate::math::covering::{Covering, Need};
use crate::problems::placement::Placement;

/// The most work on finding a VM that fits no host.
const REASON_EFFORT: Effort = 1_000_000;

/// A choice of hosts that has room for the VMs in total, though they may not pack into it.
#[derive(Clone, Debug, PartialEq)]
pub struct Cover {
    /// How many hosts of each type are on.
    pub hosts: Vec<usize>,
    /// No placement has a lower objective.
    pub bound: f64,
}

impl Placement {
    /// The cheapest cover found before `meter` runs out, or `None` if no placement exists.
    ///
    /// On mixed hosts it may use all of `meter`, so give it a part of the budget.
    #[doc(hidden)]
    pub fn cover(&self, meter: &mut Meter) -> Option<Cover> {
        let mut covering = self.covering();
        self.add_rule_needs(&mut covering, meter).ok()?;
        let activity = cost::least_activity(self);
        let shared = sharing::relax(self, &covering, meter);
        let mut known = shared.as_ref().map_or(0.0, |(_, bound)| bound - activity);
        // Activity comes in any amount, so with it the objective has no grain.
        if self.types.iter().all(|kind| kind.joules_per.is_empty()) {
            known = covering.round_up(known);
        }
        let (mut hosts, bound) = covering.solve(known, meter)?;
        // A cover that is cheaper than a bound cannot be packed.
        if let Some((fractions, _)) =
            shared.filter(|_| covering.cost(&hosts) < known * (1.0 - 1e-7))
        {
            hosts = covering.round(&rounded_in_turn(&fractions), meter);
        }
        Some(Cover { hosts, bound: bound.max(known) + activity })
    }

    /// A bound on the model's costs without penalties, in watts.
    pub(crate) fn first_bound(&self, meter: &mut Meter) -> Bound {
        let reasons = self.obstacles(meter);
        if !reasons.is_empty() {
            return Bound::Infeasible(reasons);
        }
        let mut covering = self.covering();
        let host_sets = match self.add_rule_needs(&mut covering, meter) {
            Ok(host_sets) => host_sets,
            Err(reason) => return Bound::Infeasible(vec![reason]),
        };
        let by_domain = domains::compute_bound(self, &covering, meter);
        let covered = moves::bound(self, covering, &host_sets, meter);
        match covered {
            Some(bound) => Bound::AtLeast(
                bound.max(pools::bound(self)).max(by_domain) + cost::least_activity(self),
            ),
            None => Bound::Infeasible(vec![
                "the hosts have room in total, but not in pieces large enough for these VMs"
                    .to_owned(),
            ]),
        }
    }

    /// Plain reasons why no placement exists, the simplest kind first.
    fn obstacles(&self, meter: &mut Meter) -> Vec<String> {
        let mut reasons = shortage::of_fleet(self);
        if self.types.is_empty() {
            return reasons;
        }
        let effort = REASON_EFFORT.min(meter.left() / 3);
        reasons.splice(..0, meter.within(effort, |meter| shortage::of_single_vms(self, meter)));
        if reasons.is_empty() {
            reasons =
                meter.within(meter.left() / 3, |meter| conflicts::find_conflicts(self, meter));
        }
        reasons
    }

    /// Adds the number of hosts that cliques and host sets call for, and returns the host sets. An
    /// error is the reason why a clique has too few domains.
    fn add_rule_needs(
        &self,
        covering: &mut Covering,
        meter: &mut Meter,
    ) -> Result<HostSets<'_>, String> {
        meter.within(meter.left() / 2, |meter| {
            let host_sets = meter.within(meter.left() / 4, |meter| HostSets::new(self, meter));
            if self.constraints().is_empty() {
                return Ok(host_sets);
            }
            let counts = covering.needs.iter().map(|need| need.fewest_units(&covering.counts));
            let known_count = counts.max().unwrap_or(0);
            let mut host_count = known_count.max(host_sets.count_min_hosts(meter));
            let effort = meter.left() / 2;
            for clique in
                meter.within(effort, |meter| cliques::find_cliques(self, host_count, meter))
            {
                conflicts::find_clique_conflict(self, &clique, meter).map_or(Ok(()), Err)?;
                host_count = host_count.max(clique.vms.len());
            }
            if host_count > known_count {
                covering.needs.push(Need::new(host_count as i64, self.types.iter().map(|_| 1)));
            }
            Ok(host_sets)
        })
    }

    fn covering(&self) -> Covering {
        let counts = self.types.iter().map(|kind| {
            let hosts = if kind.may_be_on() { kind.hosts.len() } else { 0 };
            [if kind.always_on { hosts } else { 0 }, hosts]
        });
        let (counts, total): (Vec<_>, _) = (counts.collect(), self.total_demand());
        let load_step = cost::compute_load_step(self);
        Covering {
            costs: self.types.iter().map(|kind| cost::envelope(self, kind, load_step)).collect(),
            needs: needs::all(self, &total, &counts),
            periods: cost::periods(self, &total),
            grain: cost::grain(self),
            counts,
        }
    }
}

/// Rounds the largest fractions up and the rest down, so that the total is rounded up.
fn rounded_in_turn(hosts: &[f64]) -> Vec<f64> {
    let mut rounded: Vec<_> = hosts.iter().map(|hosts| (hosts + 1e-7).floor()).collect();
    let missing = hosts.iter().sum::<f64>() - rounded.iter().sum::<f64>();
    let mut order: Vec<_> = (0..hosts.len()).collect();
    order.sort_by_scalar(|&index| -(hosts[index] - rounded[index]));
    order.into_iter().take((missing - 1e-4).ceil() as usize).for_each(|kind| rounded[kind] += 1.0);
    rounded
}
