//! How many units of each kind to open, so that they supply every need at the least cost.
//!
//! A linear solver only suggests prices. Every bound is computed from those prices here, and holds
//! whatever they are, so the solver's tolerances cannot make one false.

mod branch;
mod bundle;
mod envelope;
mod prices;
mod relax;

pub use envelope::Envelope;
pub use prices::Proof;

use super::{ROUNDING, gcd};

/// A covering problem in integers.
#[derive(Clone, Debug, Default)]
pub struct Covering {
    /// What one open unit of each kind costs, by the load that it carries.
    pub costs: Vec<Envelope>,
    /// The least and the most units of each kind.
    pub counts: Vec<[usize; 2]>,
    /// What the open units must supply, the most important first.
    pub needs: Vec<Need>,
    /// The load that the open units share in each period.
    pub periods: Vec<Period>,
    /// A number that every total cost is a multiple of, if there is one.
    pub grain: Option<f64>,
}

/// An amount that the open units must supply together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    amount: i64,
    supply: Vec<i64>,
}

/// A part of the time, with one load.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    /// Its share of the time. The shares add up to 1.
    pub share: f64,
    /// The load on all units together.
    pub load: f64,
}

impl Need {
    /// A need for `amount`, of which a unit of each kind gives its `supply`. It is tightened as far
    /// as whole units allow.
    pub fn new(amount: i64, supply: impl IntoIterator<Item = i64>) -> Self {
        let mut supply: Vec<_> = supply.into_iter().map(|supply| supply.min(amount)).collect();
        let divisor = supply.iter().copied().fold(0, gcd).max(1);
        supply.iter_mut().for_each(|supply| *supply /= divisor);
        Self { amount: (amount + divisor - 1) / divisor, supply }
    }

    /// The same need, where kind `i` supplies what kind `kinds[i]` does here.
    pub fn split_kinds(&self, kinds: &[usize]) -> Self {
        Self { amount: self.amount, supply: kinds.iter().map(|&kind| self.supply[kind]).collect() }
    }

    /// How much is missing with so many units of each kind.
    fn shortfall(&self, units: impl Iterator<Item = usize>) -> i128 {
        let given = self.supply.iter().zip(units).map(|(&s, n)| i128::from(s) * n as i128);
        i128::from(self.amount) - given.sum::<i128>()
    }

    /// The fewest units that can supply it, within `counts`.
    pub fn fewest_units(&self, counts: &[[usize; 2]]) -> usize {
        let mut kinds: Vec<_> = self.supply.iter().zip(counts).filter(|(s, _)| **s > 0).collect();
        kinds.sort_unstable();
        let (mut missing, mut units) = (self.amount as u128, 0);
        for (&supply, &[_, most]) in kinds.into_iter().rev() {
            let taken = missing.div_ceil(supply as u128).min(most as u128);
            missing = missing.saturating_sub(taken * supply as u128);
            units += taken as usize;
        }
        units
    }
}

impl Covering {
    /// Whether opening the most that `counts` allows supplies every need.
    fn is_feasible(&self, counts: &[[usize; 2]]) -> bool {
        self.needs.iter().all(|need| need.shortfall(counts.iter().map(|count| count[1])) <= 0)
    }

    /// The cost of so many units of each kind, with the load spread in the cheapest way.
    pub fn cost(&self, units: &[usize]) -> f64 {
        let open = self.costs.iter().zip(units).filter(|(_, n)| **n > 0);
        let pooled = Envelope::pooled(open.map(|(cost, &n)| (cost, n as f64)));
        match self.periods.as_slice() {
            [] => pooled.at(0.0),
            periods => periods.iter().map(|period| period.share * pooled.at(period.load)).sum(),
        }
    }

    /// Raises a bound to the next cost that can occur.
    pub fn round_up(&self, bound: f64) -> f64 {
        self.grain.map_or(bound, |grain| (bound / grain * (1.0 - 1e-12)).ceil() * grain)
    }

    /// The optimum when there is one kind. Its cost is convex in the number of units.
    fn only_kind(&self) -> Option<(Vec<usize>, f64)> {
        let &[[least, mut high]] = self.counts.as_slice() else { return None };
        let needed = self.needs.iter().map(|need| need.fewest_units(&self.counts));
        let mut low = needed.fold(least, usize::max);
        while low < high && !self.periods.is_empty() {
            let middle = low.midpoint(high);
            if self.cost(&[middle + 1]) < self.cost(&[middle]) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        Some((vec![low], self.round_up(self.cost(&[low]) * (1.0 - ROUNDING))))
    }
}
