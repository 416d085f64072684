//! Proofs on the tree of units: tied VMs that no domain can hold, and confined VMs that break a rule.
//!
//! Once the meter has run out every test passes, so that running out proves nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

use rustc_hash::FxHashSet;

use super::eligibility::{is_eligible, is_tie, list_constraints, name_constraints};
use crate::engine::{Bin, Effort, Item, Meter, Problem, UNASSIGNED};
use crate::problems::placement::presolve::{UnitIndex, Units};
use crate::problems::placement::{Constraint, ConstraintKind, Level, Placement, RoleCounts};

/// The steps for each VM that building the units takes.
const UNIT_EFFORT: Effort = 4;
/// The same under deeply nested ties. The build cannot be interrupted, so this much time must be left.
const MAX_UNIT_EFFORT: Effort = 100;
/// A longer list of confined VMs is not reduced to those that the conflict needs.
const MAX_MINIMISED_VMS: usize = 256;

/// The first conflict that is found. Ties at levels that cross each other need a tree each.
pub(super) fn find_unit_conflict(problem: &Placement, meter: &mut Meter) -> Option<String> {
    let constraints = problem.constraints();
    let has_counted_rules = constraints.iter().any(|it| it.requirement.get_level().is_some());
    let has_confined_vms = constraints.iter().any(|it| it.get_required_hosts().is_some());
    let mut ties: Vec<_> = constraints.iter().filter(|it| is_tie(it)).collect();
    if ties.is_empty() && !(has_counted_rules && has_confined_vms) {
        return None;
    }
    let mut preferred_level = None;
    let vm_count = problem.items() as Effort;
    while meter.spend(UNIT_EFFORT * vm_count) && meter.clone().affords(MAX_UNIT_EFFORT * vm_count) {
        let units = Units::with_preferred_level(problem, preferred_level);
        let mut prover = Prover { problem, units: &units, meter, blockers: BTreeSet::new() };
        let reason = prover.find_tie_conflict();
        if let Some(reason) =
            reason.or_else(|| has_confined_vms.then(|| prover.find_confinement_conflict())?)
        {
            return Some(reason);
        }
        ties.retain(|tie| !units.is_merged(tie));
        preferred_level = ties.first()?.get_colocation_level();
    }
    None
}

struct Prover<'a> {
    problem: &'a Placement,
    units: &'a Units<'a>,
    meter: &'a mut Meter,
    /// The constraints that have needed more domains than a candidate had.
    blockers: BTreeSet<usize>,
}

/// What one unit requires of a domain.
struct UnitNeeds {
    demand: Vec<i64>,
    /// Constraints, each with a level and the two or more of its domains that the unit occupies.
    domain_counts: Vec<(usize, usize, usize)>,
}

impl<'a> Prover<'a> {
    /// The first unit that no domain can hold. Children come before their parents.
    fn find_tie_conflict(&mut self) -> Option<String> {
        let problem = self.problem;
        let units = &self.units.units;
        let all_hosts = Vec::from_iter(0..problem.bins());
        let index =
            (0..units.len()).filter(|&index| units[index].vms.len() > 1).find(|&index| {
                self.blockers.clear();
                !self.has_domain(index, &all_hosts)
            })?;
        let mut vms = units[index].vms.to_vec();
        vms.sort_unstable();
        let level = units[index].level.map(|level| &problem.levels()[level]);
        let demand = problem.demand_of(&vms);
        let has_room = match level {
            Some(level) => level.domains.iter().any(|hosts| self.has_room(&demand, hosts)),
            None => all_hosts.iter().any(|&host| self.has_room(&demand, &[host])),
        };
        let mut blockers = Vec::from_iter(self.blockers.iter().copied());
        blockers.extend(list_constraints(problem, &vms, Constraint::restricts_hosts));
        let cause = match (has_room, blockers.is_empty()) {
            (false, _) => "none has room for them all".to_owned(),
            (true, true) => "none with room for them all has a host for the largest".to_owned(),
            (true, false) => {
                format!("none can take them all and keep {}", name_constraints(problem, &blockers))
            }
        };
        let is_inside = |tie: &Constraint| {
            is_tie(tie) && tie.vms.iter().all(|vm| vms.binary_search(vm).is_ok())
        };
        let mut ties = list_constraints(problem, &vms, is_tie);
        ties.retain(|&index| is_inside(&problem.constraints()[index]));
        Some(format!(
            "{} must share a {} by {}, but {cause}",
            problem.list_vms(&vms),
            level.map_or("host", |level| &level.name),
            name_constraints(problem, &ties)
        ))
    }

    /// Whether a domain of its level among the sorted `hosts` can hold the unit at `index`.
    fn has_domain(&mut self, index: UnitIndex, hosts: &[Bin]) -> bool {
        let unit = &self.units.units[index];
        let candidates = unit.candidates.as_deref().filter(|list| list.len() < hosts.len());
        let mut first_hosts = candidates
            .unwrap_or(hosts)
            .iter()
            .filter(|host| candidates.is_none() || hosts.binary_search(host).is_ok());
        if let [vm] = unit.vms[..] {
            return first_hosts.any(|&host| is_eligible(self.problem, vm, host, self.meter));
        }
        let Some(needs) = self.compute_needs(&unit.vms) else { return true };
        first_hosts.any(|host| {
            let domain = match unit.level.map(|level| &self.problem.levels()[level]) {
                Some(level) => &level.domains[level.domain_of[*host]],
                None => std::slice::from_ref(host),
            };
            domain[0] == *host && self.can_hold(index, &needs, domain)
        })
    }

    fn can_hold(&mut self, index: UnitIndex, needs: &UnitNeeds, hosts: &[Bin]) -> bool {
        let problem = self.problem;
        let effort = hosts.len() * (1 + needs.demand.len() / 8 + needs.domain_counts.len());
        if !self.meter.spend(effort as Effort) {
            return true;
        }
        if !self.has_room(&needs.demand, hosts) {
            return false;
        }
        for &(constraint, level, min_count) in &needs.domain_counts {
            let domains = hosts.iter().map(|&host| problem.levels()[level].domain_of[host]);
            if domains.collect::<FxHashSet<_>>().len() < min_count {
                self.blockers.insert(constraint);
                return false;
            }
        }
        let unit = &self.units.units[index];
        match unit.level {
            Some(_) => unit.children.iter().all(|&child| self.has_domain(child, hosts)),
            None => unit.vms.iter().all(|&vm| is_eligible(problem, vm, hosts[0], self.meter)),
        }
    }

    fn has_room(&self, demand: &[i64], hosts: &[Bin]) -> bool {
        demand.iter().enumerate().all(|(dimension, &amount)| {
            let limits = hosts.iter().map(|&host| self.problem.host_type(host).limit[dimension]);
            amount <= limits.fold(0, i64::saturating_add)
        })
    }

    /// `None` if the meter has run out.
    fn compute_needs(&mut self, vms: &[Item]) -> Option<UnitNeeds> {
        let problem = self.problem;
        let mut members = BTreeMap::<usize, RoleCounts>::new();
        for &vm in vms {
            let indices = problem.constraints_of(vm);
            self.meter.spend(2 + 2 * indices.len() as Effort).then_some(())?;
            for &index in indices {
                let role = problem.constraints()[index].requirement.get_role(vm);
                members.entry(index).or_default()[role] += 1;
            }
        }
        let count_domains = |(index, counts): (usize, RoleCounts)| {
            let kind = &problem.constraints()[index].requirement;
            let (level, min_count) =
                kind.count_min_domains((counts[0] + counts[1]) as usize).or_else(|| {
                    Some((kind.get_arrival_level().filter(|_| !kind.is_within_limit(counts))?, 2))
                })?;
            (min_count > 1).then_some((index, level, min_count))
        };
        let domain_counts = members.into_iter().filter_map(count_domains).collect();
        Some(UnitNeeds { demand: problem.demand_of(vms), domain_counts })
    }

    /// A constraint that is broken by those of its VMs that have only one domain left.
    fn find_confinement_conflict(&mut self) -> Option<String> {
        let problem = self.problem;
        let mut host_of = vec![UNASSIGNED; problem.items()];
        for constraint in problem.constraints() {
            let Some(level) = constraint.requirement.get_level() else { continue };
            self.meter.spend(constraint.vms.len() as Effort).then_some(())?;
            let level = &problem.levels()[level];
            let mut vms = Vec::new();
            for &vm in &constraint.vms {
                host_of[vm] = self.find_confining_host(vm, level).unwrap_or(UNASSIGNED);
                vms.extend((host_of[vm] != UNASSIGNED).then_some(vm));
            }
            let scope = constraint.get_scope(problem.levels());
            let is_broken =
                |host_of: &[Bin]| constraint.requirement.count_forced_moves(scope, host_of) > 0;
            if vms.len() < 2 || !is_broken(&host_of) {
                continue;
            }
            if constraint.vms.len() <= MAX_MINIMISED_VMS {
                vms.retain(|&vm| {
                    let host = std::mem::replace(&mut host_of[vm], UNASSIGNED);
                    let is_needed = !is_broken(&host_of);
                    if is_needed {
                        host_of[vm] = host;
                    }
                    is_needed
                });
            }
            return Some(self.describe_confinement(constraint, level, &vms));
        }
        None
    }

    /// A host of the one domain of `level` to which the candidates of its units confine `vm`.
    fn find_confining_host(&mut self, vm: Item, level: &Level) -> Option<Bin> {
        self.iter_ancestors(vm).find_map(|index| {
            let unit = &self.units.units[index];
            let candidates = unit.candidates.as_deref()?;
            let domain = level.domain_of[*candidates.first()?];
            let mut is_inside =
                |&host: &Bin| self.meter.spend(1) && level.domain_of[host] == domain;
            let is_confined = match unit.level.map(|index| &self.problem.levels()[index]) {
                Some(own) => (candidates.iter())
                    .flat_map(|&host| &own.domains[own.domain_of[host]])
                    .all(&mut is_inside),
                None => candidates.iter().all(&mut is_inside),
            };
            is_confined.then_some(candidates[0])
        })
    }

    /// The leaf of `vm`, and the groups above it.
    fn iter_ancestors(&self, vm: Item) -> impl Iterator<Item = UnitIndex> + use<'a> {
        let units = self.units;
        successors(Some(units.leaf_of[vm]), |&index| units.units[index].parent)
    }

    fn describe_confinement(&self, constraint: &Constraint, level: &Level, vms: &[Item]) -> String {
        let problem = self.problem;
        let roots =
            BTreeSet::from_iter(vms.iter().filter_map(|&vm| self.iter_ancestors(vm).last()));
        let tied_vms =
            roots.into_iter().flat_map(|root| self.units.units[root].vms.iter().copied());
        let tied_vms = Vec::from_iter(tied_vms);
        let mut causes = list_constraints(problem, &tied_vms, Constraint::restricts_hosts);
        causes.extend(list_constraints(problem, &tied_vms, |it| {
            self.units.is_merged(it) && !std::ptr::eq(it, constraint)
        }));
        format!(
            "{} cannot hold: {} can each use only one {} because of {}",
            constraint.name,
            problem.list_vms(vms),
            level.name,
            name_constraints(problem, &causes)
        )
    }
}
