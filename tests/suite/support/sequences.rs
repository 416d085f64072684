//! A search over all sequences of moves, and a test of plans, which share nothing with the planner.

use std::collections::BTreeMap;

use wattpack::engine::{Bin, Item, Problem, UNASSIGNED};
use wattpack::problems::placement::{Placement, Requirement};
use wattpack::problems::redistribution::{Plan, Redistribution};

use super::tiny::assignments;

/// Whether VMs may arrive on these hosts all at once, while every VM also holds its place `now`.
fn may_arrive(placement: &Placement, now: &[Bin], arrivals: &[(Item, Bin)]) -> bool {
    let placed = now.iter().copied().enumerate().filter(|held| held.1 != UNASSIGNED);
    let held: Vec<_> = placed.chain(arrivals.iter().copied()).collect();
    arrivals.iter().all(|&(vm, host)| {
        let kind = placement.host_type(host);
        let shapes = || held.iter().filter(|held| held.1 == host).map(|h| placement.shape(h.0));
        let fits =
            |at: usize| shapes().map(|shape| shape.demand[at]).sum::<i64>() <= kind.limit[at];
        let mut rules = placement.constraints().iter().filter(|rule| rule.vms.contains(&vm));
        shapes().all(|shape| kind.admits(shape))
            && (0..kind.limit.len()).all(fits)
            && rules.all(|rule| {
                let level = match &rule.requirement {
                    Requirement::Apart(apart) => apart.level,
                    Requirement::Avoid(avoid) => avoid.level,
                    _ => return rule.allows(host),
                };
                let domain = |host: Bin| placement.levels()[level].domain_of.get(host);
                let is_there =
                    |vm: &Item| held.iter().any(|h| h.0 == *vm && domain(h.1) == domain(host));
                let holds = match &rule.requirement {
                    Requirement::Apart(apart) => {
                        rule.vms.iter().copied().filter(is_there).count() <= apart.max
                    }
                    Requirement::Avoid(avoid) => {
                        let [vms, others] = avoid.ranges.clone().map(|r| r.into_iter().flatten());
                        vms.filter(is_there).count() == 0
                            || others.filter(is_there).count() <= avoid.max
                    }
                    _ => true,
                };
                domain(now[vm]) == domain(host) || holds
            })
    })
}

/// Whether every wave is safe, within the limits on moves, and the last ends in the assignment.
pub fn is_safe(problem: &Redistribution, plan: &Plan) -> bool {
    let (origins, mut now) = (problem.origins(), problem.origins().host_of.clone());
    for wave in &plan.waves {
        let arrivals: Vec<_> = wave.iter().map(|hop| (hop.vm, hop.to)).collect();
        let uses = |host| wave.iter().filter(|hop| [hop.from, hop.to].contains(&host)).count();
        if wave.iter().any(|hop| now[hop.vm] != hop.from || hop.from == hop.to)
            || wave.iter().any(|hop| wave.iter().filter(|other| other.vm == hop.vm).count() > 1)
            || (0..problem.bins()).any(|host| uses(host) > origins.terms.per_host)
            || !may_arrive(problem.placement(), &now, &arrivals)
        {
            return false;
        }
        arrivals.iter().for_each(|&(vm, host)| now[vm] = host);
    }
    let changed = plan.as_ref().iter().copied().enumerate().filter(|&(vm, end)| now[vm] != end);
    let started: Vec<_> = changed.collect();
    started.iter().all(|&(vm, _)| now[vm] == UNASSIGNED)
        && may_arrive(problem.placement(), &now, &started)
        && plan.hops().count() <= origins.max_moves()
}

/// The least Wh of moves to each position that can be reached within the budget.
pub fn reachable(problem: &Redistribution) -> BTreeMap<Vec<Bin>, f64> {
    let origins = problem.origins();
    let mut least = BTreeMap::from([(origins.host_of.clone(), 0.0)]);
    let mut improved = least.clone();
    for _ in 0..origins.max_moves() {
        if improved.is_empty() {
            break;
        }
        for (now, spent) in std::mem::take(&mut improved) {
            for vm in (0..now.len()).filter(|&vm| now[vm] != UNASSIGNED) {
                for to in (0..problem.bins()).filter(|&to| to != now[vm]) {
                    let cost = spent + origins.energy(vm, now[vm], to) + origins.terms.overhead;
                    let mut next = now.clone();
                    next[vm] = to;
                    if least.get(&next).is_none_or(|&known| cost < known - 1e-12)
                        && may_arrive(problem.placement(), &now, &[(vm, to)])
                    {
                        least.insert(next.clone(), cost);
                        improved.insert(next, cost);
                    }
                }
            }
        }
    }
    least
}

/// The least objective of a feasible plan, if there is one.
pub fn best_sequence(problem: &Redistribution) -> Option<f64> {
    let (placement, least) = (problem.placement(), reachable(problem));
    let objective = |end: Vec<Bin>| {
        let running = end.iter().zip(&problem.origins().host_of);
        let running = running.map(|(&end, &start)| if start == UNASSIGNED { start } else { end });
        let moves = least.get(&running.collect::<Vec<_>>())?;
        let verdict = placement.check(&placement.finish(&end)?);
        verdict
            .is_feasible()
            .then(|| verdict.objective * problem.origins().horizon / 3600.0 + moves)
    };
    assignments(problem).filter_map(objective).reduce(f64::min)
}
