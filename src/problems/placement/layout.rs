//! A solution, with its spare hosts and failover table.

use super::{Failover, Placement};
use crate::engine::{Bin, Problem, UNASSIGNED};

/// An answer to a placement problem.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// The host of each VM.
    pub assignment: Vec<Bin>,
    /// Empty hosts that are kept on.
    pub spare: Vec<Bin>,
    /// For `survive_host_loss`, the host on which each VM restarts if its own fails.
    pub failover: Vec<Bin>,
    /// For `survive_domain_loss`, the host on which each VM restarts if its domain fails.
    pub domain_failover: Vec<Bin>,
}

impl AsRef<[Bin]> for Layout {
    fn as_ref(&self) -> &[Bin] {
        &self.assignment
    }
}

impl Layout {
    /// A complete assignment, [finished](Self::finished).
    pub(super) fn with_spares(problem: &Placement, assignment: &[Bin]) -> Option<Self> {
        let layout = Self { assignment: assignment.to_vec(), ..Self::default() };
        layout.is_complete(problem).then(|| Self::finished(problem, layout.assignment))
    }

    /// An assignment that may leave VMs out, with no thought of failures.
    pub(crate) fn partial(problem: &Placement, assignment: Vec<Bin>) -> Self {
        Self { assignment, ..Self::default() }.with_min_hosts(problem)
    }

    /// Adds the cheapest spares that `min_hosts` calls for.
    pub(super) fn with_min_hosts(mut self, problem: &Placement) -> Self {
        let on = self.powered(problem);
        let missing = problem.stated_min_hosts.saturating_sub(on.iter().filter(|&&on| on).count());
        self.spare.extend(problem.spares(missing, |host| !on[host]));
        self
    }

    pub(super) fn is_complete(&self, problem: &Placement) -> bool {
        self.is_within(problem) && !self.assignment.contains(&UNASSIGNED)
    }

    /// Whether it has an entry for each VM, and names no host that the fleet lacks.
    pub(crate) fn is_within(&self, problem: &Placement) -> bool {
        let mut hosts =
            self.assignment.iter().filter(|&&host| host != UNASSIGNED).chain(&self.spare);
        self.assignment.len() == problem.items() && hosts.all(|&host| host < problem.bins())
    }

    /// Whether each host is on.
    pub fn powered(&self, problem: &Placement) -> Vec<bool> {
        problem.hosts_on(self.assignment.iter().chain(&self.spare))
    }

    /// The answer for an assignment that may leave VMs out, with the spares and the failover table
    /// that the fleet calls for.
    pub(crate) fn finished(problem: &Placement, assignment: Vec<Bin>) -> Self {
        let mut layout = Self { assignment, ..Self::default() };
        if let Some(pools) = problem.pools() {
            let (state, mut failover) =
                (problem.state_of(&layout.assignment), Failover::new(problem));
            layout
                .spare
                .extend(pools.pools.iter().flat_map(|pool| failover.cover(&state, pool).spares));
            (layout.failover, layout.domain_failover) = failover.into_restarts();
        }
        layout.with_min_hosts(problem)
    }
}
