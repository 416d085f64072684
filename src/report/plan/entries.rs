//! Finds the entry of a fleet for an id in a plan.

use rustc_hash::FxHashMap;

use crate::problems::placement::{Fleet, Host, Vm};

pub(super) struct Entries<'a> {
    hosts: FxHashMap<&'a str, &'a Host>,
    vms: FxHashMap<&'a str, &'a Vm>,
}

impl<'a> Entries<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        Self {
            hosts: fleet.hosts.iter().map(|host| (host.id.as_str(), host)).collect(),
            vms: fleet.vms.iter().map(|vm| (vm.id.as_str(), vm)).collect(),
        }
    }

    pub fn get_host(&self, id: &str) -> Option<&'a Host> {
        get_entry(&self.hosts, id)
    }

    pub fn get_vm(&self, id: &str) -> Option<&'a Vm> {
        get_entry(&self.vms, id)
    }

    /// The hypervisor's name for host `id`. The copies of an entry with a `count` use their ids.
    pub fn get_host_name<'b>(&'b self, id: &'b str) -> &'b str {
        self.hosts.get(id).and_then(|host| host.name.as_deref()).unwrap_or(id)
    }
}

/// The entry with `id`, or else the one with a `count` of which `id` is a copy, `entry-n`.
fn get_entry<'a, T>(entries: &FxHashMap<&str, &'a T>, id: &str) -> Option<&'a T> {
    entries.get(id).or_else(|| entries.get(id.rsplit_once('-')?.0)).copied()
}
