//! Records which columns of a user's table are read, so that none is skipped silently.

use crate::import::notes::Notes;
use crate::io::ReadError;
use crate::io::table::{Column, Table, key};

/// Words that make a title close to a known name even among other words, since skipping such a
/// column makes a plan unsafe.
const SAFETY_WORDS: [&str; 9] = [
    "maintenance",
    "drain",
    "quarantine",
    "movable",
    "pinned",
    "locked",
    "affinity",
    "cluster",
    "always",
];

pub(super) struct ColumnReader<'a> {
    pub table: &'a Table,
    /// The keys of the titles that the user asked to skip.
    skipped_keys: Vec<String>,
    read_titles: Vec<&'a str>,
    /// The names of each column that was looked for, and whether the table has it.
    requests: Vec<(Vec<String>, bool)>,
}

impl<'a> ColumnReader<'a> {
    pub fn new(table: &'a Table, skipped_titles: &[String]) -> Self {
        let skipped_keys = skipped_titles.iter().map(|title| key(title)).collect();
        Self { table, skipped_keys, read_titles: Vec::new(), requests: Vec::new() }
    }

    /// The column with the first of `names` that the table has, or else a blank one.
    pub fn take_column(&mut self, names: &[&str]) -> Result<Column<'a>, ReadError> {
        let allowed = names.iter().copied().filter(|name| !self.skipped_keys.contains(&key(name)));
        let column = self.table.column(&Vec::from_iter(allowed))?;
        self.mark_read(column.title());
        self.requests.push((names.iter().map(|&name| name.to_owned()).collect(), column.exists()));
        Ok(column)
    }

    pub fn mark_read(&mut self, title: &'a str) {
        self.read_titles.push(title);
    }

    /// Whether the column with this `title` is neither read nor to be skipped.
    pub fn is_unread(&self, title: &str) -> bool {
        !self.read_titles.contains(&title) && !self.skipped_keys.contains(&key(title))
    }

    /// The columns that are neither read, nor another name of a known one, nor to be skipped.
    pub fn list_unknown(&self) -> Vec<Column<'a>> {
        let is_known = |title: &str| {
            let mut names = self.requests.iter().flat_map(|(names, _)| names);
            names.any(|name| key(name) == key(title))
        };
        let columns = self.table.columns().filter(|c| self.is_unread(c.title()));
        columns.filter(|column| !is_known(column.title())).collect()
    }

    /// Names the skipped columns in `left_out`, or refuses one that is close to a missing one.
    pub fn report_skipped(self, left_out: &mut Notes) -> Result<(), ReadError> {
        let missing = || {
            // A table may have any number of columns of rules.
            let is_open =
                |(names, exists): &&(Vec<String>, bool)| !exists || names[0].contains("affinity");
            self.requests.iter().filter(is_open).map(|(names, _)| names)
        };
        for title in self.list_unknown().iter().map(Column::title) {
            if let Some(names) = missing().find(|names| names.iter().any(|n| is_close(title, n))) {
                let cause =
                    format!("the column `{title}` is not known, and is close to `{}`", names[0]);
                let remedy =
                    format!("call it `{}`, or skip it with `--skip-column '{title}'`", names[0]);
                return Err(self.table.sheet().error(cause, remedy));
            }
        }
        let skipped = self.table.columns().map(|column| column.title());
        let skipped = skipped.filter(|title| !self.read_titles.contains(title));
        let skipped: Vec<_> = skipped.map(|title| format!("`{title}`")).collect();
        if !skipped.is_empty() {
            let file = self.table.sheet().name();
            left_out.add_sentence(format!(
                "Columns of {file} that are not read: {}.",
                skipped.join(", ")
            ));
        }
        Ok(())
    }
}

fn is_close(title: &str, name: &str) -> bool {
    let (title_key, name_key) = (key(title), key(name));
    let max_distance = match name_key.len() {
        ..5 => 0,
        5..10 => 1,
        _ => 2,
    };
    let shares_word = |word: &&str| name_key.contains(word) && title_key.contains(word);
    title_key.len().abs_diff(name_key.len()) <= max_distance
        && strsim::damerau_levenshtein(&title_key, &name_key) <= max_distance
        || title_key.strip_suffix('s') == Some(&name_key)
        || SAFETY_WORDS.iter().any(shares_word)
}
