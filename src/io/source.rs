use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use super::locate::locate;
use super::{Position, ReadError};
use crate::problems::Invalid;

/// Up to here, indented JSON is kept as it is, so that errors give its true columns.
const MAX_VERBATIM_BYTES: usize = 64 << 20;
const MAX_INDENTED_BYTES: u64 = 4 * Source::MAX_BYTES;

/// The text of a file, and the name that errors call it by.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
}

impl Source {
    /// The size of the largest file that is read.
    pub const MAX_BYTES: u64 = 1 << 30;

    /// A text that is already in memory.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    /// Reads a file in UTF-8, or in UTF-16 with a byte order mark.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        Self::decode_bytes(path, read_within_limit(path, Self::MAX_BYTES))
    }

    /// Reads JSON of which most may be indentation, without keeping all of that in memory.
    pub(crate) fn open_indented_json(path: &Path) -> Result<Self, ReadError> {
        Self::decode_bytes(path, read_without_indentation(path, MAX_VERBATIM_BYTES))
    }

    fn decode_bytes(path: &Path, bytes: io::Result<Vec<u8>>) -> Result<Self, ReadError> {
        let name = path.display().to_string();
        let bytes = bytes.map_err(|error| {
            let remedy = match error.kind() {
                io::ErrorKind::FileTooLarge => "split it, or merge equal entries with `count`",
                io::ErrorKind::OutOfMemory => "give the process more memory, or split the file",
                _ => "give the path of a file that you may read",
            };
            ReadError::new(&name, format!("cannot read the file: {error}"), remedy)
        })?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if text.trim().is_empty() {
            return Err(ReadError::new(&name, "the file is empty", "save or export it again"));
        }
        let source = Self::new(name, text);
        match malformed.then(|| source.text.find(char::REPLACEMENT_CHARACTER)).flatten() {
            Some(at) => Err(source.error(at..at, "this is not UTF-8 text", "save it as UTF-8")),
            None => Ok(source),
        }
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// An error at the bytes `span` of the text.
    pub(crate) fn error(
        &self,
        span: Range<usize>,
        cause: impl Into<String>,
        remedy: impl Into<String>,
    ) -> ReadError {
        let position = Some(Box::new(Position::of(&self.text, span)));
        ReadError { position, ..ReadError::new(&self.name, cause, remedy) }
    }

    /// Where `part`, a slice of the text, lies in it.
    pub(super) fn span_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    /// The error for a fault in what was read from this text, with its position if that is JSON.
    pub fn invalid(&self, Invalid { place, cause, remedy }: Invalid) -> ReadError {
        let cause = if place.0.is_empty() { cause } else { format!("{place}: {cause}") };
        match locate(&self.text, &place) {
            Some(value) => self.error(self.span_of(value), cause, remedy),
            None => ReadError::new(&self.name, cause, remedy),
        }
    }
}

/// The bytes of a file that has at most `limit` of them.
pub(crate) fn read_within_limit(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(check_size(file.metadata()?.len(), limit)?)?;
    // A pipe states no size.
    check_size(file.take(limit + 1).read_to_end(&mut bytes)? as u64, limit)?;
    Ok(bytes)
}

/// The bytes of a file, without groups of four spaces that start a line after `verbatim_count`.
fn read_without_indentation(path: &Path, verbatim_count: usize) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    check_size(file.metadata()?.len(), MAX_INDENTED_BYTES)?;
    let mut reader = BufReader::with_capacity(1 << 18, file);
    let mut bytes = Vec::new();
    loop {
        let room = Source::MAX_BYTES + 1 - bytes.len() as u64;
        if reader.by_ref().take(room).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(bytes);
        }
        if check_size(bytes.len() as u64, Source::MAX_BYTES)? > verbatim_count {
            let groups = reader.fill_buf()?.as_chunks().0.iter();
            let group_count = groups.take_while(|&group| group == b"    ").count();
            reader.consume(4 * group_count);
        }
    }
}

fn check_size(size: u64, limit: u64) -> io::Result<usize> {
    if size > limit {
        let cause = format!("it is larger than the limit of {} MiB", limit >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    Ok(size as usize)
}

#[cfg(test)]
mod tests {
    #[test]
    fn indentation_is_dropped_only_after_the_verbatim_bytes() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "[\n    1,\n          \"a    b\"\n]").unwrap();
        let bytes = super::read_without_indentation(file.path(), 2).unwrap();
        assert_eq!(bytes, b"[\n    1,\n  \"a    b\"\n]");
    }
}
