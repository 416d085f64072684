//! Initial hosts, migration costs and the move budget: what turns a placement into a
//! redistribution.

mod milp;
mod model;
mod parse;

pub(crate) use model::MigrationModel;
pub(super) use parse::{get_objective_per_watt, parse_migration_model, refuse_moving_keys};
