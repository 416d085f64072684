//! The table of every entrant on every set.

use super::caveats::{append_footnotes, format_marks};
use super::table::{Entry, Table, Topic, gap, name};
use crate::leaderboard::{Board, Standings};
use crate::report::printable;

/// Each entrant's mean gap on each set, if there are several sets.
pub fn build_overview(all: &Standings) -> Option<Table> {
    let sets: Vec<_> = all.boards.iter().filter(|board| !board.rows.is_empty()).collect();
    let build_row = |entrant| {
        let gaps = sets.iter().map(|board| format_gap(board, entrant));
        std::iter::once(Entry::text(name(all, entrant))).chain(gaps).collect()
    };
    let set_names = sets.iter().map(|board| printable(&board.name));
    let caveats = sets.iter().flat_map(|board| &board.standings).map(|standing| standing.caveats);
    let note = "The mean gap to the best known value on each set, with the best mean rank in bold. \
                A dash means that the entrant was not compared on the set.";
    (sets.len() > 1).then(|| Table {
        topic: Topic::Overview,
        caption: "Overview".to_owned(),
        note: append_footnotes(note, caveats),
        headers: std::iter::once("Entrant".to_owned()).chain(set_names).collect(),
        rows: (0..all.entrants.len()).map(build_row).collect(),
    })
}

fn format_gap(board: &Board, entrant: usize) -> Entry {
    let Some(standing) = board.standings.iter().find(|standing| standing.entrant == entrant) else {
        return Entry::number(None, gap);
    };
    let mean = standing.gap_to_best.as_ref().map(|spread| spread.mean);
    Entry::number(mean, gap)
        .strong_if(mean.is_some() && standing.mean_rank == board.standings[0].mean_rank)
        .with_failures(mean.is_some(), standing.failures)
        .with_suffix(&format_marks(standing.caveats))
}
