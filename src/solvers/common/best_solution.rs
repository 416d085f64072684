//! The best solution that a search has visited.

use crate::engine::{Bin, Problem, Score, State};

/// A solution with its score. A lower score is better.
#[derive(Clone, Debug)]
pub(crate) struct BestSolution<T, S> {
    pub solution: T,
    pub score: S,
}

impl<T, S: PartialOrd> BestSolution<T, S> {
    pub fn new(solution: T, score: S) -> Self {
        Self { solution, score }
    }

    /// Takes `solution` if `score` is lower, and returns whether it did.
    pub fn replace_if_better(&mut self, solution: T, score: S) -> bool {
        self.update_with(score, |best| *best = solution)
    }

    /// Lets `write` overwrite the solution in place if `score` is lower, and returns whether it did.
    #[inline]
    pub fn update_with(&mut self, score: S, write: impl FnOnce(&mut T)) -> bool {
        let is_better = score < self.score;
        if is_better {
            write(&mut self.solution);
            self.score = score;
        }
        is_better
    }
}

/// The best assignment of items to bins.
pub(crate) type BestAssignment = BestSolution<Vec<Bin>, Score>;

impl Default for BestAssignment {
    fn default() -> Self {
        Self::new(Vec::new(), Score::WORST)
    }
}

impl BestAssignment {
    pub fn of(problem: &impl Problem, assignment: Vec<Bin>) -> Self {
        Self { score: problem.evaluate(&assignment), solution: assignment }
    }

    pub fn of_state(state: &impl State) -> Self {
        Self::new(state.assignment().to_vec(), state.score())
    }

    /// Copies `assignment` if `score` is lower.
    pub fn update_if_better(&mut self, assignment: &[Bin], score: Score) {
        self.update_with(score, |best| assignment.clone_into(best));
    }

    /// Copies `assignment` if `score` is lower or equal, so that a search can cross a plateau.
    pub fn update_if_not_worse(&mut self, assignment: &[Bin], score: Score) {
        if score <= self.score {
            self.score = Score::WORST;
            self.update_if_better(assignment, score);
        }
    }
}
