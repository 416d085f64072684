//! A user's table of VMs.

use super::columns::ColumnReader;
use super::values::{CPU_USAGE, find_memory_unit, read_load, read_state, report_missing_unit};
use crate::import::host_index::HostIndex;
use crate::import::records::{Inventory, VmRecord};
use crate::import::summary_rows::remove_summary_rows;
use crate::import::units::{read_count, read_size};
use crate::io::ReadError;
use crate::io::table::{Cell, Row, key};

pub(super) const NAME: &[&str] = &["vm", "vm name", "name", "virtual machine", "guest", "id"];
pub(super) const VCPUS: &[&str] =
    &["vcpus", "vcpu", "cpus", "cpu", "cores", "cpu cores", "num cpu"];
pub(super) const HOST: &[&str] =
    &["host", "current host", "vm host", "node", "server", "host name"];
const AFFINITY: &[&str] =
    &["affinity group", "affinity groups", "affinity", "affinity rule", "together"];
const ANTI_AFFINITY: &[&str] = &[
    "anti-affinity group",
    "anti-affinity groups",
    "anti-affinity",
    "anti-affinity rule",
    "apart",
];

/// Returns the row of each VM.
pub(super) fn read_vms<'a>(
    columns: &mut ColumnReader<'a>,
    memory_names: &[&str],
    inventory: &mut Inventory,
) -> Result<Vec<Row<'a>>, ReadError> {
    let name = columns.take_column(NAME)?;
    let vcpus = columns.take_column(VCPUS)?;
    let memory = columns.take_column(memory_names)?;
    let host = columns.take_column(HOST)?;
    let usage = columns.take_column(CPU_USAGE)?;
    let state = columns.take_column(&["state", "power state", "status"])?;
    let movable = columns.take_column(&["movable", "moveable", "migratable"])?;
    let pinned = columns.take_column(&["pinned", "locked"])?;
    let kind = columns.take_column(&["type", "kind"])?;
    let mut group_columns =
        vec![(columns.take_column(ANTI_AFFINITY)?, false), (columns.take_column(AFFINITY)?, true)];
    for column in columns.table.columns().filter(|column| columns.is_unread(column.title())) {
        let title = key(column.title());
        let stem = title.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_among = |names: &[&str]| names.iter().any(|name| key(name) == stem);
        if is_among(AFFINITY) || is_among(ANTI_AFFINITY) {
            group_columns.push((column, is_among(AFFINITY)));
        }
    }
    for (column, _) in &group_columns {
        columns.mark_read(column.title());
    }

    let has_host = |row| !host.at(row).is_blank();
    let rows = columns.table.rows();
    let rows =
        remove_summary_rows(rows, &name, [&vcpus, &memory], has_host, &mut inventory.left_out);
    let unit = find_memory_unit(memory.title()).unwrap_or(1.0);
    let host_indices = HostIndex::new(&inventory.file, &mut inventory.hosts)?
        .join_vms(columns.table.sheet().name(), rows.iter().map(|&row| ("", host.text(row))))?;
    for (index, (&row, host_index)) in rows.iter().zip(host_indices).enumerate() {
        let name = name.at(row).name()?.to_owned();
        let mut vm = VmRecord {
            id: name.clone(),
            name,
            host: host_index,
            state: read_state(state.at(row))?,
            is_container: ["container", "lxc", "ct"].contains(&key(kind.text(row)).as_str()),
            ..VmRecord::default()
        };
        if vm.is_running() {
            host.at(row).name()?;
            vm.vcpus = read_count(vcpus.at(row))?;
            vm.memory = read_size(memory.at(row), unit)?;
            vm.load = usage.at(row).optional(|cell| read_load(cell, vm.vcpus))?;
            let host_memory = host_index.map_or(f64::MAX, |index| inventory.hosts[index].memory);
            if vm.memory > host_memory {
                let finding = format!("reads as {} GiB, and its host has {host_memory}", vm.memory);
                return Err(report_missing_unit(memory.at(row), &finding));
            }
        }
        for (cell, is_fixed) in [(movable.at(row), false), (pinned.at(row), true)] {
            if cell.optional(Cell::flag)? == Some(is_fixed) {
                vm.forbid_migration(format!("its `{}` is `{}`", cell.title(), cell.text()));
            }
        }
        inventory.vms.push(vm);
        for &(ref column, is_affinity) in &group_columns {
            let kind = if is_affinity { "affinity" } else { "anti-affinity" };
            let groups = column.at(row).optional(|cell| Ok(cell.text().to_lowercase()))?;
            for group in groups.iter().flat_map(|list| list.split([',', ';'])).map(str::trim) {
                if !["", "no", "none", "false"].contains(&group) {
                    inventory.add_to_group(index, format!("{kind} group {group}"), is_affinity);
                }
            }
        }
    }
    let has_rules = group_columns.iter().any(|(column, _)| column.exists());
    inventory.unchecked.extend((!has_rules).then(|| "affinity rules".to_owned()));
    Ok(rows)
}
