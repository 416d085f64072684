//! An exact search of tiny fleets, over every sequence of single moves.
//!
//! The moves of a safe wave are also safe one after another, so this misses no plan.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::engine::{Bin, Bound, Context, Effort, Item, Problem, SolveError, Solver, UNASSIGNED};
use crate::problems::placement::{Layout, Placement, placed};
use crate::problems::redistribution::{Hop, Plan, Redistribution, TransientUsage};
use crate::solvers::placement::placement_problem::PlacementProblem;

/// The most VMs, and the most hosts. A position then fits 64 bits.
const MOST: usize = 16;
/// The most sequences that are kept, which is about 50 MB.
const MOST_NODES: usize = 500_000;
/// The steps that judging a position counts for, and that making a plan does.
const JUDGING: Effort = 50;
const PLANNING: Effort = 300;
/// The most work on the least power of any end state.
const COVERING: Effort = 20_000;

/// Tries every sequence of moves, cheapest first. For up to 16 VMs on 16 hosts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Exhaustive;

impl Solver<Redistribution> for Exhaustive {
    fn search(&self, context: &mut Context<Redistribution>) -> Result<(), SolveError> {
        exhaust(context);
        Ok(())
    }
}

/// Offers the best plan and proves it, unless the fleet is too large or the budget ends first.
pub(crate) fn exhaust(context: &mut Context<Redistribution>) {
    let problem = context.problem;
    // A heuristic failover could miss the optimum.
    let is_beyond =
        problem.items().max(problem.bins()) > MOST || !problem.placement().has_exact_failover();
    if is_beyond || problem.has_evictions() || !context.meter.running() {
        return;
    }
    // A cover bounds the hosts alone. The lower bound would count the moves a second time.
    let effort = COVERING.min(context.meter.left() / 8);
    let cover = context.meter.within(effort, |meter| problem.placement().cover(meter));
    let mut floor = problem.over_horizon(cover.map_or(0.0, |cover| cover.bound));
    if !problem.placement().get_objective().counts_moves() {
        floor = floor.max(context.bound().value().unwrap_or(0.0));
    }
    let mut search = Search { min_objective: f64::INFINITY, ..Search::default() };
    if search.run(context, floor).is_some() {
        let bound = match context.objective() {
            Some(objective) => Bound::AtLeast(objective.min(search.min_objective)),
            None if problem.placement().pools().is_some() => Bound::Infeasible(vec![
                "no sequence of moves ends within the limits and rules with room for failover"
                    .into(),
            ]),
            None => Bound::Infeasible(vec![problem.impasse(&mut context.meter)]),
        };
        context.prove(bound);
        context.conclude();
    }
}

/// A sequence of moves.
#[derive(Clone, Copy, Default)]
struct Node {
    /// The sequence before the last move, and that move.
    last: Option<(usize, Hop)>,
    /// The moves that count against a budget: none, if there is no budget.
    moves: usize,
    /// The Wh of the moves.
    cost: f64,
    /// The hosts of the running VMs, four bits each.
    position: u64,
}

#[derive(Default)]
struct Search {
    nodes: Vec<Node>,
    /// The nodes to visit, by the bits of their cost, which sort as the costs do.
    open: BinaryHeap<Reverse<(u64, usize)>>,
    /// The moves and the cost of the cheapest way known to each position.
    known: FxHashMap<u64, (usize, f64)>,
    /// The fewest moves with which each position was visited.
    visited: FxHashMap<u64, usize>,
    /// Of the feasible plans that were visited. Under `balance`, the run may prefer one with a
    /// slightly higher objective and fewer moves.
    min_objective: f64,
}

/// Whether a plan whose end state has the objective `end` and whose moves cost `move_cost` could
/// beat the best feasible one.
fn may_improve(context: &Context<Redistribution>, end: f64, move_cost: f64) -> bool {
    let problem = context.problem;
    let Some((best, objective)) = context.best().zip(context.objective()) else { return true };
    if problem.placement().get_objective().counts_moves() {
        return end + move_cost < objective;
    }
    let tolerance = 1e-12 * objective;
    let has_fewer_moves = move_cost * (1.0 + 1e-9) < problem.sum_tie_breaking_fees(&best.answer);
    end < objective - tolerance || (end <= objective + tolerance && has_fewer_moves)
}

impl Search {
    /// `None` if it was cut short. No end state draws less than `floor`.
    fn run(&mut self, context: &mut Context<Redistribution>, floor: f64) -> Option<()> {
        let (problem, origins) = (context.problem, context.problem.origins());
        let position = placed(&origins.host_of).map(|(vm, host)| (host as u64) << (4 * vm)).sum();
        self.reach(Node { position, ..Node::default() });
        while let Some(Reverse((_, index))) = self.open.pop() {
            let node = self.nodes[index];
            if !may_improve(context, floor, node.cost) {
                break;
            }
            // A dearer way to a position is of use only if it saves moves from a budget.
            let fewest = self.visited.entry(node.position).or_insert(usize::MAX);
            if node.moves >= *fewest {
                continue;
            }
            *fewest = node.moves;
            let (hops, mut traffic) = (self.hops(index), TransientUsage::new(problem));
            let mut hosts = origins.host_of.clone();
            for &hop in &hops {
                traffic.make(hop);
                hosts[hop.vm] = hop.to;
            }
            let mut ending =
                Ending { hops: &hops, cost: node.cost, min_objective: &mut self.min_objective };
            ending.settle(0, &mut hosts, &mut traffic, context)?;
            let effort = 4 * (hops.len() + problem.items() * problem.bins());
            (context.meter.spend(effort as Effort) && self.nodes.len() < MOST_NODES)
                .then_some(())?;
            for (vm, from) in placed(&hosts).filter(|_| node.moves < origins.max_moves()) {
                for to in (0..problem.bins()).filter(|&to| to != from) {
                    let hop = Hop { vm, from, to };
                    let cost = node.cost + origins.energy(vm, from, to) + origins.terms.overhead;
                    if may_improve(context, floor, cost) && traffic.obstacle(hop).is_none() {
                        self.reach(Node {
                            last: Some((index, hop)),
                            moves: node.moves + usize::from(origins.terms.max_moves.is_some()),
                            cost,
                            position: node.position ^ (((from ^ to) as u64) << (4 * vm)),
                        });
                    }
                }
            }
        }
        Some(())
    }

    fn reach(&mut self, node: Node) {
        let known = self.known.entry(node.position).or_insert((usize::MAX, f64::INFINITY));
        if node.cost < known.1 {
            *known = (node.moves, node.cost);
        } else if node.moves >= known.0 {
            return;
        }
        self.open.push(Reverse((node.cost.to_bits(), self.nodes.len())));
        self.nodes.push(node);
    }

    fn hops(&self, index: usize) -> Vec<Hop> {
        let back = std::iter::successors(self.nodes[index].last, |&(at, _)| self.nodes[at].last);
        let mut hops: Vec<_> = back.map(|(_, hop)| hop).collect();
        hops.reverse();
        hops
    }
}

/// A sequence of moves, taken as the whole plan.
struct Ending<'a> {
    hops: &'a [Hop],
    cost: f64,
    min_objective: &'a mut f64,
}

impl Ending<'_> {
    /// Tries every way to start the new VMs from `first` on. `None` if the budget ended.
    fn settle(
        &mut self,
        first: Item,
        hosts: &mut [Bin],
        traffic: &mut TransientUsage,
        context: &mut Context<Redistribution>,
    ) -> Option<()> {
        let Some(vm) = (first..hosts.len()).find(|&vm| hosts[vm] == UNASSIGNED) else {
            context.meter.spend(JUDGING).then_some(())?;
            self.offer(hosts, context);
            return Some(());
        };
        for to in 0..context.problem.bins() {
            let hop = Hop { vm, from: UNASSIGNED, to };
            if traffic.obstacle(hop).is_none() {
                traffic.begin(hop);
                hosts[vm] = to;
                self.settle(vm + 1, hosts, traffic, context)?;
                hosts[vm] = UNASSIGNED;
                traffic.entered(hop).for_each(|space| traffic.add(space, vm, -1));
            }
        }
        // Leaving it out can only improve on a plan that is broken too.
        match context.objective() {
            Some(_) => Some(()),
            None => self.settle(vm + 1, hosts, traffic, context),
        }
    }

    fn offer(&mut self, hosts: &[Bin], context: &mut Context<Redistribution>) {
        let (problem, placement) = (context.problem, context.problem.placement());
        let mut end = Layout::partial(placement, hosts.to_vec()).check_placed(placement);
        let mut faults = end.violations.len() + hosts.len() - placed(hosts).count();
        if faults == 0 && placement.pools().is_some() {
            if !may_improve(context, problem.over_horizon(end.objective), self.cost) {
                return;
            }
            end = placement.check(&Layout::finished(placement, hosts.to_vec()));
            faults = end.violations.len();
            context.meter.spend(PLANNING);
        }
        let end_objective = problem.over_horizon(end.objective);
        if faults == 0 {
            let objective = end_objective + placement.get_move_weight() * self.cost;
            *self.min_objective = self.min_objective.min(objective);
        }
        let may_win = match context.objective() {
            Some(_) => faults == 0 && may_improve(context, end_objective, self.cost),
            None => context.best().is_none_or(|best| faults <= best.verdict.violations.len()),
        };
        if may_win && problem.parted(hosts).next().is_none() {
            context.offer_answer(Plan::along(problem, self.hops, hosts.to_vec()));
            context.meter.spend(PLANNING);
        }
    }
}

impl PlacementProblem for Redistribution {
    fn placement(&self) -> &Placement {
        self.placement()
    }

    fn objective_per_watt(&self) -> f64 {
        self.over_horizon(1.0)
    }

    fn sum_tie_breaking_fees(&self, plan: &Plan) -> f64 {
        (1.0 - self.placement().get_move_weight()) * plan.migration_energy(self).1
    }

    fn from_placement(placement: Placement) -> Self {
        Self::from_placement(placement)
    }

    fn detours(&self, target: &[Bin]) -> Option<usize> {
        self.count_intermediate_migrations(target)
    }

    fn exhaust(context: &mut Context<Self>) {
        exhaust(context);
    }
}
