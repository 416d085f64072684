//! What the proofs that rules cannot hold have in common.

use super::shortage::MAX_REASONS;
use crate::engine::{Bin, Effort, Item, Meter};
use crate::problems::first_few_between;
use crate::problems::placement::{Constraint, Placement};

/// Whether `vm` may go on `host` when that is empty. Once `meter` has run out it always may, so that
/// running out proves nothing.
pub(super) fn is_eligible(problem: &Placement, vm: Item, host: Bin, meter: &mut Meter) -> bool {
    let is_restricted = problem.constraint_set.is_restricted(vm);
    let indices = if is_restricted { problem.constraints_of(vm) } else { &[] };
    !meter.spend((1 + indices.len() / 4 + problem.dimensions.len() / 8) as Effort)
        || problem.host_type(host).admits(problem.shape(vm))
            && indices.iter().all(|&index| problem.constraints()[index].allows(host))
}

/// The indices of the constraints on `vms` that pass `filter`, in order.
pub(super) fn list_constraints(
    problem: &Placement,
    vms: &[Item],
    filter: impl Fn(&Constraint) -> bool,
) -> Vec<usize> {
    let mut indices: Vec<_> =
        vms.iter().flat_map(|&vm| problem.constraints_of(vm)).copied().collect();
    indices.retain(|&index| filter(&problem.constraints()[index]));
    indices.sort_unstable();
    indices.dedup();
    indices
}

/// The names of the first few constraints with these `indices`.
pub(super) fn name_constraints(problem: &Placement, indices: &[usize]) -> String {
    let names = indices.iter().map(|&index| problem.constraints()[index].name.as_str());
    first_few_between(names, MAX_REASONS, " and ")
}

pub(super) fn is_tie(constraint: &Constraint) -> bool {
    constraint.get_colocation_level().is_some()
}
