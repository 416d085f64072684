//! Classifies a column of a table of traces by its title and its values.

use super::summary::parse_sample;
use super::time_column::is_time_text;
use super::time_unit::{RECENT_UNIX_SECONDS, TimeUnit};
use crate::io::table::is_summary_label;
use crate::io::table::{Column, Row, key};

/// What the title of a time column starts with. A prefix comes after the words that extend it.
const TIME_PREFIXES: &str = "timestamp datetime time date";
/// Further words of such a title. Alone, each may also be the name of a VM.
const TIME_WORDS: &str = "elapsed epoch unix posix offset relative sample start since utc gmt \
    local iso in zeitstempel zeit datum heure temps fecha hora tiempo ts t";
const INDEX_TITLES: &str = "tick timetick step timestep sample timesample index timeindex idx \
    no nr num number row rowid rowno rownum rownumber line id seq sequence interval period slot \
    timeslot iteration level0";
const CALENDAR_TITLES: &str = "year month week weekday day";
const VM_ID_TITLES: &str = "vmid vmname vmuuid uuid instanceid guestid machineid serverid";
/// Titles of a column of VM names that may also be the name of one VM.
const AMBIGUOUS_VM_ID_TITLES: &str =
    "vm name guest instance machine server virtualmachine entity domain hostname";
/// The rows from which a first column of consecutive integers is an index under any title.
const MIN_INDEX_ROWS: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ColumnRole {
    /// The samples of one VM.
    Samples,
    /// The time of each row, in the unit that the title names.
    Time(Option<TimeUnit>),
    /// The number of each row.
    Index,
    /// The VM that each row belongs to.
    VmId,
    /// A statistic of the other columns.
    Summary,
    /// Words, such as comments.
    Text,
}

impl ColumnRole {
    /// The role of `column`, judged by `rows`, of which there is at least one.
    pub fn classify<'a>(column: &'a Column<'a>, rows: &[Row<'a>], is_first: bool) -> Self {
        let title = key(column.title());
        let is_listed = |titles: &str| titles.split(' ').any(|entry| entry == title);
        let values = || rows.iter().map(|&row| parse_sample(column.at(row)));
        let is_rising = || rows.len() > 1 && values().is_sorted_by(|a, b| a < b);
        let has_no_samples = || values().any(|value| value.is_none_or(|value| value > 100.0));
        let is_counter = |start: u32| values().zip(start..).all(|(it, n)| it == Some(n.into()));
        let is_unix_time = || values().all(|value| value >= Some(RECENT_UNIX_SECONDS.start));
        let is_time = |time: &TimeTitle| match time.unit {
            None if is_listed(INDEX_TITLES) => false,
            _ => time.is_certain || is_rising() || is_unix_time(),
        };
        let is_index = || {
            column.title() == "#"
                || title.starts_with("unnamed0")
                || is_listed(INDEX_TITLES) && (is_rising() || has_no_samples())
                || is_listed(CALENDAR_TITLES) && (values().is_sorted() || has_no_samples())
                || is_first && rows.len() >= MIN_INDEX_ROWS && (is_counter(0) || is_counter(1))
        };
        if let Some(time) = parse_time_title(&title).filter(is_time) {
            Self::Time(time.unit)
        } else if is_time_text(column.text(rows[0])) {
            Self::Time(None)
        } else if is_listed(VM_ID_TITLES)
            || is_listed(AMBIGUOUS_VM_ID_TITLES) && values().all(|value| value.is_none())
        {
            Self::VmId
        } else if is_index() {
            Self::Index
        } else if is_summary_label(column.title()) {
            Self::Summary
        } else if contains_only_words(column, rows) {
            Self::Text
        } else {
            Self::Samples
        }
    }
}

/// Whether `column` has no number. Signs for a failed measurement do not make it a text column.
fn contains_only_words<'a>(column: &'a Column<'a>, rows: &[Row<'a>]) -> bool {
    let mut cells = rows.iter().map(|&row| column.at(row)).filter(|cell| !cell.is_blank());
    let is_word =
        |text: &str| text.starts_with(char::is_alphabetic) && text.parse::<f64>().is_err();
    cells.clone().next().is_some() && cells.all(|cell| is_word(cell.text()))
}

struct TimeTitle {
    unit: Option<TimeUnit>,
    /// Whether the title cannot be the name of a VM.
    is_certain: bool,
}

/// Parses a `title` of time words and an optional final unit, such as `elapsedtimems`.
fn parse_time_title(title: &str) -> Option<TimeTitle> {
    let strip_word =
        |words: &str, text| words.split(' ').find_map(|it| str::strip_prefix(text, it));
    let mut is_certain =
        title == "t" || ["second", "minute", "hour"].iter().any(|it| title.contains(it));
    let mut rest = title;
    loop {
        let unit = TimeUnit::parse(rest);
        if unit.is_some() || rest.is_empty() {
            // A bare symbol, such as `d` or `min`, is too short to be taken for a unit.
            let is_time = rest != title || title.len() > 3 || ["ms", "sec", "day"].contains(&title);
            return is_time.then_some(TimeTitle { unit, is_certain });
        }
        let after_prefix = strip_word(TIME_PREFIXES, rest);
        is_certain |= after_prefix.is_some();
        rest = after_prefix.or_else(|| strip_word(TIME_WORDS, rest))?;
    }
}
