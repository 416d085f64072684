//! Measures at given times, by uniformisation: a chain that moves at the ticks of a Poisson clock.

use rayon::prelude::*;

use super::NetError;
use super::chain::{Chain, distance};
use super::error::check_cancel;
use super::reachability::StateSpace;
use crate::engine::Cancel;
use crate::math::normalise;

/// This close to the steady state, further ticks are skipped: the distance never grows.
const SETTLED: f64 = 1e-10;

/// Poisson weights below this share of the greatest are dropped.
const NEGLIGIBLE: f64 = 1e-16;

/// The most ticks, and the most arcs followed in all of them.
const MAX_TICKS: usize = 5_000_000;
const MAX_ARCS: u64 = 50_000_000_000;

/// A chain is stiff if its fastest state is left this many times as fast as is usual in the long
/// run. Most ticks then move nothing, so one that needs many arcs gets only a few ticks to settle.
const STIFF: f64 = 100.0;
const STIFF_ARCS: f64 = 5e9;
const STIFF_TICKS: usize = 1_000;

/// Smaller shares become zero, so that states which are hardly reached yet cost nothing.
const TINY: f64 = 1e-22;

/// Every measure at each of the times, or nothing if they are out of reach. `limit` is the steady state.
pub(super) fn measures(
    space: &StateSpace,
    limit: &[f64],
    times: &[f64],
    cancel: &Cancel,
) -> Result<Vec<Vec<f64>>, NetError> {
    let Some(last) = times.iter().copied().reduce(f64::max) else { return Ok(Vec::new()) };
    let chain = &space.chain;
    // A clock a little faster than any state keeps the ticking chain from being periodic.
    let clock = 1.02 * chain.exits.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let needed = clock * last + reach(clock * last);
    let max_ticks = max_ticks(chain, limit, clock, needed);

    let (mut shares, mut next) = (vec![0.0; chain.states()], vec![0.0; chain.states()]);
    space.initial.iter().for_each(|&(state, probability)| shares[state] += probability);
    let steady = space.measures(limit);
    let (mut history, mut ticks) = (Vec::new(), 0);
    let (onward, mut live) = (onward(chain), 0);
    while ticks as f64 <= needed {
        check_cancel(cancel)?;
        if ticks % 16 == 0 && distance(&shares, limit) < SETTLED {
            break;
        }
        if ticks == max_ticks {
            return Ok(Vec::new());
        }
        let tick = |(state, next): (usize, &mut f64)| {
            let gain = chain.inflow(state, &shares) - shares[state] * chain.exits[state];
            let share = shares[state] + gain / clock;
            *next = if share < TINY { 0.0 } else { share };
        };
        live =
            shares.iter().rposition(|&share| share > 0.0).map_or(0, |last| onward[last]).max(live);
        let (reached, measures) = (&mut next[..live], || space.measures(&shares[..live]));
        if live < 20_000 {
            history.extend(measures());
            reached.iter_mut().enumerate().for_each(tick);
        } else {
            let advance = || reached.par_iter_mut().enumerate().with_min_len(4096).for_each(tick);
            history.extend(rayon::join(measures, advance).0);
        }
        std::mem::swap(&mut shares, &mut next);
        ticks += 1;
    }

    let count = steady.len();
    let at_time = |time: &f64| {
        let mean = (clock * time).min(f64::MAX);
        if mean - reach(mean) > ticks as f64 {
            return steady.clone();
        }
        let (first, weights) = poisson(mean);
        let mut sums = vec![0.0; count];
        for (tick, weight) in (first..).zip(weights) {
            let values = history.get(tick * count..(tick + 1) * count).unwrap_or(&steady);
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
        }
        sums
    };
    Ok(times.iter().map(at_time).collect())
}

fn max_ticks(chain: &Chain, limit: &[f64], clock: f64, needed: f64) -> usize {
    let most = (MAX_ARCS / chain.arcs().max(1) as u64).min(MAX_TICKS as u64) as usize;
    let usual: f64 = limit.iter().zip(&chain.exits).map(|(share, exit)| share * exit).sum();
    let is_long = needed > most as f64 || needed * chain.arcs() as f64 > STIFF_ARCS;
    if is_long && clock > STIFF * usual { most.min(STIFF_TICKS) } else { most }
}

/// For each state, how many of the first states hold all that it and those before it lead to.
fn onward(chain: &Chain) -> Vec<usize> {
    let mut ends: Vec<_> = (1..=chain.states()).collect();
    for state in 0..chain.states() {
        chain.arcs_into(state).for_each(|(source, _)| ends[source] = ends[source].max(state + 1));
    }
    (1..ends.len()).for_each(|state| ends[state] = ends[state].max(ends[state - 1]));
    ends
}

/// How far from its mean a Poisson count can fall, but for a chance below 1e-14.
fn reach(mean: f64) -> f64 {
    8.0 * mean.sqrt() + 16.0
}

/// The first count that matters, and the probabilities from there. They are built outwards from
/// the mode, so that none underflows.
fn poisson(mean: f64) -> (usize, Vec<f64>) {
    let mode = mean as usize;
    let outwards = |weight: &mut f64, ratio: f64| {
        *weight *= ratio;
        Some(*weight).filter(|&weight| weight > NEGLIGIBLE)
    };
    let below = (1..=mode).rev().map(|count| count as f64 / mean).scan(1.0, outwards);
    let mut weights: Vec<_> = below.collect();
    let first = mode - weights.len();
    weights.reverse();
    weights.push(1.0);
    weights.extend((mode + 1..).map(|count| mean / count as f64).scan(1.0, outwards));
    normalise(&mut weights);
    (first, weights)
}
