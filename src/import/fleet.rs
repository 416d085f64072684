//! An inventory as a running fleet.

use indexmap::IndexMap;

use super::cluster::Cluster;
use super::domain_loss::set_domain_loss;
use super::notes::Notes;
use super::{Inventory, Policy};
use crate::io::ReadError;
use crate::problems::placement::{About, Fleet};
use crate::problems::redistribution::Redistribution;
use crate::problems::{counted, decimal};

/// A fleet that is ready to be planned, with an account of the import.
#[derive(Clone, Debug)]
pub struct Imported {
    /// The description of a redistribution. Its `about` has what was left out, assumed and not checked.
    pub fleet: Fleet,
    /// The totals of the fleet, then of each cluster if it has several.
    pub counted: Vec<String>,
    /// What the export has and the fleet does not.
    pub left_out: Vec<String>,
    /// What was assumed.
    pub assumed: Vec<String>,
}

impl Inventory {
    /// The fleet of the online hosts and their VMs, on the terms of `policy`.
    pub fn import(mut self, policy: &Policy) -> Result<Imported, ReadError> {
        if let Some(measured) = &policy.power {
            measured.assign_curves(&mut self.hosts, &mut self.assumptions)?;
        }
        self.select_records(&policy.clusters)?;
        self.reconcile_sizes();
        self.find_overheads();
        self.protect_hosts(policy)?;
        self.protect_vms(policy);
        let min_hosts = self.find_min_hosts(policy)?;
        let history = policy.loads.as_ref();
        let has_unmonitored_vms = history.map_or(Ok(false), |it| self.apply_load_history(it))?;
        let estimated = has_unmonitored_vms | self.estimate_loads() | self.estimate_power();
        let mut notes = std::mem::take(&mut self.assumptions);
        let fleet = self.build_fleet(policy, &mut notes);
        let omissions = self.left_out.0.iter().map(|note| format!("Left out: {note}"));
        let about = About {
            hypervisor: self.hypervisor,
            estimated,
            assumptions: notes.0.iter().cloned().chain(omissions).collect(),
            unchecked: self.unchecked.clone(),
            min_hosts_reason: min_hosts.reason,
        };
        let fleet = Fleet { min_hosts: min_hosts.count, about: Some(about), ..fleet };
        Redistribution::new(&fleet).map_err(|e| ReadError::new(&self.file, e.cause, e.remedy))?;
        Ok(Imported {
            fleet,
            counted: self.describe_totals(),
            left_out: self.left_out.0,
            assumed: notes.0,
        })
    }

    fn build_fleet(&self, policy: &Policy, notes: &mut Notes) -> Fleet {
        let mut clusters = Cluster::build_all(self, policy, notes);
        let failure_counts: Vec<_> = clusters.iter().map(Cluster::get_failure_count).collect();
        let protected_counts = failure_counts.iter().copied().filter(|&count| count > 0);
        let common_count = protected_counts.min();
        let mut fleet = Fleet {
            survive_host_loss: common_count.is_some(),
            host_failures: common_count.filter(|&count| count > 1),
            ..Fleet::default()
        };
        for cluster in &mut clusters {
            cluster.add_to_fleet(&mut fleet, failure_counts.len() > 1);
        }
        let staying = fleet.hosts.iter().filter_map(|h| Some((h.reason.as_deref()?, &*h.id)));
        notes.add_lists_by_reason("Stays on", staying);
        if policy.across_clusters {
            notes.add_sentence("VMs may leave their cluster.");
        } else if clusters.len() > 1 {
            notes.add_sentence("VMs stay in their cluster.");
        }
        notes.add_sentence(match fleet.survive_host_loss {
            true => {
                "Except as noted, a plan must leave room to restart the VMs of any host that fails."
            }
            false => "A plan need not survive the loss of a host.",
        });
        set_domain_loss(&mut fleet, policy, notes);
        fleet
    }

    fn describe_totals(&self) -> Vec<String> {
        let mut sums = IndexMap::<Option<&str>, [f64; 6]>::new();
        let hosts = self.included_hosts().map(|h| (h, [1.0, h.cores, h.memory, 0.0, 0.0, 0.0]));
        let vms = self.vms.iter().filter(|vm| vm.is_running()).filter_map(|vm| {
            Some((&self.hosts[vm.host?], [0.0, 0.0, 0.0, 1.0, vm.vcpus, vm.memory]))
        });
        for (host, amounts) in hosts.chain(vms) {
            for name in [None, Some(host.cluster.as_str())] {
                for (sum, amount) in sums.entry(name).or_default().iter_mut().zip(amounts) {
                    *sum += amount;
                }
            }
        }
        let line_count = if sums.len() > 2 { sums.len() } else { 1 };
        let lines = sums.into_iter().map(|(name, [hosts, cores, memory, vms, vcpus, given])| {
            format!(
                "{}{} on {}; {} vCPU{} on {cores} cores; {given:.0} of {memory:.0} GiB",
                name.map(|name| format!("{name}: ")).unwrap_or_default(),
                counted(vms as usize, "VM"),
                counted(hosts as usize, "host"),
                decimal(vcpus),
                if vcpus == 1.0 { "" } else { "s" }
            )
        });
        lines.take(line_count).collect()
    }
}
