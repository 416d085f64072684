//! The hosts of a fleet.

use std::cmp::Reverse;

use maud::html;
use rustc_hash::FxHashMap;

use super::clusters::{self, Cluster, group_by_cluster};
use super::context::ReportContext;
use super::host_labels::HostLabels;
use crate::analysis::Unit;
use crate::analysis::report_data::{FleetData, HostData, HostState};
use crate::engine::Bin;
use crate::math::SharedSort;
use crate::messages::describe_cause;
use crate::problems::first_few;
use crate::report::charts::{Tile, TileGroup, shade_key, tile_chart, tile_stride};
use crate::report::html::{Cell, Section, figure, listing};
use crate::report::units::{grouped, rounded};

/// The most hosts that are named beside a cause.
const NAMED: usize = 12;
/// The most causes that get a row of their own. The table of hosts has the others.
const CAUSES: usize = 11;

type StateGetter = for<'a> fn(&HostData<'a>) -> Option<HostState<'a>>;
/// A time's name, and a host's state then.
type Moment = (&'static str, StateGetter);

pub(super) fn hosts(report: ReportContext, fleet: &FleetData, labels: &HostLabels) -> Section {
    let moments: &[Moment] = match fleet.plan {
        Some(_) => &[("Before", |host| host.before), ("After", |host| host.after)],
        None => &[("Placed", |host| host.after)],
    };
    let clusters = group_by_cluster(&fleet.hosts, labels);
    let hosts: Vec<_> = clusters.iter().flat_map(|cluster| &cluster.hosts).copied().collect();
    let picture = |&(title, state): &Moment| {
        let groups: Vec<_> =
            clusters.iter().map(|it| create_tile_group(it, labels, state)).collect();
        let on: Vec<_> = hosts.iter().filter_map(|host| state(host)).collect();
        let mut caption =
            format!("{} of {} on", grouped(on.len() as f64), grouped(hosts.len() as f64));
        if let Some(watts) = on.iter().filter_map(|state| state.watts).reduce(|a, b| a + b) {
            caption += &report.label_energy(&format!(", drawing {}", rounded(watts, Unit::Watt)));
        }
        figure(title, &caption, &tile_chart(&groups), &[])
    };
    let body = html! {
        p.note {
            "A tile is a host, shaded by how much of its tightest limit is taken."
            @if labels.has_clusters { " Hosts are in the order of their clusters." }
            @if fleet.plan.is_some() { " Each has the same place in both pictures." }
            @let stride = tile_stride(hosts.len());
            @if stride > 1 { " One host in " (stride) " is drawn." }
        }
        (shade_key(true))
        div.figures { @for moment in moments { (picture(moment)) } }
        @if labels.has_clusters { (clusters::create_table(&clusters, labels, fleet.plan.is_some())) }
        (table(report, fleet, &hosts, labels, moments))
        @if !fleet.placed.is_empty() { (placed(fleet, labels)) }
    };
    Section { title: "Hosts".into(), body }
}

fn create_tile_group<'a>(
    Cluster { name, hosts }: &Cluster<'a>,
    labels: &'a HostLabels,
    get_state: StateGetter,
) -> TileGroup<'a> {
    let create_tile = |host: &&HostData<'a>| Tile {
        name: labels.get_short_name(host.id),
        full_name: labels.get_full_name(host.id),
        detail: labels.get_model(host.id),
        share: get_state(host).map(|state| state.fullness),
    };
    let tiles: Vec<_> = hosts.iter().map(create_tile).collect();
    let on_count = tiles.iter().filter(|tile| tile.share.is_some()).count();
    let [on, total] = [on_count, tiles.len()].map(|count| grouped(count as f64));
    let heading =
        if name.is_empty() { String::new() } else { format!("{name}: {on} of {total} on") };
    TileGroup { heading, tiles }
}

fn table(
    report: ReportContext,
    fleet: &FleetData,
    hosts: &[&HostData],
    labels: &HostLabels,
    moments: &[Moment],
) -> maud::Markup {
    let has_power = report.get_fleet().is_some_and(|it| it.placement.get_power_model().is_some());
    let is_running = moments.len() > 1;
    let mut headers = vec!["Host".to_owned()];
    headers.extend(labels.get_detail_headers());
    for (name, _) in moments {
        let when = if is_running { format!(" {}", name.to_lowercase()) } else { String::new() };
        headers.extend([format!("VMs{when}"), format!("Full{when}")]);
        headers.extend(has_power.then(|| report.label_energy(&format!("Watts{when}"))));
    }
    headers.push("Tightest".into());
    headers.extend(is_running.then(|| "Why it stays on".into()));
    let causes = list_causes(report);
    let mut cause_by_id = FxHashMap::default();
    for (cause, hosts) in &causes {
        cause_by_id.extend(hosts.iter().map(|&host| (fleet.hosts[host].id, cause.as_str())));
    }
    let rows = hosts.iter().map(|host| {
        let mut row = vec![labels.create_name_cell(host.id)];
        row.extend(labels.create_detail_cells(host.id));
        for state in moments.iter().map(|(_, state)| state(host)) {
            row.push(Cell::whole(state.map_or(0.0, |state| state.vms as f64)));
            row.push(state.map_or(Cell::keyed("off", -1.0), |state| {
                Cell::keyed(&format!("{:.0}%", 100.0 * state.fullness), state.fullness)
            }));
            row.extend(
                has_power.then(|| Cell::whole(state.and_then(|it| it.watts).unwrap_or(0.0))),
            );
        }
        row.push(Cell::text(host.after.map_or("", |state| state.tightest)));
        row.extend(is_running.then(|| Cell::text(cause_by_id.get(host.id).unwrap_or(&""))));
        row
    });
    listing("Host by host", &headers, hosts.len(), rows)
}

fn placed(FleetData { hosts, placed, plan }: &FleetData, labels: &HostLabels) -> maud::Markup {
    let rows = placed.iter().map(|(vm, host)| {
        vec![Cell::text(&vm.to_string()), labels.create_name_cell(hosts[*host].id)]
    });
    let title = if plan.is_some() { "New VMs" } else { "VM by VM" };
    listing(title, &["VM", "Host"].map(String::from), placed.len(), rows)
}

/// Returns the text of each cause for which hosts stay on, with those hosts in ascending order.
fn list_causes(report: ReportContext) -> Vec<(String, Vec<Bin>)> {
    let Some(plan) = report.get_plan() else { return Vec::new() };
    let causes = plan.causes.iter().map(|(&cause, hosts)| {
        let mut hosts = hosts.clone();
        hosts.sort_unstable();
        (describe_cause(plan.problem, cause), hosts)
    });
    causes.collect()
}

/// Why hosts stay on, the commonest cause first.
pub(super) fn create_cause_section(
    report: ReportContext,
    fleet: &FleetData,
    labels: &HostLabels,
) -> Option<Section> {
    let mut causes = list_causes(report);
    causes.sort_by_composite(|(_, hosts)| (Reverse(hosts.len()), hosts.first().copied()));
    if causes.len() > CAUSES + 1 {
        let rare = causes.drain(CAUSES..).flat_map(|(_, hosts)| hosts).collect();
        causes.push(("other causes, which the table of hosts gives".to_owned(), rare));
    }
    let rows = causes.iter().map(|(cause, hosts)| {
        let names = hosts.iter().map(|&host| labels.get_short_name(fleet.hosts[host].id));
        let names = first_few(names, NAMED);
        vec![Cell::text(cause), Cell::whole(hosts.len() as f64), Cell::text(&names)]
    });
    let body = html! {
        p.note {
            "Each cause comes from one greedy try at emptying the host into the others, or in a \
             large fleet into the roomiest. It is a diagnosis and not a proof."
        }
        (listing("Causes", &["Cause", "Hosts", "Which"].map(String::from), causes.len(), rows))
    };
    (!causes.is_empty()).then(|| Section { title: "Why hosts stay on".into(), body })
}
