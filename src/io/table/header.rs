//! Finds the header of a sheet, and columns by their names.

use super::{Row, Sheet};
use crate::io::ReadError;

/// The rows with text among which the header is looked for.
const SEARCHED: usize = 100;

/// A sheet whose header is known.
#[derive(Debug)]
pub struct Table {
    sheet: Sheet,
    /// The header's place among the rows with text.
    header: usize,
}

/// A name as it is compared: its letters and digits, in lower case.
pub fn key(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Sheet {
    /// The table under the first row that has all the `required` columns, each by one of its names.
    pub fn table(self, required: &[&[&str]]) -> Result<Table, ReadError> {
        let lacks = |row: Row| -> Vec<_> {
            required.iter().filter(|names| find_columns(row, names).is_empty()).collect()
        };
        let rows = self.rows().take(SEARCHED).enumerate();
        let Some((header, row)) = rows.min_by_key(|&(_, row)| lacks(row).len()) else {
            return Err(self.error("it has no rows", "save or export it again"));
        };
        if let Some(names) = lacks(row).first() {
            let found: Vec<_> = row.cells().take(12).map(|(_, title)| title).collect();
            let (name, number) = (names.first().unwrap_or(&""), row.number());
            let cause =
                format!("no column is called `{name}`: row {number} has {}", found.join(", "));
            return Err(
                self.error(cause, format!("add a column `{name}`, or rename the one meant"))
            );
        }
        self.table_at(header)
    }

    /// The table whose header is the row at `index` of [`rows`](Self::rows).
    pub fn table_at(self, index: usize) -> Result<Table, ReadError> {
        if index >= self.rows().len() {
            return Err(self.error("it has no header", "add a row of column names"));
        }
        let table = Table { sheet: self, header: index };
        let named = table.header().width();
        let shifted = table.rows().find(|&row| table.sheet.is_delimited && row.width() > named);
        if let Some(row) = shifted {
            let cause =
                format!("row {} has {} cells, and the header {named}", row.number(), row.width());
            let remedy = "put quotes around cells that hold the separator, or name every column";
            return Err(table.sheet.error(cause, remedy));
        }
        Ok(table)
    }
}

impl Table {
    /// The sheet that it lies on.
    pub fn sheet(&self) -> &Sheet {
        &self.sheet
    }

    /// The row of column names.
    pub fn header(&self) -> Row<'_> {
        self.sheet.rows().nth(self.header).expect("the header is one of the rows")
    }

    /// The rows of data: those under the header, but for repeats of it.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        let header = self.header();
        let rows = self.sheet.rows().skip(self.header + 1);
        rows.filter(move |row| !row.cells().eq(header.cells()))
    }
}

/// Whether a column's `title` says that it holds percentages.
pub fn is_percentage(title: &str) -> bool {
    title.contains('%') || ["percent", "percentage", "pct"].iter().any(|w| key(title).ends_with(w))
}

/// The columns of `row` with the first of the `names` that any has. An exact title wins over one
/// with the same [`key`], and a column of percentages matches only a name with a `%`.
pub(super) fn find_columns(row: Row, names: &[&str]) -> Vec<usize> {
    let titles: Vec<_> = row.cells().map(|(column, title)| (column, title, key(title))).collect();
    let find_by_name = |name: &&str| -> Vec<_> {
        let name_key = key(name);
        let mut found: Vec<_> = titles.iter().filter(|(.., own)| *own == name_key).collect();
        found.retain(|(_, title, _)| is_percentage(name) || !is_percentage(title));
        if found.iter().any(|(_, title, _)| title.eq_ignore_ascii_case(name)) {
            found.retain(|(_, title, _)| title.eq_ignore_ascii_case(name));
        }
        found.into_iter().map(|&(column, ..)| column).collect()
    };
    names.iter().map(find_by_name).find(|found| !found.is_empty()).unwrap_or_default()
}
