//! Builds the constraints of a fleet from its rules, packages and immovable VMs.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::allowed_hosts::AllowedHosts;
use super::constraint::Constraint;
use super::requirement::Requirement;
use super::resolver::{Grouping, Resolver, get_path_prefix};
use super::set::ConstraintSet;
use super::soft_rules::SoftRules;
use super::together::Together;
use crate::engine::Item;
use crate::problems::placement::{Fleet, Rule};
use crate::problems::{Ids, Invalid};

/// The hard constraints and the soft rules. A penalty of `objective_per_watt` counts as one watt.
pub(crate) fn parse_constraints(
    fleet: &Fleet,
    vm_ids: &Ids,
    host_ids: &Ids,
    objective_per_watt: f64,
) -> Result<(ConstraintSet, SoftRules), Invalid> {
    let mut resolver = Resolver::new(fleet, vm_ids, host_ids);
    let mut constraints = Vec::new();
    let mut soft_rules = Vec::new();
    for (index, rule) in fleet.rules.iter().enumerate() {
        let locate = |invalid: Invalid| invalid.at_entry("rules", index);
        let constraint = parse_rule(index, rule, &mut resolver).map_err(locate)?;
        match rule.penalty {
            Some(penalty) => {
                Invalid::unless_quantity(penalty).map_err(|e| locate(e.at("penalty")))?;
                soft_rules.push((constraint, penalty / objective_per_watt));
            }
            None => constraints.push(constraint),
        }
    }
    constraints.extend(parse_packages(&mut resolver)?);
    constraints.extend(parse_immovable_vms(&resolver)?);
    constraints.retain(|constraint| !constraint.vms.is_empty());
    soft_rules.retain(|(constraint, _)| !constraint.vms.is_empty());
    let hard = ConstraintSet::new(constraints, resolver.into_levels(), vm_ids.len());
    Ok((hard, SoftRules::new(soft_rules, vm_ids.len())))
}

fn parse_rule<'a>(
    index: usize,
    rule: &'a Rule,
    resolver: &mut Resolver<'a>,
) -> Result<Constraint, Invalid> {
    let mut vms = resolver.resolve_ids("vms", &rule.vms, resolver.vm_ids)?;
    let requirement = Requirement::parse(rule, &mut vms, resolver)?;
    let name = rule.name.clone().unwrap_or_else(|| {
        format!("rule {} ({}: {})", index + 1, rule.kind.get_name(), resolver.vm_ids.list(&vms))
    });
    Ok(Constraint::new(vms, requirement, name))
}

fn parse_packages(resolver: &mut Resolver) -> Result<Vec<Constraint>, Invalid> {
    let mut members = IndexMap::<(Cow<str>, usize), Vec<Item>>::new();
    let mut first = 0;
    for (index, vm) in resolver.fleet.vms.iter().enumerate() {
        let copies = first..first + vm.count.unwrap_or(1);
        first = copies.end;
        let Some(path) = &vm.package else { continue };
        for depth in 1..=path.split('/').count() {
            resolver
                .count_entries(copies.len())
                .map_err(|e| e.at("package").at_entry("vms", index))?;
            members
                .entry((get_path_prefix(path, depth), depth))
                .or_default()
                .extend(copies.clone());
        }
    }
    let shared = members.into_iter().filter(|(_, vms)| vms.len() > 1);
    shared
        .map(|((path, depth), vms)| {
            let level = resolver.resolve_level(Grouping::Cluster(depth))?;
            Ok(Constraint::new(
                vms,
                Requirement::Together(Together { level }),
                format!("package {path}"),
            ))
        })
        .collect()
}

fn parse_immovable_vms(resolver: &Resolver) -> Result<Vec<Constraint>, Invalid> {
    let entries = resolver.fleet.vms.iter().enumerate().filter(|(_, vm)| vm.movable == Some(false));
    let running = entries.filter_map(|(index, vm)| Some((index, vm, vm.host.as_ref()?)));
    running
        .map(|(index, vm, host)| {
            let listed = vec![
                resolver.host_ids.index(host).map_err(|e| e.at("host").at_entry("vms", index))?,
            ];
            let vms = resolver.vm_ids.indices(&vm.id)?.collect();
            let label = vm.name.as_ref().unwrap_or(&vm.id);
            let name = match (&vm.reason, &resolver.fleet.about) {
                (Some(reason), _) => format!("the pinning of {label} ({reason})"),
                (None, Some(_)) => format!("the pinning of {label}"),
                (None, None) => format!("`movable: false` on {}", vm.id),
            };
            Ok(Constraint {
                vms,
                requirement: Requirement::AllowedHosts(AllowedHosts {
                    listed,
                    is_allow_list: true,
                }),
                name,
                binds_restarts: false,
            })
        })
        .collect()
}
