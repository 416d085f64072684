//! What runs where and when: a bar for each, or shaded cells once bars would not read.

use maud::{Markup, html};

use super::Axis;
use super::frame::{Chart, FOOT, bottom_axis, shorten, width};
use super::shades::{Mosaic, Shade, outline};
use crate::math::SharedSort;
use crate::report::printable;
use crate::report::text::number;

const WIDE: f64 = 1100.0;
const NAME_ROOM: f64 = 170.0;
/// The most bars, and the most rows of them.
const BARS: usize = 1_500;
const ROWS: usize = 64;
/// The rows and columns of cells.
const BANDS: usize = 40;
const SLICES: usize = 240;

/// Something that takes a `share` of a lane for a time.
pub struct Bar<'a> {
    pub name: &'a str,
    pub lane: usize,
    pub span: [f64; 2],
    pub share: f64,
}

/// The chart, and whether it has a bar for each. Otherwise a cell is shaded by the mean share of
/// its lanes that is taken in its time.
pub fn gantt(axis: &Axis, lanes: &[&str], mut bars: Vec<Bar>) -> (Chart, bool) {
    let left = 12.0 + lanes.iter().map(|lane| width(lane)).fold(0.0, f64::max).min(NAME_ROOM);
    let frame = Frame { axis, lanes, across: [left, WIDE - 24.0] };
    let exact = (bars.len() <= BARS).then(|| frame.bars(&mut bars)).flatten();
    let is_exact = exact.is_some();
    let (bottom, marks) = exact.unwrap_or_else(|| frame.cells(&bars));
    let body = html! { (bottom_axis(axis, frame.across, [0.0, bottom])) (marks) };
    (Chart { width: WIDE, height: bottom + FOOT, body }, is_exact)
}

struct Frame<'a> {
    axis: &'a Axis,
    lanes: &'a [&'a str],
    across: [f64; 2],
}

impl Frame<'_> {
    /// The height and marks of the bars, which are stacked where they overlap, unless too high.
    fn bars(&self, bars: &mut [Bar]) -> Option<(f64, Markup)> {
        bars.sort_by_comparator(|a, b| a.lane.cmp(&b.lane).then(a.span[0].total_cmp(&b.span[0])));
        let (mut ends, mut rows, mut heads) = (Vec::<f64>::new(), Vec::new(), Vec::new());
        for lane in bars.chunk_by(|a, b| a.lane == b.lane) {
            let first = ends.len();
            heads.push((lane[0].lane, first));
            for &Bar { span: [start, end], .. } in lane {
                let free = (first..ends.len()).find(|&row| ends[row] <= start * (1.0 + 1e-9));
                let row = free.unwrap_or(ends.len());
                ends.resize(ends.len().max(row + 1), 0.0);
                ends[row] = end;
                rows.push(row);
            }
        }
        let pitch = (560.0 / ends.len() as f64).clamp(13.0, 28.0).floor();
        let marks = || {
            html! {
                @for &(lane, row) in &heads {
                    @let y = pitch * row as f64;
                    line.grid x1="0" x2=(self.across[1]) y1=(y) y2=(y) {}
                    (self.name(lane, y + pitch / 2.0))
                }
                @for (bar, &row) in bars.iter().zip(&rows) {
                    @let [x, end] = bar.span.map(|time| self.axis.place(time, self.across));
                    @let y = pitch * row as f64;
                    g class=(Shade::of(Some(bar.share)).class()) {
                        title {
                            (printable(bar.name)) ": " (number(bar.span[0])) " to " (number(bar.span[1]))
                        }
                        path d=(outline([x, y + 1.5, (end - x - 0.8).max(0.6), pitch - 3.0])) {}
                        @if pitch > 16.0 && width(bar.name) + 6.0 < end - x {
                            text x=(x + 4.0) y=(y + pitch / 2.0) { (printable(bar.name)) }
                        }
                    }
                }
            }
        };
        (ends.len() <= ROWS).then(|| (pitch * ends.len() as f64, marks()))
    }

    fn cells(&self, bars: &[Bar]) -> (f64, Markup) {
        let together = self.lanes.len().div_ceil(BANDS);
        let bands: Vec<_> = self.lanes.chunks(together).collect();
        let (mut taken, slices) = (vec![[0.0; SLICES]; bands.len()], SLICES as f64);
        for bar in bars {
            let band = bar.lane / together;
            let [from, until] = bar.span.map(|time| slices * self.axis.share(time));
            let cells = taken[band].iter_mut().enumerate().take(until.ceil() as usize);
            for (slice, cell) in cells.skip(from as usize) {
                let overlap = until.min(slice as f64 + 1.0) - from.max(slice as f64);
                *cell += overlap * bar.share / bands[band].len() as f64;
            }
        }
        let pitch = (560.0 / bands.len() as f64).min(28.0).floor();
        let slice = (self.across[1] - self.across[0]) / slices;
        let shade = |&share: &f64| (share > 0.0).then(|| Shade::of(Some(share.min(1.0))));
        let mut mosaic = Mosaic::default();
        for (band, cells) in taken.iter().enumerate() {
            let mut x = self.across[0];
            for run in cells.chunk_by(|a, b| shade(a) == shade(b)) {
                let length = slice * run.len() as f64;
                if let Some(shade) = shade(&run[0]) {
                    mosaic.add(shade, [x, pitch * band as f64 + 1.0, length + 0.2, pitch - 2.0]);
                }
                x += length;
            }
        }
        let marks = html! {
            @for band in 0..bands.len() { (self.name(band * together, pitch * (band as f64 + 0.5))) }
            (mosaic.draw())
        };
        (pitch * bands.len() as f64, marks)
    }

    fn name(&self, lane: usize, y: f64) -> Markup {
        let name = shorten(self.lanes[lane], NAME_ROOM);
        html! { text x=(self.across[0] - 8.0) y=(y) text-anchor="end" { (name) } }
    }
}
