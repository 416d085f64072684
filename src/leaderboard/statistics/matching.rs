//! How soon a built-in entrant matches the outside ones.

use super::instance::{Instance, time_to};
use super::numbers::sorted;
use crate::leaderboard::Matching;
use crate::math::median;

/// `None` for an outside entrant, or one that shares no instance with an outside answer.
pub(super) fn of(entrant: usize, instances: &[&Instance]) -> Option<Matching> {
    let races: Vec<_> = instances.iter().filter_map(|instance| race(entrant, instance)).collect();
    let soon = races.iter().map(|&(seconds, limit)| Some(usize::from(seconds <= limit? / 100.0)));
    (!races.is_empty()).then(|| Matching {
        entrant,
        seconds: sorted(races.iter().map(|&(seconds, _)| seconds)),
        within_hundredth: soon.sum(),
    })
}

/// The median seconds to the lowest mean objective of an outside entrant, and that one's limit.
fn race(entrant: usize, instance: &Instance) -> Option<(f64, Option<f64>)> {
    let own = instance.sample(entrant).filter(|sample| !sample.runs[0].outside)?;
    let outside = instance.samples.iter().filter(|sample| sample.runs[0].outside);
    let answers = outside.filter_map(|sample| Some((sample.mean?, sample.runs[0].time_limit)));
    let (goal, limit) = answers.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let mut times: Vec<_> = own.runs.iter().map(|run| time_to(run, goal)).collect();
    Some((median(&mut times), limit))
}
