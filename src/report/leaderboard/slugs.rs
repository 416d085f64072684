//! Identifiers of boards for file names and LaTeX labels.

use rustc_hash::FxHashSet;

use crate::leaderboard::Standings;

const MAX_SLUG_LENGTH: usize = 60;

/// A distinct identifier for each board, of lower-case ASCII letters, digits and hyphens.
pub(super) fn list_board_slugs(standings: &Standings) -> Vec<String> {
    let mut used = FxHashSet::default();
    let mut slugs = Vec::new();
    for board in &standings.boards {
        let words = board.name.split(|c: char| !c.is_ascii_alphanumeric());
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let mut stem = if words.is_empty() { "set".to_owned() } else { words.join("-") };
        stem.make_ascii_lowercase();
        stem.truncate(MAX_SLUG_LENGTH);
        let mut slug = stem.clone();
        let mut number = 1;
        while !used.insert(slug.clone()) {
            number += 1;
            slug = format!("{stem}-{number}");
        }
        slugs.push(slug);
    }
    slugs
}
