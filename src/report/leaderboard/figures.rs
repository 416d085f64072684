//! A leaderboard's charts.

use maud::{Markup, html};

use super::caveats::{describe_caveats, format_marks, list_footnotes};
use super::slugs::list_board_slugs;
use super::table::{gap, name};
use crate::leaderboard::{Board, Curve, Standing, Standings};
use crate::report::charts::{
    Axis, Chart, Dot, Series, box_plot, critical_difference, dot_plot, render_standalone, sheet,
    step_chart,
};
use crate::report::html::figure;
use crate::report::text::number;
use crate::report::units::{brief, time};

const FAILURE_FOOTNOTE: &str = "*Omits failed runs.";

/// One chart of a board.
struct Plot<'a> {
    /// The end of its file name.
    slug: &'static str,
    title: &'static str,
    caption: &'static str,
    chart: Chart,
    legend: Vec<Series<'a>>,
}

/// An SVG file of each entrant's mean gap to the bound on each set, for a light or a dark page.
pub fn chart(all: &Standings) -> String {
    let sets = all.boards.iter().filter(|board| !board.rows.is_empty());
    let standings = sets.clone().flat_map(|board| &board.standings);
    let axis = build_mean_gap_axis(standings.clone());
    let panel = |board: &Board| {
        let heading = format!("{} (n = {})", board.name, board.instances);
        (heading, dot_plot(&axis, &each(all, board, build_dot)))
    };
    let mut subtitle = "By mean rank. Log scale; shorter is better.".to_owned();
    if standings.clone().any(omits_failures) {
        subtitle = format!("{subtitle} {FAILURE_FOOTNOTE}");
    }
    let footnotes = list_footnotes(standings.map(|standing| standing.caveats));
    sheet(&all.title, &subtitle, &footnotes, &sets.map(panel).collect::<Vec<_>>())
}

/// The file name and the SVG text of each plot of each board, with its legend, for a paper.
pub fn render_plots(all: &Standings) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for (board, board_slug) in all.boards.iter().zip(list_board_slugs(all)) {
        let mut caveats = Vec::new();
        for standing in &board.standings {
            let entrant = name(all, standing.entrant);
            caveats.extend(
                describe_caveats(standing).iter().map(|text| format!("{entrant}: {text} runs")),
            );
        }
        // A plot with a row for each entrant needs a legend only for the names that it truncates.
        let entrants = board.standings.iter().map(|standing| series(all, standing.entrant));
        let truncated: Vec<_> = entrants.filter(|series| series.has_truncated_label()).collect();
        let mut add_file = |plot: Plot, footnotes: &[String]| {
            let legend = if plot.legend.is_empty() { &truncated } else { &plot.legend };
            let title = format!("{}: {}. {}", plot.title, board.name, plot.caption);
            let svg = render_standalone(&title, &plot.chart, legend, footnotes);
            files.push((format!("{board_slug}_{}.svg", plot.slug), svg));
        };
        for plot in list_plots(all, board) {
            add_file(plot, &caveats);
        }
        if let Some(plot) = plot_mean_gaps(all, board) {
            let has_failures = board.standings.iter().any(omits_failures);
            caveats.extend(has_failures.then(|| FAILURE_FOOTNOTE.to_owned()));
            add_file(plot, &caveats);
        }
    }
    files
}

/// Those of a board's charts that have something to show.
pub(super) fn figures(all: &Standings, board: &Board) -> Markup {
    html! {
        @for plot in list_plots(all, board) {
            (figure(plot.title, plot.caption, &plot.chart, &plot.legend))
        }
    }
}

fn list_plots<'a>(all: &'a Standings, board: &Board) -> Vec<Plot<'a>> {
    let builders = [plot_by_time, plot_by_evaluations, profiles, gaps, ranks];
    builders.into_iter().filter_map(|build| build(all, board)).collect()
}

fn get_mean_gap(standing: &Standing) -> Option<f64> {
    standing.gap_to_bound.as_ref().map(|spread| spread.mean)
}

fn omits_failures(standing: &Standing) -> bool {
    standing.failures > 0 && get_mean_gap(standing).is_some()
}

fn build_mean_gap_axis<'a>(standings: impl Iterator<Item = &'a Standing>) -> Axis {
    Axis::log("mean gap to the bound", percent, standings.filter_map(get_mean_gap))
}

fn build_dot(standing: &Standing) -> Dot {
    let value = get_mean_gap(standing);
    let note = match (value, standing.failures) {
        (Some(value), 0) => gap(value),
        (Some(value), _) => format!("*{}", gap(value)),
        (None, failures) if failures == standing.runs => "failed".to_owned(),
        (None, _) => "no bound".to_owned(),
    };
    Dot { value, note: note + &format_marks(standing.caveats) }
}

fn plot_mean_gaps<'a>(all: &'a Standings, board: &Board) -> Option<Plot<'a>> {
    board.standings.iter().find_map(get_mean_gap)?;
    Some(Plot {
        slug: "mean-gaps",
        title: "Mean gaps",
        caption: "By mean rank. Shorter is better.",
        chart: dot_plot(&build_mean_gap_axis(board.standings.iter()), &each(all, board, build_dot)),
        legend: Vec::new(),
    })
}

pub(super) fn series(all: &Standings, entrant: usize) -> Series<'_> {
    Series { index: entrant, name: name(all, entrant) }
}

fn plot_by_time<'a>(all: &'a Standings, board: &Board) -> Option<Plot<'a>> {
    let (curves, legend) = curves(all, board, |standing| standing.convergence.clone())?;
    let ends = board.standings.iter().map(|standing| standing.seconds);
    Some(Plot {
        slug: "convergence",
        title: "Convergence",
        caption: "The gap as time passes, on log scales. Lower and further left is better.",
        chart: draw_convergence("time", time, &curves, ends),
        legend,
    })
}

fn plot_by_evaluations<'a>(all: &'a Standings, board: &Board) -> Option<Plot<'a>> {
    let (curves, legend) =
        curves(all, board, |standing| standing.convergence_by_evaluations.clone())?;
    Some(Plot {
        slug: "evaluations",
        title: "Convergence by evaluations",
        caption: "The gap against the work done, on log scales. Lower and further left is better.",
        chart: draw_convergence("evaluations", brief, &curves, std::iter::empty()),
        legend,
    })
}

/// The horizontal axis spans the corners of `curves`, and `ends`.
fn draw_convergence(
    axis_title: &'static str,
    format_tick: fn(f64) -> String,
    curves: &[(Series, Curve)],
    ends: impl Iterator<Item = f64> + Clone,
) -> Chart {
    let corners = || curves.iter().flat_map(|curve| &curve.1);
    let positions = corners().map(|corner| corner[0]).chain(ends);
    let end = positions.clone().fold(0.0, f64::max);
    let x = Axis::log(axis_title, format_tick, positions);
    let y = Axis::log("median gap to the bound", percent, corners().map(|corner| corner[1]));
    step_chart(&x, &y, end, curves)
}

fn profiles<'a>(all: &'a Standings, board: &Board) -> Option<Plot<'a>> {
    // Factors crowd just above 1, so the axis shows their excess over it.
    let excess = |standing: &Standing| {
        standing.profile.iter().map(|&[factor, share]| [factor - 1.0, share]).collect()
    };
    let (curves, legend) = curves(all, board, excess).filter(|_| board.standings.len() > 1)?;
    let excesses = curves.iter().flat_map(|curve| &curve.1).map(|corner| corner[0]);
    let x = Axis::log("margin above the best entrant", percent, excesses);
    let y = Axis::linear("instances", percent, [0.0, 1.0], 0.25);
    let caption = "The share of instances within a margin of the best entrant. Higher is better.";
    let chart = step_chart(&x, &y, f64::INFINITY, &curves);
    Some(Plot { slug: "profile", title: "Performance profile", caption, chart, legend })
}

fn gaps<'a>(all: &'a Standings, board: &Board) -> Option<Plot<'a>> {
    let bounded = board.standings.iter().any(|standing| standing.gap_to_bound.is_some());
    let boxes = each(all, board, |standing| {
        let spread = if bounded { &standing.gap_to_bound } else { &standing.gap_to_best };
        spread.as_ref().map(|spread| spread.quartiles)
    });
    let values: Vec<f64> = boxes.iter().filter_map(|row| row.1).flatten().collect();
    if values.is_empty() {
        return None;
    }
    let title = if bounded { "gap to the bound" } else { "gap to the best known value" };
    let chart = box_plot(&Axis::log(title, percent, values), &boxes);
    let caption = "Median, middle half and extremes over the instances. Further left is better.";
    Some(Plot { slug: "gaps", title: "Final gaps", caption, chart, legend: Vec::new() })
}

fn ranks<'a>(all: &'a Standings, board: &Board) -> Option<Plot<'a>> {
    let difference = board.friedman.as_ref()?.critical_difference;
    let chart = critical_difference(&each(all, board, |standing| standing.mean_rank), difference);
    let caption = "1 is best. A bar joins entrants that Nemenyi's test cannot tell apart at 5%.";
    Some(Plot { slug: "ranks", title: "Mean ranks", caption, chart, legend: Vec::new() })
}

/// Each of a board's entrants, with what `pick` takes from its standing.
fn each<'a, T>(
    all: &'a Standings,
    board: &Board,
    pick: impl Fn(&Standing) -> T,
) -> Vec<(Series<'a>, T)> {
    board.standings.iter().map(|standing| (series(all, standing.entrant), pick(standing))).collect()
}

/// The finite corners of the entrants that have any, and those entrants.
type Curves<'a> = (Vec<(Series<'a>, Curve)>, Vec<Series<'a>>);

fn curves<'a>(
    all: &'a Standings,
    board: &Board,
    pick: impl Fn(&Standing) -> Curve,
) -> Option<Curves<'a>> {
    let mut curves = each(all, board, pick);
    curves.retain_mut(|(_, curve)| {
        curve.retain(|corner| corner.iter().all(|value| value.is_finite()));
        !curve.is_empty()
    });
    let legend: Vec<_> = curves.iter().map(|curve| curve.0).collect();
    (!legend.is_empty()).then_some((curves, legend))
}

fn percent(share: f64) -> String {
    format!("{}%", number(100.0 * share))
}
