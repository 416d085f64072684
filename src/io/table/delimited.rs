//! Text with commas, semicolons, tabs or bars between its cells.

use std::ops::Range;

use csv::{Reader, ReaderBuilder, StringRecord};

use super::{Row, Sheet, Table};
use crate::io::{ReadError, Source};

/// The records that decide the separator.
const SAMPLED: usize = 200;
/// The least size of a chunk. The cells of one stay in the processor's cache.
const CHUNK_BYTES: usize = 1 << 20;

/// A large text in parts of whole records, which can be read in parallel.
pub(crate) struct Chunks<'a> {
    source: &'a Source,
    separator: u8,
    /// The bytes of each chunk, and the number of its first line.
    parts: Vec<(Range<usize>, usize)>,
}

impl<'a> Chunks<'a> {
    /// `None` if `source` fits one chunk.
    pub fn split(source: &'a Source) -> Option<Self> {
        let text = source.text();
        let mut parts = Vec::new();
        let mut start = 0;
        let mut line = 1;
        while start < text.len() {
            let end = find_chunk_end(text.as_bytes(), start);
            parts.push((start..end, line));
            line += breaks(&text[start..end]);
            start = end;
        }
        (parts.len() > 1).then(|| Self { source, separator: detect_separator(text), parts })
    }

    pub fn get_count(&self) -> usize {
        self.parts.len()
    }

    pub fn read_first(&self) -> Result<Sheet, ReadError> {
        read_range(self.source, self.separator, self.parts[0].clone(), None)
    }

    /// The chunk at `index`, which is not the first, under the `header` of the first.
    pub fn read_table(&self, index: usize, header: Row) -> Result<Table, ReadError> {
        read_range(self.source, self.separator, self.parts[index].clone(), Some(header))?
            .table_at(0)
    }
}

/// The end of the first line that is [`CHUNK_BYTES`] after `start` and ends outside quotes.
fn find_chunk_end(bytes: &[u8], start: usize) -> usize {
    let min_end = bytes.len().min(start + CHUNK_BYTES);
    let mut is_quoted = bytes[start..min_end].iter().fold(false, |odd, &byte| odd ^ (byte == b'"'));
    let length = bytes[min_end..].iter().position(|&byte| {
        is_quoted ^= byte == b'"';
        byte == b'\n' && !is_quoted
    });
    length.map_or(bytes.len(), |length| min_end + length + 1)
}

pub(super) fn read(source: &Source) -> Result<Sheet, ReadError> {
    read_range(source, detect_separator(source.text()), (0..source.text().len(), 1), None)
}

fn detect_separator(text: &str) -> u8 {
    // A tie goes to the later one, since commas also stand within cells.
    let separators = [b'|', b',', b';', b'\t'].into_iter();
    separators.max_by_key(|&mark| regularity(text, mark)).unwrap_or(b',')
}

/// The records in `range`, which starts at `line`, after any `header`.
fn read_range(
    source: &Source,
    separator: u8,
    (range, mut line): (Range<usize>, usize),
    header: Option<Row>,
) -> Result<Sheet, ReadError> {
    let text = &source.text()[..range.end];
    let mut sheet = Sheet::new(source.name().to_owned(), separator == b',', true);
    if let Some(header) = header {
        for (column, title) in header.cells() {
            sheet.push(header.number(), column as u32, title)?;
        }
    }
    let mut reader = reader(&text[range.start..], separator);
    let mut record = StringRecord::new();
    let mut content_end = range.start;
    let mut inner_break_count = 0;
    let mut end = range.start;
    let unreadable = |error| ReadError::new(source.name(), format!("{error}"), "save it as CSV");
    while reader.read_record(&mut record).map_err(unreadable)? {
        let next = text.len() - text[end..].trim_start_matches(['\r', '\n']).len();
        line += inner_break_count + breaks(&text[content_end..next]);
        let start = next;
        end = range.start + reader.position().byte() as usize;
        let raw = text[start..end].trim_end_matches(['\r', '\n']);
        content_end = start + raw.len();
        // Only a quoted cell holds a line break, and quotes make a record longer than its cells.
        let is_quoted = raw.len() >= record.as_slice().len() + record.len() || end == text.len();
        inner_break_count = if is_quoted { breaks(raw) } else { 0 };
        if inner_break_count > 0 && breaks(raw.trim_end()) > 0 && raw.matches('"').count() % 2 == 1
        {
            let cause = "a quote in this row is not closed, and swallows the rows after it";
            return Err(source.error(start..end, cause, "close it, or remove it"));
        }
        for (column, cell) in record.iter().enumerate() {
            sheet.push(line, column as u32, cell)?;
        }
    }
    Ok(sheet)
}

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes())
}

/// The most records that `separator` splits into the same number of cells.
fn regularity(text: &str, separator: u8) -> usize {
    let records = reader(text, separator).into_byte_records().flatten().take(SAMPLED);
    let mut widths: Vec<_> = records.map(|cells| cells.len()).filter(|&width| width > 1).collect();
    widths.sort_unstable();
    widths.chunk_by(|a, b| a == b).map(<[_]>::len).max().unwrap_or(0)
}

fn breaks(text: &str) -> usize {
    let bytes = text.as_bytes();
    // Byte-wide sums vectorise.
    let count_byte = |target: u8| -> usize {
        let count_block = |block: &[u8]| block.iter().map(|&it| u8::from(it == target)).sum::<u8>();
        bytes.chunks(128).map(|block| usize::from(count_block(block))).sum()
    };
    match count_byte(b'\r') {
        0 => count_byte(b'\n'),
        returns => {
            returns + count_byte(b'\n') - bytes.windows(2).filter(|it| it == b"\r\n").count()
        }
    }
}
