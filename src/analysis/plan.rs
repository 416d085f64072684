//! What a redistribution saves, and what stops it from saving more.

use indexmap::IndexMap;

use super::FleetSnapshot;
use super::terms::{Peak, find_peak};
use crate::engine::{Bin, Problem};
use crate::problems::placement::{Layout, Placement, placed};
use crate::problems::redistribution::{ActiveHostReason, Hop, Plan, Redistribution};

pub(crate) struct PlanAnalysis<'a> {
    pub problem: &'a Redistribution,
    pub is_valid: bool,
    pub before: FleetSnapshot<'a>,
    /// Before and after, if the hosts have power curves.
    pub watts: Option<[f64; 2]>,
    /// Under `balance`.
    pub peak_before: Option<Peak>,
    /// Under `power`.
    pub energy: Option<PlanEnergy>,
    /// `None` under another objective, or if the new VMs do not fit without moves.
    pub left_alone: Option<LeftAlone>,
    /// The saving over `left_alone`. A plan with violations has none.
    pub saving: Option<PlanSaving>,
    pub waves: Vec<Vec<Hop>>,
    /// The drained hosts that end empty and on, by the index of their `reason`.
    pub drained_hosts_on: IndexMap<Option<usize>, Vec<Bin>>,
    /// The hosts that stay on, by cause.
    pub causes: IndexMap<ActiveHostReason, Vec<Bin>>,
}

/// The parts of the objective.
#[derive(Clone, Copy)]
pub(crate) struct PlanEnergy {
    pub static_wh: f64,
    pub migration_wh: f64,
    pub overhead_wh: f64,
}

/// The fleet if no VM moves.
#[derive(Clone, Copy)]
pub(crate) struct LeftAlone {
    pub wh: f64,
    pub is_feasible: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct PlanSaving {
    /// Over the horizon, with the moves paid.
    pub wh: f64,
    /// `wh` as a share of the energy of the fleet left alone.
    pub share: f64,
    /// What the fleet goes on saving once the moves are made.
    pub watts: f64,
    /// When the moves are paid for, if they cost something and ever are.
    pub payback_seconds: Option<f64>,
}

impl PlanEnergy {
    pub fn sum_move_wh(self) -> f64 {
        self.migration_wh + self.overhead_wh
    }
}

impl<'a> PlanAnalysis<'a> {
    /// `is_powered` has the state of each host after the `plan`.
    pub(super) fn new(problem: &'a Redistribution, plan: &Plan, is_powered: &[bool]) -> Self {
        let placement = problem.placement();
        let initial_hosts = &problem.origins().host_of;
        let was_powered = problem.get_initial_power_states();
        let watts = placement.get_power_model().map(|model| {
            let before = model.compute_watts(initial_hosts, &was_powered);
            [before, model.compute_watts(&plan.layout.assignment, is_powered)]
        });
        let energy = watts.filter(|_| placement.has_power()).map(|[_, watts]| {
            let (migration_wh, overhead_wh) = plan.migration_energy(problem);
            PlanEnergy { static_wh: problem.over_horizon(watts), migration_wh, overhead_wh }
        });
        // New VMs need a host even when nothing moves, and it is fair to count that on both sides.
        let left_alone =
            energy.and_then(|_| problem.finish(initial_hosts)).map(|alone| LeftAlone {
                wh: problem.over_horizon(compute_baseline_watts(problem, &alone.layout)),
                is_feasible: problem.check(&alone).is_feasible(),
            });
        Self {
            problem,
            is_valid: true,
            before: FleetSnapshot::new(placement, initial_hosts, &was_powered),
            watts,
            peak_before: find_peak(placement, initial_hosts),
            energy,
            left_alone,
            saving: left_alone
                .zip(energy)
                .map(|(alone, energy)| compute_saving(problem, energy, alone.wh)),
            waves: plan.waves.clone(),
            drained_hosts_on: group_drained_hosts(placement, &plan.layout),
            causes: match placement.get_objective().keeps_hosts_on() {
                true => IndexMap::new(),
                false => plan.explain_active_hosts(problem),
            },
        }
    }

    pub fn count_moves(&self) -> usize {
        self.waves.iter().map(Vec::len).sum()
    }
}

fn compute_saving(problem: &Redistribution, energy: PlanEnergy, left_alone_wh: f64) -> PlanSaving {
    let gross_wh = left_alone_wh - energy.static_wh;
    let wh = gross_wh - energy.sum_move_wh();
    let payback_seconds = energy.sum_move_wh() / gross_wh * problem.origins().horizon;
    PlanSaving {
        wh,
        share: Some(wh / left_alone_wh).filter(|share| (100.0 * share).is_finite()).unwrap_or(0.0),
        watts: gross_wh / problem.over_horizon(1.0),
        payback_seconds: Some(payback_seconds).filter(|&time| time > 0.0 && time.is_finite()),
    }
}

/// The watts of the fleet left alone. `layout` adds the new VMs and the spares that it needs, except
/// for spares whose power state the instance gives.
fn compute_baseline_watts(problem: &Redistribution, layout: &Layout) -> f64 {
    let placement = problem.placement();
    let states = problem.origins().stated_on.iter().zip(layout.powered(placement));
    let mut powered: Vec<_> =
        states.map(|(stated, is_needed)| stated.unwrap_or(is_needed)).collect();
    for (_, host) in placed(&layout.assignment) {
        powered[host] = true;
    }
    placement.compute_watts(&layout.assignment, &powered)
}

fn group_drained_hosts(
    placement: &Placement,
    layout: &Layout,
) -> IndexMap<Option<usize>, Vec<Bin>> {
    let (_, vm_counts) = placement.usage(&layout.assignment);
    let mut hosts_by_reason = IndexMap::<_, Vec<_>>::new();
    for host in placement.iter_drained_hosts_on().filter(|&host| vm_counts[host] == 0) {
        hosts_by_reason.entry(placement.get_reason_index(host)).or_default().push(host);
    }
    hosts_by_reason
}
