//! Keeps the record of a run's gains short.

/// Traces of up to so many points are kept whole.
const SHORT: usize = 32;
/// In longer ones, a point stands for those up to this factor earlier.
const RESOLUTION: f64 = 1.1;

/// Drops points so that no value seems to come more than a tenth later than it did, and none sooner.
/// `points` are in the order of their `seconds`, and the last is kept.
pub(crate) fn thinned<T>(points: Vec<T>, seconds: impl Fn(&T) -> f64) -> Vec<T> {
    if points.len() <= SHORT {
        return points;
    }
    let mut kept = Vec::new();
    let mut horizon = f64::INFINITY;
    for point in points.into_iter().rev() {
        if seconds(&point) < horizon {
            horizon = seconds(&point) / RESOLUTION;
            kept.push(point);
        }
    }
    kept.reverse();
    kept
}

/// The best objective at one time of a run.
pub(super) struct TracePoint {
    pub seconds: f64,
    pub evaluations: Option<u64>,
    pub objective: f64,
}

/// Appends `point` if its objective is lower than the last one.
pub(super) fn push_if_better(trace: &mut Vec<TracePoint>, point: TracePoint) {
    if trace.last().is_none_or(|last| point.objective < last.objective) {
        trace.push(point);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thinned_trace_is_short_and_at_most_a_tenth_late() {
        let times: Vec<f64> = (1..=10_000).map(f64::from).collect();
        let kept = thinned(times.clone(), |&time| time);
        assert!(kept.len() < 100 && kept.last() == times.last());
        for time in times {
            assert!(*kept.iter().find(|&&later| later >= time).unwrap() <= time * 1.100_001);
        }
    }
}
