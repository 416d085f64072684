//! Shifts, swaps and ejections.

use rand::RngExt;
use rand::seq::IndexedRandom;
use smallvec::SmallVec;

use super::annealing_worker::AnnealingWorker;
use crate::engine::{Bin, Item, Meter, Move, Problem, Random, Score, State, UNASSIGNED};
use crate::solvers::common::acceptance::sample_acceptance_threshold;
use crate::solvers::common::insertion::{cheapest, scan_effort, sort_by_decreasing_size};

/// A swap's partner is often within so many places in the order of size.
const KIN: usize = 24;
/// The most items that an ejection looks at, and how many in a row may be no help.
const MAX_EJECTED: usize = 32;
const MAX_USELESS: usize = 4;
/// How strongly an ejection prefers large items.
const EJECTION_SKEW: u32 = 5;
/// It frees up to so many times its item's size, whether that is needed or not.
const MAX_FREED: f64 = 1.3;

type EjectedItems = SmallVec<[Item; MAX_EJECTED]>;

/// The most by which the score may rise.
#[inline]
fn allowance(temperature: f64, random: &mut Random) -> Score {
    Score { violation: 0, cost: sample_acceptance_threshold(temperature, random) as i64 }
}

impl<P: Problem> AnnealingWorker<'_, P> {
    /// One of its bins for an item: now and then the one that it started in.
    #[inline]
    fn target(&self, item: Item, random: &mut Random) -> Option<Bin> {
        let (state, bits) = (&self.worker.state, random.random::<u32>() as usize);
        let from = state.assignment()[item];
        let initial_bin = state.initial_bin(item).filter(|&initial_bin| {
            bits & 3 == 0 && initial_bin != from && self.bin_mask[initial_bin] == 0.0
        });
        let options = &self.statistics.options[item];
        let bins = if options.is_empty() || bits & 60 == 0 { &self.bins } else { options };
        let to = initial_bin.unwrap_or(bins[((bits >> 6) * bins.len()) >> 26]);
        (to != from && self.bin_mask[to] == 0.0).then_some(to)
    }

    /// Tries one shift or swap, and says whether to go on.
    #[inline]
    pub fn try_shift_or_swap(&mut self, meter: &mut Meter, random: &mut Random) -> bool {
        let kind = random.random::<u32>();
        let at = self.pick(1 + (kind & 1), random);
        let (item, state) = (self.items[at], &self.worker.state);
        let from = state.assignment()[item];
        let partner = match kind >> 1 & 3 {
            0 => None,
            1 => self.target(item, random).and_then(|to| state.items_in(to).choose(random)),
            2 => self.items.get(at + 1 + (kind >> 3) as usize % KIN),
            _ => self.items.get(at + random.random_range(0..=at + KIN)),
        };
        let to = partner
            .map(|&partner| state.assignment()[partner])
            .or_else(|| self.target(item, random));
        let Some(to) = to.filter(|&to| to != from) else { return meter.spend(1) };
        let changes =
            [Move { item, to }, Move { item: partner.copied().unwrap_or(item), to: from }];
        let changes = &changes[..1 + usize::from(partner.is_some())];
        let limit = allowance(self.temperature, random);
        if state.rules_out(changes, limit.cost) {
            return meter.spend(2);
        }
        let delta = self.worker.state.guided_delta(changes);
        if delta <= limit {
            changes.iter().for_each(|&change| self.worker.state.apply(change));
            self.keep(delta);
        }
        meter.spend_deltas(3)
    }

    /// Forces a large item into a bin, takes out others until nothing is broken, and puts each of
    /// those where it is cheapest. Says whether to go on.
    pub fn eject(&mut self, meter: &mut Meter, random: &mut Random) -> bool {
        let item = self.items[self.pick(EJECTION_SKEW, random)];
        let Some(to) = self.target(item, random) else { return meter.spend(1) };
        let before = self.worker.state.guided_score();
        let limit = before + allowance(self.temperature, random);
        self.worker.state.apply(Move { item, to });
        let unassigned_items = self.make_room(item, limit, meter, random);
        if unassigned_items
            .is_some_and(|unassigned_items| self.reinsert_items(&unassigned_items, limit, meter))
        {
            let delta = self.worker.state.guided_score() - before;
            self.keep(delta);
        }
        meter.spend_deltas(1 + self.worker.state.rollback() as u64)
    }

    /// The items that leave for `guest`, the largest first.
    fn make_room(
        &mut self,
        guest: Item,
        limit: Score,
        meter: &mut Meter,
        random: &mut Random,
    ) -> Option<EjectedItems> {
        let (sizes, mut unassigned_items, mut useless) =
            (&self.statistics.sizes, EjectedItems::new(), 0);
        let mut wanted = sizes[guest] * random.random_range(0.0..MAX_FREED);
        for _ in 0..MAX_EJECTED {
            let score = self.worker.state.guided_score();
            if score <= limit && wanted <= 0.0 || useless == MAX_USELESS {
                break;
            }
            let is_broken = score.violation > limit.violation;
            let suspect =
                is_broken.then(|| self.worker.state.suspect(guest, random.random())).flatten();
            let item = suspect.or_else(|| self.resident(guest, useless % 2 == 1, random));
            let state = &mut self.worker.state;
            useless += 1;
            let Some(item) =
                item.filter(|&item| item != guest && state.assignment()[item] != UNASSIGNED)
            else {
                continue;
            };
            meter.spend_deltas(2);
            state.apply(Move { item, to: UNASSIGNED });
            if is_broken && state.score().violation >= score.violation {
                state.undo_last_move();
            } else {
                unassigned_items.push(item);
                (wanted, useless) = (wanted - sizes[item], 0);
            }
        }
        sort_by_decreasing_size(&mut unassigned_items, sizes);
        (self.worker.state.guided_score() <= limit).then_some(unassigned_items)
    }

    /// Another item of the guest's bin: the largest of a few, so that not many have to leave, or
    /// else a `newcomer` there.
    fn resident(&self, guest: Item, newcomer: bool, random: &mut Random) -> Option<Item> {
        let (state, sizes) = (&self.worker.state, &self.statistics.sizes);
        let (bin, draws) =
            (state.assignment()[guest], if newcomer { 16 } else { random.random_range(1..=3) });
        let drawn = (0..draws).filter_map(|_| state.items_in(bin).choose(random).copied());
        let mut others =
            drawn.filter(|&other| other != guest && sizes[other] <= 2.0 * sizes[guest]);
        match newcomer {
            true => others.find(|&other| state.initial_bin(other) != Some(bin)),
            false => others.max_by(|&a, &b| sizes[a].total_cmp(&sizes[b])),
        }
    }

    /// Puts items in their cheapest bins, as long as the score stays within `limit`.
    fn reinsert_items(&mut self, items: &[Item], limit: Score, meter: &mut Meter) -> bool {
        let state = &mut self.worker.state;
        items.iter().all(|&item| {
            meter.spend_deltas(scan_effort(self.prices.len()));
            state.price_bins(item, &mut self.prices);
            self.prices
                .iter_mut()
                .zip(&self.bin_mask)
                .for_each(|(price, bin_mask)| *price += bin_mask);
            let Some(to) = cheapest(&self.prices) else { return false };
            state.apply(Move { item, to });
            state.guided_score() <= limit
        })
    }
}
