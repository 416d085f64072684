//! The parameters of a descent, which depend on how many dimensions can bind on a host.

use crate::engine::Effort;

pub(super) struct Profile {
    /// The steps of one descent for each VM, after the selection of its candidates.
    pub effort_per_vm: Effort,
    pub min_moves_per_host: f64,
    /// The factors on the overload weight and on the slack weight at the start of a trial.
    pub initial_factors: [f32; 2],
    /// The minimum and the maximum of each of those factors.
    pub factor_ranges: [[f32; 2]; 2],
    /// The probability that a descent defers the penalty of a chain's source, which finds cycles.
    pub deferral_probability: f64,
    /// Whether a repair drops the deferral and decays the slack weights, to find room sooner.
    pub repairs_greedily: bool,
}

/// With one dimension, good assignments fill every host exactly, and cycles of moves connect them.
pub(super) const ONE_DIMENSION: Profile = Profile {
    effort_per_vm: 220,
    min_moves_per_host: 6.0,
    initial_factors: [0.3, 0.5],
    factor_ranges: [[1e-3, 1e4], [0.1, 4.0]],
    deferral_probability: 1.0,
    repairs_greedily: false,
};

/// With more, slack is unavoidable and feasibility takes more candidates.
pub(super) const MANY_DIMENSIONS: Profile = Profile {
    effort_per_vm: 700,
    min_moves_per_host: 16.0,
    initial_factors: [1.0, 1.0],
    factor_ranges: [[1e-3, 1e4], [0.5, 1.5]],
    deferral_probability: 0.5,
    repairs_greedily: true,
};
