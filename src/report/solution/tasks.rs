//! Tasks over time.

use maud::html;

use crate::analysis::report_data::TasksData;
use crate::report::charts::{Axis, Bar, Series, area_chart, gantt, shade_key};
use crate::report::html::{Cell, Section, figure, listing};
use crate::report::units::brief;

pub(super) fn sections(data: &TasksData) -> Vec<Section> {
    let end = data.tasks.iter().map(|task| task.end).fold(0.0, f64::max);
    let time = Axis::fitted("seconds", brief, [0.0, end]).ending_at(end);
    let schedule = (!data.tasks.is_empty()).then(|| schedule(data, &time));
    schedule.into_iter().chain(power(data, &time)).collect()
}

fn schedule(TasksData { vms, tasks, .. }: &TasksData, time: &Axis) -> Section {
    let mut used: Vec<_> = tasks.iter().map(|task| task.vm).collect();
    used.sort_unstable();
    used.dedup();
    let bars = tasks.iter().map(|task| Bar {
        name: task.id,
        lane: used.partition_point(|&vm| vm < task.vm),
        span: [task.start, task.end],
        share: task.share,
    });
    let lanes: Vec<_> = used.iter().map(|&vm| vms[vm]).collect();
    let (chart, is_exact) = gantt(time, &lanes, bars.collect());
    let caption = if is_exact {
        "A bar is a task, shaded by the share of its VM's full speed that it takes."
    } else {
        "There are too many tasks for a bar each. A row is a VM, or a run of VMs from the one \
         named, shaded by the mean share of their full speed that is in use."
    };
    let rows = tasks.iter().map(|task| {
        let [start, end] = [task.start, task.end].map(|at| Cell::keyed(&format!("{at:.2}"), at));
        vec![Cell::text(task.id), Cell::text(vms[task.vm]), start, end]
    });
    let headers = ["Task", "VM", "Start (s)", "End (s)"].map(String::from);
    let body = html! {
        div.wide { (figure("Gantt chart", caption, &chart, &[])) }
        (shade_key(false))
        (listing("Task by task", &headers, tasks.len(), rows))
    };
    Section { title: "Schedule".into(), body }
}

fn power(data: &TasksData, time: &Axis) -> Option<Section> {
    let peak = data.power.iter().map(|step| step.1).reduce(f64::max)?;
    let corners: Vec<_> = data.power.iter().map(|&step| step.into()).collect();
    let watts = Axis::fitted("watts", brief, [0.0, peak]);
    let chart = area_chart(time, &watts, Series { index: 1, name: "power" }, &corners);
    let caption = format!(
        "All VMs that are on; the area is their energy. Very short steps are averaged. \
         The peak is {} W.",
        brief(peak)
    );
    let body = html! { div.figures { (figure("Power over time", &caption, &chart, &[])) } };
    Some(Section { title: "Power".into(), body })
}
