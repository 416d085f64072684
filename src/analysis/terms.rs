//! The objective of a fleet, term by term and rule by rule.

use super::Unit;
use crate::engine::{Bin, Problem};
use crate::math::SharedSort;
use crate::problems::placement::{Constraint, FleetObjective, Placement, count_violations};

/// All amounts are in `unit`.
pub(crate) struct ObjectiveTerms<'a> {
    pub unit: Unit<'static>,
    /// The objective without the penalties.
    pub base: f64,
    /// The soft rules that are violated, the dearest first.
    pub penalties: Vec<RulePenalty<'a>>,
    /// Under `balance`.
    pub peak: Option<Peak>,
    /// The assignment, if `penalties` need describing.
    pub assignment: Vec<Bin>,
}

pub(crate) struct RulePenalty<'a> {
    pub constraint: &'a Constraint,
    pub violation_count: usize,
    pub amount: f64,
}

/// The highest share of a limit in use.
#[derive(Clone, Copy)]
pub(crate) struct Peak {
    pub host: Bin,
    pub dimension: usize,
    pub share: f64,
}

impl<'a> ObjectiveTerms<'a> {
    /// A penalty of one watt adds `objective_per_watt` to the objective.
    pub(super) fn new(
        placement: &'a Placement,
        assignment: &[Bin],
        (unit, base): (Unit<'static>, f64),
        objective_per_watt: f64,
    ) -> Self {
        let penalties = placement.soft_rules.iter().map(|rule| {
            let violation_count = count_violations(placement, rule.constraint, assignment);
            let amount = rule.penalty * objective_per_watt * violation_count as f64;
            RulePenalty { constraint: rule.constraint, violation_count, amount }
        });
        let mut penalties: Vec<_> = penalties.filter(|it| it.violation_count > 0).collect();
        penalties.sort_by_scalar(|penalty| -penalty.amount);
        let assignment_copy = if penalties.is_empty() { Vec::new() } else { assignment.to_vec() };
        Self {
            unit,
            base,
            penalties,
            peak: find_peak(placement, assignment),
            assignment: assignment_copy,
        }
    }

    pub fn sum_penalties(&self) -> f64 {
        self.penalties.iter().fold(0.0, |sum, penalty| sum + penalty.amount)
    }
}

/// Under `balance`, the fullest host and its fullest dimension.
pub(super) fn find_peak(placement: &Placement, assignment: &[Bin]) -> Option<Peak> {
    if placement.get_objective() != FleetObjective::Balance {
        return None;
    }
    let (used, _) = placement.usage(assignment);
    let width = placement.columns().len();
    let cells = (0..placement.bins()).flat_map(|host| (0..width).map(move |it| (host, it)));
    let peaks = cells.map(|(host, dimension)| {
        let share_per_unit = placement.host_type(host).share_per_unit[dimension];
        Peak { host, dimension, share: used[host * width + dimension] as f64 * share_per_unit }
    });
    peaks.reduce(|highest, peak| if peak.share > highest.share { peak } else { highest })
}
