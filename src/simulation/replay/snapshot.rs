//! The fleet at one tick, as an instance whose loads are the present CPU demands.

use super::Datacentre;
use crate::engine::Item;
use crate::problems::placement::{Fleet, Vm};

/// The fleet of `datacentre`, with an entry for each VM in place of any `count`.
pub(super) fn expand_vms(datacentre: &Datacentre) -> Fleet {
    let mut fleet = datacentre.fleet.clone();
    let ids = datacentre.placement.vm_ids();
    let copies = |id: &str| ids.indices(id).into_iter().flatten().map(|vm| ids.name(vm).to_owned());
    let entries = datacentre.fleet.vms.iter();
    fleet.vms = entries
        .flat_map(|vm| copies(&vm.id).map(|id| Vm { id, count: None, ..vm.clone() }))
        .collect();
    for rule in &mut fleet.rules {
        for vms in std::iter::once(&mut rule.vms).chain(&mut rule.others) {
            *vms = vms.iter().flat_map(|id| copies(id)).collect();
        }
    }
    fleet
}

/// Sets the `load` of each VM of a fleet from [`expand_vms`], to four decimals.
pub(super) fn set_loads(fleet: &mut Fleet, get_demand: impl Fn(Item) -> f64) {
    for (index, vm) in fleet.vms.iter_mut().enumerate() {
        vm.load = Some(((get_demand(index) * 1e4).round() / 1e4).into());
    }
}
