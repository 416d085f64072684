//! Scheduling tasks that wait for each other's data, for the shortest makespan or the least energy.
//!
//! A [`Workload`](super::mapping::Workload) with edges describes the question, and
//! [`Workflow::new`] validates it. The answer is a timed [`Schedule`].

mod bound;
mod build;
mod census;
mod check;
mod flows;
mod generate;
mod graph;
mod guide;
mod linear;
mod list;
mod model;
mod pass;
mod problem;
mod rates;
mod relaxation;
mod schedule;
mod scoring;
mod state;
mod timeline;
mod transfer_bound;
mod work_bound;

pub(crate) use census::{Census, Suggestion};
pub use generate::{Recipe, Shape, generate};
pub(crate) use graph::{Graph, Link};
pub(crate) use list::Planner;
pub use model::Workflow;
pub(crate) use model::{Gear, VmType};
pub(crate) use relaxation::{Prices, Relaxation, Span};
pub(crate) use schedule::later;
pub use schedule::{Schedule, Slot};
pub(crate) use state::Dispatch;
pub(crate) use work_bound::WorkBound;
