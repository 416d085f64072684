//! Deserialises with errors that keep their type.
//!
//! `serde_json` and `toml` turn every error of a `Deserialize` implementation into text. The
//! adapter here hands those implementations an error type of its own, so that the parser only
//! supplies the position.

mod adapter;
mod data_error;

pub(crate) use adapter::deserialize;
pub(crate) use data_error::DataError;
