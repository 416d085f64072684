//! Assignments as the rows of an array, scored in batches.

use ndarray::{Array2, Axis};
use rand::RngExt;

use super::worker::Worker;
use crate::engine::{Bin, Context, Problem, Random, Score, SolveError, State};
use crate::math::SharedSort;
use crate::solvers::common::best_solution::BestAssignment;

/// The most members times items: 1 GiB.
const MAX_CELLS: usize = 1 << 27;

/// Leaves the member with the given index in the worker's state.
type MemberBuilder<'f, 'a, P> = dyn FnMut(usize, &mut Worker<'a, P>, &mut Context<'a, P>) + 'f;

#[derive(Clone)]
pub(crate) struct Population {
    members: Array2<Bin>,
    pub scores: Vec<Score>,
}

impl Population {
    /// So many copies of `seed`, and at least one.
    pub fn new(size: usize, seed: &BestAssignment) -> Result<Self, SolveError> {
        let (size, items) = (size.max(1), seed.solution.len());
        validate_member_count(size, items)?;
        let members = Array2::from_shape_fn((size, items), |(_, item)| seed.solution[item]);
        Ok(Self { members, scores: vec![seed.score; size] })
    }

    /// `size` copies of the first member.
    pub fn repeat_first(&self, size: usize) -> Result<Self, SolveError> {
        Self::new(size, &BestAssignment::new(self.member(0).to_vec(), self.scores[0]))
    }

    pub fn member(&self, index: usize) -> &[Bin] {
        self.members.row(index).to_slice().unwrap_or_default()
    }

    /// The index of the best member.
    pub fn best(&self) -> usize {
        (0..self.scores.len()).min_by_key(|&index| self.scores[index]).unwrap_or(0)
    }

    /// Lets `assignment` replace a member of equal `score`, or else the worst if that is worse. So
    /// the best member survives, and clones cannot fill the population.
    pub fn insert_member(&mut self, assignment: &[Bin], score: Score) {
        let twin = self.scores.iter().position(|&other| other == score);
        let worst = (0..self.scores.len()).max_by_key(|&index| self.scores[index]);
        if let Some(index) = twin.or(worst).filter(|&index| score <= self.scores[index]) {
            self.replace_member(index, assignment, score);
        }
    }

    /// Keeps the better half of the members and their `children`, by the `ranks` of the first and
    /// then the second. Returns the ranks of those kept.
    pub fn keep_fittest<R: Ord + Copy>(&mut self, children: &Self, ranks: &[R]) -> Vec<R> {
        let size = self.scores.len();
        let mut order: Vec<_> = (0..ranks.len()).collect();
        order.sort_by_composite(|&index| ranks[index]);
        let newcomers = order[..size].iter().filter(|&&index| index >= size);
        let places = order[size..].iter().filter(|&&index| index < size);
        let mut kept = ranks[..size].to_vec();
        for (&place, &child) in places.zip(newcomers) {
            self.replace_member(
                place,
                children.member(child - size),
                children.scores[child - size],
            );
            kept[place] = ranks[child];
        }
        kept
    }

    pub fn replace_member(&mut self, index: usize, assignment: &[Bin], score: Score) {
        self.members.row_mut(index).assign(&ndarray::aview1(assignment));
        self.scores[index] = score;
    }

    /// Replaces each member by the state that `build` leaves in `worker` for its index, and scores
    /// them in one batch. Returns how many the budget reached; the others stay as they were.
    pub fn renew<'a, P: Problem>(
        &mut self,
        worker: &mut Worker<'a, P>,
        context: &mut Context<'a, P>,
        build: &mut MemberBuilder<'_, 'a, P>,
    ) -> usize {
        let mut count = 0;
        while count < self.scores.len() && context.meter.spend(0) {
            build(count, worker, context);
            if context.meter.is_late() {
                break;
            }
            self.members.row_mut(count).assign(&ndarray::aview1(worker.state.assignment()));
            context.meter.spend_evaluations(1);
            count += 1;
        }
        let rows = self.members.slice_axis(Axis(0), (..count).into());
        context.problem.evaluate_all(rows, &mut self.scores[..count]);
        count
    }

    /// The members of all `parts`, in order.
    pub fn concatenate(parts: &[&Self]) -> Self {
        let rows: Vec<_> = parts.iter().map(|part| part.members.view()).collect();
        Self {
            members: ndarray::concatenate(Axis(0), &rows).unwrap_or_default(),
            scores: parts.iter().flat_map(|part| part.scores.iter().copied()).collect(),
        }
    }
}

/// Refuses `member_count` assignments of `item_count` items if they would take too much memory.
pub(crate) fn validate_member_count(
    member_count: usize,
    item_count: usize,
) -> Result<(), SolveError> {
    let max_count = MAX_CELLS / item_count.max(1);
    if member_count <= max_count {
        return Ok(());
    }
    Err(SolveError::Unsupported(format!(
        "a population of {member_count} on all threads together is too large for {item_count} items; \
         give at most {max_count}, or fewer threads"
    )))
}

/// The index of the lowest of so many random `entrants` among the `ranks`.
pub(crate) fn tournament(ranks: &[impl Ord], entrants: usize, random: &mut Random) -> usize {
    let indices = (0..entrants).map(|_| random.random_range(0..ranks.len()));
    indices.min_by_key(|&index| &ranks[index]).unwrap_or(0)
}
