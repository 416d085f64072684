//! Devices that tie a VM to its host.

use super::sheets::{Export, Sheet};
use super::vms::VmRows;
use crate::import::Inventory;
use crate::io::ReadError;
use crate::io::table::{Row, key};

const PASSTHROUGH: &str = "it has a passthrough device";

pub(super) fn read_devices<'a>(
    export: &'a Export,
    vm_rows: &VmRows<'a>,
    inventory: &mut Inventory,
) -> Result<(), ReadError> {
    let passthrough =
        vm_rows.sheet.find_column(("Fixed Passthru HotPlug", "FixedPassthruHotPlugEnabled"))?;
    for (vm, &row) in inventory.vms.iter_mut().zip(&vm_rows.rows) {
        if passthrough.at(row).flag()? {
            vm.confine_to_host(PASSTHROUGH);
        }
    }
    let mut confine_vms =
        |sheet: &'a Sheet,
         find_reason: &dyn Fn(Row<'a>) -> Result<Option<&'static str>, ReadError>| {
            for (row, vm_indices) in vm_rows.join_sheet(sheet)? {
                if let Some(reason) = find_reason(row)? {
                    for index in vm_indices {
                        inventory.vms[index].confine_to_host(reason);
                    }
                }
            }
            Ok::<_, ReadError>(())
        };
    if let Some(sheet) = export.get_sheet("vNetwork") {
        let adapter = sheet.find_column(("Adapter", "Adapter"))?;
        let direct_path = sheet.find_column(("Direct Path IO", "DirectPathIO"))?;
        confine_vms(sheet, &|row| {
            let adapter = key(adapter.text(row));
            // On vmxnet3 the column only says that the adapter is capable of it.
            let is_direct = direct_path.at(row).flag()? && !adapter.contains("vmxnet3");
            Ok((is_direct || adapter.contains("sriov")).then_some(PASSTHROUGH))
        })?;
    }
    if let Some(sheet) = export.get_sheet("vUSB") {
        let is_connected = sheet.find_column(("Connected", "Connected"))?;
        confine_vms(sheet, &|row| {
            Ok(is_connected.at(row).flag()?.then_some("it has a USB device of its host"))
        })?;
    }
    if let Some(sheet) = export.get_sheet("vCD") {
        let is_connected = sheet.find_column(("Connected", "Connected"))?;
        let device = sheet.find_column(("Device Type", "Summary"))?;
        confine_vms(sheet, &|row| {
            let is_physical = device.text(row).starts_with("ATAPI");
            Ok((is_physical && is_connected.at(row).flag()?)
                .then_some("it has its host's CD drive"))
        })?;
    }
    if let Some(sheet) = export.get_sheet("vDisk") {
        let is_raw = sheet.find_column(("Raw", "Raw"))?;
        let bus = sheet.find_column(("Shared Bus", "ControllerSharedBus"))?;
        let sharing = sheet.find_column(("Sharing mode", "SharingMode"))?;
        confine_vms(sheet, &|row| {
            let is_shared = ["physicalsharing", "virtualsharing"].contains(&&*key(bus.text(row)))
                || key(sharing.text(row)).contains("multiwriter");
            let raw =
                is_raw.at(row).flag()?.then_some("it has a raw LUN that other hosts may lack");
            Ok(raw.or(is_shared.then_some("it shares a disk with other VMs")))
        })?;
    }
    let devices = [("vNetwork", "SR-IOV adapters"), ("vUSB", "USB devices"), ("vCD", "CD drives")];
    for (sheet, subject) in devices {
        inventory.require_data(export.get_sheet(sheet).is_some(), subject, sheet);
    }
    inventory.unchecked.push(match passthrough.exists() {
        true => {
            "vGPUs and PCI devices without `Fixed Passthru HotPlug`, which RVTools omits".into()
        }
        false => "vGPUs and PCI passthrough devices".into(),
    });
    Ok(())
}
