//! The sheets vHost and vCluster.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sheets::{Export, HOST_CORES, HOST_MEMORY, HOST_NAME, NAME, VCENTER, VM_HOST};
use crate::import::host_index::HostIndex;
use crate::import::processor::{CpuLevel, HostCpu, parse_clock};
use crate::import::records::{HostRecord, Inventory};
use crate::import::summary_rows::remove_summary_rows;
use crate::import::units::{MIB, read_clock, read_count, read_share, read_size};
use crate::io::ReadError;
use crate::io::table::{Cell, Row, key};

/// Words in the `Vendor` or `Model` of a hyperconverged appliance, with the storage that it serves.
const APPLIANCES: [(&str, &str); 4] = [
    ("nutanix", "Nutanix storage"),
    ("vxrail", "vSAN"),
    ("simplivity", "SimpliVity storage"),
    ("hyperflex", "HyperFlex storage"),
];

/// Returns the row of each host.
pub(super) fn read_hosts<'a>(
    export: &'a Export,
    inventory: &mut Inventory,
) -> Result<(Vec<Row<'a>>, HostIndex), ReadError> {
    let sheet = &export.hosts;
    let name = sheet.find_column(HOST_NAME)?;
    let cores = sheet.find_column(HOST_CORES)?;
    let memory = sheet.find_column(HOST_MEMORY)?;
    let vcenter = sheet.find_column(VCENTER)?;
    let sockets = sheet.find_column(("# CPU", "NumCpu"))?;
    let threading = sheet.find_column(("HT Active", "HTActive"))?;
    let clock = sheet.find_column(("Speed", "CpuMhz"))?;
    let cpu_usage = sheet.find_column(("CPU usage %", "OverallCpuUsage"))?;
    let memory_usage = sheet.find_column(("Memory usage %", "OverallMemoryUsage"))?;
    let vendor = sheet.find_column(("Vendor", "Vendor"))?;
    let model = sheet.find_column(("Model", "Model"))?;
    let cpu_model = sheet.find_column(("CPU Model", "CpuModel"))?;
    let current_evc = sheet.find_column(("Current EVC", "CurrentEVCModeKey"))?;
    let max_evc = sheet.find_column(("Max EVC", "MaxEVCModeKey"))?;
    let maintenance = sheet.find_column(("in Maintenance Mode", "InMaintenanceMode"))?;
    let quarantine = sheet.find_column(("in Quarantine Mode", "InQuarantineMode"))?;
    let vmotion = sheet.find_column(("VMotion support", "VmotionSupported"))?;
    let status = sheet.find_column(("Config status", "ConfigStatus"))?;
    let connection = sheet.find_column(("Connection state", "ConnectionState"))?;
    let fault_domain = sheet.find_column(("vSAN Fault Domain Name", "vSANFaultDomainName"))?;

    let vm_host = export.vms.find_column(VM_HOST)?;
    let occupied: FxHashSet<_> =
        export.vms.rows().map(|r| vm_host.text(r).to_lowercase()).collect();
    let is_host =
        |row| occupied.contains(&name.text(row).to_lowercase()) || !cpu_model.at(row).is_blank();
    // Exports that were appended to each other repeat whole rows.
    let mut seen = FxHashSet::default();
    let rows = sheet.rows().filter(|row| seen.insert(Vec::from_iter(row.cells())));
    let rows =
        remove_summary_rows(rows, &name, [&cores, &memory], is_host, &mut inventory.left_out);
    let vcenters: FxHashSet<_> = rows.iter().map(|&row| vcenter.text(row).to_lowercase()).collect();
    for &row in &rows {
        let cpu_usage = cpu_usage.at(row).optional(read_share)?;
        let is_silent = key(status.text(row)) == "gray" && cpu_usage.unwrap_or(0.0) == 0.0;
        let mut host = HostRecord {
            name: name.at(row).name()?.to_owned(),
            vcenter: if vcenters.len() > 1 { vcenter.text(row) } else { "" }.to_owned(),
            is_offline: is_silent || !["", "connected"].contains(&&*key(connection.text(row))),
            ..HostRecord::default()
        };
        if !host.is_offline {
            let cores = read_count(cores.at(row))?;
            let cluster_mode = read_evc_mode(current_evc.at(row));
            let product = format!("{} {}", vendor.text(row), model.text(row)).to_lowercase();
            let appliance = APPLIANCES.iter().find(|(word, _)| product.contains(word));
            let storage = appliance.map(|(_, storage)| *storage);
            let storage = storage.or((!fault_domain.at(row).is_blank()).then_some("vSAN"));
            let lacks_vmotion = vmotion.at(row).optional(Cell::flag)? == Some(false);
            host = HostRecord {
                model: model.text(row).to_owned(),
                cpu: HostCpu {
                    model: cpu_model.text(row).to_owned(),
                    is_masked: cluster_mode.is_some(),
                    evc_mode: cluster_mode.or(read_evc_mode(max_evc.at(row))),
                },
                sockets: sockets.at(row).optional(read_count)?,
                cores,
                threads: if threading.at(row).flag()? { 2.0 * cores } else { cores },
                clock_mhz: clock.at(row).optional(read_clock)?.or(parse_clock(cpu_model.text(row))),
                memory: read_size(memory.at(row), MIB)?,
                cpu_usage,
                memory_usage: memory_usage.at(row).optional(read_share)?,
                is_in_maintenance: maintenance.at(row).flag()?,
                closed_by: match lacks_vmotion {
                    true => Some(NO_VMOTION),
                    false => quarantine.at(row).flag()?.then_some("quarantine mode"),
                },
                storage_sign: storage.map(describe_storage),
                ..host
            };
            if product.trim_start().starts_with("vmware") || key(&host.model).starts_with("vmware")
            {
                host.keep_on("it is a virtual host, such as a vSAN witness");
            }
        }
        inventory.hosts.push(host);
    }
    let host_index = HostIndex::new(sheet.get_location(), &mut inventory.hosts)?;
    read_clusters(export, &rows, inventory)?;
    let has_clocks = inventory.hosts.iter().all(|host| host.is_offline || host.clock_mhz.is_some());
    inventory.require_data(has_clocks, "clock speeds", "vHost `Speed`");
    let has_cpus = cpu_model.exists() || max_evc.exists() || current_evc.exists();
    inventory.require_data(has_cpus, "CPU compatibility", "vHost `CPU Model` or `Max EVC`");
    inventory.require_data(memory_usage.exists(), "memory in use", "vHost `Memory usage %`");
    inventory.require_data(maintenance.exists(), "maintenance", "vHost `in Maintenance Mode`");
    Ok((rows, host_index))
}

pub(super) const NO_VMOTION: &str = "the lack of vMotion support";

pub(super) fn describe_storage(product: &str) -> String {
    format!("its cluster serves {product}")
}

pub(super) fn read_evc_mode(cell: Cell) -> Option<CpuLevel> {
    let is_unset = cell.is_blank() || ["disabled", "none", "off"].contains(&&*key(cell.text()));
    (!is_unset).then(|| CpuLevel(cell.text().to_lowercase()))
}

/// Sets each host's `cluster` and `failover_level`.
fn read_clusters(
    export: &Export,
    rows: &[Row],
    inventory: &mut Inventory,
) -> Result<(), ReadError> {
    let cluster = export.hosts.find_column(("Cluster", "Cluster"))?;
    let datacenter = export.hosts.find_column(("Datacenter", "Datacenter"))?;
    let vcenter = export.hosts.find_column(VCENTER)?;
    // Datacenters and vCenters may each have a cluster of the same name.
    let mut locations = FxHashMap::<_, FxHashSet<_>>::default();
    for &row in rows {
        let location = [&vcenter, &datacenter].map(|column| column.text(row).to_lowercase());
        locations.entry(cluster.text(row).to_lowercase()).or_default().insert(location);
    }
    let levels = read_failover_levels(export)?;
    inventory.require_data(levels.is_some(), "the HA failover level", "vCluster `Failover Level`");
    for (host, &row) in inventory.hosts.iter_mut().zip(rows) {
        let mut path = [&vcenter, &datacenter, &cluster].map(|column| column.text(row)).to_vec();
        path.retain(|part| !part.is_empty());
        let name = cluster.text(row).to_lowercase();
        host.cluster = match cluster.text(row) {
            "" => host.id.clone(),
            _ if locations[&name].len() > 1 => path.join("/"),
            name => name.to_owned(),
        };
        let namesakes = levels.iter().filter_map(|levels| levels.get(&name)).flatten();
        let is_own = |own: &str| {
            [own, &host.vcenter].contains(&"") || own.eq_ignore_ascii_case(&host.vcenter)
        };
        host.failover_level = namesakes.filter(|(own, _)| is_own(own)).map(|entry| entry.1).max();
    }
    Ok(())
}

/// For each cluster name in lower case, the vCenter and level of each such cluster with HA on.
type FailoverLevels<'a> = FxHashMap<String, Vec<(&'a str, usize)>>;

fn read_failover_levels(export: &Export) -> Result<Option<FailoverLevels<'_>>, ReadError> {
    let Some(sheet) = export.get_sheet("vCluster") else { return Ok(None) };
    let name = sheet.find_column(NAME)?;
    let vcenter = sheet.find_column(VCENTER)?;
    let is_enabled = sheet.find_column(("HA enabled", "Enabled"))?;
    let level = sheet.find_column(("Failover Level", "FailoverLevel"))?;
    let mut levels = FailoverLevels::default();
    for row in sheet.rows() {
        // vSphere reports a level that does not apply as -1.
        if is_enabled.at(row).optional(Cell::flag)? != Some(false) && level.text(row) != "-1" {
            let level = level.at(row).optional(|cell| cell.number(&[]))?.unwrap_or(1.0);
            let entry = (vcenter.text(row), (level as usize).max(1));
            levels.entry(name.text(row).to_lowercase()).or_default().push(entry);
        }
    }
    Ok(level.exists().then_some(levels))
}

/// Marks the hosts that count more VMs than vInfo lists, as in a filtered export.
pub(super) fn find_unlisted_vms(
    export: &Export,
    rows: &[Row],
    inventory: &mut Inventory,
) -> Result<(), ReadError> {
    let total = export.hosts.find_column(("# VMs total", "VMsTotal"))?;
    let running = export.hosts.find_column(("# VMs", "VMs"))?;
    let mut listed = vec![[0.0; 2]; rows.len()];
    for vm in &inventory.vms {
        let Some(counts) = vm.host.map(|index| &mut listed[index]) else { continue };
        counts[0] += 1.0;
        // Without `# VMs total`, the column `# VMs` may count stopped VMs too.
        counts[1] += f64::from(vm.is_running() || !total.exists());
    }
    for ((host, &row), listed) in inventory.hosts.iter_mut().zip(rows).zip(listed) {
        for (column, listed) in [&total, &running].into_iter().zip(listed) {
            if column.at(row).optional(|cell| cell.number(&[]))?.is_some_and(|count| count > listed)
            {
                host.hidden_vm_sign = Some("vHost counts more VMs on it than vInfo lists".into());
            }
        }
    }
    Ok(())
}

/// Every member of a hyperconverged cluster holds part of the data, and so may a witness.
pub(super) fn protect_storage_clusters(inventory: &mut Inventory) {
    let mut signs = FxHashMap::default();
    let mut is_occupied = vec![false; inventory.hosts.len()];
    for host in &inventory.hosts {
        signs.extend(host.storage_sign.clone().map(|sign| (host.cluster.to_lowercase(), sign)));
    }
    for index in inventory.vms.iter().filter_map(|vm| vm.host) {
        is_occupied[index] = true;
    }
    let has_vsan = signs.values().any(|sign| *sign == describe_storage("vSAN"));
    for (host, is_occupied) in inventory.hosts.iter_mut().zip(is_occupied) {
        let may_be_witness = has_vsan && !is_occupied && host.cluster == host.id;
        host.storage_sign = signs.get(&host.cluster.to_lowercase()).cloned().or_else(|| {
            may_be_witness.then(|| "it stands alone with no VM, as a vSAN witness does".to_owned())
        });
    }
}
