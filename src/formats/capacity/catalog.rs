//! The models of hosts that may be bought.

use std::path::Path;

use serde::Deserialize;

use super::cluster::Cluster;
use crate::io::json::{Body, parse};
use crate::io::{ReadError, Source};
use crate::problems::Invalid;
use crate::problems::placement::{Fleet, Host, Placement, lookup};

/// The most models in a catalogue.
const MAX_MODELS: usize = 256;

/// Hosts as an instance has them, each with a `cost`. A `count` limits how many a cluster may buy.
#[derive(Clone, Debug)]
pub struct Catalog {
    pub(super) hosts: Vec<Host>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CatalogFile {
    hosts: Vec<Host>,
}

impl Catalog {
    /// Validates the models in `hosts`.
    pub fn new(hosts: Vec<Host>) -> Result<Self, Invalid> {
        Invalid::unless_within(hosts.len(), MAX_MODELS, "models").map_err(|e| e.at("hosts"))?;
        if hosts.is_empty() {
            return Err(Invalid::new("the catalogue has no hosts", "list a model").at("hosts"));
        }
        let mut fleet = Fleet::default();
        for (index, Host { id, capacity, limit, cost, .. }) in hosts.iter().enumerate() {
            let missing = Invalid::new(format!("model `{id}` has no `cost`"), "give its price");
            cost.ok_or(missing)
                .and_then(|cost| Invalid::unless_quantity(cost).map_err(|e| e.at("cost")))
                .map_err(|e| e.at_entry("hosts", index))?;
            let host = Host::new(id, []);
            fleet.hosts.push(Host { capacity: capacity.clone(), limit: limit.clone(), ..host });
        }
        Placement::new(&fleet)?;
        Ok(Self { hosts })
    }

    /// Reads a JSON file with the key `hosts`.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        Self::read(&Source::open(path)?)
    }

    /// As [`open`](Self::open), from a text.
    pub fn read(source: &Source) -> Result<Self, ReadError> {
        let Body(CatalogFile { hosts }) = parse(source)?;
        Self::new(hosts).map_err(|invalid| source.invalid(invalid))
    }

    /// Refuses a model that omits a resource which every VM demands, as a misspelt name would.
    pub(super) fn require_resources(&self, whole: &Cluster) -> Result<(), Invalid> {
        let vms = &whole.fleet.vms;
        let names = vms.iter().take(1).flat_map(|vm| vm.demand.iter().map(|(name, _)| name));
        for name in names.filter(|name| vms.iter().all(|vm| lookup(&vm.demand, name).is_some())) {
            if let Some(model) = self.hosts.iter().find(|it| lookup(&it.capacity, name).is_none()) {
                return Err(Invalid::new(
                    format!(
                        "model `{}` of the catalogue has no `{name}`, which every VM demands",
                        model.id
                    ),
                    "add it to the model's `capacity`",
                ));
            }
        }
        Ok(())
    }
}
