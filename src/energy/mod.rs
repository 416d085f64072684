//! The formulas for power and energy, each once.

mod curve;
mod migration;
mod profile;
mod steps;

pub use curve::PowerCurve;
pub use migration::{transfer_energy, transfer_seconds};
pub use profile::power_over_time;
pub use steps::{FULL, Share, StepTable};

/// The energy of drawing `watts` for so many `seconds`.
pub fn watt_hours(watts: f64, seconds: f64) -> f64 {
    watts * seconds / 3600.0
}
