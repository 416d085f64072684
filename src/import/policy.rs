//! What an import assumes where the export is silent.

use super::{LoadHistory, Measured};

/// The terms of an import. The default is the cautious one.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// The clusters to take, or all if there are none.
    pub clusters: Vec<String>,
    /// vCPUs for each core. By default 4, or the most that a host of the cluster runs now.
    pub cpu_ratio: Option<f64>,
    /// The share of a host's memory that VMs may be given. By default 0.9, where the VMs fit that.
    pub memory_limit: Option<f64>,
    /// The share of a host's CPU that may be in use. By default 0.8, where the VMs fit that.
    pub load_limit: Option<f64>,
    /// Whether a plan may leave no room for the VMs of a host that fails.
    pub no_failover: bool,
    /// The host label whose loss a plan must survive. By default `zone` or `rack`, if the fleet
    /// survives that now.
    pub survive_domain_loss: Option<String>,
    /// The fewest hosts that stay on. By default what a Proxmox quorum needs.
    pub min_hosts: Option<usize>,
    /// Hosts that stay on.
    pub keep_on: Vec<String>,
    /// Whether Ceph or vSAN is served from elsewhere, so that hosts which use it may go off.
    pub external_storage: bool,
    /// Whether the export lists every VM, even where a host's figures suggest more.
    pub all_vms_listed: bool,
    /// Whether Proxmox guests may move with disks that are on their node alone.
    pub with_local_disks: bool,
    /// Whether hosts in maintenance count as any other.
    pub ignore_maintenance: bool,
    /// Whether VMs may leave their cluster.
    pub across_clusters: bool,
    /// Whether containers may move, which restarts them.
    pub move_containers: bool,
    /// Whether a Kubernetes pod with an `emptyDir` volume may be evicted.
    pub delete_emptydir_data: bool,
    /// Power curves that replace the built-in estimates.
    pub power: Option<Measured>,
    /// Monitoring data that replaces the loads of the export.
    pub loads: Option<LoadHistory>,
}
