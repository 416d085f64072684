//! The part of a fleet that one step of the search rearranges.

use crate::engine::{Bin, Item, Move, State};
use crate::problems::placement::PlacementState;
use crate::solvers::common::best_solution::BestAssignment;

/// Some hosts, their VMs, and the first and the best assignment of these.
pub(super) struct Region {
    pub hosts: Vec<Bin>,
    pub vms: Vec<Item>,
    /// The host of each of `vms`, with the score of the whole fleet.
    pub first: BestAssignment,
    pub best: BestAssignment,
    /// The VMs of the whole fleet that are moved in `first`.
    pub first_move_count: usize,
}

impl Region {
    pub fn new(state: &PlacementState, hosts: Vec<Bin>) -> Self {
        let vms: Vec<_> = hosts.iter().flat_map(|&host| state.residents(host)).copied().collect();
        let assignment = vms.iter().map(|&vm| state.assignment()[vm]).collect();
        let first = BestAssignment::new(assignment, state.score());
        Self { hosts, vms, best: first.clone(), first, first_move_count: state.moved() }
    }

    /// Remembers the assignment if it is the best so far.
    #[inline]
    pub fn update_best(&mut self, state: &PlacementState) {
        if state.score() < self.best.score && state.is_within_budget() {
            self.best.update_with(state.score(), |hosts| {
                hosts
                    .iter_mut()
                    .zip(&self.vms)
                    .for_each(|(host, &vm)| *host = state.assignment()[vm]);
            });
        }
    }

    pub fn restore(&self, assignment: &BestAssignment, state: &mut PlacementState) {
        for (&item, &to) in self.vms.iter().zip(&assignment.solution) {
            if state.assignment()[item] != to {
                state.apply(Move { item, to });
            }
        }
    }
}
