//! Numbers as pages show them.

use super::text::{amount, number};
use crate::analysis::Unit;

/// A whole number with its thousands apart.
pub(super) fn grouped(value: f64) -> String {
    let mut text = format!("{:.0}", value.round() + 0.0);
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let end = text.len();
    (3..digits).step_by(3).for_each(|place| text.insert(end - place, ','));
    text
}

/// A number that is short enough for an axis.
pub(super) fn brief(value: f64) -> String {
    let (size, prefix) = if value.abs() < 1e4 { (1.0, "") } else { prefix(value) };
    number(value / size) + prefix
}

/// An amount to about three digits, with a prefix for watts and watt hours.
pub(super) fn rounded(value: f64, unit: Unit) -> String {
    let (size, prefix) = if unit.is_power_or_energy() { prefix(value) } else { (1.0, "") };
    let format = |number: String| match prefix {
        "" => unit.format_amount(&number),
        _ => format!("{number} {prefix}{}", unit.get_symbol()),
    };
    match value / size {
        value if value.abs() >= 100.0 => format(grouped(value)),
        value if value.abs() >= 1.0 => format(((100.0 * value).round() / 100.0).to_string()),
        value => amount(value, unit),
    }
}

fn prefix(value: f64) -> (f64, &'static str) {
    let prefixes = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    prefixes.into_iter().find(|prefix| value.abs() >= prefix.0).unwrap_or((1.0, ""))
}

/// Seconds, or parts of one.
pub(super) fn time(seconds: f64) -> String {
    match seconds {
        0.0 => "0".to_owned(),
        ..0.000_9 => format!("{} µs", number(1e6 * seconds)),
        ..0.9 => format!("{} ms", number(1e3 * seconds)),
        _ => format!("{} s", number(seconds)),
    }
}
