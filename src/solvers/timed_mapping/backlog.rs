//! The tasks that wait, by class of CPU share and by home.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::policy::Policy;
use crate::engine::Item;
use crate::problems::limits;
use crate::problems::timed_mapping::{Classes, TimedMapping};

/// Tasks by the bits of their place in line.
type Queue = BinaryHeap<Reverse<(u64, Item)>>;

pub(super) struct Backlog<'a> {
    problem: &'a TimedMapping,
    classes: &'a Classes,
    policy: Policy,
    /// The seconds above which a task goes to the front.
    long: f64,
    /// For each site and class, the tasks that have their home there.
    queues: Vec<Vec<Queue>>,
    /// For each site and class, how many tasks could run there.
    pub stock: Vec<Vec<usize>>,
    /// For each class, the share of its tasks so far that still wait.
    pub lags: Vec<f64>,
    /// For each class, the earliest arrival at the head of a queue. A long task counts as earlier.
    pub since: Vec<f64>,
    /// For each class and then for all, the seconds of tasks that wait, and that have arrived.
    seconds: Vec<[f64; 2]>,
}

impl<'a> Backlog<'a> {
    pub fn new(problem: &'a TimedMapping, classes: &'a Classes, policy: Policy) -> Self {
        let (sites, count) = (problem.sites().len(), classes.widths.len());
        Self {
            problem,
            classes,
            policy,
            long: policy.long * problem.mean_duration(),
            queues: vec![vec![BinaryHeap::new(); count]; sites],
            stock: vec![vec![0; count]; sites],
            lags: vec![0.0; count],
            since: vec![0.0; count],
            seconds: vec![[0.0; 2]; count + 1],
        }
    }

    /// The share of all tasks so far that still wait.
    pub fn lag(&self) -> f64 {
        let [waiting, arrived] = self.seconds[self.lags.len()];
        waiting / arrived
    }

    pub fn push(&mut self, task: Item) {
        let job = &self.problem.jobs()[task];
        let delay = if job.duration > self.long { -1.0 } else { self.policy.brevity };
        // Only the bits of numbers that are not negative order as the numbers do.
        let place = limits::SECONDS + job.arrival + delay * job.duration;
        self.queues[job.home][self.classes.of[task]].push(Reverse((place.to_bits(), task)));
        self.count(task, 1);
    }

    /// Takes the next task of a class that can run at a site.
    pub fn pop(&mut self, site: usize, class: usize) -> Option<Item> {
        let problem = self.problem;
        let toll = self.policy.loyalty / problem.power().peak().max(1e-9);
        let heads = problem.sites()[site].reach.iter().filter_map(|&home| {
            let &Reverse((place, task)) = self.queues[home][class].peek()?;
            let transfer = problem.transfer(&problem.jobs()[task], site)?;
            Some((f64::from_bits(place) + toll * transfer, home))
        });
        let (_, home) = heads.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let Reverse((_, task)) = self.queues[home][class].pop()?;
        self.count(task, -1);
        Some(task)
    }

    fn count(&mut self, task: Item, change: isize) {
        let (jobs, class) = (self.problem.jobs(), self.classes.of[task]);
        for &site in &self.problem.sites()[jobs[task].home].reach {
            self.stock[site][class] = self.stock[site][class].saturating_add_signed(change);
        }
        for row in [class, self.lags.len()] {
            self.seconds[row][0] += change as f64 * jobs[task].duration;
            self.seconds[row][1] += change.max(0) as f64 * jobs[task].duration;
        }
        self.lags[class] = self.seconds[class][0] / self.seconds[class][1];
        let heads = self.queues.iter().filter_map(|queues| queues[class].peek());
        let arrivals = heads.map(|&Reverse((place, task))| {
            jobs[task].arrival.min(f64::from_bits(place) - limits::SECONDS)
        });
        self.since[class] = arrivals.reduce(f64::min).unwrap_or(0.0);
    }
}
