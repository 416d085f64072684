//! The rules of a glowworm swarm (Krishnanand and Ghose), whatever the worms stand for.

use rand::RngExt;

use crate::engine::Random;

/// The constants of a swarm.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Glow {
    /// ρ: the share of luciferin that fades in a round.
    pub decay: f64,
    /// γ: the luciferin gained for a benefit of 1.
    pub gain: f64,
    /// β: how far the radius moves for each neighbour too few or too many.
    pub adaptation: f64,
    /// The number of neighbours that a worm wants.
    pub neighbours: usize,
    /// The largest radius.
    pub sight: f64,
}

impl Glow {
    /// The luciferin that a worm starts with.
    pub const FIRST_LUCIFERIN: f64 = 5.0;
    /// The usual constants, with distances from 0 to 1.
    pub const USUAL: Self =
        Self { decay: 0.4, gain: 0.6, adaptation: 0.08, neighbours: 5, sight: 1.0 };

    /// The luciferin after a round with this `benefit`.
    pub fn luciferin(&self, luciferin: f64, benefit: f64) -> f64 {
        (1.0 - self.decay) * luciferin + self.gain * benefit
    }

    /// The radius after a round with so many `neighbours`.
    pub fn radius(&self, radius: f64, neighbours: usize) -> f64 {
        let missing = self.neighbours as f64 - neighbours as f64;
        (radius + self.adaptation * missing).max(0.0).min(self.sight)
    }
}

/// Declares a solver's parameters, with those of every [`Glow`] after its own.
macro_rules! swarm_parameters {
    ($(#[$doc:meta])* pub struct $name:ident { $($own:tt)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default)]
        pub struct $name {
            $($own)*
            /// The share of luciferin that fades in a round (rho).
            #[schemars(range(min = 0, max = 1))]
            pub decay: f64,
            /// The luciferin gained in a round for the greatest benefit (gamma).
            #[schemars(range(min = 0, max = 100))]
            pub gain: f64,
            /// How far the radius moves, from 0 to 1, for each neighbour too few or too many (beta).
            #[schemars(range(min = 0, max = 1))]
            pub adaptation: f64,
            /// The number of neighbours that a worm wants.
            #[schemars(range(min = 1, max = 1_000))]
            pub neighbours: usize,
        }
    };
}
pub(crate) use swarm_parameters;

/// One of the `choices`, with a probability in proportion to its weight.
pub(crate) fn roulette<T>(
    choices: impl Iterator<Item = (T, f64)> + Clone,
    random: &mut Random,
) -> Option<T> {
    let mut choices = choices.filter(|(_, weight)| *weight > 0.0);
    let mut left = random.random::<f64>() * choices.clone().map(|(_, weight)| weight).sum::<f64>();
    let mut chosen = None;
    while let Some((choice, weight)) = choices.next().filter(|_| left >= 0.0) {
        (chosen, left) = (Some(choice), left - weight);
    }
    chosen
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn luciferin_fades_and_gains() {
        assert!((Glow::USUAL.luciferin(5.0, 2.0) - 4.2).abs() < 1e-12);
    }

    #[test]
    fn the_radius_seeks_the_wanted_neighbours_within_its_limits() {
        assert!((Glow::USUAL.radius(0.5, 3) - 0.66).abs() < 1e-12);
        assert_eq!([Glow::USUAL.radius(0.9, 0), Glow::USUAL.radius(0.1, 20)], [1.0, 0.0]);
    }

    #[test]
    fn roulette_picks_in_proportion_to_weight() {
        let (mut random, mut counts) = (Random::seed_from_u64(1), [0; 3]);
        for _ in 0..4000 {
            counts[roulette([1.0, 0.0, 3.0].into_iter().enumerate(), &mut random).unwrap()] += 1;
        }
        assert!(counts[1] == 0 && (900..1100).contains(&counts[0]), "{counts:?}");
        assert_eq!(roulette([(0, 0.0)].into_iter(), &mut random), None);
    }
}
