//! The policies of Beloglazov and Buyya (2012), and PEBFD of Moges and Abebe (2019).
//!
//! VMs leave overloaded hosts, least memory first. Then the least used hosts are emptied, each
//! wholly or not at all.

mod host_index;
mod loads;
mod overload;
mod query;

use super::{Migration, Policy, View};
use crate::engine::{Bin, Item};
use crate::math::SharedSort;
use host_index::HostIndex;
use loads::FleetLoads;
pub(super) use overload::Overload;
pub(super) use query::Choice;
use query::{VmQuery, build_index, write_features};

/// A test for overload, and a way to choose hosts.
#[derive(Clone, Copy)]
pub(super) struct Classic(pub Overload, pub Choice);

impl Policy for Classic {
    fn decide(&mut self, view: &View) -> Vec<Migration> {
        let loads = FleetLoads::new(self.0, view);
        let (overloaded_hosts, other_hosts): (Vec<_>, Vec<_>) =
            (0..loads.hosts.len()).partition(|&host| loads.is_overloaded(host, None));
        let targets = build_index(&loads, &other_hosts);
        let (empty_hosts, active_hosts) =
            other_hosts.into_iter().partition(|&host| loads.hosts[host].vms.is_empty());
        let mut round = Round { loads, choice: self.1, targets };
        round.relieve_hosts(&overloaded_hosts);
        round.consolidate_hosts(active_hosts, empty_hosts);
        round.loads.draft.migrations()
    }
}

/// The planning of one tick.
struct Round<'a> {
    loads: FleetLoads<'a>,
    choice: Choice,
    /// The hosts that may receive a VM.
    targets: HostIndex<'a>,
}

impl Round<'_> {
    fn relieve_hosts(&mut self, overloaded_hosts: &[Bin]) {
        let guests = &self.loads.view.datacentre.vms;
        let mut removed_vms = Vec::new();
        for &host in overloaded_hosts {
            let mut vms = self.loads.hosts[host].vms.clone();
            vms.retain(|&vm| self.loads.draft.may_move(vm));
            vms.sort_by_scalar(|&vm| guests[vm].memory);
            for vm in vms {
                self.loads.remove_vm(vm, host);
                removed_vms.push(vm);
                if !self.loads.is_overloaded(host, None) {
                    break;
                }
            }
        }
        for vm in self.sort_by_descending_demand(removed_vms) {
            let host = self.find_best_host(vm).unwrap_or(self.loads.draft.host_of()[vm]);
            self.assign_vm(vm, host);
        }
    }

    /// Empties `sources` into each other. The `excluded_hosts` receive nothing more.
    fn consolidate_hosts(&mut self, mut sources: Vec<Bin>, excluded_hosts: Vec<Bin>) {
        for host in excluded_hosts {
            self.targets.remove(host);
        }
        sources.retain(|&host| !self.loads.view.datacentre.hosts[host].always_on);
        sources.sort_by_scalar(|&host| self.loads.hosts[host].initial_utilisation);
        let mut has_received = vec![false; self.loads.hosts.len()];
        for source in sources {
            if has_received[source] {
                continue;
            }
            self.targets.remove(source);
            let vms = self.sort_by_descending_demand(self.loads.hosts[source].vms.clone());
            let moves = vms
                .iter()
                .map_while(|&vm| self.find_best_host(vm).map(|host| self.move_vm(vm, host)));
            let moved_count = moves.count();
            for &vm in &vms[..moved_count] {
                if moved_count == vms.len() {
                    has_received[self.loads.draft.host_of()[vm]] = true;
                } else {
                    self.move_vm(vm, source);
                }
            }
        }
    }

    fn find_best_host(&mut self, vm: Item) -> Option<Bin> {
        let query = VmQuery { loads: &self.loads, choice: self.choice, vm };
        let host = self.targets.find_best_host(&query);
        #[cfg(test)]
        assert_eq!(host, self.targets.scan_for_best_host(&query));
        host
    }

    fn sort_by_descending_demand(&self, mut vms: Vec<Item>) -> Vec<Item> {
        vms.sort_by_scalar(|&vm| -self.loads.demands[vm]);
        vms
    }

    fn move_vm(&mut self, vm: Item, host: Bin) {
        let previous_host = self.loads.draft.host_of()[vm];
        self.loads.remove_vm(vm, previous_host);
        self.assign_vm(vm, host);
        self.update_target(previous_host);
    }

    fn assign_vm(&mut self, vm: Item, host: Bin) {
        self.loads.add_vm(vm, host);
        self.loads.draft.assign(vm, host);
        self.update_target(host);
    }

    fn update_target(&mut self, host: Bin) {
        self.targets.update(host, |features| write_features(&self.loads, host, features));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::Cancel;
    use crate::simulation::replay::{Datacentre, generate, replay};

    /// `find_best_host` compares each of its results with a linear scan in a test build.
    #[test]
    fn the_index_selects_the_same_hosts_as_a_linear_scan() {
        const VM_COUNT: usize = 800;
        let curves = [json!([90, 260]), json!([100, 100]), json!([50, 140, 150, 120, 300])];
        let hosts = curves.iter().enumerate().map(|(index, power)| {
            json!({"id": format!("h{index}"), "count": 130, "power": power, "bandwidth": 0.1,
                "capacity": {"cpu": 8 + 2 * index, "memory": 16}, "limit": {"cpu": 4},
                "always_on": index == 1})
        });
        let fleet = json!({
            "hosts": Vec::from_iter(hosts),
            "vms": [{"id": "small", "count": 600, "demand": {"cpu": 6, "memory": 2}},
                {"id": "large", "count": 200, "demand": {"cpu": 9, "memory": 7}}],
            "rules": [{"kind": "apart", "vms": ["large"]}],
        });
        let datacentres = [
            Datacentre::standard(VM_COUNT).unwrap(),
            Datacentre::new(&serde_json::from_value(fleet).unwrap()).unwrap(),
        ];
        let traces = generate(VM_COUNT, 15, 1).unwrap();
        let policies = [
            Classic(Overload::Threshold(0.8), Choice::LeastRise),
            Classic(Overload::Deviation(2.5), Choice::LeastRise),
            Classic(Overload::Regression(1.2), Choice::MostEfficient),
        ];
        for datacentre in &datacentres {
            for mut policy in policies {
                let figures = replay(datacentre, &traces, &mut policy, &Cancel::default()).unwrap();
                assert!(figures.migrations > 0);
            }
        }
    }
}
