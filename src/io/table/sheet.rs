//! The cells of a sheet. Only those with text take room.

use std::ops::Range;

use super::number::{Readings, split};
use crate::io::{ReadError, Source};

/// Rows of text, without the empty ones.
#[derive(Debug)]
pub struct Sheet {
    name: String,
    text: String,
    cells: Vec<Entry>,
    rows: Vec<Span>,
    /// The values of the cells that a workbook stores as numbers.
    numbers: Vec<f64>,
    /// Whether `1.234` is a fraction unless its column shows otherwise.
    pub(super) favours_point: bool,
    /// Whether a stray separator can push cells to the right.
    pub(super) is_delimited: bool,
}

#[derive(Debug)]
struct Entry {
    column: u32,
    text: Range<u32>,
    cell_type: CellType,
}

/// The type of a cell, with the index of its value in `Sheet::numbers`.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "xlsx"), expect(dead_code))]
enum CellType {
    Text,
    Number(u32),
    Percentage(u32),
}

#[derive(Debug)]
struct Span {
    number: usize,
    cells: Range<usize>,
}

/// A row that has some text.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    sheet: &'a Sheet,
    span: &'a Span,
}

impl Sheet {
    /// The most cells with text in a sheet.
    pub const MAX_CELLS: usize = 100_000_000;

    pub(super) fn new(name: String, favours_point: bool, is_delimited: bool) -> Self {
        let (text, cells, rows, numbers) = Default::default();
        Self { name, text, cells, rows, numbers, favours_point, is_delimited }
    }

    /// Adds a cell, in reading order. Rows count from 1 and columns from 0.
    pub(super) fn push(&mut self, row: usize, column: u32, text: &str) -> Result<(), ReadError> {
        let text =
            text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'));
        if text.is_empty() {
            return Ok(());
        }
        let start = self.text.len();
        self.text.push_str(text);
        self.push_entry(row, column, start, CellType::Text)
    }

    /// Adds a cell that holds a finite `value`. Its text serves only as a name and in messages.
    #[cfg(feature = "xlsx")]
    pub(super) fn push_number(
        &mut self,
        row: usize,
        column: u32,
        value: f64,
        is_percentage: bool,
    ) -> Result<(), ReadError> {
        use std::fmt::Write;

        let start = self.text.len();
        // An integer is several times quicker to format. Writing to a `String` cannot fail.
        let _ = match value as i32 {
            integer if f64::from(integer) == value => write!(self.text, "{integer}"),
            _ => write!(self.text, "{value}"),
        };
        let index = self.numbers.len() as u32;
        self.numbers.push(value);
        if is_percentage {
            self.text.push('%');
            return self.push_entry(row, column, start, CellType::Percentage(index));
        }
        self.push_entry(row, column, start, CellType::Number(index))
    }

    /// Adds the cell whose text is `self.text[start..]`.
    fn push_entry(
        &mut self,
        row: usize,
        column: u32,
        start: usize,
        cell_type: CellType,
    ) -> Result<(), ReadError> {
        let end = self.text.len();
        if end as u64 > Source::MAX_BYTES || self.cells.len() == Self::MAX_CELLS {
            let (cells, size) = (Self::MAX_CELLS, Source::MAX_BYTES >> 20);
            let cause = format!("it is past the limit of {cells} cells or {size} MiB of text");
            return Err(self.error(cause, "split it"));
        }
        self.cells.push(Entry { column, text: start as u32..end as u32, cell_type });
        let count = self.cells.len();
        match self.rows.last_mut() {
            Some(last) if last.number == row => last.cells.end = count,
            _ => self.rows.push(Span { number: row, cells: count - 1..count }),
        }
        Ok(())
    }

    /// The file, and for a workbook the sheet.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Every row that has some text, titles and headers included.
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row<'_>> + ExactSizeIterator + Clone {
        self.rows.iter().map(|span| Row { sheet: self, span })
    }

    /// A fault in the sheet as a whole.
    pub fn error(&self, cause: impl Into<String>, remedy: impl Into<String>) -> ReadError {
        ReadError::new(&self.name, cause, remedy)
    }
}

impl<'a> Row<'a> {
    /// Its number as an editor or a spreadsheet shows it, from 1.
    pub fn number(self) -> usize {
        self.span.number
    }

    /// The column, from 0, and the text of each cell that has some.
    pub fn cells(self) -> impl DoubleEndedIterator<Item = (usize, &'a str)> + Clone {
        self.entries().iter().map(move |entry| (entry.column as usize, self.text_of(entry)))
    }

    /// The number of columns up to its last text.
    pub fn width(self) -> usize {
        self.entries().last().map_or(0, |entry| entry.column as usize + 1)
    }

    /// The text in a column, without outer spaces.
    pub fn text(self, column: usize) -> &'a str {
        self.find_entry(column).map_or("", |entry| self.text_of(entry))
    }

    /// The readings of the number in `column`, and the unit after it. Only text is parsed.
    pub(super) fn read_number(self, column: usize) -> (Readings, &'a str) {
        let Some(entry) = self.find_entry(column) else { return split("") };
        let get_readings = |index: u32| Readings::from_value(self.sheet.numbers[index as usize]);
        match entry.cell_type {
            CellType::Text => split(self.text_of(entry)),
            CellType::Number(index) => (get_readings(index), ""),
            CellType::Percentage(index) => (get_readings(index), "%"),
        }
    }

    fn find_entry(self, column: usize) -> Option<&'a Entry> {
        let entries = self.entries();
        // Most rows have no gaps.
        entries.get(column).filter(|entry| entry.column as usize == column).or_else(|| {
            let index = entries.binary_search_by_key(&column, |entry| entry.column as usize);
            index.ok().map(|index| &entries[index])
        })
    }

    fn entries(self) -> &'a [Entry] {
        &self.sheet.cells[self.span.cells.clone()]
    }

    fn text_of(self, entry: &Entry) -> &'a str {
        &self.sheet.text[entry.text.start as usize..entry.text.end as usize]
    }
}
