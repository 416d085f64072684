//! Tables as people save them: CSV in any common dialect, and Excel workbooks.
//!
//! A [`Book`] is a file, and a [`Sheet`] its cells. [`Sheet::table`] finds the header among title
//! rows. The [`Table`] then gives [`Column`]s by name, and a [`Cell`] reads as text, a number or a
//! truth value, or makes an error that names it.

mod cell;
mod delimited;
mod header;
mod number;
mod sheet;
mod summary_label;
#[cfg(feature = "xlsx")]
mod workbook;

use std::path::Path;

use rayon::prelude::*;

pub use cell::{Cell, Column};
pub(crate) use delimited::Chunks;
pub use header::{Table, is_percentage, key};
pub use sheet::{Row, Sheet};
pub use summary_label::{is_ambiguous_label, is_summary_label};

use super::{ReadError, Source};

/// A file of one or more sheets.
pub struct Book(Content);

enum Content {
    Text(Source),
    #[cfg(feature = "xlsx")]
    Workbook(Box<workbook::Workbook>),
}

impl Book {
    /// Opens a workbook if the extension says so, and delimited text otherwise.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match extension.as_str() {
            #[cfg(feature = "xlsx")]
            "xlsx" | "xlsm" => Ok(Self(Content::Workbook(workbook::Workbook::open(path)?.into()))),
            "xls" | "xlsb" | "ods" | "numbers" => Err(unread(path, "save it as .xlsx or CSV")),
            #[cfg(not(feature = "xlsx"))]
            "xlsx" | "xlsm" => Err(unread(path, "save it as CSV, or turn on the `xlsx` feature")),
            _ => Source::open(path).map(Self::from),
        }
    }

    /// The text, unless this is a workbook.
    pub(crate) fn get_source(&self) -> Option<&Source> {
        match &self.0 {
            Content::Text(source) => Some(source),
            #[cfg(feature = "xlsx")]
            Content::Workbook(_) => None,
        }
    }

    /// The names of the sheets. Delimited text has one, which is named after its file.
    pub fn names(&self) -> Vec<String> {
        match &self.0 {
            Content::Text(source) => {
                let stem = Path::new(source.name()).file_stem().unwrap_or_default();
                vec![stem.to_string_lossy().into_owned()]
            }
            #[cfg(feature = "xlsx")]
            Content::Workbook(workbook) => workbook.names(),
        }
    }

    /// Reads the sheet that has one of the [`names`](Self::names).
    #[cfg_attr(not(feature = "xlsx"), expect(unused_variables))]
    pub fn sheet(&self, name: &str) -> Result<Sheet, ReadError> {
        match &self.0 {
            Content::Text(source) => delimited::read(source),
            #[cfg(feature = "xlsx")]
            Content::Workbook(workbook) => workbook.sheet(name),
        }
    }

    /// Reads sheets in parallel, each given by its book and its name. The results are in that order.
    pub fn read_sheets(sheets: &[(&Self, String)]) -> Vec<Result<Sheet, ReadError>> {
        sheets.par_iter().with_max_len(1).map(|(book, name)| book.sheet(name)).collect()
    }

    /// The table on the first sheet that has the `required` columns, as for [`Sheet::table`].
    /// If any sheet has one of the `preferred` names, the others are not tried.
    pub fn table(&self, preferred: &[&str], required: &[&[&str]]) -> Result<Table, ReadError> {
        let mut names = self.names();
        let is_preferred = |name: &String| preferred.iter().any(|wanted| key(wanted) == key(name));
        if names.iter().any(is_preferred) {
            names.retain(is_preferred);
        }
        let mut names = names.into_iter();
        let first = self.sheet(&names.next().unwrap_or_default())?.table(required);
        first.or_else(|error| {
            names.find_map(|name| self.sheet(&name).ok()?.table(required).ok()).ok_or(error)
        })
    }
}

impl From<Source> for Book {
    fn from(source: Source) -> Self {
        Self(Content::Text(source))
    }
}

fn unread(path: &Path, remedy: &str) -> ReadError {
    ReadError::new(&path.display().to_string(), "this kind of spreadsheet is not read", remedy)
}
