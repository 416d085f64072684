//! Converts bytes to descriptions and back. Nothing here applies a policy or runs a solver.

pub(crate) mod benchmarks;
mod error;
mod format;
pub(crate) mod json;
mod locate;
mod source;
pub mod table;
pub mod traces;
pub(crate) mod typed_errors;
pub(crate) mod workflows;
mod xml;

pub use error::{Position, ReadError};
pub use format::{Format, UnknownFormat};
pub(crate) use json::parse as parse_json;
pub use json::write_json;
pub use source::Source;
pub(crate) use source::read_within_limit;

/// The `format` of the files that this version writes, and the newest that it reads.
pub const VERSION: u64 = 1;

/// Bytes in a GiB.
pub(crate) const GIB: f64 = (1u64 << 30) as f64;
