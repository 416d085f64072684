//! The footnote marks of runs that have a caveat.

use crate::leaderboard::{Caveats, Standing};

/// The mark, the short label and the footnote of each kind of caveat.
const KINDS: [(char, &str, &str); 3] = [
    ('§', "start not improved", "Includes runs that returned their heuristic start."),
    ('†', "no evaluation count", "Includes runs that reported no evaluation count."),
    ('‡', "over the evaluation budget", "Includes runs that exceeded the evaluation budget."),
];

fn list_counts(caveats: Caveats) -> [usize; KINDS.len()] {
    [caveats.returned_start, caveats.unreported_evaluations, caveats.excess_evaluations]
}

/// The marks to append to a figure, after a space, or nothing.
pub(super) fn format_marks(caveats: Caveats) -> String {
    let present = KINDS.iter().zip(list_counts(caveats)).filter(|(_, count)| *count > 0);
    let marks: String = present.map(|(kind, _)| kind.0).collect();
    if marks.is_empty() { marks } else { format!(" {marks}") }
}

/// One phrase for each kind of caveat that `standing` has, with its count of runs.
pub(super) fn describe_caveats(standing: &Standing) -> Vec<String> {
    let present = KINDS.iter().zip(list_counts(standing.caveats)).filter(|(_, count)| *count > 0);
    let phrases = present
        .map(|((mark, label, _), count)| format!("{mark} {label} in {count}/{}", standing.runs));
    phrases.collect()
}

/// The footnote of each mark that any of `all` has.
pub(super) fn list_footnotes(all: impl Iterator<Item = Caveats> + Clone) -> Vec<String> {
    let is_used = |&index: &usize| all.clone().any(|caveats| list_counts(caveats)[index] > 0);
    let used = (0..KINDS.len()).filter(is_used).map(|index| KINDS[index]);
    used.map(|(mark, _, footnote)| format!("{mark} {footnote}")).collect()
}

/// `note`, followed by the footnotes of `all`.
pub(super) fn append_footnotes(note: &str, all: impl Iterator<Item = Caveats> + Clone) -> String {
    list_footnotes(all).iter().fold(note.to_owned(), |note, footnote| note + " " + footnote)
}
