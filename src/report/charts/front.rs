//! The points of a Pareto front.

use maud::html;

use super::frame::{ACROSS, Chart, UP, plot};
use super::{Axis, Series};

/// Lines with a marker at every point, and a labelled ring around `knee`. Earlier curves lie on top.
pub fn front_chart(
    x: &Axis,
    y: &Axis,
    curves: &[(Series, &[[f64; 2]])],
    knee: Option<[f64; 2]>,
) -> Chart {
    let locate = |point: &[f64; 2]| (x.place(point[0], ACROSS), y.place(point[1], UP));
    let marks = html! {
        @for (series, points) in curves.iter().rev().filter(|(_, points)| !points.is_empty()) {
            @let path: String = points.iter().map(locate).map(|(x, y)| format!("{x} {y} ")).collect();
            (series.group(html! {
                (series.line(&format!("M{path}")))
                @for (x, y) in points.iter().map(locate) { (series.marker(x, y)) }
            }))
        }
        @if let Some((x, y)) = knee.as_ref().map(locate) {
            circle.ruler cx=(x) cy=(y) r="9" {}
            text x=(x + 10.0) y=(y - 14.0) { "Knee" }
        }
    };
    plot(x, y, marks)
}
