//! The hosts that a plan switches off.

use maud::html;

use super::host_labels::HostLabels;
use crate::formats::Answer;
use crate::math::SharedSort;
use crate::problems::counted;
use crate::problems::placement::Fleet;
use crate::report::html::{Cell, Section, sortable};
use crate::report::plan::Steps;

const TITLE: &str = "Hosts to switch off";

/// Every host to switch off, by its full name. An operator works through it, so it has no limit.
pub(super) fn create_section(
    fleet: &Fleet,
    answer: &Answer,
    labels: &HostLabels,
) -> Option<Section> {
    let mut ids = Steps::of(fleet, answer).switch_off;
    ids.sort_by_composite(|id| labels.get_cluster(id));
    let headers: Vec<_> =
        ["Host".to_owned()].into_iter().chain(labels.get_detail_headers()).collect();
    let create_row = |id: &String| {
        let name = Cell::text(labels.get_full_name(id));
        [name].into_iter().chain(labels.create_detail_cells(id)).collect()
    };
    let rows: Vec<_> = ids.iter().map(create_row).collect();
    let body = html! {
        p.note { (counted(ids.len(), "host")) ", to switch off after the last wave, once empty." }
        (sortable(TITLE, &headers, &rows))
    };
    (!ids.is_empty()).then(|| Section { title: TITLE.into(), body })
}
