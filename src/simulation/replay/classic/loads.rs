//! The load of each host while the migrations of one tick are planned.

use super::overload::Overload;
use crate::engine::{Bin, Item};
use crate::simulation::replay::{Draft, View};

pub(super) struct FleetLoads<'a> {
    pub view: &'a View<'a>,
    pub overload: Overload,
    pub draft: Draft<'a>,
    pub hosts: Vec<HostLoad>,
    /// The CPU demand of each VM.
    pub demands: Vec<f64>,
    /// The CPU that each VM counts for in the overload test.
    pub weights: Vec<f64>,
}

#[derive(Clone, Default)]
pub(super) struct HostLoad {
    pub vms: Vec<Item>,
    pub demand: f64,
    pub weight: f64,
    pub initial_utilisation: f64,
    pub initial_watts: f64,
    pub watts_per_cpu: f64,
}

impl<'a> FleetLoads<'a> {
    pub fn new(overload: Overload, view: &'a View<'a>) -> Self {
        let overload = overload.given(view.histories.first().map_or(0, |history| history.len()));
        let vms = 0..view.histories.len();
        let mut loads = Self {
            view,
            overload,
            draft: view.layout.clone(),
            hosts: vec![HostLoad::default(); view.datacentre.hosts.len()],
            demands: vms.clone().map(|vm| view.demand(vm)).collect(),
            weights: vms.clone().map(|vm| overload.weight(view, vm)).collect(),
        };
        for vm in vms {
            loads.add_vm(vm, view.layout.host_of()[vm]);
        }
        for (host, server) in loads.hosts.iter_mut().zip(&view.datacentre.hosts) {
            host.initial_utilisation = host.demand / server.cpu;
            host.initial_watts = server.watts(host.demand);
            host.watts_per_cpu = server.curve.peak() / server.cpu;
        }
        loads
    }

    /// Whether `host` is overloaded with `added_vm` on it too. An empty host never is.
    pub fn is_overloaded(&self, host: Bin, added_vm: Option<Item>) -> bool {
        let load = &self.hosts[host];
        let cpu = self.view.datacentre.hosts[host].cpu;
        let weight = load.weight + added_vm.map_or(0.0, |vm| self.weights[vm]);
        let vms = load.vms.iter().copied().chain(added_vm);
        !load.vms.is_empty() && self.overload.holds(self.view, cpu, weight, vms)
    }

    pub fn add_vm(&mut self, vm: Item, host: Bin) {
        let load = &mut self.hosts[host];
        load.vms.push(vm);
        load.demand += self.demands[vm];
        load.weight += self.weights[vm];
    }

    pub fn remove_vm(&mut self, vm: Item, host: Bin) {
        let load = &mut self.hosts[host];
        load.vms.retain(|&other| other != vm);
        load.demand -= self.demands[vm];
        load.weight -= self.weights[vm];
    }
}
