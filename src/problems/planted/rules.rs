//! Draws rules and packages that the planted solution keeps.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;

use super::packing::choose;
use super::topology::{HOST, PlantedLevel, RACK, ROW, Topology, ZONE};
use crate::engine::{Bin, Item, Random};
use crate::problems::placement::{Fleet, Rule, RuleKind};

/// The most hosts that one rule draws, so that the size of a file is linear in the number of VMs.
const MAX_LISTED_HOSTS: usize = 200;
/// A `spread` rule over more domains leaves some of them empty.
const MAX_COVERED_DOMAINS: usize = 32;

/// Adds rules, packages and `min_hosts` to `fleet`.
pub(super) fn add_rules(fleet: &mut Fleet, topology: &Topology, random: &mut Random) {
    let vm_count = fleet.vms.len();
    let mut sampler = RuleSampler { fleet, topology, random, last_tied_vm: None };
    let mut rules = Vec::new();
    // The most rules of each kind for one VM.
    let densities = [
        (RuleKind::Apart, 0.3),
        (RuleKind::Together, 0.2),
        (RuleKind::Only, 0.15),
        (RuleKind::Never, 0.1),
        (RuleKind::Avoid, 0.15),
        (RuleKind::Spread, 0.03),
    ];
    for (kind, max_density) in densities {
        let density = max_density * choose(&[0.0, 0.1, 0.3, 0.6, 1.0], sampler.random);
        for _ in 0..f64::ceil(density * vm_count as f64) as usize {
            rules.push(sampler.sample_rule(kind));
        }
    }
    fleet.rules = rules;
    add_packages(fleet, topology, random);
    if random.random_bool(0.2) {
        fleet.min_hosts = random.random_range(0..=topology.levels[HOST].undrained_domains.len());
    }
}

struct RuleSampler<'a> {
    fleet: &'a Fleet,
    topology: &'a Topology,
    random: &'a mut Random,
    /// A VM of the last `together` rule, from which the next may continue a chain.
    last_tied_vm: Option<Item>,
}

impl RuleSampler<'_> {
    fn sample_rule(&mut self, kind: RuleKind) -> Rule {
        let level_index = choose(&[HOST, HOST, HOST, RACK, RACK, ROW, ZONE], self.random);
        let level = &self.topology.levels[level_index];
        let rule = match kind {
            RuleKind::Only | RuleKind::Never => return self.sample_host_rule(kind),
            RuleKind::Apart => self.sample_apart(level),
            RuleKind::Together => self.sample_together(level),
            RuleKind::Avoid => self.sample_avoid(level),
            RuleKind::Spread => self.sample_spread(level),
        };
        Rule { level: level.label.map(str::to_owned), ..rule }
    }

    fn sample_apart(&mut self, level: &PlantedLevel) -> Rule {
        let max = choose(&[1, 1, 1, 2, 3], self.random);
        let vms = self.sample_scattered_vms(level, max);
        self.create_rule(RuleKind::Apart, &vms).max(max)
    }

    fn sample_together(&mut self, level: &PlantedLevel) -> Rule {
        let chained_vm = self.last_tied_vm.filter(|_| self.random.random_bool(0.4));
        let first = chained_vm.unwrap_or_else(|| self.sample_vm());
        let mut vms = self.sample_neighbours(level, first, 3);
        self.last_tied_vm = vms.last().copied();
        vms.sort_unstable();
        self.create_rule(RuleKind::Together, &vms)
    }

    fn sample_avoid(&mut self, level: &PlantedLevel) -> Rule {
        let max = choose(&[0, 0, 1, 2], self.random);
        let vms = self.sample_vms(4);
        let mut counts: FxHashMap<_, _> =
            vms.iter().map(|&vm| (level.domain_of_vm[vm], 0)).collect();
        let mut others = self.sample_vms(24);
        others.retain(|other| {
            !vms.contains(other)
                && counts.get_mut(&level.domain_of_vm[*other]).is_none_or(|count| {
                    *count += 1;
                    *count <= max
                })
        });
        let others = others.iter().map(|&vm| &self.fleet.vms[vm].id);
        self.create_rule(RuleKind::Avoid, &vms).others(others).max(max)
    }

    fn sample_spread(&mut self, level: &PlantedLevel) -> Rule {
        let domains = &level.undrained_domains;
        let populations = domains.iter().map(|&domain| &level.vms_by_domain[domain]);
        let max_floor = match domains.len() {
            0..=MAX_COVERED_DOMAINS => populations.clone().map(Vec::len).min().unwrap_or(0),
            _ => 0,
        };
        if max_floor == 0 {
            let max_skew = choose(&[1, 1, 2], self.random);
            let vms = self.sample_scattered_vms(level, max_skew);
            return self.create_rule(RuleKind::Spread, &vms).max_skew(max_skew);
        }
        let floor = self.random.random_range(1..=max_floor.min(4));
        let max_skew = choose(&[0, 1, 1, 1, 2, 3], self.random);
        let mut vms = Vec::new();
        for population in populations {
            let count = self.random.random_range(floor..=floor + max_skew);
            vms.extend(population.sample(self.random, count));
        }
        vms.sort_unstable();
        self.create_rule(RuleKind::Spread, &vms).max_skew(max_skew)
    }

    /// An `only` or `never` rule on a few hosts, on many, or on whole racks.
    fn sample_host_rule(&mut self, kind: RuleKind) -> Rule {
        let vms = self.sample_vms(4);
        let level = &self.topology.levels[choose(&[HOST, HOST, RACK], self.random)];
        let host_count = self.fleet.hosts.len();
        let max_count = choose(&[3, (host_count / 2).min(MAX_LISTED_HOSTS)], self.random);
        let domain_count = self.random.random_range(0..=max_count) / level.hosts_by_domain[0].len();
        let mut domains = self.sample_indices(level.hosts_by_domain.len(), domain_count + 1);
        let occupied: Vec<_> = vms.iter().map(|&vm| level.domain_of_vm[vm]).collect();
        domains.retain(|domain| !occupied.contains(domain));
        if kind == RuleKind::Only {
            domains.extend(occupied);
            domains.sort_unstable();
            domains.dedup();
        }
        let hosts = domains.iter().flat_map(|&domain| &level.hosts_by_domain[domain]);
        self.create_rule(kind, &vms).hosts(hosts.map(|&host: &Bin| &self.fleet.hosts[host].id))
    }

    fn create_rule(&self, kind: RuleKind, vms: &[Item]) -> Rule {
        Rule::new(kind, vms.iter().map(|&vm| &self.fleet.vms[vm].id))
    }

    fn sample_vm(&mut self) -> Item {
        self.random.random_range(0..self.fleet.vms.len())
    }

    /// The distinct values among `draw_count` draws from `0..length`, in order.
    fn sample_indices(&mut self, length: usize, draw_count: usize) -> Vec<usize> {
        let mut indices =
            Vec::from_iter((0..draw_count).map(|_| self.random.random_range(0..length)));
        indices.sort_unstable();
        indices.dedup();
        indices
    }

    /// From one to `max_count` VMs, in order.
    fn sample_vms(&mut self, max_count: usize) -> Vec<Item> {
        let count = self.random.random_range(1..=max_count);
        self.sample_indices(self.fleet.vms.len(), count)
    }

    /// `first`, and up to `max_count` other VMs of its domain.
    fn sample_neighbours(
        &mut self,
        level: &PlantedLevel,
        first: Item,
        max_count: usize,
    ) -> Vec<Item> {
        let count = self.random.random_range(1..=max_count);
        let others = level.get_neighbours(first).sample(self.random, count).copied();
        std::iter::once(first).chain(others.filter(|&vm| vm != first)).collect()
    }

    /// VMs of which no domain has more than `max`.
    fn sample_scattered_vms(&mut self, level: &PlantedLevel, max: usize) -> Vec<Item> {
        let draw_count = max + choose(&[1, 1, 2, 2, 4, 8, 30], self.random);
        let mut vms = self.sample_indices(self.fleet.vms.len(), draw_count);
        let mut counts = FxHashMap::<usize, usize>::default();
        vms.retain(|&vm| {
            let count = counts.entry(level.domain_of_vm[vm]).or_default();
            *count += 1;
            *count <= max
        });
        vms
    }
}

/// Adds apps that lie in one row. Each has services that lie in one rack, and VMs of its own.
fn add_packages(fleet: &mut Fleet, topology: &Topology, random: &mut Random) {
    let app_count = fleet.vms.len() * choose(&[0, 0, 2, 6, 15], random) / 100;
    for app in 1..=app_count {
        let row_vms = topology.levels[ROW].get_neighbours(random.random_range(0..fleet.vms.len()));
        for service in 0..=random.random_range(1..=3) {
            let (path, candidates) = match service {
                0 => (format!("app-{app}"), row_vms),
                _ => (
                    format!("app-{app}/service-{service}"),
                    topology.levels[RACK].get_neighbours(choose(row_vms, random)),
                ),
            };
            for _ in 0..random.random_range(1..=4) {
                fleet.vms[choose(candidates, random)].package.get_or_insert_with(|| path.clone());
            }
        }
    }
}
