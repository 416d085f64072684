//! The Markdown table, and the marks on its rows.

use std::time::Duration;

use crate::cases::{Case, ONE_PASS};
use crate::measure::{CAP, End, Sample};

pub const HEADER: &str = "\
| Job | Usual size | Binary: small | usual | 10 × | Library: small | usual | 10 × | Mark |
|---|--:|--:|--:|--:|--:|--:|--:|---|";

/// Ten times the job may take so many times the time or memory: sorting and caches need some.
const MOST_GROWTH: u32 = 25;
/// Growth up to so long a time is noise.
const BRIEF: Duration = Duration::from_millis(100);
/// A run may pass its limit by 5% and this.
const GRACE: Duration = Duration::from_millis(50);

/// The row of a case, with the samples of the binary and of the library.
pub fn row(case: &Case, doors: [&[Sample]; 2]) -> String {
    let cells = doors.iter().flat_map(|door| (0..3).map(|size| door.get(size).map(cell)));
    let cells: Vec<_> = cells.map(Option::unwrap_or_default).collect();
    let ends = |end| doors.iter().flat_map(|door| *door).any(|sample| sample.end == end);
    let marks = [
        ("**grows**", doors.iter().any(|door| grows(door))),
        ("**overruns**", doors.iter().any(|door| overruns(case, door))),
        ("**cut short**", doors.iter().any(|door| is_cut_short(case, door))),
        ("**capped**", ends(End::Capped)),
        // Only a solver may find an instance too large.
        ("**fails**", ends(End::Crashed) || ends(End::Refused) && case.limits.is_none()),
    ];
    let marks: Vec<_> = marks.iter().filter(|mark| mark.1).map(|mark| mark.0).collect();
    let usual = case.sizes.get(1).map(usize::to_string).unwrap_or_default();
    format!("| {} | {usual} | {} | {} |", case.name, cells.join(" | "), marks.join(", "))
}

fn cell(&Sample { time, bytes, end }: &Sample) -> String {
    let (milliseconds, mebibytes) = (1e3 * time.as_secs_f64(), bytes >> 20);
    let decimals = usize::from(milliseconds < 10.0);
    let figures = format!("{milliseconds:.decimals$} ms, {mebibytes} MiB");
    match end {
        End::Done => figures,
        End::Empty => figures + ", no answer",
        End::Refused => figures + ", refused",
        End::Crashed => figures + ", crashed",
        End::Capped => format!("over {} s, {mebibytes} MiB", CAP.as_secs()),
    }
}

fn grows(samples: &[Sample]) -> bool {
    let [_, usual, large] = samples else { return false };
    large.time > BRIEF.max(usual.time * MOST_GROWTH)
        || large.bytes > usual.bytes * u64::from(MOST_GROWTH)
}

/// Whether a one-pass solver needed all its time, which hides how it grows.
fn is_cut_short(case: &Case, samples: &[Sample]) -> bool {
    case.limits == Some(ONE_PASS) && samples.iter().any(|at| at.time > ONE_PASS[0] * 9 / 10)
}

fn overruns(case: &Case, samples: &[Sample]) -> bool {
    let mut runs = samples.iter().zip(case.limits.into_iter().flatten());
    runs.any(|(sample, limit)| sample.time > limit + limit / 20 + GRACE)
}
