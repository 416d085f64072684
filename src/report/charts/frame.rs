//! What all charts share: their size, their axes and the room for names.

use maud::{Markup, html};
use unicode_width::UnicodeWidthChar;

use super::Axis;
use crate::report::printable;

/// The width of most charts, in units of which a line of text is 12 high.
pub(super) const WIDTH: f64 = 440.0;
/// The right edge of the plotted area, which leaves room for half a label.
pub(super) const RIGHT: f64 = WIDTH - 24.0;
/// The height that the labels and title of a horizontal axis take.
pub(super) const FOOT: f64 = 44.0;

/// The plotted area of a chart with two axes.
pub(super) const ACROSS: [f64; 2] = [76.0, RIGHT];
pub(super) const UP: [f64; 2] = [230.0, 12.0];

/// A drawing.
pub struct Chart {
    pub(super) width: f64,
    pub(super) height: f64,
    pub(super) body: Markup,
}

impl Chart {
    /// The chart as an element of a page, with a `label` for those who cannot see it.
    pub fn inline(&self, label: &str) -> Markup {
        html! {
            svg.chart viewBox={ "0 0 " (self.width) " " (self.height) } role="img" aria-label=(label) {
                (self.body)
            }
        }
    }
}

/// `marks` over the grid, labels and titles of two axes.
pub(super) fn plot(x: &Axis, y: &Axis, marks: Markup) -> Chart {
    let body = html! {
        (bottom_axis(x, ACROSS, [UP[1], UP[0]]))
        @for (at, label) in y.ticks(UP) {
            line.grid x1=(ACROSS[0] - 4.0) x2=(RIGHT) y1=(at) y2=(at) {}
            text.muted x=(ACROSS[0] - 8.0) y=(at) text-anchor="end" { (label) }
        }
        text.muted transform="rotate(-90)" x=(-UP[0].midpoint(UP[1])) y="7" text-anchor="middle" {
            (y.title)
        }
        (marks)
    };
    Chart { width: WIDTH, height: UP[0] + FOOT, body }
}

/// The grid, labels and title of a horizontal axis, for an area from `top` to `bottom`.
pub(super) fn bottom_axis(axis: &Axis, span: [f64; 2], [top, bottom]: [f64; 2]) -> Markup {
    let ticks = axis.ticks(span);
    html! {
        @for (x, _) in &ticks { line.grid x1=(x) x2=(x) y1=(top) y2=(bottom + 4.0) {} }
        (tick_labels(&ticks, bottom + 14.0))
        text.muted x=(span[0].midpoint(span[1])) y=(bottom + 33.0) text-anchor="middle" {
            (axis.title)
        }
    }
}

/// The labels of every tick, or of every second, third and so on if they would touch.
pub(super) fn tick_labels(ticks: &[(f64, String)], y: f64) -> Markup {
    let is_clear = |&stride: &usize| {
        let mut pairs = ticks.iter().zip(&ticks[stride..]).step_by(stride);
        pairs.all(|(a, b)| b.0 - a.0 > width(&a.1).midpoint(width(&b.1)) + 2.0)
    };
    let stride = (1..ticks.len()).find(is_clear).unwrap_or(usize::MAX);
    html! {
        @for (x, label) in ticks.iter().step_by(stride) {
            text.muted x=(x) y=(y) text-anchor="middle" { (label) }
        }
    }
}

/// A generous guess at the width of `text`, whose font is the reader's.
pub(super) fn width(text: &str) -> f64 {
    text.chars().map(advance).sum()
}

fn advance(c: char) -> f64 {
    match c {
        'm' | 'w' | 'M' | 'W' | '%' | '…' => 12.0,
        'i' | 'j' | 'l' | '.' | '-' | ' ' => 4.5,
        _ if c.is_uppercase() => 9.0,
        _ => 7.5 * c.width().unwrap_or(0) as f64,
    }
}

/// `text` cut to fit `room`. The middle goes, since similar names tend to differ at an end.
pub(super) fn shorten(text: &str, room: f64) -> String {
    let text = printable(text);
    if width(&text) <= room {
        return text;
    }
    let half = || {
        let mut used = advance('…');
        move |&c: &char| {
            used += 2.0 * advance(c);
            used <= room
        }
    };
    let tail: Vec<char> = text.chars().rev().take_while(half()).collect();
    text.chars().take_while(half()).chain(['…']).chain(tail.into_iter().rev()).collect()
}

#[cfg(test)]
mod tests {
    use super::{shorten, tick_labels};

    #[test]
    fn long_names_keep_both_ends_and_wide_characters_count_twice() {
        assert_eq!(shorten("annealing", 72.0), "annealing");
        assert_eq!(shorten("annealing-hot", 72.0), "anne…-hot");
        assert_eq!(shorten("焼きなまし法", 72.0), "焼き…し法");
    }

    #[test]
    fn labels_are_thinned_only_where_they_would_touch() {
        let shown = |apart: f64| {
            let ticks = [0.0, 1.0, 2.0, 3.0, 4.0].map(|n| (n * apart, "1000".to_owned()));
            tick_labels(&ticks, 0.0).into_string().matches("1000").count()
        };
        assert_eq!([40.0, 20.0, 1.0].map(shown), [5, 3, 1]);
    }
}
