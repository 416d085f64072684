//! Separates the samples of a table from its times, indices and summaries.

use std::collections::HashSet;

use super::column_role::ColumnRole;
use super::summary::{Statistic, is_varied, parse_sample};
use super::time_column::{TimeColumn, is_time_text};
use crate::io::ReadError;
use crate::io::table::{Column, Row, Table};
use crate::io::table::{is_ambiguous_label, is_summary_label};

/// How far a summary row may be from the statistic if no label or missing time marks it.
const MAX_UNMARKED_ERROR: f64 = 0.005;

/// The rows of samples, and the columns by role.
pub(super) struct TableLayout<'a> {
    pub rows: Vec<Row<'a>>,
    pub sample_columns: Vec<&'a Column<'a>>,
    pub time_columns: Vec<TimeColumn<'a>>,
    pub vm_id_columns: Vec<&'a Column<'a>>,
    /// A note for each row and column that is left out.
    pub notes: Vec<String>,
}

impl<'a> TableLayout<'a> {
    /// Classifies the `columns` of `table`. One whose title is in `vm_names` holds samples.
    pub fn detect(
        table: &'a Table,
        columns: &'a [Column<'a>],
        vm_names: &HashSet<&str>,
    ) -> Result<Self, ReadError> {
        let mut notes = Vec::new();
        let rows = select_data_rows(table, &mut notes);
        let Some(first_row) = rows.first() else {
            let remedy = "add one for each tick";
            return Err(table.sheet().error("it has no rows under its header", remedy));
        };
        let mut time_columns = Vec::new();
        let has_untitled_column =
            table.header().text(0).is_empty() && !first_row.text(0).is_empty();
        if has_untitled_column && is_time_text(first_row.text(0)) {
            time_columns.push(TimeColumn { column: None, unit: None });
        } else if has_untitled_column {
            notes.push("column 1 has no title, so it is left out; name it if it is a VM".into());
        }
        let is_vm = |column: &Column| vm_names.contains(column.title());
        let mut layout = Self {
            rows,
            time_columns,
            notes,
            sample_columns: Vec::new(),
            vm_id_columns: Vec::new(),
        };
        for (index, column) in columns.iter().enumerate() {
            match ColumnRole::classify(column, &layout.rows, index == 0) {
                ColumnRole::Time(unit) if !is_vm(column) || index == 0 => {
                    layout.time_columns.push(TimeColumn { column: Some(column), unit });
                }
                _ if is_vm(column) => layout.sample_columns.push(column),
                ColumnRole::Index => layout.note_skipped_column(column, "numbers the rows"),
                ColumnRole::Summary => layout.note_skipped_column(column, "is a total or average"),
                // With repeated or no times, the words may say which VM a row belongs to.
                ColumnRole::Text if layout.has_distinct_times() => {
                    layout.note_skipped_column(column, "holds no numbers");
                }
                ColumnRole::VmId => layout.vm_id_columns.push(column),
                _ => layout.sample_columns.push(column),
            }
        }
        while layout.ends_with_summary_row() {
            layout.notes.extend(layout.rows.pop().map(format_summary_row_note));
        }
        while let Some(column) = layout.find_summary_column().filter(|column| !is_vm(column)) {
            layout.sample_columns.pop();
            layout.note_skipped_column(column, "summarises the other columns");
        }
        Ok(layout)
    }

    pub fn note_skipped_column(&mut self, column: &Column, reason: &str) {
        self.notes.push(format!("column `{}` {reason}, so it is left out", column.title()));
    }

    /// Whether there are times, and no two rows have the same.
    pub fn has_distinct_times(&self) -> bool {
        let get_times = |&row| self.time_columns.iter().map(|it| it.get_text(row)).collect();
        let times: HashSet<Vec<_>> = self.rows.iter().map(get_times).collect();
        !self.time_columns.is_empty() && times.len() == self.rows.len()
    }

    /// Whether the last row has no time, and holds the sum or the mean of each column.
    fn ends_with_summary_row(&self) -> bool {
        let Some((&last, rows @ [_, _, ..])) = self.rows.split_last() else { return false };
        let get_cells = |column: &'a Column<'a>| rows.iter().map(move |&row| column.at(row));
        let max_error = match self.time_columns.first().map(|column| column.get_text(last)) {
            Some(time) if is_time_text(time) || time.starts_with(|c: char| c.is_ascii_digit()) => {
                return false;
            }
            Some(_) => f64::INFINITY,
            None if self.sample_columns.iter().filter(|it| is_varied(get_cells(it))).count()
                < 2 =>
            {
                return false;
            }
            None => MAX_UNMARKED_ERROR,
        };
        [Statistic::Sum, Statistic::Mean].into_iter().any(|statistic| {
            (self.sample_columns.iter())
                .all(|column| statistic.matches(column.at(last), get_cells(column), max_error))
        })
    }

    /// The last column of samples, if it is one statistic of the columns before it in every row.
    fn find_summary_column(&self) -> Option<&'a Column<'a>> {
        let (&last, others) = self.sample_columns.split_last()?;
        let others: Vec<_> = others.iter().filter(|it| !is_ambiguous_label(it.title())).collect();
        let is_independent = |column: &&&&'a Column<'a>| {
            self.rows.iter().any(|&row| parse_sample(column.at(row)) > Some(0.0))
                && self.rows.iter().any(|&row| column.text(row) != last.text(row))
        };
        let statistics: &[_] = if is_ambiguous_label(last.title()) && others.len() > 1 {
            &[Statistic::Sum, Statistic::Mean, Statistic::Min, Statistic::Max]
        } else if is_varied(self.rows.iter().map(|&row| last.at(row)))
            && others.iter().filter(is_independent).nth(1).is_some()
        {
            &[Statistic::Sum, Statistic::Mean]
        } else {
            &[]
        };
        let matches_every_row = |statistic: &Statistic| {
            self.rows.iter().all(|&row| {
                statistic.matches(last.at(row), others.iter().map(|it| it.at(row)), f64::INFINITY)
            })
        };
        statistics.iter().any(matches_every_row).then_some(last)
    }
}

/// The rows of data, without those that are labelled as summaries. The label decides, since a sample
/// may equal a mean by chance.
fn select_data_rows<'a>(table: &'a Table, notes: &mut Vec<String>) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    for row in table.rows() {
        if has_summary_label(row) {
            notes.push(format_summary_row_note(row));
        } else {
            rows.push(row);
        }
    }
    rows
}

pub(super) fn has_summary_label(row: Row) -> bool {
    let label = row.cells().next().map_or("", |(_, text)| text);
    label.starts_with(char::is_alphabetic) && (is_summary_label(label) || is_ambiguous_label(label))
}

pub(super) fn format_summary_row_note(row: Row) -> String {
    format!("row {} summarises the other rows, so it is left out", row.number())
}
