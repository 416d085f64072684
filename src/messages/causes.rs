//! Why a host stays on.

use super::phrases::format_duration;
use crate::problems::redistribution::{ActiveHostReason, Redistribution};

pub(crate) fn describe_cause(problem: &Redistribution, cause: ActiveHostReason) -> String {
    let placement = problem.placement();
    let noun = placement.get_vm_noun();
    match cause {
        ActiveHostReason::Budget => {
            format!("`--max-moves {}` is reached", problem.origins().max_moves())
        }
        ActiveHostReason::MinHosts => placement.describe_min_hosts(),
        ActiveHostReason::Failover => {
            let unit = placement.failure_domains().map_or("host", |domains| &domains.level.name);
            format!("failover needs the capacity to survive the loss of a {unit}")
        }
        ActiveHostReason::Dimension(dimension) => {
            format!("the others have too little {} free", placement.columns()[dimension])
        }
        ActiveHostReason::DimensionWithinRule { rule, dimension } => format!(
            "the other hosts that {} allows have too little {} free",
            placement.constraints()[rule].name,
            placement.columns()[dimension]
        ),
        ActiveHostReason::Rule(index) => {
            let rule = &placement.constraints()[index];
            placement.describe_immovable(rule).unwrap_or_else(|| match rule.restricts_hosts() {
                true if rule.binds_restarts => {
                    format!("{} allows the {noun}s no other host that is on", rule.name)
                }
                _ => format!("because of {}", rule.name),
            })
        }
        ActiveHostReason::Cost if placement.has_power() => format!(
            "moving the {noun}s would cost more than it saves in {} (`--horizon`)",
            format_duration(problem.origins().horizon)
        ),
        ActiveHostReason::Cost => "switching it off would save nothing".to_owned(),
        ActiveHostReason::Penalty => {
            format!("moving the {noun}s would add more in penalties than it saves")
        }
        ActiveHostReason::Scheduler => {
            "without it, the scheduler's own choices could leave a pod pending".to_owned()
        }
        ActiveHostReason::Alone => format!("no other host is left to take the {noun}s"),
        ActiveHostReason::AlwaysOn(reason_index) => {
            placement.describe_always_on(reason_index).to_owned()
        }
        ActiveHostReason::Nothing => "no cause found; a longer search may save more".to_owned(),
    }
}
