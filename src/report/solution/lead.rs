//! The top of the page: the verdict and the figures that matter most.

use maud::{Markup, html};

use super::context::ReportContext;
use crate::analysis::{Analysis, FleetAnalysis, Unit, YearlyEstimate};
use crate::engine::{Problem, Status};
use crate::formats::gap;
use crate::messages::format_duration;
use crate::problems::counted;
use crate::report::html::{Headline, headlines};
use crate::report::text::percent;
use crate::report::units::{grouped, rounded};

pub(super) fn lead(report: ReportContext) -> Markup {
    let solution = report.solution;
    let verdict = match solution.status {
        Status::Optimal => "This answer keeps every limit and rule, and is proved the best.",
        Status::Feasible => "This answer keeps every limit and rule.",
        Status::Infeasible => "Infeasible: no answer can keep every limit and rule.",
        Status::Unknown => "Unknown: no feasible answer was found, and none is ruled out.",
    };
    let is_sound = matches!(solution.status, Status::Optimal | Status::Feasible);
    let exempt_count = report.get_fleet().map(|fleet| fleet.exempt_vms.count());
    html! {
        p.verdict.fault[!is_sound] {
            (verdict)
            @if !is_sound && solution.answer.is_some() {
                " The page shows the best attempt, which still has faults."
            }
            @if let Some(count) = exempt_count.filter(|&count| count > 0) {
                " Failover does not cover " (counted(count, "VM")) "."
            }
            @if report.is_estimated() { " Watts, energy, money and CO₂ are estimates, not measurements." }
        }
        (headlines(&list_headlines(report, is_sound)))
    }
}

fn list_headlines(report: ReportContext, is_sound: bool) -> Vec<Headline> {
    let mut all = Vec::from_iter(describe_saving(report).or_else(|| describe_objective(report)));
    match report.analysis {
        Some(Analysis::Fleet(fleet)) => {
            all.extend(describe_yearly_saving(report, fleet));
            all.extend(describe_fleet(fleet));
        }
        Some(Analysis::Tasks(tasks)) => {
            all.push(describe_used_count("VMs on", tasks.used_vm_count, tasks.vm_count));
            all.push(describe_tasks(tasks.task_count, tasks.makespan));
        }
        Some(Analysis::TimedTasks(tasks)) => {
            all.push(describe_tasks(tasks.task_count, tasks.usage.makespan));
        }
        None => {}
    }
    all.extend(describe_gap(report).filter(|_| is_sound));
    all
}

fn describe_saving(report: ReportContext) -> Option<Headline> {
    let plan = report.get_plan()?;
    let (saving, left_alone) = plan.saving.zip(plan.left_alone)?;
    let [saved, total] = [saving.wh, left_alone.wh].map(|wh| rounded(wh, Unit::WattHour));
    Some(Headline {
        label: report.label_energy("Saving"),
        value: format!("{:.1}%", 100.0 * saving.share),
        note: format!("{saved} of {total}"),
    })
}

fn describe_objective(report: ReportContext) -> Option<Headline> {
    let name = match report.get_unit() {
        Unit::Watt => "Power",
        Unit::WattHour => "Energy",
        Unit::Second => "Makespan",
        Unit::Share => "Peak share",
        Unit::Host | Unit::Move | Unit::Cost | Unit::Other(_) => "Objective",
    };
    Some(Headline {
        label: report.label_objective(name),
        value: rounded(report.solution.objective?, report.get_unit()),
        note: "what is minimised".into(),
    })
}

fn describe_yearly_saving(report: ReportContext, fleet: &FleetAnalysis) -> Vec<Headline> {
    let Some(YearlyEstimate::Known(saving)) = fleet.yearly else { return Vec::new() };
    let money = saving.money.map(|money| money.per_year);
    let co2_kg = saving.co2_kg.map(|co2_kg| co2_kg.per_year);
    let figures = [
        ("Energy", Some(1e3 * saving.kwh), Unit::WattHour, "saved a year"),
        ("Money", money, Unit::Other(""), "saved a year, at the price given"),
        ("CO₂", co2_kg, Unit::Other("kg"), "saved a year"),
    ];
    let all = figures.into_iter().filter_map(|(label, value, unit, note)| {
        let value = rounded(value?, unit);
        Some(Headline { label: report.label_energy(label), value, note: note.into() })
    });
    all.collect()
}

fn describe_fleet(fleet: &FleetAnalysis) -> Vec<Headline> {
    let used_count = fleet.after.powered_hosts.len();
    let mut hosts = describe_used_count("Hosts on", used_count, fleet.placement.bins());
    let Some(plan) = &fleet.plan else { return vec![hosts] };
    hosts.value = format!("{} → {}", grouped(plan.before.powered_hosts.len() as f64), hosts.value);
    let moves = Headline {
        label: "Moves".into(),
        value: grouped(plan.count_moves() as f64),
        note: format!("in {}", counted(plan.waves.len(), "wave")),
    };
    vec![hosts, moves]
}

fn describe_used_count(label: &str, used_count: usize, total_count: usize) -> Headline {
    let note = format!("of {}", grouped(total_count as f64));
    Headline { label: label.into(), value: grouped(used_count as f64), note }
}

fn describe_tasks(task_count: usize, makespan: f64) -> Headline {
    let note = format!("done in {}", format_duration(makespan));
    Headline { label: "Tasks".into(), value: grouped(task_count as f64), note }
}

fn describe_gap(report: ReportContext) -> Option<Headline> {
    let (objective, bound) = report.solution.objective.zip(report.solution.bound)?;
    let note = format!("no answer is below {}", rounded(bound, report.get_unit()));
    Some(Headline {
        label: "Gap to the bound".into(),
        value: percent(gap(objective, bound)),
        note: report.label_objective(&note),
    })
}
