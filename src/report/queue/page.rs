//! The findings as one web page.

use maud::{Markup, html};

use super::{MeasureUnit, bare, margin, measure, method, policy, quantity};
use crate::report::charts::{Axis, Dot, Series, dot_plot, line_chart};
use crate::report::html::{
    Cell, Headline, Section, facts, figure, headlines, listing, page, sentences,
};
use crate::report::units::brief;
use crate::simulation::queue::{Course, Findings, Machine};

/// The most machines that charts show.
const CHARTED: usize = 24;

/// A page that needs no network.
pub fn html(title: &str, findings: &Findings) -> String {
    let lead =
        facts(&[(policy(findings), findings.policy.to_owned()), ("Method", method(findings))]);
    let mut sections = vec![means(findings)];
    sections.extend(findings.over_time.as_ref().map(over_time));
    sections.push(machines(&findings.machines));
    page("Queueing model", title, lead, &sections)
}

fn means(findings: &Findings) -> Section {
    let card = |(key, &mean): (&str, &f64)| {
        let (label, unit) = measure(key);
        let unit = match unit {
            MeasureUnit::Share => None,
            MeasureUnit::Named(name) => Some(name.to_owned()),
        };
        let note = [margin(findings, key), unit];
        let note = note.into_iter().flatten().collect::<Vec<_>>().join(" ");
        Headline { label: label.to_owned(), value: bare(key, mean), note }
    };
    let cards: Vec<_> = findings.means.iter().map(card).collect();
    let title = if findings.over_time.is_some() { "Steady state" } else { "The batch" };
    let body = html! { (headlines(&cards)) (sentences("Warnings", &findings.warnings)) };
    Section { title: title.to_owned(), body }
}

fn axis(key: &str, values: impl Iterator<Item = f64>) -> Axis {
    let (label, unit) = measure(key);
    let (unit, text): (_, fn(f64) -> String) = match unit {
        MeasureUnit::Share => ("%", |share| brief(100.0 * share)),
        MeasureUnit::Named(name) => (name, brief),
    };
    // A measure that stays near zero still gets a readable scale.
    Axis::fitted(format!("{label}, {unit}"), text, values.chain([0.0, 0.01]))
}

fn over_time(course: &Course) -> Section {
    let time = Axis::fitted("Seconds from an empty start", brief, course.time.iter().copied());
    let chart = |(key, values): (&str, &Vec<f64>)| {
        let name = measure(key).0;
        let points = course.time.iter().zip(values).map(|(&time, &value)| [time, value]).collect();
        let curve = (Series { index: 0, name }, points);
        let chart = line_chart(&time, &axis(key, values.iter().copied()), &[curve]);
        figure(name, "The expected value at each moment.", &chart, &[])
    };
    Section { title: "Over time".to_owned(), body: figures(course.values.iter().map(chart)) }
}

fn machines(machines: &[Machine]) -> Section {
    let keys = || machines.iter().take(1).flat_map(|first| first.means.iter()).map(|(key, _)| key);
    let chart = |key: &str| {
        let dots = machines.iter().enumerate().map(|(index, machine)| {
            let value = machine.means.get(key).copied();
            let note = value.map(|value| bare(key, value)).unwrap_or_default();
            (Series { index, name: &machine.id }, Dot { value, note })
        });
        let dots: Vec<_> = dots.collect();
        let axis = axis(key, dots.iter().filter_map(|(_, dot)| dot.value));
        figure(measure(key).0, "The mean of each machine.", &dot_plot(&axis, &dots), &[])
    };
    let headers = ["Name"].into_iter().chain(keys().map(|key| measure(key).0));
    let headers: Vec<_> = headers.map(String::from).collect();
    let rows = machines.iter().map(|machine| {
        let means =
            machine.means.iter().map(|(key, &mean)| Cell::keyed(&quantity(key, mean), mean));
        [Cell::text(&machine.id)].into_iter().chain(means).collect()
    });
    let body = html! {
        @if machines.len() <= CHARTED { (figures(keys().map(chart))) }
        (listing("Every machine", &headers, machines.len(), rows))
    };
    Section { title: "Machines".to_owned(), body }
}

fn figures(all: impl Iterator<Item = Markup>) -> Markup {
    html! { div.figures { @for figure in all { (figure) } } }
}
