//! A front as one web page.

use maud::{Markup, html};

use super::text::{list_cells, list_facts, list_headers};
use crate::formats::{Front, Tradeoff};
use crate::report::charts::{Axis, Series, front_chart};
use crate::report::html::{Cell, Section, facts, figure, listing, page, sentences};
use crate::report::units::brief;

/// A page that needs no network.
pub fn render_html(title: &str, front: &Front) -> String {
    let headers = [&list_headers(front)[..], &["Options".to_owned()]].concat();
    let rows = front.points.iter().enumerate().map(|(index, point)| {
        let cells =
            list_cells(front, index).map(|(text, key)| Cell::keyed(&text, key.unwrap_or(0.0)));
        let note = if front.knee == Some(index) { " (knee)" } else { "" };
        let options = Cell::text(&format!("{}{note}", point.premises.what_if));
        cells.into_iter().chain([options]).collect()
    });
    let body = html! {
        (sentences("Why there is no point", &front.reasons))
        @if !front.points.is_empty() {
            div.figures { (draw_front(front)) }
            (listing("Every point", &headers, front.points.len(), rows))
        }
    };
    let sections = [Section { title: "Trade-off".to_owned(), body }];
    page("Pareto front", title, facts(&list_facts(front)), &sections)
}

fn draw_front(front: &Front) -> Markup {
    let [x_title, y_title, ..] = list_headers(front);
    let pairs = front.coordinates.iter().zip(&front.points);
    let bounds: Vec<_> = pairs.filter_map(|(&[x, _], point)| Some([x, point.bound?])).collect();
    let x_values = front.coordinates.iter().map(|point| point[0]);
    let x = match front.tradeoff {
        Tradeoff::Moves => Axis::counting("Moves", x_values.fold(0.0, f64::max) as usize),
        Tradeoff::Makespan => Axis::fitted(x_title, brief, x_values),
    };
    let y_values = front.coordinates.iter().chain(&bounds).map(|point| point[1]);
    let y = Axis::fitted(y_title, brief, y_values);
    let series = [Series { index: 0, name: "Solution" }, Series { index: 1, name: "Lower bound" }];
    let knee = front.knee.map(|knee| front.coordinates[knee]);
    let chart = front_chart(&x, &y, &[(series[0], &front.coordinates), (series[1], &bounds)], knee);
    let caption =
        "Each marker is a checked solution. Beyond the knee, a looser limit gains little.";
    figure("The best objective within each limit", caption, &chart, &series)
}
