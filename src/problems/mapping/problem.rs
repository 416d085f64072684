//! A mapping as the engine's [`Problem`].

use std::hash::Hash;

use ndarray::ArrayView2;

use super::{Loads, Mapping, Objective};
use crate::engine::{Bin, Bound, Item, Meter, Problem, Score, Verdict};

impl Problem for Mapping {
    type State<'a> = Loads<'a>;
    type Answer = Vec<Bin>;

    fn items(&self) -> usize {
        self.row_of.len()
    }

    fn bins(&self) -> usize {
        self.machines.len()
    }

    fn empty_state(&self) -> Loads<'_> {
        Loads::new(self)
    }

    fn evaluate(&self, assignment: &[Bin]) -> Score {
        self.score_from_scratch(assignment)
    }

    fn evaluate_all(&self, population: ArrayView2<Bin>, scores: &mut [Score]) {
        self.score_population(population, scores);
    }

    fn convert_score(&self, _assignment: &[Bin], score: Score) -> Option<f64> {
        Some(score.cost as f64 * self.costs.objective_per_cost)
    }

    fn finish(&self, assignment: &[Bin]) -> Option<Vec<Bin>> {
        self.is_complete(assignment).then(|| assignment.to_vec())
    }

    fn check(&self, assignment: &Vec<Bin>) -> Verdict {
        self.judge(assignment)
    }

    fn lower_bound(&self, meter: &mut Meter) -> Bound {
        self.first_bound(meter)
    }

    fn is_slow_to_price(&self, _task: Item) -> bool {
        !self.has_table()
    }

    fn trades_time_for_cost(&self) -> bool {
        self.objective == Objective::Energy
    }

    fn kind(&self, task: Item) -> impl Hash + Eq {
        self.row_of[task]
    }

    fn size(&self, task: Item) -> f64 {
        self.costs.sizes[self.row_of[task]]
    }
}
