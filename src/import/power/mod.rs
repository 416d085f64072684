//! Power curves for hosts, since no export has any.

mod estimate;
mod measured;

pub(super) use measured::CurveColumns;
pub use measured::Measured;
