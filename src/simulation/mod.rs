//! A fleet over time.

pub mod events;
pub mod petri;
#[doc(hidden)]
pub mod queue;
#[doc(hidden)]
pub mod replay;
