//! Checks the limits and constraints of an assignment.

use super::rules::{count_violations, describe_violation};
use crate::engine::{Bin, Problem, Verdict, parallel};
use crate::problems::placement::{Layout, Placement, placed};
use crate::problems::{Shown, counted, decimal};

/// The constraints that one thread checks at a time.
const CONSTRAINTS_PER_BATCH: usize = 2_048;

impl Layout {
    pub(crate) fn check(&self, problem: &Placement) -> Verdict {
        if !self.is_complete(problem) {
            let violation = "the answer does not put each VM on a host of the fleet".to_owned();
            return Verdict { objective: f64::INFINITY, violations: vec![violation] };
        }
        let mut verdict = self.check_placed(problem);
        verdict.violations.extend(self.failover_faults(problem));
        verdict
    }

    /// Judges the VMs that have a host.
    pub(crate) fn check_placed(&self, problem: &Placement) -> Verdict {
        let mut violations = Vec::new();
        let (used, vm_counts) = problem.usage(&self.assignment);
        let (on, width) = (self.powered(problem), problem.dimensions.len());
        let penalties = problem.soft_rules.iter().map(|rule| {
            rule.penalty * count_violations(problem, rule.constraint, &self.assignment) as f64
        });
        let objective =
            penalties.fold(problem.compute_host_term(&self.assignment, &on), |sum, it| sum + it);
        for host in (0..problem.bins()).filter(|&host| on[host]) {
            let kind = problem.host_type(host);
            let name = problem.host_ids.name(host);
            if !kind.drain {
                violations.extend(describe_overloads(
                    problem,
                    host,
                    &used[host * width..][..width],
                ));
            } else if !kind.always_on {
                violations.push(format!("{name} is drained, but stays on"));
            } else if vm_counts[host] > 0 {
                let vms = counted(vm_counts[host], "VM");
                violations.push(format!("{name} is drained, but still holds {vms}"));
            }
        }
        for (vm, host) in placed(&self.assignment) {
            let (kind, shape) = (problem.host_type(host), problem.shape(vm));
            let mut dimensions = (0..width).filter(|&dimension| {
                !kind.drain && kind.max_vm_demand[dimension] < kind.limit[dimension]
            });
            if let Some(dimension) = dimensions
                .find(|&dimension| shape.demand[dimension] > kind.max_vm_demand[dimension])
            {
                let (vm, host) = (problem.label_vm(vm), problem.host_ids.name(host));
                violations.push(format!(
                    "{vm} alone needs more {} than {host} has",
                    problem.dimensions[dimension]
                ));
            }
        }
        violations.extend(describe_violations(problem, &self.assignment));
        let on = on.into_iter().filter(|&on| on).count();
        if on < problem.stated_min_hosts {
            violations.push(format!("{on} hosts are on, and {}", problem.describe_min_hosts()));
        }
        Verdict { objective, violations }
    }
}

/// A sentence for each resource that a host has too little of, in its worst slot.
fn describe_overloads(problem: &Placement, host: Bin, used: &[i64]) -> Vec<String> {
    let kind = problem.host_type(host);
    let over: Vec<_> =
        (0..used.len()).filter(|&dimension| used[dimension] > kind.limit[dimension]).collect();
    problem
        .worst_slots(&over, used)
        .map(|index| {
            let (dimension, host) = (&problem.dimensions[index], problem.host_ids.name(host));
            let (used, limit) =
                (decimal(used[index] as f64 * dimension.unit), decimal(kind.stated_limit[index]));
            format!(
                "{host} is over its limit of {dimension}: {} against {}",
                Shown(used),
                Shown(limit)
            )
        })
        .collect()
}

/// A sentence for each constraint that `assignment` violates, in order.
fn describe_violations(problem: &Placement, assignment: &[Bin]) -> Vec<String> {
    let batches: Vec<_> = problem.constraints().chunks(CONSTRAINTS_PER_BATCH).collect();
    let describe_batch = |index: usize| -> Option<Vec<_>> {
        let describe = |constraint| describe_violation(problem, constraint, assignment);
        Some(batches[index].iter().filter_map(describe).collect())
    };
    parallel::filter_map_indices(batches.len(), &describe_batch).concat()
}
