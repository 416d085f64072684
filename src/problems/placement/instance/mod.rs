//! The description of a fleet, its validation, and the integer model that is built from it.

mod annotations;
mod build;
mod costs;
pub(super) mod evictions;
pub(super) mod fleet;
pub(crate) mod generator;
mod host_classes;
mod model;
pub(super) mod objective;
pub(super) mod peak_share;
pub(super) mod resources;
mod types;
mod validate;
mod variants;

pub(super) use annotations::Annotations;
pub(super) use costs::{Costs, HostRows, PackedSums, score_shape_on_type};
pub use model::Placement;
pub(crate) use types::{HostClass, HostType, Shape};
