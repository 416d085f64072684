//! Selects the time column of a table, and reads its entries.

use std::borrow::Cow;

use super::time_unit::TimeUnit;
use super::timeline::{TimeEntry, TimeError, Timeline};
use super::timestamp::{find_date_formats, parse_time_of_day};
use crate::io::ReadError;
use crate::io::table::{Column, Row, Sheet, Table};

/// A column of times. Without a `column` it is the untitled first one, as data frames save it.
pub(super) struct TimeColumn<'a> {
    pub column: Option<&'a Column<'a>>,
    /// The unit that its title names.
    pub unit: Option<TimeUnit>,
}

impl<'a> TimeColumn<'a> {
    pub fn get_text(&self, row: Row<'a>) -> &'a str {
        self.column.map_or(row.text(0), |column| column.text(row))
    }

    fn format_name(&self) -> String {
        self.column.map_or("column 1".to_owned(), |it| format!("column `{}`", it.title()))
    }

    fn get_index(&self) -> usize {
        self.column.and_then(Column::get_index).unwrap_or(0)
    }
}

/// Whether `text` is a date or a time of day, and cannot be a number.
pub(super) fn is_time_text(text: &str) -> bool {
    text.parse::<f64>().is_err() && (is_date(text) || parse_time_of_day(text).is_some())
}

fn is_date(text: &str) -> bool {
    find_date_formats(text).next().is_some()
}

/// The indices of the columns that give the time, which hold in every chunk of a table.
pub(super) struct TimeSource {
    index: usize,
    /// A date in a column of its own, which is joined to the time of day.
    date_index: Option<usize>,
    unit: Option<TimeUnit>,
    name: String,
}

/// A [`TimeSource`] in one table.
pub(super) struct TimeReader<'a> {
    source: &'a TimeSource,
    column: Column<'a>,
}

impl TimeSource {
    /// The best of `columns`, judged by `first_row`. Adds a note for each unused one.
    pub fn select<'a>(
        columns: &[TimeColumn<'a>],
        first_row: Row<'a>,
        notes: &mut Vec<String>,
    ) -> Option<Self> {
        let find_column = |predicate: &dyn Fn(&str) -> bool| {
            columns.iter().position(|column| predicate(column.get_text(first_row)))
        };
        let full = find_column(&|text| is_date(text) && text.contains(':'));
        let time_of_day = find_column(&|text| parse_time_of_day(text).is_some());
        let index = full.or(time_of_day).or(columns.len().checked_sub(1))?;
        let date_index = find_column(&is_date).filter(|_| Some(index) == time_of_day);
        let name = columns[index].format_name();
        for (other_index, other) in columns.iter().enumerate() {
            if other_index != index && Some(other_index) != date_index {
                let other = other.format_name();
                notes.push(format!("{other} is left out, since {name} gives the time"));
            }
        }
        Some(Self {
            index: columns[index].get_index(),
            date_index: date_index.map(|date| columns[date].get_index()),
            unit: columns[index].unit,
            name,
        })
    }

    pub fn bind<'a>(&'a self, table: &'a Table) -> TimeReader<'a> {
        TimeReader { source: self, column: table.get_column_at(self.index) }
    }

    /// [`Timeline::parse`], with errors that name the row.
    pub fn parse_entries(
        &self,
        sheet: &Sheet,
        entries: &[TimeEntry],
        sequence: Option<&[usize]>,
        notes: &mut Vec<String>,
    ) -> Result<Timeline, ReadError> {
        let timeline = Timeline::parse(entries, sequence, self.unit);
        let timeline = timeline.map_err(|TimeError { index, cause, remedy }| {
            let TimeEntry { text, row_number, .. } = &entries[index];
            sheet.error(format!("row {row_number}, {}: `{text:.80}` {cause}", self.name), remedy)
        })?;
        notes.extend(timeline.assumption.iter().map(|it| format!("{} {it}", self.name)));
        Ok(timeline)
    }
}

impl<'a> TimeReader<'a> {
    pub fn get_text(&self, row: Row<'a>) -> Cow<'a, str> {
        let text = row.text(self.source.index);
        self.source.date_index.map_or(text.into(), |it| format!("{} {text}", row.text(it)).into())
    }

    pub fn read_entry(&'a self, row: Row<'a>) -> TimeEntry {
        let cell = self.column.at(row);
        let number = match self.source.unit {
            _ if cell.text().contains(':') => None,
            None | Some(TimeUnit::SECONDS) => {
                cell.whole_quantity().ok().filter(|(_, suffix)| suffix.is_empty()).map(|it| it.0)
            }
            Some(_) => cell.number(&[]).or_else(|_| cell.whole_quantity().map(|it| it.0)).ok(),
        };
        TimeEntry { text: self.get_text(row).into_owned(), number, row_number: row.number() }
    }
}
