//! The input and the output of a back end.

use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use crate::engine::Cancel;
use crate::math::linear::LinearModel;

/// The share of a bound that is given up for the back end's tolerances.
const TOLERANCE: f64 = 2e-7;
/// Tolerances are absolute, so an objective outside this range is scaled to the size below.
const USUAL_OBJECTIVES: std::ops::Range<f64> = 64.0..1e7;
const SCALED_OBJECTIVE: f64 = 1024.0;

/// What a back end is to do.
pub struct Job {
    /// The model to minimise.
    pub model: LinearModel,
    /// The objective of the model's start values, if they are feasible.
    pub ceiling: Option<f64>,
    /// How long it may take.
    pub time: Duration,
}

/// What a back end has found. One that fails just stops reporting.
#[derive(Clone, Debug, PartialEq)]
pub enum Report {
    /// The value of each variable in a solution.
    Solution(Vec<f64>),
    /// No solution of the model costs less.
    Bound(f64),
    /// The model has no solution.
    Infeasible,
}

/// A job as the back end's thread sees it.
pub(super) struct Task {
    pub job: Job,
    /// What the costs are multiplied by: a power of two.
    pub scale: f64,
    grain: Option<f64>,
    /// A bound that needs no tolerance: 0, unless some costs are negative.
    least: f64,
    started: Instant,
    reports: Sender<Report>,
    abandoned: Cancel,
}

fn compute_scale(job: &Job) -> f64 {
    let dearest = || job.model.variables.iter().map(|v| v.cost.abs()).fold(0.0, f64::max);
    let size = job.ceiling.unwrap_or_else(dearest);
    if !size.is_normal() || USUAL_OBJECTIVES.contains(&size) {
        return 1.0;
    }
    libm::exp2(libm::log2(SCALED_OBJECTIVE / size).ceil().min(1000.0))
}

impl Task {
    pub fn new(job: Job, reports: Sender<Report>, abandoned: Cancel) -> Self {
        Self {
            scale: compute_scale(&job),
            grain: job.model.grain(),
            least: job.model.variables.iter().map(|v| v.cost.min(0.0) * v.upper).sum(),
            job,
            started: Instant::now(),
            reports,
            abandoned,
        }
    }

    /// The time that is left, if any is and someone still listens.
    pub fn time_left(&self) -> Option<Duration> {
        let left = self.job.time.checked_sub(self.started.elapsed());
        left.filter(|_| !self.abandoned.is_cancelled())
    }

    pub fn report(&self, report: Report) {
        // Nobody listens once the run is over.
        let _ = self.reports.send(report);
    }

    /// Reports a bound on the scaled objective.
    pub fn report_bound(&self, scaled: f64) {
        let bound = (scaled - TOLERANCE * scaled.abs() - 1e-9) / self.scale;
        if bound.is_finite() {
            let bound = bound.max(self.least);
            self.report(Report::Bound(self.grain.map_or(bound, |g| (bound / g).ceil() * g)));
        }
    }
}
