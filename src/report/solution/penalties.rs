//! The soft rules that an answer violates.

use maud::html;

use crate::analysis::FleetAnalysis;
use crate::messages::describe_penalty;
use crate::report::html::{Cell, Section, listing};
use crate::report::text::amount;

pub(super) fn create_section(fleet: &FleetAnalysis) -> Option<Section> {
    let terms = &fleet.terms;
    let rule_count = fleet.placement.soft_rules.len();
    let rows = terms.penalties.iter().map(|penalty| {
        vec![
            Cell::text(&describe_penalty(fleet, penalty)),
            Cell::whole(penalty.violation_count as f64),
            Cell::keyed(&amount(penalty.amount, terms.unit), penalty.amount),
        ]
    });
    let headers = ["Rule", "Violations", "Penalty"].map(String::from);
    let body = html! {
        p.note {
            (rule_count - terms.penalties.len()) " of " (rule_count) " kept. The objective is "
            (amount(terms.base, terms.unit)) ", plus penalties of "
            (amount(terms.sum_penalties(), terms.unit)) "."
        }
        @if !terms.penalties.is_empty() {
            (listing("Rule by rule", &headers, terms.penalties.len(), rows))
        }
    };
    (rule_count > 0).then(|| Section { title: "Soft rules".into(), body })
}
