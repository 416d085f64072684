//! What the heuristics that save energy share: the schedule of HEFT, and how late they may end.

use crate::engine::{Meter, Problem};
use crate::problems::mapping::Objective;
use crate::problems::workflow::{Schedule, Workflow};

/// The least energy within a limit on the makespan.
pub(super) struct Goal<'a> {
    pub problem: &'a Workflow,
    pub heft: Schedule,
    /// The deadline, which may be infinite. Under the objective `makespan`, that of HEFT.
    pub limit: f64,
}

impl<'a> Goal<'a> {
    pub fn new(problem: &'a Workflow, meter: &mut Meter) -> Self {
        meter.spend(problem.heft_effort(problem.bins()));
        let heft = problem.heft();
        let limit = match problem.objective() {
            Objective::Makespan => heft.makespan(),
            Objective::Energy => problem.latest_end(),
        };
        Self { problem, heft, limit }
    }

    pub fn is_met_by(&self, schedule: &Schedule) -> bool {
        schedule.makespan() <= self.limit
    }

    /// The seconds by which `schedule` passes the limit, and its energy.
    pub fn compute_score(&self, schedule: &Schedule) -> (f64, f64) {
        let usage = self.problem.usage(schedule);
        ((usage.makespan - self.limit).max(0.0), usage.busy_energy + usage.idle_energy)
    }
}
