//! The options and results of the trace readers.

use super::TraceUnit;
use crate::simulation::replay::Traces;

/// What is known of the samples in a file. The rest is worked out from it.
#[derive(Clone, Copy, Debug, Default)]
pub struct TraceOptions {
    /// The time between samples. Given this, the time column of a wide table is not read.
    pub tick_seconds: Option<f64>,
    /// Whether they are percentages, fractions or cores.
    pub unit: Option<TraceUnit>,
}

/// Traces that were read from a file, and how.
#[derive(Clone, Debug)]
pub struct LoadedTraces {
    /// The traces, in the order of the fleet's VMs if there is a fleet.
    pub traces: Traces,
    /// The unit that the samples were read in.
    pub unit: TraceUnit,
    /// A note for each assumption, and for each row and column that was left out.
    pub notes: Vec<String>,
}
