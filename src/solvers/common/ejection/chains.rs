//! Ejection chains (Yagiura, Ibaraki and Glover 2004): an item moves to another bin, which ejects
//! one of its own, and so forth. A beam search finds a chain that lowers cost plus penalties.

use std::iter::successors;
use std::ops::{Add, Sub};

use smallvec::SmallVec;

use super::candidates::MovableItem;
use crate::engine::{Bin, Effort, Item};

const MAX_CHAIN_LENGTH: usize = 8;

/// The loads of the bins, and what they cost.
pub(crate) trait LoadModel {
    type Load: Copy + Default + Add<Output = Self::Load> + Sub<Output = Self::Load>;

    /// The number of chains of each length that are extended.
    fn get_beam_width(&self) -> usize;

    /// Whether slack is so costly that most good chains are cycles. The penalty of a chain's source
    /// then counts only once the chain ends, since its last move may fill the source again.
    fn defers_source_penalty(&self) -> bool;

    /// The load of `bin` less its limit.
    fn get_excess(&self, bin: Bin) -> Self::Load;

    /// The penalty of `bin` as a function of its excess.
    fn get_penalty_function(&self, bin: Bin) -> impl Fn(Self::Load) -> f32;
}

/// The penalty of `excess` at one weight for each unit over the limit and another for each under it.
#[inline]
pub(crate) fn compute_penalty(excess: f32, overload_weight: f32, slack_weight: f32) -> f32 {
    let overload = excess * overload_weight;
    let slack = -excess * slack_weight;
    if overload > slack { overload } else { slack }
}

/// One move of a chain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shift {
    pub item: Item,
    pub from: Bin,
    pub to: Bin,
    movable: usize,
    choice: usize,
}

/// A move out of a bin.
#[derive(Clone, Copy, Debug)]
struct Exit<L> {
    movable: u32,
    choice: u32,
    to: u32,
    arriving_load: L,
}

#[derive(Clone, Debug, Default)]
struct Node<L> {
    movables: Vec<usize>,
    exits: Vec<Exit<L>>,
    /// For each exit, the load that it frees and the cost that it adds.
    effects: Vec<(L, f32)>,
}

/// The end of a chain: an item that has left a bin and not yet arrived.
#[derive(Clone, Copy, Debug)]
struct Link<L> {
    /// The delta of the chain so far, without the penalty of the arrival and `deferred_penalty`.
    delta: f32,
    deferred_penalty: f32,
    exit: Exit<L>,
    from: u32,
    /// The change in the load of the bin `from`.
    load_change: L,
    previous: Option<u32>,
}

/// The movable items in their bins.
pub(crate) struct Chains<L> {
    /// The steps that the caller has yet to charge.
    pub effort: Effort,
    nodes: Vec<Node<L>>,
    movables: Vec<MovableItem<L>>,
    links: Vec<Link<L>>,
    /// The delta and the last link of the best complete chain.
    best: (f32, Option<Link<L>>),
}

impl<L: Copy + Default + Add<Output = L> + Sub<Output = L>> Chains<L> {
    pub fn new(bin_count: usize, movables: Vec<MovableItem<L>>) -> Self {
        let mut nodes = vec![Node::default(); bin_count];
        for (index, movable) in movables.iter().enumerate() {
            nodes[movable.choices[movable.chosen].bin].movables.push(index);
        }
        let mut chains = Self { effort: 0, nodes, movables, links: Vec::new(), best: (0.0, None) };
        (0..bin_count).for_each(|bin| chains.list_exits(bin));
        chains
    }

    /// A short chain from `source` that gains at least `min_gain`, or an empty one.
    pub fn find_chain(
        &mut self,
        model: &impl LoadModel<Load = L>,
        source: Bin,
        min_gain: f32,
    ) -> SmallVec<[Shift; MAX_CHAIN_LENGTH]> {
        self.links.clear();
        self.best = (-min_gain, None);
        self.extend_chain(model, source, None);
        let beam_width = model.get_beam_width();
        let mut begin = 0;
        for depth in 1..MAX_CHAIN_LENGTH {
            let layer = &mut self.links[begin..];
            if layer.is_empty() || (self.best.1.is_some() && depth > 1) {
                break;
            }
            if layer.len() > beam_width {
                layer.select_nth_unstable_by(beam_width, |a, b| a.delta.total_cmp(&b.delta));
                self.links.truncate(begin + beam_width);
            }
            for index in std::mem::replace(&mut begin, self.links.len())..self.links.len() {
                self.extend_chain(model, self.links[index].exit.to as Bin, Some(index as u32));
            }
        }
        let create_shift = |Link { exit, from, .. }: Link<L>| Shift {
            item: self.movables[exit.movable as usize].item,
            from: from as Bin,
            to: exit.to as Bin,
            movable: exit.movable as usize,
            choice: exit.choice as usize,
        };
        self.iter_path(self.best.1).map(create_shift).collect()
    }

    /// Moves an item. The caller updates the loads of its model.
    pub fn apply_shift(&mut self, Shift { from, to, movable, choice, .. }: Shift) {
        self.movables[movable].chosen = choice;
        self.nodes[from].movables.retain(|&other| other != movable);
        self.nodes[to].movables.push(movable);
        self.list_exits(from);
        self.list_exits(to);
    }

    /// Removes the choice of a `shift` that has not been applied, so that no chain has it again.
    pub fn forbid_shift(&mut self, shift: Shift) {
        let movable = &mut self.movables[shift.movable];
        movable.choices.remove(shift.choice);
        movable.chosen -= usize::from(movable.chosen > shift.choice);
        self.list_exits(shift.from);
    }

    /// Writes the present bin of each movable item.
    pub fn write_assignment(&self, assignment: &mut [Bin]) {
        for movable in &self.movables {
            assignment[movable.item] = movable.choices[movable.chosen].bin;
        }
    }

    fn iter_path(&self, last: Option<Link<L>>) -> impl Iterator<Item = Link<L>> {
        successors(last, |link| link.previous.map(|index| self.links[index as usize]))
    }

    /// Adds a link for each exit of `bin` after which the chain's delta is still the best.
    fn extend_chain(&mut self, model: &impl LoadModel<Load = L>, bin: Bin, previous: Option<u32>) {
        let last = previous.map(|index| self.links[index as usize]);
        // `collect` is not always inlined, and then takes a fifth of the search's time.
        let mut path = SmallVec::<[Link<L>; MAX_CHAIN_LENGTH]>::new();
        for link in self.iter_path(last) {
            path.push(link);
        }
        let compute_excess = |bin: Bin| {
            let visits = path.iter().filter(|link| link.from as Bin == bin);
            model.get_excess(bin) + visits.fold(L::default(), |sum, link| sum + link.load_change)
        };
        let node = &self.nodes[bin];
        let penalty = model.get_penalty_function(bin);
        let arriving_load = last.map_or(L::default(), |link| link.exit.arriving_load);
        let excess = compute_excess(bin);
        let mut base = last.map_or(0.0, |link| link.delta) - penalty(excess);
        let inherited_penalty = last.map_or(0.0, |link| link.deferred_penalty);
        let defers =
            model.defers_source_penalty() && path.last().is_none_or(|l| l.from as Bin == bin);
        if defers {
            base += inherited_penalty;
        }
        let link_count = self.links.len();
        for (&(freed_load, added_cost), &exit) in node.effects.iter().zip(&node.exits) {
            let load_change = arriving_load - freed_load;
            let new_penalty = penalty(excess + load_change);
            let delta = base + added_cost + if defers { 0.0 } else { new_penalty };
            if delta < self.best.0 && path.iter().all(|link| link.exit.movable != exit.movable) {
                let deferred_penalty = if defers { new_penalty } else { inherited_penalty };
                let from = bin as u32;
                let link = Link { delta, deferred_penalty, exit, from, load_change, previous };
                let next_penalty = model.get_penalty_function(exit.to as Bin);
                let next_excess = compute_excess(exit.to as Bin);
                let total =
                    delta + deferred_penalty + next_penalty(next_excess + exit.arriving_load)
                        - next_penalty(next_excess);
                if total < self.best.0 {
                    self.best = (total, Some(link));
                }
                self.links.push(link);
            }
        }
        let added_count = self.links.len() - link_count;
        self.effort += (16 + node.exits.len() + 12 * added_count) as Effort / 12;
    }

    fn list_exits(&mut self, bin: Bin) {
        let Node { movables, exits, effects } = &mut self.nodes[bin];
        exits.clear();
        effects.clear();
        for &index in movables.iter() {
            let MovableItem { choices, chosen, .. } = &self.movables[index];
            let present = &choices[*chosen];
            for (choice, other) in choices.iter().enumerate().filter(|pair| pair.0 != *chosen) {
                exits.push(Exit {
                    movable: index as u32,
                    choice: choice as u32,
                    to: other.bin as u32,
                    arriving_load: other.load,
                });
                effects.push((present.load, (other.cost - present.cost) as f32));
            }
        }
        self.effort += 2 + exits.len() as Effort / 4;
    }
}
