//! What a fleet minimises.
//!
//! The model has one cost curve for each host and one cost for each move, in a unit that the code
//! calls watts. An objective only chooses their values, so solvers and bounds need no case for it.
//! `balance` is not a sum over hosts, and adds the term in [`peak_share`](super::peak_share).

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a [`Fleet`](super::fleet::Fleet) minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum FleetObjective {
    /// The watts of the hosts that are on or, for a running fleet, the Wh over the horizon with
    /// those of the moves.
    #[default]
    Power,
    /// The number of hosts that are on. Fewer moves break ties.
    Hosts,
    /// The sum of the `cost` of the hosts that are on. Fewer moves break ties.
    Cost,
    /// The highest share of a limit in use, over hosts, resources and time slots. Every undrained
    /// host is on.
    Balance,
    /// The number of moves that leaves a running fleet valid. Every undrained host is on.
    Migrations,
}

impl FleetObjective {
    /// The value of `objective` in a file.
    pub(crate) fn get_name(self) -> &'static str {
        match self {
            Self::Power => "power",
            Self::Hosts => "hosts",
            Self::Cost => "cost",
            Self::Balance => "balance",
            Self::Migrations => "migrations",
        }
    }

    /// Whether every undrained host counts as on.
    pub(crate) fn keeps_hosts_on(self) -> bool {
        matches!(self, Self::Balance | Self::Migrations)
    }

    /// Whether moves are part of its value. If not, their cost in the model only breaks ties.
    pub(crate) fn counts_moves(self) -> bool {
        matches!(self, Self::Power | Self::Migrations)
    }

    /// What a host with this `cost` adds for being on, unless its power curve applies.
    pub(super) fn get_flat_cost(self, cost: Option<f64>) -> Option<f64> {
        match self {
            Self::Power => None,
            Self::Hosts => Some(1.0),
            Self::Cost => cost,
            Self::Balance | Self::Migrations => Some(0.0),
        }
    }
}
