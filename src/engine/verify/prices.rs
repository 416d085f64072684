//! Checks the methods that are defined in terms of [`State::price_bins`].

use rand::RngExt;
use rand::seq::IteratorRandom;

use super::Disagreement;
use crate::engine::{Item, Move, Problem, Random, State, UNASSIGNED};

/// The largest tie-breaker in a blend, relative to the largest blend of its item.
const TIE_BREAKER_TOLERANCE: f64 = 1e-3;
/// The relative difference between two blends that counts as a rounding error.
const ROUNDING_TOLERANCE: f64 = 1e-6;
/// The most unassigned items whose blends are compared before and after a move.
const MAX_SAMPLE_SIZE: usize = 4;

/// Checks `state`, in which the item of `change` is unassigned and has these `prices`.
pub(super) fn verify_variants<P: Problem>(
    problem: &P,
    mut state: P::State<'_>,
    change: Move,
    prices: &[f32],
    random: &mut Random,
) -> Result<(), Disagreement> {
    let haste = f64::from(random.random_range(0..=4)) / 4.0;
    let are_prices_exact = problem.prices_show_violations();
    verify_first_fit(&mut state, change.item, prices, are_prices_exact)?;
    verify_guided_prices(&mut state, change.item, prices)?;
    verify_blends(&mut state, change.item, haste, prices, are_prices_exact)?;
    verify_blend_monotonicity(state, change, haste, random)
}

fn verify_first_fit(
    state: &mut impl State,
    item: Item,
    prices: &[f32],
    are_prices_exact: bool,
) -> Result<(), Disagreement> {
    let expected = prices.iter().position(|price| price.is_finite());
    let actual = state.first_fit(item, &mut vec![0.0; prices.len()]);
    let is_finite = actual.and_then(|bin| prices.get(bin)).is_some_and(|price| price.is_finite());
    if actual == expected || (is_finite && !are_prices_exact) {
        return Ok(());
    }
    Err(Disagreement::FirstFit { from: state.assignment().to_vec(), item, actual, expected })
}

fn verify_guided_prices(
    state: &mut impl State,
    item: Item,
    prices: &[f32],
) -> Result<(), Disagreement> {
    let mut guided_prices = vec![f32::NAN; prices.len()];
    state.guided_prices(item, &mut guided_prices);
    for (to, (&guided, &price)) in guided_prices.iter().zip(prices).enumerate() {
        if guided.is_finite() != price.is_finite() {
            let from = state.assignment().to_vec();
            return Err(Disagreement::GuidedPrice {
                from,
                change: Move { item, to },
                guided,
                price,
            });
        }
    }
    Ok(())
}

fn verify_blends(
    state: &mut impl State,
    item: Item,
    haste: f64,
    prices: &[f32],
    are_prices_exact: bool,
) -> Result<(), Disagreement> {
    let mut blends = vec![f32::NAN; prices.len()];
    state.blend_bins(item, haste, &mut blends);
    let largest = blends
        .iter()
        .filter(|blend| blend.is_finite())
        .fold(0.0, |largest, blend| blend.abs().max(largest));
    let tolerance = TIE_BREAKER_TOLERANCE * f64::from(largest);
    // By default `blend_bins` gives prices and `blend` a change in cost. Those need agree only on
    // which moves break a constraint, and only in a feasible state.
    let are_blends_prices = blends == prices;
    if are_blends_prices && !(are_prices_exact && state.score().is_feasible()) {
        return Ok(());
    }
    for (to, &batch) in blends.iter().enumerate() {
        let single = state.blend(item, to, haste);
        let is_consistent = if single.is_finite() && batch.is_finite() {
            are_blends_prices || (single - f64::from(batch)).abs() <= tolerance
        } else {
            single == f64::from(batch)
        };
        if !is_consistent {
            let from = state.assignment().to_vec();
            return Err(Disagreement::Blend {
                from,
                change: Move { item, to },
                haste,
                single,
                batch,
            });
        }
    }
    Ok(())
}

/// Makes the move `applied`, and checks what the constants of `S` promise about other items' blends
/// in its bin.
fn verify_blend_monotonicity<S: State>(
    mut state: S,
    applied: Move,
    haste: f64,
    random: &mut Random,
) -> Result<(), Disagreement> {
    if !S::BLENDS_ONLY_RISE && !S::BLENDS_KEEP_ORDER {
        return Ok(());
    }
    let from = state.assignment().to_vec();
    let unassigned =
        (0..from.len()).filter(|&item| item != applied.item && from[item] == UNASSIGNED);
    let items = unassigned.sample(random, MAX_SAMPLE_SIZE);
    let compute_blends = |state: &mut S| -> Vec<_> {
        items.iter().map(|&item| state.blend(item, applied.to, haste)).collect()
    };
    let old_blends = compute_blends(&mut state);
    state.apply(applied);
    let new_blends = compute_blends(&mut state);
    for (index, &item) in items.iter().enumerate() {
        let before = old_blends[index];
        let after = new_blends[index];
        if is_clearly_less(after, before) {
            let change = Move { item, to: applied.to };
            return Err(Disagreement::BlendDecrease {
                from,
                applied,
                change,
                haste,
                before,
                after,
            });
        }
        let is_reversed = |&other: &usize| {
            is_clearly_less(before, old_blends[other]) && is_clearly_less(new_blends[other], after)
        };
        // An item that no longer fits has no rank.
        if S::BLENDS_KEEP_ORDER
            && after.is_finite()
            && let Some(other) = (0..items.len()).find(is_reversed)
        {
            return Err(Disagreement::BlendOrder {
                from,
                applied,
                items: [item, items[other]],
                haste,
            });
        }
    }
    Ok(())
}

fn is_clearly_less(left: f64, right: f64) -> bool {
    left + ROUNDING_TOLERANCE * left.abs() < right
}
