//! Rolling maintenance, in the user's ids.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::copies::{split_hosts, split_vms};
use super::redistribution::write_waves;
use super::{Instance, Premises, Transfer};
use crate::engine::{Budget, Cancel, Problem};
use crate::io::VERSION;
use crate::problems::placement::{Fleet, Host, Layout, placed};
use crate::problems::redistribution::{Plan, Redistribution};
use crate::problems::{Invalid, counted};
use crate::solvers::maintenance::{Schedule, ScheduledBatch, schedule_maintenance};

/// The most failover faults that a batch lists.
const MAX_LISTED_FAULTS: usize = 3;

/// How to plan a maintenance.
#[derive(Clone, Debug)]
pub struct MaintenanceOptions {
    /// The most hosts that are down at once. Default 1.
    pub batch_size: NonZeroUsize,
    /// Hosts that have no batch by then are skipped. Default 10 s.
    pub time_limit: Duration,
    /// Ends the planning early, with the batches so far.
    pub cancel: Cancel,
}

impl Default for MaintenanceOptions {
    fn default() -> Self {
        Self {
            batch_size: NonZeroUsize::MIN,
            time_limit: Budget::DEFAULT_TIME,
            cancel: Cancel::default(),
        }
    }
}

/// Batches that empty the hosts of a running fleet in turn.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Maintenance {
    /// The version of this layout.
    pub format: u64,
    /// The number of running VMs.
    pub vm_count: usize,
    /// The number of migrations in all batches.
    pub move_count: usize,
    /// No plan empties the same hosts in fewer moves.
    pub move_bound: usize,
    /// What the plan rests on.
    #[serde(flatten)]
    pub premises: Premises,
    /// The hosts that are off at the start, and that the plan maintains or uses.
    pub switch_on: Vec<String>,
    /// The hosts that are in no batch.
    pub skipped: Vec<SkippedHost>,
    /// The limits and rules that are broken after the last batch.
    pub violations: Vec<String>,
    /// The batches, in order.
    pub batches: Vec<Batch>,
}

/// Hosts that are down together.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Batch {
    /// The hosts that `waves` leave empty. A last batch has none if it only restores a `spread` rule.
    pub hosts: Vec<String>,
    /// Whether the other hosts survive a failure meanwhile.
    pub failover: BatchFailover,
    /// What the operator must know before taking the hosts down.
    pub warnings: Vec<String>,
    /// The migrations. Those of a wave run at once.
    pub waves: Vec<Vec<Transfer>>,
}

/// The state of failover while the hosts of a batch are down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum BatchFailover {
    /// The instance asks for none.
    NotRequired,
    /// A restart table was found and verified.
    Kept,
    /// No restart table was found. The warnings name the failures.
    Lost,
    /// The time ran out before the check.
    Unchecked,
}

/// A host that the plan does not empty.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SkippedHost {
    /// Its id.
    pub host: String,
    /// Why.
    pub reason: String,
}

impl Batch {
    /// The number of its migrations.
    pub fn count_moves(&self) -> usize {
        self.waves.iter().map(Vec::len).sum()
    }
}

/// Plans batches that empty every host of a redistribution in turn, with few moves.
///
/// Each batch ends with all limits and rules kept, and `max_moves` limits each batch. VMs without
/// a `host` are left out.
pub fn plan_maintenance(
    instance: &Instance,
    options: &MaintenanceOptions,
) -> Result<Maintenance, Invalid> {
    let started = Instant::now();
    let Instance::Redistribution(original) = instance else {
        let cause = format!("a {} has no running VMs to migrate", instance.problem());
        return Err(Invalid::new(cause, "give a redistribution"));
    };
    if original.evictions.is_some() {
        let cause = "a maintenance needs to choose each VM's next host, and `evictions` does not";
        return Err(Invalid::new(cause, "use `solve --drain HOST --objective migrations`"));
    }
    let is_on = Redistribution::new(original)?.get_initial_power_states();
    let fleet = expand_running_fleet(original)?;
    let problem = build_end_problem(&fleet)?;
    let hosts: Vec<_> = fleet.hosts.iter().filter(|host| host.count != Some(0)).collect();
    let available_count = hosts.iter().filter(|host| !host.drain || host.stays_on).count();
    let max_down_count = available_count.saturating_sub(fleet.min_hosts);
    let batch_size = options.batch_size.get().min(max_down_count).max(1);
    // Checking and writing the plan take about as long as building the problems did.
    let timeout = options.time_limit.saturating_sub(2 * started.elapsed());
    let schedule = schedule_maintenance(&fleet, &problem, batch_size, timeout, &options.cancel);

    let plan = join_batches(&problem, &schedule);
    let mut is_used = vec![false; hosts.len()];
    let maintained = schedule.batches.iter().flat_map(|batch| batch.hosts.iter().copied());
    for host in maintained.chain(plan.hops().map(|hop| hop.to)) {
        is_used[host] = true;
    }
    let to_switch_on = (0..hosts.len()).filter(|&host| is_used[host] && !is_on[host]);
    let write_batch = |batch: &ScheduledBatch| {
        let batch_hosts: Vec<_> = batch.hosts.iter().map(|&host| hosts[host]).collect();
        let failover = match &batch.failover_faults {
            _ if !fleet.has_failover() => BatchFailover::NotRequired,
            None => BatchFailover::Unchecked,
            Some(faults) if faults.is_empty() => BatchFailover::Kept,
            Some(_) => BatchFailover::Lost,
        };
        let mut warnings = list_host_warnings(&fleet, &batch_hosts, max_down_count);
        warnings.extend(batch.failover_faults.iter().flatten().take(MAX_LISTED_FAULTS).cloned());
        Batch {
            hosts: batch_hosts.iter().map(|host| host.id.clone()).collect(),
            failover,
            warnings,
            waves: write_waves(problem.placement(), &batch.waves),
        }
    };
    let write_skipped = |(host, reason): &(usize, String)| SkippedHost {
        host: hosts[*host].id.clone(),
        reason: reason.clone(),
    };
    Ok(Maintenance {
        format: VERSION,
        vm_count: problem.items(),
        move_count: plan.hops().count(),
        move_bound: compute_move_bound(&problem, &schedule),
        premises: Premises { about: fleet.about.clone(), ..Premises::default() },
        switch_on: to_switch_on.map(|host| hosts[host].id.clone()).collect(),
        skipped: schedule.skipped.iter().map(write_skipped).collect(),
        violations: problem.check(&plan).violations,
        batches: schedule.batches.iter().map(write_batch).collect(),
    })
}

/// `fleet` with an entry for each copy. A new VM gets `count` 0, so that rules may still name it.
fn expand_running_fleet(fleet: &Fleet) -> Result<Fleet, Invalid> {
    let mut fleet = fleet.clone();
    split_hosts(&mut fleet, &|_| true)?;
    split_vms(&mut fleet, &|_| true)?;
    for vm in fleet.vms.iter_mut().filter(|vm| vm.host.is_none()) {
        vm.count = Some(0);
    }
    Ok(fleet)
}

/// The problem that the waves of all batches solve together.
fn build_end_problem(fleet: &Fleet) -> Result<Redistribution, Invalid> {
    let mut fleet = fleet.clone();
    fleet.remove_failover();
    fleet.min_hosts = 0;
    fleet.migration.get_or_insert_default().max_moves = None;
    Redistribution::new(&fleet)
}

fn join_batches(problem: &Redistribution, schedule: &Schedule) -> Plan {
    let waves: Vec<_> = schedule.batches.iter().flat_map(|batch| batch.waves.clone()).collect();
    let mut assignment = problem.origins().host_of.clone();
    for hop in waves.iter().flatten() {
        assignment[hop.vm] = hop.to;
    }
    Plan { layout: Layout::partial(problem.placement(), assignment), waves }
}

/// Each VM on a maintained host moves. If all hosts are maintained, the VMs of the first move twice.
fn compute_move_bound(problem: &Redistribution, schedule: &Schedule) -> usize {
    let mut vm_counts = vec![0; problem.bins()];
    for (_, host) in placed(&problem.origins().host_of) {
        vm_counts[host] += 1;
    }
    let maintained = schedule.batches.iter().flat_map(|batch| &batch.hosts);
    let counts = maintained.map(|&host| vm_counts[host]);
    let repeated_count = counts.clone().min().filter(|_| schedule.skipped.is_empty());
    counts.sum::<usize>() + repeated_count.unwrap_or(0)
}

fn list_host_warnings(fleet: &Fleet, hosts: &[&Host], max_down_count: usize) -> Vec<String> {
    let append_reason = |text: String, reason: Option<&String>| match reason {
        Some(reason) => format!("{text}: {reason}"),
        None => text,
    };
    let mut warnings = Vec::new();
    if hosts.len() > max_down_count && fleet.min_hosts > 0 {
        let text =
            format!("fewer than the {} of `min_hosts` are up", counted(fleet.min_hosts, "host"));
        let reason = fleet.about.as_ref().and_then(|about| about.min_hosts_reason.as_ref());
        warnings.push(append_reason(text, reason));
    }
    for host in hosts.iter().filter(|host| host.stays_on) {
        warnings
            .push(append_reason(format!("{} normally stays on", host.id), host.reason.as_ref()));
    }
    warnings
}
