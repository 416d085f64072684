//! A valid answer in forms to act on: a table, and commands that move the VMs.

mod csv;
mod dialect;
mod entries;
mod kubectl;
mod maintenance;
mod powercli;
mod proxmox;
mod quoting;
mod script;
mod steps;

pub use csv::csv;
pub use maintenance::build_maintenance_script;
pub use script::{caution, commands};
pub(in crate::report) use steps::Names;
#[cfg(feature = "html")]
pub(in crate::report) use steps::Steps;
