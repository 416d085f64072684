//! Tables that sort by any column.

use maud::{Markup, html};

use crate::report::printable;
use crate::report::units::grouped;

/// One cell of a table.
pub struct Cell {
    pub content: Markup,
    /// What a number sorts by. Other cells sort by their text.
    pub key: Option<f64>,
}

impl Cell {
    /// A user's words.
    pub fn text(text: &str) -> Self {
        Self { content: html! { div { (printable(text)) } }, key: None }
    }

    /// A number, as `text` writes it.
    pub fn keyed(text: &str, key: f64) -> Self {
        Self { content: html! { (text) }, key: Some(key) }
    }

    /// A number without its fraction.
    pub fn whole(value: f64) -> Self {
        Self::keyed(&grouped(value), value.round())
    }
}

/// A table whose rows are named by their first cell. The first row says which columns are numbers.
pub fn sortable(label: &str, headers: &[String], rows: &[Vec<Cell>]) -> Markup {
    let is_text = |column: usize| rows.first().is_none_or(|row| row[column].key.is_none());
    html! {
        div.scroll tabindex="0" role="group" aria-label=(label) {
            table {
                thead { tr {
                    @for (column, header) in headers.iter().enumerate() {
                        th.text[is_text(column)] scope="col" { button { (header) } }
                    }
                } }
                tbody {
                    @for row in rows {
                        tr {
                            @for (column, cell) in row.iter().enumerate() {
                                @let key = cell.key.map(|key| format!("{key:?}"));
                                @if column == 0 {
                                    th.text scope="row" data-key=[key] { (cell.content) }
                                } @else {
                                    td.text[key.is_none()] data-key=[key] { (cell.content) }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// A `table` under its title and note. Given a count of `hidden_rows`, it starts folded away.
pub fn titled(title: &str, note: &str, hidden_rows: Option<usize>, table: Markup) -> Markup {
    html! {
        details open[hidden_rows.is_none()] {
            summary { h3 { (title) } @if let Some(rows) = hidden_rows { span.note { (grouped(rows as f64)) " rows" } } }
            @if !note.is_empty() { p.note { (note) } }
            (table)
        }
    }
}
