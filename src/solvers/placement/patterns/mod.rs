//! Column generation with diving (Gilmore and Gomory 1961; Sadykov and others 2019).
//!
//! A linear program chooses how many hosts take each *pattern*, a multiset of VM shapes on a type
//! of host at its true watts. Its prices give a bound, and dives round it to assignments. Each dive
//! after the first frees a part of the last one and rounds that again. Rules, packages and
//! `min_hosts` are left out, which keeps the bound valid.
//!
//! In a running fleet, hosts share patterns only if they hold the same now. A pattern then saves the
//! fee of each resident that it keeps, and one more row keeps enough of them for the move budget.

mod candidate;
mod deal;
mod dive;
mod generation;
mod knapsack;
mod master;
mod neighbours;
mod outlook;
mod pattern;
mod root;
mod sieve;
#[cfg(test)]
mod tests;
mod tight;

use rand::RngExt;
use rustc_hash::FxHashSet;

use self::deal::deal;
use self::dive::{Dive, End, Fixed};
use self::pattern::{Pattern, Remainder};
use self::root::Root;
use super::placement_problem::{PlacementProblem, get_best_watts};
use crate::engine::{Bin, Context, Effort, Problem, Random, UNASSIGNED};
use crate::problems::placement::Placement;

const MOST_ROWS: usize = 1_000;
const MOST_COLUMNS: usize = 32;
/// No more patterns are learnt once there are so many.
const MOST_PATTERNS: usize = 20_000;
/// With more shapes than this, pricing succeeds only where a host holds few VMs.
const FEW_SHAPES: usize = 200;
const FEW_VMS_A_HOST: f64 = 7.0;
/// The fewest hosts that a new dive frees.
const FREED: usize = 12;
/// After so many dives in a row without a better answer, the search is spent.
const PATIENCE: u32 = 4_000;
/// After so many failed dives, one move fewer is left for parking.
const THRIFT: u32 = 32;

/// A resumable search of a placement problem by column generation and diving.
#[derive(Clone, Debug)]
pub struct ColumnGeneration<'a> {
    problem: &'a Placement,
    root: Root<'a>,
    dive: Option<Dive<'a>>,
    /// What the last dive fixed.
    path: Vec<Fixed>,
    /// The watts of the best dive, and the dives since.
    best: f64,
    failures: u32,
    /// The moves of the budget that dives leave for parking.
    reserve: usize,
    /// The effort that has gone to the root since it first converged, and to dives.
    efforts: [Effort; 2],
}

impl<'a> ColumnGeneration<'a> {
    /// The search, unless the problem has too many shapes and cohorts, or too many distinct VMs on a
    /// host, for it to pay.
    pub fn new(problem: &'a Placement) -> Option<Self> {
        let shapes = problem.shapes();
        let small = shapes.len() + problem.host_classes().len() <= MOST_ROWS
            && (1..=MOST_COLUMNS).contains(&problem.columns().len());
        let pays = small && (shapes.len() <= FEW_SHAPES || vms_a_host(problem) <= FEW_VMS_A_HOST);
        pays.then(|| Self {
            problem,
            root: Root::new(problem),
            dive: None,
            path: Vec::new(),
            best: f64::INFINITY,
            failures: 0,
            reserve: 0,
            efforts: [0; 2],
        })
    }

    /// The same search, whose dives accept only answers below `watts`.
    pub(crate) fn with_ceiling(self, watts: f64) -> Self {
        Self { best: watts, ..self }
    }

    /// Adds the feasible hosts of an assignment, which may be partial, as patterns.
    pub fn learn(&mut self, assignment: &[Bin]) {
        let problem = self.problem;
        let placed = assignment.iter().enumerate().filter(|&(_, &host)| host != UNASSIGNED);
        let mut placed: Vec<_> = placed.map(|(vm, &host)| (host, problem.shape_of(vm))).collect();
        placed.sort_unstable();
        let mut known: FxHashSet<_> = self.root.generation.master.patterns().cloned().collect();
        let room = MOST_PATTERNS.saturating_sub(known.len());
        let mut cohort_of = vec![0; problem.bins()];
        for (index, cohort) in problem.host_classes().iter().enumerate() {
            cohort.hosts.iter().for_each(|&host| cohort_of[host] = index);
        }
        for vms in placed.chunk_by(|a, b| a.0 == b.0).take(room) {
            let pattern = Pattern::new(cohort_of[vms[0].0], vms.iter().map(|vm| vm.1));
            if known.insert(pattern.clone()) && pattern.is_feasible(problem) {
                self.root.generation.master.add(&pattern);
            }
        }
    }

    /// Works until the budget ends or a dive beats both the earlier dives and the context's answer,
    /// and proves bounds on the way. The assignment may break rules and leave VMs [`UNASSIGNED`].
    pub fn advance(&mut self, context: &mut Context<impl PlacementProblem>) -> Option<Vec<Bin>> {
        while !self.is_spent() && context.meter.running() {
            let best = get_best_watts(context).map_or(self.best, |best| self.best.min(best));
            let (started, cutoff) = (context.meter.used(), self.root.cutoff(best));
            let stuck = self.failures >= PATIENCE || self.root.value > Some(cutoff);
            let [rooting, diving] = self.efforts;
            let behind = self.dive.is_none() && rooting < diving;
            if self.root.value.is_none() {
                self.root.step(context);
            } else if !self.root.finished && (stuck || behind) {
                self.root.step(context);
                self.efforts[0] += context.meter.used() - started;
            } else if stuck {
                self.failures = PATIENCE;
            } else {
                let improved = self.plunge(cutoff, context);
                self.efforts[1] += context.meter.used() - started;
                if improved.is_some() {
                    return improved;
                }
            }
        }
        None
    }

    /// Whether more time would not help.
    pub fn is_spent(&self) -> bool {
        self.root.finished && self.failures >= PATIENCE
    }

    /// Goes on with the dive under way, or starts one. Gives its assignment if that is the best yet.
    fn plunge(
        &mut self,
        cutoff: f64,
        context: &mut Context<impl PlacementProblem>,
    ) -> Option<Vec<Bin>> {
        let mut dive =
            self.dive.take().unwrap_or_else(|| self.next_dive(cutoff, &mut context.random));
        let Some(end) = dive.run(cutoff, &mut context.meter, &mut context.random) else {
            self.dive = Some(dive);
            return None;
        };
        self.path = dive.path;
        self.failures += 1;
        let End::Bottom(watts) = end else {
            self.reserve -= usize::from(self.reserve > 0 && self.failures.is_multiple_of(THRIFT));
            return None;
        };
        let assignment = deal(self.problem, &self.path);
        let watts = watts + self.parking(&assignment, context)?;
        (watts <= cutoff).then(|| {
            (self.best, self.failures) = (watts, 0);
            assignment
        })
    }

    /// About the watts of the parking moves that the last dive needs, which the program does not
    /// see. If the budget has no room for them, the next dive starts afresh and leaves more.
    fn parking(
        &mut self,
        target: &[Bin],
        context: &mut Context<impl PlacementProblem>,
    ) -> Option<f64> {
        let origins = self.problem.migration();
        if origins.is_neutral() {
            return Some(0.0);
        }
        context.meter.spend(10 * target.len() as Effort);
        if target.contains(&UNASSIGNED) || !self.problem.evaluate(target).is_feasible() {
            return Some(0.0);
        }
        let detours = context.problem.detours(target);
        let moves = origins.moves(target);
        if detours.is_none() && origins.max_moves() - moves <= self.reserve {
            self.reserve = (self.reserve + 1 + self.reserve / 2).min(origins.max_moves());
            self.path.clear();
            return None;
        }
        Some(detours.unwrap_or(0) as f64 * origins.in_watts(0.0))
    }

    /// A dive from what the last one fixed within the cutoff, less some hosts drawn at random. Their
    /// number follows a ruler sequence, so that small and large changes get like shares of the time.
    fn next_dive(&mut self, cutoff: f64, random: &mut Random) -> Dive<'a> {
        let mut path = std::mem::take(&mut self.path);
        let mut freed: Vec<_> = path.extract_if(.., |fixed| fixed.value > cutoff).collect();
        let doublings = (self.failures + 1).trailing_zeros() / 2;
        for _ in 0..FREED << doublings {
            if !path.is_empty() {
                let index = random.random_range(0..path.len() as u32) as usize;
                freed.push(path[index].clone());
                path[index].hosts -= 1;
                path.retain(|fixed| fixed.hosts > 0);
            }
        }
        let noise = if self.best.is_finite() || self.failures > 0 { 1.0 } else { 0.0 };
        if path.is_empty() && self.reserve == 0 {
            return Dive::new(self.root.generation.master.clone(), path, noise);
        }
        let mut left = Remainder::all(self.problem);
        left.stays += self.reserve;
        path.iter().for_each(|fixed| left.take(self.problem, &fixed.pattern, fixed.hosts));
        let mut master = self.root.generation.master.narrowed(left);
        freed.iter().for_each(|fixed| master.add(&fixed.pattern));
        Dive::new(master, path, noise)
    }
}

/// How many VMs of the mean size a host of the mean size holds.
fn vms_a_host(problem: &Placement) -> f64 {
    let hosts = problem.total_demand().into_iter().enumerate().map(|(column, demand)| {
        let limits = problem.types().iter().map(|t| t.limit[column] as f64 * t.hosts.len() as f64);
        demand as f64 * problem.bins() as f64 / limits.sum::<f64>().max(1.0)
    });
    problem.items() as f64 / hosts.fold(1.0, f64::max)
}
