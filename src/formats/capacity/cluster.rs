//! A fleet that is planned on its own, and the searches on its variants.

use super::plan::ClusterCapacity;
use super::time_budget::TimeBudget;
use super::usage::{count_host_failures, list_resource_usage};
use crate::engine::{Bound, Effort, Meter, Outcome, Problem};
use crate::formats::Instance;
use crate::problems::Invalid;
use crate::problems::placement::{Fleet, FleetObjective, Layout, Placement, Rule, RuleKind};
use crate::problems::redistribution::Redistribution;
use crate::solvers::solve;

/// The most work on a bound of one variant.
const PROOF_EFFORT: Effort = 1_000_000;

pub(super) struct Cluster {
    pub name: String,
    /// Its objective is `hosts`, and it has no power curves and no soft rules.
    pub fleet: Fleet,
    pub placement: Placement,
    pub is_running: bool,
}

/// The result of one search.
pub(super) struct Attempt {
    pub solution: Option<FoundSolution>,
    pub bound: Bound,
    /// Without a solution, the proof or else what the best attempt violates.
    pub reasons: Vec<String>,
}

pub(super) struct FoundSolution {
    pub objective: f64,
    pub is_powered: Vec<bool>,
    pub move_count: usize,
}

impl Cluster {
    pub fn from_instance(instance: &Instance) -> Result<Self, Invalid> {
        let Some(fleet) = instance.fleet() else {
            let cause = format!("a {} has no hosts to plan capacity for", instance.problem());
            return Err(Invalid::new(cause, "give a placement or a redistribution"));
        };
        let mut fleet =
            Fleet { objective: Some(FleetObjective::Hosts), evictions: None, ..fleet.clone() };
        fleet.rules.retain(|rule| rule.penalty.is_none());
        for host in &mut fleet.hosts {
            host.power = None;
        }
        Self::new(String::new(), fleet, matches!(instance, Instance::Redistribution(_)))
    }

    pub fn new(name: String, fleet: Fleet, is_running: bool) -> Result<Self, Invalid> {
        let placement =
            if is_running { Placement::with_migration(&fleet)? } else { Placement::new(&fleet)? };
        Ok(Self { name, fleet, placement, is_running })
    }

    pub fn is_usable(&self, host: usize) -> bool {
        !self.placement.host_type(host).drain
    }

    pub fn count_usable_hosts(&self) -> usize {
        (0..self.placement.bins()).filter(|&host| self.is_usable(host)).count()
    }

    /// The hosts that can count towards `min_hosts`.
    pub fn count_possible_hosts(&self) -> usize {
        let hosts = self.fleet.hosts.iter().filter(|host| !host.drain || host.stays_on);
        hosts.map(|host| host.count.unwrap_or(1)).sum()
    }

    /// Its figures before any search.
    pub fn describe(&self) -> ClusterCapacity {
        ClusterCapacity {
            name: self.name.clone(),
            host_count: self.count_usable_hosts(),
            vm_count: self.placement.items(),
            host_failures: count_host_failures(&self.placement),
            survive_domain_loss: self.fleet.survive_domain_loss.clone(),
            resources: list_resource_usage(&self.placement),
            headroom: None,
            growth: None,
        }
    }

    /// Whether `rule` only says that its VMs belong to this cluster.
    pub fn is_membership_rule(&self, rule: &Rule) -> bool {
        let ids = self.placement.host_ids();
        let listed = rule.hosts.iter().flatten().flat_map(|id| ids.indices(id)).flatten();
        let mut listed: Vec<_> = listed.filter(|&host| self.is_usable(host)).collect();
        listed.sort_unstable();
        listed.dedup();
        rule.kind == RuleKind::Only
            && !listed.is_empty()
            && listed.len() == self.count_usable_hosts()
    }

    /// Confines the VMs with these `ids` to the cluster in `fleet`, as far as present VMs are.
    pub fn add_members(&self, fleet: &mut Fleet, ids: impl IntoIterator<Item = String>) {
        if let Some(rule) = fleet.rules.iter_mut().find(|rule| self.is_membership_rule(rule)) {
            rule.vms.extend(ids);
        }
    }

    /// `base`, with underscores added until no id of a host or VM starts with it.
    pub fn create_id_prefix(&self, base: &str) -> String {
        let mut prefix = base.to_owned();
        let vms = self.fleet.vms.iter().map(|vm| &vm.id);
        let ids = vms.chain(self.fleet.hosts.iter().map(|host| &host.id));
        while ids.clone().any(|id| id.starts_with(&prefix)) {
            prefix.push('_');
        }
        prefix
    }

    /// The reasons why the `variant` of this cluster has no solution, if a bound shows that.
    pub fn prove_infeasible(&self, variant: &Fleet) -> Result<Option<Vec<String>>, Invalid> {
        let meter = &mut Meter::counting(PROOF_EFFORT);
        let bound = match self.is_running {
            true => Redistribution::new(variant)?.lower_bound(meter),
            false => Placement::new(variant)?.lower_bound(meter),
        };
        Ok(if let Bound::Infeasible(reasons) = bound { Some(reasons) } else { None })
    }

    /// A lower bound on the cost of the hosts of the `variant` of this cluster, in whole hosts.
    pub fn bound_cost(&self, variant: &Fleet) -> Result<f64, Invalid> {
        let problem = Self::new(String::new(), variant.clone(), self.is_running)?.placement;
        Ok(problem.cover(&mut Meter::counting(PROOF_EFFORT)).map_or(0.0, |cover| cover.bound))
    }

    /// Runs `auto` on the `variant` of this cluster, until `target` if there is one.
    pub fn solve_variant(
        &self,
        variant: &Fleet,
        target: Option<f64>,
        budget: &TimeBudget,
    ) -> Result<Attempt, Invalid> {
        let describe = |error| Invalid::new(format!("{error}"), "try again with fewer threads");
        if self.is_running {
            let problem = Redistribution::new(variant)?;
            let settings = budget.create_settings(problem.items(), target);
            let outcome = solve(&problem, "auto", settings).map_err(describe)?;
            let end = outcome.answer().map(|plan| (&plan.layout, plan.hops().count()));
            Ok(Attempt::new(problem.placement(), &outcome, end))
        } else {
            let problem = Placement::new(variant)?;
            let settings = budget.create_settings(problem.items(), target);
            let outcome = solve(&problem, "auto", settings).map_err(describe)?;
            Ok(Attempt::new(&problem, &outcome, outcome.answer().map(|layout| (layout, 0))))
        }
    }
}

impl Attempt {
    fn new<A>(problem: &Placement, outcome: &Outcome<A>, end: Option<(&Layout, usize)>) -> Self {
        let solution = end.zip(outcome.objective()).map(|((layout, move_count), objective)| {
            FoundSolution { objective, is_powered: layout.powered(problem), move_count }
        });
        let reasons = match (&outcome.bound, &outcome.best) {
            (Bound::Infeasible(reasons), _) => reasons.clone(),
            (_, Some(best)) => best.verdict.violations.iter().take(3).cloned().collect(),
            (_, None) => vec!["the search ended before it found a solution".to_owned()],
        };
        Self { solution, bound: outcome.bound.clone(), reasons }
    }
}
