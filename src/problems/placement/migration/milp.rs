//! Migrations in the MILP. Every VM pays for a move to its host, and one that was there already is
//! refunded. So VMs from different hosts can share a group.

use std::collections::BTreeMap;

use super::model::MigrationModel;
use crate::engine::{Bin, Item, UNASSIGNED};
use crate::math::linear::{Domain, Name, Relation};
use crate::problems::placement::constraints::RowBuilder;
use crate::problems::placement::placed;

impl MigrationModel {
    /// A key that VMs share only if their moves cost the same.
    pub(crate) fn get_vm_key(&self, vm: Item) -> Option<[u64; 2]> {
        let bandwidth = *self.bandwidth.get(self.get_initial_host(vm))?;
        Some([self.memory[vm], bandwidth].map(f64::to_bits))
    }

    /// For each host, a key that it shares only with empty hosts to which moves cost the same.
    /// Empty in the neutral model.
    pub(crate) fn list_host_keys(&self) -> Vec<(u64, Option<Bin>)> {
        let mut keys: Vec<_> = self.bandwidth.iter().map(|rate| (rate.to_bits(), None)).collect();
        for (_, host) in placed(&self.host_of) {
            keys[host].1 = Some(host);
        }
        keys
    }

    /// Counts the VMs of each group that stay on each host, and requires enough for the budget.
    /// `move_weight` multiplies the cost of a move.
    pub(crate) fn add_rows(&self, move_weight: f64, builder: &mut RowBuilder) {
        let mut stays = Vec::new();
        let mut running_count = 0;
        for (vms, placings) in builder.groups.iter().zip(builder.placings) {
            let mut by_host = BTreeMap::<Bin, (f64, Vec<_>)>::new();
            for host in
                vms.iter().map(|&vm| self.get_initial_host(vm)).filter(|&host| host != UNASSIGNED)
            {
                by_host.entry(host).or_default().0 += 1.0;
                running_count += 1;
            }
            for placing in placings {
                if let Some((_, terms)) = by_host.get_mut(&placing.host) {
                    terms.push((placing.var, -placing.vms));
                }
            }
            for (host, (initial_count, terms)) in by_host {
                let refund = -move_weight * self.compute_move_watts(vms[0], host);
                let var = builder.model.add(
                    Name("stay", vms[0], host),
                    Domain::Real,
                    initial_count,
                    refund,
                );
                builder.model.require(terms.into_iter().chain([(var, 1.0)]), Relation::AtMost, 0.0);
                stays.push((var, 1.0));
            }
        }
        self.get_budget().add_row(builder.model, stays, running_count);
    }
}
