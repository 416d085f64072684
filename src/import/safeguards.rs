//! Decides which hosts stay on and which VMs stay in place, from the export's signs and the policy.

use super::Policy;
use super::notes::join_names;
use super::processor::CpuNeed;
use super::records::{Inventory, VmRecord, VmState};
use crate::io::ReadError;
use crate::problems::{Invalid, counted};

impl Inventory {
    pub(super) fn protect_hosts(&mut self, policy: &Policy) -> Result<(), ReadError> {
        for name in &policy.keep_on {
            let mut is_known = false;
            for host in self.hosts.iter_mut().filter(|host| !host.is_excluded) {
                if [&host.id, &host.name].iter().any(|own| own.eq_ignore_ascii_case(name)) {
                    host.keep_on("--keep-on names it");
                    is_known = true;
                }
            }
            if !is_known {
                let known = self.included_hosts().map(|host| host.id.as_str());
                let cause = Invalid::unknown("host", name, known.clone()).cause;
                let remedy = format!("choose among {}", join_names(known));
                return Err(ReadError::new(&self.file, cause, remedy));
            }
        }
        for host in &mut self.hosts {
            host.is_in_maintenance &= !policy.ignore_maintenance;
            if let Some(sign) = host.storage_sign.take().filter(|_| !policy.external_storage) {
                host.keep_on(format!("{sign} (import with --external-storage if it serves none)"));
            }
            if let Some(sign) = host.hidden_vm_sign.take().filter(|_| !policy.all_vms_listed) {
                host.keep_on(format!("{sign} (import with --all-vms-listed if none is missing)"));
            }
        }
        let emptied = self.hosts.iter().filter(|host| host.is_in_maintenance && !host.is_excluded);
        let heading = "These hosts are in maintenance, so they are emptied";
        self.assumptions.add_list(heading, emptied.map(|host| host.id.as_str()));
        let closed = self.hosts.iter().filter(|host| !host.is_excluded);
        let closed = closed.filter_map(|host| Some((host.closed_by?, host.id.as_str())));
        let closed: Vec<_> = closed.map(|(state, id)| (format!("of {state}"), id)).collect();
        let closed = closed.iter().map(|(reason, id)| (reason.as_str(), *id));
        self.assumptions.add_lists_by_reason("Receives no VM", closed);
        Ok(())
    }

    pub(super) fn protect_vms(&mut self, policy: &Policy) {
        for vm in &mut self.vms {
            if let Some(storage) = vm.local_storage.take_if(|_| !policy.with_local_disks) {
                vm.confine_to_host(format!(
                    "it has a disk on {storage} (import with --with-local-disks to copy it)"
                ));
            }
            if vm.is_container && vm.is_running() && !policy.move_containers {
                vm.forbid_migration(
                    "a container cannot migrate live (import with --move-containers to restart it)",
                );
            }
            // A stopped VM is not restarted, so it needs no second host.
            vm.is_confined |= vm.pin_reason.is_some() && !vm.is_running();
            if vm.is_container || vm.state == VmState::Stopped {
                vm.cpu_need = CpuNeed::Any;
            }
        }
        let movable = || self.vms.iter().filter(|vm| vm.pin_reason.is_none());
        let stopped = movable().filter(|vm| !vm.is_running());
        let heading = format!(
            "{} may move offline, with no room kept for a start",
            counted(stopped.clone().count(), "stopped VM")
        );
        self.assumptions.add_list(&heading, stopped.map(VmRecord::get_label));
        let restarting = movable().filter(|vm| vm.is_container && vm.is_running());
        let heading = "These containers restart if they move";
        self.assumptions.add_list(heading, restarting.map(VmRecord::get_label));
        let copied = movable().filter(|vm| vm.local_storage.is_some());
        let heading = "These guests move with their local disks, which free space must allow, so no failover is claimed";
        self.assumptions.add_list(heading, copied.map(VmRecord::get_label));
        for (is_confined, heading) in
            [(false, "Does not move"), (true, "Does not move or restart elsewhere")]
        {
            let vms = self.vms.iter().filter(|vm| vm.is_confined == is_confined);
            let vms = vms.filter_map(|vm| Some((vm.pin_reason.as_deref()?, vm.get_label())));
            self.assumptions.add_lists_by_reason(heading, vms);
        }
    }
}
