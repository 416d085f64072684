//! The solvers that know when tasks run.

mod allowance;
mod auto;
mod backlog;
mod dispatch;
mod eti;
mod floor;
mod policy;
mod reschedule;
mod timeline;

pub use auto::Auto;
pub use eti::Eti;
