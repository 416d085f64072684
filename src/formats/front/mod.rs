//! Pareto fronts: the objective against moves, or energy against makespan.

mod archive;
mod options;
mod sweep;
mod tradeoff;

use std::time::{Duration, Instant};

use serde::Serialize;

pub use options::FrontOptions;
use sweep::Sweep;
pub use tradeoff::Tradeoff;
pub(crate) use tradeoff::compute_reference;

use super::timeout::run_with_timeout;
use super::{Instance, Premises, RequestError, Solution, SolveSession};
use crate::analysis::Tariff;
use crate::engine::Settings;
use crate::io::VERSION;
use crate::math::pareto::{compute_hypervolume, find_knee};

const MIN_REFERENCE_TIMEOUT: Duration = Duration::from_millis(200);

/// Checked solutions of which none is better than another in both the trade-off and the objective.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Front {
    /// The version of this layout.
    pub format: u64,
    /// The problem that was solved.
    pub problem: &'static str,
    /// The first coordinate.
    pub tradeoff: Tradeoff,
    /// The unit of the second coordinate, the objective.
    pub unit: &'static str,
    /// The share of the box from the origin to `reference` that the points dominate.
    pub hypervolume: Option<f64>,
    /// No front of this instance has a larger hypervolume.
    pub hypervolume_bound: Option<f64>,
    /// The reference point. `None` if its baseline has no answer within a quarter of the time.
    pub reference: Option<[f64; 2]>,
    /// The index of the point farthest below the chord between the end points, if one is below it.
    pub knee: Option<usize>,
    /// The trade-off and the objective of each point.
    pub coordinates: Vec<[f64; 2]>,
    /// The work of all runs, in full scores.
    pub evaluations: u64,
    /// The scores that all runs computed from scratch.
    pub full_evaluations: u64,
    /// The deltas that all runs charged.
    pub incremental_evaluations: u64,
    /// The time taken.
    pub seconds: f64,
    /// Whether the sweep was cancelled.
    pub interrupted: bool,
    /// What the front rests on.
    #[serde(flatten)]
    pub premises: Premises,
    /// Why there is no point.
    pub reasons: Vec<String>,
    /// The solutions, by rising trade-off. Each records its limit in `what_if`, and its `bound`
    /// holds under that limit.
    pub points: Vec<Solution>,
}

/// Computes the front of a redistribution, a mapping or a workflow.
///
/// The budget of `settings` covers all points, and its `target` is ignored. The observer follows
/// one run after another, so its objective and bound start again with each. A cancelled sweep
/// returns the points so far.
///
/// ```
/// use wattpack::Budget;
/// use wattpack::formats::{FrontOptions, Instance, compute_front};
///
/// let instance = Instance::Redistribution(wattpack::problems::redistribution::generate(30, 1)?);
/// let options = FrontOptions { point_count: 3, ..FrontOptions::default() };
/// let front = compute_front(&instance, &options, &Budget::evaluations(20_000).into())?;
/// assert!(front.coordinates.is_sorted_by(|a, b| a[0] < b[0] && a[1] > b[1]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn compute_front(
    instance: &Instance,
    options: &FrontOptions,
    settings: &Settings,
) -> Result<Front, RequestError> {
    let about = instance.fleet().and_then(|fleet| fleet.about.clone());
    let premises = Premises { about, ..Premises::default() };
    sweep_limits(instance, &premises, Tariff::default(), options, settings)
}

impl SolveSession {
    /// As [`compute_front`], with this session's premises and tariff in each point.
    pub fn compute_front(
        &self,
        options: &FrontOptions,
        settings: &Settings,
    ) -> Result<Front, RequestError> {
        sweep_limits(&self.instance, &self.premises, self.tariff, options, settings)
    }
}

fn sweep_limits(
    instance: &Instance,
    premises: &Premises,
    tariff: Tariff,
    options: &FrontOptions,
    settings: &Settings,
) -> Result<Front, RequestError> {
    let started = Instant::now();
    options.validate()?;
    let mut sweep = Sweep::new(instance, premises, tariff, options, settings)?;
    let unit = sweep.session.model.objective_unit();
    let reference = options.reference.or_else(|| {
        let time_limit = settings.budget.time_limit();
        let timeout = time_limit.map_or(Duration::MAX, |time| MIN_REFERENCE_TIMEOUT.max(time / 4));
        run_with_timeout(timeout, &settings.cancel, |cancel| compute_reference(instance, &cancel))?
    });
    sweep.run()?;

    let mut archive = sweep.archive;
    archive.finish(options.point_count);
    let coordinates = archive.list_coordinates();
    let bound_corners = archive.list_bound_corners(sweep.min_tradeoff);
    let hypervolume = reference.map(|reference| compute_hypervolume(&coordinates, reference));
    // Rounding may put a bound that is met just below the hypervolume.
    let hypervolume_bound = (reference.zip(hypervolume))
        .map(|(reference, found)| compute_hypervolume(&bound_corners, reference).max(found));
    Ok(Front {
        format: VERSION,
        problem: instance.problem(),
        tradeoff: Tradeoff::of(instance)?,
        unit,
        hypervolume,
        hypervolume_bound,
        reference,
        knee: find_knee(&coordinates),
        evaluations: sweep.evaluations,
        full_evaluations: sweep.full_evaluations,
        incremental_evaluations: sweep.incremental_evaluations,
        seconds: started.elapsed().as_secs_f64(),
        interrupted: settings.cancel.is_cancelled(),
        premises: premises.clone(),
        reasons: if coordinates.is_empty() { sweep.reasons } else { Vec::new() },
        coordinates,
        points: archive.points.into_iter().map(|point| point.solution).collect(),
    })
}
