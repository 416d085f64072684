//! Splits a large fleet into independent subproblems.

mod partition;
mod subproblem;
