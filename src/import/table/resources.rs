//! Further resources: the numeric columns that both tables have.

use super::columns::ColumnReader;
use crate::import::Inventory;
use crate::import::units::parse_size_unit;
use crate::io::ReadError;
use crate::io::table::{Cell, Column, Row, is_percentage, key};

/// The stems of numeric columns that are no amounts.
const IDENTIFIERS: [&str; 8] = ["", "id", "index", "vlan", "port", "year", "version", "priority"];

/// `tables` has the columns and rows of the hosts, then those of the VMs.
pub(super) fn read_resources<'a>(
    [(host_columns, host_rows), (vm_columns, vm_rows)]: [(&mut ColumnReader<'a>, &[Row<'a>]); 2],
    inventory: &mut Inventory,
) -> Result<(), ReadError> {
    let unknown_vm_columns = vm_columns.list_unknown();
    for capacity in host_columns.list_unknown() {
        let (name, host_unit) = split_title(capacity.title());
        let is_same = |column: &&Column| {
            let (other, _) = split_title(column.title());
            find_stem(&other) == find_stem(&name)
        };
        let Some(demand) = unknown_vm_columns.iter().find(is_same) else { continue };
        let is_named =
            !IDENTIFIERS.contains(&&*find_stem(&name)) && !inventory.resource_names.contains(&name);
        if !is_named || !is_numeric(&capacity, host_rows) || !is_numeric(demand, vm_rows) {
            continue;
        }
        let (_, vm_unit) = split_title(demand.title());
        for (host, &row) in inventory.hosts.iter_mut().zip(host_rows) {
            host.resources.push(read_amount(capacity.at(row), host_unit.or(vm_unit))?);
        }
        for (vm, &row) in inventory.vms.iter_mut().zip(vm_rows) {
            let amount = read_amount(demand.at(row), vm_unit.or(host_unit))?;
            let available = vm.host.and_then(|host| inventory.hosts[host].resources.last());
            if let Some(available) = available.filter(|&&total| amount > total && vm.is_running()) {
                let remedy = format!(
                    "correct it, or if it is no resource add `--skip-column '{}'`",
                    demand.title()
                );
                return Err(demand
                    .at(row)
                    .unfit(&format!("is more than its host's {available}"), remedy));
            }
            vm.resources.push(amount);
        }
        host_columns.mark_read(capacity.title());
        vm_columns.mark_read(demand.title());
        inventory.resource_names.push(name);
    }
    let names = inventory.resource_names.iter().map(String::as_str);
    let heading = "Both tables have these numeric columns, so each is a resource unless --skip-column names it";
    inventory.assumptions.add_list(heading, names);
    Ok(())
}

/// The resource that `title` names, and the GiB in its unit if it ends with one, as `disk (TB)` does.
fn split_title(title: &str) -> (String, Option<f64>) {
    let title = title.to_lowercase();
    let words = title.trim_end_matches([')', ']']).rsplit_once([' ', '(', '[', '_']);
    match words.and_then(|(name, unit)| Some((name.trim(), parse_size_unit(unit)?))) {
        Some((name, unit)) => (name.to_owned(), Some(unit)),
        None => (title, None),
    }
}

/// What `gpus`, `GPU count` and `number of GPUs` have in common.
fn find_stem(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric());
    let fillers = ["count", "number", "num", "no", "of", "total", "required", "needed"];
    String::from_iter(words.filter(|word| !fillers.contains(word))).trim_end_matches('s').to_owned()
}

/// Whether most of its filled cells are numbers, so that a slip in one is refused.
fn is_numeric<'a>(column: &'a Column<'a>, rows: &[Row<'a>]) -> bool {
    let cells = rows.iter().map(|&row| column.at(row)).filter(|cell| !cell.is_blank());
    let number_count = cells.clone().filter(|&cell| read_amount(cell, None).is_ok()).count();
    !is_percentage(column.title()) && 2 * number_count > cells.count()
}

/// A blank cell is 0. Sizes are in GiB.
fn read_amount(cell: Cell, title_unit: Option<f64>) -> Result<f64, ReadError> {
    match cell.optional(Cell::quantity)?.unwrap_or((0.0, "")) {
        (amount, "") => Ok(amount * title_unit.unwrap_or(1.0)),
        (amount, unit) => {
            parse_size_unit(&key(unit)).map_or_else(|| cell.number(&[]), |u| Ok(amount * u))
        }
    }
}
