//! Finds places for a pool of homeless VMs, and never overloads a host (after Buljubašić and Vasquez
//! 2016).
//!
//! One or two VMs of the pool take the place of the lightest one or two on some host. A VM's weight
//! grows while it waits, so the pool ends up with those that are easy to place. This beats the
//! search on overload where a host holds few VMs.

use std::ops::Range;

use rand::RngExt;
use rand::seq::SliceRandom;
use smallvec::SmallVec;

use super::offers::{Offers, demand};
use super::parcel::Parcel;
use crate::engine::{Bin, Effort, Item, Meter, Move, Problem, Random, State, UNASSIGNED};
use crate::problems::placement::PlacementState;

/// The most hosts that a step looks at.
const REACH: usize = 256;
/// How many single VMs of the pool a step tries, and how many pairs.
const TRIES: usize = 2;
/// The most steps for which a VM that has found a place keeps it.
const TENURE: u64 = 4;
/// What a weight gains in each step that does not lighten the pool.
const GROWTH: f32 = 0.05;

/// Some VMs of the pool, and the parcel that they would evict.
struct Swap {
    arriving: Parcel,
    slot: usize,
    leaving: usize,
}

pub(super) struct Pool<'s, 'a> {
    state: &'s mut PlacementState<'a>,
    random: &'s mut Random,
    offers: Offers,
    waiting: Vec<Item>,
    /// The weight of each VM, as a multiple of its size.
    weights: &'s mut Vec<f32>,
    sizes: Vec<f32>,
    /// For each VM, the step until which it keeps its place.
    safe_until: Vec<u64>,
    step: u64,
}

impl<'s, 'a> Pool<'s, 'a> {
    pub fn new(
        state: &'s mut PlacementState<'a>,
        hosts: &[Bin],
        waiting: Vec<Item>,
        weights: &'s mut Vec<f32>,
        random: &'s mut Random,
    ) -> Self {
        let (problem, offers) = (state.problem(), Offers::new(state, hosts, waiting.len(), random));
        let (mut sizes, safe_until) = (vec![0.0; problem.items()], vec![0; problem.items()]);
        weights.resize(problem.items(), 1.0);
        let largest = waiting.first().map_or(1.0, |&vm| problem.size(vm).max(f64::MIN_POSITIVE));
        for &vm in hosts.iter().flat_map(|&host| state.residents(host)).chain(&waiting) {
            // One large VM is harder to place than two that add up to it.
            let size = (problem.size(vm) / largest).clamp(1e-6, 1e6) as f32;
            sizes[vm] = size * size.sqrt();
        }
        let mut pool = Self { state, random, offers, waiting, weights, sizes, safe_until, step: 0 };
        (0..hosts.len()).for_each(|slot| pool.refresh(slot));
        pool
    }

    /// Searches until the pool is empty or the meter ends, and returns the VMs that still wait.
    pub fn drain(mut self, meter: &mut Meter) -> Vec<Item> {
        let (slots, work) = (self.offers.hosts.len(), self.offers.trades.work_per_partner());
        let scan = (slots.min(REACH) * (work + 4) / 24) as Effort;
        meter.spend(2 * (slots * work) as Effort);
        while !self.waiting.is_empty() && meter.spend(24) {
            self.step += 1;
            self.waiting.shuffle(self.random);
            let first = self.random.random_range(0..=slots.saturating_sub(REACH));
            let mut best = (f32::INFINITY, None);
            for size in [1, 2] {
                for arriving in self.waiting.windows(size).take(TRIES) {
                    self.scan(arriving, first..slots.min(first + REACH), &mut best);
                    meter.spend(scan);
                }
            }
            best.1.into_iter().for_each(|swap| self.make(swap));
            for &vm in self.waiting.iter().filter(|_| best.0 >= 0.0) {
                self.weights[vm] += GROWTH;
            }
        }
        self.waiting
    }

    /// Improves on `best`, the change in the pool's weight, with one of the `slots`.
    fn scan(&self, arriving: &[Item], slots: Range<usize>, best: &mut (f32, Option<Swap>)) {
        let columns = 0..self.state.problem().columns().len();
        let demands: SmallVec<[_; 16]> =
            columns.map(|at| demand(self.state, arriving, at)).collect();
        let weight = self.weight(arriving);
        self.offers.trades.evictions(&demands, slots, best.0 + weight, |slot, leaving, price| {
            let is_free = |&vm: &Item| self.safe_until[vm] < self.step;
            let may_come =
                |&vm: &Item| self.state.breaches_of_arrival(vm, self.offers.hosts[slot]) == 0;
            if self.offers.parcels[slot][leaving].iter().all(is_free)
                && arriving.iter().all(may_come)
            {
                *best = (price - weight, Some(Swap { arriving: arriving.into(), slot, leaving }));
            }
            best.0 + weight
        });
    }

    fn make(&mut self, Swap { arriving, slot, leaving }: Swap) {
        self.waiting.retain(|vm| !arriving.contains(vm));
        for &item in &self.offers.parcels[slot][leaving] {
            self.state.apply(Move { item, to: UNASSIGNED });
            self.waiting.push(item);
        }
        for item in arriving {
            self.state.apply(Move { item, to: self.offers.hosts[slot] });
            self.safe_until[item] = self.step + self.random.random_range(1..=TENURE);
        }
        self.offers.measure(self.state, slot);
        self.refresh(slot);
    }

    fn refresh(&mut self, slot: usize) {
        self.offers.refresh(self.state, slot, self.random);
        for index in 0..self.offers.parcels[slot].len() {
            let weight = self.weight(&self.offers.parcels[slot][index]);
            self.offers.trades.set_price(slot, index, weight);
        }
    }

    fn weight(&self, vms: &[Item]) -> f32 {
        vms.iter().map(|&vm| self.weights[vm] * self.sizes[vm]).sum()
    }
}
