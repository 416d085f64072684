//! The sentences on each cluster's capacity.

use crate::formats::capacity::{
    CapacityPlan, ClusterCapacity, Growth, Headroom, Purchase, PurchasedHosts, ResourceUsage,
    Retirement,
};
use crate::problems::{counted, first_few};
use crate::report::summary::Rows;
use crate::report::text::number;

/// The most retired hosts, and the most purchases, that a row names.
const MAX_LISTED: usize = 8;

/// A label and its text.
type Row = (&'static str, String);

/// The summary for a terminal.
pub fn render_summary(plan: &CapacityPlan) -> String {
    let describe_cluster = |cluster: &ClusterCapacity| {
        let mut rows = Rows::default();
        rows.add("Cluster", &describe_size(cluster));
        for (index, usage) in cluster.resources.iter().enumerate() {
            rows.add(if index == 0 { "Resources" } else { "" }, &describe_usage(usage));
        }
        for (label, text) in list_result_rows(plan, cluster) {
            rows.add(label, &text);
        }
        rows.0
    };
    plan.clusters.iter().map(describe_cluster).collect::<Vec<_>>().join("\n")
}

pub(super) fn describe_size(cluster: &ClusterCapacity) -> String {
    let separator = if cluster.name.is_empty() { "" } else { ": " };
    let hosts = (cluster.host_failures > 0).then(|| counted(cluster.host_failures, "host"));
    let domain = cluster.survive_domain_loss.as_ref().map(|label| format!("1 {label}"));
    let failover = match Vec::from_iter(hosts.into_iter().chain(domain)).join(" or ") {
        losses if losses.is_empty() => "no failover".to_owned(),
        losses => format!("failover for the loss of {losses}"),
    };
    let vms = counted(cluster.vm_count, "VM");
    format!(
        "{}{separator}{vms} on {}, {failover}",
        cluster.name,
        counted(cluster.host_count, "host")
    )
}

fn describe_usage(usage: &ResourceUsage) -> String {
    let [limit, allocated, reserve, free] =
        [usage.limit, usage.allocated, usage.reserve, usage.free.abs()].map(number);
    let reserve =
        if usage.reserve > 0.0 { format!(", {reserve} for failover") } else { String::new() };
    let state = if usage.free < 0.0 { "short" } else { "free" };
    format!("{}: {allocated} of {limit} allocated{reserve}, {free} {state}", usage.resource)
}

pub(super) fn list_result_rows(plan: &CapacityPlan, cluster: &ClusterCapacity) -> Vec<Row> {
    let mut rows = Vec::new();
    if let Some(headroom) = &cluster.headroom {
        add_headroom_rows(&mut rows, headroom);
    }
    if let Some((share, growth)) = plan.growth.zip(cluster.growth.as_ref()) {
        add_growth_rows(&mut rows, share, growth);
    }
    rows
}

fn add_headroom_rows(rows: &mut Vec<Row>, headroom: &Headroom) {
    let Headroom { additional_vms, upper_bound, .. } = *headroom;
    let sizes = headroom.demand.iter().map(|(name, quantity)| {
        format!("{name} {}", number(quantity.values().iter().copied().fold(0.0, f64::max)))
    });
    let size = sizes.collect::<Vec<_>>().join(", ");
    rows.push(match &headroom.vm {
        Some(id) => ("VM", format!("{id} with its rules: {size}")),
        None => ("VM size", size),
    });
    if headroom.is_feasible {
        let bound = match additional_vms == upper_bound {
            true => "proved the most".to_owned(),
            false => format!("at most {upper_bound}"),
        };
        let moves = match headroom.moves {
            0 => String::new(),
            count => format!(", in a plan with {}", counted(count, "move")),
        };
        rows.push(("Fit", format!("{additional_vms} more ({bound}){moves}")));
        let label = if headroom.reasons.is_empty() { "Runs out" } else { "Tightest" };
        rows.push((label, headroom.limiting_resource.clone()));
    } else {
        rows.push(("Fit", "none: no valid placement of the present VMs was found".to_owned()));
    }
    rows.extend(headroom.reasons.iter().map(|reason| ("Limit", reason.clone())));
}

fn add_growth_rows(rows: &mut Vec<Row>, share: f64, growth: &Growth) {
    let vms = counted(growth.added_vms, "more VM");
    rows.push(("Growth", format!("{}%: {vms} of the present sizes", number(100.0 * share))));
    match (&growth.retirement, &growth.purchase) {
        (Some(retirement), _) => {
            rows.push(("Add", "nothing: the present hosts suffice".to_owned()));
            rows.push(("Retire", describe_retirement(retirement)));
        }
        (None, Some(purchase)) => {
            let hosts = purchase.hosts.iter().map(describe_hosts);
            rows.push(("Add", first_few(hosts, MAX_LISTED)));
            rows.push(("Total", describe_purchase(purchase)));
        }
        (None, None) => {
            rows.push(("Add", "no hosts were found that suffice".to_owned()));
            rows.extend(growth.reasons.iter().map(|reason| ("Limit", reason.clone())));
        }
    }
}

fn describe_retirement(retirement: &Retirement) -> String {
    let mut amount = counted(retirement.hosts.len(), "host");
    if retirement.has_cost {
        amount += &format!(" with a cost of {}", number(retirement.saving));
    }
    let bound = match retirement.saving >= retirement.upper_bound {
        true => "proved the most".to_owned(),
        false => format!("at most {}", number(retirement.upper_bound)),
    };
    let separator = if retirement.hosts.is_empty() { "" } else { ": " };
    format!(
        "{amount} ({bound}){separator}{}",
        first_few(retirement.hosts.iter().cloned(), MAX_LISTED)
    )
}

fn describe_purchase(purchase: &Purchase) -> String {
    let mut amount = counted(purchase.hosts.iter().map(|hosts| hosts.count).sum(), "host");
    if purchase.has_cost {
        amount += &format!(" with a cost of {}", number(purchase.cost));
    }
    match purchase.cost <= purchase.bound {
        true => format!("{amount} (proved the least)"),
        false => format!("{amount} (at least {})", number(purchase.bound)),
    }
}

fn describe_hosts(hosts: &PurchasedHosts) -> String {
    let location = describe_location(hosts);
    let separator = if location.is_empty() { "" } else { " in " };
    format!("{} × {}{separator}{location}", hosts.count, hosts.model)
}

pub(super) fn describe_location(hosts: &PurchasedHosts) -> String {
    let labels = hosts.labels.iter().map(|(label, value)| format!("{label} {value}"));
    labels.chain(hosts.cluster.clone()).collect::<Vec<_>>().join(" and ")
}
