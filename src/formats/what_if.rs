//! The record of other questions about an instance than the one in its file.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Deadline;
use crate::io::json::parse;
use crate::io::{ReadError, Source};
use crate::problems::is_default;
use crate::problems::mapping::{Objective, Vm};
use crate::problems::placement::FleetObjective;

/// The changes to an instance under which an answer is made. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WhatIf {
    /// Hosts that must end empty, besides those that the instance drains.
    #[serde(skip_serializing_if = "is_default")]
    pub drain: Vec<String>,
    /// The most moves, in place of the instance's limit.
    #[serde(skip_serializing_if = "is_default")]
    pub max_moves: Option<usize>,
    /// Whether the instance's `survive_host_loss` and `survive_domain_loss` are ignored.
    #[serde(skip_serializing_if = "is_default")]
    pub no_failover: bool,
    /// The deadline in seconds, in place of the instance's.
    #[serde(skip_serializing_if = "is_default")]
    pub deadline: Option<f64>,
    /// The objective, in place of the instance's.
    #[serde(skip_serializing_if = "is_default")]
    pub objective: Option<Objective>,
    /// The objective of a fleet, in place of the instance's.
    #[serde(skip_serializing_if = "is_default")]
    pub fleet_objective: Option<FleetObjective>,
    /// The horizon in seconds, in place of the instance's.
    #[serde(skip_serializing_if = "is_default")]
    pub horizon: Option<f64>,
    /// The VMs of a workflow, in place of the instance's.
    #[serde(skip_serializing_if = "is_default")]
    pub platform: Option<RecordedPlatform>,
}

/// A platform in full, so that a check does not need its file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordedPlatform {
    /// The name of that file, without its folder.
    pub file: String,
    /// Its VMs.
    pub vms: Vec<Vm>,
}

impl WhatIf {
    /// Those that a solution file was made under.
    pub fn recorded_in(solution: &Source) -> Result<Self, ReadError> {
        #[derive(Deserialize)]
        struct Record {
            what_if: Option<WhatIf>,
        }
        Ok(parse::<Record>(solution)?.what_if.unwrap_or_default())
    }
}

/// As the options that ask for them.
impl fmt::Display for WhatIf {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let drains = self.drain.iter().map(|host| format!("--drain {host}"));
        let others = [
            self.max_moves.map(|moves| format!("--max-moves {moves}")),
            self.no_failover.then(|| "--no-failover".to_owned()),
            self.platform.as_ref().map(|platform| format!("--platform {}", platform.file)),
            self.deadline.map(|seconds| format!("--deadline {}", Deadline::Seconds(seconds))),
            self.objective.map(|objective| format!("--objective {objective:?}").to_lowercase()),
            self.fleet_objective.map(|objective| format!("--objective {}", objective.get_name())),
            self.horizon.map(|seconds| format!("--horizon {}", Deadline::Seconds(seconds))),
        ];
        f.write_str(&drains.chain(others.into_iter().flatten()).collect::<Vec<_>>().join(" "))
    }
}
