//! Step functions on two axes.

use maud::html;

use super::frame::{ACROSS, Chart, UP, plot};
use super::{Axis, Series};

/// Each curve holds the value of a corner until the next, and that of its last until `end`.
/// A marker shows where it starts. Earlier curves lie on top.
pub fn step_chart(x: &Axis, y: &Axis, end: f64, curves: &[(Series, Vec<[f64; 2]>)]) -> Chart {
    let place = |&[across, up]: &[f64; 2]| (x.place(across, ACROSS), y.place(up, UP));
    let end = x.place(end, ACROSS);
    let marks = html! {
        @for (series, corners) in curves.iter().rev() {
            @if let Some((left, start)) = corners.first().map(place) {
                @let steps: String =
                    corners[1..].iter().map(place).map(|(x, y)| format!("H{x}V{y}")).collect();
                (series.group(html! {
                    (series.line(&format!("M{left} {start}{steps}H{end}")))
                    (series.marker(left, start))
                }))
            }
        }
    };
    plot(x, y, marks)
}
