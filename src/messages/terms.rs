//! The rows that explain the objective of a fleet, term by term and rule by rule.

use super::row::{RowList, Topic};
use crate::analysis::{FleetAnalysis, ObjectiveTerms, RulePenalty};
use crate::problems::placement::describe_violation;
use crate::problems::{Shown, counted, decimal};

const MAX_LISTED_PENALTIES: usize = 6;

pub(super) fn add_term_rows(list: &mut RowList, fleet: &FleetAnalysis) {
    let placement = fleet.placement;
    let terms = &fleet.terms;
    if let Some(peak) = terms.peak {
        let before = fleet.plan.as_ref().and_then(|plan| plan.peak_before);
        let before = before.map(|peak| format!("; the peak was {:.1}% before", 100.0 * peak.share));
        let host = placement.host_ids().name(peak.host);
        let dimension = &placement.columns()[peak.dimension];
        let text = format!("{host}, at {:.1}% of its limit of {dimension}", 100.0 * peak.share);
        list.add_row(Topic::Peak, text + &before.unwrap_or_default());
    }
    if placement.soft_rules.is_empty() {
        return;
    }
    let name = placement.get_objective().get_name();
    let [base, penalties] = [terms.base, terms.sum_penalties()].map(|it| format_amount(terms, it));
    list.add_row(Topic::Terms, format!("{name}: {base}; penalties: {penalties}"));
    let kept_count = placement.soft_rules.len() - terms.penalties.len();
    list.add_row(Topic::SoftRules, format!("{kept_count} of {} kept", placement.soft_rules.len()));
    for penalty in terms.penalties.iter().take(MAX_LISTED_PENALTIES) {
        let amount = format_amount(terms, penalty.amount);
        let count = counted(penalty.violation_count, "violation");
        let cause = describe_penalty(fleet, penalty);
        list.add_row(Topic::Penalty, format!("{amount} for {count}: {cause}"));
    }
    let omitted_count = terms.penalties.len().saturating_sub(MAX_LISTED_PENALTIES);
    if omitted_count > 0 {
        list.continue_row(format!("and {omitted_count} more, which the JSON and `--report` list"));
    }
}

/// A sentence on one violation of the rule.
pub(crate) fn describe_penalty(fleet: &FleetAnalysis, penalty: &RulePenalty) -> String {
    describe_violation(fleet.placement, penalty.constraint, &fleet.terms.assignment)
        .unwrap_or_else(|| penalty.constraint.name.clone())
}

fn format_amount(terms: &ObjectiveTerms, amount: f64) -> String {
    let rounded = if amount < 0.01 { decimal(amount) } else { (amount * 1e4).round() / 1e4 };
    terms.unit.format_amount(&Shown(rounded).to_string())
}
