//! The event loop, and its replications.

use rand::SeedableRng;

use super::{
    Calendar, Estimate, Estimates, Experiment, MAX_REPLICATIONS, Model, SimulationError,
    check_times,
};
use crate::engine::{Random, parallel};
use crate::math::SharedSort;

/// Runs the replications of an experiment side by side, each on a random stream of its own.
pub fn replicate<M: Model>(model: &M, experiment: &Experiment) -> Result<Estimates, M::Error> {
    let Experiment { replications, warm_up, horizon, .. } = *experiment;
    if !(2..=MAX_REPLICATIONS).contains(&replications) {
        return Err(SimulationError::Replications(replications).into());
    }
    check_times(experiment.times.iter().chain(&horizon).chain([&warm_up]))?;
    if let Some(horizon) = horizon.filter(|&horizon| horizon < warm_up) {
        return Err(SimulationError::WarmUp { warm_up, horizon }.into());
    }

    let mut random = Random::seed_from_u64(experiment.seed);
    let next_stream = |_| {
        random.jump();
        random.clone()
    };
    let streams: Vec<_> = (0..replications).map(next_stream).collect();
    let run = |index: usize| Replication::run(model, experiment, streams[index].clone());
    let runs = parallel::try_map_indices(replications, &run)?;

    let levels = model.level_count();
    let readings = Estimate::of_columns(&runs, |run| &run.readings);
    let at_time = |time| readings[time * levels..][..levels].to_vec();
    Ok(Estimates {
        averages: Estimate::of_columns(&runs, |run| &run.averages),
        at_times: (0..experiment.times.len()).map(at_time).collect(),
        totals: Estimate::of_columns(&runs, |run| &run.totals),
    })
}

/// What one run measured.
struct Replication {
    averages: Vec<f64>,
    /// The levels at each of the experiment's times, one time after another.
    readings: Vec<f64>,
    totals: Vec<f64>,
}

impl Replication {
    fn run<M: Model>(model: &M, experiment: &Experiment, random: Random) -> Result<Self, M::Error> {
        let Experiment { warm_up, horizon, ref times, max_events, .. } = *experiment;
        let count = model.level_count();
        let (mut levels, mut areas) = (vec![0.0; count], vec![0.0; count]);
        let mut readings = vec![0.0; count * times.len()];
        let mut unread: Vec<_> = (0..times.len()).collect();
        unread.sort_by_scalar(|&index| -times[index]);
        let last_time = horizon.map_or(f64::MAX, |end| times.iter().copied().fold(end, f64::max));

        let mut calendar = Calendar::new(random);
        let mut state = model.start(&mut calendar)?;
        let mut events = 0;
        loop {
            let (now, next) = (calendar.now(), calendar.next_time());
            let until = horizon.map_or(if next.is_finite() { next } else { now }, |h| h.min(next));
            let span = until - now.max(warm_up);
            let is_last = next > last_time;
            if span > 0.0 || is_last || unread.last().is_some_and(|&time| times[time] < next) {
                model.levels(&state, &mut levels);
            }
            if span > 0.0 {
                areas.iter_mut().zip(&levels).for_each(|(area, level)| *area += level * span);
            }
            while let Some(time) = unread.pop_if(|time| times[*time] < next) {
                readings[time * count..][..count].copy_from_slice(&levels);
            }
            if experiment.cancel.is_cancelled() {
                return Err(SimulationError::Cancelled.into());
            }
            let Some(event) = (!is_last).then(|| calendar.advance()).flatten() else { break };
            if events == max_events {
                return Err(SimulationError::TooManyEvents(max_events).into());
            }
            events += 1;
            model.handle(&mut state, event, &mut calendar)?;
        }

        let measured = horizon.unwrap_or(calendar.now()) - warm_up;
        if measured > 0.0 {
            levels = areas.iter().map(|area| area / measured).collect();
        }
        let totals = model.totals(state, horizon.map_or(calendar.now(), |_| last_time));
        Ok(Self { averages: levels, readings, totals })
    }
}
