//! A whole problem from one function that scores an assignment.

use std::sync::OnceLock;

use super::{Bin, Effort, Item, Move, Problem, Score, State, UNASSIGNED, Verdict};

/// A problem of which only the score is known. Every generic solver takes it.
///
/// Searches build answers item by item, so the function also scores partial assignments: it is
/// shown only the items that are [`Placed`], and should count what those cost and break. The
/// objective of an answer is the cost of its score.
///
/// Each move is judged by a full score, and each item priced by one for every bin. When that is too
/// slow, implement [`Problem`] with a [`State`] that keeps sums.
#[derive(Clone, Debug)]
pub struct Custom<F> {
    items: usize,
    bins: usize,
    evaluate: F,
}

impl<F: Fn(Placed) -> Score + Sync> Custom<F> {
    /// The problem of putting each of `items` in one of `bins`, for the lowest `evaluate`.
    pub fn new(items: usize, bins: usize, evaluate: F) -> Self {
        Self { items, bins, evaluate }
    }
}

/// The items that are in a bin. In an answer, all are.
#[derive(Clone, Copy, Debug)]
pub struct Placed<'a>(&'a [Bin]);

impl Placed<'_> {
    /// Each of them with its bin, in order.
    pub fn iter(self) -> impl Iterator<Item = (Item, Bin)> {
        self.0.iter().copied().enumerate().filter(|&(_, bin)| bin != UNASSIGNED)
    }

    /// The bin of `item`, if it has one.
    pub fn bin(self, item: Item) -> Option<Bin> {
        self.0.get(item).copied().filter(|&bin| bin != UNASSIGNED)
    }
}

impl<F: Fn(Placed) -> Score + Sync> Problem for Custom<F> {
    type State<'a>
        = Rescoring<'a, Self>
    where
        Self: 'a;
    type Answer = Vec<Bin>;

    fn items(&self) -> usize {
        self.items
    }

    fn bins(&self) -> usize {
        self.bins
    }

    fn empty_state(&self) -> Self::State<'_> {
        Rescoring::new(self)
    }

    fn evaluate(&self, assignment: &[Bin]) -> Score {
        (self.evaluate)(Placed(assignment))
    }

    fn finish(&self, assignment: &[Bin]) -> Option<Vec<Bin>> {
        is_complete(self, assignment).then(|| assignment.to_vec())
    }

    fn check(&self, answer: &Vec<Bin>) -> Verdict {
        if !is_complete(self, answer) {
            let violations = vec!["the answer does not put each item in a bin".to_owned()];
            return Verdict { objective: f64::INFINITY, violations };
        }
        let Score { violation, cost } = self.evaluate(answer);
        let broken = (violation != 0).then(|| format!("the score has a violation of {violation}"));
        Verdict { objective: cost as f64, violations: broken.into_iter().collect() }
    }

    fn severity(&self, answer: &Vec<Bin>) -> i64 {
        if is_complete(self, answer) { self.evaluate(answer).violation } else { i64::MAX }
    }

    fn delta_effort(&self) -> Effort {
        self.items as Effort
    }
}

/// Whether `assignment` puts each item of `problem` in one of its bins.
fn is_complete(problem: &impl Problem, assignment: &[Bin]) -> bool {
    assignment.len() == problem.items() && assignment.iter().all(|&bin| bin < problem.bins())
}

/// A ready-made [`State`] that asks [`Problem::evaluate`] for every score.
///
/// That method must then skip the items that are [`UNASSIGNED`], and
/// [`delta_effort`](Problem::delta_effort) should be the number of items.
#[derive(Debug)]
pub struct Rescoring<'a, P> {
    problem: &'a P,
    assignment: Vec<Bin>,
    /// Worked out when first asked for, so that a run of moves costs one score.
    score: OnceLock<Score>,
}

impl<'a, P: Problem> Rescoring<'a, P> {
    /// A state with no item assigned.
    pub fn new(problem: &'a P) -> Self {
        Self { problem, assignment: vec![UNASSIGNED; problem.items()], score: OnceLock::new() }
    }
}

impl<P> Clone for Rescoring<'_, P> {
    fn clone(&self) -> Self {
        Self { assignment: self.assignment.clone(), score: self.score.clone(), ..*self }
    }
}

impl<P: Problem> State for Rescoring<'_, P> {
    fn assignment(&self) -> &[Bin] {
        &self.assignment
    }

    fn score(&self) -> Score {
        *self.score.get_or_init(|| self.problem.evaluate(&self.assignment))
    }

    fn apply(&mut self, change: Move) {
        self.assignment[change.item] = change.to;
        self.score.take();
    }

    fn delta(&mut self, changes: &[Move]) -> Score {
        let before = self.score();
        let delta = self.delta_by_trial(changes);
        self.score = before.into();
        delta
    }
}
