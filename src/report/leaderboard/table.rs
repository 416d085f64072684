//! A table in no format yet, and how its numbers are written.

use crate::leaderboard::Standings;
use crate::report::printable;
use crate::report::text::{significant, trimmed};

/// A table whose every text is plain, so that each format escapes all of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// What it is about.
    pub topic: Topic,
    /// Its short title.
    pub caption: String,
    /// How to read it, in sentences.
    pub note: String,
    /// The columns' titles.
    pub headers: Vec<String>,
    /// The rows, each with an entry for each header.
    pub rows: Vec<Vec<Entry>>,
}

/// What a table is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// Who took part.
    Entrants,
    /// Every entrant on every set.
    Overview,
    /// The entrants by rank.
    Standings,
    /// How soon the outside entrants were matched.
    Matching,
    /// The tests of each pair.
    Pairs,
    /// The result on each instance.
    Instances,
    /// Each entrant's statistics over the seeds on each instance.
    Seeds,
}

/// One cell of a table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// What is shown.
    pub text: String,
    /// What a number sorts by. It is always finite, and greatest for a missing number.
    pub key: Option<f64>,
    /// Whether it stands out as the best or as significant.
    pub strong: bool,
}

impl Table {
    /// Appends a column with one of `entries` for each row.
    pub fn push_column(&mut self, header: &str, entries: impl Iterator<Item = Entry>) {
        self.headers.push(header.to_owned());
        for (row, entry) in self.rows.iter_mut().zip(entries) {
            row.push(entry);
        }
    }

    /// Whether a column holds numbers, which align to the right.
    pub fn is_numeric(&self, column: usize) -> bool {
        self.rows.first().and_then(|row| row.get(column)).is_some_and(|entry| entry.key.is_some())
    }

    /// Parts with at most `max_count` columns of entrants or sets, each after the leading columns.
    pub fn split_columns(&self, max_count: usize) -> Vec<Self> {
        let leading_count = match self.topic {
            Topic::Overview => 1,
            Topic::Instances => 4,
            _ => return vec![self.clone()],
        };
        let columns: Vec<_> = (leading_count..self.headers.len()).collect();
        let part_count = columns.len().div_ceil(max_count).max(1);
        let build_part = |chunk: &[usize]| {
            let indices = || (0..leading_count).chain(chunk.iter().copied());
            let select_cells =
                |row: &Vec<Entry>| indices().map(|index| row[index].clone()).collect();
            Self {
                topic: self.topic,
                caption: self.caption.clone(),
                note: self.note.clone(),
                headers: indices().map(|index| self.headers[index].clone()).collect(),
                rows: self.rows.iter().map(select_cells).collect(),
            }
        };
        columns.chunks(columns.len().div_ceil(part_count).max(1)).map(build_part).collect()
    }
}

impl Entry {
    pub(super) fn text(text: &str) -> Self {
        Self { text: printable(text), ..Self::default() }
    }

    pub(super) fn keyed(key: f64, text: String) -> Self {
        Self { text, key: Some(key.clamp(f64::MIN, f64::MAX)), strong: false }
    }

    pub(super) fn number(value: Option<f64>, write: impl Fn(f64) -> String) -> Self {
        Self::keyed(value.unwrap_or(f64::MAX), value.map_or_else(|| "-".to_owned(), write))
    }

    pub(super) fn count(count: usize) -> Self {
        Self::keyed(count as f64, count.to_string())
    }

    pub(super) fn share(part: usize, whole: usize) -> Self {
        // Rounded down, so that 100% means all.
        let percent = 100 * part / whole.max(1);
        Self::keyed(part as f64 / whole.max(1) as f64, format!("{percent}% ({part}/{whole})"))
    }

    pub(super) fn strong_if(self, strong: bool) -> Self {
        Self { strong, ..self }
    }

    pub(super) fn with_suffix(self, suffix: &str) -> Self {
        Self { text: self.text + suffix, ..self }
    }

    /// The same mean, noting the `failure_count` runs that it omits.
    pub(super) fn with_failures(self, has_value: bool, failure_count: usize) -> Self {
        match (has_value, failure_count) {
            (_, 0) => self,
            (false, _) => Self { text: "failed".to_owned(), ..self },
            (true, _) => self.with_suffix(&format!(" ({failure_count} failed)")),
        }
    }
}

pub(super) fn headers(titles: &[&str]) -> Vec<String> {
    titles.iter().map(|&title| title.to_owned()).collect()
}

pub(super) fn name(all: &Standings, entrant: usize) -> &str {
    all.entrants.get(entrant).map_or("", |(name, _)| name)
}

/// Seven digits tell apart answers that lie a millionth from each other.
pub(super) fn objective(value: f64) -> String {
    trimmed(value, 7)
}

pub(super) fn gap(share: f64) -> String {
    // A negative gap that rounds to zero has no sign.
    let percent = 100.0 * share;
    format!("{:.3}%", if percent.abs() < 0.000_5 { 0.0 } else { percent })
}

pub(super) fn duration(seconds: f64) -> String {
    match seconds {
        f64::INFINITY => "never".to_owned(),
        ..0.000_01 => "<0.01 ms".to_owned(),
        ..0.001 => format!("{:.2} ms", 1000.0 * seconds),
        ..0.9995 => format!("{} ms", significant(1000.0 * seconds, 3)),
        _ => format!("{} s", significant(seconds, 3)),
    }
}

pub(super) fn probability(p: f64) -> String {
    if p < 0.0001 { "<0.0001".to_owned() } else { format!("{p:.4}") }
}
