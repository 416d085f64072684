//! Finds the rows of totals and averages among the hosts or VMs of a table.

use super::notes::Notes;
use crate::io::table::{Column, Row, is_ambiguous_label, is_summary_label};

/// The relative difference up to which a rounded average matches.
const TOLERANCE: f64 = 0.02;

/// The sums of two columns over some rows, and the number of rows.
#[derive(Clone, Copy, Default)]
struct Sums([f64; 2], f64);

impl Sums {
    fn add_row(&mut self, amounts: [f64; 2]) {
        *self = Self([0, 1].map(|index| self.0[index] + amounts[index]), self.1 + 1.0);
    }

    fn matches_total(&self, amounts: [f64; 2]) -> bool {
        self.1 > 1.0 && (0..2).all(|i| (self.0[i] - amounts[i]).abs() <= 1e-3 * self.0[i])
    }

    fn matches_mean(&self, amounts: [f64; 2]) -> bool {
        let is_near = |mean: f64, amount: f64| (mean - amount).abs() <= (TOLERANCE * mean).max(0.5);
        self.1 > 1.0 && (0..2).all(|index| is_near(self.0[index] / self.1, amounts[index]))
    }
}

/// The `rows` without those that summarise others, which are named in `left_out`.
///
/// Such a row is not `is_linked` to the other table. Its label is a word for a total or an
/// average, or its `name` is unlike the other names and its `sizes` are the others' total or
/// average, or above all of theirs.
pub(super) fn remove_summary_rows<'a>(
    rows: impl Iterator<Item = Row<'a>>,
    name: &Column<'a>,
    sizes: [&Column<'a>; 2],
    is_linked: impl Fn(Row<'a>) -> bool,
    left_out: &mut Notes,
) -> Vec<Row<'a>> {
    let rows: Vec<_> = rows.map(|row| (row, is_linked(row))).collect();
    let read_amounts = |row| sizes.map(|column| column.at(row).quantity().map_or(0.0, |q| q.0));
    let get_stem = |row| name.text(row).to_lowercase().replace(|c: char| c.is_ascii_digit(), "");
    let is_host_name = |row| is_host_name(name.text(row));
    let linked = || rows.iter().filter(|(_, is_linked)| *is_linked).map(|&(row, _)| row);
    if linked().count() == rows.len() {
        return linked().collect();
    }
    let stems: rustc_hash::FxHashSet<_> = linked().map(get_stem).collect();
    let has_host_names = linked().all(is_host_name);
    let max_linked = [0, 1].map(|i| linked().map(|row| read_amounts(row)[i]).fold(0.0, f64::max));
    let mut whole = Sums::default();
    for &(row, _) in &rows {
        whole.add_row(read_amounts(row));
    }
    let (mut kept, mut removed) = (Vec::new(), Vec::new());
    let (mut above, mut section) = (Sums::default(), Sums::default());
    let mut is_uniform = true;
    for &(row, is_linked) in &rows {
        let amounts = read_amounts(row);
        let others = Sums([0, 1].map(|index| whole.0[index] - amounts[index]), whole.1 - 1.0);
        let candidates = [above, section, others];
        let is_summary = || {
            let is_odd_name = has_host_names && !is_host_name(row);
            // Among equal hosts, an empty one also has the average size.
            let may_be_mean = is_odd_name || !is_uniform;
            let is_aggregate = |sums: &Sums| {
                sums.matches_total(amounts) || may_be_mean && sums.matches_mean(amounts)
            };
            let is_largest = (0..2).all(|index| amounts[index] > max_linked[index]);
            is_summary_label(get_label(row, name.text(row)))
                || is_odd_name && is_largest
                || is_ambiguous_label(name.text(row)) && !stems.contains(&get_stem(row))
                || !stems.contains(&get_stem(row)) && candidates.iter().any(is_aggregate)
        };
        if !is_linked && is_summary() {
            removed.push(describe_row(row, get_label(row, name.text(row))));
            section = Sums::default();
        } else {
            is_uniform &= kept.first().is_none_or(|&first| read_amounts(first) == amounts);
            above.add_row(amounts);
            section.add_row(amounts);
            kept.push(row);
        }
    }
    note_summary_rows(name.table().sheet().name(), removed, left_out);
    kept
}

pub(super) fn note_summary_rows(sheet_name: &str, rows: Vec<String>, notes: &mut Notes) {
    notes.add_list(&format!("Totals or averages in {sheet_name}"), rows);
}

pub(super) fn describe_row(row: Row, label: &str) -> String {
    format!("row {} (`{label}`)", row.number())
}

/// The `name` of `row`. If that is blank or a number, any word for a total in its first cell.
pub(super) fn get_label<'a>(row: Row<'a>, name: &'a str) -> &'a str {
    match row.cells().next() {
        Some((_, text)) if !name.contains(char::is_alphabetic) && is_summary_label(text) => text,
        _ => name,
    }
}

/// Whether `text` is a DNS name or an address, and not a capitalised word such as `Usable`.
fn is_host_name(text: &str) -> bool {
    let is_word = text.starts_with(|c: char| c.is_ascii_uppercase())
        && text.chars().skip(1).all(|c| c.is_ascii_lowercase());
    !text.is_empty()
        && !is_word
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
}
