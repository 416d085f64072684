//! Instance and solution files.
//!
//! [`load`] turns a file of any [`Format`] into a [`Model`], which can be solved by a solver's name
//! and can check anyone's answer. An [`Instance`] is the step between: what the file says, not yet
//! validated, and ready to be written as native JSON. [`Adjustments`] change it there.
//!
//! A new problem implements [`Documented`] and takes a line in the list of [`Instance`].

mod adjustments;
mod apply;
mod audit;
mod breakdown;
mod by_id;
pub mod capacity;
mod copies;
mod deadline;
mod documented;
mod drain;
mod encoding;
mod front;
mod instance;
mod maintenance;
mod mapping;
mod model;
mod placement;
mod platform;
mod queue;
mod redistribution;
mod request_error;
mod restore;
mod session;
mod solution;
mod timed_mapping;
mod timeout;
mod what_if;
mod workflow;

#[doc(hidden)]
pub use adjustments::Adjustments;
pub use adjustments::load;
pub use apply::{Applied, ApplyError, HostChange, apply_solution};
pub use by_id::ById;
#[doc(hidden)]
pub use deadline::Deadline;
pub use documented::Documented;
#[doc(hidden)]
pub use encoding::{Encoding, Fitness};
pub(crate) use front::compute_reference;
pub use front::{Front, FrontOptions, Tradeoff, compute_front};
pub use instance::Instance;
pub use maintenance::{
    Batch, BatchFailover, Maintenance, MaintenanceOptions, SkippedHost, plan_maintenance,
};
#[doc(hidden)]
pub use model::Listing;
pub use model::Model;
#[doc(hidden)]
pub use platform::Platform;
#[doc(hidden)]
pub use queue::{queue_model_schema, read_queue_model};
pub use request_error::RequestError;
#[doc(hidden)]
pub use session::{SessionResult, SolveSession};
pub use solution::{Answer, Audit, Breakdown, Premises, Run, Solution, Transfer, gap};
pub use what_if::{RecordedPlatform, WhatIf};

#[doc(inline)]
pub use crate::io::{Format, Position, ReadError, Source, UnknownFormat, VERSION};
pub use crate::solvers::RunError;
