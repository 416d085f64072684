//! Finds choices of VMs that are worth a trial.

use std::collections::VecDeque;

use rand::RngExt;
use rustc_hash::FxHashSet;

use super::trial::Trial;
use crate::engine::{Context, Random};
use crate::problems::mapping::Objective;
use crate::problems::workflow::{Census, Suggestion, Workflow};

/// How many random changes to a good choice are tried in looking for a new one.
const LOOKS: usize = 32;
/// How many of the best choices are changed in that way.
const LEADERS: usize = 4;

pub(super) struct Scout<'a> {
    census: Census<'a>,
    /// The exact suggestions by rising bound, and the others as they came.
    exact: VecDeque<Suggestion>,
    rough: Vec<Suggestion>,
    seen: FxHashSet<Vec<usize>>,
}

impl<'a> Scout<'a> {
    pub fn new(census: Census<'a>) -> Self {
        Self { census, exact: VecDeque::new(), rough: Vec::new(), seen: FxHashSet::default() }
    }

    /// Raises the bound as far as it can, and goes on until so many suggestions are exact.
    pub fn survey(&mut self, wanted: usize, context: &mut Context<Workflow>) {
        let problem = context.problem;
        let cost = context.objective().unwrap_or(f64::INFINITY) / problem.objective_of(1.0);
        while self.census.may_rise() || self.exact.len() < wanted {
            match self.census.divide(cost, &mut context.meter) {
                Some(suggestion) if suggestion.is_exact => self.exact.push_back(suggestion),
                Some(suggestion) => self.rough.push(suggestion),
                None => break,
            }
            if !context.meter.running() {
                break;
            }
        }
        context.prove(problem.bound_of(match problem.objective() {
            Objective::Makespan => problem.round_up_makespan(self.census.bound()),
            Objective::Energy => self.census.bound(),
        }));
    }

    /// Choices that have had no trial: by turns a suggestion, and a change to one of the `best`.
    pub fn newcomers(
        &mut self,
        wanted: usize,
        best: &[Trial],
        context: &mut Context<Workflow>,
    ) -> Vec<Trial> {
        let is_first = self.seen.is_empty();
        let next = |turn: usize| {
            let suggested =
                (is_first || turn.is_multiple_of(2)).then(|| self.suggested()).flatten();
            suggested.or_else(|| self.nearby(best, context)).or_else(|| self.suggested())
        };
        (0..wanted).map_while(next).collect()
    }

    fn suggested(&mut self) -> Option<Trial> {
        loop {
            let Suggestion { counts, prices, .. } =
                self.exact.pop_front().or_else(|| self.rough.pop())?;
            if self.is_new(&counts) {
                return Some(Trial::new(counts, prices));
            }
        }
    }

    fn nearby(&mut self, best: &[Trial], context: &mut Context<Workflow>) -> Option<Trial> {
        best.iter().take(LEADERS).find_map(|trial| {
            let mut changes =
                (0..LOOKS).map(|_| changed(context.problem, &trial.counts, &mut context.random));
            Some(Trial::new(changes.find(|counts| self.is_new(counts))?, trial.prices.clone()))
        })
    }

    fn is_new(&mut self, counts: &[usize]) -> bool {
        counts.iter().any(|&count| count > 0) && self.seen.insert(counts.to_vec())
    }
}

/// The counts with one VM more, one fewer, or both. A VM that costs nothing to keep is kept.
fn changed(problem: &Workflow, counts: &[usize], random: &mut Random) -> Vec<usize> {
    let mut counts = counts.to_vec();
    for change in [1, -1] {
        let kind = random.random_range(0..counts.len());
        let vms = &problem.types()[kind].vms;
        if problem.opening_rate(vms[0]) > 0.0 && random.random_ratio(2, 3) {
            counts[kind] = counts[kind].saturating_add_signed(change).min(vms.len());
        }
    }
    counts
}
