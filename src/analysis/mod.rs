//! What explains an answer, as numbers and enums: savings, tariffs, causes and chart data.
//!
//! An [`Analysis`] has no English. `messages` words it, and `formats` names its figures in files.

mod answer;
mod domain_loss;
mod fleet;
mod plan;
pub mod report_data;
mod snapshot;
mod tariff;
mod tasks;
mod terms;
mod unit;

pub use answer::Analysis;
pub(crate) use domain_loss::DomainLossAnalysis;
pub(crate) use fleet::FleetAnalysis;
pub(crate) use plan::PlanAnalysis;
pub(crate) use snapshot::FleetSnapshot;
pub use tariff::{Baseline, Tariff};
pub(crate) use tariff::{Reference, YearlyEstimate, YearlySaving};
pub(crate) use tasks::{TaskAnalysis, TimedTaskAnalysis};
pub(crate) use terms::{ObjectiveTerms, RulePenalty};
pub(crate) use unit::Unit;
