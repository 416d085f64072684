//! The VMs that leave a host in one move.

use smallvec::SmallVec;

use crate::engine::{Item, Problem, State};
use crate::problems::placement::PlacementState;

pub(super) type Parcel = SmallVec<[Item; 2]>;

/// Adds `vm` to a parcel, with the VMs beside it that must share its host.
#[inline]
pub(super) fn bundle(parcel: &mut Parcel, state: &PlacementState, vm: Item) {
    if parcel.contains(&vm) {
        return;
    }
    parcel.push(vm);
    let problem = state.problem();
    for &rule in problem.constraints_of(vm) {
        let constraint = &problem.constraints()[rule];
        let Some(level) = constraint.get_colocation_level() else { continue };
        if problem.levels()[level].domains.len() == problem.bins() {
            for &mate in state.residents(state.assignment()[vm]) {
                if problem.constraints_of(mate).contains(&rule) && !parcel.contains(&mate) {
                    parcel.push(mate);
                }
            }
        }
    }
}
