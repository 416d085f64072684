//! The heuristic costs that rank the partial schedules of a beam search, in seconds of one VM.

use rand::RngExt;

use crate::engine::{Item, Problem, Random};
use crate::math::SharedSort;
use crate::problems::workflow::{Schedule, WorkBound, Workflow, later};

/// The weights of one run. No setting suits every workflow, so the search mutates them.
#[derive(Clone, Debug)]
pub(super) struct BeamParameters {
    /// The shares of the mean transfer time that count in priorities and in due times.
    priority_transfer_share: f64,
    due_transfer_share: f64,
    /// The cost of each second by which a task starts before its nominal start.
    priority_weight: f64,
    /// The cost of each second by which a path ends after the projected makespan.
    overrun_weight: f64,
    /// The cost of a second of delay, once a task is one mean task time past its due time.
    delay_weight: f64,
    /// Seconds that are added to each task in paths, so that it and its ancestors start earlier.
    margins: Vec<f64>,
}

impl BeamParameters {
    pub fn sample(problem: &Workflow, random: &mut Random) -> Self {
        let mut sample_log_uniform =
            |min: f64, max: f64| min * libm::pow(max / min, random.random());
        Self {
            priority_transfer_share: sample_log_uniform(0.6, 1.2),
            due_transfer_share: sample_log_uniform(0.65, 1.0),
            priority_weight: sample_log_uniform(0.001, 0.006),
            overrun_weight: sample_log_uniform(0.3, 4.0),
            delay_weight: sample_log_uniform(0.3, 3.0),
            margins: vec![0.0; problem.items()],
        }
    }

    /// New weights, with larger margins for the tasks of `schedule` that end after the mean VM.
    pub fn mutate(&self, problem: &Workflow, schedule: &Schedule, random: &mut Random) -> Self {
        let mut ends = vec![0.0; problem.bins()];
        for (&vm, slot) in schedule.vms.iter().zip(&schedule.slots) {
            ends[vm] = later(ends[vm], slot.end);
        }
        let mean_end = ends.iter().sum::<f64>() / ends.len() as f64;
        let mut mutant = Self::sample(problem, random);
        let step = random.random_range(0.0..0.5);
        for (task, slot) in schedule.slots.iter().enumerate() {
            mutant.margins[task] = self.margins[task] + step * later(slot.end - mean_end, 0.0);
        }
        mutant
    }
}

pub(super) struct BeamGuide {
    /// Each VM's share of the total speed.
    pub speed_shares: Vec<f64>,
    /// The work of each task, in seconds of the whole platform.
    pub works: Vec<f64>,
    /// When each task would start if the platform ran them one by one in priority order.
    pub nominal_starts: Vec<f64>,
    /// The latest start of each task that leaves time for its longest path with transfers.
    due_times: Vec<f64>,
    /// The latest end of each task that leaves time for its longest path without transfers.
    latest_ends: Vec<f64>,
    mean_seconds: f64,
    priority_weight: f64,
    overrun_weight: f64,
    /// The coefficient of the squared delay.
    delay_coefficient: f64,
}

impl BeamGuide {
    pub fn new(problem: &Workflow, work: &WorkBound, parameters: &BeamParameters) -> Self {
        let graph = problem.graph();
        let margins = &parameters.margins;
        let vms: Vec<_> = (0..problem.bins()).collect();
        let total_speed = work.get_total_speed();
        let works: Vec<_> = (0..problem.items()).map(|t| work.get_work(t) / total_speed).collect();
        let get_seconds = |task: Item| works[task] * vms.len() as f64;
        let per_gib = problem.mean_per_gib(&vms);

        let priority_per_gib = parameters.priority_transfer_share * per_gib;
        let ranks = graph.upward_ranks(|task| get_seconds(task) + margins[task], priority_per_gib);
        let mut order = graph.order().to_vec();
        order.sort_by_scalar(|&task| -ranks[task]);
        let mut nominal_starts = vec![0.0; order.len()];
        let mut ideal_makespan = 0.0;
        for task in order {
            nominal_starts[task] = ideal_makespan;
            ideal_makespan += works[task];
        }

        // Paths are scaled to fit the ideal makespan, so that no task is overdue at time 0.
        let due_per_gib = parameters.due_transfer_share * per_gib;
        let longest = graph.upward_ranks(get_seconds, due_per_gib).into_iter().fold(0.0, later);
        let scale = (ideal_makespan / longest).min(1.0);
        let paths =
            graph.upward_ranks(|t| scale * get_seconds(t) + margins[t], scale * due_per_gib);
        let tails = graph.upward_ranks(get_seconds, 0.0).into_iter().enumerate();
        let mean_seconds =
            (ideal_makespan * vms.len() as f64 / works.len() as f64).max(f64::MIN_POSITIVE);
        Self {
            speed_shares: vms.iter().map(|&vm| work.get_speed(vm) / total_speed).collect(),
            nominal_starts,
            due_times: paths.iter().map(|path| ideal_makespan - path).collect(),
            latest_ends: tails.map(|(t, path)| ideal_makespan - path + get_seconds(t)).collect(),
            works,
            mean_seconds,
            priority_weight: parameters.priority_weight,
            overrun_weight: parameters.overrun_weight,
            delay_coefficient: parameters.delay_weight / mean_seconds,
        }
    }

    #[inline]
    pub fn compute_priority_cost(&self, task: Item, now: f64) -> f64 {
        self.priority_weight * (self.nominal_starts[task] - now)
    }

    #[inline]
    pub fn compute_overrun_cost(&self, task: Item, end: f64) -> f64 {
        self.overrun_weight * later(end - self.latest_ends[task], 0.0)
    }

    /// Quadratic in the delay up to two mean task times, and linear from there.
    #[inline]
    pub fn compute_delay_cost(&self, task: Item, start: f64) -> f64 {
        let delay = later(start - self.due_times[task], 0.0);
        self.delay_coefficient * delay * delay.min(2.0 * self.mean_seconds)
    }
}
