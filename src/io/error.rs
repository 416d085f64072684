use std::ops::Range;
use std::path::Path;

use crate::problems::Invalid;

/// The characters of a long line that are kept on each side of a fault.
const CONTEXT: usize = 60;
/// The most characters of a cause, which may quote input of any length.
const LONGEST_CAUSE: usize = 600;

/// A file that cannot be read: where, why, and what to do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {cause}; {remedy}", self.location())]
pub struct ReadError {
    /// The file's name.
    pub file: String,
    /// The place in the file, if the fault has one.
    pub position: Option<Box<Position>>,
    /// What is wrong.
    pub cause: String,
    /// How to put it right.
    pub remedy: String,
}

/// A place in a text, with what surrounds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
    /// The line, or a window of it if it is long.
    pub excerpt: String,
    /// The bytes of the excerpt that are at fault.
    pub mark: Range<usize>,
}

impl ReadError {
    /// A fault in `file` as a whole.
    pub fn new(file: &str, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        let cause = cause.into();
        let cause = abridge_end(&cause, LONGEST_CAUSE);
        Self { file: file.to_owned(), position: None, cause, remedy: remedy.into() }
    }

    /// Attributes `invalid` to the file or directory at `path` as a whole.
    pub(crate) fn from_invalid(path: &Path, invalid: Invalid) -> Self {
        Self::new(&path.display().to_string(), invalid.cause, invalid.remedy)
    }

    /// The file, with the line and column if the fault has them.
    pub fn location(&self) -> String {
        match &self.position {
            Some(at) => format!("{}:{}:{}", self.file, at.line, at.column),
            None => self.file.clone(),
        }
    }
}

impl Position {
    /// The position of the bytes `span` of `text`, as far as they lie on one line.
    pub(super) fn of(text: &str, span: Range<usize>) -> Self {
        let (before, rest) = text.split_at(span.start);
        let head = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        let rest = rest.split(['\n', '\r']).next().unwrap_or_default();
        let (marked, tail) = rest.split_at(span.len().min(rest.len()));
        let breaks = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        let column = head.chars().count() + 1;
        let head = abridge_start(head, CONTEXT);
        let marked = abridge_end(marked, CONTEXT);
        Self {
            line: breaks + 1,
            column,
            mark: head.len()..head.len() + marked.len(),
            excerpt: head + &marked + &abridge_end(tail, CONTEXT),
        }
    }
}

fn abridge_end(text: &str, kept: usize) -> String {
    text.char_indices().nth(kept).map_or(text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

fn abridge_start(text: &str, kept: usize) -> String {
    match text.char_indices().nth_back(kept) {
        Some((start, _)) => format!("...{}", &text[start..]),
        None => text.to_owned(),
    }
}
