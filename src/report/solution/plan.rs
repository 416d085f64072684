//! The moves of a running fleet.

use maud::{Markup, html};

use super::context::ReportContext;
use super::host_labels::HostLabels;
use crate::analysis::report_data::PlanData;
use crate::messages::format_duration;
use crate::report::charts::{Axis, Series, area_chart, line_chart};
use crate::report::html::{Cell, Section, figure, listing};
use crate::report::units::brief;

pub(super) fn moves(
    report: ReportContext,
    plan: &PlanData,
    labels: &HostLabels,
) -> Option<Section> {
    let count = Some(plan.waves.iter().map(Vec::len).sum()).filter(|&count| count > 0)?;
    let rows = (1..).zip(&plan.waves).flat_map(|(wave, moves)| {
        moves.iter().map(move |it| {
            let vm = Cell::text(&it.vm.to_string());
            let [from, to] = [it.from, it.to].map(|id| labels.create_name_cell(id));
            let memory = Cell::keyed(&brief(it.memory), it.memory);
            vec![vm, Cell::whole(f64::from(wave)), from, to, memory]
        })
    });
    let headers = ["VM", "Wave", "From", "To", "GiB"].map(String::from);
    let body = html! {
        div.figures {
            @if !report.has_violations() && !plan.savings.is_empty() { (saving(report, plan, count)) }
            (waves(plan))
        }
        (listing("Move by move", &headers, count, rows))
    };
    Some(Section { title: "Moves".into(), body })
}

fn saving(report: ReportContext, plan: &PlanData, moves: usize) -> Markup {
    let points = (0..).zip(&plan.savings).map(|(moves, &saved)| [f64::from(moves), saved]);
    let title = report.label_energy(&format!("Wh saved in {}", format_duration(plan.horizon)));
    let y = Axis::fitted(title, brief, plan.savings.iter().copied());
    let curve = (Series { index: 0, name: "saving" }, points.collect());
    let caption = "If this plan stopped after so many moves, and the hosts then empty and not \
        needed went off. Moves are paid for, and new VMs left out. A plan made for fewer moves \
        may save more, and stopping early may leave a rule unmet.";
    let chart = line_chart(&Axis::counting("moves made", moves), &y, &[curve]);
    figure("Saving against moves", caption, &chart, &[])
}

fn waves(plan: &PlanData) -> Markup {
    let sizes = plan.waves.iter().map(Vec::len);
    let corners = (0..).zip(sizes.clone().chain([0])).map(|(at, n)| [f64::from(at), n as f64]);
    let x = Axis::counting("waves done", plan.waves.len());
    let y = Axis::counting("moves at once", sizes.max().unwrap_or(0));
    let series = Series { index: 0, name: "moves" };
    let caption = "The moves of a wave run at once, and a wave starts when the one before has \
        ended. While a VM moves, it counts against the limits of both its hosts. Switch hosts on \
        before the first wave, and off after the last.";
    figure("Waves", caption, &area_chart(&x, &y, series, &corners.collect::<Vec<_>>()), &[])
}
