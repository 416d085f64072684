//! What the tests share.

#[cfg(feature = "cli")]
pub mod command;
#[cfg(all(feature = "cli", unix))]
pub mod mock_cluster;
pub mod runs;
pub mod sequences;
pub mod tiny;
pub mod tiny_mapping;
pub mod tiny_redistribution;
pub mod tiny_workflow;
