//! The rows of a redistribution.

use super::causes::describe_cause;
use super::fleet::{add_failover_rows, add_yearly_rows, describe_reference};
use super::phrases::{format_duration, join_parts};
use super::row::{RowList, Topic, WAVE_LABELS};
use crate::analysis::{FleetAnalysis, PlanAnalysis, Reference};
use crate::engine::Problem;
use crate::problems::redistribution::Hop;
use crate::problems::{Shown, counted};

const MAX_LISTED_WAVES: usize = WAVE_LABELS.len();
/// For each wave.
const MAX_LISTED_MOVES: usize = 3;
const MAX_LISTED_CAUSES: usize = 6;

pub(super) fn add_plan_rows(list: &mut RowList, fleet: &FleetAnalysis, plan: &PlanAnalysis) {
    add_energy_rows(list, fleet, plan);
    add_host_count_rows(list, fleet, plan);
    add_change_rows(list, fleet, plan);
    add_move_rows(list, plan);
    add_failover_rows(list, fleet);
    add_cause_rows(list, plan);
}

fn add_energy_rows(list: &mut RowList, fleet: &FleetAnalysis, plan: &PlanAnalysis) {
    if let Some((saving, left_alone)) = plan.saving.zip(plan.left_alone) {
        let percent = Shown(100.0 * saving.share);
        let reference = describe_reference(Reference::LeftAlone);
        let wh = Shown(left_alone.wh);
        let state = if left_alone.is_feasible { "" } else { ", breaking a limit or rule" };
        list.add_row(Topic::Saving, format!("{percent:.2}% over {reference} ({wh:.0} Wh{state})"));
    }
    add_yearly_rows(list, fleet);
    if let Some(seconds) = plan.saving.and_then(|saving| saving.payback_seconds) {
        list.add_row(Topic::Payback, format!("in {}", format_duration(seconds)));
    }
    let Some(energy) = plan.energy else { return };
    let parts = [
        ("static", energy.static_wh),
        ("migration", energy.migration_wh),
        ("overhead", energy.overhead_wh),
    ];
    let parts = parts.map(|(name, wh)| format!("{name} {:.1} Wh", Shown(wh)));
    list.add_row(Topic::Energy, join_parts(parts));
}

fn add_host_count_rows(list: &mut RowList, fleet: &FleetAnalysis, plan: &PlanAnalysis) {
    let placement = fleet.placement;
    let before = plan.before.powered_hosts.len();
    let after = fleet.after.powered_hosts.len();
    let total = placement.bins();
    let vms = placement.describe_vm_count();
    list.add_row(
        Topic::HostsUsed,
        format!("{before} before, {after} after, of {total}, for {vms}"),
    );
    for (&reason_index, hosts) in &plan.drained_hosts_on {
        let names = placement.host_ids().list(hosts);
        let verbs = if hosts.len() == 1 { "is emptied and stays" } else { "are emptied and stay" };
        let reason = placement.describe_always_on(reason_index);
        list.continue_row(format!("{names} {verbs} on: {reason}"));
    }
    if !plan.drained_hosts_on.is_empty() && after <= placement.stated_min_hosts() {
        let minimum = placement.describe_min_hosts();
        list.continue_row(format!(
            "no other host may fail while a drained host reboots: {minimum}"
        ));
    }
}

fn add_change_rows(list: &mut RowList, fleet: &FleetAnalysis, plan: &PlanAnalysis) {
    let before = &plan.before;
    if let Some([watts_before, watts_after]) = plan.watts {
        list.add_row(Topic::Power, format!("{watts_before:.1} W before, {watts_after:.1} W after"));
    }
    let shares = fleet.after.utilisation.iter().map(|&(resource, share)| {
        let initial = before.utilisation.iter().find(|initial| initial.0 == resource);
        let initial_share = initial.map_or(0.0, |initial| initial.1);
        format!("{resource} {:.0}% to {:.0}%", 100.0 * initial_share, 100.0 * share)
    });
    list.add_row(Topic::Utilisation, join_parts(shares));
    let host_ids = fleet.placement.host_ids();
    list.add_row(Topic::SwitchOn, host_ids.list(&fleet.after.subtract_hosts(before)));
    if plan.is_valid {
        list.add_row(Topic::SwitchOff, host_ids.list(&before.subtract_hosts(&fleet.after)));
    }
}

fn add_move_rows(list: &mut RowList, plan: &PlanAnalysis) {
    let total = match plan.count_moves() {
        0 => "none".to_owned(),
        move_count => format!("{move_count} in {}", counted(plan.waves.len(), "wave")),
    };
    list.add_row(Topic::Moves, total);
    if plan.problem.has_evictions() && plan.count_moves() > 0 {
        list.continue_row("these are evictions: the scheduler picks the new nodes".to_owned());
    }
    let placement = plan.problem.placement();
    let hosts = placement.host_ids();
    let describe_move = |&Hop { vm, from, to }: &Hop| {
        let departure = format!("{} from {}", placement.label_vm(vm), hosts.name(from));
        if plan.problem.has_evictions() { departure } else { departure + " to " + hosts.name(to) }
    };
    for (index, wave) in plan.waves.iter().take(MAX_LISTED_WAVES).enumerate() {
        let moves = wave.iter().take(MAX_LISTED_MOVES).map(describe_move);
        let omitted_count = wave.len().saturating_sub(MAX_LISTED_MOVES);
        let omitted = (omitted_count > 0).then(|| format!("and {omitted_count} more"));
        list.add_row(Topic::Wave(index), join_parts(moves.chain(omitted)));
    }
    let omitted_count = plan.waves.len().saturating_sub(MAX_LISTED_WAVES);
    if omitted_count > 0 {
        list.continue_row(format!("and {omitted_count} more, which the JSON lists"));
    }
}

fn add_cause_rows(list: &mut RowList, plan: &PlanAnalysis) {
    for (&cause, hosts) in plan.causes.iter().take(MAX_LISTED_CAUSES) {
        let names = plan.problem.placement().host_ids().list(hosts);
        list.add_row(Topic::StaysOn, format!("{names}: {}", describe_cause(plan.problem, cause)));
    }
    let omitted_count = plan.causes.len().saturating_sub(MAX_LISTED_CAUSES);
    if omitted_count > 0 {
        let causes = counted(omitted_count, "more cause");
        list.continue_row(format!("and {causes}, which `--report` lists"));
    }
}
