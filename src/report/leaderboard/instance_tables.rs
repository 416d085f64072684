//! The tables of a board's results on each instance.

use super::caveats::{append_footnotes, format_marks};
use super::table::{Entry, Table, Topic, headers, name, objective, probability};
use crate::leaderboard::{Board, Caveats, Cell, Row, SIGNIFICANCE_LEVEL, Standings};
use crate::report::printable;
use crate::report::text::trimmed;

/// The mean objectives, with a column for each entrant.
pub(super) fn build_mean_table(all: &Standings, board: &Board) -> Table {
    let build_row = |row: &Row| {
        let names = [&row.instance, &row.unit].map(|text| Entry::text(text));
        let values = [row.bound, row.best_known].map(|value| Entry::number(value, objective));
        names.into_iter().chain(values).chain(row.cells.iter().map(format_mean)).collect()
    };
    let mut headers = headers(&["Instance", "Unit", "Bound", "Best known"]);
    headers.extend(board.standings.iter().map(|standing| printable(name(all, standing.entrant))));
    let note = "The mean objective over the seeds, with the best in bold.";
    Table {
        topic: Topic::Instances,
        caption: "Instances".to_owned(),
        note: append_footnotes(note, list_caveats(board)),
        headers,
        rows: board.rows.iter().map(build_row).collect(),
    }
}

/// A row for each instance and entrant, or none if no entrant ran with several seeds.
pub(super) fn build_seed_table(all: &Standings, board: &Board) -> Table {
    let has_seeds = board.rows.iter().flat_map(|row| &row.cells).any(|cell| cell.runs > 1);
    let mut rows = Vec::new();
    for row in board.rows.iter().filter(|_| has_seeds) {
        let cells = row.cells.iter().zip(&board.standings).filter(|(cell, _)| cell.runs > 0);
        for (cell, standing) in cells {
            let is_significant = cell.p_against_best.is_some_and(|p| p < SIGNIFICANCE_LEVEL);
            rows.push(vec![
                Entry::text(&row.instance),
                Entry::text(name(all, standing.entrant)),
                format_mean(cell),
                Entry::number(cell.standard_deviation, |value| trimmed(value, 3)),
                Entry::number(cell.best, objective),
                Entry::number(cell.p_against_best, probability).strong_if(is_significant),
            ]);
        }
    }
    let note = "The mean, sample standard deviation and best of the objective over the seeds. The \
                p-value is that of the two-sided Mann-Whitney test against the entrant with the \
                best mean, without correction; those under 0.05 are bold.";
    Table {
        topic: Topic::Seeds,
        caption: "Results over seeds".to_owned(),
        note: append_footnotes(note, list_caveats(board)),
        headers: headers(&["Instance", "Entrant", "Mean", "Std. dev.", "Best", "p-value"]),
        rows,
    }
}

fn format_mean(cell: &Cell) -> Entry {
    let entry = Entry::number(cell.mean, objective).strong_if(cell.is_best);
    entry.with_failures(cell.mean.is_some(), cell.failures).with_suffix(&format_marks(cell.caveats))
}

fn list_caveats(board: &Board) -> impl Iterator<Item = Caveats> + Clone {
    board.rows.iter().flat_map(|row| &row.cells).map(|cell| cell.caveats)
}
