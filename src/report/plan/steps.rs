//! What an operator does to carry out a redistribution, in order.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::formats::{Answer, Transfer};
use crate::problems::placement::Fleet;

/// The names that the hypervisor has for VMs, where they are not the ids.
pub(in crate::report) struct Names<'a>(FxHashMap<String, &'a str>);

impl<'a> Names<'a> {
    pub fn of(fleet: &'a Fleet) -> Self {
        let named = fleet.vms.iter().filter_map(|vm| Some((vm, vm.name.as_deref()?)));
        Self(
            named
                .flat_map(|(vm, name)| copies(&vm.id, vm.count).map(move |id| (id, name)))
                .collect(),
        )
    }

    pub fn get(&self, id: &str) -> Option<&'a str> {
        self.0.get(id).copied()
    }

    /// A VM for a reader: its id, and any other name.
    pub fn label_vm(&self, vm: &str) -> String {
        self.get(vm).map_or(vm.to_owned(), |name| format!("{name} ({vm})"))
    }
}

pub(in crate::report) struct Steps<'a> {
    pub names: Names<'a>,
    /// Hosts that are off now and are needed, if only to park a VM.
    pub switch_on: Vec<String>,
    /// Hosts that a move leaves or reaches.
    pub involved: Vec<String>,
    pub waves: &'a [Vec<Transfer>],
    /// New VMs, each with its host.
    pub starts: Vec<(&'a str, &'a str)>,
    /// Hosts that end empty and are not needed.
    pub switch_off: Vec<String>,
    /// Hosts that are off throughout.
    pub unused: Vec<String>,
}

impl<'a> Steps<'a> {
    pub fn of(fleet: &'a Fleet, answer: &'a Answer) -> Self {
        let waves = answer.waves.as_deref().unwrap_or_default();
        let before: FxHashSet<_> = fleet.vms.iter().filter_map(|vm| vm.host.as_deref()).collect();
        let during: FxHashSet<_> =
            waves.iter().flatten().flat_map(|hop| [hop.from.as_str(), &hop.to]).collect();
        let hosts = answer.assignment.iter().map(|(_, host)| host);
        let after: FxHashSet<_> =
            hosts.chain(answer.spare.iter().flatten()).map(String::as_str).collect();
        let new = fleet.vms.iter().filter(|vm| vm.host.is_none());
        let new: FxHashSet<_> = new.flat_map(|vm| copies(&vm.id, vm.count)).collect();
        let starts = answer.assignment.iter().filter(|(vm, _)| new.contains(*vm));
        let starts = starts.map(|(vm, host)| (vm, host.as_str())).collect();

        let objective = fleet.get_objective();
        let [mut switch_on, mut involved, mut switch_off, mut unused] = [const { Vec::new() }; 4];
        for host in &fleet.hosts {
            for id in copies(&host.id, host.count) {
                let was_on = host.on.unwrap_or(host.always_on || before.contains(&*id));
                let is_involved = during.contains(&*id);
                let stays_on = host.is_kept_on(objective) || after.contains(&*id);
                let lists = [
                    (&mut switch_on, !was_on && (is_involved || stays_on)),
                    (&mut involved, is_involved),
                    (&mut switch_off, !stays_on && (is_involved || was_on)),
                    (&mut unused, !(was_on || is_involved || stays_on)),
                ];
                lists.into_iter().filter(|list| list.1).for_each(|list| list.0.push(id.clone()));
            }
        }
        Self { names: Names::of(fleet), switch_on, involved, waves, starts, switch_off, unused }
    }
}

/// The ids that an entry stands for.
fn copies(id: &str, count: Option<usize>) -> impl Iterator<Item = String> {
    (1..=count.unwrap_or(1))
        .map(move |copy| count.map_or(id.to_owned(), |_| format!("{id}-{copy}")))
}
