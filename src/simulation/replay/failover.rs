//! `survive_host_loss` and `survive_domain_loss` at one tick: the spare hosts that an assignment
//! needs, and the migrations that it can take without losing its failover.

use super::{Draft, Migration};
use crate::engine::{Bin, Problem, Score};
use crate::problems::Invalid;
use crate::problems::placement::{Failover, Fleet, Placement};

/// The most batches of migrations that are checked in one tick. The rest are refused.
const MAX_BATCH_CHECKS: usize = 64;

/// The fleet with the CPU demands of one tick as its loads, for the failover packer of `solve`.
#[derive(Debug)]
pub struct FailoverModel {
    placement: Placement,
}

/// What an assignment needs to survive each failure.
#[derive(Clone, Debug, Default)]
pub(super) struct FailoverReserve {
    /// The empty hosts that must be on.
    pub spares: Vec<Bin>,
    /// About how many VMs cannot restart even so. It is 0 if and only if all can.
    pub shortfall: f64,
}

impl FailoverModel {
    pub(super) fn new(snapshot: &Fleet) -> Result<Self, Invalid> {
        Ok(Self { placement: Placement::with_migration(snapshot)? })
    }

    /// With `is_sampled`, only some sets of several failed hosts are packed, which is optimistic.
    fn compute_reserve(&self, host_of: &[Bin], is_sampled: bool) -> FailoverReserve {
        let state = self.placement.state_of(host_of);
        let mut packer = Failover::new(&self.placement);
        let mut total = FailoverReserve::default();
        for pool in self.placement.pools().iter().flat_map(|pools| &pools.pools) {
            let reserve = match is_sampled {
                true => packer.cover_sample(&state, pool, &[]),
                false => packer.cover(&state, pool),
            };
            total.spares.extend(reserve.spares);
            total.shortfall += reserve.shortfall as f64 / Score::BREACH as f64;
        }
        total
    }

    /// The idle watts of the spares that `host_of` needs for failover and for `min_hosts`, plus
    /// `penalty_watts` for each VM that cannot restart.
    pub(super) fn estimate_reserve_watts(&self, host_of: &[Bin], penalty_watts: f64) -> f64 {
        let placement = &self.placement;
        let FailoverReserve { mut spares, shortfall } = self.compute_reserve(host_of, true);
        let is_on = placement.hosts_on(host_of.iter().chain(&spares));
        let on_count = is_on.iter().filter(|&&is_on| is_on).count();
        let missing_count = placement.stated_min_hosts().saturating_sub(on_count);
        spares.extend(placement.spares(missing_count, |host| !is_on[host]));
        let idle_watts = spares.iter().map(|&host| placement.host_type(host).curve.idle());
        idle_watts.sum::<f64>() + penalty_watts * shortfall
    }

    /// Launches those `groups` that `draft` admits and that do not raise the shortfall. A batch
    /// that raises it is bisected. Returns the launched groups and the reserve after them.
    pub(super) fn launch_safe_groups<'g>(
        &self,
        draft: &mut Draft,
        groups: &[&'g [Migration]],
    ) -> (Vec<&'g [Migration]>, FailoverReserve) {
        // The packer does not cover a drained host, so its VMs would seem to add to the shortfall.
        let is_drained = |host: Bin| self.placement.host_type(host).drain;
        let (mut launched, optional_groups): (Vec<&[Migration]>, Vec<_>) = groups
            .iter()
            .partition(|group| group.iter().any(|it| is_drained(draft.host_of()[it.vm])));
        launched.retain(|group| draft.launch(group));

        let compute_reserve = |draft: &Draft| self.compute_reserve(draft.host_of(), false);
        // That of `draft`, which is computed only when it is needed.
        let mut reserve = None;
        let mut batches = vec![&optional_groups[..]];
        for _ in 0..MAX_BATCH_CHECKS {
            let Some(batch) = batches.pop() else { break };
            let mut candidate = draft.clone();
            let mut admitted = batch.to_vec();
            admitted.retain(|group| candidate.launch(group));
            if admitted.is_empty() {
                continue;
            }
            let candidate_reserve = compute_reserve(&candidate);
            let shortfall = candidate_reserve.shortfall;
            if shortfall == 0.0
                || shortfall <= reserve.get_or_insert_with(|| compute_reserve(draft)).shortfall
            {
                *draft = candidate;
                reserve = Some(candidate_reserve);
                launched.extend(admitted);
            } else if batch.len() > 1 {
                let (first_half, second_half) = batch.split_at(batch.len() / 2);
                batches.extend([second_half, first_half]);
            }
        }
        (launched, reserve.unwrap_or_else(|| compute_reserve(draft)))
    }
}
