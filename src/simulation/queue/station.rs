//! Servers behind one queue, as users describe them.

use schemars::JsonSchema;
use serde::Deserialize;

use super::checks::{self, MOST_MACHINES};
use crate::problems::whole::{optional_whole, whole};
use crate::problems::{Ids, Invalid};

/// The most waiting requests, and the most slots of all servers together.
const MOST_TOKENS: usize = 60_000;
/// EAVMM weighs every pair of servers after every event.
const MOST_MIGRATING: usize = 32;

/// A bounded queue in front of servers with VM slots. Every time is exponential.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Station {
    /// Requests a second.
    pub arrival_rate: f64,
    /// The most requests that wait, not counting those that run.
    #[serde(deserialize_with = "whole")]
    pub queue_capacity: usize,
    /// The servers.
    pub servers: Vec<Server>,
    /// A server is in normal mode when more than this share of its slots is busy.
    #[serde(default = "half")]
    pub threshold: f64,
    /// The share of a mode's power that a server draws with no slot busy.
    #[serde(default = "usual_idle_share")]
    pub idle_share: f64,
    /// How VMs fail. Without it they never do.
    #[serde(default)]
    pub failure: Option<Failure>,
    /// Whether running VMs move.
    #[serde(default)]
    pub migration: Migration,
    /// The joules that one migration takes.
    #[serde(default)]
    pub migration_joules: f64,
    /// The largest share of a server's slots that a migration may leave busy.
    #[serde(default = "one")]
    pub upper_threshold: f64,
}

/// A server, or several equal ones.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Server {
    /// Its name.
    pub id: String,
    /// Makes this entry stand for so many servers, `id-1` to `id-n`.
    #[serde(default, deserialize_with = "optional_whole")]
    pub count: Option<usize>,
    /// The VMs that it runs at once.
    #[serde(deserialize_with = "whole")]
    pub slots: usize,
    /// Its mode above the threshold.
    pub normal: Mode,
    /// Its mode up to the threshold. The default is the same as `normal`.
    #[serde(default)]
    pub leisure: Option<Mode>,
}

/// A DVFS level.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mode {
    /// The requests that each busy VM ends in a second.
    pub rate: f64,
    /// The server's watts with every slot busy.
    pub power: f64,
}

/// How VMs fail and recover.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Failure {
    /// The chance that a run ends with its VM broken and its request undone.
    pub probability: f64,
    /// Repairs a second, of each broken VM.
    pub repair_rate: f64,
    /// Returns to the queue a second, of each failed request.
    pub resubmission_rate: f64,
}

/// When running VMs move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Migration {
    /// Never.
    #[default]
    Off,
    /// From a server in normal mode to one in leisure mode, if finishing there takes less energy.
    Eavmm,
}

impl Migration {
    /// Its name in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Eavmm => "eavmm",
        }
    }
}

fn half() -> f64 {
    0.5
}

fn usual_idle_share() -> f64 {
    0.7
}

pub(super) fn one() -> f64 {
    1.0
}

impl Station {
    /// Validates the description, and names its servers.
    pub(super) fn check(&self) -> Result<Ids, Invalid> {
        checks::positive(self.arrival_rate).map_err(|e| e.at("arrival_rate"))?;
        Invalid::unless_within(self.queue_capacity, MOST_TOKENS, "places")
            .map_err(|e| e.at("queue_capacity"))?;
        checks::share(self.threshold).map_err(|e| e.at("threshold"))?;
        checks::share(self.idle_share).map_err(|e| e.at("idle_share"))?;
        checks::share(self.upper_threshold).map_err(|e| e.at("upper_threshold"))?;
        Invalid::unless_quantity(self.migration_joules).map_err(|e| e.at("migration_joules"))?;
        self.failure.iter().try_for_each(Failure::check).map_err(|e| e.at("failure"))?;

        let entries = self.servers.iter().map(|server| (server.id.as_str(), server.count));
        let ids = Ids::expand("servers", "server", MOST_MACHINES, entries)?;
        checks::some(ids.len(), "server").map_err(|e| e.at("servers"))?;
        for (index, server) in self.servers.iter().enumerate() {
            server.check().map_err(|e| e.at_entry("servers", index))?;
        }
        Invalid::unless_within(self.slots(), MOST_TOKENS, "slots").map_err(|e| e.at("servers"))?;
        if self.migration == Migration::Eavmm {
            Invalid::unless_within(ids.len(), MOST_MIGRATING, "servers under `eavmm`")
                .map_err(|e| e.at("servers"))?;
        }
        Ok(ids)
    }

    /// Every server, with counts expanded.
    pub(super) fn fleet(&self) -> impl Iterator<Item = &Server> {
        (self.servers.iter())
            .flat_map(|server| std::iter::repeat_n(server, server.count.unwrap_or(1)))
    }

    pub(super) fn failure_probability(&self) -> f64 {
        self.failure.map_or(0.0, |failure| failure.probability)
    }

    pub(super) fn slots(&self) -> usize {
        self.fleet().map(|server| server.slots).sum()
    }
}

impl Server {
    fn check(&self) -> Result<(), Invalid> {
        checks::some(self.slots, "slot")
            .and(Invalid::unless_within(self.slots, MOST_TOKENS, "slots"))
            .map_err(|e| e.at("slots"))?;
        self.normal.check().map_err(|e| e.at("normal"))?;
        self.leisure.iter().try_for_each(Mode::check).map_err(|e| e.at("leisure"))
    }
}

impl Mode {
    fn check(&self) -> Result<(), Invalid> {
        checks::positive(self.rate).map_err(|e| e.at("rate"))?;
        Invalid::unless_quantity(self.power).map_err(|e| e.at("power"))
    }
}

impl Failure {
    fn check(&self) -> Result<(), Invalid> {
        checks::share(self.probability).map_err(|e| e.at("probability"))?;
        checks::positive(self.repair_rate).map_err(|e| e.at("repair_rate"))?;
        checks::positive(self.resubmission_rate).map_err(|e| e.at("resubmission_rate"))
    }
}
