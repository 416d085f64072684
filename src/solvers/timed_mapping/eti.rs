//! Energy-aware task integration (Zhang, Kang and Dong).

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use schemars::JsonSchema;
use serde::Deserialize;

use super::floor::Floor;
use crate::energy::{FULL, Share};
use crate::engine::{Bin, Context, Item, Meter, SolveError, Solver};
use crate::problems::timed_mapping::{Job, Schedule, TimedMapping};

/// Keeps VMs below a threshold of load, and sends a task to another cluster where that helps.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Eti {
    /// The utilisation, in percent, that a VM passes only if no other can take the task.
    #[schemars(range(min = 0, max = 100))]
    pub threshold: f64,
}

impl Default for Eti {
    fn default() -> Self {
        Self { threshold: 70.0 }
    }
}

impl Solver<TimedMapping> for Eti {
    fn is_one_pass(&self) -> bool {
        true
    }

    fn search(&self, context: &mut Context<TimedMapping>) -> Result<(), SolveError> {
        if let Some(schedule) = self.schedule(context.problem, &mut context.meter) {
            context.offer_answer(schedule);
        }
        Ok(())
    }
}

impl Eti {
    /// Serves the queue of each cluster in order. It finishes unless the run is cancelled.
    pub(super) fn schedule(&self, problem: &TimedMapping, meter: &mut Meter) -> Option<Schedule> {
        let (mut floor, mut freed, mut turn) = (Floor::new(problem), Vec::new(), 0usize);
        let mut queues = vec![VecDeque::<(usize, Item)>::new(); problem.sites().len()];
        let mut heads = BinaryHeap::new();
        while let Some(arrivals) = floor.advance(&mut freed) {
            for &task in arrivals {
                queues[problem.jobs()[task].home].push_back((turn, task));
                turn += 1;
            }
            heads.extend(queues.iter().filter_map(|queue| queue.front().copied().map(Reverse)));
            while let Some(Reverse((_, task))) = heads.pop() {
                meter.spend(4);
                let job = &problem.jobs()[task];
                let Some(vm) = self.choose(problem, &floor, job) else { continue };
                floor.start(task, vm);
                queues[job.home].pop_front();
                heads.extend(queues[job.home].front().copied().map(Reverse));
            }
            if meter.is_cancelled() {
                return None;
            }
        }
        Some(floor.schedule)
    }

    /// The paper's rule. Without a VM, the task waits.
    fn choose(&self, problem: &TimedMapping, floor: &Floor, job: &Job) -> Option<Bin> {
        let threshold = ((self.threshold * 100.0).round() as Share).min(FULL);
        let offer = |&site: &usize| {
            let vm = floor.emptiest(site, job.cpu, threshold)?;
            let watts = problem.power().idle() + problem.power().extra(floor.load(vm) + job.cpu);
            Some((watts * job.duration + problem.transfer(job, site)?, vm))
        };
        let abroad = || {
            let offers = problem.sites()[job.home].reach[1..].iter().filter_map(offer);
            offers.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, vm)| vm)
        };
        let at_home = floor.fullest(job.home, job.cpu, threshold);
        at_home.or_else(abroad).or_else(|| floor.emptiest(job.home, job.cpu, FULL))
    }
}
