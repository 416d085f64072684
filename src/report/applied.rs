//! The fleet after a solution, as text and as a page.

use super::summary::Rows;
use crate::formats::Applied;
use crate::problems::counted;

/// What the new instance holds.
pub fn render_summary(applied: &Applied) -> String {
    let mut rows = Rows::default();
    for (label, text) in list_facts(applied) {
        rows.add(label, &text);
    }
    rows.0
}

fn list_facts(applied: &Applied) -> Vec<(&'static str, String)> {
    let hosts = &applied.hosts;
    let vms = counted(hosts.iter().map(|host| host.vm_counts[1]).sum(), "VM");
    let on_count = hosts.iter().filter(|host| host.is_on).count();
    let mut facts = vec![
        ("Status", "valid, and applied".to_owned()),
        ("Fleet", format!("{vms}, with {on_count} of {} on", counted(hosts.len(), "host"))),
    ];
    let what_if = applied.audit.premises.what_if.to_string();
    if !what_if.is_empty() {
        facts.push((
            "What if",
            format!("{what_if} held for the check, and is not in the new instance"),
        ));
    }
    facts
}

/// A page that needs no network.
#[cfg(feature = "html")]
pub fn render_html(title: &str, applied: &Applied) -> String {
    use super::html::{Cell, Section, facts, listing, page};

    let headers = ["Host", "VMs before", "VMs after", "Power after"].map(String::from);
    let rows = applied.hosts.iter().map(|host| {
        let [before, after] = host.vm_counts.map(|count| Cell::whole(count as f64));
        vec![Cell::text(&host.id), before, after, Cell::text(if host.is_on { "on" } else { "off" })]
    });
    let hosts = listing("Every host", &headers, applied.hosts.len(), rows);
    let sections = [("Hosts", hosts), ("The solution", facts(&applied.audit.breakdown.rows))]
        .map(|(title, body)| Section { title: title.to_owned(), body });
    page("Fleet after the solution", title, facts(&list_facts(applied)), &sections)
}
