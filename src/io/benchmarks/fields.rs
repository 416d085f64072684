//! The numbers of a plain-text benchmark file, one after another.

use crate::engine::parallel;
use crate::io::{ReadError, Source};
use crate::problems::Invalid;

/// The least bytes that one thread parses at a time.
const CHUNK_BYTES: usize = 1 << 18;

/// A stretch of a source that is read from its start.
pub(super) struct Fields<'a> {
    source: &'a Source,
    rest: &'a str,
    /// What the stretch is, for messages.
    whole: &'static str,
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == ',' || c == ';'
}

impl<'a> Fields<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, rest: source.text(), whole: "file" }
    }

    /// Splits off the next line that holds anything, which should be `what`.
    pub fn line(&mut self, what: &str) -> Result<Self, ReadError> {
        let rest = self.take(what, |c| c == '\n' || c == '\r')?;
        Ok(Self { source: self.source, rest, whole: "line" })
    }

    /// The next field, as the quantity `what`.
    pub fn quantity(&mut self, what: &str) -> Result<f64, ReadError> {
        self.number(what, Invalid::unless_quantity)
    }

    /// The next `count` fields, as quantities `what`. Whole chunks are parsed in parallel, and the
    /// fields from the first invalid or surplus chunk on are parsed in order.
    pub fn read_quantities(&mut self, what: &str, count: usize) -> Result<Vec<f64>, ReadError> {
        let chunks = self.split_chunks();
        let parsed = parallel::filter_map_indices(chunks.len(), &|index| {
            let mut chunk = Self { rest: chunks[index], ..*self };
            let values = std::iter::from_fn(|| (!chunk.is_empty()).then(|| chunk.quantity(what)));
            Some(values.collect::<Result<Vec<_>, _>>())
        });
        let mut values = Vec::new();
        for (chunk, chunk_values) in chunks.iter().zip(parsed) {
            match chunk_values {
                Ok(chunk_values) if values.len() + chunk_values.len() <= count => {
                    values.extend(chunk_values);
                    self.rest = &self.rest[chunk.len()..];
                }
                _ => break,
            }
        }
        for _ in values.len()..count {
            values.push(self.quantity(what)?);
        }
        Ok(values)
    }

    /// Consecutive slices of at least `CHUNK_BYTES` that end before a space, a tab or a line break.
    fn split_chunks(&self) -> Vec<&'a str> {
        let mut rest = self.rest;
        let split_next = || {
            let mut tail = rest.as_bytes().get(CHUNK_BYTES..)?.iter();
            let chunk;
            (chunk, rest) = rest.split_at(CHUNK_BYTES + tail.position(u8::is_ascii_whitespace)?);
            Some(chunk)
        };
        std::iter::from_fn(split_next).collect()
    }

    /// The next field, as the count `what` of at most `limit`.
    pub fn count(&mut self, what: &str, limit: usize) -> Result<usize, ReadError> {
        let check = |value: f64| match Invalid::unless_quantity(value) {
            Ok(()) if value.fract() != 0.0 => {
                Err(Invalid::new("this is a fraction", "give a whole number"))
            }
            checked => checked.and(Invalid::unless_within(value as usize, limit, "of them")),
        };
        self.number(what, check).map(|value| value as usize)
    }

    /// Whether no field is left.
    pub fn is_empty(&self) -> bool {
        self.rest.chars().all(is_separator)
    }

    /// The number of fields that are left.
    pub fn left(&self) -> usize {
        self.rest.split(is_separator).filter(|field| !field.is_empty()).count()
    }

    /// Refuses any further field, with the `remedy` for one.
    pub fn end(mut self, remedy: &str) -> Result<(), ReadError> {
        if self.is_empty() {
            return Ok(());
        }
        let span = self.source.span_of(self.take("", is_separator)?);
        Err(self.source.error(span, format!("the {} should end before this", self.whole), remedy))
    }

    fn number(
        &mut self,
        what: &str,
        check: impl Fn(f64) -> Result<(), Invalid>,
    ) -> Result<f64, ReadError> {
        let field = self.take(what, is_separator)?;
        let not_a_number = |_| {
            Invalid::new(
                format!("`{field}` is not a number"),
                "give digits only, and no heading or comment",
            )
        };
        let value = field.trim_matches('"').parse().map_err(not_a_number);
        value.and_then(|value| check(value).map(|()| value)).map_err(|invalid| {
            let cause = format!("{what}: {}", invalid.cause);
            self.source.error(self.source.span_of(field), cause, invalid.remedy)
        })
    }

    fn take(&mut self, what: &str, ends: impl Fn(char) -> bool) -> Result<&'a str, ReadError> {
        let rest = self.rest.trim_start_matches(is_separator);
        if rest.is_empty() {
            let at = self.source.span_of(self.rest).start;
            let cause = format!("the {} ends where {what} should be", self.whole);
            let remedy = "it may be cut off: add what is missing, or correct the count before it";
            return Err(self.source.error(at..at, cause, remedy));
        }
        let field;
        (field, self.rest) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
        Ok(field)
    }
}

/// Items and bins are named by their place in the file, from 0.
pub(super) fn numbered<T>(
    rows: impl IntoIterator<Item = (T, usize)>,
) -> impl Iterator<Item = (String, T)>
where
    T: Clone,
{
    let copies = rows.into_iter().flat_map(|(row, copies)| std::iter::repeat_n(row, copies));
    copies.enumerate().map(|(index, row)| (index.to_string(), row))
}
