//! The sheets vCPU and vMemory: what each VM really uses.

use super::sheets::Export;
use super::vms::VmRows;
use crate::import::Inventory;
use crate::import::units::MIB;
use crate::io::ReadError;
use crate::io::table::Cell;

pub(super) fn read_usage(
    export: &Export,
    vm_rows: &VmRows,
    inventory: &mut Inventory,
) -> Result<(), ReadError> {
    let read_amount = |cell: Cell| cell.whole_quantity().map(|(amount, _)| amount);
    let mut has_reservations = false;
    if let Some(sheet) = export.get_sheet("vCPU") {
        let overall = sheet.find_column(("Overall", "OverallCpuUsage"))?;
        let reservation = sheet.find_column(("Reservation", "Reservation"))?;
        has_reservations = reservation.exists();
        let mut reserving = Vec::new();
        for (row, vm_indices) in vm_rows.join_sheet(sheet)? {
            let [index] = vm_indices[..] else { continue };
            let vm = &mut inventory.vms[index];
            let clock = vm.host.and_then(|host| inventory.hosts[host].clock_mhz);
            let Some(clock) = clock.filter(|_| vm.is_running()) else { continue };
            let used = overall.at(row).optional(read_amount)?;
            let reserved = reservation.at(row).optional(read_amount)?.unwrap_or(0.0);
            if reserved > used.unwrap_or(0.0) {
                reserving.push(vm.name.clone());
            }
            vm.reserved_load = reserved / clock;
            vm.load =
                used.or((reserved > 0.0).then_some(0.0)).map(|used| used.max(reserved) / clock);
        }
        let heading = "These VMs count with their CPU reservation, which is above their load";
        inventory.assumptions.add_list(heading, reserving);
    }
    inventory.require_data(has_reservations, "CPU reservations", "vCPU `Reservation`");
    if let Some(sheet) = export.get_sheet("vMemory") {
        let consumed = sheet.find_column(("Consumed", "HostMemoryUsage"))?;
        for (row, vm_indices) in vm_rows.join_sheet(sheet)? {
            let [index] = vm_indices[..] else { continue };
            let mebibytes = consumed.at(row).optional(read_amount)?;
            inventory.vms[index].memory_in_use = mebibytes.map(|amount| amount * MIB);
        }
    }
    Ok(())
}
