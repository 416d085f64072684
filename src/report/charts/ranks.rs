//! The critical-difference diagram (Demšar 2006), with all names on one side.

use maud::html;

use super::frame::{Chart, RIGHT, WIDTH, tick_labels};
use super::rows::ROW;
use super::{Axis, Series};

/// The height at which the axis of ranks lies.
const AXIS: f64 = 54.0;
/// The distance between bars.
const BAR: f64 = 8.0;

/// Mean `ranks`, in rising order, with a bar across each group that spans less than `difference`.
pub fn critical_difference(ranks: &[(Series, f64)], difference: f64) -> Chart {
    let count = ranks.len() as f64;
    let axis = Axis::linear("", |rank| rank.to_string(), [1.0, count], 1.0);
    let span = [Series::margin(ranks.iter().map(|rank| rank.0)), RIGHT];
    let (left, place) = (span[0], |rank| axis.place(rank, span));
    let groups = groups(&ranks.iter().map(|rank| rank.1).collect::<Vec<_>>(), difference);
    let top = AXIS + BAR * groups.len() as f64 + 22.0;
    let body = html! {
        text.muted x=(left) y="7" { (format!("critical difference {difference:.2}")) }
        @let end = if 1.0 + difference > count { "" } else { "m0-3v6" };
        path.ruler d=(format!("M{left} 18v6m0-3H{}{end}", place(1.0 + difference))) {}
        line.ruler x1=(left) x2=(RIGHT) y1=(AXIS) y2=(AXIS) {}
        @let ticks = axis.ticks(span);
        @for (x, _) in &ticks { line.ruler x1=(x) x2=(x) y1=(AXIS - 5.0) y2=(AXIS) {} }
        (tick_labels(&ticks, AXIS - 14.0))
        @for (row, &(series, rank)) in ranks.iter().enumerate() {
            @let (x, y) = (place(rank), top + ROW * row as f64);
            (series.group(html! {
                (series.label(left, y))
                (series.line(&format!("M{x} {AXIS}V{y}H{}", left - 7.0)))
                (series.marker(x, y))
            }))
        }
        @for (row, &[first, last]) in groups.iter().enumerate() {
            @let y = AXIS + 11.0 + BAR * row as f64;
            line.link x1=(place(first) - 3.0) x2=(place(last) + 3.0) y1=(y) y2=(y) {}
        }
    };
    Chart { width: WIDTH, height: top + ROW * count - 8.0, body }
}

/// The ends of each longest run of two or more `ranks` that spans less than `difference`.
fn groups(ranks: &[f64], difference: f64) -> Vec<[f64; 2]> {
    let mut groups = Vec::new();
    let mut covered = 0;
    for (first, &rank) in ranks.iter().enumerate() {
        let end = ranks.partition_point(|other| other - rank < difference);
        if end > covered.max(first + 1) {
            groups.push([rank, ranks[end - 1]]);
            covered = end;
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::groups;

    #[test]
    fn bars_may_overlap_but_none_lies_within_another_or_joins_a_rank_to_itself() {
        assert_eq!(groups(&[1.0, 1.5, 1.8, 2.6, 5.0], 1.0), [[1.0, 1.8], [1.8, 2.6]]);
        assert_eq!(groups(&[2.0, 2.0, 2.0], 0.5), [[2.0, 2.0]]);
        assert!(groups(&[1.0, 2.0], 0.5).is_empty());
    }
}
