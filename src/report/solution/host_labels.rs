//! The names, cluster and model by which a page shows each host.

use std::borrow::Cow;

use maud::html;
use rustc_hash::FxHashMap;

use crate::problems::normalize_unicode;
use crate::problems::placement::{Fleet, Host};
use crate::report::html::Cell;
use crate::report::printable;

/// How one host is shown.
struct HostLabel<'a> {
    /// Differs from the short name of every other host.
    short_name: &'a str,
    /// The id, after any other name.
    full_name: String,
    /// Empty if it has none, as is `model`.
    cluster: Cow<'a, str>,
    model: Cow<'a, str>,
}

/// The label of each host, by id.
pub(super) struct HostLabels<'a> {
    by_id: FxHashMap<&'a str, HostLabel<'a>>,
    pub has_clusters: bool,
    pub has_models: bool,
}

impl<'a> HostLabels<'a> {
    /// Labels for `ids`, which are those of the hosts of `fleet` in order.
    pub fn new(ids: &[&'a str], fleet: Option<&'a Fleet>) -> Self {
        let entries = fleet.iter().flat_map(|fleet| &fleet.hosts);
        let mut hosts: Vec<Option<&Host>> = entries
            .flat_map(|host| std::iter::repeat_n(Some(host), host.count.unwrap_or(1)))
            .collect();
        hosts.resize(ids.len(), None);
        let names: Vec<_> = (hosts.iter().zip(ids))
            .map(|(host, id)| host.and_then(|it| it.name.as_deref()).filter(|it| it != id))
            .map(|name| name.filter(|name| !name.trim().is_empty()))
            .collect();
        let counts = count_occurrences(names.iter().flatten().chain(ids).copied());
        let distinct_names: Vec<_> = (names.iter().zip(ids))
            .map(|(name, id)| name.filter(|name| counts[name] == 1).unwrap_or(id))
            .collect();
        let mut by_id = FxHashMap::default();
        for (index, short_name) in strip_dns_suffixes(&distinct_names).into_iter().enumerate() {
            let id = ids[index];
            let get_label = |key| hosts[index]?.labels.get_normalized(key);
            let path = hosts[index].and_then(|host| host.cluster.as_deref());
            let label = HostLabel {
                short_name,
                full_name: names[index].map_or(id.to_owned(), |name| format!("{name} ({id})")),
                cluster: get_label("cluster").or(path.map(normalize_unicode)).unwrap_or_default(),
                model: get_label("model").unwrap_or_default(),
            };
            by_id.insert(id, label);
        }
        let has_clusters = by_id.values().any(|label| !label.cluster.is_empty());
        let has_models = by_id.values().any(|label| !label.model.is_empty());
        Self { by_id, has_clusters, has_models }
    }

    fn get(&self, id: &str) -> Option<&HostLabel<'a>> {
        self.by_id.get(id)
    }

    pub fn get_short_name<'b>(&'b self, id: &'b str) -> &'b str {
        self.get(id).map_or(id, |label| label.short_name)
    }

    pub fn get_full_name<'b>(&'b self, id: &'b str) -> &'b str {
        self.get(id).map_or(id, |label| &label.full_name)
    }

    pub fn get_cluster(&self, id: &str) -> &str {
        self.get(id).map_or("", |label| &label.cluster)
    }

    pub fn get_model(&self, id: &str) -> &str {
        self.get(id).map_or("", |label| &label.model)
    }

    /// A cell with the short name of host `id`, and its full name as the tooltip.
    pub fn create_name_cell(&self, id: &str) -> Cell {
        let short_name = self.get_short_name(id);
        let tooltip = Some(self.get_full_name(id)).filter(|&name| name != short_name);
        let content = html! { div title=[tooltip.map(printable)] { (printable(short_name)) } };
        Cell { content, key: None }
    }

    /// The headers of the cells that `create_detail_cells` gives.
    pub fn get_detail_headers(&self) -> impl Iterator<Item = String> {
        self.select_details("Cluster", "Model").map(str::to_owned)
    }

    /// The cluster and the model of host `id`, each if any host has one.
    pub fn create_detail_cells(&self, id: &str) -> impl Iterator<Item = Cell> {
        self.select_details(self.get_cluster(id), self.get_model(id)).map(Cell::text)
    }

    fn select_details<T>(&self, cluster: T, model: T) -> impl Iterator<Item = T> {
        self.has_clusters.then_some(cluster).into_iter().chain(self.has_models.then_some(model))
    }
}

fn count_occurrences<'a>(texts: impl Iterator<Item = &'a str>) -> FxHashMap<&'a str, usize> {
    let mut counts = FxHashMap::default();
    for text in texts {
        *counts.entry(text).or_default() += 1;
    }
    counts
}

/// Each of `names` without the longest DNS suffix that it shares and that it is distinct without.
fn strip_dns_suffixes<'a>(names: &[&'a str]) -> Vec<&'a str> {
    let splits = || names.iter().flat_map(|name| split_dns_name(name));
    let prefix_counts = count_occurrences(splits().map(|it| it.0).chain(names.iter().copied()));
    let suffix_counts = count_occurrences(splits().map(|it| it.1));
    let is_removable =
        |(prefix, suffix): &(&str, &str)| prefix_counts[prefix] == 1 && suffix_counts[suffix] > 1;
    names
        .iter()
        .map(|name| split_dns_name(name).find(is_removable).map_or(*name, |it| it.0))
        .collect()
}

/// `name` split at each dot, if it ends in letters as a domain does and an IP address does not.
fn split_dns_name(name: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_domain = name.rsplit('.').next().is_some_and(|it| it.chars().all(char::is_alphabetic));
    let dots = name.match_indices('.').filter(move |&(index, _)| is_domain && index > 0);
    dots.map(|(index, _)| name.split_at(index))
}
