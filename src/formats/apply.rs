//! The fleet after a plan, as a new instance.

use std::ops::Range;

use super::copies::{list_ranges, split_hosts, split_vms};
use super::{Adjustments, Answer, Audit, Documented, Instance, WhatIf};
use crate::io::{ReadError, Source};
use crate::problems::Invalid;
use crate::problems::placement::{Fleet, Layout, Placement, placed};

/// Why a solution was not applied.
#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    /// The instance is not a fleet, or its result is not a valid instance.
    #[error("{}; {}", .0.cause, .0.remedy)]
    Instance(Invalid),
    /// The solution file cannot be read against the instance.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// The solution fails the check.
    #[error("the solution fails the check: {}", .0.violations.join("; "))]
    Check(Box<Audit>),
}

impl From<Invalid> for ApplyError {
    fn from(invalid: Invalid) -> Self {
        Self::Instance(invalid)
    }
}

/// What [`apply_solution`] returns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Applied {
    /// The redistribution that starts where the solution ends.
    pub instance: Instance,
    /// The check of the solution.
    pub audit: Audit,
    /// The state of each host.
    pub hosts: Vec<HostChange>,
}

/// One host before and after a solution.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostChange {
    /// Its id.
    pub id: String,
    /// The number of its VMs before and after.
    pub vm_counts: [usize; 2],
    /// Whether it is powered afterwards.
    pub is_on: bool,
}

/// Checks the solution file of a placement or a redistribution, and returns the running fleet in
/// which it ends.
///
/// Only `host` of VMs and `on` of hosts change, and a counted entry is split if its copies then
/// differ. The what-ifs that the solution records hold for the check, and are not copied.
pub fn apply_solution(instance: &Instance, solution: &Source) -> Result<Applied, ApplyError> {
    let mut fleet = instance.fleet().cloned().ok_or_else(|| {
        let cause = format!("a {} has no fleet to update", instance.problem());
        Invalid::new(cause, "give a redistribution or a placement")
    })?;
    let what_if = WhatIf::recorded_in(solution)?;
    let adjusted = Adjustments::default().or(&what_if).apply(instance.clone())?;
    let mut audit = adjusted.model()?.audit_file(solution)?;
    audit.premises.what_if = what_if;
    audit.premises.about.clone_from(&fleet.about);
    if !audit.valid {
        return Err(ApplyError::Check(Box::new(audit)));
    }
    let adjusted_fleet = adjusted.fleet().unwrap_or(&fleet);
    let placement = match adjusted {
        Instance::Redistribution(_) => Placement::with_migration(adjusted_fleet)?,
        _ => Placement::new(adjusted_fleet)?,
    };
    let layout =
        placement.read_answer(&Answer::read(solution)?).map_err(|e| solution.invalid(e))?;
    let hosts = list_host_changes(&placement, &layout);
    assign_vms(&mut fleet, &placement, &layout)?;
    set_power_states(&mut fleet, &hosts)?;
    // A placement without `power` counts hosts, which a redistribution has to state.
    if fleet.get_objective() != fleet.objective.unwrap_or_default() {
        fleet.objective = Some(fleet.get_objective());
    }
    let instance = Instance::Redistribution(fleet);
    instance.model()?;
    Ok(Applied { instance, audit, hosts })
}

fn list_host_changes(placement: &Placement, layout: &Layout) -> Vec<HostChange> {
    let states = placement.host_ids().iter().zip(layout.powered(placement));
    let mut hosts: Vec<_> = states
        .map(|(id, is_on)| HostChange { id: id.to_owned(), vm_counts: [0; 2], is_on })
        .collect();
    for (index, assignment) in
        [&placement.migration().host_of, &layout.assignment].iter().enumerate()
    {
        for (_, host) in placed(assignment) {
            hosts[host].vm_counts[index] += 1;
        }
    }
    hosts
}

fn assign_vms(fleet: &mut Fleet, placement: &Placement, layout: &Layout) -> Result<(), Invalid> {
    split_vms(fleet, &|vms| has_distinct_values(&layout.assignment, vms))?;
    let ranges = list_ranges(fleet.vms.iter().map(|vm| vm.count));
    for (vm, mut copies) in fleet.vms.iter_mut().zip(ranges) {
        if let Some(index) = copies.next() {
            vm.host = Some(placement.host_ids().name(layout.assignment[index]).to_owned());
        }
    }
    Ok(())
}

/// Writes `on` where the file has it, or where its default would be wrong.
fn set_power_states(fleet: &mut Fleet, hosts: &[HostChange]) -> Result<(), Invalid> {
    let mut states = Vec::new();
    let ranges = list_ranges(fleet.hosts.iter().map(|host| host.count));
    for (entry, copies) in fleet.hosts.iter().zip(ranges) {
        states.extend(hosts[copies].iter().map(|host| {
            let default = entry.always_on || host.vm_counts[1] > 0;
            (entry.on.is_some() || host.is_on != default).then_some(host.is_on)
        }));
    }
    split_hosts(fleet, &|hosts| has_distinct_values(&states, hosts))?;
    let ranges = list_ranges(fleet.hosts.iter().map(|host| host.count));
    for (host, mut copies) in fleet.hosts.iter_mut().zip(ranges) {
        host.on = copies.next().map_or(host.on, |index| states[index]);
    }
    Ok(())
}

fn has_distinct_values<T: PartialEq>(values: &[T], range: Range<usize>) -> bool {
    values[range].windows(2).any(|pair| pair[0] != pair[1])
}
