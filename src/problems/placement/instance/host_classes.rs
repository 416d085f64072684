//! Hosts of one type that hold the same now, and the least that it costs to move that away.

use super::model::Placement;
use super::types::{HostClass, HostType, Residents};
use crate::engine::{Bin, Item, Problem};
use crate::math::linear::partition;
use crate::problems::placement::placed;

impl Placement {
    pub(crate) fn host_classes(&self) -> &[HostClass] {
        self.host_classes.get_or_init(|| {
            let max_watts = self.types.iter().map(|kind| kind.curve.peak()).fold(0.0, f64::max);
            let mut held = vec![Vec::new(); self.bins()];
            for (vm, host) in placed(&self.migration.host_of) {
                held[host]
                    .push((self.shape_of(vm), self.compute_min_fee(vm, host, max_watts).to_bits()));
            }
            let order = |a: &(usize, u64), b: &(usize, u64)| (a.0, b.1).cmp(&(b.0, a.1));
            held.iter_mut().for_each(|vms| vms.sort_unstable_by(order));
            let residents = |run: &[(usize, u64)]| Residents {
                shape: run[0].0,
                copies: run.len(),
                fee: f64::from_bits(run[0].1),
            };
            let host_class = |hosts: Vec<Bin>| HostClass {
                kind: self.type_of(hosts[0]),
                residents: held[hosts[0]].chunk_by(|a, b| a == b).map(residents).collect(),
                hosts,
            };
            let alike = partition(self.bins(), |host| (self.type_of(host), &held[host]));
            alike.into_iter().map(host_class).collect()
        })
    }

    pub(crate) fn get_host_class_type(&self, host_class: usize) -> &HostType {
        &self.types[self.host_classes()[host_class].kind]
    }

    /// Whether a rule allows a VM no host but its present one.
    pub(crate) fn is_pinned(&self, vm: Item) -> bool {
        let initial_host = self.migration.get_initial_host(vm);
        let mut constraints =
            self.constraints_of(vm).iter().map(|&index| &self.constraints()[index]);
        constraints.any(|constraint| constraint.get_required_hosts() == Some(&[initial_host]))
    }

    /// The cost of moving `vm` at the bandwidth of its initial `host`. A pinned VM never moves, so
    /// any fee is valid for it, and it gets one that exceeds the `max_watts` that a host can save.
    fn compute_min_fee(&self, vm: Item, host: Bin, max_watts: f64) -> f64 {
        let fee = self.migration.compute_move_watts(vm, host);
        if self.is_pinned(vm) { fee + max_watts } else { fee }
    }
}
