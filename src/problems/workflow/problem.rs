//! A workflow as the engine's [`Problem`].

use super::pass::Pass;
use super::{Dispatch, Schedule, Workflow};
use crate::engine::{Bin, Bound, Effort, Item, Meter, Problem, Score, Verdict};

impl Problem for Workflow {
    type State<'a> = Dispatch<'a>;
    type Answer = Schedule;

    fn items(&self) -> usize {
        self.tasks.items()
    }

    fn bins(&self) -> usize {
        self.tasks.bins()
    }

    fn empty_state(&self) -> Dispatch<'_> {
        Dispatch::new(self)
    }

    fn evaluate(&self, assignment: &[Bin]) -> Score {
        self.score_by_rank(assignment, &mut Pass::new(self))
    }

    /// Each VM runs its tasks by falling upward rank, at full speed.
    fn finish(&self, assignment: &[Bin]) -> Option<Schedule> {
        let order = || &self.guide().order;
        self.tasks.is_complete(assignment).then(|| self.schedule_in(order(), assignment, |_| 0))
    }

    fn check(&self, schedule: &Schedule) -> Verdict {
        self.judge(schedule)
    }

    fn severity(&self, schedule: &Schedule) -> i64 {
        self.lateness(schedule.makespan())
    }

    fn lower_bound(&self, meter: &mut Meter) -> Bound {
        self.first_bound(meter)
    }

    // A price looks at the task alone, and not at those that wait for it.
    fn prices_show_violations(&self) -> bool {
        false
    }

    fn delta_effort(&self) -> Effort {
        self.pass_effort()
    }

    fn arrivals(&self) -> Vec<Item> {
        self.guide().order.clone()
    }

    fn batches(&self) -> Vec<Vec<Item>> {
        self.independent_runs()
    }

    fn size(&self, task: Item) -> f64 {
        -(self.guide().position[task] as f64)
    }
}
