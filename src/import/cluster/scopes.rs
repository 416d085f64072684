//! Intersects all that restricts a VM into the one set of hosts that it may use.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{Cluster, ClusterVm, Scope};
use crate::import::notes::{Notes, join_names};
use crate::import::processor::CpuNeed;

/// VMs with equal keys have the same scope.
#[derive(PartialEq, Eq, Hash)]
struct ScopeKey<'a> {
    restrictions: &'a [usize],
    /// Its host's entry among the distinct CPUs.
    cpu_index: usize,
    cpu_need: &'a CpuNeed,
    vcpu_bits: u64,
    /// Its host, if that may be allowed to it alone.
    own_host: Option<usize>,
    is_confined: bool,
}

impl<'a> Cluster<'a> {
    pub(super) fn set_scopes(&mut self, notes: &mut Notes) {
        let mut cpus = IndexSet::new();
        let cpu_indices: Vec<_> =
            self.hosts.iter().map(|host| cpus.insert_full(&host.record.cpu).0).collect();
        let mut scope_by_key = FxHashMap::default();
        for index in 0..self.vms.len() {
            let vm = &self.vms[index];
            let (record, host) = (vm.record, self.hosts[vm.host].record);
            let is_bound = record.pin_reason.is_some() || host.closed_by.is_some();
            let key = ScopeKey {
                restrictions: &record.restrictions,
                cpu_index: cpu_indices[vm.host],
                cpu_need: &record.cpu_need,
                vcpu_bits: record.vcpus.to_bits(),
                own_host: is_bound.then_some(vm.host),
                is_confined: record.is_confined,
            };
            let has_own_host = (is_bound && !host.is_in_maintenance) || record.pin_reason.is_some();
            self.vms[index].scope = *scope_by_key.entry((key, has_own_host)).or_insert_with(|| {
                let scope = self.compute_scope(&self.vms[index], has_own_host);
                self.scopes.insert_full(scope).0
            });
        }
        self.hold_vms_without_target(notes);
    }

    fn compute_scope(&self, vm: &ClusterVm, has_own_host: bool) -> Scope {
        let (record, own_cpu) = (vm.record, &self.hosts[vm.host].record.cpu);
        if record.is_confined {
            return Scope { name: "the tie to its host".to_owned(), hosts: vec![vm.host] };
        }
        let mut hosts = Vec::from_iter(0..self.hosts.len());
        let mut causes = Vec::new();
        let mut restrict = |cause: &dyn Fn() -> String, allows: &dyn Fn(usize) -> bool| {
            let count = hosts.len();
            hosts.retain(|&host| allows(host) || (has_own_host && host == vm.host));
            causes.extend((hosts.len() < count).then(cause));
        };
        let get_record = |host: usize| self.hosts[host].record;
        for restriction in record.restrictions.iter().map(|&i| &self.inventory.restrictions[i]) {
            let allows = |host: usize| restriction.allows_host(self.hosts[host].record_index);
            restrict(&|| restriction.name.clone(), &allows);
        }
        restrict(&|| own_cpu.describe_need(&record.cpu_need), &|host| {
            own_cpu.allows_move(&record.cpu_need, &get_record(host).cpu)
        });
        restrict(&|| format!("the need for {} CPU threads", record.vcpus), &|host| {
            record.vcpus <= get_record(host).threads || host == vm.host
        });
        let states: IndexSet<_> = self.hosts.iter().filter_map(|h| h.record.closed_by).collect();
        for state in states {
            restrict(&|| state.to_owned(), &|host| get_record(host).closed_by != Some(state));
        }
        restrict(&|| "maintenance mode".to_owned(), &|host| !get_record(host).is_in_maintenance);
        Scope { name: causes.join(" and "), hosts }
    }

    /// Holds the VMs that no other host could take, even an empty one.
    fn hold_vms_without_target(&mut self, notes: &mut Notes) {
        let mut held = Vec::new();
        for index in 0..self.vms.len() {
            let (vm, scope) = (&self.vms[index], &self.scopes[self.vms[index].scope]);
            let mut others = scope.hosts.iter().filter(|&&host| host != vm.host).peekable();
            let name = match others.peek().copied() {
                _ if vm.record.is_confined => continue,
                None if scope.name.is_empty() => "the lack of another host".to_owned(),
                None => scope.name.clone(),
                Some(_) if others.any(|&host| self.hosts[host].can_hold(vm)) => continue,
                Some(_) => "the lack of a large enough host".to_owned(),
            };
            self.hold_vm(index, self.vms[index].host, &name);
            held.push((format!("of {name}"), self.vms[index].record.get_label()));
        }
        match &self.hosts[..] {
            [host] if !held.is_empty() => notes.add_sentence(format!(
                "{} stands alone, so its VMs stay, and stop if it fails.",
                host.record.id
            )),
            _ => {
                let held = held.iter().map(|(reason, label)| (reason.as_str(), &**label));
                notes.add_lists_by_reason("Stays on its host, with no room kept to restart", held);
            }
        }
    }

    /// Why a host in maintenance cannot be emptied, for each host.
    pub(super) fn find_drain_obstacles(&self) -> Vec<Option<String>> {
        let mut labels = vec![Vec::new(); self.hosts.len()];
        for vm in self.vms.iter().filter(|vm| self.hosts[vm.host].record.is_in_maintenance) {
            labels[vm.host].extend(self.is_fixed(vm).then(|| vm.record.get_label()));
        }
        let describe = |labels: Vec<_>| {
            let has_any = !labels.is_empty();
            has_any.then(|| format!("{} cannot leave it for its maintenance", join_names(labels)))
        };
        labels.into_iter().map(describe).collect()
    }
}
