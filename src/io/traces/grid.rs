//! Puts samples with uneven times on evenly spaced ticks.

use rayon::prelude::*;

use super::TraceOptions;
use super::series::{Clock, Grid, RawTraces, Series, TimedSeries};
use crate::math::SharedSort;
use crate::problems::{Invalid, counted, decimal};
use crate::simulation::replay::Traces;

/// The fraction of a tick by which a sample may be early or late and count as regular.
const MAX_JITTER: f64 = 0.1;
/// The share of a VM's samples that may repeat a time with another value. With more, the series
/// mixes several quantities.
const MAX_CONFLICT_SHARE: f64 = 0.25;
/// The share of the ticks that must have a sample. With less, a time is probably mistyped.
const MIN_COVERAGE: f64 = 0.02;

/// Moves each sample to the nearest tick, which takes the highest of its samples, or NaN if it has
/// none. The tick is that of `options`, or else the median of the series' own.
pub(super) fn resample(
    mut series: Vec<TimedSeries>,
    clock: Clock,
    options: TraceOptions,
    mut notes: Vec<String>,
) -> Result<RawTraces, Invalid> {
    let ticks: Vec<_> = series.par_iter_mut().map(sort_and_find_tick).collect();
    let ticks = ticks.into_iter().collect::<Result<Vec<_>, _>>()?;
    let own_tick = Some(decimal(find_median_step(&ticks))).filter(|&tick| tick > 0.0);
    let tick_seconds = options.tick_seconds.or(own_tick).unwrap_or(Traces::DEFAULT_TICK_SECONDS);
    let start_seconds =
        series.iter().filter_map(|it| Some(it.samples.first()?.0)).fold(f64::MAX, f64::min);
    let get_position = |seconds: f64| (seconds - start_seconds) / tick_seconds;
    let get_index = |seconds: f64| (get_position(seconds) + 0.5) as usize;
    let last_index = series.iter().filter_map(|it| Some(get_index(it.samples.last()?.0))).max();
    let tick_count = last_index.map_or(0, |index| index.saturating_add(1));
    Traces::within_limits(series.len(), tick_count).map_err(|invalid| {
        let cause = format!("{}, at {tick_count} ticks of {tick_seconds} s", invalid.cause);
        Invalid::new(
            cause,
            "check the first and last times, or export a shorter range or fewer VMs",
        )
    })?;
    let mut is_covered = vec![false; tick_count];
    let mut moved_count = 0;
    let mut merged_count = 0;
    let mut place_samples = |samples: Vec<(f64, f64)>| {
        let mut values = vec![f64::NAN; tick_count];
        for (seconds, value) in samples {
            let index = get_index(seconds);
            moved_count += usize::from((get_position(seconds) - index as f64).abs() > MAX_JITTER);
            merged_count += usize::from(!values[index].is_nan() && !value.is_nan());
            values[index] = values[index].max(value);
            is_covered[index] = true;
        }
        values
    };
    let series: Vec<Series> =
        series.into_iter().map(|series| series.map_samples(&mut place_samples)).collect();
    let covered_count = is_covered.iter().filter(|&&is_covered| is_covered).count();
    if (covered_count as f64) < MIN_COVERAGE * tick_count as f64 {
        let cause = format!(
            "only {covered_count} of the {tick_count} ticks of {tick_seconds} s from the first time to the last have a sample"
        );
        return Err(Invalid::new(cause, "correct the first or last time, or split the file"));
    }
    if moved_count > 0 {
        let moved = counted(moved_count, "sample");
        notes.push(format!(
            "times are uneven: {moved} moved to the nearest tick of {tick_seconds} s"
        ));
    }
    if merged_count > 0 {
        let merged = counted(merged_count, "sample");
        notes.push(format!("{merged} fell on the tick of another, which takes the higher value"));
    }
    let grid = Some(Grid { start_seconds, tick_seconds, clock });
    Ok(RawTraces { series, grid, unit: options.unit, notes })
}

/// Sorts `series` by time and returns its tick, or 0 if it has a single time.
fn sort_and_find_tick(series: &mut TimedSeries) -> Result<f64, Invalid> {
    let samples = &mut series.samples;
    if !samples.is_sorted_by_key(|&(seconds, _)| seconds) {
        samples.sort_by_scalar(|&(seconds, _)| seconds);
    }
    let conflicts =
        samples.windows(2).filter(|it| it[0].0 == it[1].0 && (it[0].1 - it[1].1).abs() > 0.0);
    let conflict_count = conflicts.count();
    if conflict_count as f64 > MAX_CONFLICT_SHARE * samples.len() as f64 {
        let cause = format!(
            "{conflict_count} of the {} samples of `{}` repeat a time with another value",
            samples.len(),
            series.name
        );
        let remedy = "give one series for each VM: in a table, with one metric and a column `vm`; \
            in a query, with `sum by` or `max by` the label that names the VM";
        return Err(Invalid::new(cause, remedy));
    }
    let steps: Vec<_> = samples.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
    Ok(find_tick(&steps).unwrap_or(0.0))
}

/// The mean of the `steps` that are near their median. `None` if none is positive.
pub(super) fn find_tick(steps: &[f64]) -> Option<f64> {
    let median = find_median_step(steps);
    let regular = steps.iter().filter(|&&step| is_regular(step, median));
    let count = regular.clone().count();
    (count > 0).then(|| regular.sum::<f64>() / count as f64)
}

pub(super) fn compute_steps(times: &[f64]) -> Vec<f64> {
    times.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// The lower median of the positive `steps`, or 0 if there is none.
pub(super) fn find_median_step(steps: &[f64]) -> f64 {
    let mut positive: Vec<_> = steps.iter().copied().filter(|&step| step > 0.0).collect();
    select_percentile(&mut positive, 50.0).unwrap_or(0.0)
}

/// The smallest of `values` that `percentile` percent of them do not exceed. Reorders them.
pub(crate) fn select_percentile(values: &mut [f64], percentile: f64) -> Option<f64> {
    let rank = (percentile * values.len() as f64 / 100.0).ceil() as usize;
    let index = rank.saturating_sub(1).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}

pub(super) fn is_regular(step: f64, median: f64) -> bool {
    step > 0.0 && (step - median).abs() <= MAX_JITTER * median
}
