//! The values of cells, and errors that name them.

use std::cell::OnceCell;

use super::header::find_columns;
use super::number::{Readings, split};
use super::{Row, Table, key};
use crate::io::ReadError;

/// A column of a [`Table`], or one that it lacks and that is blank throughout.
pub struct Column<'a> {
    table: &'a Table,
    index: Option<usize>,
    /// Whether some of its numbers need a decimal point, and whether some need a decimal comma.
    marks: OnceCell<(bool, bool)>,
}

/// Where a [`Row`] meets a [`Column`].
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    column: &'a Column<'a>,
    row: Row<'a>,
}

impl Table {
    /// The column with the first of these `names` that the header has. If there is none, all its
    /// cells are blank. Two columns of one name must agree.
    pub fn column(&self, names: &[&str]) -> Result<Column<'_>, ReadError> {
        let found = find_columns(self.header(), names);
        let column = Column::new(self, found.first().copied());
        let differs = |row: &Row| found.iter().any(|&other| row.text(other) != row.text(found[0]));
        match (found.len() > 1).then(|| self.rows().find(differs)).flatten() {
            Some(row) => Err(column
                .at(row)
                .error("another column of this name has another value", "rename one of the two")),
            None => Ok(column),
        }
    }

    /// The column at `index`, from 0.
    pub(crate) fn get_column_at(&self, index: usize) -> Column<'_> {
        Column::new(self, Some(index))
    }

    /// Every column that has a name.
    pub fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        self.header().cells().map(|(index, _)| Column::new(self, Some(index)))
    }
}

impl<'a> Column<'a> {
    fn new(table: &'a Table, index: Option<usize>) -> Self {
        Self { table, index, marks: OnceCell::new() }
    }

    /// The table that it belongs to.
    pub fn table(&self) -> &'a Table {
        self.table
    }

    /// Whether the table has it.
    pub fn exists(&self) -> bool {
        self.index.is_some()
    }

    /// Its index, from 0, if the table has it.
    pub(crate) fn get_index(&self) -> Option<usize> {
        self.index
    }

    /// Its name as the header spells it.
    pub fn title(&self) -> &'a str {
        self.text(self.table.header())
    }

    /// Its text in a row.
    pub fn text(&self, row: Row<'a>) -> &'a str {
        self.index.map_or("", |index| row.text(index))
    }

    /// Its cell in a row.
    pub fn at(&'a self, row: Row<'a>) -> Cell<'a> {
        Cell { column: self, row }
    }

    fn read_number(&self, row: Row<'a>) -> (Readings, &'a str) {
        self.index.map_or_else(|| split(""), |index| row.read_number(index))
    }

    fn marks(&self) -> (bool, bool) {
        let add = |(points, commas), row| {
            let Readings { point, comma } = self.read_number(row).0;
            let one = point.is_some() != comma.is_some();
            (points || one && point.is_some(), commas || one && comma.is_some())
        };
        *self.marks.get_or_init(|| self.table.rows().fold((false, false), add))
    }
}

impl<'a> Cell<'a> {
    /// Its text, without outer spaces.
    pub fn text(self) -> &'a str {
        self.column.text(self.row)
    }

    /// The name of its column.
    pub fn title(self) -> &'a str {
        self.column.title()
    }

    /// Whether it is empty, or has a usual sign for no value.
    pub fn is_blank(self) -> bool {
        let signs = ["", "-", "–", "—", "n/a", "#n/a", "na", "null"];
        let text = self.text();
        signs.iter().any(|sign| sign.eq_ignore_ascii_case(text))
    }

    /// Its text, which must not be empty.
    pub fn name(self) -> Result<&'a str, ReadError> {
        Some(self.text()).filter(|text| !text.is_empty()).ok_or_else(|| self.missing())
    }

    /// What `read` makes of it, unless it is blank.
    pub fn optional<T>(
        self,
        read: impl FnOnce(Self) -> Result<T, ReadError>,
    ) -> Result<Option<T>, ReadError> {
        (!self.is_blank()).then(|| read(self)).transpose()
    }

    /// Yes or no. Blank is no.
    pub fn flag(self) -> Result<bool, ReadError> {
        match key(self.text()).as_str() {
            "true" | "yes" | "y" | "1" | "x" | "wahr" | "vrai" | "verdadero" | "waar" => Ok(true),
            "false" | "no" | "n" | "0" | "falsch" | "faux" | "falso" | "onwaar" => Ok(false),
            _ if self.is_blank() => Ok(false),
            _ => Err(self.unfit("is neither yes nor no", "write `yes` or `no`")),
        }
    }

    /// A number that is not negative, and whatever follows it, such as `GiB` or `%`.
    ///
    /// `1,234` and `1.234` are read as other numbers of the column show. If none does, they are
    /// refused, except that `1.234` is a fraction in a workbook or between commas.
    pub fn quantity(self) -> Result<(f64, &'a str), ReadError> {
        self.read(false)
    }

    /// As [`quantity`](Self::quantity), where fractions are not expected: `1,024` is thousands.
    pub fn whole_quantity(self) -> Result<(f64, &'a str), ReadError> {
        self.read(true)
    }

    /// A number that is not negative, bare or followed by one of the `units`.
    pub fn number(self, units: &[&str]) -> Result<f64, ReadError> {
        let (value, unit) = self.quantity()?;
        if unit.is_empty() || units.iter().any(|known| known.eq_ignore_ascii_case(unit)) {
            return Ok(value);
        }
        Err(self.unfit("is not a plain number", format!("remove `{unit}`")))
    }

    fn read(self, whole: bool) -> Result<(f64, &'a str), ReadError> {
        self.name()?;
        let (Readings { point, comma }, unit) = self.column.read_number(self.row);
        let value = match (point, comma) {
            (Some(point), Some(comma)) if point != comma => self.settle(point, comma, whole)?,
            _ => point.or(comma).ok_or_else(|| {
                self.unfit("is not a number", "write it in digits, or remove the row")
            })?,
        };
        if value < 0.0 {
            return Err(self.unfit("is negative", "give 0 or more"));
        }
        Ok((value, unit))
    }

    fn settle(self, point: f64, comma: f64, whole: bool) -> Result<f64, ReadError> {
        let (small, large) = (point.min(comma), point.max(comma));
        match self.column.marks() {
            (true, false) => Ok(point),
            (false, true) => Ok(comma),
            _ if whole && small.fract() != 0.0 => Ok(large),
            (false, false) if point == small && self.column.table.sheet().favours_point => {
                Ok(point)
            }
            _ => {
                let remedy = format!("write {large} or {small:.4}");
                Err(self.unfit(&format!("may mean {large} or {small}"), remedy))
            }
        }
    }

    fn missing(self) -> ReadError {
        self.error("it is empty", "fill it in, or remove the row")
    }

    /// An error that quotes the cell, and then says that it `is` something.
    pub fn unfit(self, is: &str, remedy: impl Into<String>) -> ReadError {
        let text: String = self.text().chars().take(80).collect();
        self.error(&format!("`{text}` {is}"), remedy)
    }

    /// An error that names the cell.
    pub fn error(self, cause: &str, remedy: impl Into<String>) -> ReadError {
        let (row, title) = (self.row.number(), self.title());
        let place = match self.column.index {
            Some(index) => format!("cell {}{row} (row {row}, column `{title}`)", letters(index)),
            None => format!("row {row}"),
        };
        self.column.table.sheet().error(format!("{place}: {cause}"), remedy)
    }
}

/// A column as a spreadsheet names it: A to Z, then AA.
fn letters(index: usize) -> String {
    let head = if index < 26 { String::new() } else { letters(index / 26 - 1) };
    format!("{head}{}", char::from(b'A' + (index % 26) as u8))
}
