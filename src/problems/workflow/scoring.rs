//! Builds the [`Guide`] from the schedule of HEFT, and scores assignments in its order.

use super::Workflow;
use super::guide::{Guide, UNIT};
use super::pass::Pass;
use crate::engine::{Bin, Item, Problem, Score};

/// The most that a part of a score counts for, so that sums of them do not overflow.
const MAX_SCORE_TERM: f64 = (1u64 << 52) as f64;
/// The most tasks in a batch.
const MAX_BATCH_SIZE: usize = 64;

impl Workflow {
    pub(super) fn guide(&self) -> &Guide {
        self.guide.get_or_init(|| {
            let order = self.by_rank(&(0..self.bins()).collect::<Vec<_>>(), |_, _| 0);
            let mut position = vec![0; order.len()];
            order.iter().enumerate().for_each(|(at, &task)| position[task] = at);
            let heft = self.heft();
            let makespan = heft.makespan().max(f64::MIN_POSITIVE);
            let due = |end: f64| self.deadline.map_or(f64::INFINITY, |last| end / makespan * last);
            let due = heft.slots.iter().map(|slot| due(slot.end)).collect();
            let mut pass = Pass::new(self);
            pass.advance(self, &order, &heft.vms);
            let cost = Some(pass.cost(self)).filter(|&cost| cost > 0.0).unwrap_or(1.0);
            Guide { order, position, due, cost, rate: (cost / makespan).min(MAX_SCORE_TERM) }
        })
    }

    /// The score of the tasks that have a VM, with a `pass` that is right as far as it goes.
    pub(super) fn score_by_rank(&self, vms: &[Bin], pass: &mut Pass) -> Score {
        let guide = self.guide();
        pass.advance(self, &guide.order, vms);
        Score {
            // A task that takes no time on a forbidden VM must not pay as a way to be in time.
            violation: self.lateness(pass.makespan()) + pass.misfits * (Score::BREACH << 20),
            cost: (pass.cost(self) / guide.cost * UNIT).min(MAX_SCORE_TERM) as i64,
        }
    }

    /// The order, cut into runs of tasks that do not wait for each other (Sakellariou and Zhao 2004).
    pub(super) fn independent_runs(&self) -> Vec<Vec<Item>> {
        let Guide { order, position, .. } = self.guide();
        let (mut runs, mut first) = (Vec::new(), 0);
        for (at, &task) in order.iter().enumerate() {
            let waits = self.graph.parents(task).iter().any(|link| position[link.task] >= first);
            if waits || at - first == MAX_BATCH_SIZE {
                runs.push(order[first..at].to_vec());
                first = at;
            }
        }
        runs.push(order[first..].to_vec());
        runs
    }

    /// The violation of so long a makespan: one breach for each thousandth past the deadline.
    pub(super) fn lateness(&self, makespan: f64) -> i64 {
        let overrun = (makespan / self.latest_end() - 1.0) * 1e3 * Score::BREACH as f64;
        if makespan > self.latest_end() { 1 + overrun.min(MAX_SCORE_TERM) as i64 } else { 0 }
    }
}
