//! Ranks feasible answers whose objectives are equal, or nearly so.

use std::cmp::Ordering;

/// Differences below this share of a value are rounding errors.
const ROUNDING: f64 = 1e-12;

/// Further criteria of one answer. The default has none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TieBreaker {
    /// In order of importance. Lower is better, and none is below 0.
    pub keys: Vec<f64>,
    /// The least difference that counts, in the objective and in each key.
    pub resolution: f64,
}

impl TieBreaker {
    /// Whether an answer with the same objective could rank higher.
    pub(super) fn can_improve(&self) -> bool {
        self.keys.iter().any(|&key| key > 0.0)
    }

    /// Whether an answer with these keys and `objective` beats one with `other` and
    /// `other_objective`. A higher objective never does.
    pub(super) fn beats(&self, objective: f64, other: &Self, other_objective: f64) -> bool {
        let gain = compare_values(objective, other_objective, 0.0);
        let keys = self.keys.iter().zip(&other.keys).map(|(&ours, &theirs)| (ours, theirs));
        let mut orders = [(objective, other_objective)]
            .into_iter()
            .chain(keys)
            .map(|(ours, theirs)| compare_values(ours, theirs, self.resolution));
        gain.is_le() && orders.find(|order| order.is_ne()).unwrap_or(gain).is_lt()
    }
}

fn compare_values(ours: f64, theirs: f64, resolution: f64) -> Ordering {
    let noise = ROUNDING * theirs.abs();
    let is_tie = (ours - theirs).abs() <= noise.max(resolution * (1.0 - 1e-9));
    if is_tie { Ordering::Equal } else { ours.total_cmp(&theirs) }
}
