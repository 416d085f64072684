//! A maintenance plan as one web page.

use maud::html;

use super::text::{list_facts, list_hosts, list_skipped_hosts, list_warnings};
use crate::formats::{Batch, BatchFailover, Maintenance};
use crate::report::html::{Cell, Section, facts, listing, page, sentences};

/// A page that needs no network.
pub fn render_html(title: &str, maintenance: &Maintenance) -> String {
    let unchecked = maintenance.premises.about.as_ref().map_or(&[][..], |about| &about.unchecked);
    let iter_batches = || (1..).map(f64::from).zip(&maintenance.batches);
    let build_batch_row = |(number, batch): (f64, &Batch)| {
        let failover = match batch.failover {
            BatchFailover::NotRequired => "not required",
            BatchFailover::Kept => "kept",
            BatchFailover::Lost => "not kept",
            BatchFailover::Unchecked => "not checked",
        };
        vec![
            Cell::whole(number),
            Cell::text(&list_hosts(batch)),
            Cell::whole(batch.count_moves() as f64),
            Cell::whole(batch.waves.len() as f64),
            Cell::text(failover),
        ]
    };
    let move_rows = iter_batches().flat_map(|(number, batch)| {
        (1..).zip(&batch.waves).flat_map(move |(wave, transfers)| {
            transfers.iter().map(move |transfer| {
                let names = [&transfer.vm, &transfer.from, &transfer.to].map(|id| Cell::text(id));
                [Cell::whole(number), Cell::whole(f64::from(wave))]
                    .into_iter()
                    .chain(names)
                    .collect()
            })
        })
    });
    let batch_headers = ["Batch", "Hosts", "Moves", "Waves", "Failover"].map(String::from);
    let move_headers = ["Batch", "Wave", "VM", "From", "To"].map(String::from);
    let batches = html! {
        (sentences("Hosts that are not emptied", &list_skipped_hosts(maintenance)))
        (sentences("Still broken after the last batch", &maintenance.violations))
        (sentences("Warnings", &list_warnings(maintenance)))
        (listing("Batches in order", &batch_headers, maintenance.batches.len(), iter_batches().map(build_batch_row)))
        (sentences("Not checked", unchecked))
    };
    let moves = listing("Every move", &move_headers, maintenance.move_count, move_rows);
    let sections = [("Batches", batches), ("Moves", moves)]
        .map(|(title, body)| Section { title: title.to_owned(), body });
    page("Maintenance", title, facts(&list_facts(maintenance)), &sections)
}
