//! The interface of a simulated system.

use super::{Calendar, SimulationError};

/// A system whose state changes only at events.
///
/// It is measured in two ways. *Levels*, such as a queue's length, hold from one event to the next
/// and are averaged over time. Anything else, such as each task's response time, is gathered in the
/// state and read by [`totals`](Self::totals) at the end.
pub trait Model: Sync {
    /// What changes during a replication.
    type State;
    /// What waits in the calendar.
    type Event;
    /// Why a replication can fail.
    type Error: From<SimulationError> + Send;

    /// How many levels there are.
    fn level_count(&self) -> usize;

    /// The state at time zero. Schedules the first events.
    fn start(&self, calendar: &mut Calendar<Self::Event>) -> Result<Self::State, Self::Error>;

    /// Applies an event, and schedules those that follow from it.
    fn handle(
        &self,
        state: &mut Self::State,
        event: Self::Event,
        calendar: &mut Calendar<Self::Event>,
    ) -> Result<(), Self::Error>;

    /// Writes the value of every level in a state.
    fn levels(&self, state: &Self::State, levels: &mut [f64]);

    /// The figures of a whole replication, which stopped at time `end`.
    fn totals(&self, _state: Self::State, _end: f64) -> Vec<f64> {
        Vec::new()
    }
}
