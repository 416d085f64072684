//! Restates each kind of rule: what violates it, and how often.

use std::collections::BTreeMap;

use crate::engine::{Bin, Item, UNASSIGNED};
use crate::problems::placement::{Constraint, ConstraintKind, Level, Placement, Requirement};

/// The assigned VMs of a constraint, by domain.
type Domains = BTreeMap<usize, Vec<Item>>;

fn group_by_domain(constraint: &Constraint, level: &Level, assignment: &[Bin]) -> Domains {
    let mut domains = Domains::new();
    for &vm in constraint.vms.iter().filter(|&&vm| assignment[vm] != UNASSIGNED) {
        domains.entry(level.domain_of[assignment[vm]]).or_default().push(vm);
    }
    domains
}

/// For each domain of `level` with an undrained host: its number of VMs, and that host.
fn count_by_eligible_domain(
    problem: &Placement,
    level: usize,
    domains: &Domains,
) -> Vec<(usize, Bin)> {
    let count_vms = |(domain, hosts): (usize, &Vec<Bin>)| {
        let host = hosts.iter().find(|&&host| !problem.host_type(host).drain)?;
        Some((domains.get(&domain).map_or(0, Vec::len), *host))
    };
    problem.levels()[level].domains.iter().enumerate().filter_map(count_vms).collect()
}

/// The number of violations for which a soft rule charges its penalty.
pub(crate) fn count_violations(
    problem: &Placement,
    constraint: &Constraint,
    assignment: &[Bin],
) -> usize {
    let group = |level: usize| group_by_domain(constraint, &problem.levels()[level], assignment);
    match &constraint.requirement {
        Requirement::Apart(apart) => {
            group(apart.level).values().map(|vms| vms.len().saturating_sub(apart.max)).sum()
        }
        Requirement::Together(together) => {
            let sizes: Vec<_> = group(together.level).values().map(Vec::len).collect();
            sizes.iter().sum::<usize>() - sizes.iter().max().unwrap_or(&0)
        }
        Requirement::Avoid(avoid) => {
            let count_excess = |vms: &Vec<Item>| {
                let other_count = vms.iter().filter(|&&vm| avoid.get_role(vm) == 1).count();
                if other_count < vms.len() { other_count.saturating_sub(avoid.max) } else { 0 }
            };
            group(avoid.level).values().map(count_excess).sum()
        }
        Requirement::Spread(spread) => {
            let counts = count_by_eligible_domain(problem, spread.level, &group(spread.level));
            let extremes = counts.iter().min().zip(counts.iter().max());
            extremes.map_or(0, |(min, max)| (max.0 - min.0).saturating_sub(spread.max_skew))
        }
        Requirement::AllowedHosts(hosts) => {
            let used_hosts = constraint.vms.iter().map(|&vm| assignment[vm]);
            let is_wrong =
                |host: &Bin| hosts.listed.binary_search(host).is_ok() != hosts.is_allow_list;
            used_hosts.filter(|&host| host != UNASSIGNED).filter(is_wrong).count()
        }
    }
}

/// A sentence on one violation of `constraint`, if it has any.
pub(crate) fn describe_violation(
    problem: &Placement,
    constraint: &Constraint,
    assignment: &[Bin],
) -> Option<String> {
    let vms = || constraint.vms.iter().copied().filter(|&vm| assignment[vm] != UNASSIGNED);
    let by_domain = |level: usize| {
        let level = &problem.levels()[level];
        (group_by_domain(constraint, level, assignment), &level.name)
    };
    let cause = match &constraint.requirement {
        Requirement::Apart(apart) => {
            let max = apart.max;
            let (domains, level) = by_domain(apart.level);
            let crowd = domains.into_values().find(|vms| vms.len() > max)?;
            format!("{} share a {level}, and at most {max} may", problem.list_vms(&crowd))
        }
        Requirement::Together(together) => {
            let (domains, level) = by_domain(together.level);
            let mut apart = domains.into_values().map(|vms| problem.label_vm(vms[0]));
            format!("{} and {} do not share a {level}", apart.next()?, apart.next()?)
        }
        Requirement::Avoid(avoid) => {
            let (domains, level) = by_domain(avoid.level);
            let (vms, others) = domains
                .into_values()
                .map(|vms| vms.into_iter().partition::<Vec<_>, _>(|&vm| avoid.get_role(vm) == 0))
                .find(|(vms, others)| !vms.is_empty() && others.len() > avoid.max)?;
            let limit = match avoid.max {
                0 => String::new(),
                max => format!(", and at most {max} of those may"),
            };
            let vm = problem.label_vm(vms[0]);
            format!("{vm} shares a {level} with {}{limit}", problem.list_vms(&others))
        }
        Requirement::Spread(spread) => {
            let (domains, level) = by_domain(spread.level);
            let counts = count_by_eligible_domain(problem, spread.level, &domains);
            let (min_count, emptiest) = *counts.iter().min()?;
            let (max_count, fullest) =
                *counts.iter().max().filter(|entry| entry.0 > min_count + spread.max_skew)?;
            let describe_domain = |host: Bin| match level.as_str() {
                "host" => problem.host_ids.name(host).to_owned(),
                _ => format!("the {level} of {}", problem.host_ids.name(host)),
            };
            format!(
                "{} has {max_count} of the VMs and {} has {min_count}, and `max_skew` is {}",
                describe_domain(fullest),
                describe_domain(emptiest),
                spread.max_skew
            )
        }
        Requirement::AllowedHosts(hosts) => {
            let is_listed = |vm: Item| hosts.listed.binary_search(&assignment[vm]).is_ok();
            let vm = vms().find(|&vm| is_listed(vm) != hosts.is_allow_list)?;
            let host = problem.host_ids.name(assignment[vm]);
            let vm = problem.label_vm(vm);
            return Some(format!("{vm} is on {host}, which {} does not allow", constraint.name));
        }
    };
    Some(format!("{} is broken: {cause}", constraint.name))
}
