//! The Metropolis test of every annealing loop: a cost increase `d` is accepted with probability
//! about `exp(-d / temperature)`.

use rand::RngExt;

use crate::engine::{Random, Score};

/// A cost increase of this many temperatures can be rejected without a random draw.
pub(crate) const REJECTION_CUTOFF: f64 = 12.0;

/// Samples the largest cost increase to accept, so that a move can be pruned before its delta is
/// complete. The threshold is `-temperature * ln(u)` for a uniform `u`.
#[inline]
pub(crate) fn sample_acceptance_threshold(temperature: f64, random: &mut Random) -> f64 {
    // The bits of a float are a piecewise linear approximation of its base-2 logarithm.
    let negative_log2 =
        (1f32.to_bits() - random.random::<f32>().max(1e-7).to_bits()) as f64 / (1 << 23) as f64;
    temperature * std::f64::consts::LN_2 * negative_log2
}

/// Whether to apply a move of this `delta`. A higher violation is never accepted, nor is a higher
/// cost at `temperature` 0.
#[inline]
pub(crate) fn is_accepted(delta: Score, temperature: f64, random: &mut Random) -> bool {
    let increase = delta.cost as f64;
    delta <= Score::ZERO
        || delta.violation == 0
            && increase < REJECTION_CUTOFF * temperature
            && increase <= sample_acceptance_threshold(temperature, random)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    fn measure_acceptance_rate(violation: i64, cost: i64, temperature: f64) -> f64 {
        let mut random = Random::seed_from_u64(1);
        let delta = Score { violation, cost };
        (0..40_000).filter(|_| is_accepted(delta, temperature, &mut random)).count() as f64
            / 40_000.0
    }

    #[test]
    fn acceptance_rate_is_within_a_tenth_of_the_metropolis_probability() {
        for cost in [10, 50, 100, 200, 300] {
            let expected = libm::exp(-cost as f64 / 100.0);
            let actual = measure_acceptance_rate(0, cost, 100.0);
            assert!((actual / expected - 1.0).abs() < 0.1, "cost {cost}: {actual}");
        }
    }

    #[test]
    fn violation_decides_before_cost_at_any_temperature() {
        assert_eq!(measure_acceptance_rate(1, -100, f64::INFINITY), 0.0);
        assert_eq!(measure_acceptance_rate(-1, 100, 0.0), 1.0);
    }

    #[test]
    fn zero_temperature_rejects_and_infinite_temperature_accepts_a_cost_increase() {
        assert_eq!(measure_acceptance_rate(0, 0, 0.0), 1.0);
        assert_eq!(measure_acceptance_rate(0, 1, 0.0), 0.0);
        assert_eq!(measure_acceptance_rate(0, 1_000_000, f64::INFINITY), 1.0);
    }
}
