//! Picks the hosts and VMs that a plan is about, and gives each VM a unique id.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::notes::join_names;
use super::records::{HostRecord, Inventory, VmRecord, VmState};
use crate::io::ReadError;
use crate::problems::{counted, nearest, normalize_unicode};

impl Inventory {
    /// Keeps the online hosts of the `clusters`, or of all if there are none, and their VMs.
    pub(super) fn select_records(&mut self, clusters: &[String]) -> Result<(), ReadError> {
        // Clusters that differ only in letter case or Unicode form are one.
        let mut spellings = FxHashMap::default();
        for HostRecord { cluster, .. } in &mut self.hosts {
            *cluster = spellings
                .entry(normalize_unicode(cluster).to_lowercase())
                .or_insert(cluster.clone())
                .clone();
        }
        self.identify_namesakes();
        if !clusters.is_empty() {
            self.select_clusters(clusters)?;
        }
        let offline = self.hosts.iter().filter(|host| host.is_offline && !host.is_excluded);
        let heading = format!("{} offline", counted(offline.clone().count(), "host"));
        self.left_out.add_list(&heading, offline.map(|host| host.id.as_str()));
        for host in &mut self.hosts {
            host.is_excluded |= host.is_offline;
        }
        for vm in self.vms.iter_mut().filter(|vm| vm.state != VmState::Template) {
            match vm.host.map(|index| &mut self.hosts[index]).filter(|host| !host.is_excluded) {
                Some(host) if vm.state == VmState::Unknown => {
                    host.keep_on("it holds a VM whose state is unknown");
                }
                Some(_) => {}
                None => vm.state = VmState::Unreachable,
            }
        }
        let omitted_states = [
            (VmState::Template, "template"),
            (VmState::Unknown, "unidentified VM"),
            (VmState::Unreachable, "unreachable VM"),
        ];
        for (state, noun) in omitted_states {
            let vms = self.vms.iter().filter(|vm| vm.state == state);
            let remark = if state == VmState::Template {
                " (a template is unavailable while its host is off)"
            } else {
                ""
            };
            let heading = counted(vms.clone().count(), noun) + remark;
            self.left_out.add_list(&heading, vms.map(VmRecord::get_label));
            self.vms.retain(|vm| vm.state != state);
        }
        if !self.vms.iter().any(VmRecord::is_running) {
            let remedy = "there is nothing to plan: export a cluster with running VMs";
            return Err(ReadError::new(&self.file, "no VM is running", remedy));
        }
        number_repeated_ids(&mut self.vms);
        Ok(())
    }

    fn select_clusters(&mut self, names: &[String]) -> Result<(), ReadError> {
        let selected = names.iter().map(|name| self.find_cluster(name));
        let selected = selected.collect::<Result<Vec<_>, _>>()?;
        for host in &mut self.hosts {
            host.is_excluded = !selected.contains(&host.cluster);
        }
        let others = self.hosts.iter().filter(|host| host.is_excluded);
        let others: IndexSet<_> = others.map(|host| host.cluster.as_str()).collect();
        self.left_out.add_list("Clusters that were not asked for", others);
        self.vms.retain(|vm| vm.host.is_some_and(|index| !self.hosts[index].is_excluded));
        Ok(())
    }

    fn find_cluster(&self, name: &str) -> Result<String, ReadError> {
        let mut known: IndexSet<_> = self.hosts.iter().map(|host| host.cluster.as_str()).collect();
        known.shift_remove("");
        let found = known.iter().find(|known| known.to_lowercase() == name.to_lowercase());
        found.map(|&name| name.to_owned()).ok_or_else(|| {
            let names = join_names(known.iter().copied());
            let remedy = match nearest(name, known.iter().copied()) {
                _ if known.is_empty() => {
                    "it names no clusters, so leave out `--cluster`".to_owned()
                }
                Some(near) => format!("did you mean `{near}`? It has {names}"),
                None => format!("choose among {names}"),
            };
            ReadError::new(&self.file, format!("there is no cluster `{name}`"), remedy)
        })
    }

    /// Tells apart the VMs that share a name: by the hypervisor's id, or else by their host.
    fn identify_namesakes(&mut self) {
        let mut name_counts = FxHashMap::<String, usize>::default();
        for vm in &self.vms {
            *name_counts.entry(vm.name.clone()).or_default() += 1;
        }
        for vm in self.vms.iter_mut().filter(|vm| name_counts[&vm.name] > 1) {
            if let Some(unique_id) = vm.unique_id.take() {
                vm.id = unique_id;
            }
            let location = vm.host.map(|index| format!("on {}", self.hosts[index].id));
            vm.qualifier = (vm.id != vm.name).then(|| vm.id.clone()).or(location);
        }
    }
}

/// Makes ids unique: the second `web` becomes `web (2)`.
fn number_repeated_ids(vms: &mut [VmRecord]) {
    let taken: FxHashSet<_> = vms.iter().map(|vm| vm.id.clone()).collect();
    let mut copy_counts = FxHashMap::<String, usize>::default();
    for vm in vms {
        let copy = copy_counts.entry(vm.id.clone()).or_default();
        *copy += 1;
        if *copy > 1 {
            while taken.contains(&format!("{} ({copy})", vm.id)) {
                *copy += 1;
            }
            vm.id = format!("{} ({copy})", vm.id);
        }
    }
}
