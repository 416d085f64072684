//! Makes VMs fit a fixed set of hosts.
//!
//! A search on the number of hosts is flat. This one allows overload and minimises it, with a
//! weight for each host and column that grows for as long as the overload stays.

use std::ops::Range;

use rand::RngExt;

use super::offers::Offers;
use crate::engine::{Bin, Effort, Item, Meter, Move, Random, Score, State, UNASSIGNED};
use crate::kernels::Trade;
use crate::problems::placement::PlacementState;

/// Partners scanned before an improving trade is taken.
const WINDOW: usize = 32;
/// Partners scanned before a step gives up.
const REACH: usize = 2048;
/// A gain below this is rounding noise.
const LEAST_GAIN: f32 = 1e-3;
/// The most steps for which a VM may not return to the host that it left.
const TENURE: u64 = 3;
/// What a weight is multiplied by when its host is stuck, and the most that this adds up to.
const GROWTH: f32 = 4.0;
const HEAVIEST: f32 = 1e6;
/// What is left of a random host's extra weight each time that another's grows.
const FADING: f32 = 0.99;
/// With more columns than this, a host is as full as its fullest.
const FEW_COLUMNS: usize = 6;

#[derive(Clone)]
struct Slot {
    /// The weight of a broken rule.
    rule_weight: f32,
    is_suspect: bool,
}

pub(super) struct Packer<'s, 'a> {
    state: &'s mut PlacementState<'a>,
    random: &'s mut Random,
    slots: Vec<Slot>,
    offers: Offers,
    /// The slots that may be in conflict.
    suspects: Vec<usize>,
    /// For each VM, the host that it last left and the step until which it may not return.
    tabu: Vec<(Bin, u64)>,
    step: u64,
}

impl<'s, 'a> Packer<'s, 'a> {
    /// Puts the `homeless` VMs on `hosts`, whatever that breaks, and prepares to repair it.
    pub fn new(
        state: &'s mut PlacementState<'a>,
        hosts: &[Bin],
        homeless: &[Item],
        meter: &mut Meter,
        random: &'s mut Random,
    ) -> Self {
        let mut offers = Offers::new(state, hosts, homeless.len(), random);
        for slot in 0..hosts.len() {
            let margins = offers.trades.margins(slot).iter_mut();
            margins
                .zip(state.problem().overload_weights())
                .for_each(|(at, &weight)| at[1] = weight);
        }
        let slots = vec![Slot { rule_weight: 1.0, is_suspect: false }; hosts.len()];
        let tabu = vec![(UNASSIGNED, 0); state.assignment().len()];
        let mut packer = Self { state, random, slots, offers, suspects: Vec::new(), tabu, step: 0 };
        // Sheltering may take up to half of the budget.
        let steps_per_look = (2 + packer.state.problem().columns().len()) as f64 / 16.0;
        for (waiting, &vm) in (1..=homeless.len()).rev().zip(homeless) {
            let reach = meter.left() as f64 / (2.0 * waiting as f64 * steps_per_look);
            let looks = packer.shelter(vm, (reach as usize).clamp(WINDOW, REACH));
            meter.spend(4 + (looks as f64 * steps_per_look) as Effort);
        }
        (0..hosts.len()).for_each(|slot| packer.refresh(slot));
        packer
    }

    /// Searches until no host of the set is in conflict, or the meter ends. True for the first.
    pub fn pack(&mut self, meter: &mut Meter) -> bool {
        meter.spend((self.slots.len() * self.offers.trades.work_per_partner()) as Effort * 2);
        while let Some(slot) = self.next_conflict() {
            self.step += 1;
            let (best, partners) = self.best_trade(slot);
            match best {
                Some(trade) => self.make(slot, trade),
                None => self.press(slot),
            }
            if !meter.spend(16 + (partners * self.offers.trades.work_per_partner()) as Effort / 12)
            {
                return self.next_conflict().is_none();
            }
        }
        true
    }

    /// Puts a VM on the host of a window where it does least harm. Returns how many it looked at.
    fn shelter(&mut self, item: Item, reach: usize) -> usize {
        let problem = self.state.problem();
        let (demand, first) =
            (&problem.shape(item).demand, self.random.random_range(0..self.slots.len()));
        let (mut best, mut tried) = ((f32::INFINITY, first), 0);
        for slot in (first..self.slots.len()).chain(0..first).take(reach) {
            tried += 1;
            let mut harm = harm(self.offers.trades.margins(slot), demand);
            if harm < best.0 {
                let breaches = self.state.breaches_of_arrival(item, self.offers.hosts[slot]);
                harm = if breaches > 0 {
                    harm.max(0.0) + (4 * Score::BREACH * breaches) as f32
                } else {
                    harm
                };
                best = if harm < best.0 { (harm, slot) } else { best };
            }
            if tried >= 8 * WINDOW && best.0 <= 0.0 {
                break;
            }
        }
        self.state.apply(Move { item, to: self.offers.hosts[best.1] });
        self.offers.measure(self.state, best.1);
        tried
    }

    fn next_conflict(&mut self) -> Option<usize> {
        while !self.suspects.is_empty() {
            let index = self.random.random_range(0..self.suspects.len());
            let slot = self.suspects[index];
            let host = self.offers.hosts[slot];
            if !self.state.host_score(host).is_feasible()
                || self.misplaces(self.state.residents(host))
            {
                return Some(slot);
            }
            self.slots[slot].is_suspect = false;
            self.suspects.swap_remove(index);
        }
        None
    }

    fn misplaces(&self, vms: &[Item]) -> bool {
        vms.iter().any(|&vm| self.state.is_misplaced(vm))
    }

    /// The best trade out of `source` in the first window that has a good one, and the partners seen.
    fn best_trade(&mut self, source: usize) -> (Option<Trade>, usize) {
        let windows = self.slots.len().div_ceil(WINDOW);
        let first = self.random.random_range(0..windows);
        let (mut best, mut partners) = (None, 0);
        for index in (first..windows).chain(0..first).take(REACH / WINDOW) {
            let range = index * WINDOW..self.slots.len().min((index + 1) * WINDOW);
            for given in 1..self.offers.parcels[source].len() {
                partners += range.len() + self.scan(source, given, range.clone(), &mut best);
            }
            if best.is_some() {
                break;
            }
        }
        (best, partners)
    }

    /// Improves on `best` with one parcel, and returns how many trades needed a closer look.
    fn scan(
        &mut self,
        source: usize,
        given: usize,
        partners: Range<usize>,
        best: &mut Option<Trade>,
    ) -> usize {
        let (own, parcel) = (&self.slots[source], &self.offers.parcels[source][given]);
        // The kernel sees only overload, so a trade that mends a rule may look worse than it is.
        let hope =
            if self.misplaces(parcel) { own.rule_weight * (2 * Score::BREACH) as f32 } else { 0.0 };
        let bar = |best: &Option<Trade>| best.map_or(-LEAST_GAIN, |trade| trade.change);
        let mut looks = 0;
        self.offers.trades.scan(source, given, partners, bar(best) + hope, |mut trade| {
            let other = &self.slots[trade.partner];
            let exchange = self.offers.exchange(source, trade);
            let is_tabu =
                |Move { item, to }| self.tabu[item].0 == to && self.tabu[item].1 > self.step;
            looks += 1;
            if !exchange.moves().any(is_tabu) {
                let breaches = self.state.vms_delta(exchange).violation as f32;
                trade.change += breaches * own.rule_weight.max(other.rule_weight);
                *best = if trade.change < bar(best) { Some(trade) } else { *best };
            }
            bar(best) + hope
        });
        looks
    }

    fn make(&mut self, source: usize, trade: Trade) {
        for change in self.offers.exchange(source, trade).moves() {
            let until = self.step + 1 + self.random.random_range(0..=TENURE);
            self.tabu[change.item] = (self.state.replace(change).to, until);
        }
        for slot in [source, trade.partner] {
            self.offers.measure(self.state, slot);
            self.refresh(slot);
        }
    }

    /// Raises the weights of what a host is stuck with, and lets all others fade.
    fn press(&mut self, slot: usize) {
        let base = self.state.problem().overload_weights();
        for ([room, weight], base) in self.offers.trades.margins(slot).iter_mut().zip(base) {
            if *room < 0.0 {
                *weight = (*weight * GROWTH).min(base * HEAVIEST);
            }
        }
        let host = self.offers.hosts[slot];
        if self.misplaces(self.state.residents(host)) {
            self.slots[slot].rule_weight = (self.slots[slot].rule_weight * GROWTH).min(HEAVIEST);
        }
        let faded = self.random.random_range(0..self.slots.len());
        for ([_, weight], base) in self.offers.trades.margins(faded).iter_mut().zip(base) {
            *weight = base + (*weight - base) * FADING;
        }
        self.slots[faded].rule_weight = 1.0 + (self.slots[faded].rule_weight - 1.0) * FADING;
        if self.offers.parcels[slot].len() == self.offers.trades.parcels() {
            self.refresh(slot);
        }
    }

    fn refresh(&mut self, slot: usize) {
        self.offers.refresh(self.state, slot, self.random);
        if !std::mem::replace(&mut self.slots[slot].is_suspect, true) {
            self.suspects.push(slot);
        }
    }
}

/// The overload that `demand` adds to a host with these `[room, weight]`s or, below 0, how well it
/// suits the host.
#[inline]
fn harm(margins: &[[f32; 2]], demand: &[i64]) -> f32 {
    let (mut added, mut tightest, mut along, mut square) = (0.0, f32::MAX, 0.0, f32::MIN_POSITIVE);
    for (&[room, weight], &demand) in margins.iter().zip(demand) {
        let (room, demand) = (weight * room.max(0.0), weight * demand as f32);
        added += (demand - room).max(0.0);
        tightest = tightest.min(room - demand);
        (along, square) = (along + room * demand, square + room * room);
    }
    match demand.len() {
        _ if added > 0.0 => added,
        // A large room, in the proportions of the demand.
        ..=FEW_COLUMNS => -along / square.sqrt().sqrt(),
        _ => -tightest,
    }
}
