//! The hosts that have a VM's datastores, its networks, and support for its hardware version.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::hosts::describe_storage;
use super::sheets::{Export, NAME, PORT_GROUP, SWITCH, VCENTER, VM_HOST};
use super::vms::VmRows;
use crate::import::Inventory;
use crate::import::host_index::HostIndex;
use crate::import::notes::join_names;
use crate::io::ReadError;
use crate::io::table::{Row, key};

/// The highest virtual hardware version of each ESXi release.
const HARDWARE_VERSIONS: [([u32; 3], u32); 11] = [
    ([5, 0, 0], 8),
    ([5, 1, 0], 9),
    ([5, 5, 0], 10),
    ([6, 0, 0], 11),
    ([6, 5, 0], 13),
    ([6, 7, 0], 14),
    ([7, 0, 0], 17),
    ([7, 0, 1], 18),
    ([7, 0, 2], 19),
    ([8, 0, 0], 20),
    ([8, 0, 2], 21),
];

/// The restriction that a name stands for on each host. Names repeat among datacenters.
#[derive(Default)]
struct Reach<'a>(FxHashMap<(&'a str, usize), usize>);

impl<'a> Reach<'a> {
    fn add_entry(
        &mut self,
        inventory: &mut Inventory,
        kind: &str,
        name: &'a str,
        hosts: Vec<usize>,
    ) {
        let restriction = inventory.add_restriction(format!("{kind} {name}"), hosts.clone());
        self.0.extend(hosts.into_iter().map(|host| ((name, host), restriction)));
    }

    /// Restricts a VM to the hosts that share `name` with its own. Returns whether that one has it.
    fn restrict_vm(&self, inventory: &mut Inventory, vm_index: usize, name: &str) -> bool {
        let vm = &mut inventory.vms[vm_index];
        let restriction = vm.host.and_then(|host| self.0.get(&(name, host)).copied());
        vm.restrictions.extend(restriction.filter(|index| !vm.restrictions.contains(index)));
        restriction.is_some()
    }
}

fn find_hosts(host_index: &HostIndex, vcenter: &str, list: &str) -> Vec<usize> {
    let names = list.split([',', ';', '\n']);
    names.filter_map(|name| host_index.find_host(vcenter, name.trim())).collect()
}

pub(super) fn read_datastores<'a>(
    export: &'a Export,
    vm_rows: &VmRows<'a>,
    host_index: &HostIndex,
    inventory: &mut Inventory,
) -> Result<(), ReadError> {
    let mut mounts = Reach::default();
    let mut local_names = IndexSet::new();
    let mut has_mounts = false;
    let mut has_types = false;
    if let Some(sheet) = export.get_sheet("vDatastore") {
        let name = sheet.find_column(NAME)?;
        let kind = sheet.find_column(("Type", "Type"))?;
        let vcenter = sheet.find_column(VCENTER)?;
        let hosts = sheet.find_column(("Hosts", "Hosts"))?;
        let host_count = sheet.find_column(("# Hosts", "NumberofHosts"))?;
        has_mounts = hosts.exists() && !hosts.title().starts_with('#');
        has_types = has_mounts && kind.exists();
        for row in sheet.rows() {
            let hosts = find_hosts(host_index, vcenter.text(row), hosts.text(row));
            for &host in hosts.iter().filter(|_| key(kind.text(row)).starts_with("vsan")) {
                inventory.hosts[host].storage_sign = Some(describe_storage("vSAN"));
            }
            mounts.add_entry(inventory, "datastore", name.text(row), hosts);
            local_names.extend((host_count.text(row) == "1").then(|| name.text(row)));
        }
    }
    let paths = list_paths(export, vm_rows, inventory)?;
    inventory.require_data(has_mounts, "which hosts mount a datastore", "vDatastore `Hosts`");
    inventory.require_data(has_types, "vSAN that no other column shows", "vDatastore `Type`");
    for (vm_index, path) in paths {
        let name = path.split_once('[').and_then(|(_, rest)| rest.split_once(']'));
        let Some((name, _)) = name.filter(|(name, _)| !name.is_empty()) else { continue };
        if let Some(host) =
            inventory.vms[vm_index].host.filter(|_| !has_types && key(name).contains("vsan"))
        {
            inventory.hosts[host].storage_sign.get_or_insert_with(|| describe_storage("vSAN"));
        }
        if !has_mounts && local_names.contains(name) {
            inventory.vms[vm_index].confine_to_host(format!("datastore {name} is on one host"));
        } else if has_mounts && !mounts.restrict_vm(inventory, vm_index, name) {
            let reason = format!("vDatastore does not list its host for datastore {name}");
            inventory.vms[vm_index].confine_to_host(reason);
        }
    }
    Ok(())
}

/// The index of a VM with each path, such as `[fast-1] web/web.vmx`, of a file that it needs.
fn list_paths<'a>(
    export: &'a Export,
    vm_rows: &VmRows<'a>,
    inventory: &mut Inventory,
) -> Result<Vec<(usize, &'a str)>, ReadError> {
    let home = vm_rows.sheet.find_column(("Path", "Path"))?;
    let mut paths: Vec<_> = vm_rows.rows.iter().map(|&row| home.text(row)).enumerate().collect();
    let mut has_disks = false;
    if let Some(sheet) = export.get_sheet("vDisk") {
        for title in [("Path", "Path"), ("Disk Path", "DiskPath")] {
            let path = sheet.find_column(title)?;
            has_disks |= path.exists();
            for (row, vm_indices) in vm_rows.join_sheet(sheet)? {
                paths.extend(vm_indices.into_iter().map(|index| (index, path.text(row))));
            }
        }
    }
    if let Some(sheet) = export.get_sheet("vCD") {
        let is_connected = sheet.find_column(("Connected", "Connected"))?;
        let image = sheet.find_column(("Device Type", "Summary"))?;
        for (row, vm_indices) in vm_rows.join_sheet(sheet)? {
            if is_connected.at(row).flag()? {
                paths.extend(vm_indices.into_iter().map(|index| (index, image.text(row))));
            }
        }
    }
    inventory.require_data(home.exists(), "the datastore of each VM", "vInfo `Path`");
    inventory.require_data(has_disks, "raw, shared and further disks", "vDisk `Path`");
    Ok(paths)
}

pub(super) fn read_networks<'a>(
    export: &'a Export,
    vm_rows: &VmRows<'a>,
    host_index: &HostIndex,
    inventory: &mut Inventory,
) -> Result<(), ReadError> {
    let [adapters, port_sheet, switch_sheet] =
        ["vNetwork", "vPort", "dvSwitch"].map(|name| export.get_sheet(name));
    let Some(adapters) = adapters.filter(|_| port_sheet.or(switch_sheet).is_some()) else {
        inventory.require_data(false, "networks", "vNetwork with vPort or dvSwitch");
        return Ok(());
    };
    let (mut port_groups, mut switches) = (Reach::default(), Reach::default());
    if let Some(sheet) = port_sheet {
        let name = sheet.find_column(PORT_GROUP)?;
        let host = sheet.find_column(VM_HOST)?;
        let vcenter = sheet.find_column(VCENTER)?;
        let mut hosts_by_name = indexmap::IndexMap::<_, Vec<_>>::new();
        for row in sheet.rows() {
            let host = host_index.find_host(vcenter.text(row), host.text(row));
            hosts_by_name.entry(name.text(row)).or_default().extend(host);
        }
        for (name, hosts) in hosts_by_name {
            port_groups.add_entry(inventory, "port group", name, hosts);
        }
    }
    if let Some(sheet) = switch_sheet {
        let name = sheet.find_column(SWITCH)?;
        let members = sheet.find_column(("Host members", "HostMembers"))?;
        let vcenter = sheet.find_column(VCENTER)?;
        for row in sheet.rows() {
            let hosts = find_hosts(host_index, vcenter.text(row), members.text(row));
            switches.add_entry(inventory, "distributed switch", name.text(row), hosts);
        }
    }
    let network = adapters.find_column(("Network", "Name"))?;
    let switch = adapters.find_column(("Switch", "Switch"))?;
    let mut unlisted = IndexSet::new();
    for (row, vm_indices) in vm_rows.join_sheet(adapters)? {
        for index in vm_indices {
            let is_listed = switches.restrict_vm(inventory, index, switch.text(row))
                || port_groups.restrict_vm(inventory, index, network.text(row));
            unlisted.extend((!is_listed && !network.at(row).is_blank()).then(|| network.text(row)));
        }
    }
    let subject = format!("the networks {}", join_names(unlisted.iter().copied()));
    inventory.require_data(unlisted.is_empty(), &subject, "their rows in vPort or dvSwitch");
    Ok(())
}

pub(super) fn read_hardware_versions(
    export: &Export,
    host_rows: &[Row],
    vm_rows: &VmRows,
    inventory: &mut Inventory,
) -> Result<(), ReadError> {
    let release = export.hosts.find_column(("ESX Version", "FullName"))?;
    let version = vm_rows.sheet.find_column(("HW version", "Version"))?;
    let has_data = release.exists() && version.exists();
    inventory.require_data(
        has_data,
        "hardware versions",
        "vInfo `HW version` and vHost `ESX Version`",
    );
    let releases: Vec<_> = host_rows.iter().map(|&row| parse_release(release.text(row))).collect();
    let mut restrictions = FxHashMap::default();
    for (index, &row) in vm_rows.rows.iter().enumerate() {
        let own_release = inventory.vms[index].host.and_then(|host| releases[host]);
        let version = version.text(row).trim_start_matches("vmx-").parse::<u32>().ok();
        let Some((own_release, version)) = own_release.zip(version) else { continue };
        let first = HARDWARE_VERSIONS.iter().find(|&&(_, highest)| highest >= version);
        let oldest = first.map_or(own_release, |&(release, _)| own_release.min(release));
        let restriction = *restrictions.entry((version, oldest)).or_insert_with(|| {
            let hosts =
                (0..releases.len()).filter(|&host| releases[host].is_none_or(|r| r >= oldest));
            inventory.add_restriction(format!("virtual hardware version {version}"), hosts)
        });
        inventory.vms[index].restrictions.push(restriction);
    }
    Ok(())
}

/// The version in text such as `VMware ESXi 7.0.3 build-21930508`.
fn parse_release(text: &str) -> Option<[u32; 3]> {
    let mut parts = text.split(' ').find(|word| word.contains('.'))?.split('.').map(str::parse);
    Some([parts.next()?.ok()?, parts.next()?.ok()?, parts.next().and_then(Result::ok).unwrap_or(0)])
}
