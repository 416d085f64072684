//! The solvers that know what tasks and VMs are.

mod auto;
mod elite;
mod exhaustive;
mod packing;
mod plan;
mod squeeze;

pub use auto::Auto;
