//! Excel workbooks, read a cell at a time so that empty rows take no room.

use std::error::Error;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use calamine::{Data, DataRef, Reader, Xlsx, XlsxError};
use rayon::prelude::*;
use zip::ZipArchive;
use zip::result::ZipResult;

use super::Sheet;
use crate::io::{ReadError, read_within_limit};
use crate::problems::decimal;
use crate::problems::limits::UNPACKED_BYTES;

const REMEDY: &str = "save it again as .xlsx without a password, or as CSV";

/// The packed file. Each clone has a position of its own.
type PackedFile = Cursor<Arc<[u8]>>;

pub(super) struct Workbook {
    name: String,
    file: PackedFile,
    sheet_names: Vec<String>,
    /// A reader serves one sheet at a time, and is costly to create: it loads all shared strings.
    idle_readers: Mutex<Vec<Xlsx<PackedFile>>>,
}

impl Workbook {
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let name = path.display().to_string();
        let bytes = read_within_limit(path, UNPACKED_BYTES).map_err(|error| {
            let remedy = "give the path of a file that you may read";
            ReadError::new(&name, format!("cannot read the file: {error}"), remedy)
        })?;
        let file = PackedFile::new(bytes.into());
        if !is_within_limit(file.clone()).map_err(|error| unreadable(&name, &error))? {
            let cause =
                format!("it unpacks to more than the limit of {} MiB", UNPACKED_BYTES >> 20);
            return Err(ReadError::new(&name, cause, "save the sheets that are needed as CSV"));
        }
        let reader = Xlsx::new(file.clone()).map_err(|error| unreadable(&name, &error))?;
        let sheet_names = reader.sheet_names();
        Ok(Self { name, file, sheet_names, idle_readers: Mutex::new(vec![reader]) })
    }

    pub fn names(&self) -> Vec<String> {
        self.sheet_names.clone()
    }

    pub fn sheet(&self, name: &str) -> Result<Sheet, ReadError> {
        let idle_reader = self.lock_idle_readers().pop();
        let mut reader = idle_reader
            .map_or_else(|| Xlsx::new(self.file.clone()), Ok)
            .map_err(|error| unreadable(&self.name, &error))?;
        let sheet = read_sheet(&mut reader, name, &format!("{}, sheet {name}", self.name));
        self.lock_idle_readers().push(reader);
        sheet
    }

    fn lock_idle_readers(&self) -> MutexGuard<'_, Vec<Xlsx<PackedFile>>> {
        self.idle_readers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Reads the sheet `name`, which errors call `location`.
fn read_sheet(
    reader: &mut Xlsx<PackedFile>,
    name: &str,
    location: &str,
) -> Result<Sheet, ReadError> {
    let convert_error = |error: XlsxError| unreadable(location, &error);
    let mut sheet = Sheet::new(location.to_owned(), true, false);
    let mut cells = reader.worksheet_cells_reader(name).map_err(convert_error)?;
    let formats = cells.styles().iter().map(|style| style.number_format.as_ref());
    let is_percent_style: Vec<_> =
        formats.map(|format| format.is_some_and(|f| is_percent(&f.format_code))).collect();
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(convert_error)? {
        let (row_index, column) = cell.get_position();
        let row = row_index as usize + 1;
        match cell.get_value() {
            DataRef::Empty => Ok(()),
            DataRef::SharedString(text) => sheet.push(row, column, text),
            DataRef::String(text) => sheet.push(row, column, text),
            DataRef::Bool(value) => sheet.push(row, column, if *value { "true" } else { "false" }),
            DataRef::Float(value) if (100.0 * value).is_finite() => {
                let is_percentage = is_percent_style.get(style) == Some(&true);
                let value = if is_percentage { decimal(100.0 * value) } else { *value };
                sheet.push_number(row, column, value, is_percentage)
            }
            other => sheet.push(row, column, &Data::from(other.clone()).to_string()),
        }?;
    }
    Ok(sheet)
}

/// The sizes that an archive states refuse it quickly, but only unpacking shows that they are true.
fn is_within_limit(file: PackedFile) -> ZipResult<bool> {
    let archive = ZipArchive::new(file)?;
    if archive.decompressed_size().is_some_and(|size| size > UNPACKED_BYTES.into()) {
        return Ok(false);
    }
    let unpacked_bytes = AtomicU64::new(0);
    (0..archive.len()).into_par_iter().with_max_len(1).try_for_each(|index| -> ZipResult<()> {
        let remaining = (UNPACKED_BYTES + 1).saturating_sub(unpacked_bytes.load(Ordering::Relaxed));
        let mut archive = archive.clone();
        let size = io::copy(&mut archive.by_index(index)?.take(remaining), &mut io::sink())?;
        unpacked_bytes.fetch_add(size, Ordering::Relaxed);
        Ok(())
    })?;
    Ok(unpacked_bytes.into_inner() <= UNPACKED_BYTES)
}

/// Whether a number format shows a hundred times the value. A quoted or escaped sign does not.
fn is_percent(code: &str) -> bool {
    code.split('"').step_by(2).any(|part| part.replace("\\%", "").contains('%'))
}

fn unreadable(name: &str, error: &dyn Error) -> ReadError {
    ReadError::new(name, format!("this is not a workbook that can be read: {error}"), REMEDY)
}
