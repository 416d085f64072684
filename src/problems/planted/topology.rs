//! Racks, rows and zones, and the VMs that the planted solution has in each.

use rand::RngExt;

use super::packing::choose;
use crate::engine::{Bin, Item, Random};
use crate::problems::placement::{Fleet, list_members};

/// The indices in [`Topology::levels`]. Hosts lie in racks and racks in rows. Each rack lies in one
/// zone, and zones cut across rows.
pub(super) const HOST: usize = 0;
pub(super) const RACK: usize = 1;
pub(super) const ROW: usize = 2;
pub(super) const ZONE: usize = 3;

/// A partition of the hosts into domains.
pub(super) struct PlantedLevel {
    /// `None` for single hosts.
    pub label: Option<&'static str>,
    pub domain_of_vm: Vec<usize>,
    pub vms_by_domain: Vec<Vec<Item>>,
    pub hosts_by_domain: Vec<Vec<Bin>>,
    /// The domains that have an undrained host.
    pub undrained_domains: Vec<usize>,
}

pub(super) struct Topology {
    pub levels: [PlantedLevel; 4],
}

impl Topology {
    /// Gives each host of `fleet` its labels and its cluster.
    pub fn assign(fleet: &mut Fleet, assignment: &[Bin], random: &mut Random) -> Self {
        let rack_size = choose(&[2, 4, 8, 16], random).min(fleet.hosts.len().div_ceil(3).max(1));
        let row_size = rack_size * random.random_range(2..=5);
        let zone_count = random.random_range(2..=5);
        let list_domains =
            |host: Bin| [host, host / rack_size, host / row_size, host / rack_size % zone_count];
        let labels = [None, Some("rack"), Some("row"), Some("zone")];
        for (index, host) in fleet.hosts.iter_mut().enumerate() {
            let domains = list_domains(index);
            let name_domain = |(label, domain): (Option<&'static str>, usize)| {
                label.map(|label| (label, format!("{label}-{}", domain + 1)))
            };
            host.labels = labels.into_iter().zip(domains).filter_map(name_domain).collect();
            host.cluster = Some(format!("row-{}/rack-{}", domains[ROW] + 1, domains[RACK] + 1));
        }
        let levels = [HOST, RACK, ROW, ZONE].map(|level| {
            let domain_of = Vec::from_iter((0..fleet.hosts.len()).map(|h| list_domains(h)[level]));
            let hosts_by_domain = list_members(&domain_of);
            let domain_of_vm: Vec<_> = assignment.iter().map(|&host| domain_of[host]).collect();
            let mut vms_by_domain = list_members(&domain_of_vm);
            vms_by_domain.resize(hosts_by_domain.len(), Vec::new());
            let mut undrained_domains = Vec::from_iter(0..hosts_by_domain.len());
            undrained_domains
                .retain(|&domain| hosts_by_domain[domain].iter().any(|&h| !fleet.hosts[h].drain));
            let label = labels[level];
            PlantedLevel { label, domain_of_vm, vms_by_domain, hosts_by_domain, undrained_domains }
        });
        Self { levels }
    }
}

impl PlantedLevel {
    /// The VMs in the domain of `vm`, itself included.
    pub fn get_neighbours(&self, vm: Item) -> &[Item] {
        &self.vms_by_domain[self.domain_of_vm[vm]]
    }
}
