//! The files of workflow systems. A workflow is read as a workload without VMs, with notes on
//! the values that were corrected.

mod builder;
pub(crate) mod dax;
pub(crate) mod platform;
pub(crate) mod wfformat;
