//! Fills in missing samples, so that a gap never makes a VM look idle.

use super::grid::select_percentile;
use super::series::Series;
use crate::problems::{counted, first_few};

/// The most ticks of a gap whose neighbours alone decide its value.
const MAX_SHORT_GAP_TICKS: usize = 3;
/// The percentile of a VM's samples that a longer gap takes at least.
const LONG_GAP_PERCENTILE: f64 = 95.0;
const MAX_NAMED_VMS: usize = 5;

/// Replaces each NaN in `series`, which have a measured sample each. Returns a note if there was one.
pub(super) fn fill_gaps(series: &mut [Series], tick_seconds: f64) -> Option<String> {
    let mut missing_count = 0;
    let mut max_gap_ticks = 0;
    let mut names = Vec::new();
    let total_count: usize = series.iter().map(|it| it.samples.len()).sum();
    for series in series.iter_mut().filter(|it| it.samples.iter().any(|it| it.is_nan())) {
        let mut measured: Vec<_> = series.iter_measured().collect();
        let floor = select_percentile(&mut measured, LONG_GAP_PERCENTILE).unwrap_or(0.0);
        let samples = &mut series.samples;
        let mut end = 0;
        while let Some(start) = (end..samples.len()).find(|&index| samples[index].is_nan()) {
            end = start + samples[start..].iter().take_while(|it| it.is_nan()).count();
            let neighbours = samples[..start].last().into_iter().chain(samples.get(end));
            let minimum = if end - start > MAX_SHORT_GAP_TICKS { floor } else { 0.0 };
            let value = neighbours.copied().fold(minimum, f64::max);
            samples[start..end].fill(value);
            missing_count += end - start;
            max_gap_ticks = max_gap_ticks.max(end - start);
        }
        names.push(series.name.as_str());
    }
    (missing_count > 0).then(|| {
        format!(
            "gaps are filled: {missing_count} of {}, for up to {} s, in {}; a gap takes the higher of \
            the samples beside it and, if it is over {MAX_SHORT_GAP_TICKS} ticks long, at least the \
            VM's {LONG_GAP_PERCENTILE}th percentile",
            counted(total_count, "sample"),
            (max_gap_ticks as f64 * tick_seconds).round(),
            first_few(names.into_iter(), MAX_NAMED_VMS)
        )
    })
}
