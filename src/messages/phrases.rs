//! Phrases that several rows and reports share.

use crate::problems::Shown;

/// Returns what follows each figure of power, energy, money or CO2.
pub(crate) fn get_caveat(is_estimated: bool) -> &'static str {
    if is_estimated { " (estimate)" } else { "" }
}

pub(super) fn join_parts(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().collect::<Vec<_>>().join(", ")
}

/// Formats a time in the largest unit of which it has at least two.
pub(crate) fn format_duration(seconds: f64) -> String {
    let units = [(86_400.0, "days"), (3_600.0, "h"), (60.0, "min")];
    let (size, unit) = units.into_iter().find(|unit| seconds >= 2.0 * unit.0).unwrap_or((1.0, "s"));
    format!("{:.1} {unit}", Shown(seconds / size))
}
