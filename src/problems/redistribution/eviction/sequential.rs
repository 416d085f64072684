//! Empties hosts one after another in a single scenario. It costs as much as one safety test, and
//! foretells which hosts of a large fleet can go.

use rand::SeedableRng;

use super::behaviour::Behaviour;
use super::scheduler::{Receivers, Scheduler};
use crate::engine::{Bin, Effort, Item, Problem, Random};
use crate::math::SharedSort;
use crate::problems::placement::placed;

impl Scheduler<'_> {
    /// The hosts of `order` that could each be emptied after the earlier ones, and the effort. The
    /// hosts for which `is_kept` is false are emptied first.
    pub fn list_removable_hosts(&self, order: &[Bin], is_kept: &[bool]) -> (Vec<Bin>, Effort) {
        let placement = self.placement;
        let mut state = self.clone();
        state.behaviour = Behaviour::from_scenario_index(1);
        let mut random = Random::seed_from_u64(0);
        let mut effort = placement.items() as Effort;
        let mut residents = vec![Vec::new(); placement.bins()];
        for (vm, host) in placed(&placement.migration().host_of) {
            residents[host].push(vm);
        }
        let mut is_receiver = is_kept.to_vec();
        let (hosts, drained_hosts): (Vec<_>, Vec<_>) =
            (0..placement.bins()).partition(|&host| is_kept[host]);
        for &host in drained_hosts.iter().chain(order) {
            is_receiver[host] = false;
            let receivers = Receivers { hosts: &hosts, is_receiver: &is_receiver };
            residents[host].sort_by_scalar(|&vm| -placement.size(vm));
            match state.empty_host(host, &residents[host], receivers, &mut random, &mut effort) {
                Some(arrivals) => arrivals.into_iter().for_each(|(vm, to)| residents[to].push(vm)),
                None => is_receiver[host] = is_kept[host],
            }
        }
        (order.iter().copied().filter(|&host| !is_receiver[host]).collect(), effort)
    }

    /// Moves all `vms` off `host` and returns their arrivals, or moves none.
    fn empty_host(
        &mut self,
        host: Bin,
        vms: &[Item],
        receivers: Receivers,
        random: &mut Random,
        effort: &mut Effort,
    ) -> Option<Vec<(Item, Bin)>> {
        let rules = &self.placement.constraint_set;
        let mut arrivals = Vec::new();
        for &vm in vms {
            rules.record_departure(&mut self.counters, vm, host);
            let Some(to) = self.iter_hosts(vm, receivers, random, effort).next() else {
                rules.record_arrival(&mut self.counters, vm, host);
                for (vm, to) in arrivals {
                    self.add_demand(vm, to, true, -1);
                    rules.record_departure(&mut self.counters, vm, to);
                    rules.record_arrival(&mut self.counters, vm, host);
                }
                return None;
            };
            self.record_arrival(vm, to, true, None);
            arrivals.push((vm, to));
        }
        Some(arrivals)
    }
}
