//! The text formats of public benchmark sets.

pub(crate) mod etc;
mod fields;
pub(crate) mod vbp;
pub(crate) mod vmp;
