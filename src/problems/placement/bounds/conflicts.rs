//! Proofs that rules cannot hold, each of which names the rules.

use super::cliques::Clique;
use super::eligibility::{is_eligible, list_constraints, name_constraints};
use super::host_sets::group_confined_vms;
use super::shortage::{self, MAX_REASONS};
use super::unit_conflicts::find_unit_conflict;
use crate::engine::{Bin, Item, Meter, Problem};
use crate::problems::placement::presolve::is_refinement;
use crate::problems::placement::{Constraint, ConstraintKind, Level, Placement};

/// Why the rules cannot hold, as far as `meter` allows that to be found.
pub(super) fn find_conflicts(problem: &Placement, meter: &mut Meter) -> Vec<String> {
    let constraints = problem.constraints();
    let mut reasons = meter.within(meter.left() / 4, |meter| {
        let restrictions = constraints.iter().filter(|constraint| constraint.restricts_hosts());
        let reasons = restrictions.filter_map(|it| find_vm_without_host(problem, it, meter));
        Vec::from_iter(reasons.take(MAX_REASONS))
    });
    reasons.dedup();
    if !reasons.is_empty() {
        return reasons;
    }
    meter.within(meter.left() / 3, |meter| {
        let contradictions =
            constraints.iter().filter_map(|it| find_contradiction(problem, it, meter));
        reasons.extend(contradictions.take(MAX_REASONS));
    });
    reasons.extend(find_overloaded_host_set(problem));
    if reasons.is_empty() {
        reasons.extend(find_unit_conflict(problem, meter));
    }
    reasons
}

/// Why the VMs of `clique` cannot have a domain each, if they cannot.
pub(super) fn find_clique_conflict(
    problem: &Placement,
    clique: &Clique,
    meter: &mut Meter,
) -> Option<String> {
    let level = &problem.levels()[clique.level];
    let shortage = find_domain_shortage(problem, level, &clique.vms, clique.vms.len(), meter)?;
    let is_merged = |constraint: &Constraint| {
        let tie_level = constraint.get_colocation_level();
        tie_level.is_some_and(|tie_level| is_refinement(&problem.levels()[tie_level], level))
    };
    let mut indices = clique.constraints.clone();
    indices.extend(list_constraints(problem, &clique.vms, is_merged));
    Some(format!(
        "no two of {} may share a {} because of {}, which {shortage}",
        problem.list_vms(&clique.vms),
        level.name,
        name_constraints(problem, &indices)
    ))
}

/// A VM of a host `restriction` that has no host left.
fn find_vm_without_host(
    problem: &Placement,
    restriction: &Constraint,
    meter: &mut Meter,
) -> Option<String> {
    let &vm = restriction.vms.iter().find(|&&vm| match restriction.get_required_hosts() {
        Some(listed) => !listed.iter().any(|&host| is_eligible(problem, vm, host, meter)),
        None => !(0..problem.bins()).any(|host| is_eligible(problem, vm, host, meter)),
    })?;
    let rules =
        name_constraints(problem, &list_constraints(problem, &[vm], Constraint::restricts_hosts));
    Some(format!("no host that is large enough for {} is left by {rules}", problem.label_vm(vm)))
}

/// Why `constraint` cannot hold by itself, or with the domains that its VMs can use.
fn find_contradiction(
    problem: &Placement,
    constraint: &Constraint,
    meter: &mut Meter,
) -> Option<String> {
    let cause = constraint.requirement.describe_contradiction().or_else(|| {
        let (level, min_count) = constraint.requirement.count_min_domains(constraint.vms.len())?;
        find_domain_shortage(problem, &problem.levels()[level], &constraint.vms, min_count, meter)
    })?;
    Some(format!("{} {cause}", constraint.name))
}

/// A clause with both numbers, if `vms` can use fewer than `min_count` domains of `level`.
fn find_domain_shortage(
    problem: &Placement,
    level: &Level,
    vms: &[Item],
    min_count: usize,
    meter: &mut Meter,
) -> Option<String> {
    let is_usable = |hosts: &&Vec<Bin>| {
        hosts.iter().any(|&host| vms.iter().any(|&vm| is_eligible(problem, vm, host, meter)))
    };
    let usable_count = level.domains.iter().filter(is_usable).take(min_count).count();
    (usable_count < min_count).then(|| {
        let verb = if usable_count == 1 { "qualifies" } else { "qualify" };
        let domains = match level.name.as_str() {
            "host" => "hosts".to_owned(),
            label => format!("values of `{label}`"),
        };
        format!("needs {min_count} {domains} and {usable_count} {verb}")
    })
}

/// A set of hosts to which constraints confine more demand than it holds.
fn find_overloaded_host_set(problem: &Placement) -> Option<String> {
    group_confined_vms(problem).into_iter().find_map(|(hosts, vms)| {
        let kinds = hosts.iter().map(|&host| (problem.host_type(host), 1));
        let cause = shortage::among(problem, &problem.demand_of(&vms), kinds).into_iter().next()?;
        let indices = list_constraints(problem, &vms, |it| it.get_required_hosts() == Some(hosts));
        Some(format!(
            "{} may use only {} because of {}, and there {cause}",
            problem.list_vms(&vms),
            problem.host_ids.list(hosts),
            name_constraints(problem, &indices)
        ))
    })
}
