//! Turns bounds on the model's costs into bounds on the objective.

use super::{cost, peak_share};
use crate::engine::{Bound, Meter, Problem};
use crate::problems::placement::{FleetObjective, Placement};

/// Where objectives have no common divisor, the difference that counts as a tie, as a share of the
/// dearest host.
const TIE_SHARE: f64 = 1e-7;
/// The tie-breaking fee under `balance`, whose searches compare moves among equal peak shares.
const BALANCE_FEE: f64 = 1e-6;

impl Placement {
    /// 1 if moves are part of the objective, and 0 if they only break ties.
    pub(crate) fn get_move_weight(&self) -> f64 {
        u8::from(self.objective.counts_moves()).into()
    }

    /// A cost for one move at which moving every VM costs less than any gain in the objective.
    pub(crate) fn compute_tie_breaking_fee(&self) -> f64 {
        if self.objective == FleetObjective::Balance {
            return BALANCE_FEE;
        }
        let max_cost = self.types.iter().map(|kind| kind.curve.peak()).fold(0.0, f64::max);
        let min_gain = cost::grain(self).unwrap_or(TIE_SHARE * max_cost.max(1.0));
        let min_gain = min_gain.min(self.soft_rules.get_min_penalty().unwrap_or(f64::INFINITY));
        min_gain / (2 * self.items() + 2) as f64
    }

    /// The bound on the objective, in watts, that follows from one of `watts` on the model's costs.
    /// They differ where the model charges for moves only to break ties.
    pub(crate) fn remove_tie_breaking_fees(&self, watts: f64) -> f64 {
        if self.objective.counts_moves() || self.migration.is_neutral() {
            return watts;
        }
        let max_move_count = self.migration.max_moves().min(self.items());
        let watts = (watts - self.migration.terms.overhead * max_move_count as f64).max(0.0);
        cost::grain(self).map_or(watts, |grain| (watts * (1.0 - 1e-9) / grain).ceil() * grain)
    }

    /// What can be proved about the objective, in watts, without the soft rules.
    pub(crate) fn bound_hard_objective(&self, meter: &mut Meter) -> Bound {
        match self.first_bound(meter) {
            Bound::AtLeast(_) if self.objective == FleetObjective::Balance => {
                Bound::AtLeast(peak_share::compute_bound(self, meter))
            }
            Bound::AtLeast(watts) => Bound::AtLeast(self.remove_tie_breaking_fees(watts)),
            other => other,
        }
    }

    /// What can be proved about the objective, in watts. A solution either pays the lowest penalty,
    /// or keeps every soft rule as if it were hard.
    pub(crate) fn bound_objective(&self, meter: &mut Meter) -> Bound {
        let Some(min_penalty) = self.soft_rules.get_min_penalty() else {
            return self.bound_hard_objective(meter);
        };
        let relaxed = meter.within(meter.left() / 2, |meter| self.bound_hard_objective(meter));
        let Bound::AtLeast(relaxed) = relaxed else { return relaxed };
        let hardened = match self.harden_rules().bound_hard_objective(meter) {
            Bound::Infeasible(_) => f64::INFINITY,
            bound => bound.value().unwrap_or(relaxed),
        };
        Bound::AtLeast(hardened.clamp(relaxed, relaxed + min_penalty))
    }
}
