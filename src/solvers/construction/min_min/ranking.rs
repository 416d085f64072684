//! Min-Min in O(*nm* log *n*), where each bin ranks the items once and for all (after Tabak,
//! Cambazoglu and Aykanat 2014).

use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use super::candidate::{Candidate, Kinds};
use crate::engine::{Bin, Effort, Meter, Move, State};

/// Assigns every item that finds room. Each bin has one candidate: its cheapest remaining item.
pub(super) fn run(
    mut kinds: Kinds,
    bins: usize,
    haste: f64,
    state: &mut impl State,
    meter: &mut Meter,
) {
    let rank = |to| meter.affords(kinds.len() as Effort).then(|| ranking(&kinds, to, haste, state));
    let Some(mut rankings) = (0..bins).map(rank).collect::<Option<Vec<_>>>() else { return };
    let mut candidates: BinaryHeap<_> =
        (0..bins).map(|to| Candidate { price: f64::NEG_INFINITY, kind: 0, to }).collect();
    while let Some(mut candidate) = candidates.peek_mut().filter(|_| meter.affords(2)) {
        let (to, ranking) = (candidate.to, &mut rankings[candidate.to]);
        let favourite = ranking.iter().enumerate().rev().find_map(|(at, &kind)| {
            let (kind, &item) = (kind as usize, kinds[kind as usize].last()?);
            let price = state.blend(item, to, haste);
            price.is_finite().then_some((at, item, Candidate { price, kind, to }))
        });
        let Some((at, item, fresh)) = favourite else {
            PeekMut::pop(candidate);
            continue;
        };
        ranking.truncate(at + 1);
        if fresh == *candidate {
            state.apply(Move { item, to });
            kinds[fresh.kind].pop();
        } else {
            *candidate = fresh;
        }
    }
}

/// The kinds by their price in a bin, the cheapest last.
fn ranking(kinds: &Kinds, to: Bin, haste: f64, state: &mut impl State) -> Vec<u32> {
    let candidate =
        |kind: usize| Candidate { price: state.blend(kinds[kind][0], to, haste), kind, to };
    let mut candidates: Vec<_> = (0..kinds.len()).map(candidate).collect();
    candidates.sort_unstable();
    candidates.iter().map(|candidate| candidate.kind as u32).collect()
}
