//! Keeps the VMs on one side of a large `avoid` rule in few domains during a construction.
//!
//! Spread evenly, the first side would close every domain to the second, and single moves cannot
//! undo that.

use rustc_hash::FxHashMap;

use super::host_pool::{EAGER_OPENING_PENALTY, append_window};
use super::insertion::{InsertionCost, WINDOW_LENGTH};
use super::state::RepairState;
use crate::engine::{Bin, Random, UNASSIGNED};
use crate::problems::placement::ConstraintKind;
use crate::problems::placement::presolve::UnitIndex;

/// A smaller rule, or one with fewer VMs than domains, closes too few domains to matter.
const MIN_VM_COUNT: usize = 16;

/// For a constraint and a role, the host of the last root that was inserted.
pub(super) type LastHosts = FxHashMap<(usize, usize), Bin>;

impl RepairState<'_> {
    /// The index of the largest constraint for which `root` should cluster, its role and the level.
    fn find_clustering(&self, root: UnitIndex) -> Option<((usize, usize), usize)> {
        let problem = self.problem;
        let vm = self.units.units[root].vms[0];
        let clusterings = problem.constraints_of(vm).iter().filter_map(|&index| {
            let constraint = &problem.constraints()[index];
            let level = constraint.requirement.get_clustering_level()?;
            let domain_count = problem.levels()[level].domains.len();
            (constraint.vms.len() > domain_count.max(MIN_VM_COUNT))
                .then(|| ((index, constraint.requirement.get_role(vm)), level))
        });
        clusterings.max_by_key(|&((index, _), _)| problem.constraints()[index].vms.len())
    }

    /// Runs `complete` on `root`, after it has tried to insert an unassigned leaf without violation in
    /// the domain of the last one on its side.
    pub fn complete_clustered(
        &mut self,
        root: UnitIndex,
        last_hosts: &mut LastHosts,
        random: &mut Random,
        complete: impl FnOnce(&mut Self, &mut Random) -> bool,
    ) -> bool {
        let is_unassigned_leaf = self.host_of.get(root) == Some(&UNASSIGNED);
        let Some((side, level)) = is_unassigned_leaf.then(|| self.find_clustering(root)).flatten()
        else {
            return complete(self, random);
        };
        let level = &self.problem.levels()[level];
        let mut hosts = Vec::new();
        if let Some(&host) = last_hosts.get(&side) {
            append_window(&level.domains[level.domain_of[host]], WINDOW_LENGTH, &mut hosts, random);
        }
        let bound = InsertionCost::create_bound(EAGER_OPENING_PENALTY);
        let is_complete = self.insert_leaf(root, &hosts, bound).is_some() || complete(self, random);
        if is_complete {
            last_hosts.insert(side, self.host_of[root]);
        }
        is_complete
    }
}
