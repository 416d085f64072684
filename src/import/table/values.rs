//! The cells that tables of hosts and of VMs have in common.

use crate::import::records::VmState;
use crate::import::units::{parse_size_unit, read_share};
use crate::io::ReadError;
use crate::io::table::{Cell, key};

pub(super) const MEMORY_NAMES: [&str; 4] = ["memory", "ram", "mem", "vram"];
pub(super) const MEMORY_UNITS: [&str; 9] =
    ["", "gib", "gb", "mib", "mb", "tib", "tb", "kib", "bytes"];
pub(super) const CPU_USAGE: &[&str] =
    &["cpu usage %", "usage %", "cpu utilisation %", "cpu utilization %", "cpu load %", "load %"];

/// The GiB in the unit that a memory column is named with.
pub(super) fn find_memory_unit(title: &str) -> Option<f64> {
    let title = key(title);
    MEMORY_NAMES.iter().find_map(|name| parse_size_unit(title.strip_prefix(name)?))
}

pub(super) fn report_missing_unit(cell: Cell, finding: &str) -> ReadError {
    cell.unfit(finding, "give the unit, as in `4096 MiB` or a column `memory (MiB)`")
}

/// The cores in use out of `cpu_count`: a percentage of them, or under `load` a number of them.
pub(super) fn read_load(cell: Cell, cpu_count: f64) -> Result<f64, ReadError> {
    let title = cell.title();
    if cell.text().ends_with('%') || title.contains('%') {
        return Ok(read_share(cell)? * cpu_count);
    }
    match cell.number(&["cores"])? {
        cores if cores <= cpu_count && key(title).ends_with("load") => Ok(cores),
        _ => Err(cell.unfit(
            "may be a percentage, a share or a number of cores",
            "call the column `cpu usage %` for percentages, or `load` for cores in use",
        )),
    }
}

pub(super) fn read_state(cell: Cell) -> Result<VmState, ReadError> {
    match key(cell.text()).as_str() {
        "" | "running" | "on" | "poweredon" | "online" | "up" | "active" | "connected"
        | "paused" => Ok(VmState::Running),
        "stopped" | "off" | "poweredoff" | "offline" | "down" | "shutoff" | "halted" => {
            Ok(VmState::Stopped)
        }
        "suspended" | "hibernated" | "saved" => Ok(VmState::Suspended),
        "unknown" | "disconnected" => Ok(VmState::Unknown),
        "template" => Ok(VmState::Template),
        _ => Err(cell.unfit("is no known state", "write `on` or `off`, or rename the column")),
    }
}
