//! A replay as one offline web page.

use maud::{Markup, html};

use super::{Replayed, has_failover, hours, mark_estimate, measures, setting};
use crate::report::charts::{Axis, Series, line_chart};
use crate::report::html::{Cell, Section, facts, figure, page, sortable};
use crate::report::units::brief;
use crate::simulation::replay::Tick;

/// The most points of a curve. Each is the mean of the ticks that it stands for.
const POINTS: usize = 96;

/// A page with the comparison, and with power, hosts, overload and migrations through time.
pub fn html(title: &str, all: &[Replayed]) -> String {
    let charts = html! { div.figures {
        (chart(all, &mark_estimate(all, "Power"), "What all hosts draw together.", "kW", |tick| tick.watts / 1e3))
        (chart(all, "Active hosts", "The hosts that are on.", "Hosts", |tick| tick.active))
        (chart(all, "Overload", "Active hosts with more CPU demand than capacity.", "% of hosts", |tick| {
            if tick.active > 0.0 { 100.0 * tick.overloaded / tick.active } else { 0.0 }
        }))
        (chart(all, "Migrations", "The moves that start.", "Migrations a tick", |tick| tick.migrations as f64))
    } };
    let mut meanings = vec![
        ("Overload", "Share of active host time with more CPU demand than capacity"),
        ("SLATAH", "The same, with the time in which a host receives a VM"),
        ("PDM", "Share of CPU demand lost to migrations"),
        ("SLAV", "SLATAH times PDM"),
    ];
    if has_failover(all) {
        meanings.insert(0, ("Spares", "Mean number of empty hosts that are on for failover"));
    }
    let meanings = meanings.into_iter().map(|(term, meaning)| (term, meaning.to_owned()));
    let meanings = facts(&Vec::from_iter(meanings));
    let sections = [
        Section { title: "Figures".to_owned(), body: html! { (comparison(all)) (meanings) } },
        Section { title: "Through time".to_owned(), body: charts },
    ];
    page("Replay", title, html! { p { (setting(all)) } }, &sections)
}

fn series(all: &[Replayed]) -> impl Iterator<Item = Series<'_>> {
    all.iter().enumerate().map(|(index, one)| Series { index, name: &one.policy })
}

fn comparison(all: &[Replayed]) -> Markup {
    let measures = measures(all);
    let titles = ["Policy"].into_iter().chain(measures.iter().map(|measure| measure.0.as_str()));
    let row = |(one, series): (&Replayed, Series)| {
        let cells = measures.iter().map(|(_, value, text)| {
            let value = value(&one.figures);
            Cell::keyed(&text(value), value)
        });
        [Cell { content: series.key(), key: None }].into_iter().chain(cells).collect()
    };
    let rows: Vec<_> = all.iter().zip(series(all)).map(row).collect();
    sortable("Policies", &titles.map(str::to_owned).collect::<Vec<_>>(), &rows)
}

fn chart(
    all: &[Replayed],
    title: &str,
    caption: &str,
    unit: &str,
    value: fn(&Tick) -> f64,
) -> Markup {
    let stride = all.iter().map(|one| one.figures.ticks.len().div_ceil(POINTS)).fold(1, usize::max);
    let points = |one: &Replayed| {
        let point = |(at, ticks): (usize, &[Tick])| {
            let middle = (at * stride) as f64 + ticks.len() as f64 / 2.0;
            let mean = ticks.iter().map(value).sum::<f64>() / ticks.len() as f64;
            [middle * one.tick_seconds / 3600.0, mean]
        };
        one.figures.ticks.chunks(stride).enumerate().map(point).collect::<Vec<_>>()
    };
    let curves: Vec<_> = series(all).zip(all.iter().map(points)).collect();
    let values = curves.iter().flat_map(|(_, points)| points).map(|point| point[1]);
    let x = Axis::fitted("Hours", brief, [0.0, hours(all)]).ending_at(hours(all));
    let y = Axis::fitted(unit, brief, values.chain([0.0]));
    let means = if stride > 1 { format!(" Means of {stride} ticks.") } else { String::new() };
    let legend: Vec<_> = series(all).collect();
    figure(title, &format!("{caption}{means}"), &line_chart(&x, &y, &curves), &legend)
}
