//! Runs grouped by instance and entrant, in an order that owes nothing to the log's.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::numbers::{gap, is_level, mean, ranks};
use crate::leaderboard::{End, Run};
use crate::math::SharedSort;

/// All that was run on one instance.
pub(super) struct Instance<'a> {
    pub set: &'a str,
    pub name: &'a str,
    pub problem: &'a str,
    pub unit: &'a str,
    pub bound: Option<f64>,
    pub best_known: Option<f64>,
    /// By rising index of the entrant.
    pub samples: Vec<Sample<'a>>,
}

/// One entrant's runs on one instance, of which there is at least one.
pub(super) struct Sample<'a> {
    pub entrant: usize,
    pub runs: Vec<&'a Run>,
    pub failures: usize,
    pub mean: Option<f64>,
}

impl<'a> Instance<'a> {
    /// The instances by set and name, given the entrants' sorted names.
    pub fn all(runs: &'a [Run], entrants: &[&str]) -> Vec<Self> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for run in runs {
            let entrant = entrants.partition_point(|&name| name < run.entrant.as_str());
            groups.entry((&run.set, &run.instance)).or_default().push((entrant, run));
        }
        groups.into_iter().map(|((set, name), runs)| Self::new(set, name, runs)).collect()
    }

    fn new(set: &'a str, name: &'a str, mut runs: Vec<(usize, &'a Run)>) -> Self {
        runs.sort_by_composite(|&(entrant, run)| {
            (entrant, run.seed, objective(run).map(f64::to_bits), run.seconds.to_bits())
        });
        let all = || runs.iter().map(|&(_, run)| run);
        let bounds = all().flat_map(|run| [run.bound, run.known_bound]).filter_map(finite);
        let listed = all().filter_map(|run| finite(run.best_known)).reduce(f64::min);
        Self {
            set,
            name,
            problem: all().map(|run| run.problem.as_str()).max().unwrap_or_default(),
            unit: all().map(|run| run.unit.as_str()).max().unwrap_or_default(),
            bound: bounds.reduce(f64::max),
            best_known: listed.or_else(|| all().filter_map(objective).reduce(f64::min)),
            samples: runs.chunk_by(|a, b| a.0 == b.0).map(Sample::new).collect(),
        }
    }

    pub fn sample(&self, entrant: usize) -> Option<&Sample<'a>> {
        let place = self.samples.binary_search_by_key(&entrant, |sample| sample.entrant);
        place.ok().map(|place| &self.samples[place])
    }
}

impl<'a> Sample<'a> {
    fn new(runs: &[(usize, &'a Run)]) -> Self {
        let objectives = || runs.iter().filter_map(|(_, run)| objective(run));
        Self {
            entrant: runs[0].0,
            runs: runs.iter().map(|&(_, run)| run).collect(),
            failures: runs.len() - objectives().count(),
            mean: mean(objectives()),
        }
    }

    /// The objectives of the runs that have one.
    pub fn list_objectives(&self) -> impl Iterator<Item = f64> + Clone {
        self.runs.iter().filter_map(|run| objective(run))
    }

    /// Orders by the share of runs that failed.
    pub fn by_failures(&self, other: &Self) -> Ordering {
        (self.failures * other.runs.len()).cmp(&(other.failures * self.runs.len()))
    }

    /// Orders from best to worst.
    pub fn by_merit(&self, other: &Self) -> Ordering {
        let [own, others] = [self, other].map(|sample| sample.mean.unwrap_or(f64::INFINITY));
        self.by_failures(other).then(own.total_cmp(&others))
    }

    pub fn is_level(&self, other: &Self) -> bool {
        let means = self.mean.zip(other.mean);
        self.by_failures(other).is_eq() && means.is_none_or(|(a, b)| is_level(a, b))
    }

    /// Whether this has an answer, and the `best` sample is no better.
    pub fn wins(&self, best: &Self) -> bool {
        self.mean.is_some() && self.is_level(best)
    }

    pub fn gap_to(&self, reference: Option<f64>) -> Option<f64> {
        Some(gap(self.mean?, reference?))
    }
}

/// One entrant's result on one instance, among those of the entrants compared.
#[derive(Clone, Copy)]
pub(super) struct Placing<'a> {
    pub instance: &'a Instance<'a>,
    pub sample: &'a Sample<'a>,
    pub best: &'a Sample<'a>,
    pub rank: f64,
}

impl<'a> Placing<'a> {
    /// The placings of those of the sorted `entrants` that ran on `instance`, in the same order.
    pub fn all(instance: &'a Instance<'a>, entrants: &[usize]) -> Vec<Self> {
        let mut samples: Vec<_> = entrants.iter().filter_map(|&it| instance.sample(it)).collect();
        samples.sort_by_comparator(|a, b| a.by_merit(b));
        let ranked = samples.iter().zip(ranks(&samples, |a, b| a.is_level(b)));
        let mut placings: Vec<_> = ranked
            .map(|(sample, rank)| Self { instance, sample, best: samples[0], rank })
            .collect();
        placings.sort_by_scalar(|placing| placing.sample.entrant);
        placings
    }
}

fn finite(value: Option<f64>) -> Option<f64> {
    value.filter(|value| value.is_finite())
}

/// The run's objective, if it counts.
pub(super) fn objective(run: &Run) -> Option<f64> {
    finite(run.objective).filter(|_| matches!(run.end, End::Optimal | End::Feasible))
}

/// The seconds and the objective at each gain and at the end. A failed run has none, and no gain
/// counts for more than the checked answer.
pub(super) fn gains(run: &Run) -> impl Iterator<Item = [f64; 2]> {
    objective(run).into_iter().flat_map(|last| {
        let gains = run.trace.iter().copied().chain([[run.seconds, last]]);
        let gains = gains.filter(|[seconds, value]| seconds.is_finite() && value.is_finite());
        gains.map(move |[seconds, value]| [seconds, value.max(last)])
    })
}

/// As [`gains`], with evaluations for seconds. Points without a count are omitted.
pub(super) fn list_gains_by_evaluations(run: &Run) -> impl Iterator<Item = [f64; 2]> {
    // The back end of `ilp` counts no evaluations, so its gains would appear to cost nothing.
    let last = objective(run).filter(|_| !run.trace_evaluations.is_empty() && run.solver != "ilp");
    last.into_iter().flat_map(|last| {
        let values = run.trace.iter().map(|point| point[1]);
        let points =
            run.trace_evaluations.iter().copied().zip(values).chain([(run.evaluations, last)]);
        points.filter_map(move |(count, value)| {
            Some([count?.max(1) as f64, finite(Some(value))?.max(last)])
        })
    })
}

/// The seconds until the run held an answer as good as `goal`: infinite if it never did.
pub(super) fn time_to(run: &Run, goal: f64) -> f64 {
    let reached = gains(run).find(|&[_, value]| value <= goal || is_level(value, goal));
    reached.map_or(f64::INFINITY, |[seconds, _]| seconds)
}
