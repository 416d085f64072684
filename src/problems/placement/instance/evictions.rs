//! The description of a fleet whose VMs are evicted and not migrated.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::problems::is_default;
use crate::problems::whole::whole;

/// The terms on which VMs are evicted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Evictions {
    /// Limits on the evictions of one wave.
    #[serde(skip_serializing_if = "is_default")]
    pub budgets: Vec<DisruptionBudget>,
}

/// A set of VMs of which one wave evicts only a few.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DisruptionBudget {
    /// What messages call it.
    pub name: String,
    /// The VMs that it covers.
    pub vms: Vec<String>,
    /// The most of them in one wave, 1 or more.
    #[serde(deserialize_with = "whole")]
    pub max: usize,
}
