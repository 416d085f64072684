//! Selects the levels at which ties are merged.

use std::cmp::Reverse;

use crate::math::SharedSort;
use crate::problems::placement::Level;
use crate::problems::placement::constraints::ConstraintSet;

/// The levels with ties whose domains nest, the finest first. Of two levels that cross, the
/// `preferred_level` is selected, or else the one with more tied VMs.
pub(super) fn select_nested_levels(
    set: &ConstraintSet,
    preferred_level: Option<usize>,
) -> Vec<usize> {
    let mut tied_counts = vec![0; set.levels.len()];
    for constraint in &set.constraints {
        if let Some(level) = constraint.get_colocation_level() {
            tied_counts[level] += constraint.vms.len();
        }
    }
    let mut candidates: Vec<_> = (0..set.levels.len()).filter(|&at| tied_counts[at] > 0).collect();
    candidates
        .sort_by_composite(|&level| (Some(level) != preferred_level, Reverse(tied_counts[level])));
    let mut selected: Vec<usize> = Vec::new();
    for index in candidates {
        let level = &set.levels[index];
        let nests = |&other: &usize| {
            is_refinement(level, &set.levels[other]) || is_refinement(&set.levels[other], level)
        };
        if selected.iter().all(nests) {
            selected.push(index);
        }
    }
    selected.sort_by_composite(|&level| Reverse(set.levels[level].domains.len()));
    selected
}

/// Whether each domain of `fine` lies within one domain of `coarse`.
pub(crate) fn is_refinement(fine: &Level, coarse: &Level) -> bool {
    fine.domains.iter().all(|hosts| {
        hosts.windows(2).all(|pair| coarse.domain_of[pair[0]] == coarse.domain_of[pair[1]])
    })
}
