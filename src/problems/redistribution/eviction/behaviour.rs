//! The ways in which a simulated scheduler chooses. Together they cover what Kubernetes does by
//! default, and its further criteria.

/// The order in which the replacements of one wave arrive.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ArrivalOrder {
    Planned,
    Random,
    HardestLast,
}

/// How a VM chooses among the hosts that admit it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum HostChoice {
    Any,
    LeastAllocated,
    /// The lowest penalty of the soft rules, and then the least allocated.
    Preferred,
}

#[derive(Clone, Copy)]
pub(super) struct Behaviour {
    /// The prediction adds no margin, and also keeps every rule at the end.
    pub is_prediction: bool,
    pub choice: HostChoice,
    pub order: ArrivalOrder,
    /// Whether a wave's VMs have all ended before the first replacement is scheduled.
    pub batches_departures: bool,
}

impl Behaviour {
    /// Scenario 0 is the prediction.
    pub fn from_scenario_index(index: usize) -> Self {
        use {ArrivalOrder::*, HostChoice::*};
        let (choice, order) = match index % 8 {
            0 if index == 0 => (Preferred, Planned),
            0 => (Preferred, Random),
            2 => (LeastAllocated, HardestLast),
            3 | 7 => (Any, HardestLast),
            4 => (Preferred, HardestLast),
            6 => (LeastAllocated, Random),
            _ => (Any, Random),
        };
        Self { is_prediction: index == 0, choice, order, batches_departures: index % 2 == 1 }
    }
}
