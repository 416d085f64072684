//! What the page says of any problem: faults, assumptions and the search.

use maud::{Markup, html};

use super::context::ReportContext;
use crate::engine::Progress;
use crate::formats::Solution;
use crate::leaderboard::thinned;
use crate::messages::{Topic, list_rows};
use crate::problems::is_default;
use crate::problems::placement::About;
use crate::report::charts::{Axis, Series, step_chart};
use crate::report::html::{Section, facts, figure, sentences};
use crate::report::summary::{RETURNED_START, stop};
use crate::report::text::amount;
use crate::report::units::{brief, grouped, time};

pub(super) fn faults(Solution { reasons, violations, .. }: &Solution) -> Option<Section> {
    let body = html! {
        (sentences("Why no answer can exist", reasons))
        (sentences("What the best attempt breaks", violations))
    };
    (reasons.len() + violations.len() > 0).then(|| Section { title: "Faults".into(), body })
}

pub(super) fn assumptions(about: &About) -> Option<Section> {
    let body = html! {
        @if about.estimated {
            p.note {
                "Some power curves or loads are estimates, and so is every figure that rests on \
                 them. The bound is proved for the data as given."
            }
        }
        (sentences("Assumed or left out", &about.assumptions))
        (sentences("Not in the data, so check before acting", &about.unchecked))
    };
    (!body.0.is_empty()).then(|| Section { title: "Assumptions".into(), body })
}

pub(super) fn run(report: ReportContext, trace: &[Progress]) -> Section {
    let solution = report.solution;
    let parameters = solution.parameters.iter().map(|(key, value)| format!(", {key}={value}"));
    let mut how = vec![
        ("Solver", solution.solver.clone() + &parameters.collect::<String>()),
        ("Seed", solution.seed.to_string()),
        ("Threads", solution.threads.to_string()),
        ("Evaluations", grouped(solution.evaluations as f64)),
        ("Stopped", format!("after {:.3} s: {}", solution.seconds, stop(solution.stop))),
    ];
    how.extend(solution.returned_start.then(|| ("Start", RETURNED_START.to_owned())));
    let body = html! {
        (facts(&how))
        div.figures {
            @if let Some(figure) = convergence(report, trace) { (figure) }
            div.rows { (facts(&results(report))) }
        }
    };
    Section { title: "The run".into(), body }
}

/// The rows of the summary, but for those that have a section of their own.
fn results(report: ReportContext) -> Vec<(&'static str, String)> {
    let solution = report.solution;
    let values = [("Objective", solution.objective), ("Lower bound", solution.bound)];
    let values = values.into_iter().filter_map(|(label, value)| {
        Some((label, report.label_objective(&amount(value?, report.get_unit()))))
    });
    let what_if = &solution.premises.what_if;
    let what_if = (!is_default(what_if)).then(|| ("What if", what_if.to_string()));
    let rows = report.analysis.into_iter().flat_map(list_rows);
    let rows = rows.filter(|row| {
        !row.is_continuation
            && !matches!(row.topic, Topic::StaysOn | Topic::Wave(_) | Topic::Penalty)
    });
    what_if.into_iter().chain(values).chain(rows.map(|row| row.into_labelled_text())).collect()
}

fn convergence(report: ReportContext, trace: &[Progress]) -> Option<Markup> {
    let curve = |index, name, pick: fn(&Progress) -> Option<f64>| {
        let corners = trace.iter().filter_map(|at| Some([at.elapsed.as_secs_f64(), pick(at)?]));
        let mut corners: Vec<_> = corners.filter(|corner| corner[1].is_finite()).collect();
        corners.dedup_by_key(|corner| corner[1]);
        (!corners.is_empty()).then(|| (Series { index, name }, thinned(corners, |at| at[0])))
    };
    let best = curve(0, "best answer", |at| at.best)?;
    let curves: Vec<_> = [best].into_iter().chain(curve(1, "lower bound", |at| at.bound)).collect();
    let (corners, end) = (curves.iter().flat_map(|curve| &curve.1), report.solution.seconds);
    let x = Axis::log("time", time, corners.clone().map(|corner| corner[0]).chain([end]));
    let y =
        Axis::fitted(report.label_objective(report.solution.unit), brief, corners.map(|at| at[1]));
    let legend: Vec<_> = curves.iter().map(|curve| curve.0).collect();
    let caption = "The best possible answer lies between the best one found and the bound.";
    Some(figure("Convergence", caption, &step_chart(&x, &y, end, &curves), &legend))
}
