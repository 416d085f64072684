//! Moves for Proxmox VE, as a POSIX shell script.

use rustc_hash::FxHashSet;

use super::dialect::Dialect;
use super::entries::Entries;
use super::quoting::quote_word;
use super::steps::Steps;
use crate::formats::Transfer;
use crate::problems::placement::{Fleet, Vm};

pub(super) struct Proxmox<'a> {
    entries: Entries<'a>,
}

impl<'a> Proxmox<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        Self { entries: Entries::new(fleet) }
    }

    fn quote_node(&self, host: &str) -> String {
        quote_word(self.entries.get_host_name(host))
    }
}

impl Dialect for Proxmox<'_> {
    fn caution(&self, fleet: &Fleet) -> Option<String> {
        let id =
            &fleet.vms.iter().find(|vm| vm.count.is_some() || vm.id.parse::<u32>().is_err())?.id;
        Some(format!(
            "`qm` knows a VM by its vmid, and `{id}` is not one; make each VM's id its vmid"
        ))
    }

    fn opening(&self) -> &'static str {
        "#!/bin/sh\n"
    }

    fn preamble(&self) -> &'static str {
        include_str!("proxmox.sh")
    }

    fn declare_vm(&self, _: usize, _: &Transfer) -> Option<String> {
        None
    }

    fn add_move(&self, wave: usize, _: usize, transfer: &Transfer) -> String {
        let default_vm = Vm::default();
        let vm = self.entries.get_vm(&transfer.vm).unwrap_or(&default_vm);
        let vmid = quote_word(&transfer.vm);
        let source = self.quote_node(&transfer.from);
        let target = self.quote_node(&transfer.to);
        let status = if vm.stopped { "stopped" } else { "running" };
        // The command is quoted twice: for this shell and for the node's.
        let command = quote_word(&format_migration(vm, &vmid, &target));
        format!("add_move {wave} {vmid} {source} {target} {status} {command}")
    }

    fn expect_empty(&self, host: &str) -> String {
        format!("expect_empty {}", self.quote_node(host))
    }

    fn run_plan(&self, steps: &Steps) -> String {
        // Nodes that stay on are queried first, as the others may be off in a later run.
        let switch_off: FxHashSet<_> = steps.switch_off.iter().collect();
        let staying_on = steps.involved.iter().filter(|host| !switch_off.contains(host));
        let hosts = staying_on.chain(&steps.switch_off).chain(&steps.unused);
        let nodes: Vec<_> = hosts.map(|host| self.quote_node(host)).collect();
        format!("run_plan {}", nodes.join(" "))
    }

    fn get_maintenance_preamble(&self) -> &'static str {
        include_str!("proxmox_maintenance.sh")
    }

    fn start_maintenance(&self, batch_count: usize) -> String {
        format!("start_maintenance {batch_count}")
    }

    fn run_batch(&self, number: usize, warnings: &str, query_hosts: &[&str]) -> String {
        let nodes: Vec<_> = query_hosts.iter().map(|host| self.quote_node(host)).collect();
        format!("run_batch {number} {} {}", quote_word(warnings), nodes.join(" "))
    }
}

/// The command that migrates `vm`, from a `vmid` and a `target` that are already quoted.
fn format_migration(vm: &Vm, vmid: &str, target: &str) -> String {
    let (program, running_option) =
        if vm.container { ("pct", " --restart") } else { ("qm", " --online") };
    let mut command = format!("{program} migrate {vmid} {target}");
    if !vm.stopped {
        command += running_option;
    }
    // `pct` always copies local volumes, and has no such option.
    if vm.local_disks && !vm.container {
        command += " --with-local-disks";
    }
    command
}
