//! The searches that run between tournaments, each with a budget that follows its success.

use super::beam::BeamSearch;
use super::beam_lns::BeamLns;
use super::set_moves::anneal_connected_sets;
use super::trial::Trial;
use crate::engine::{Context, Effort, Problem};
use crate::problems::mapping::Objective;
use crate::problems::workflow::{Prices, WorkBound, Workflow};

/// The range of a search's budget, as a multiple of a tournament's.
const MIN_WEIGHT: f64 = 1.0 / 32.0;
const MAX_WEIGHT: f64 = 8.0;
/// The beam search keeps most of its weight while its makespan is within this factor of the best.
const COMPETITIVE_RANGE: f64 = 1.02;
/// The beam search runs only if the total budget would pay for a beam of this width.
const MIN_TOTAL_WIDTH: usize = 64;
/// From this utilisation on, lost VM time decides the makespan, which suits the beam search.
const HIGH_UTILISATION: f64 = 0.75;
/// At high utilisation, the beam widths of the first round may add up to at least this.
const FIRST_ROUND_WIDTH: usize = 768;

pub(super) struct Portfolio<'a> {
    work: WorkBound<'a>,
    prices: Prices,
    beam: BeamLns,
    /// A weight is 0 if the search does not apply.
    beam_weight: f64,
    set_move_weight: f64,
}

impl<'a> Portfolio<'a> {
    /// The searches that apply to the problem, the budget and the best schedule of `context`.
    pub fn new(prices: Prices, context: &Context<'a, Workflow>) -> Self {
        let problem = context.problem;
        let work = WorkBound::new(problem);
        let has_choice = problem.bins() > 1;
        let has_beam = has_choice
            && problem.objective() == Objective::Makespan
            && BeamSearch::compute_width(problem, context.meter.left()) >= MIN_TOTAL_WIDTH;
        let utilisation = work.bound_makespan() / context.objective().unwrap_or(f64::INFINITY);
        let beam_weight = match has_beam {
            true if utilisation >= HIGH_UTILISATION => 2.0,
            true => 0.125,
            false => 0.0,
        };
        // A set move re-times every task, so it needs a budget that is quadratic in the size.
        let has_set_moves = has_choice
            && context.meter.left() / problem.pass_effort() >= problem.items() as Effort
            && problem.has_slow_edges();
        let set_move_weight = if has_set_moves { 0.125 } else { 0.0 };
        Self { work, prices, beam: BeamLns::default(), beam_weight, set_move_weight }
    }

    /// The part of `effort` that the weights leave to a tournament.
    pub fn get_tournament_effort(&self, effort: Effort) -> Effort {
        (effort as f64 / (1.0 + self.beam_weight + self.set_move_weight)) as Effort
    }

    /// Runs each search after a tournament of `effort`. Returns the best schedule, if it is new.
    pub fn run_round(&mut self, effort: Effort, context: &mut Context<Workflow>) -> Option<Trial> {
        let problem = context.problem;
        let threads = context.threads();
        let get_score = |context: &Context<Workflow>| {
            context.best().map(|best| (problem.severity(&best.answer), best.verdict.objective))
        };
        let initial_score = get_score(context);
        let scale = |weight: f64| (effort as f64 * weight) as Effort;
        if self.set_move_weight > 0.0 && context.meter.running() {
            context.within(scale(self.set_move_weight), |context| {
                context.parallel(Effort::MAX, &mut vec![(); threads], |context, ()| {
                    anneal_connected_sets(context);
                });
            });
            let factor = if get_score(context) < initial_score { 2.0 } else { 0.25 };
            self.set_move_weight = (self.set_move_weight * factor).clamp(MIN_WEIGHT, 1.0);
        }
        if self.beam_weight > 0.0 && context.meter.running() {
            let best = context.objective().unwrap_or(f64::INFINITY);
            let mut workers = vec![self.beam.clone(); threads];
            // A few runs that finish tell more about the search than many narrow or aborted ones.
            let sharers = if context.meter.is_counted() { threads as Effort } else { 1 };
            let min_effort = (BeamSearch::compute_effort(problem, FIRST_ROUND_WIDTH) * sharers)
                .min(context.meter.left() / 4);
            let is_probe = self.beam_weight > 1.0 && self.beam.get_makespan().is_infinite();
            let effort = scale(self.beam_weight).max(if is_probe { min_effort } else { 0 });
            context.within(effort, |context| {
                context.parallel(Effort::MAX, &mut workers, |context, worker| {
                    worker.improve(&self.work, &self.prices, context);
                });
            });
            let by_makespan =
                |a: &BeamLns, b: &BeamLns| a.get_makespan().total_cmp(&b.get_makespan());
            self.beam = workers.into_iter().min_by(by_makespan).unwrap_or_default();
            let factor = match self.beam.get_makespan() / best {
                ..1.0 => 2.0,
                1.0..COMPETITIVE_RANGE => 0.8,
                f64::INFINITY => 1.0,
                _ => 0.3,
            };
            self.beam_weight = (self.beam_weight * factor).clamp(MIN_WEIGHT, MAX_WEIGHT);
        }
        let best = context.best().filter(|_| get_score(context) < initial_score)?;
        Some(Trial::of(problem, best.answer.clone(), self.prices.clone()))
    }
}
