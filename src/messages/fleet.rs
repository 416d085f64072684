//! The rows of a placement, and those that a redistribution shares with it.

use super::phrases::join_parts;
use super::row::{RowList, Topic};
use crate::analysis::{DomainLossAnalysis, FleetAnalysis, Reference, YearlyEstimate, YearlySaving};
use crate::engine::Problem;
use crate::problems::{Shown, counted};

pub(super) fn add_placement_rows(list: &mut RowList, fleet: &FleetAnalysis) {
    add_yearly_rows(list, fleet);
    let used_count = fleet.after.powered_hosts.len();
    let host_count = fleet.placement.bins();
    let vms = fleet.placement.describe_vm_count();
    list.add_row(Topic::HostsUsed, format!("{used_count} of {host_count}, for {vms}"));
    if let Some(power) = fleet.power_parts {
        let parts = [("idle", power.idle), ("load", power.load), ("activity", power.activity)];
        let parts = parts.into_iter().filter(|&(_, watts)| watts != 0.0);
        let parts = parts.map(|(name, watts)| format!("{name} {:.1} W", Shown(watts)));
        list.add_row(Topic::Power, join_parts(parts));
    }
    let shares = fleet.after.utilisation.iter();
    let shares = shares.map(|(name, share)| format!("{name} {:.0}%", 100.0 * share));
    list.add_row(Topic::Utilisation, join_parts(shares));
    add_failover_rows(list, fleet);
}

pub(super) fn add_yearly_rows(list: &mut RowList, fleet: &FleetAnalysis) {
    match fleet.yearly {
        Some(YearlyEstimate::Known(saving)) => add_yearly_saving(list, saving),
        Some(YearlyEstimate::NoReference) => {
            let text = "unknown: there is no other way to run all the VMs to compare with";
            list.add_row(Topic::YearlySaving, text.to_owned());
        }
        None => {}
    }
}

fn add_yearly_saving(list: &mut RowList, saving: YearlySaving) {
    let YearlySaving { kwh, money, co2_kg, reference, includes_moves } = saving;
    let parts = [
        Some(format!("{:.0} kWh", kwh.abs())),
        money.map(|it| format!("{:.2} in money at {} a kWh", it.per_year.abs(), it.per_kwh)),
        co2_kg.map(|it| format!("{:.0} kg of CO2 at {} kg a kWh", it.per_year.abs(), it.per_kwh)),
    ];
    let verb = if kwh < 0.0 { "costs a further" } else { "saves" };
    let amounts = join_parts(parts.into_iter().flatten());
    list.add_row(Topic::YearlySaving, format!("{verb} {amounts}"));
    let reference = describe_reference(reference);
    let moves = if includes_moves { ", with the moves paid once" } else { "" };
    list.continue_row(format!("against {reference}{moves}; cooling is not counted"));
}

pub(super) fn describe_reference(reference: Reference) -> &'static str {
    match reference {
        Reference::Solver(name) => name,
        Reference::LeftAlone => "leaving the fleet alone",
    }
}

fn describe_domain_loss(analysis: &DomainLossAnalysis) -> Option<String> {
    let DomainLossAnalysis { label, domains } = analysis;
    if let Some(domain) = domains.iter().find(|domain| domain.stranded_count > 0) {
        let vms = counted(domain.stranded_count, "VM");
        return Some(format!("if {label} {} fails, {vms} cannot restart", domain.name));
    }
    let largest = domains.iter().rev().max_by_key(|domain| domain.restart_count)?;
    let vms = counted(largest.restart_count, "VM");
    Some(format!(
        "covers the loss of any one {label}; at most {vms} to restart, for {}",
        largest.name
    ))
}

pub(super) fn add_failover_rows(list: &mut RowList, fleet: &FleetAnalysis) {
    let domain_loss = fleet.domain_loss.as_ref();
    list.add_row(Topic::Failover, domain_loss.and_then(describe_domain_loss).unwrap_or_default());
    let in_domain = format!("confined to one {}", domain_loss.map_or("", |it| it.label));
    let groups = [
        (&fleet.exempt_vms.on_one_host, "confined to one host"),
        (&fleet.exempt_vms.on_several_hosts, "confined to hosts that may all fail together"),
        (&fleet.exempt_vms.in_one_domain, in_domain.as_str()),
    ];
    for (vms, cause) in groups.into_iter().filter(|(vms, _)| !vms.is_empty()) {
        let count = counted(vms.len(), "VM");
        let names = fleet.placement.list_vms(vms);
        list.add_row(Topic::Unprotected, format!("failover exempts {count} {cause}: {names}"));
    }
}
