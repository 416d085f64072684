//! One batch as a redistribution of its own, for the general search and the failover check.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::evacuation::HostPhase;
use crate::engine::{Bin, Bound, Budget, Cancel, Effort, Meter, Problem, Settings, solve};
use crate::problems::placement::{Fleet, FleetObjective, Layout, Migration};
use crate::problems::redistribution::{Plan, Redistribution};
use crate::solvers::redistribution::Auto;

/// The steps of one search, and the fewest evaluations that it gets on a large fleet.
const SEARCH_EFFORT: Effort = 4_000_000;
const MIN_EVALUATIONS: u64 = 300;
const BOUND_EFFORT: Effort = 200_000;
/// Over this horizon, a full pending host costs 1 Wh more than a finished one. That is far less
/// than a move, so it only breaks ties. The idle power sets the annealing temperature, which
/// must be near the cost of a move for the search to make room.
const HORIZON_SECONDS: f64 = 86_400.0;
const FINISHED_POWER: [f64; 2] = [1_000.0, 1_000.0];
const PENDING_POWER: [f64; 2] = [1_000.0, 1_000.04];
/// Less than a move under either objective, so that soft rules only break ties.
const MAX_PENALTY: f64 = 0.25;

/// A copy of the fleet in which every host outside the batch is on, and only moves cost.
pub(super) struct BatchModel<'a> {
    original: &'a Fleet,
    fleet: Fleet,
}

impl<'a> BatchModel<'a> {
    /// `original` has one entry for each host, and for each running VM.
    pub fn new(original: &'a Fleet) -> Self {
        let mut fleet = original.clone();
        let terms = original.migration.unwrap_or_default();
        let overhead = Migration::default().overhead;
        fleet.migration = Some(Migration { power: 0.0, overhead, ..terms });
        fleet.horizon = Some(HORIZON_SECONDS);
        fleet.min_hosts = 0;
        fleet.objective = (!fleet.has_power()).then_some(FleetObjective::Migrations);
        for penalty in fleet.rules.iter_mut().filter_map(|rule| rule.penalty.as_mut()) {
            *penalty = penalty.min(MAX_PENALTY);
        }
        for host in &mut fleet.hosts {
            host.always_on = true;
            host.stays_on = false;
            host.on = None;
            host.joules_per.0.clear();
        }
        Self { original, fleet }
    }

    /// The problem that starts from `host_of` and drains the closed hosts.
    pub fn build_problem(
        &mut self,
        host_of: &[Bin],
        phases: &[HostPhase],
        has_failover: bool,
    ) -> Option<Redistribution> {
        let originals = self.original.hosts.iter().filter(|host| host.count != Some(0));
        let originals: Vec<_> = originals.collect();
        let vms = self.fleet.vms.iter_mut().filter(|vm| vm.count != Some(0));
        for (vm, &host) in vms.zip(host_of) {
            vm.host.get_or_insert_default().clone_from(&originals[host].id);
        }
        let hosts = self.fleet.hosts.iter_mut().filter(|host| host.count != Some(0));
        for ((host, original), &phase) in hosts.zip(originals).zip(phases) {
            host.drain = original.drain || phase == HostPhase::Closed;
            let power = if phase == HostPhase::Pending { PENDING_POWER } else { FINISHED_POWER };
            host.power = original.power.as_ref().map(|_| power.to_vec());
        }
        if has_failover {
            return Redistribution::new(&self.fleet).ok();
        }
        let mut fleet = self.fleet.clone();
        fleet.remove_failover();
        Redistribution::new(&fleet).ok()
    }
}

/// What the start of `problem` leaves unprotected.
pub(super) fn list_failover_faults(problem: &Redistribution) -> Vec<String> {
    let placement = problem.placement();
    Layout::finished(placement, problem.origins().host_of.clone()).failover_faults(placement)
}

/// The best plan that a short search finds, and its violations.
pub(super) fn search_plan(
    problem: &Redistribution,
    warm_start: Option<&[Bin]>,
    timeout: Duration,
    cancel: &Cancel,
) -> Option<(Plan, Vec<String>)> {
    let evaluations = (SEARCH_EFFORT / problem.items().max(1) as u64).max(MIN_EVALUATIONS);
    let budget = Budget { time: Some(timeout), evaluations: Some(evaluations), target: None };
    let settings = Settings {
        // One thread makes the plan the same on every machine.
        threads: NonZeroUsize::new(1),
        cancel: cancel.clone(),
        start: warm_start,
        bound: false,
        ..budget.into()
    };
    let best = solve(problem, &Auto {}, &settings).ok()?.best?;
    Some((best.answer, best.verdict.violations))
}

/// The reasons why `problem` is infeasible, where a quick bound proves it.
pub(super) fn prove_infeasibility(problem: &Redistribution) -> Option<Vec<String>> {
    match problem.lower_bound(&mut Meter::counting(BOUND_EFFORT)) {
        Bound::Infeasible(reasons) => Some(reasons),
        _ => None,
    }
}
