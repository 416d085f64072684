//! What a guest's disks, devices and CPU type mean for its migration.

use super::details::{Details, GuestConfig};
use super::storage::Storages;
use crate::import::notes::join_names;
use crate::import::processor::CpuNeed;
use crate::import::records::{Inventory, VmRecord, VmState};

/// Options, without their number, whose value starts with a volume.
const DISK_OPTIONS: [&str; 9] =
    ["ide", "sata", "scsi", "virtio", "efidisk", "tpmstate", "unused", "rootfs", "mp"];
/// Options, without their number, that pass a resource of the node through.
const DEVICE_OPTIONS: [&str; 7] =
    ["hostpci", "usb", "serial", "parallel", "virtiofs", "ivshmem", "dev"];

/// The CPU types that every 64-bit server of the last decade runs. Others count as `host`.
const BASELINE_CPU_TYPES: [&str; 5] = ["", "kvm64", "qemu64", "x86-64-v2", "x86-64-v2-AES"];

pub(super) fn apply_configs(details: &Details, storages: &Storages, inventory: &mut Inventory) {
    let mut unknown = Vec::new();
    for vm in inventory.vms.iter_mut().filter(|vm| vm.state != VmState::Template) {
        let Some(host) = vm.host.filter(|&host| !inventory.hosts[host].is_offline) else {
            continue;
        };
        let is_available = |index: usize| inventory.restrictions[index].allows_host(host);
        if let Some(config) = details.configs.get(&vm.id) {
            apply_config(vm, config, storages);
            if let Some(&index) = vm.restrictions.iter().find(|&&index| !is_available(index)) {
                let storage = &inventory.restrictions[index].name;
                vm.confine_to_host(format!("{storage} is not available on its node"));
            }
            continue;
        }
        // Its disks may be on any storage of its node.
        let candidates = storages.iter().filter(|(_, storage)| {
            storage.accepts_disks(vm.is_container) && is_available(storage.restriction)
        });
        let (shared, local): (Vec<_>, Vec<_>) =
            candidates.partition(|(_, storage)| storage.is_shared);
        vm.restrictions.extend(shared.iter().map(|(_, storage)| storage.restriction));
        if shared.is_empty() && !storages.is_empty() {
            vm.local_storage = Some("its node's local storage".to_owned());
            vm.restrictions.extend(local.iter().map(|(_, storage)| storage.restriction));
        }
        unknown.push(vm.id.clone());
    }
    if !unknown.is_empty() {
        inventory.unchecked.push(format!(
            "local disks and passthrough devices of {} (needs their VMID.conf files)",
            join_names(unknown)
        ));
    }
}

fn apply_config(vm: &mut VmRecord, config: &GuestConfig, storages: &Storages) {
    let cpu_type = config.get("cpu").map_or("", |value| find_main_value(value, "cputype"));
    if BASELINE_CPU_TYPES.contains(&cpu_type) {
        vm.cpu_need = CpuNeed::Vendor;
    }
    for (option, value) in config {
        let kind = option.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_virtual = ["socket", "spice"].contains(&find_main_value(value, "host"));
        if DEVICE_OPTIONS.contains(&kind) && !is_virtual || option.starts_with("lxc.mount") {
            vm.confine_to_host("it has a device or directory of its node");
        } else if option == "lock" {
            vm.forbid_migration(format!("it has the lock `{value}`"));
        } else if DISK_OPTIONS.contains(&kind) {
            apply_disk(vm, value, storages);
        }
    }
}

fn apply_disk(vm: &mut VmRecord, value: &str, storages: &Storages) {
    let volume = find_main_value(value, if vm.is_container { "volume" } else { "file" });
    let has_property = |property: &str| value.split(',').any(|part| part == property);
    let name = volume.split_once(':').filter(|_| !volume.starts_with('/')).map(|(name, _)| name);
    let Some(name) = name else {
        if volume != "none" && !has_property("shared=1") {
            vm.confine_to_host("it has a device or directory of its node");
        }
        return;
    };
    let Some(storage) = storages.get(name) else {
        vm.confine_to_host(format!(
            "the export lacks its storage {name}, which needs Datastore.Audit"
        ));
        return;
    };
    if !vm.restrictions.contains(&storage.restriction) {
        vm.restrictions.push(storage.restriction);
    }
    if storage.is_shared || has_property("shared=1") {
        return;
    }
    if has_property("media=cdrom") && !volume.contains("cloudinit") {
        vm.confine_to_host(format!("it has a CD image on the local storage {name}"));
    } else {
        vm.local_storage = Some(format!("the local storage {name}"));
    }
}

/// In a property string such as `nas:vm-100-disk-0,size=8G`, the value without a key or with `key`.
fn find_main_value<'a>(properties: &'a str, key: &str) -> &'a str {
    let mut values = properties.split(',').filter_map(|part| match part.split_once('=') {
        Some((own, value)) => (own == key).then_some(value),
        None => Some(part),
    });
    values.next().unwrap_or_default()
}
