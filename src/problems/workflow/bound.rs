//! What can be proved about every schedule at once. `auto` goes on to a [`Census`].

use super::{Census, Relaxation, WorkBound, Workflow};
use crate::engine::{Bound, Effort, Meter, Problem};
use crate::math::{ROUNDING, SharedSort};
use crate::problems::mapping::Objective;
use crate::problems::{Shown, decimal};

/// The work for each objective. A list scheduler should not have to wait for its bound.
const EFFORT: Effort = 40_000;
/// With more distinct bandwidths, transfers are not tested for integer times.
const MAX_BANDWIDTH_COUNT: usize = 16;

impl Workflow {
    pub(super) fn first_bound(&self, meter: &mut Meter) -> Bound {
        let fastest = match self.tasks.fastest_times() {
            Ok(fastest) => fastest,
            Err(reasons) => return Bound::Infeasible(reasons),
        };
        let path =
            self.graph.upward_ranks(|task| fastest[task], 0.0).into_iter().fold(0.0, f64::max);
        let transfer_bound = match meter.affords(8 * self.pass_effort()) {
            true => self.bound_by_transfers(&fastest),
            false => 0.0,
        };
        let mut relaxed = |objective| {
            let relaxation = Relaxation::new(self, objective);
            let iterations = (EFFORT / relaxation.effort()).clamp(2, 200) as usize;
            if self.items() == 0 {
                0.0
            } else {
                Census::new(&relaxation, iterations, meter).bound()
            }
        };
        let work_bound = WorkBound::new(self);
        let makespan = self.round_up_makespan(
            relaxed(Objective::Makespan)
                .max(path)
                .max(work_bound.bound_makespan())
                .max(transfer_bound),
        );
        if let Some(deadline) = self.deadline.filter(|_| makespan > self.latest_end()) {
            let cause = match path > self.latest_end() {
                true => {
                    format!("the critical path takes {} s on the fastest VMs", Shown(decimal(path)))
                }
                false => format!("the tasks need at least {makespan:.6} s on these VMs"),
            };
            let deadline = Shown(decimal(deadline));
            return Bound::Infeasible(vec![format!("{cause}, and the deadline is {deadline} s")]);
        }
        self.bound_of(match self.objective() {
            Objective::Makespan => makespan,
            Objective::Energy => relaxed(Objective::Energy).max(work_bound.bound_energy(makespan)),
        })
    }

    /// Raises a bound on the makespan to an integer, if all task and transfer times are integers.
    pub(crate) fn round_up_makespan(&self, bound: f64) -> f64 {
        let mut rates = self.per_gib.clone();
        rates.sort_by_scalar(|&rate| rate);
        rates.dedup();
        let mut links = (0..self.items()).flat_map(|task| self.graph.children(task));
        let has_integer_transfers = rates.len() <= MAX_BANDWIDTH_COUNT
            && links.all(|link| rates.iter().all(|rate| (link.data * rate).fract() == 0.0));
        match self.tasks.has_integer_times() && has_integer_transfers {
            true => bound.max((bound * (1.0 - ROUNDING)).ceil()),
            false => bound,
        }
    }

    /// The bound that the least possible cost, in seconds or joules, gives.
    pub(crate) fn bound_of(&self, cost: f64) -> Bound {
        if cost.is_finite() {
            Bound::AtLeast(self.objective_of(cost.max(0.0)))
        } else {
            Bound::Unknown
        }
    }
}
