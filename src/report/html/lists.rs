//! Headline figures, and lists of any length.

use maud::{Markup, html};

use super::{Cell, sortable, titled};
use crate::report::printable;
use crate::report::units::grouped;

/// The most rows of a table that starts open, the most of any table, and the most sentences.
const OPEN: usize = 12;
const ROWS: usize = 5_000;
const SENTENCES: usize = 100;

/// A figure in large type, between its label and a note.
pub struct Headline {
    pub label: String,
    pub value: String,
    pub note: String,
}

/// A row of cards.
pub fn headlines(all: &[Headline]) -> Markup {
    html! {
        dl.headlines {
            @for Headline { label, value, note } in all {
                div { dt { (label) } dd.value { (value) } dd.note { (note) } }
            }
        }
    }
}

/// A sortable table of `count` rows. It is folded if long, and cut short if very long.
pub fn listing(
    title: &str,
    headers: &[String],
    count: usize,
    rows: impl Iterator<Item = Vec<Cell>>,
) -> Markup {
    let note = (count > ROWS).then(|| format!("The first {} are listed.", grouped(ROWS as f64)));
    let table = sortable(title, headers, &rows.take(ROWS).collect::<Vec<_>>());
    titled(title, &note.unwrap_or_default(), (count > OPEN).then_some(count), table)
}

/// Sentences under a title, or nothing if there are none.
pub fn sentences(title: &str, all: &[String]) -> Markup {
    html! {
        @if !all.is_empty() {
            div.sentences {
                h3 { (title) }
                ul {
                    @for sentence in all.iter().take(SENTENCES) { li { (printable(sentence)) } }
                    @if all.len() > SENTENCES { li { "and " (all.len() - SENTENCES) " more" } }
                }
            }
        }
    }
}
