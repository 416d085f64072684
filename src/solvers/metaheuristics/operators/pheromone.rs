//! Pheromone on pairs of an item and a bin, within max-min limits (Stützle and Hoos).

use smallvec::{SmallVec, smallvec};

use super::glow::roulette;
use crate::engine::{Bin, Item, Random};
use crate::solvers::common::insertion::{cheapest, sample_feasible_bin};

/// A trail below this level is dropped, and one within it of 1 is full.
const MIN_LEVEL: f64 = 0.01;

#[derive(Clone, Copy)]
struct Trail {
    bin: Bin,
    /// τ, at most 1.
    level: f64,
}

/// Only the pairs with a trail are stored, so memory does not grow with the bins.
pub(crate) struct Pheromone {
    trails: Vec<SmallVec<[Trail; 2]>>,
    alpha: f64,
    beta: f64,
    stray_count: f64,
}

impl Pheromone {
    /// Full trails along `assignment`. The lower limit lets about `stray_count` of an ant's items
    /// leave a full trail.
    pub fn new(assignment: &[Bin], alpha: f64, beta: f64, stray_count: f64) -> Self {
        let trails = assignment.iter().map(|&bin| smallvec![Trail { bin, level: 1.0 }]).collect();
        Self { trails, alpha, beta, stray_count }
    }

    /// Evaporates this `share` of every trail, and lays as much along `assignment`.
    pub fn update(&mut self, assignment: &[Bin], share: f64) {
        for (trails, &bin) in self.trails.iter_mut().zip(assignment) {
            if matches!(trails[..], [only] if only.bin == bin && only.level > 1.0 - MIN_LEVEL) {
                continue;
            }
            if trails.iter().all(|trail| trail.bin != bin) {
                trails.push(Trail { bin, level: 0.0 });
            }
            trails.retain(|trail| {
                trail.level += share * (f64::from(trail.bin == bin) - trail.level);
                trail.level >= MIN_LEVEL
            });
        }
    }

    /// A candidate bin, with a probability in proportion to τ^α η^β, for an ant that assigns
    /// `item_count` items. The candidates are the bins with a trail, the cheapest and a random one.
    /// The visibility η is 1 for the cheapest bin, and halves for one that is dearer by `unit`.
    pub fn choose(
        &self,
        item: Item,
        prices: &[f32],
        unit: f64,
        item_count: usize,
        random: &mut Random,
    ) -> Option<Bin> {
        let best = cheapest(prices)?;
        let min_attraction = (self.stray_count / item_count as f64).min(1.0);
        let mut candidates: SmallVec<[Trail; 8]> = self.trails[item].iter().copied().collect();
        for bin in [Some(best), sample_feasible_bin(prices, random)].into_iter().flatten() {
            if candidates.iter().all(|trail| trail.bin != bin) {
                candidates.push(Trail { bin, level: 0.0 });
            }
        }
        candidates.retain(|trail| prices[trail.bin].is_finite());
        let weigh = |&Trail { bin, level }: &Trail| {
            let excess = f64::from(prices[bin] - prices[best]) / unit;
            let attraction = libm::pow(level, self.alpha).max(min_attraction);
            (bin, attraction * libm::pow(1.0 + excess, -self.beta))
        };
        let weights: SmallVec<[_; 8]> = candidates.iter().map(weigh).collect();
        roulette(weights.iter().copied(), random).or(Some(best))
    }
}
