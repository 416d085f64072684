//! Numbers and users' words as plain text.

use std::borrow::Cow;

use crate::analysis::Unit;
use crate::problems::Shown;

/// Without this at its start, Excel and Windows PowerShell do not read a file as UTF-8.
pub(super) const BYTE_ORDER_MARK: &str = "\u{feff}";

/// `text` without the characters that a terminal would obey, or that would reorder a line.
pub fn printable(text: &str) -> String {
    let shown = |c: char| match c {
        '\t' => ' ',
        _ if is_printable(c) => c,
        _ => char::REPLACEMENT_CHARACTER,
    };
    text.chars().map(shown).collect()
}

pub(super) fn is_printable(c: char) -> bool {
    !c.is_control()
        && !matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// A name that a spreadsheet will not run as a formula.
pub(super) fn defuse(name: &str) -> Cow<'_, str> {
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{name}").into() } else { name.into() }
}

/// `value` to so many `digits` or all its whole ones. An extreme one has an exponent.
pub(super) fn significant(value: f64, digits: usize) -> String {
    if value != 0.0 && !(1e-7..1e21).contains(&value.abs()) {
        let rounded = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
        return Shown(rounded).to_string();
    }
    let whole = if value == 0.0 { digits as f64 } else { libm::log10(value.abs()).floor() + 1.0 };
    format!("{value:.*}", (digits as f64 - whole) as usize)
}

/// The same, without zeros at the end of a fraction.
pub(super) fn trimmed(value: f64, digits: usize) -> String {
    let text = significant(value, digits);
    let has_fraction = text.contains('.') && !text.contains('e');
    if has_fraction { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}

/// `value` to at most five digits or all its whole ones.
pub(super) fn number(value: f64) -> String {
    trimmed(value, 5)
}

pub(super) fn amount(value: f64, unit: Unit) -> String {
    unit.format_amount(&number(value))
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.2}%", Shown(100.0 * share))
}
