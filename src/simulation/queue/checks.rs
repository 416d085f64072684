//! What both kinds of model require of their numbers.

use crate::problems::Invalid;

/// The most servers or VMs, after counts are expanded.
pub(super) const MOST_MACHINES: usize = 1_000;

/// Refuses a rate or a time that is not positive, or so extreme that sums would lose it.
pub fn positive(value: f64) -> Result<(), Invalid> {
    match value {
        1e-9..=1e9 => Ok(()),
        ..=0.0 => Err(Invalid::new(format!("{value} is not positive"), "give more than 0")),
        _ => Err(Invalid::new(format!("{value:e} is out of range"), "give from 1e-9 to 1e9")),
    }
}

pub(super) fn share(value: f64) -> Result<(), Invalid> {
    match value {
        0.0..=1.0 => Ok(()),
        _ => Err(Invalid::new(format!("{value} is not from 0 to 1"), "give 0.2 for 20%")),
    }
}

pub(super) fn some(count: usize, thing: &str) -> Result<(), Invalid> {
    match count {
        0 => Err(Invalid::new(format!("there is no {thing}"), "give at least one")),
        _ => Ok(()),
    }
}
