//! The lines that a terminal shows.

use crate::formats::{Batch, BatchFailover, Maintenance};
use crate::problems::{counted, first_few};
use crate::report::summary::Rows;

const MAX_LISTED_NAMES: usize = 8;

/// The totals, the skipped hosts, the warnings, and the first batches.
pub fn render_summary(maintenance: &Maintenance) -> String {
    let mut rows = Rows::default();
    for (label, text) in list_facts(maintenance) {
        rows.add(label, &text);
    }
    rows.what_if(&maintenance.premises);
    rows.list("Not emptied", &list_skipped_hosts(maintenance));
    rows.list("Violation", &maintenance.violations);
    rows.list("Warning", &list_warnings(maintenance));
    let describe_batch = |(number, batch): (usize, &Batch)| {
        let moves = counted(batch.count_moves(), "move");
        let waves = counted(batch.waves.len(), "wave");
        format!("{number}: {}, after {moves} in {waves}", list_hosts(batch))
    };
    rows.list("Batch", &Vec::from_iter((1..).zip(&maintenance.batches).map(describe_batch)));
    rows.about(&maintenance.premises);
    rows.0
}

pub(super) fn list_facts(maintenance: &Maintenance) -> Vec<(&'static str, String)> {
    let Maintenance { batches, skipped, switch_on, .. } = maintenance;
    let emptied_count: usize = batches.iter().map(|batch| batch.hosts.len()).sum();
    let host_count = emptied_count + skipped.len();
    let batch_noun = if batches.len() == 1 { "batch" } else { "batches" };
    let mut facts = vec![
        (
            "Hosts",
            format!("{emptied_count} of {host_count} emptied, in {} {batch_noun}", batches.len()),
        ),
        ("Moves", describe_moves(maintenance)),
    ];
    facts.extend(describe_failover(batches).map(|text| ("Failover", text)));
    if !switch_on.is_empty() {
        facts
            .push(("Switch on", first_few(switch_on.iter().map(String::as_str), MAX_LISTED_NAMES)));
    }
    facts
}

pub(in crate::report) fn describe_moves(maintenance: &Maintenance) -> String {
    let &Maintenance { move_count, move_bound, vm_count, .. } = maintenance;
    let ratio = move_count as f64 / vm_count.max(1) as f64;
    let vms = counted(vm_count, "VM");
    format!("{move_count} for {vms}, {ratio:.2} a VM; at least {move_bound} are needed")
}

fn describe_failover(batches: &[Batch]) -> Option<String> {
    let describe = |(state, phrase): (BatchFailover, &str)| {
        let matching = (1usize..).zip(batches).filter(|(_, batch)| batch.failover == state);
        let numbers: Vec<_> = matching.map(|(number, _)| number.to_string()).collect();
        match numbers.len() {
            0 => None,
            count if count == batches.len() => Some(format!("{phrase} during every batch")),
            count => {
                let noun = if count == 1 { "batch" } else { "batches" };
                let numbers = first_few(numbers.into_iter(), MAX_LISTED_NAMES);
                Some(format!("{phrase} during {noun} {numbers}"))
            }
        }
    };
    let states = [
        (BatchFailover::Lost, "not kept"),
        (BatchFailover::Unchecked, "not checked within `--time-limit`"),
        (BatchFailover::Kept, "kept"),
    ];
    let parts: Vec<_> = states.into_iter().filter_map(describe).collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}

pub(super) fn list_hosts(batch: &Batch) -> String {
    match batch.hosts.is_empty() {
        true => "no host, to restore a rule".to_owned(),
        false => first_few(batch.hosts.iter().map(String::as_str), MAX_LISTED_NAMES),
    }
}

pub(in crate::report) fn list_skipped_hosts(maintenance: &Maintenance) -> Vec<String> {
    maintenance.skipped.iter().map(|host| format!("{}: {}", host.host, host.reason)).collect()
}

pub(super) fn list_warnings(maintenance: &Maintenance) -> Vec<String> {
    let mut warnings = Vec::new();
    for (number, batch) in (1..).zip(&maintenance.batches) {
        warnings.extend(batch.warnings.iter().map(|text| format!("batch {number}: {text}")));
    }
    warnings
}

/// The warnings of `batch`, with one for unchecked failover.
pub(in crate::report) fn list_batch_warnings(batch: &Batch) -> Vec<String> {
    let is_unchecked = batch.failover == BatchFailover::Unchecked;
    let unchecked = is_unchecked.then(|| "failover was not checked for this batch".to_owned());
    batch.warnings.iter().cloned().chain(unchecked).collect()
}
