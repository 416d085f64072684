//! Limits how often a search submits solutions, since finishing and checking one may be slow.

use super::best_solution::BestAssignment;
use crate::engine::{Bin, Context, Effort, Problem, Score};

/// The minimum ratio of search effort to the effort of the last submission.
const SEARCH_PER_SUBMISSION: Effort = 16;

/// Passes improvements on to the context, which may reject them.
pub(crate) struct SubmissionThrottle {
    /// The best assignment that has not been submitted.
    pending: BestAssignment,
    /// The score of the best assignment that the context accepted.
    accepted_score: Score,
    next_submission: Effort,
}

impl SubmissionThrottle {
    pub fn new() -> Self {
        Self {
            pending: BestAssignment::default(),
            accepted_score: Score::WORST,
            next_submission: 0,
        }
    }

    /// Records `assignment`, and submits the best one unless the last submission is too recent.
    pub fn submit<P: Problem>(
        &mut self,
        assignment: &[Bin],
        score: Score,
        context: &mut Context<P>,
    ) {
        self.pending.update_if_better(assignment, score);
        if context.meter.used() >= self.next_submission {
            self.flush(context);
        }
    }

    /// Records `assignment`, and submits the best one now.
    pub fn submit_now<P: Problem>(
        &mut self,
        assignment: &[Bin],
        score: Score,
        context: &mut Context<P>,
    ) {
        self.pending.update_if_better(assignment, score);
        self.flush(context);
    }

    /// Submits the best assignment now.
    pub fn flush<P: Problem>(&mut self, context: &mut Context<P>) {
        let began = context.meter.used();
        if self.pending.score < self.accepted_score && context.offer(&self.pending.solution) {
            self.accepted_score = self.pending.score;
        }
        self.pending.score = self.accepted_score;
        self.next_submission = began + SEARCH_PER_SUBMISSION * (context.meter.used() - began);
    }
}
