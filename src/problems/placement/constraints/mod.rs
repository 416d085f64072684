//! The constraints on where VMs go, with one file for each kind.
//!
//! A kind implements [`ConstraintKind`] and is a variant of [`Requirement`]. The rest of the crate
//! calls the trait's methods and names no kind, except for the independent check.

mod allowed_hosts;
mod apart;
mod avoid;
mod builder;
mod constraint;
mod counters;
mod kind;
mod level;
mod move_budget;
mod requirement;
mod resolver;
mod restriction;
mod row_builder;
mod set;
mod soft_counters;
mod soft_rules;
mod spread;
mod together;

pub(super) use builder::parse_constraints;
pub(crate) use constraint::Constraint;
pub(crate) use counters::ConstraintCounters;
pub(crate) use counters::RoleCounts;
pub(crate) use kind::ConstraintKind;
pub(super) use kind::HostMap;
pub(crate) use level::Level;
pub(super) use move_budget::MoveBudget;
pub use requirement::Requirement;
pub(crate) use resolver::parse_label_level;
pub(super) use row_builder::{Placing, RowBuilder};
pub(super) use set::ConstraintSet;
pub(crate) use soft_counters::SoftCounters;
pub(super) use soft_rules::SoftRules;
