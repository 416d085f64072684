//! The weights that steer a dispatcher.

use rand::RngExt;

use crate::engine::Random;

/// Watts here are shares of a full VM's, and seconds are mean durations.
#[derive(Clone, Copy, Debug)]
pub(super) struct Policy {
    /// The watts added to the price of a whole CPU, so that VMs are filled higher and sooner.
    pub eagerness: f64,
    /// The watts added for a class that has had none of its turn, so that no share is left over.
    pub fairness: f64,
    /// The watts added for a class whose next task has waited for all that it may.
    pub urgency: f64,
    /// How far back in its queue a task goes for each second of its duration.
    pub brevity: f64,
    /// How far back a task goes in another cluster, for each second of a VM that sending it costs.
    pub loyalty: f64,
    /// Tasks of more than so many seconds go to the front instead, so as not to hold up the end.
    pub long: f64,
}

impl Policy {
    /// Where the search begins: thrifty, brisk, and in haste.
    pub const FIRST: [Self; 3] = [
        Self {
            eagerness: 0.005,
            fairness: 0.2,
            urgency: 0.002,
            brevity: 0.05,
            loyalty: 100.0,
            long: 2.5,
        },
        Self {
            eagerness: 0.05,
            fairness: 0.2,
            urgency: 0.02,
            brevity: 0.5,
            loyalty: 100.0,
            long: 3.0,
        },
        Self {
            eagerness: 1.0,
            fairness: 0.02,
            urgency: 2.0,
            brevity: 0.005,
            loyalty: 1.0,
            long: 10.0,
        },
    ];

    /// A policy with some weights up to four times as large or as small.
    pub fn varied(mut self, random: &mut Random) -> Self {
        let Self { eagerness, fairness, urgency, brevity, loyalty, long } = &mut self;
        for weight in [eagerness, fairness, urgency, brevity, loyalty, long] {
            if random.random_ratio(3, 5) {
                *weight = (*weight * libm::exp2(random.random_range(-2.0..2.0))).clamp(1e-4, 1e4);
            }
        }
        self
    }
}
