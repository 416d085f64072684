//! The load of one VM over time, open to changes anywhere.

use crate::energy::{FULL, Share, StepTable};
use crate::engine::Item;
use crate::problems::timed_mapping::Job;

#[derive(Clone, Debug)]
pub(super) struct Timeline {
    /// Each moment at which the load changes, with the load from then on. The first is before 0.
    loads: Vec<(f64, Share)>,
    /// The tasks with their starts, in that order.
    pub tasks: Vec<(f64, Item)>,
}

impl Timeline {
    pub fn new() -> Self {
        Self { loads: vec![(-1.0, 0)], tasks: Vec::new() }
    }

    /// When the last task ends.
    pub fn end(&self) -> f64 {
        self.loads[self.loads.len() - 1].0.max(0.0)
    }

    /// Adds a task, and returns the joules that this adds.
    pub fn add(&mut self, task: Item, job: &Job, start: f64, power: &StepTable) -> f64 {
        self.tasks
            .insert(self.tasks.partition_point(|&other| other < (start, task)), (start, task));
        self.shift(start, start + job.duration, job.cpu as isize, power)
    }

    /// Takes a task out, and returns the change in joules.
    pub fn remove(&mut self, task: Item, job: &Job, start: f64, power: &StepTable) -> f64 {
        self.tasks.remove(self.tasks.partition_point(|&other| other < (start, task)));
        self.shift(start, start + job.duration, -(job.cpu as isize), power)
    }

    fn shift(&mut self, from: f64, until: f64, change: isize, power: &StepTable) -> f64 {
        let (first, last, mut joules) = (self.split(from), self.split(until), 0.0);
        for at in first..last {
            let (since, old) = self.loads[at];
            let new = old.saturating_add_signed(change);
            joules += (power.extra(new) - power.extra(old)) * (self.loads[at + 1].0 - since);
            self.loads[at].1 = new;
        }
        for at in [last, first] {
            if self.loads.get(at).is_some_and(|&(_, load)| load == self.loads[at - 1].1) {
                self.loads.remove(at);
            }
        }
        joules
    }

    /// The entry that holds at a moment.
    fn entry(&self, moment: f64) -> usize {
        self.loads.partition_point(|&(since, _)| since <= moment) - 1
    }

    /// The entry that begins at a moment, which is made if need be.
    fn split(&mut self, moment: f64) -> usize {
        let at = self.entry(moment);
        if self.loads[at].0 == moment {
            return at;
        }
        self.loads.insert(at + 1, (moment, self.loads[at].1));
        at + 1
    }

    /// Tells `visit` of each start from `earliest` to `latest` at which a task fits and begins or
    /// ends as the load changes, with the joules that it would add. Returns the entries read.
    pub fn openings(
        &self,
        job: &Job,
        [earliest, latest]: [f64; 2],
        power: &StepTable,
        mut visit: impl FnMut(f64, f64),
    ) -> usize {
        let (loads, mut read) = (&self.loads[self.entry(earliest)..], 0);
        let mut try_start = |start: f64, from: usize| {
            let (end, mut joules) = (start + job.duration, 0.0);
            for (at, &(since, load)) in loads.iter().enumerate().skip(from) {
                read += 1;
                if since >= end {
                    break;
                }
                if load + job.cpu > FULL {
                    return;
                }
                let until = loads.get(at + 1).map_or(end, |next| next.0.min(end));
                joules +=
                    (power.extra(load + job.cpu) - power.extra(load)) * (until - since.max(start));
            }
            visit(start, joules);
        };
        try_start(earliest, 0);
        let mut behind = 0;
        for (at, pair) in loads.windows(2).enumerate().take(MOST_CHANGES) {
            let ((_, before), (moment, after)) = (pair[0], pair[1]);
            let start = moment - job.duration;
            if start > latest {
                break;
            }
            if after < before && moment <= latest {
                try_start(moment, at + 1);
            }
            // Rounding must not carry the end past the change.
            let start = if start + job.duration > moment { start.next_down() } else { start };
            if start > earliest {
                behind += loads[behind + 1..].iter().take_while(|next| next.0 <= start).count();
                try_start(start, behind);
            }
        }
        read
    }
}

/// The most changes of load that one look for openings goes through.
const MOST_CHANGES: usize = 64;
