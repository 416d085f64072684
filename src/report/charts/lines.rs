//! Curves with any number of points, drawn with no more than can be seen.

use maud::html;

use super::frame::{ACROSS, Chart, UP, plot};
use super::{Axis, Series};

/// The most points of a curve that are drawn.
const POINTS: usize = 340;

/// Lines through the points of each curve, or through evenly spaced ones, with a marker at the last.
pub fn line_chart(x: &Axis, y: &Axis, curves: &[(Series, Vec<[f64; 2]>)]) -> Chart {
    let place = |&[across, up]: &[f64; 2]| (x.place(across, ACROSS), y.place(up, UP));
    let marks = html! {
        @for (series, points) in curves.iter().rev() {
            @if let Some((right, end)) = points.last().map(place) {
                @let shown = points.iter().step_by(points.len().div_ceil(POINTS)).map(place);
                @let path: String = shown.map(|(x, y)| format!("{x} {y} ")).collect();
                (series.group(html! {
                    (series.line(&format!("M{path}{right} {end}")))
                    (series.marker(right, end))
                }))
            }
        }
    };
    plot(x, y, marks)
}

/// The area under a step function that ends at its last corner. One with very many corners is drawn
/// as its means over equal slices, which keeps the area.
pub fn area_chart(x: &Axis, y: &Axis, series: Series, corners: &[[f64; 2]]) -> Chart {
    let steps: String = (averaged(corners).windows(2))
        .map(|pair| format!("V{}H{}", y.place(pair[0][1], UP), x.place(pair[1][0], ACROSS)))
        .collect();
    let left = x.place(corners.first().map_or(0.0, |corner| corner[0]), ACROSS);
    let floor = y.place(0.0, UP);
    plot(x, y, series.group(html! { path.box d=(format!("M{left} {floor}{steps}V{floor}")) {} }))
}

fn averaged(corners: &[[f64; 2]]) -> Vec<[f64; 2]> {
    if corners.len() <= POINTS {
        return corners.to_vec();
    }
    let start = corners[0][0];
    let slice = (corners[corners.len() - 1][0] - start) / POINTS as f64;
    let mut means: Vec<_> = (0..=POINTS).map(|at| [start + slice * at as f64, 0.0]).collect();
    for pair in corners.windows(2) {
        let [from, until] = [pair[0][0], pair[1][0]].map(|at| (at - start) / slice);
        let slices = means.iter_mut().enumerate().take(until.ceil() as usize).skip(from as usize);
        for (at, mean) in slices {
            mean[1] += pair[0][1] * (until.min(at as f64 + 1.0) - from.max(at as f64));
        }
    }
    means
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn averaging_keeps_the_area() {
        let corners: Vec<_> = (0..=7_000).map(|at| [f64::from(at), f64::from(at % 7)]).collect();
        let means = averaged(&corners);
        let area: f64 = means.windows(2).map(|pair| pair[0][1] * (pair[1][0] - pair[0][0])).sum();
        assert!(means.len() == POINTS + 1 && (area - 21_000.0).abs() < 1e-6);
    }
}
