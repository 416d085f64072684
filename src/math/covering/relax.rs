//! The relaxation in fractions of units, kept small however many kinds and needs there are.

use super::Covering;
use super::envelope::CORNERS;
use super::prices::{Prices, Proof};
use crate::engine::{Effort, Meter};
use crate::math::SharedSort;

/// The most kinds that a quick bound prices one by one, without and with a load to share.
const QUICK_WIDTHS: [usize; 2] = [256, 32];
/// The needs that enter the program in one round.
const NEEDS_PER_ROUND: usize = 4;
const ROUNDS: usize = 10;
/// The rounds that sort the kinds anew, when they are bundled.
const SORTING_ROUNDS: usize = 4;

pub(super) struct Relaxation {
    pub units: Vec<f64>,
    pub proof: Proof,
    prices: Prices,
}

impl Covering {
    /// A cost that no cover is below, found quickly. `None` if there is no cover.
    pub fn bound(&self, meter: &mut Meter) -> Option<f64> {
        self.is_feasible(&self.counts).then(|| match self.only_kind() {
            Some((_, bound)) => bound,
            None => self.round_up(self.relax_quickly(meter).proof.bound.max(0.0)),
        })
    }

    /// What each of these shares of the relaxation's prices proves, if there is a cover.
    pub fn proofs(&self, shares: &[f64], meter: &mut Meter) -> Vec<Proof> {
        let prices = self.relax_quickly(meter).prices;
        shares.iter().map(|&share| self.proof(&prices.scaled(share), &self.counts)).collect()
    }

    fn relax_quickly(&self, meter: &mut Meter) -> Relaxation {
        self.relax(&self.counts, QUICK_WIDTHS[self.periods.len().min(1)], &mut Vec::new(), meter)
    }

    /// Relaxes the covers within `counts`, with programs of at most `width` bundles. Needs join
    /// the `active` ones as they turn out to be unmet.
    pub(super) fn relax(
        &self,
        counts: &[[usize; 2]],
        width: usize,
        active: &mut Vec<usize>,
        meter: &mut Meter,
    ) -> Relaxation {
        let units = counts.iter().map(|count| count[0] as f64).collect();
        let prices = Prices::default();
        let mut best = Relaxation { units, proof: self.proof(&prices, counts), prices };
        let mut kinds: Vec<_> = (0..counts.len()).filter(|&kind| counts[kind][1] > 0).collect();
        let size = kinds.len().div_ceil(width).max(1);
        if active.is_empty() {
            active.extend(0..self.needs.len().min(NEEDS_PER_ROUND));
        }
        for round in 1..=ROUNDS {
            if size > 1 {
                let gain =
                    |kind: usize| best.proof.margins[kind] / self.costs[kind].peak()[1].max(1e-300);
                kinds.sort_by_scalar(|&index| gain(index));
            }
            let bundles: Vec<_> = kinds.chunks(size).collect();
            let Some((units, prices)) = self.solve_bundled(&bundles, counts, active) else { break };
            let (proof, unmet) = (self.proof(&prices, counts), self.unmet(&units, active));
            if proof.bound >= best.proof.bound {
                (best.proof, best.prices) = (proof, prices);
            }
            best.units = units;
            let free = counts.iter().filter(|count| count[0] < count[1]).count().min(width);
            let effort = self.effort(free, bundles.len(), active.len());
            let settled = unmet.is_empty() && (size == 1 || round >= SORTING_ROUNDS);
            if !meter.spend(effort) || settled {
                break;
            }
            active.extend(unmet);
        }
        best
    }

    /// The steps of one round, with so many `free` counts, `bundles` and `active` needs.
    fn effort(&self, free: usize, bundles: usize, active: usize) -> Effort {
        let corners: usize = self.costs.iter().map(|cost| cost.corners.len()).sum();
        let links = bundles * self.periods.len();
        let variables = free + links * (corners / self.costs.len().max(1)).min(CORNERS);
        let passes = corners * (4 + self.periods.len()) + self.costs.len() * self.needs.len() / 16;
        (1_000 + 16 * (active + links) * variables + passes) as Effort
    }

    /// The inactive needs that `units` fall furthest short of.
    fn unmet(&self, units: &[f64], active: &[usize]) -> Vec<usize> {
        let met = |index: usize| {
            let need = &self.needs[index];
            let given: f64 = need.supply.iter().zip(units).map(|(&s, n)| s as f64 * n).sum();
            (given / need.amount as f64, index)
        };
        let inactive = (0..self.needs.len()).filter(|index| !active.contains(index));
        let mut unmet: Vec<_> = inactive.map(met).filter(|(met, _)| *met < 1.0 - 1e-9).collect();
        unmet.sort_by_scalar(|entry| entry.0);
        unmet.into_iter().take(NEEDS_PER_ROUND).map(|(_, index)| index).collect()
    }
}
