//! Checks a solution from the instance alone, in the user's units.
//!
//! It states the meaning of each constraint kind again, so that it shares no fault with the search.

mod assignment;
mod failover;
mod rules;

pub(crate) use rules::{count_violations, describe_violation};
