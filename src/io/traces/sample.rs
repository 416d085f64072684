//! Reads one sample from a cell.

use super::unit::{MAX_OVERSHOOT, TraceUnit};
use crate::io::ReadError;
use crate::io::table::Cell;

/// The number in `cell`, or NaN if it is missing. A `%` sets `unit`, if that is unknown.
pub(super) fn read_sample(cell: Cell, unit: &mut Option<TraceUnit>) -> Result<f64, ReadError> {
    let text = cell.text();
    if !text.starts_with(|c: char| c.is_ascii_digit())
        && (cell.is_blank()
            || ["nan", "none", "undefined"].iter().any(|it| it.eq_ignore_ascii_case(text)))
    {
        return Ok(f64::NAN);
    }
    if text.ends_with('%') && *unit.get_or_insert(TraceUnit::Percent) != TraceUnit::Percent {
        return Err(cell.unfit("is a percentage", "give `--unit percent`, or remove each `%`"));
    }
    let value = cell.number(&["%"])?;
    if value / MAX_OVERSHOOT > TraceUnit::get_max_sample(*unit) {
        let remedy = "give the share of the VM's own CPU that it uses, or `--unit cores`";
        return Err(cell.unfit("is over 100%", remedy));
    }
    Ok(value)
}
