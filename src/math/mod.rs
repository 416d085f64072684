//! The mathematics that bounds, solvers and reports share. It knows nothing of VMs.

pub(crate) mod balance;
mod clique;
pub(crate) mod covering;
mod inverse;
pub(crate) mod knapsack;
pub(crate) mod lbfgs;
pub mod linear;
mod numbers;
pub(crate) mod pareto;
mod simplex;
mod sorting;
mod student;

pub(crate) use clique::BitGraph;
pub(crate) use numbers::{median, round_number};
pub(crate) use simplex::Simplex;
pub(crate) use sorting::SharedSort;
pub(crate) use student::Student;

/// The share of a sum's magnitude that a bound gives up, to stay clear of its rounding errors.
pub const ROUNDING: f64 = 1e-10;

/// Scales shares to a sum of one.
pub(crate) fn normalise(shares: &mut [f64]) {
    let scale = 1.0 / shares.iter().sum::<f64>();
    shares.iter_mut().for_each(|share| *share *= scale);
}

/// The greatest common divisor of two numbers that are not negative.
pub fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
