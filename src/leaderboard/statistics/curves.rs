//! Convergence curves and performance profiles.

use super::instance::Placing;
use super::numbers::{gap, sorted};
use crate::leaderboard::{Curve, Run};
use crate::math::median;

/// The steps that a curve is thinned to.
const STEPS: usize = 48;

/// The earliest time shown, in seconds, since a logarithmic axis has no zero.
const EARLIEST: f64 = 1e-6;

/// The median gap to the bound, from when most runs have an answer until the last one ends.
/// `gains` gives a run's points, with seconds or evaluations as their time.
pub(super) fn convergence<'a, I: Iterator<Item = [f64; 2]>>(
    column: &[Placing<'a>],
    gains: impl Fn(&'a Run) -> I,
) -> Curve {
    let bounded = column.iter().filter_map(|it| Some((&it.sample.runs, it.instance.bound?)));
    let runs: Vec<_> =
        bounded.flat_map(|(runs, bound)| runs.iter().map(move |&run| (run, bound))).collect();
    let firsts = runs.iter().map(|(run, _)| gains(run).next().map_or(f64::INFINITY, |it| it[0]));
    let Some(&start) = sorted(firsts).get(runs.len() / 2).filter(|start| start.is_finite()) else {
        return Curve::new();
    };
    let ends = runs.iter().flat_map(|(run, _)| gains(run)).map(|[seconds, _]| seconds);
    let start = start.max(EARLIEST);
    let times = geometric(start, ends.fold(start, f64::max));

    // Each gain is filed under the first time that sees it, so that a trace is read only once.
    let mut news = vec![Vec::new(); times.len()];
    for (index, &(run, bound)) in runs.iter().enumerate() {
        let mut step = 0;
        gains(run).for_each(|[seconds, value]| {
            step += times[step..].iter().take_while(|&&time| time < seconds).count();
            news[step].push((index, gap(value, bound)));
        });
    }
    let mut gaps = vec![f64::INFINITY; runs.len()];
    let mut curve = Curve::new();
    for (step, (&time, news)) in times.iter().zip(news).enumerate() {
        news.iter().for_each(|&(index, gap)| gaps[index] = gaps[index].min(gap));
        let median = median(&mut gaps.clone());
        if step + 1 == times.len() || curve.last().is_none_or(|&[_, last]| median < last) {
            curve.push([time, median]);
        }
    }
    curve
}

/// Times from `start` to exactly `end`, evenly spaced on a logarithmic axis.
fn geometric(start: f64, end: f64) -> Vec<f64> {
    let times = (0..STEPS).map(|step| start * libm::pow(end / start, step as f64 / STEPS as f64));
    times.filter(|&time| time < end).chain([end]).collect()
}

/// The share of instances within each factor of the best entrant. Failing more often than it did
/// is within no factor.
pub(super) fn profile(column: &[Placing]) -> Curve {
    let reliable = column.iter().filter(|it| it.sample.by_failures(it.best).is_eq());
    let factors = sorted(reliable.filter_map(|it| Some(1.0 + it.sample.gap_to(it.best.mean)?)));
    let behind = &factors[factors.partition_point(|&factor| factor <= 1.0)..];
    let corners = behind.chunks(behind.len().div_ceil(STEPS).max(1)).flat_map(<[f64]>::last);
    let share = |factor| factors.partition_point(|&it| it <= factor) as f64 / column.len() as f64;
    let mut curve: Curve = [&1.0].into_iter().chain(corners).map(|&it| [it, share(it)]).collect();
    curve.dedup();
    curve
}
