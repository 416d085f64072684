//! A leaderboard as one offline web page.

use maud::{Markup, html};

use super::description::{Block, parse_blocks};
use super::figures::{figures, series};
use super::{Entry, Table, Topic, build_overview, entrants, tables};
use crate::leaderboard::{Board, Standings};
use crate::report::html::{Cell, Section, facts, page, sortable, titled};

/// The most rows that a table of detail shows before it is opened.
const SHORT: usize = 12;

/// A page with sortable tables and charts for each board. It needs no other file and no network.
pub fn html(all: &Standings) -> String {
    let section = |board: &Board| Section { title: board.name.clone(), body: body(all, board) };
    let mut sections: Vec<_> = all.boards.iter().map(section).collect();
    let everyone: Vec<_> = (0..all.entrants.len()).collect();
    if let Some(overview) = build_overview(all) {
        let body = html! { p.note { (overview.note) } (grid(all, &overview, &everyone)) };
        sections.insert(0, Section { title: overview.caption, body });
    }
    let who = entrants(all);
    sections.push(Section { body: grid(all, &who, &everyone), title: who.caption });
    let lead = html! {
        @for block in parse_blocks(&all.description) {
            @match block {
                Block::Paragraph(text) => p { (text) },
                Block::Code(lines) => pre style="overflow-x:auto" { (lines.join("\n")) },
            }
        }
        (facts(&all.method))
    };
    page("Leaderboard", &all.title, lead, &sections)
}

/// The tables that sum a board up, then its charts, then the detail.
fn body(all: &Standings, board: &Board) -> Markup {
    let ranked: Vec<_> = board.standings.iter().map(|standing| standing.entrant).collect();
    let matched: Vec<_> = board.matchings.iter().map(|matching| matching.entrant).collect();
    let show = |table: &Table| {
        let keyed: &[usize] = match table.topic {
            Topic::Standings => &ranked,
            Topic::Matching => &matched,
            _ => &[],
        };
        let hidden = Some(table.rows.len()).filter(|&rows| rows > SHORT && keyed.is_empty());
        titled(&table.caption, &table.note, hidden, grid(all, table, keyed))
    };
    let (summary, detail): (Vec<_>, Vec<_>) = tables(all, board)
        .into_iter()
        .partition(|table| matches!(table.topic, Topic::Standings | Topic::Matching));
    html! {
        @for table in &summary { (show(table)) }
        div.figures { (figures(all, board)) }
        @for table in &detail { (show(table)) }
    }
}

/// `table`, with the charts' key for each of the `keyed` entrants at the head of its row.
fn grid(all: &Standings, table: &Table, keyed: &[usize]) -> Markup {
    let mut rows: Vec<Vec<Cell>> =
        table.rows.iter().map(|row| row.iter().map(cell).collect()).collect();
    for (row, &entrant) in rows.iter_mut().zip(keyed) {
        row[0].content = series(all, entrant).key();
    }
    sortable(&table.caption, &table.headers, &rows)
}

fn cell(entry: &Entry) -> Cell {
    let text = html! { @if entry.strong { strong { (entry.text) } } @else { (entry.text) } };
    Cell {
        content: if entry.key.is_some() {
            text
        } else {
            html! { div { (text) } }
        },
        key: entry.key,
    }
}
