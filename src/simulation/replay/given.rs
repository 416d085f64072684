//! A user's own fleet.

use super::Datacentre;
use super::datacentre::allocations;
use crate::engine::{Bin, Budget, Settings, UNASSIGNED, solve};
use crate::problems::Invalid;
use crate::problems::placement::{Fleet, Placement, Rule, RuleKind};
use crate::problems::redistribution::Redistribution;
use crate::solvers::Solvable;

/// The work allowed for placing the VMs that have no host.
const EVALUATIONS: u64 = 20_000;

impl Datacentre {
    /// The fleet of a placement or a redistribution. VMs start on their `host`, and those without
    /// one are placed around them. Its `objective` and its soft rules are ignored.
    pub fn new(fleet: &Fleet) -> Result<Self, Invalid> {
        let fleet = &remove_preferences(fleet);
        let mut datacentre = Self::unplaced(fleet)?;
        datacentre.start = Redistribution::new(fleet)?.origins().host_of.clone();
        if datacentre.start.contains(&UNASSIGNED) {
            datacentre.start = place(&Placement::new(&pinned(fleet))?).ok_or_else(|| {
                let cause = "no way was found to place the VMs without a `host` around the others";
                Invalid::new(
                    cause,
                    "give them hosts, or see what `wattpack solve` says of the fleet",
                )
            })?;
        }
        Ok(datacentre)
    }
}

/// A replay measures energy, so no policy may pursue anything else. Rules keep their indices.
fn remove_preferences(fleet: &Fleet) -> Fleet {
    let mut fleet = Fleet { objective: None, evictions: None, ..fleet.clone() };
    for rule in fleet.rules.iter_mut().filter(|rule| rule.penalty.is_some()) {
        rule.vms.clear();
        rule.others.iter_mut().for_each(Vec::clear);
    }
    fleet
}

/// The fleet as a placement in which running VMs stay, and new ones avoid drained hosts.
fn pinned(fleet: &Fleet) -> Fleet {
    let rule = |kind, vms: Vec<String>, hosts: Vec<String>| Rule::new(kind, vms).hosts(hosts);
    let (mut pinned, mut new) = (allocations(fleet), Vec::new());
    for vm in &fleet.vms {
        match vm.host.clone() {
            Some(host) => pinned.rules.push(rule(RuleKind::Only, vec![vm.id.clone()], vec![host])),
            None => new.push(vm.id.clone()),
        }
    }
    let drained = fleet.hosts.iter().filter(|host| host.drain).map(|host| host.id.clone());
    pinned.rules.push(rule(RuleKind::Never, new, drained.collect()));
    pinned
}

fn place(placement: &Placement) -> Option<Vec<Bin>> {
    let settings =
        Settings { threads: 1.try_into().ok(), ..Budget::evaluations(EVALUATIONS).into() };
    ["first-fit-decreasing", "auto"].into_iter().find_map(|name| {
        let best = solve(placement, &*Placement::solver(name, &[]).ok()?, &settings).ok()?.best?;
        best.verdict.is_feasible().then_some(best.answer.assignment)
    })
}
