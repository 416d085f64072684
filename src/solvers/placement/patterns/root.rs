//! Column generation on the whole problem, which gives the bound.

use super::generation::Generation;
use super::knapsack::Knapsack;
use super::master::Master;
use super::pattern::Remainder;
use super::tight;
use crate::engine::{Bound, Context, Effort, Meter};
use crate::math::gcd;
use crate::problems::placement::Placement;
use crate::solvers::placement::placement_problem::PlacementProblem;

/// The nodes for each leader of a knapsack: at first, before the first dive, and at most.
const NODES: [u64; 3] = [50, 3_000, 200_000];
/// Watts within this share of each other are not worth more work.
const CLOSE: f64 = 2e-5;
/// Dives may begin once a round of knapsacks has lowered the value by less than this share.
const TAILING: f64 = 1e-4;
/// The same where hosts are counted, as a mean of so many rounds, and only past so many shapes.
const COUNTED_TAILING: f64 = 5e-4;
const COUNTED_ROUNDS: usize = 5;
const MANY_SHAPES: usize = 300;

#[derive(Clone, Debug)]
pub(super) struct Root<'a> {
    pub generation: Generation<'a>,
    /// The value of the program, once it is good enough to dive from.
    pub value: Option<f64>,
    /// Whether more rounds would not raise the bound.
    pub finished: bool,
    /// The value at each round of knapsacks.
    history: Vec<f64>,
    /// The search for full patterns, which comes first.
    seeding: Option<Knapsack<'a>>,
    /// A number that divides every objective, if there is one.
    grain: Option<f64>,
}

impl<'a> Root<'a> {
    pub fn new(problem: &'a Placement) -> Self {
        let grain = problem.types().iter().try_fold(0, |grain, host| {
            let watts = host.curve.idle();
            let plain = host.curve.is_flat() && host.joules_per.is_empty();
            (plain && watts.fract() == 0.0 && watts < 1e9).then(|| gcd(watts as i64, grain))
        });
        Self {
            generation: Generation::new(Master::new(problem, Remainder::all(problem)), NODES[0]),
            value: None,
            finished: false,
            history: Vec::new(),
            seeding: tight::search(problem, &mut Meter::counting(Effort::MAX)),
            grain: grain
                .filter(|_| problem.migration().is_neutral())
                .map(|grain| grain.max(1) as f64),
        }
    }

    /// The most watts that would be an improvement on `best`.
    pub fn cutoff(&self, best: f64) -> f64 {
        match self.grain {
            Some(grain) => ((best / grain).round() - 0.999) * grain,
            None => best * (1.0 - CLOSE),
        }
    }

    /// The least objective that is possible if `watts` is a bound.
    fn rounded(&self, watts: f64) -> f64 {
        let watts = watts.max(0.0);
        self.grain.map_or(watts, |grain| (watts * (1.0 - 1e-9) / grain).ceil() * grain)
    }

    /// Whether the value falls too slowly to keep the first dive waiting.
    fn is_tailing(&self, problem: &Placement) -> bool {
        let (rounds, share) = match problem.has_unit_costs() {
            false => (1, TAILING),
            true if problem.shapes().len() > MANY_SHAPES => (COUNTED_ROUNDS, COUNTED_TAILING),
            true => return false,
        };
        let Some(&[old, .., new]) = self.history.windows(rounds + 1).next_back() else {
            return false;
        };
        // With equal costs the first rounds are degenerate, and gain nothing for that reason.
        let moving = !problem.has_unit_costs() || new < 0.99 * self.history[0];
        moving && old - new < share * rounds as f64 * new
    }

    /// One round, or as much of it as the budget allows.
    pub fn step(&mut self, context: &mut Context<impl PlacementProblem>) {
        let problem = context.problem.placement();
        if let Some(search) = &mut self.seeding {
            if let Some(full) = tight::step(search, problem.shapes().len(), &mut context.meter) {
                full.iter().for_each(|pattern| self.generation.master.add(pattern));
                self.seeding = None;
            }
            return;
        }
        if !self.generation.prepare(&mut context.meter) {
            return;
        }
        let (value, tolerance) =
            (self.generation.master.value(), self.generation.master.tolerance());
        if let Some(volume) =
            tight::fewest_hosts(problem).filter(|hosts| value <= hosts + tolerance)
        {
            context.prove(Bound::AtLeast(self.rounded(volume)));
            (self.value, self.finished) = (Some(value), true);
            return;
        }
        let Some(finding) = self.generation.round(&mut context.meter) else { return };
        let Some(bound) = finding.bound else { return };
        context.prove(Bound::AtLeast(context.problem.convert_bound(self.rounded(bound))));
        let max_bound = context.problem.convert_bound(self.rounded(value * (1.0 - CLOSE)));
        let attained = Some(max_bound) <= context.bound().value();
        let nodes = self.generation.nodes;
        self.history.push(value);
        let tailing = self.is_tailing(problem);
        let deep = nodes >= NODES[1];
        self.finished = finding.converged && (finding.exact || nodes >= NODES[2])
            || attained && (!problem.has_unit_costs() || finding.converged && deep);
        if self.finished || finding.converged && deep || tailing || self.value.is_some() {
            self.value = Some(value);
        }
        if finding.converged {
            self.generation.nodes *= 4;
        }
    }
}
