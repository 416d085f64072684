//! Made-up traces that behave as measured ones do.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};

use super::Traces;
use crate::engine::Random;
use crate::problems::Invalid;

const TICKS_A_DAY: f64 = 86_400.0 / Traces::DEFAULT_TICK_SECONDS;

/// Whole percentages, five minutes apart from midnight. Most VMs are nearly idle and a few are
/// busy. Each has a daily rhythm, a slow drift, jitter and rare bursts.
pub fn generate(vms: usize, samples: usize, seed: u64) -> Result<Traces, Invalid> {
    Traces::within_limits(vms, samples)?;
    let mut random = Random::seed_from_u64(seed);
    let all = (1..=vms).map(|vm| (format!("vm-{vm}"), trace(samples, &mut random)));
    Traces::new(all.collect(), Traces::DEFAULT_TICK_SECONDS)
}

fn trace(samples: usize, random: &mut Random) -> Vec<f64> {
    let level = 0.02 + 0.45 * libm::pow(random.random(), 4.0);
    let (swing, peak) = (random.random_range(0.0..0.6), random.random_range(0.45..0.8));
    let (mut drift, mut burst) = (0.0, 0.0);
    let sample = |tick: usize| {
        drift = 0.95 * drift + random.random_range(-0.1..0.1);
        if random.random_bool(if burst > 0.0 { 0.35 } else { 0.015 }) {
            burst = if burst > 0.0 { 0.0 } else { random.random_range(0.1..0.8) };
        }
        let rhythm = swing * libm::cos(TAU * (tick as f64 / TICKS_A_DAY - peak));
        let share = level * (1.0 + rhythm + drift) * random.random_range(0.6..1.4) + burst;
        (100.0 * share).clamp(0.0, 100.0).round() / 100.0
    };
    (0..samples).map(sample).collect()
}
