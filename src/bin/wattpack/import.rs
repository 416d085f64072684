use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use wattpack::formats::{Instance, Source};
use wattpack::import::{Imported, Inventory, Measured, Policy, import_kubernetes};
use wattpack::problems::Invalid;
use wattpack::report::import_summary;

use super::failure::{Exit, Failure};
use super::load_options::LoadOptions;
use super::output::{OutputFile, print_json, print_text};
use super::values::{ratio, share};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    export: Export,
    /// Write the instance to this file, and not to standard output
    #[arg(short, long, value_name = "FILE", global = true)]
    output: Option<PathBuf>,
    /// Take only this cluster; may be repeated
    #[arg(long, value_name = "NAME", global = true)]
    cluster: Vec<String>,
    /// A table of measured watts, with columns `model` or `host`, `idle` and `peak`
    #[arg(long, value_name = "FILE", global = true)]
    power: Option<PathBuf>,
    /// vCPUs for each core [default: 4, or the most that a host of the cluster runs now]
    #[arg(long, value_name = "RATIO", value_parser = ratio, global = true)]
    cpu_ratio: Option<f64>,
    /// How much of a host's memory VMs may be given [default: 90%]
    #[arg(long, value_name = "PERCENT", value_parser = share, global = true)]
    memory_limit: Option<f64>,
    /// How much of a host's CPU may be in use [default: 80%]
    #[arg(long, value_name = "PERCENT", value_parser = share, global = true)]
    load_limit: Option<f64>,
    /// Keep no room for the VMs of a host that fails
    #[arg(long, global = true)]
    no_failover: bool,
    /// Keep room for the VMs of any one value of this host label, such as rack [default: zone or rack, if the fleet survives that now]
    #[arg(long, value_name = "LABEL", global = true, conflicts_with = "no_failover")]
    survive_domain_loss: Option<String>,
    /// The fewest hosts that stay on [default: for Proxmox, a majority and one more]
    #[arg(long, value_name = "N", global = true)]
    min_hosts: Option<usize>,
    /// Keep this host on; may be repeated
    #[arg(long, value_name = "HOST", global = true)]
    keep_on: Vec<String>,
    /// Shared storage is served from elsewhere, so hosts that use it may go off
    #[arg(long, global = true)]
    external_storage: bool,
    /// The export lists every VM, so hosts whose figures suggest more may go off
    #[arg(long, global = true)]
    all_vms_listed: bool,
    /// Let Proxmox guests move with their local disks
    #[arg(long, global = true)]
    with_local_disks: bool,
    /// Treat hosts in maintenance as any other
    #[arg(long, global = true)]
    ignore_maintenance: bool,
    /// Let VMs leave their cluster
    #[arg(long, global = true)]
    across_clusters: bool,
    /// Let containers move, which restarts them
    #[arg(long, global = true)]
    move_containers: bool,
    #[command(flatten)]
    loads: LoadOptions,
}

#[derive(clap::Subcommand)]
enum Export {
    /// An RVTools export of vSphere
    Rvtools {
        /// The workbook, or its CSV files, or one of them, or their directory
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// The output of `pvesh get /cluster/resources --output-format json`
    Proxmox {
        /// The JSON file
        file: PathBuf,
        /// HA rules, guests' configurations and nodes' statuses, or directories of them
        #[arg(value_name = "MORE")]
        details: Vec<PathBuf>,
    },
    /// The output of `kubectl get nodes,pods,pdb,pv,pvc -A -o json`
    Kubernetes {
        /// The JSON file, or one for each kind of object
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Let pods with emptyDir volumes be evicted, which discards their data
        #[arg(long)]
        delete_emptydir_data: bool,
    },
    /// Your own lists, as CSV or xlsx
    Table {
        /// A table with the columns host, cores and memory
        hosts: PathBuf,
        /// A table with the columns vm, vcpus, memory and host
        vms: PathBuf,
        /// Do not read the column with this title; may be repeated
        #[arg(long, value_name = "TITLE")]
        skip_column: Vec<String>,
    },
}

pub fn run(arguments: Arguments) -> Exit {
    let files = match &arguments.export {
        Export::Rvtools { files } => Inventory::rvtools_files(files),
        Export::Proxmox { file, details } => {
            let details = Inventory::proxmox_files(details).into_iter();
            let is_other = |path: &PathBuf| path.canonicalize().ok() != file.canonicalize().ok();
            [file.clone()].into_iter().chain(details.filter(is_other)).collect()
        }
        Export::Kubernetes { files, .. } => files.clone(),
        Export::Table { hosts, vms, .. } => vec![hosts.clone(), vms.clone()],
    };
    let inputs: Vec<&Path> = files
        .iter()
        .chain(&arguments.power)
        .chain(&arguments.loads.path)
        .map(PathBuf::as_path)
        .collect();
    let output = arguments.output.map(|path| OutputFile::new(&path, &inputs)).transpose()?;
    let policy = Policy {
        clusters: arguments.cluster,
        cpu_ratio: arguments.cpu_ratio,
        memory_limit: arguments.memory_limit,
        load_limit: arguments.load_limit,
        no_failover: arguments.no_failover,
        survive_domain_loss: arguments.survive_domain_loss,
        min_hosts: arguments.min_hosts,
        keep_on: arguments.keep_on,
        external_storage: arguments.external_storage,
        all_vms_listed: arguments.all_vms_listed,
        with_local_disks: arguments.with_local_disks,
        ignore_maintenance: arguments.ignore_maintenance,
        across_clusters: arguments.across_clusters,
        move_containers: arguments.move_containers,
        delete_emptydir_data: matches!(
            arguments.export,
            Export::Kubernetes { delete_emptydir_data: true, .. }
        ),
        loads: arguments.loads.into_history(),
        power: arguments.power.as_deref().map(Measured::open).transpose()?,
    };
    let imported = import_files(&arguments.export, &files, &policy)?;
    let (summary, instance) = (import_summary(&imported), Instance::Redistribution(imported.fleet));
    if let Some(output) = output {
        output.write_json(&instance)?;
        print_text(&summary)?;
    } else {
        print_json(&instance)?;
        // A closed standard error is no reason to fail.
        let _ = io::stderr().write_all(summary.as_bytes());
    }
    Ok(ExitCode::SUCCESS)
}

fn import_files(export: &Export, files: &[PathBuf], policy: &Policy) -> Result<Imported, Failure> {
    let inventory = match export {
        Export::Rvtools { .. } => Inventory::rvtools(files),
        Export::Proxmox { .. } => {
            let sources = files.iter().map(|path| Source::open(path));
            let sources = sources.collect::<Result<Vec<_>, _>>()?;
            Inventory::proxmox(&sources[0], &sources[1..])
        }
        Export::Table { hosts, vms, skip_column } => Inventory::tables(hosts, vms, skip_column),
        Export::Kubernetes { .. } => {
            refuse_hypervisor_flags(policy)?;
            return Ok(import_kubernetes(files, policy)?);
        }
    };
    Ok(inventory?.import(policy)?)
}

/// The Kubernetes scheduler goes by requests alone, so a plan could not keep these flags.
fn refuse_hypervisor_flags(policy: &Policy) -> Result<(), Failure> {
    let flags = [
        ("--cluster", !policy.clusters.is_empty()),
        ("--cpu-ratio", policy.cpu_ratio.is_some()),
        ("--memory-limit", policy.memory_limit.is_some()),
        ("--load-limit", policy.load_limit.is_some()),
        ("--survive-domain-loss", policy.survive_domain_loss.is_some()),
        ("--external-storage", policy.external_storage),
        ("--all-vms-listed", policy.all_vms_listed),
        ("--with-local-disks", policy.with_local_disks),
        ("--ignore-maintenance", policy.ignore_maintenance),
        ("--across-clusters", policy.across_clusters),
        ("--move-containers", policy.move_containers),
        ("--loads", policy.loads.is_some()),
    ];
    flags.iter().find(|(_, is_set)| *is_set).map_or(Ok(()), |(flag, _)| {
        Err(Failure::Request(Invalid::new(
            format!("{flag} does not apply to Kubernetes"),
            "leave it out; --min-hosts, --keep-on and --power do apply",
        )))
    })
}
