//! Reads and writes JSON documents.

mod explain;
mod read;
mod write;

pub(crate) use explain::get_parser_message;
pub(crate) use read::{Body, Header, parse};
pub use write::write_json;
