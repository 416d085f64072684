//! Restricts a set of constraints to one subproblem.

use super::allowed_hosts::AllowedHosts;
use super::constraint::Constraint;
use super::kind::{ConstraintKind, HostMap};
use super::level::Level;
use super::requirement::Requirement;
use super::set::ConstraintSet;
use crate::engine::{Bin, Item, UNASSIGNED};
use crate::problems::placement::indexing::renumber_keys;

impl ConstraintSet {
    /// The constraints on the subproblem that has these `vms` and `hosts`, and starts from the
    /// local `assignment`. `is_uncut[level]` says whether each domain lies in one subproblem.
    pub fn restrict(
        &self,
        vms: &[Item],
        hosts: &[Bin],
        host_map: HostMap,
        assignment: &[Bin],
        is_uncut: &[bool],
    ) -> Self {
        let restrict_level = |level: &Level| {
            let (_, domain_of) = renumber_keys(hosts.iter().map(|&host| level.domain_of[host]));
            Level::new(&level.name, domain_of)
        };
        let levels: Vec<_> = self.levels.iter().map(restrict_level).collect();
        let mut constraints = Vec::new();
        let mut fixed_domains = Vec::new();
        for (index, local_vms) in self.group_by_constraint(vms) {
            let constraint = &self.constraints[index];
            let is_split = local_vms.len() < constraint.vms.len();
            if is_split && let Some(level) = constraint.requirement.get_coupling_level(is_uncut) {
                let find_domain =
                    |&vm: &Item| Some(((level, *levels[level].domain_of.get(assignment[vm])?), vm));
                fixed_domains.extend(local_vms.iter().filter_map(find_domain));
            }
            let is_scaled = is_split && local_vms.iter().all(|&vm| assignment[vm] == UNASSIGNED);
            let requirement = is_scaled
                .then(|| constraint.requirement.scale_down(local_vms.len(), &levels))
                .flatten()
                .unwrap_or_else(|| constraint.requirement.restrict(vms, host_map));
            constraints.push(Constraint::new(local_vms, requirement, String::new()));
        }
        // Other subproblems cannot violate a constraint whose VMs here keep their domains.
        fixed_domains.sort_unstable();
        fixed_domains.dedup();
        for members in fixed_domains.chunk_by(|a, b| a.0 == b.0) {
            let (level, domain) = members[0].0;
            let allowed =
                AllowedHosts { listed: levels[level].domains[domain].clone(), is_allow_list: true };
            let local_vms = members.iter().map(|&(_, vm)| vm).collect();
            constraints.push(Constraint::new(
                local_vms,
                Requirement::AllowedHosts(allowed),
                String::new(),
            ));
        }
        Self::new(constraints, levels, vms.len())
    }
}
