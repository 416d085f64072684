//! A timed mapping as the engine's [`Problem`].

use super::{Queues, Schedule, TimedMapping};
use crate::engine::{Bin, Bound, Effort, Item, Meter, Problem, Score, State, Verdict};

/// The fewest tasks in a batch.
const MIN_BATCH_SIZE: usize = 2048;

impl Problem for TimedMapping {
    type State<'a> = Queues<'a>;
    type Answer = Schedule;

    fn items(&self) -> usize {
        self.jobs.len()
    }

    fn bins(&self) -> usize {
        self.site_of.len()
    }

    fn empty_state(&self) -> Queues<'_> {
        Queues::new(self)
    }

    fn evaluate(&self, assignment: &[Bin]) -> Score {
        self.state_of(assignment).score()
    }

    fn finish(&self, assignment: &[Bin]) -> Option<Schedule> {
        self.is_complete(assignment).then(|| self.first_come_first_served(assignment))
    }

    fn check(&self, schedule: &Schedule) -> Verdict {
        self.judge(schedule)
    }

    fn lower_bound(&self, meter: &mut Meter) -> Bound {
        self.first_bound(meter)
    }

    fn delta_effort(&self) -> Effort {
        2 + 2 * (self.items() / self.bins().max(1)) as Effort
    }

    fn arrivals(&self) -> Vec<Item> {
        self.by_arrival.clone()
    }

    /// So many tasks in order of arrival, and all that come within a mean duration of the first.
    fn batches(&self) -> Vec<Vec<Item>> {
        let (mut rest, span) = (&self.by_arrival[..], self.mean_duration());
        let next = || {
            let until = self.jobs[*rest.first()?].arrival + span;
            let soon = rest.partition_point(|&task| self.jobs[task].arrival <= until);
            rest.split_off(..soon.max(MIN_BATCH_SIZE).min(rest.len())).map(<[_]>::to_vec)
        };
        std::iter::from_fn(next).collect()
    }

    /// The earliest goes first, so that a greedy solver only ever adds to the end of a queue.
    fn size(&self, task: Item) -> f64 {
        (self.items() - self.ranks[task]) as f64
    }
}
