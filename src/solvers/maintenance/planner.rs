//! Chooses the hosts of each batch.

use std::time::{Duration, Instant};

use super::batch_model::{BatchModel, list_failover_faults, prove_infeasibility, search_plan};
use super::evacuation::{Evacuation, Evacuator, HostPhase, Targets};
use super::schedule::{Schedule, ScheduledBatch};
use super::state::FleetState;
use crate::engine::{Bin, Cancel, Problem};
use crate::math::SharedSort;
use crate::problems::placement::Fleet;
use crate::problems::redistribution::{Hop, Redistribution, pack_waves};

/// The number of hosts that are tried for one position in a batch.
const MAX_CANDIDATES: usize = 16;
/// A host that needs extra moves is postponed at most this often, which bounds the trials.
const MAX_POSTPONEMENTS: u8 = 3;
/// After this many failures in a row, no search tries to restore failover until it holds again.
const MAX_FAILOVER_SEARCH_FAILURES: usize = 3;
/// The shares of the time after which failover is no longer searched for, and no longer checked,
/// so that every host gets its batch.
const FAILOVER_SEARCH_TIME_SHARE: f64 = 0.5;
const FAILOVER_CHECK_TIME_SHARE: f64 = 0.75;

/// Plans batches of at most `batch_size` hosts.
///
/// `fleet` has one entry for each host and each running VM, and `count` 0 on other entries.
/// `problem` is that fleet without failover.
pub(crate) fn schedule_maintenance(
    fleet: &Fleet,
    problem: &Redistribution,
    batch_size: usize,
    timeout: Duration,
    cancel: &Cancel,
) -> Schedule {
    let mut group_of = vec![None; problem.items()];
    for (index, group) in problem.groups().iter().enumerate() {
        for &vm in group {
            group_of[vm] = Some(index);
        }
    }
    let hosts = fleet.hosts.iter().filter(|host| host.count != Some(0));
    let planner = Planner {
        problem,
        state: FleetState::new(problem),
        model: BatchModel::new(fleet),
        group_of,
        stays_on: hosts.map(|host| host.stays_on).collect(),
        has_failover: fleet.has_failover(),
        batch_size,
        max_moves: fleet.migration.and_then(|terms| terms.max_moves).unwrap_or(usize::MAX),
        started: Instant::now(),
        timeout,
        cancel,
        phases: vec![HostPhase::Pending; problem.bins()],
        queue: Vec::new(),
        finished: Vec::new(),
        postponements: vec![0; problem.bins()],
        has_failed: vec![false; problem.bins()],
        failover_search_failures: 0,
        schedule: Schedule::default(),
    };
    planner.run()
}

struct Planner<'a> {
    problem: &'a Redistribution,
    state: FleetState<'a>,
    model: BatchModel<'a>,
    group_of: Vec<Option<usize>>,
    stays_on: Vec<bool>,
    has_failover: bool,
    batch_size: usize,
    /// The most moves of one batch.
    max_moves: usize,
    started: Instant,
    timeout: Duration,
    cancel: &'a Cancel,
    phases: Vec<HostPhase>,
    /// The pending hosts, the next one last.
    queue: Vec<Bin>,
    finished: Vec<Bin>,
    postponements: Vec<u8>,
    /// Whether a host had no greedy evacuation, and so went to the back of the queue.
    has_failed: Vec<bool>,
    failover_search_failures: usize,
    schedule: Schedule,
}

/// A batch whose moves are applied to the state.
#[derive(Default)]
struct OpenBatch {
    hosts: Vec<Bin>,
    hops: Vec<Hop>,
}

impl Planner<'_> {
    fn run(mut self) -> Schedule {
        for host in 0..self.problem.bins() {
            match self.explain_confinement(host) {
                Some(reason) => self.skip_host(host, reason),
                None => self.queue.push(host),
            }
        }
        let is_undrained = |host| !self.problem.placement().host_type(host).drain;
        self.queue
            .sort_by_composite(|&host| (is_undrained(host), self.state.vms_by_host[host].len()));
        self.queue.reverse();
        while !self.queue.is_empty() && self.has_time(1.0) {
            let mut batch = OpenBatch::default();
            while batch.hosts.len() < self.batch_size
                && self.has_time(1.0)
                && self.add_host(&mut batch)
            {}
            if batch.hosts.is_empty() && self.has_time(1.0) {
                self.handle_failed_host(&mut batch);
            }
            if !batch.hosts.is_empty() {
                self.close_batch(batch);
            }
        }
        let reason = match self.cancel.is_cancelled() {
            true => "planning was interrupted",
            false => "the time limit was reached before its batch was planned",
        };
        while let Some(host) = self.queue.pop() {
            self.skip_host(host, reason.to_owned());
        }
        // A `spread` rule counts a label value again when its hosts return.
        if !self.state.keeps_rules()
            && let Ok(hops) = self.search_hops(&[])
        {
            self.state.apply_hops(hops.iter().copied());
            self.close_batch(OpenBatch { hosts: Vec::new(), hops });
        }
        self.schedule.skipped.sort_by_scalar(|&(host, _)| host);
        self.schedule
    }

    fn has_time(&self, share: f64) -> bool {
        !self.cancel.is_cancelled()
            && self.started.elapsed().as_secs_f64() < share * self.timeout.as_secs_f64()
    }

    fn get_search_timeout(&self) -> Duration {
        self.timeout.saturating_sub(self.started.elapsed()) / 8
    }

    /// Why a VM of `host` can run on no other host, whatever else moves.
    fn explain_confinement(&self, host: Bin) -> Option<String> {
        let placement = self.problem.placement();
        self.state.vms_by_host[host].iter().find_map(|&vm| {
            let iter_others = || (0..placement.bins()).filter(|&other| other != host);
            let iter_rules = || {
                placement.constraints_of(vm).iter().map(|&index| &placement.constraints()[index])
            };
            let admits = |other| placement.host_type(other).admits(placement.shape(vm));
            if iter_others()
                .any(|other| admits(other) && iter_rules().all(|rule| rule.allows(other)))
            {
                return None;
            }
            let forbids_all = iter_rules().find(|rule| !iter_others().any(|to| rule.allows(to)));
            let cause = match forbids_all.filter(|_| placement.bins() > 1) {
                Some(rule) => format!("{} allows no other host", rule.name),
                None => "no other undrained host that it may use is large enough".to_owned(),
            };
            Some(format!("{} cannot leave: {cause}", placement.label_vm(vm)))
        })
    }

    fn skip_host(&mut self, host: Bin, reason: String) {
        self.phases[host] = HostPhase::Finished;
        self.finished.push(host);
        self.schedule.skipped.push((host, reason));
    }

    /// Adds the candidate with the fewest extra moves to `batch`, if one has a greedy evacuation.
    fn add_host(&mut self, batch: &mut OpenBatch) -> bool {
        let has_storage_host = batch.hosts.iter().any(|&host| self.stays_on[host]);
        let mut receivers: Vec<_> = batch.hops.iter().map(|hop| hop.to).collect();
        receivers.sort_unstable();
        let is_eligible = |host: Bin| {
            receivers.binary_search(&host).is_err() && !(has_storage_host && self.stays_on[host])
        };
        let positions = (0..self.queue.len()).rev().filter(|&at| is_eligible(self.queue[at]));
        // VMs avoid the hosts that are likely to complete this batch.
        let open_count = self.batch_size - batch.hosts.len();
        let (later, next) = self.queue.split_at(self.queue.len().saturating_sub(open_count));
        let pending = [later, next];
        let targets = Targets { phases: &self.phases, finished: &self.finished, pending };
        let mut evacuator = Evacuator { state: &mut self.state, targets, group_of: &self.group_of };
        let mut best: Option<(Bin, Evacuation)> = None;
        let mut failed_hosts = Vec::new();
        for position in positions.take(MAX_CANDIDATES) {
            let host = self.queue[position];
            let is_within_budget = |evacuation: &Evacuation| {
                batch.hops.len() + evacuation.hops.len() <= self.max_moves
            };
            let Some(evacuation) = evacuator.plan_evacuation(host).filter(is_within_budget) else {
                // The first host of a batch is not passed over: see `handle_failed_host`.
                if batch.hosts.is_empty() && best.is_none() {
                    return false;
                }
                failed_hosts.push(host);
                continue;
            };
            let is_drained = self.problem.placement().host_type(host).drain;
            let is_due = evacuation.extra_move_count == 0
                || is_drained
                || self.postponements[host] == MAX_POSTPONEMENTS;
            if best
                .as_ref()
                .is_none_or(|best| evacuation.extra_move_count < best.1.extra_move_count)
            {
                best = Some((host, evacuation));
            }
            if is_due {
                break;
            }
            self.postponements[host] += 1;
        }
        // Hosts that failed go to the back, or every later batch would try them again.
        failed_hosts.retain(|&host| !self.problem.placement().host_type(host).drain);
        let selected_host = best.as_ref().map(|best| best.0);
        self.queue.retain(|host| Some(*host) != selected_host && !failed_hosts.contains(host));
        self.queue.splice(..0, failed_hosts);
        let Some((host, evacuation)) = best else { return false };
        self.phases[host] = HostPhase::Closed;
        self.state.apply_hops(evacuation.hops.iter().copied());
        batch.hosts.push(host);
        batch.hops.extend(evacuation.hops);
        true
    }

    /// The next host has no greedy evacuation. The first time it goes to the back of the queue,
    /// as other batches may make room; then the general search decides.
    fn handle_failed_host(&mut self, batch: &mut OpenBatch) {
        let Some(host) = self.queue.pop() else { return };
        let is_drained = self.problem.placement().host_type(host).drain;
        if !std::mem::replace(&mut self.has_failed[host], true) && !is_drained {
            return self.queue.insert(0, host);
        }
        self.phases[host] = HostPhase::Closed;
        match self.search_hops(&[host]) {
            Ok(hops) => {
                self.state.apply_hops(hops.iter().copied());
                *batch = OpenBatch { hosts: vec![host], hops };
                while batch.hosts.len() < self.batch_size && self.add_host(batch) {}
            }
            Err(reason) => self.skip_host(host, reason),
        }
    }

    /// The moves by which the general search empties `hosts`, which are closed, or why it does not.
    fn search_hops(&mut self, hosts: &[Bin]) -> Result<Vec<Hop>, String> {
        const NOT_FOUND: &str = "no plan was found that empties it";
        let problem = self.model.build_problem(&self.state.host_of, &self.phases, false);
        let problem = problem.ok_or(NOT_FOUND)?;
        // A violation that the fleet starts with may be beyond repair, and must not stop the batch.
        let is_started_valid = self.problem.evaluate(&self.problem.origins().host_of).is_feasible();
        let proof = prove_infeasibility(&problem).and_then(|reasons| reasons.into_iter().next());
        if let Some(reason) = proof.as_ref().filter(|_| is_started_valid) {
            return Err(reason.clone());
        }
        let found = search_plan(&problem, None, self.get_search_timeout(), self.cancel);
        let (plan, violations) = found.ok_or(NOT_FOUND)?;
        let hops: Vec<_> = plan.hops().collect();
        self.state.apply_hops(hops.iter().copied());
        let is_emptied = hosts.iter().all(|&host| self.state.vms_by_host[host].is_empty());
        let is_no_worse = !is_started_valid && is_emptied && self.state.keeps_rules();
        self.state.revert_hops(&hops);
        match violations.first() {
            Some(violation) if !is_no_worse => {
                Err(proof
                    .unwrap_or_else(|| format!("{NOT_FOUND}; in the best attempt, {violation}")))
            }
            _ => Ok(hops),
        }
    }

    fn close_batch(&mut self, mut batch: OpenBatch) {
        let is_checked = self.has_failover && self.has_time(FAILOVER_CHECK_TIME_SHARE);
        let failover_faults = is_checked.then(|| self.keep_failover(&mut batch)).flatten();
        self.state.revert_hops(&batch.hops);
        let waves = pack_waves(self.problem, self.state.usage.clone(), &batch.hops);
        self.state.apply_hops(batch.hops);
        for &host in &batch.hosts {
            self.phases[host] = HostPhase::Finished;
            self.finished.push(host);
        }
        batch.hosts.sort_unstable();
        self.schedule.batches.push(ScheduledBatch { hosts: batch.hosts, waves, failover_faults });
    }

    /// Replaces the moves of `batch` if they lose failover and a search keeps it. Returns the
    /// faults that remain.
    fn keep_failover(&mut self, batch: &mut OpenBatch) -> Option<Vec<String>> {
        let after = self.model.build_problem(&self.state.host_of, &self.phases, true)?;
        let faults = list_failover_faults(&after);
        if faults.is_empty() {
            self.failover_search_failures = 0;
        }
        if faults.is_empty() || self.failover_search_failures == MAX_FAILOVER_SEARCH_FAILURES {
            return Some(faults);
        }
        if !self.has_time(FAILOVER_SEARCH_TIME_SHARE) || prove_infeasibility(&after).is_some() {
            return Some(faults);
        }
        self.state.revert_hops(&batch.hops);
        let before = self.model.build_problem(&self.state.host_of, &self.phases, true);
        let warm_start = Some(&after.origins().host_of[..]);
        let timeout = self.get_search_timeout();
        let found =
            before.and_then(|before| search_plan(&before, warm_start, timeout, self.cancel));
        let plan = found.filter(|(_, violations)| violations.is_empty());
        if let Some((plan, _)) = &plan {
            batch.hops = plan.hops().collect();
        }
        self.state.apply_hops(batch.hops.iter().copied());
        self.failover_search_failures =
            if plan.is_some() { 0 } else { self.failover_search_failures + 1 };
        Some(if plan.is_some() { Vec::new() } else { faults })
    }
}
