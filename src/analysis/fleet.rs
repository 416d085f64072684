//! The analysis of a placement or a redistribution.

use super::{
    Baseline, DomainLossAnalysis, FleetSnapshot, ObjectiveTerms, PlanAnalysis, Reference, Tariff,
    Unit, YearlyEstimate,
};
use crate::engine::{Bin, Item};
use crate::problems::placement::{Layout, Placement};
use crate::problems::redistribution::{Plan, Redistribution};

/// A fleet under an answer.
pub struct FleetAnalysis<'a> {
    pub(crate) placement: &'a Placement,
    pub(crate) after: FleetSnapshot<'a>,
    pub(crate) terms: ObjectiveTerms<'a>,
    /// For a placement whose hosts have power curves.
    pub(crate) power_parts: Option<PowerParts>,
    /// For a redistribution.
    pub(crate) plan: Option<PlanAnalysis<'a>>,
    pub(crate) exempt_vms: ExemptVms,
    /// With `survive_domain_loss`.
    pub(crate) domain_loss: Option<DomainLossAnalysis<'a>>,
    /// For a valid answer under a tariff.
    pub(crate) yearly: Option<YearlyEstimate>,
    /// Whether the power curves or the loads are estimates.
    pub(crate) is_estimated: bool,
}

/// The watts of being on, those that the load adds, and those of the VMs' activity.
#[derive(Clone, Copy)]
pub(crate) struct PowerParts {
    pub idle: f64,
    pub load: f64,
    pub activity: f64,
}

/// The running VMs that failover does not protect.
pub(crate) struct ExemptVms {
    /// Those that are confined to one host.
    pub on_one_host: Vec<Item>,
    /// Those that are confined to hosts that may all fail together.
    pub on_several_hosts: Vec<Item>,
    /// The others that are confined to one failure domain.
    pub in_one_domain: Vec<Item>,
}

impl ExemptVms {
    pub fn count(&self) -> usize {
        self.on_one_host.len() + self.on_several_hosts.len() + self.in_one_domain.len()
    }
}

impl<'a> FleetAnalysis<'a> {
    pub(crate) fn from_layout(placement: &'a Placement, layout: &Layout) -> Self {
        let is_powered = layout.powered(placement);
        let base = placement.compute_host_term(&layout.assignment, &is_powered);
        let unit = Unit::of_fleet(placement, false);
        let terms = ObjectiveTerms::new(placement, &layout.assignment, (unit, base), 1.0);
        let fleet = Self::new(placement, layout, &is_powered, terms);
        let power_parts = (placement.get_power_model())
            .map(|model| compute_power_parts(model, layout, &fleet.after.powered_hosts));
        Self { power_parts, ..fleet }
    }

    pub(crate) fn from_plan(problem: &'a Redistribution, plan: &Plan) -> Self {
        let placement = problem.placement();
        let assignment = &plan.layout.assignment;
        let is_powered = plan.layout.powered(placement);
        let (drawn, overhead) = plan.migration_energy(problem);
        let base = problem.over_horizon(placement.compute_host_term(assignment, &is_powered))
            + placement.get_move_weight() * (drawn + overhead);
        let unit = Unit::of_fleet(placement, true);
        let terms =
            ObjectiveTerms::new(placement, assignment, (unit, base), problem.over_horizon(1.0));
        let fleet = Self::new(placement, &plan.layout, &is_powered, terms);
        Self { plan: Some(PlanAnalysis::new(problem, plan, &is_powered)), ..fleet }
    }

    fn new(
        placement: &'a Placement,
        layout: &Layout,
        is_powered: &[bool],
        terms: ObjectiveTerms<'a>,
    ) -> Self {
        let (on_one_host, on_several_hosts) = placement.find_exempt_vms();
        let mut in_one_domain = placement.find_domain_exempt_vms();
        in_one_domain.retain(|vm| {
            on_one_host.binary_search(vm).is_err() && on_several_hosts.binary_search(vm).is_err()
        });
        Self {
            placement,
            after: FleetSnapshot::new(placement, &layout.assignment, is_powered),
            terms,
            power_parts: None,
            plan: None,
            exempt_vms: ExemptVms { on_one_host, on_several_hosts, in_one_domain },
            domain_loss: DomainLossAnalysis::new(placement, layout, is_powered),
            yearly: None,
            is_estimated: false,
        }
    }

    /// Prices a year of a valid answer with this `objective`, against the `baseline` solver or
    /// else against leaving the fleet alone.
    pub(crate) fn apply_tariff(
        &mut self,
        tariff: Tariff,
        objective: f64,
        baseline: Option<Baseline>,
    ) {
        let saving = match (baseline, &self.plan) {
            (Some((solver, watts)), _) => Some(tariff.price_year(
                watts - objective + self.terms.sum_penalties(),
                0.0,
                Reference::Solver(solver),
            )),
            (None, Some(plan)) => plan.saving.zip(plan.energy).map(|(saving, energy)| {
                tariff.price_year(saving.watts, energy.sum_move_wh(), Reference::LeftAlone)
            }),
            (None, None) => None,
        };
        self.yearly = Some(saving.map_or(YearlyEstimate::NoReference, YearlyEstimate::Known));
    }
}

fn compute_power_parts(problem: &Placement, layout: &Layout, on: &[Bin]) -> PowerParts {
    let ((used, _), width) = (problem.usage(&layout.assignment), problem.columns().len());
    let (mut idle, mut load, mut activity) = (0.0, 0.0, 0.0);
    for &host in on {
        let kind = problem.host_type(host);
        idle += kind.curve.idle();
        load +=
            kind.watts(&used[host * width..][problem.utilisation_dimensions()]) - kind.curve.idle();
    }
    for (vm, &host) in layout.assignment.iter().enumerate() {
        activity += problem.host_type(host).activity_watts(problem.shape(vm));
    }
    PowerParts { idle, load, activity }
}
