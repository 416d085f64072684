//! Makes the public benchmark sets from pinned commits of their repositories.

mod archive;
mod catalog;
mod converters;
mod git;
mod prepare;

pub use catalog::{Catalog, Dataset, Part};
pub use prepare::prepare_part;

/// File contents by path.
pub type Files = std::collections::BTreeMap<String, Vec<u8>>;
