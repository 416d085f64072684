//! Counts, sizes and shares in cells.

use crate::io::table::{Cell, key};
use crate::io::{GIB, ReadError};

/// GiB in a MiB.
pub(super) const MIB: f64 = 1.0 / 1024.0;

/// A number of cores, vCPUs or sockets.
pub(super) fn read_count(cell: Cell) -> Result<f64, ReadError> {
    let units = ["core", "cores", "cpu", "cpus", "vcpu", "vcpus", "threads"];
    require_plausible(cell, cell.number(&units)?, 1e5)
}

/// Memory in GiB. A bare number is worth `bare` GiB each.
pub(super) fn read_size(cell: Cell, bare: f64) -> Result<f64, ReadError> {
    let factor =
        |unit: &str| if unit.is_empty() { Some(bare) } else { parse_size_unit(&key(unit)) };
    let (value, unit) = match cell.whole_quantity()? {
        whole if factor(whole.1).is_some_and(|factor| factor < 1.0) => whole,
        _ => cell.quantity()?,
    };
    let factor =
        factor(unit).ok_or_else(|| cell.unfit("has no known unit", "use MiB, GiB or TiB"))?;
    require_plausible(cell, value * factor, 1e6)
}

/// The GiB in a unit, by its key. Memory is sold in powers of two, so a GB is a GiB.
pub(super) fn parse_size_unit(unit: &str) -> Option<f64> {
    match unit {
        "b" | "bytes" => Some(1.0 / GIB),
        "k" | "kb" | "ki" | "kib" | "ko" => Some(MIB * MIB),
        "m" | "mb" | "mi" | "mib" | "mo" => Some(MIB),
        "g" | "gb" | "gi" | "gib" | "go" => Some(1.0),
        "t" | "tb" | "ti" | "tib" | "to" => Some(1024.0),
        _ => None,
    }
}

/// A percentage as a share. Turbo frequencies take a reading somewhat past 100.
pub(super) fn read_share(cell: Cell) -> Result<f64, ReadError> {
    match cell.number(&["%"])? {
        percent @ ..=200.0 => Ok(percent.min(100.0) / 100.0),
        _ => Err(cell.unfit("is not a percentage", "give 0 to 100")),
    }
}

/// A clock speed in MHz. A number under 10 is in GHz.
pub(super) fn read_clock(cell: Cell) -> Result<f64, ReadError> {
    // `2,900` is the same speed whether its mark separates decimals or thousands.
    let (value, _) = cell.whole_quantity().or_else(|_| cell.quantity())?;
    match if value < 10.0 { 1e3 * value } else { value } {
        megahertz @ 100.0..10_000.0 => Ok(megahertz),
        _ => Err(cell.unfit("is not a clock speed", "give the MHz or GHz of one core")),
    }
}

fn require_plausible(cell: Cell, value: f64, max: f64) -> Result<f64, ReadError> {
    if value > 0.0 && value <= max {
        return Ok(value);
    }
    let is = if value > max { "is more than any server has" } else { "is zero" };
    Err(cell.unfit(is, "correct it or its unit, or remove the row"))
}
