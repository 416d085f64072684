//! The hosts of a fleet, grouped by cluster.

use indexmap::IndexMap;
use maud::Markup;

use super::host_labels::HostLabels;
use crate::analysis::report_data::{HostData, HostState};
use crate::math::SharedSort;
use crate::problems::first_few;
use crate::report::html::{Cell, listing};

/// The most models that the row of a cluster names.
const MAX_MODELS: usize = 6;

pub(super) struct Cluster<'a> {
    /// Empty if no host of the fleet has a cluster.
    pub name: &'a str,
    /// The fullest first.
    pub hosts: Vec<&'a HostData<'a>>,
}

/// The clusters of `hosts`, in the order of their first hosts.
pub(super) fn group_by_cluster<'a>(
    hosts: &'a [HostData<'a>],
    labels: &'a HostLabels,
) -> Vec<Cluster<'a>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for host in hosts {
        groups.entry(labels.get_cluster(host.id)).or_default().push(host);
    }
    let get_fullness = |state: Option<HostState>| state.map_or(-1.0, |state| state.fullness);
    let compare = |a, b| get_fullness(b).total_cmp(&get_fullness(a));
    let mut clusters = Vec::new();
    for (name, mut hosts) in groups {
        hosts
            .sort_by_comparator(|a, b| compare(a.after, b.after).then(compare(a.before, b.before)));
        let name = if name.is_empty() && labels.has_clusters { "No cluster" } else { name };
        clusters.push(Cluster { name, hosts });
    }
    clusters
}

/// A row for each cluster, with its hosts that are on, and its models.
pub(super) fn create_table(clusters: &[Cluster], labels: &HostLabels, has_plan: bool) -> Markup {
    let mut headers = vec!["Cluster", "Hosts"];
    headers.extend(if has_plan { &["On before", "On after"][..] } else { &["On"] });
    headers.extend(labels.has_models.then_some("Models"));
    let rows = clusters.iter().map(|Cluster { name, hosts }| {
        let count_hosts = |predicate: fn(&HostData) -> bool| {
            Cell::whole(hosts.iter().filter(|host| predicate(host)).count() as f64)
        };
        let mut row = vec![Cell::text(name), Cell::whole(hosts.len() as f64)];
        row.extend(has_plan.then(|| count_hosts(|host| host.before.is_some())));
        row.push(count_hosts(|host| host.after.is_some()));
        row.extend(labels.has_models.then(|| Cell::text(&format_models(hosts, labels))));
        row
    });
    let headers: Vec<_> = headers.into_iter().map(String::from).collect();
    listing("Cluster by cluster", &headers, clusters.len(), rows)
}

/// The models of `hosts` with their counts, the most frequent first.
fn format_models(hosts: &[&HostData], labels: &HostLabels) -> String {
    let mut counts = IndexMap::<_, usize>::new();
    for model in hosts.iter().map(|host| labels.get_model(host.id)).filter(|it| !it.is_empty()) {
        *counts.entry(model).or_default() += 1;
    }
    counts.sort_by(|_, a, _, b| b.cmp(a));
    first_few(counts.iter().map(|(model, count)| format!("{count} × {model}")), MAX_MODELS)
}
