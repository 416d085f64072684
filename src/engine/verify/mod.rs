//! Tests that a problem's quick ways to a score agree with its slow ones.

mod disagreement;
mod prices;

use ndarray::Array2;
use rand::seq::index::sample;
use rand::{RngExt, SeedableRng};

pub use disagreement::Disagreement;

use super::{Bin, Item, Move, Problem, Random, Score, State, UNASSIGNED};

/// The assignments that changes are tried from, and the changes tried from each.
const ROUNDS: usize = 6;
const CHANGES: usize = 30;
/// Odd, so that a batch that works in lanes has some rows left over.
const BATCH: usize = 11;

/// Tries random moves on `problem`, and returns the first place where it contradicts itself.
///
/// Deltas of single moves, swaps, compound moves and unassigning are compared with making them,
/// scores with those from scratch, batches with single rows, and prices with violations. First fits,
/// blends and guided prices are compared with prices, and the violations of guided scores and deltas
/// with the exact ones. One call tries a few hundred changes, so call it with many seeds, on small
/// instances.
pub fn verify<P: Problem>(problem: &P, seed: u64) -> Result<(), Disagreement> {
    if problem.items() == 0 || problem.bins() == 0 {
        return Ok(());
    }
    let random = &mut Random::seed_from_u64(seed);
    let mut state = problem.empty_state();
    for round in 0..ROUNDS {
        fill(problem, &mut state, random)?;
        if let Some(start) = problem.start().filter(|_| round % 2 == 1) {
            state.adopt(start);
        }
        state.refocus();
        compare_score(problem, &state, &[])?;
        for step in 0..CHANGES {
            let moves = draw_moves(problem, state.assignment(), step >= CHANGES / 2, random);
            make(problem, &mut state, &moves)?;
        }
    }
    compare_batch(problem, random)
}

/// Assigns every item that is in no bin, where its price is finite if it can.
fn fill<P: Problem>(
    problem: &P,
    state: &mut P::State<'_>,
    random: &mut Random,
) -> Result<(), Disagreement> {
    let mut prices = vec![0.0; problem.bins()];
    for item in sample(random, problem.items(), problem.items()) {
        if state.assignment()[item] != UNASSIGNED {
            continue;
        }
        // Cloned first, so that `price_bins` does not refresh a cache for the other methods.
        let probe = state.clone();
        state.price_bins(item, &mut prices);
        let drawn = random.random_range(0..problem.bins());
        let (change, price) = (Move { item, to: drawn }, prices[drawn]);
        let violation = state.delta(&[change]).violation;
        let is_promised = problem.prices_show_violations() && state.score().is_feasible();
        if is_promised && price.is_finite() == (violation > 0) {
            let from = state.assignment().to_vec();
            return Err(Disagreement::Price { from, change, price, violation });
        }
        let to = (drawn..problem.bins()).chain(0..drawn).find(|&to| prices[to].is_finite());
        let change = Move { item, to: to.unwrap_or(drawn) };
        prices::verify_variants(problem, probe, change, &prices, random)?;
        compare_delta(state, &[change])?;
    }
    Ok(())
}

/// Up to four moves of different items. Half of the time they take each other's bins.
fn draw_moves(
    problem: &impl Problem,
    from: &[Bin],
    may_unassign: bool,
    random: &mut Random,
) -> Vec<Move> {
    let count = random.random_range(1..=problem.items().min(4));
    let items = sample(random, problem.items(), count).into_vec();
    let rotates = count > 1 && random.random_bool(0.5);
    let mut to = |next: Item| match (rotates, may_unassign && random.random_bool(0.3)) {
        (true, _) => from[next],
        (false, true) => UNASSIGNED,
        (false, false) => random.random_range(0..problem.bins()),
    };
    (0..count).map(|i| Move { item: items[i], to: to(items[(i + 1) % count]) }).collect()
}

fn make<P: Problem>(
    problem: &P,
    state: &mut P::State<'_>,
    moves: &[Move],
) -> Result<(), Disagreement> {
    compare_delta(state, moves)?;
    compare_score(problem, state, moves)
}

/// Makes the moves, and compares what they do with what was foretold.
fn compare_delta(state: &mut impl State, moves: &[Move]) -> Result<(), Disagreement> {
    let (from, before) = (state.assignment().to_vec(), state.score());
    let (delta, mut expected) = (state.delta(moves), from.clone());
    let guided_delta = state.guided_delta(moves);
    let is_whole = !from.contains(&UNASSIGNED)
        && moves.iter().all(|one| ![UNASSIGNED, from[one.item]].contains(&one.to));
    if is_whole
        && (before + delta).is_feasible()
        && before.is_feasible()
        && state.rules_out(moves, delta.cost)
    {
        return Err(Disagreement::RuledOut { from, moves: moves.to_vec(), cost: delta.cost });
    }
    for &change in moves {
        state.apply(change);
        expected[change.item] = change.to;
    }
    let is_astray = |&item: &Item| state.assignment().get(item) != Some(&expected[item]);
    if let Some(item) = (0..expected.len()).find(is_astray) {
        return Err(Disagreement::Assignment { moves: moves.to_vec(), item });
    }
    let applied = state.score() - before;
    if delta != applied {
        return Err(Disagreement::Delta { from, moves: moves.to_vec(), delta, applied });
    }
    if guided_delta.violation != delta.violation {
        let moves = moves.to_vec();
        return Err(Disagreement::GuidedDelta {
            from,
            moves,
            actual: guided_delta.violation,
            expected: delta.violation,
        });
    }
    let actual = state.guided_score().violation;
    let violation = (before + applied).violation;
    if actual != violation {
        return Err(Disagreement::GuidedScore {
            assignment: expected,
            actual,
            expected: violation,
        });
    }
    Ok(())
}

fn compare_score<P: Problem>(
    problem: &P,
    state: &P::State<'_>,
    moves: &[Move],
) -> Result<(), Disagreement> {
    let (assignment, kept) = (state.assignment(), state.score());
    let fresh = if assignment.contains(&UNASSIGNED) {
        problem.state_of(assignment).score()
    } else {
        problem.evaluate(assignment)
    };
    if kept != fresh {
        let (assignment, moves) = (assignment.to_vec(), moves.to_vec());
        return Err(Disagreement::Score { assignment, moves, kept, fresh });
    }
    Ok(())
}

fn compare_batch(problem: &impl Problem, random: &mut Random) -> Result<(), Disagreement> {
    let population =
        Array2::from_shape_fn((BATCH, problem.items()), |_| random.random_range(0..problem.bins()));
    let mut scores = [Score::WORST; BATCH];
    problem.evaluate_all(population.view(), &mut scores);
    for (row, batch) in scores.into_iter().enumerate() {
        let assignment = population.row(row).to_vec();
        let single = problem.evaluate(&assignment);
        if batch != single {
            return Err(Disagreement::Batch { row, assignment, batch, single });
        }
    }
    Ok(())
}
