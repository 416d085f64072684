//! The few moves that are worth searching.
//!
//! At the dual prices nearly every item of a good assignment is in its cheapest bin. So the search
//! may change only the items that have another bin at almost the same cost.

use rand::RngExt;
use smallvec::SmallVec;

use crate::engine::{Bin, Item, Random};
use crate::math::SharedSort;

/// The most bins that one item may choose from, besides its own.
const MAX_MOVES_PER_ITEM: usize = 6;
/// Every bin keeps this many moves in and out, however costly, or an overloaded one could be stuck.
const MIN_DEGREE: usize = 8;

/// A bin that an item may use, with the item's load and priced cost there.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice<L> {
    pub bin: Bin,
    pub load: L,
    pub cost: f64,
}

/// An item that the search may move.
#[derive(Clone, Debug)]
pub(crate) struct MovableItem<L> {
    pub(super) item: Item,
    pub(super) choices: SmallVec<[Choice<L>; 4]>,
    /// The index of the present choice.
    pub(super) chosen: usize,
}

impl<L> MovableItem<L> {
    /// Gives each item of the sorted `moves` its bin in `assignment` and those of its moves.
    pub fn group_moves(
        moves: &[(Item, Bin)],
        assignment: &[Bin],
        mut create_choice: impl FnMut(Item, Bin) -> Choice<L>,
    ) -> Vec<Self> {
        let create_item = |moves: &[(Item, Bin)]| {
            let item = moves[0].0;
            let bins = std::iter::once(assignment[item]).chain(moves.iter().map(|&(_, bin)| bin));
            Self { item, choices: bins.map(|bin| create_choice(item, bin)).collect(), chosen: 0 }
        };
        moves.chunk_by(|a, b| a.0 == b.0).map(create_item).collect()
    }
}

/// The most promising moves from `assignment`, in order: one to three times `min_moves_per_bin` for
/// each bin in use. `list_options` appends the bins that an item may use, each after its priced cost
/// there, which is finite and not negative.
pub(crate) fn select_moves(
    assignment: &[Bin],
    bin_count: usize,
    used_bin_count: usize,
    min_moves_per_bin: f64,
    random: &mut Random,
    list_options: impl FnMut(Item, &mut Vec<(f64, Bin)>),
) -> Vec<(Item, Bin)> {
    let moves_per_bin = (min_moves_per_bin * libm::pow(3.0, random.random())) as usize;
    let ranked = rank_moves(assignment, bin_count, random, list_options);
    let mut degrees = vec![[0; 2]; bin_count];
    let mut moves = Vec::new();
    for (rank, (_, item, bin)) in ranked.into_iter().enumerate() {
        degrees[assignment[item]][0] += 1;
        degrees[bin][1] += 1;
        let degree = degrees[assignment[item]][0].min(degrees[bin][1]);
        if rank < moves_per_bin * used_bin_count || degree <= MIN_DEGREE {
            moves.push((item, bin));
        }
    }
    moves.sort_unstable();
    moves
}

/// Each item's best moves, by rising reduced cost with random noise.
fn rank_moves(
    assignment: &[Bin],
    bin_count: usize,
    random: &mut Random,
    mut list_options: impl FnMut(Item, &mut Vec<(f64, Bin)>),
) -> Vec<(f64, Item, Bin)> {
    // Absolute reduced cost favours small items, which fine-tune a load, and relative reduced cost
    // large ones, which shift it. Each selection draws an exponent between the two.
    let exponent = random.random::<f64>();
    let mut ranked = Vec::new();
    let mut options = Vec::new();
    for (item, &own_bin) in assignment.iter().enumerate() {
        options.clear();
        list_options(item, &mut options);
        let min_cost = options.iter().map(|option| option.0).fold(f64::INFINITY, f64::min);
        // Ties are common where bins differ only in scale. A random rotation breaks them.
        let tie_cost = 1e-6 * min_cost * random.random::<f64>();
        let rotation = random.random_range(0..bin_count);
        options.retain(|option| option.1 != own_bin);
        for (cost, bin) in &mut options {
            *cost = (*cost - min_cost).max(tie_cost * (1 + (*bin + rotation) % bin_count) as f64);
        }
        if options.len() > MAX_MOVES_PER_ITEM {
            options.select_nth_unstable_by(MAX_MOVES_PER_ITEM, |a, b| a.0.total_cmp(&b.0));
        }
        let weight =
            (1.0 + random.random::<f64>()) / libm::pow(min_cost.max(f64::MIN_POSITIVE), exponent);
        let best = options.iter().take(MAX_MOVES_PER_ITEM);
        ranked.extend(best.map(|&(cost, bin)| (cost * weight, item, bin)));
    }
    ranked.sort_by_scalar(|entry| entry.0);
    ranked
}
