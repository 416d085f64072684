//! A Proxmox VE cluster, from the output of `pvesh` or the REST API.

mod details;
mod guest_config;
mod resources;
mod rules;
mod storage;

use std::path::PathBuf;

use super::Inventory;
use super::notes::join_names;
use crate::io::{ReadError, Source};
use crate::problems::placement::Hypervisor;
use details::Details;
use resources::Resources;

impl Inventory {
    /// The files that `paths` stand for. A directory stands for its `.json` and `.conf` files.
    pub fn proxmox_files(paths: &[PathBuf]) -> Vec<PathBuf> {
        details::list_files(paths)
    }

    /// Reads the answer to `/cluster/resources`, bare or wrapped in `data`. The `detail_sources`
    /// may have HA rules, guests' configurations and nodes' statuses.
    pub fn proxmox(source: &Source, detail_sources: &[Source]) -> Result<Self, ReadError> {
        let resources = Resources::parse(source)?;
        let details = Details::parse(detail_sources)?;
        let mut inventory = Self {
            file: source.name().to_owned(),
            hypervisor: Some(Hypervisor::Proxmox),
            needs_quorum: true,
            ..Self::default()
        };
        let node_index = resources.add_nodes(&details, &mut inventory)?;
        resources.add_guests(&node_index, &mut inventory)?;
        let storages = storage::read_storages(&resources, &node_index, &mut inventory);
        guest_config::apply_configs(&details, &storages, &mut inventory);
        rules::read_tags(&resources, &node_index, &mut inventory);
        rules::read_ha_rules(&details, &node_index, &mut inventory);
        let managed = resources.guests.iter().filter(|guest| guest.hastate.is_some());
        let managed = join_names(managed.filter_map(|guest| guest.vmid).map(|id| id.to_string()));
        if !managed.is_empty() && !details.has_ha_rules() {
            let source = "the output of `pvesh get /cluster/ha/rules`";
            inventory.unchecked.push(format!("the HA rules of {managed} (needs {source})"));
        }
        let subjects = ["bridges and VLANs", "replication jobs", "corosync weights and QDevices"];
        inventory.unchecked.extend(subjects.map(str::to_owned));
        Ok(inventory)
    }
}
