//! A table of hosts and a table of VMs, with plain column names.

mod columns;
mod hosts;
mod resources;
mod values;
mod vms;

use std::path::Path;

use super::Inventory;
use crate::io::ReadError;
use crate::io::table::Book;
use columns::ColumnReader;
use values::{MEMORY_NAMES, MEMORY_UNITS};

impl Inventory {
    /// Reads the hosts and the VMs from CSV files or workbooks. One workbook may hold both. The
    /// columns titled as in `skipped_columns` are not read.
    pub fn tables(hosts: &Path, vms: &Path, skipped_columns: &[String]) -> Result<Self, ReadError> {
        let memory =
            MEMORY_NAMES.iter().flat_map(|name| MEMORY_UNITS.map(|u| format!("{name}{u}")));
        let memory: Vec<_> = memory.collect();
        let memory: Vec<_> = memory.iter().map(String::as_str).collect();
        let required = [hosts::NAME, hosts::CORES, &memory];
        let host_table = Book::open(hosts)?.table(&["hosts", "servers"], &required)?;
        let required = [vms::NAME, vms::VCPUS, &memory, vms::HOST];
        let vm_table = Book::open(vms)?.table(&["vms"], &required)?;
        let file = host_table.sheet().name().to_owned();
        if file == vm_table.sheet().name() {
            let cause = "this is read as both the hosts and the VMs";
            let remedy = "give two files, or a workbook with sheets called `hosts` and `vms`";
            return Err(ReadError::new(&file, cause, remedy));
        }
        let mut inventory = Self { file, ..Self::default() };
        inventory.assumptions.add_sentence("Memory without a unit is in GiB, and a GB is a GiB.");
        let mut host_columns = ColumnReader::new(&host_table, skipped_columns);
        let mut vm_columns = ColumnReader::new(&vm_table, skipped_columns);
        let vm_host = vm_table.column(vms::HOST)?;
        let occupied = vm_table.rows().map(|row| vm_host.text(row).to_lowercase()).collect();
        let host_rows = hosts::read_hosts(&mut host_columns, &memory, &occupied, &mut inventory)?;
        let vm_rows = vms::read_vms(&mut vm_columns, &memory, &mut inventory)?;
        let tables = [(&mut host_columns, &host_rows[..]), (&mut vm_columns, &vm_rows[..])];
        resources::read_resources(tables, &mut inventory)?;
        for columns in [host_columns, vm_columns] {
            columns.report_skipped(&mut inventory.left_out)?;
        }
        let subjects = ["local disks", "passthrough devices", "networks", "licences", "quorum"];
        inventory.unchecked.extend(subjects.map(str::to_owned));
        Ok(inventory)
    }
}
