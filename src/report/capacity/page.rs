//! A capacity plan as one web page.

use maud::{Markup, html};

use super::rows::{describe_location, describe_size, list_result_rows};
use crate::formats::capacity::{CapacityPlan, ClusterCapacity, Growth, ResourceUsage};
use crate::report::charts::{Axis, Dot, Series, dot_plot};
use crate::report::html::{Cell, Headline, Section, facts, figure, headlines, listing, page};
use crate::report::printable;
use crate::report::text::number;
use crate::report::units::{brief, grouped};

/// A page that needs no network, with a section for each cluster.
pub fn render_page(title: &str, plan: &CapacityPlan) -> String {
    let lead = html! {
        p.verdict.fault[!plan.is_feasible()] {
            @if plan.is_feasible() {
                "Each figure rests on a checked solution that keeps every limit, rule and failover."
            } @else {
                "For some cluster, no solution was found that keeps every limit, rule and failover."
            }
        }
        (headlines(&list_headlines(plan)))
    };
    let sections: Vec<_> = plan.clusters.iter().map(|it| create_section(plan, it)).collect();
    page("capacity report", title, lead, &sections)
}

fn list_headlines(plan: &CapacityPlan) -> Vec<Headline> {
    let create = |label: &str, value: f64, note| Headline {
        label: label.into(),
        value: grouped(value),
        note,
    };
    let mut all = Vec::new();
    if let Some((count, bound)) = plan.additional_vms.zip(plan.upper_bound) {
        all.push(create(
            "More VMs that fit",
            count as f64,
            format!("at most {}", grouped(bound as f64)),
        ));
    }
    if let Some(share) = plan.growth {
        let note = format!("for a growth of {}%", number(100.0 * share));
        let results = || plan.clusters.iter().filter_map(|cluster| cluster.growth.as_ref());
        let purchases = || results().filter_map(|growth| growth.purchase.as_ref());
        let added_count: usize = purchases().flat_map(|it| &it.hosts).map(|it| it.count).sum();
        all.push(create("Hosts to add", added_count as f64, note.clone()));
        if purchases().any(|purchase| purchase.has_cost) {
            let bound = format!("at least {}", grouped(purchases().map(|it| it.bound).sum()));
            all.push(create("Cost", purchases().map(|it| it.cost).sum(), bound));
        }
        let retired = results().filter_map(|growth| growth.retirement.as_ref());
        all.push(create("Hosts to retire", retired.flat_map(|it| &it.hosts).count() as f64, note));
    }
    all
}

fn create_section(plan: &CapacityPlan, cluster: &ClusterCapacity) -> Section {
    let headers = ["Resource", "Limit", "Allocated", "Failover reserve", "Free"].map(String::from);
    let rows = cluster.resources.iter().map(|usage| {
        let amounts = [usage.limit, usage.allocated, usage.reserve, usage.free];
        let amounts = amounts.map(|amount| Cell::keyed(&number(amount), amount));
        [Cell::text(&usage.resource)].into_iter().chain(amounts).collect()
    });
    let body = html! {
        p.note { (printable(&describe_size(cluster))) }
        (facts(&list_result_rows(plan, cluster)))
        div.figures { (draw_usage(&cluster.resources)) }
        (listing("Resources today", &headers, cluster.resources.len(), rows))
        @if let Some(growth) = &cluster.growth { (list_host_changes(growth)) }
    };
    let title = if cluster.name.is_empty() { "Capacity" } else { &cluster.name };
    Section { title: title.to_owned(), body }
}

fn draw_usage(resources: &[ResourceUsage]) -> Markup {
    let dots = resources.iter().enumerate().map(|(index, usage)| {
        let usable = usage.limit - usage.reserve;
        let value = (usable > 0.0).then(|| 100.0 * usage.allocated / usable);
        let note = value.map(|value| format!("{value:.0}%")).unwrap_or_default();
        (Series { index, name: &usage.resource }, Dot { value, note })
    });
    let dots: Vec<_> = dots.collect();
    let values = dots.iter().filter_map(|(_, dot)| dot.value).chain([0.0, 100.0]);
    let chart = dot_plot(&Axis::fitted("Allocated, %", brief, values), &dots);
    figure(
        "Usage today",
        "Demand as a share of the limit that remains after the worst failure.",
        &chart,
        &[],
    )
}

fn list_host_changes(growth: &Growth) -> Markup {
    html! {
        @if let Some(purchase) = &growth.purchase {
            @let rows = purchase.hosts.iter().map(|hosts| {
                let location = Cell::text(&describe_location(hosts));
                vec![Cell::text(&hosts.model), location, Cell::whole(hosts.count as f64)]
            });
            @let headers = ["Model", "Location", "Hosts"].map(String::from);
            (listing("Hosts to add", &headers, purchase.hosts.len(), rows))
        }
        @if let Some(retirement) = growth.retirement.as_ref().filter(|it| !it.hosts.is_empty()) {
            @let rows = retirement.hosts.iter().map(|host| vec![Cell::text(host)]);
            (listing("Hosts to retire", &["Host".to_owned()], retirement.hosts.len(), rows))
        }
    }
}
