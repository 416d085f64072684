//! Turns the names in rules and packages into indices of VMs, hosts and levels.

use std::borrow::Cow;
use std::iter::repeat_n;

use indexmap::{IndexMap, IndexSet};

use super::level::Level;
use crate::problems::placement::{Fleet, Host, Rule};
use crate::problems::{Ids, Invalid, fold_spelling, limits, normalize_unicode};

/// What makes hosts share a domain.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Grouping<'a> {
    Host,
    Label(&'a str),
    Cluster(usize),
}

pub(super) struct Resolver<'a> {
    pub fleet: &'a Fleet,
    pub vm_ids: &'a Ids,
    pub host_ids: &'a Ids,
    levels: IndexMap<Grouping<'a>, Level>,
    undrained_domain_counts: IndexMap<usize, usize>,
    /// The VMs and hosts that have been listed so far, which [`limits::RULE_ENTRIES`] bounds.
    entry_count: usize,
}

impl<'a> Resolver<'a> {
    pub fn new(fleet: &'a Fleet, vm_ids: &'a Ids, host_ids: &'a Ids) -> Self {
        Self {
            fleet,
            vm_ids,
            host_ids,
            levels: IndexMap::new(),
            undrained_domain_counts: IndexMap::new(),
            entry_count: 0,
        }
    }

    pub fn into_levels(self) -> Vec<Level> {
        self.levels.into_values().collect()
    }

    /// The distinct indices in `ids` of the `names` under a rule's `key`, in order.
    pub fn resolve_ids(
        &mut self,
        key: &str,
        names: &[String],
        ids: &Ids,
    ) -> Result<Vec<usize>, Invalid> {
        let mut indices = Vec::new();
        for (position, name) in names.iter().enumerate() {
            let named =
                ids.indices(name).and_then(|named| self.count_entries(named.len()).map(|()| named));
            indices.extend(named.map_err(|e| e.at_entry(key, position))?);
        }
        indices.sort_unstable();
        indices.dedup();
        Ok(indices)
    }

    pub fn count_entries(&mut self, entries: usize) -> Result<(), Invalid> {
        self.entry_count += entries;
        Invalid::unless_within(
            self.entry_count,
            limits::RULE_ENTRIES,
            "VMs and hosts in rules and packages",
        )
    }

    /// The index of the level that a rule's `level` names, or by default of the hosts themselves.
    pub fn resolve_rule_level(&mut self, rule: &'a Rule) -> Result<usize, Invalid> {
        self.resolve_level(rule.level.as_deref().map_or(Grouping::Host, Grouping::Label))
    }

    pub fn resolve_level(&mut self, grouping: Grouping<'a>) -> Result<usize, Invalid> {
        if let Some(index) = self.levels.get_index_of(&grouping) {
            return Ok(index);
        }
        let (name, domain_of) = match grouping {
            Grouping::Host => ("host", (0..self.host_ids.len()).collect()),
            Grouping::Label(label) => {
                refuse_variant_spellings(&self.fleet.hosts, label).map_err(|e| e.at("level"))?;
                (label, self.partition_hosts(|host| get_label(host, label))?)
            }
            Grouping::Cluster(depth) => (
                "cluster",
                self.partition_hosts(|host| {
                    Ok(get_path_prefix(host.cluster.as_deref().unwrap_or(""), depth))
                })?,
            ),
        };
        self.count_entries(domain_of.len())?;

        let is_label = matches!(grouping, Grouping::Label(_));
        Ok(self.levels.insert_full(grouping, Level { is_label, ..Level::new(name, domain_of) }).0)
    }

    /// The number of domains of `level` that have a host that is not drained.
    pub fn count_undrained_domains(&mut self, level: usize) -> usize {
        *self.undrained_domain_counts.entry(level).or_insert_with(|| {
            let hosts = self.fleet.hosts.iter();
            let is_drained = hosts.flat_map(|host| repeat_n(host.drain, host.count.unwrap_or(1)));
            let is_drained: Vec<_> = is_drained.collect();
            let domains = self.levels[level].domains.iter();
            domains.filter(|hosts| hosts.iter().any(|&host| !is_drained[host])).count()
        })
    }

    fn partition_hosts(
        &self,
        value: impl Fn(&'a Host) -> Result<Cow<'a, str>, Invalid>,
    ) -> Result<Vec<usize>, Invalid> {
        let (mut values, mut domain_of) = (IndexSet::new(), Vec::new());
        for host in self.fleet.hosts.iter().filter(|host| host.count != Some(0)) {
            domain_of.extend(repeat_n(values.insert_full(value(host)?).0, host.count.unwrap_or(1)));
        }
        Ok(domain_of)
    }
}

/// The level of `label`, and the value of each of its domains.
pub(crate) fn parse_label_level(
    fleet: &Fleet,
    vm_ids: &Ids,
    host_ids: &Ids,
    label: &str,
) -> Result<(Level, Vec<String>), Invalid> {
    let mut resolver = Resolver::new(fleet, vm_ids, host_ids);
    let index = resolver.resolve_level(Grouping::Label(label))?;
    let hosts = fleet.hosts.iter().filter(|host| host.count != Some(0));
    let values: IndexSet<_> = hosts.filter_map(|host| host.labels.get_normalized(label)).collect();
    let names = values.into_iter().map(Cow::into_owned).collect();
    Ok((resolver.into_levels().swap_remove(index), names))
}

fn get_label<'a>(host: &'a Host, label: &str) -> Result<Cow<'a, str>, Invalid> {
    host.labels.get_normalized(label).ok_or_else(|| {
        let cause = format!("host `{}` has no label `{label}`", host.id);
        Invalid::new(cause, "give every host that label, or use another level").at("level")
    })
}

/// One rack spelt in two ways would count as two, and an `apart` rule would only seem to hold.
fn refuse_variant_spellings(hosts: &[Host], label: &str) -> Result<(), Invalid> {
    let mut spellings = IndexMap::new();
    for (id, value) in
        hosts.iter().filter_map(|host| Some((&host.id, host.labels.get_normalized(label)?)))
    {
        let plain = fold_spelling(&value);
        if plain.is_empty() {
            return Err(Invalid::new(format!("host `{id}` has a blank `{label}`"), "fill it in"));
        }
        let first = spellings.entry(plain).or_insert_with(|| value.clone());
        if *first != value {
            let cause = format!("host `{id}` has the {label} `{value}`, and another has `{first}`");
            return Err(Invalid::new(cause, "spell them alike, or make them clearly differ"));
        }
    }
    Ok(())
}

/// The first `depth` parts of a path, in Unicode form NFC.
pub(super) fn get_path_prefix(path: &str, depth: usize) -> Cow<'_, str> {
    normalize_unicode(path.match_indices('/').nth(depth - 1).map_or(path, |(end, _)| &path[..end]))
}
