//! Depth-first branch and bound, which settles small instances exactly.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::outlook::Outlook;
use crate::engine::{
    Bin, Bound, Context, Effort, Item, Move, Problem, SolveError, Solver, State, UNASSIGNED,
};
use crate::math::SharedSort;
use crate::problems::placement::{Placement, PlacementState};

/// No search of more VMs would end, and the stack stays small.
const MOST_VMS: usize = 256;

/// Tries every placement that could beat the best so far. It suits up to a few dozen VMs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Exhaustive;

impl Solver<Placement> for Exhaustive {
    fn search(&self, context: &mut Context<Placement>) -> Result<(), SolveError> {
        if context.problem.items() > MOST_VMS {
            let message = format!("an exhaustive search takes at most {MOST_VMS} VMs; use `auto`");
            return Err(SolveError::Unsupported(message));
        }
        exhaust(context);
        Ok(())
    }
}

/// Offers each better placement that it finds. If it gets through them all before the budget ends,
/// it proves the best one optimal, or that there is none.
pub(super) fn exhaust(context: &mut Context<Placement>) {
    let problem = context.problem;
    // A heuristic failover could miss the optimum.
    if problem.items() > MOST_VMS || !problem.has_exact_failover() {
        return;
    }
    let mut order: Vec<_> = (0..problem.items()).collect();
    order.sort_by_composite(|&vm| (Reverse(problem.size(vm).to_bits()), likeness(problem, vm)));
    let hosts = candidates(problem);
    let outlook = Outlook::new(problem, &order, hosts.iter().map(|&(host, _)| host).collect());
    let mut search = Search { state: problem.empty_state(), order, hosts, outlook };
    if search.descend(context, 0) {
        context.prove(context.objective().map_or_else(
            || {
                let reason = "every way to place the VMs overloads a host or breaks a rule";
                let failover = problem.pools().map_or("", |_| ", or leaves no room for failover");
                Bound::Infeasible(vec![format!("{reason}{failover}")])
            },
            Bound::AtLeast,
        ));
    }
}

/// Equal for VMs that can trade places in any answer.
fn likeness(problem: &Placement, vm: Item) -> (usize, [&[usize]; 2]) {
    (problem.shape_of(vm), problem.get_constraint_signature(vm))
}

/// The hosts that matter, each with the last one before it that no rule tells apart from it.
fn candidates(problem: &Placement) -> Vec<(Bin, Option<Bin>)> {
    let mut lists = vec![Vec::new(); problem.bins()];
    for (index, rule) in problem.iter_all_constraints().enumerate() {
        if let Some(listed) = rule.get_listed_hosts() {
            listed.iter().for_each(|&host| lists[host].push(index));
        }
    }
    let failure_level = problem.failure_domains().map(|domains| &domains.level);
    let (mut twins, mut hosts) = (FxHashMap::<_, Vec<Bin>>::default(), Vec::new());
    for (host, lists) in lists.into_iter().enumerate() {
        let shared_domains = problem.levels().iter().chain(failure_level).map(|level| {
            Some(level.domain_of[host]).filter(|&domain| level.domains[domain].len() > 1)
        });
        let key = (problem.type_of(host), shared_domains.collect::<Vec<_>>(), lists);
        let twins = twins.entry(key).or_default();
        if twins.len() < problem.items() || problem.host_type(host).always_on {
            hosts.push((host, twins.last().copied()));
            twins.push(host);
        }
    }
    hosts
}

struct Search<'a> {
    state: PlacementState<'a>,
    /// The VMs, largest first.
    order: Vec<Item>,
    hosts: Vec<(Bin, Option<Bin>)>,
    outlook: Outlook,
}

impl Search<'_> {
    /// Tries every way to place the VMs from `depth` on, and says whether it got through them.
    ///
    /// Of the answers that differ only by trading like VMs or like hosts, it visits the first in
    /// dictionary order: like VMs take rising hosts, and like hosts are first used in order.
    fn descend(&mut self, context: &mut Context<Placement>, depth: usize) -> bool {
        let problem = context.problem;
        let Some(&item) = self.order.get(depth) else {
            context.offer(self.state.assignment());
            context.meter.spend((20 + problem.items() + problem.bins()) as Effort);
            return true;
        };
        let lowest = match self.order[..depth].last() {
            Some(&last) if likeness(problem, last) == likeness(problem, item) => {
                self.state.assignment()[last]
            }
            _ => 0,
        };
        let mut branches = Vec::new();
        for &(to, twin) in self.hosts.iter().filter(|&&(host, _)| host >= lowest) {
            let is_repeat = twin.is_some_and(|twin| self.state.residents(twin).is_empty());
            if !is_repeat && self.state.fits(item, to) {
                if !context.meter.spend(self.outlook.effort()) {
                    return false;
                }
                self.state.apply(Move { item, to });
                branches.push((self.outlook.least_objective(&self.state, depth + 1), to));
                self.state.apply(Move { item, to: UNASSIGNED });
            }
        }
        context.meter.spend(self.hosts.len() as Effort);
        branches.sort_by_scalar(|entry| entry.0);
        for (least, to) in branches {
            if least >= context.objective().map_or(f64::INFINITY, |best| best * (1.0 - 1e-12)) {
                break;
            }
            self.state.apply(Move { item, to });
            if !self.descend(context, depth + 1) {
                return false;
            }
            self.state.apply(Move { item, to: UNASSIGNED });
        }
        true
    }
}
