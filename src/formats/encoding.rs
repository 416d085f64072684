//! A problem as a search that is written elsewhere sees it: a vector with a bin for each item.

use ndarray::{ArrayView2, Axis};

use super::Answer;
use crate::engine::{Bin, Problem, Score, Settings};
use crate::problems::{Ids, Invalid};
use crate::solvers::RunError;

/// The members that are validated and then scored at once, so that they stay in the cache.
const BATCH_SIZE: usize = 16;

/// The objective of one assignment, and how badly it violates the constraints.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fitness {
    /// In the problem's unit.
    pub objective: f64,
    /// 0 if it is feasible, and about 1 for each broken rule or surplus item.
    pub violation: f64,
}

/// What a [`Model`](super::Model) offers on assignments in indices.
pub trait Encoding: Sync {
    /// The names of the items and, if they are known, of the bins.
    fn get_ids(&self) -> (&Ids, Option<&Ids>);

    /// Writes the fitness of each row of `population`, which is row `first_row` onwards of the
    /// caller's.
    fn evaluate_population(
        &self,
        population: ArrayView2<Bin>,
        first_row: usize,
        fitness: &mut [Fitness],
    ) -> Result<(), Invalid>;

    /// The start of the generic searches or, if `settings` has a warm start, that one repaired.
    /// `None` if the problem is proved to have no solution.
    fn build_start(&self, settings: &Settings) -> Result<Option<Vec<Bin>>, RunError>;

    /// The full answer for `assignment`, with its spares, waves or schedule, if there is one.
    fn decode_assignment(&self, assignment: &[Bin]) -> Result<Option<Answer>, Invalid>;
}

/// Refuses an `assignment` that does not give each item of `problem` one of its bins.
pub(super) fn validate_assignment(
    problem: &impl Problem,
    assignment: &[Bin],
) -> Result<(), Invalid> {
    let item_count = problem.items();
    let bin_count = problem.bins();
    if assignment.len() != item_count {
        let cause =
            format!("the assignment has {} entries for {item_count} items", assignment.len());
        return Err(Invalid::new(cause, "give one bin index for each item"));
    }
    // An index is in range if neither it nor its distance to the last bin has the top bit set. This
    // form vectorises on every processor.
    let last_bin = bin_count.wrapping_sub(1);
    let bits = assignment.iter().fold(0, |bits, &bin| bits | bin | last_bin.wrapping_sub(bin));
    let invalid_item =
        (bits.cast_signed() < 0).then(|| assignment.iter().position(|&bin| bin >= bin_count));
    match invalid_item.flatten() {
        Some(item) => Err(Invalid::new(
            format!("item {item} has the bin index {}", assignment[item].cast_signed()),
            format!("give an index from 0 to {}", last_bin.cast_signed()),
        )),
        None => Ok(()),
    }
}

/// See [`Encoding::evaluate_population`].
pub(super) fn evaluate_population(
    problem: &impl Problem,
    population: ArrayView2<Bin>,
    first_row: usize,
    fitness: &mut [Fitness],
) -> Result<(), Invalid> {
    let mut scores = [Score::ZERO; BATCH_SIZE];
    for (index, fitness) in fitness.chunks_mut(BATCH_SIZE).enumerate() {
        let start = index * BATCH_SIZE;
        let batch = population.slice_axis(Axis(0), (start..start + fitness.len()).into());
        let batch = batch.as_standard_layout();
        let members = || batch.rows().into_iter().map(|row| row.to_slice().unwrap_or_default());
        for (row, member) in (first_row + start..).zip(members()) {
            validate_assignment(problem, member).map_err(|error| Invalid {
                cause: format!("in row {row} of `population`, {}", error.cause),
                ..error
            })?;
        }
        problem.evaluate_all(batch.view(), &mut scores[..fitness.len()]);
        for ((fitness, member), &score) in fitness.iter_mut().zip(members()).zip(&scores) {
            *fitness = convert_to_fitness(problem, member, score);
        }
    }
    Ok(())
}

fn convert_to_fitness(problem: &impl Problem, assignment: &[Bin], score: Score) -> Fitness {
    let violation = score.violation as f64 / Score::BREACH as f64;
    if let Some(objective) = problem.convert_score(assignment, score) {
        return Fitness { objective, violation };
    }
    let Some(answer) = problem.finish(assignment) else {
        return Fitness { objective: f64::INFINITY, violation: violation.max(1.0) };
    };
    let verdict = problem.check(&answer);
    // Only the check sees some violations, such as those of failover.
    let violation = if violation > 0.0 { violation } else { verdict.violations.len() as f64 };
    Fitness { objective: verdict.objective, violation }
}
