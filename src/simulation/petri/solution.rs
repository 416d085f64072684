//! The result of solving a net.

use crate::simulation::events::Estimate;

/// The measures of a net, at the indices that [`Net::measure`](super::Net::measure) and [`Net::sum`](super::Net::sum) returned.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    /// Each measure in the long run.
    pub steady: Vec<Estimate>,
    /// For each time that was asked for, each measure then. It is empty if [`exact`](super::exact()) would take
    /// too long to reach them, which [`simulate_times`](super::simulate_times()) may still do.
    pub at_times: Vec<Vec<Estimate>>,
    /// What the method did.
    pub work: Work,
}

/// How a [`Solution`] was found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// By [`exact`](super::exact()).
    Exact {
        /// The reachable markings in which time passes.
        states: usize,
    },
    /// By [`simulate`](super::simulate()).
    Simulated,
}
