//! Hosts before and after, and the way from one to the other.

use std::fmt;

use super::savings_curve::compute_savings_curve;
use crate::engine::{Bin, Item, Problem, UNASSIGNED};
use crate::problems::placement::{Layout, Placement, placed};
use crate::problems::redistribution::{Hop, Plan, Redistribution};

/// A fleet under an answer.
#[derive(Clone, Debug, PartialEq)]
pub struct FleetData<'a> {
    /// Every host, in order.
    pub hosts: Vec<HostData<'a>>,
    /// The VMs that had no host, each with the index of its host now.
    pub placed: Vec<(VmData<'a>, Bin)>,
    /// The migrations, if the fleet is running.
    pub plan: Option<PlanData<'a>>,
}

/// One VM. It displays as its id, after any other name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VmData<'a> {
    /// Its id.
    pub id: &'a str,
    /// Its name, where that is not its id.
    pub name: Option<&'a str>,
}

/// One host.
#[derive(Clone, Debug, PartialEq)]
pub struct HostData<'a> {
    /// Its id.
    pub id: &'a str,
    /// Its state now, if it is on.
    pub before: Option<HostState<'a>>,
    /// Its state under the answer, if it is on.
    pub after: Option<HostState<'a>>,
}

/// A host that is on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HostState<'a> {
    /// How many VMs it holds.
    pub vms: usize,
    /// What it draws, if the fleet gives power.
    pub watts: Option<f64>,
    /// The resource that is nearest its limit, in its busiest slot.
    pub tightest: &'a str,
    /// The share of that limit that is taken.
    pub fullness: f64,
}

/// The migrations of a running fleet.
#[derive(Clone, Debug, PartialEq)]
pub struct PlanData<'a> {
    /// The seconds for which the result will run.
    pub horizon: f64,
    /// The moves, wave by wave.
    pub waves: Vec<Vec<MoveData<'a>>>,
    /// The Wh saved over the horizon by stopping after 0, 1, 2 and so on of those moves and
    /// switching off the hosts that are then empty and need not stay on, less what the moves cost.
    /// New VMs are left out. Empty unless the objective is `power`.
    pub savings: Vec<f64>,
}

/// One migration.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MoveData<'a> {
    /// The VM.
    pub vm: VmData<'a>,
    /// The host that it leaves.
    pub from: &'a str,
    /// The host that it goes to.
    pub to: &'a str,
    /// The GiB that are copied.
    pub memory: f64,
}

impl<'a> VmData<'a> {
    fn of(placement: &'a Placement, vm: Item) -> Self {
        Self { id: placement.vm_ids().name(vm), name: placement.vm_name(vm) }
    }
}

impl fmt::Display for VmData<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.name {
            Some(name) => write!(out, "{name} ({})", self.id),
            None => out.write_str(self.id),
        }
    }
}

impl<'a> FleetData<'a> {
    pub(crate) fn from_layout(placement: &'a Placement, layout: &Layout) -> Self {
        Self::at_rest(placement, layout, |_| true)
    }

    fn at_rest(placement: &'a Placement, layout: &Layout, is_new: impl Fn(Item) -> bool) -> Self {
        let new = placed(&layout.assignment).filter(|&(vm, _)| is_new(vm));
        let placed = new.map(|(vm, host)| (VmData::of(placement, vm), host)).collect();
        let hosts = placement.host_ids().iter().zip(states(
            placement,
            &layout.assignment,
            &layout.powered(placement),
        ));
        let hosts = hosts.map(|(id, after)| HostData { id, before: None, after });
        Self { hosts: hosts.collect(), placed, plan: None }
    }

    pub(crate) fn from_plan(problem: &'a Redistribution, plan: &Plan) -> Self {
        let (placement, origins) = (problem.placement(), problem.origins());
        let start = states(placement, &origins.host_of, &problem.get_initial_power_states());
        let Self { mut hosts, placed, .. } =
            Self::at_rest(placement, &plan.layout, |vm| origins.host_of[vm] == UNASSIGNED);
        hosts.iter_mut().zip(start).for_each(|(host, was)| host.before = was);
        let describe_move = |&Hop { vm, from, to }: &Hop| MoveData {
            vm: VmData::of(placement, vm),
            from: hosts[from].id,
            to: hosts[to].id,
            memory: origins.memory[vm],
        };
        let waves =
            plan.waves.iter().map(|wave| wave.iter().map(describe_move).collect()).collect();
        let savings =
            if placement.has_power() { compute_savings_curve(problem, plan) } else { Vec::new() };
        Self { hosts, placed, plan: Some(PlanData { horizon: origins.horizon, waves, savings }) }
    }
}

fn states<'a>(
    placement: &'a Placement,
    assignment: &[Bin],
    on: &[bool],
) -> Vec<Option<HostState<'a>>> {
    let power_model = placement.get_power_model();
    let placement = power_model.unwrap_or(placement);
    let columns = placement.columns();
    let (used, residents) = placement.usage(assignment);
    let mut activity = vec![0.0; placement.bins()];
    for (vm, host) in placed(assignment) {
        activity[host] += placement.host_type(host).activity_watts(placement.shape(vm));
    }
    let state = |host: Bin| {
        let (kind, used) = (placement.host_type(host), &used[host * columns.len()..]);
        let taken = columns.iter().zip(used).zip(&kind.full_limit).filter(|at| *at.0.1 > 0);
        let shares =
            taken.map(|((at, &used), limit)| (&*at.resource, used as f64 * at.unit / limit));
        let (tightest, fullness) = shares.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(("", 0.0));
        let watts = kind.watts(&used[placement.utilisation_dimensions()]) + activity[host];
        let watts = power_model.map(|_| watts);
        HostState { vms: residents[host], watts, tightest, fullness }
    };
    (0..placement.bins()).map(|host| on[host].then(|| state(host))).collect()
}
