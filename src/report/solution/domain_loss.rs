//! The section on `survive_domain_loss`.

use maud::html;

use crate::analysis::DomainLossAnalysis;
use crate::report::html::{Cell, Section, listing};
use crate::report::printable;

pub(super) fn create_section(analysis: &DomainLossAnalysis) -> Section {
    let label = printable(analysis.label);
    let headers = [&label, "Hosts on", "VMs that restart", "Exempt VMs", "VMs without room"]
        .map(String::from);
    let rows = analysis.domains.iter().map(|it| {
        let counts = [it.powered_count, it.restart_count, it.exempt_count, it.stranded_count];
        let counts = counts.map(|count| Cell::whole(count as f64));
        [Cell::text(it.name)].into_iter().chain(counts).collect()
    });
    let body = html! {
        p.note {
            "If one " (label) " fails, its VMs restart on the other hosts that are on. "
            "The solution file names each target under " code { "domain_failover" } "."
        }
        (listing(&format!("Each {label}"), &headers, analysis.domains.len(), rows))
    };
    Section { title: format!("Loss of a {label}"), body }
}
