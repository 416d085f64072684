//! An upper bound on the 0-1 knapsack problem that is exact unless the instance is hard, by dynamic
//! programming on an expanding core (Pisinger 1997).
//!
//! At the profit-to-weight ratio of the first item that the greedy solution leaves out, a solution
//! falls short of the linear bound by its *loss*: the reduced profits of the items in which it differs
//! from the greedy one, plus its unused capacity at that ratio.

use super::SharedSort;
use crate::engine::Effort;

/// The search ends with a bound once it has more undominated states than this.
const MAX_STATES: usize = 512;

/// An item with a positive profit.
#[derive(Clone, Copy, Debug)]
pub struct KnapsackItem {
    pub id: usize,
    pub profit: f64,
    pub weight: i64,
}

/// A set of differences from the greedy solution.
#[derive(Clone, Copy)]
struct State {
    weight: i64,
    reduced_profits: f64,
    /// A bit for each item of the core that differs.
    flips: u64,
}

/// Leaves in `items` the best set that it finds within `capacity`, adds its steps to `effort`, and
/// returns a profit that no such set exceeds, up to rounding errors in the sum of all profits.
pub fn solve_knapsack(items: &mut Vec<KnapsackItem>, capacity: i64, effort: &mut Effort) -> f64 {
    items.retain(|item| item.weight <= capacity);
    items.sort_by_scalar(|item| item.weight as f64 / item.profit);
    *effort += 4 + 4 * items.len() as Effort;
    let mut weight = 0;
    let mut greedy_profit = 0.0;
    let mut greedy_count = 0;
    while let Some(item) = items.get(greedy_count).filter(|item| weight + item.weight <= capacity) {
        weight += item.weight;
        greedy_profit += item.profit;
        greedy_count += 1;
    }
    let Some(first_omitted) = items.get(greedy_count) else { return greedy_profit };
    let ratio = first_omitted.profit / first_omitted.weight as f64;
    let compute_loss =
        |state: &State| state.reduced_profits + ratio * (capacity - state.weight) as f64;
    let greedy = State { weight, reduced_profits: 0.0, flips: 0 };
    let reduced_profits = items.iter().map(|item| (item.profit - ratio * item.weight as f64).abs());
    let mut core: Vec<_> =
        reduced_profits.zip(0..).filter(|x| x.0 < compute_loss(&greedy)).collect();
    core.sort_by_scalar(|entry: &(f64, usize)| entry.0);

    let mut best = greedy;
    let mut unexplored_loss = f64::INFINITY;
    let mut states = vec![greedy];
    let mut merged = Vec::new();
    for (bit, &(reduced_profit, index)) in core.iter().enumerate() {
        states.retain(|state| state.reduced_profits + reduced_profit < compute_loss(&best));
        if states.is_empty() {
            break;
        } else if bit == u64::BITS as usize || states.len() > MAX_STATES {
            unexplored_loss = reduced_profit;
            break;
        }
        let sign = if index < greedy_count { -1 } else { 1 };
        let flip_item = |state: &State| State {
            weight: state.weight + sign * items[index].weight,
            reduced_profits: state.reduced_profits + reduced_profit,
            flips: state.flips | 1 << bit,
        };
        // Both lists are in order of weight, and a state is dominated unless its loss is lower than
        // that of all lighter ones.
        let mut kept = states.iter().copied().peekable();
        let mut flipped = states.iter().map(flip_item).peekable();
        let mut min_loss = f64::INFINITY;
        while let Some(state) = kept
            .next_if(|state| flipped.peek().is_none_or(|other| state.weight <= other.weight))
            .or_else(|| flipped.next())
        {
            if compute_loss(&state) < min_loss {
                min_loss = compute_loss(&state);
                merged.push(state);
                if state.weight <= capacity && min_loss < compute_loss(&best) {
                    best = state;
                }
            }
        }
        *effort += 1 + states.len() as Effort;
        std::mem::swap(&mut states, &mut merged);
        merged.clear();
    }
    let mut is_chosen: Vec<_> = (0..items.len()).map(|index| index < greedy_count).collect();
    for (&(_, index), bit) in core.iter().zip(0..u64::BITS) {
        is_chosen[index] ^= best.flips >> bit & 1 == 1;
    }
    let mut is_chosen = is_chosen.into_iter();
    items.retain(|_| is_chosen.next() == Some(true));
    greedy_profit + compute_loss(&greedy) - compute_loss(&best).min(unexplored_loss)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::engine::Random;

    #[test]
    fn bound_and_chosen_items_match_dynamic_programming_on_weights() {
        let mut random = Random::seed_from_u64(1);
        for item_count in (0..300).map(|case| case % 100) {
            let capacity = random.random_range(0..=10 * item_count as i64);
            let create_item = |id| {
                let weight = random.random_range(0..40);
                KnapsackItem { id, weight, profit: weight as f64 + random.random_range(0.1..4.0) }
            };
            let mut items: Vec<_> = (0..item_count).map(create_item).collect();
            let mut profits = vec![0.0f64; capacity as usize + 1];
            for item in &items {
                for room in (item.weight as usize..profits.len()).rev() {
                    profits[room] =
                        profits[room].max(profits[room - item.weight as usize] + item.profit);
                }
            }
            let expected = profits[capacity as usize];
            let bound = solve_knapsack(&mut items, capacity, &mut 0);
            let chosen_profit: f64 = items.iter().map(|item| item.profit).sum();
            assert!(items.iter().map(|item| item.weight).sum::<i64>() <= capacity);
            assert!(bound > expected - 1e-9, "{bound} is below {expected}");
            if item_count < 40 {
                assert!(bound - chosen_profit < 1e-9, "{chosen_profit} is below {bound}");
            }
        }
    }
}
