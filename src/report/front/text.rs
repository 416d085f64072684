//! A front for a terminal and for a spreadsheet.

use std::io::{self, Write};

use crate::analysis::Unit;
use crate::engine::Status;
use crate::formats::{Front, Solution, Tradeoff, gap};
use crate::problems::counted;
use crate::report::summary::Rows;
use crate::report::text::{amount, number, percent};

/// The totals, and a line for each point.
pub fn render_summary(front: &Front) -> String {
    let mut rows = Rows::default();
    for (label, text) in list_facts(front) {
        rows.add(label, &text);
    }
    rows.what_if(&front.premises);
    rows.list("Reason", &front.reasons);
    rows.about(&front.premises);
    if front.points.is_empty() {
        return rows.0;
    }
    let format_line = |[tradeoff, objective, bound, gap]: &[String; 4], note: &str| {
        format!("{tradeoff:>12} {objective:>16} {bound:>16} {gap:>8}{note}\n")
    };
    let mut text = rows.0 + "\n" + &format_line(&list_headers(front), "");
    for index in 0..front.points.len() {
        let cells = list_cells(front, index).map(|(text, _)| text);
        text += &format_line(&cells, if front.knee == Some(index) { "  knee" } else { "" });
    }
    text
}

/// Writes a row for each point.
pub fn write_csv(front: &Front, out: impl Write) -> io::Result<()> {
    let tradeoff = match front.tradeoff {
        Tradeoff::Moves => "moves",
        Tradeoff::Makespan => "makespan",
    };
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record([tradeoff, "objective", "bound", "gap", "unit", "status", "knee"])?;
    for (index, (point, [x, y])) in front.points.iter().zip(&front.coordinates).enumerate() {
        let numbers = [Some(*x), Some(*y), point.bound, get_gap(point)];
        let numbers = numbers.map(|value| value.map(|value| value.to_string()).unwrap_or_default());
        let status = if point.status == Status::Optimal { "optimal" } else { "feasible" };
        let is_knee = if front.knee == Some(index) { "true" } else { "false" };
        writer.write_record(
            numbers.iter().map(String::as_str).chain([front.unit, status, is_knee]),
        )?;
    }
    writer.flush()
}

fn get_gap(point: &Solution) -> Option<f64> {
    Some(gap(point.objective?, point.bound?))
}

pub(super) fn list_facts(front: &Front) -> Vec<(&'static str, String)> {
    let points = counted(front.points.len(), "point");
    let max_gap = front.points.iter().try_fold(0f64, |max, point| Some(max.max(get_gap(point)?)));
    let status = match max_gap {
        _ if front.points.is_empty() => "no feasible answer was found".to_owned(),
        Some(max_gap) => format!("{points}, each within {} of its bound", percent(max_gap)),
        None => points,
    };
    let mut facts = vec![("Front", status)];
    facts.extend(front.knee.map(|knee| ("Knee", describe_point(front, front.coordinates[knee]))));
    if let (Some(hypervolume), Some(bound), Some(reference), Some(point)) =
        (front.hypervolume, front.hypervolume_bound, front.reference, front.points.first())
    {
        let reference = describe_point(front, reference);
        facts
            .push(("Hypervolume", format!("{hypervolume:.6}, and at most {bound:.6} is possible")));
        facts.push(("Reference", reference));
        facts.push((
            "Solver",
            format!("{}, seed {}, threads {}", point.solver, point.seed, point.threads),
        ));
    }
    let cause = if front.interrupted { ": interrupted" } else { "" };
    facts.push(("Stopped", format!("after {:.3} s{cause}", front.seconds)));
    facts
}

fn describe_point(front: &Front, [x, y]: [f64; 2]) -> String {
    let tradeoff = match front.tradeoff {
        Tradeoff::Moves if x.fract() == 0.0 => counted(x as usize, "move"),
        Tradeoff::Moves => format!("{} moves", number(x)),
        Tradeoff::Makespan => amount(x, Unit::Second),
    };
    let unit = Unit::from_symbol(front.unit);
    let caveat = if unit == Unit::WattHour { front.premises.caveat() } else { "" };
    format!("{} at {tradeoff}{caveat}", amount(y, unit))
}

pub(super) fn list_headers(front: &Front) -> [String; 4] {
    let tradeoff = match front.tradeoff {
        Tradeoff::Moves => "Moves",
        Tradeoff::Makespan => "Makespan, s",
    };
    let objective =
        if Unit::from_symbol(front.unit) == Unit::WattHour { "Energy" } else { "Objective" };
    [
        tradeoff.to_owned(),
        format!("{objective}, {}", front.unit),
        "Lower bound".to_owned(),
        "Gap".to_owned(),
    ]
}

/// The text and the value under each header, for the point at `index`.
pub(super) fn list_cells(front: &Front, index: usize) -> [(String, Option<f64>); 4] {
    let point = &front.points[index];
    let [x, y] = front.coordinates[index];
    // A bound that is met could still round to another last digit than the objective.
    let bound = if point.status == Status::Optimal { Some(y) } else { point.bound };
    let format_cell = |value: Option<f64>, format: fn(f64) -> String| {
        (value.map_or("-".to_owned(), format), value)
    };
    [
        format_cell(Some(x), number),
        format_cell(Some(y), number),
        format_cell(bound, number),
        format_cell(get_gap(point), percent),
    ]
}
