//! Charts with a row for each series.

use maud::{Markup, html};

use super::frame::{Chart, FOOT, RIGHT, WIDTH, bottom_axis, width};
use super::{Axis, Series};

/// The height of a row.
pub(super) const ROW: f64 = 22.0;

/// A value, if there is one, and what to write at the end of its row.
pub struct Dot {
    pub value: Option<f64>,
    pub note: String,
}

/// A marker on a stem for each series.
pub fn dot_plot(axis: &Axis, rows: &[(Series, Dot)]) -> Chart {
    let right = WIDTH - 14.0 - rows.iter().map(|(_, dot)| width(&dot.note)).fold(64.0, f64::max);
    by_row(axis, rows, right, |series, dot, span, y| {
        html! {
            @if let Some(x) = dot.value.map(|value| axis.place(value, span)) {
                line.line x1=(span[0]) x2=(x) y1=(y) y2=(y) {}
                (series.marker(x, y))
            }
            text x=(WIDTH - 4.0) y=(y) text-anchor="end" { (dot.note) }
        }
    })
}

/// For each series, a box between the quartiles, a marker at the median and whiskers to the ends.
pub fn box_plot(axis: &Axis, rows: &[(Series, Option<[f64; 5]>)]) -> Chart {
    by_row(axis, rows, RIGHT, |series, quartiles, span, y| {
        let Some(quartiles) = quartiles else {
            return html! { text.muted x=(span[0] + 6.0) y=(y) { "no value" } };
        };
        let [least, lower, median, upper, most] = quartiles.map(|value| axis.place(value, span));
        let (top, cap) = (y - 7.0, y - 4.0);
        html! {
            path.box d=(format!("M{lower} {top}H{upper}v14H{lower}z")) {}
            path.box d=(format!("M{least} {cap}v8m0-4H{lower}M{most} {cap}v8M{most} {y}H{upper}"))
                style="fill:none" {}
            (series.marker(median, y))
        }
    })
}

/// The names and the axis, around what `draw` makes of each row's data, span and height.
fn by_row<T>(
    axis: &Axis,
    rows: &[(Series, T)],
    right: f64,
    draw: impl Fn(Series, &T, [f64; 2], f64) -> Markup,
) -> Chart {
    let span = [Series::margin(rows.iter().map(|row| row.0)), right];
    let bottom = ROW * rows.len() as f64 + 4.0;
    let body = html! {
        (bottom_axis(axis, span, [0.0, bottom]))
        @for (row, (series, data)) in rows.iter().enumerate() {
            @let y = ROW * (row as f64 + 0.5) + 2.0;
            (series.group(html! { (series.label(span[0], y)) (draw(*series, data, span, y)) }))
        }
    };
    Chart { width: WIDTH, height: bottom + FOOT, body }
}
