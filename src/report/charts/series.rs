//! The look that tells one series from another.

use maud::{Markup, html};

use super::frame::{shorten, width};
use crate::report::printable;

/// Okabe and Ito's colours for all kinds of sight, without yellow and with grey for black.
const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#8a8a8a", "#56b4e9"];
/// Five dashes and shapes against seven colours give 35 looks before one repeats.
const DASHES: [&str; 5] = ["none", "7 3", "2 2.5", "8 2.5 2 2.5", "4 4"];
const SHAPES: [&str; 5] = [
    "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
    "m-4-4h8v8h-8z",
    "m0-5.5l5.5 9.5h-11z",
    "m0-5.5l5.5 5.5l-5.5 5.5l-5.5-5.5z",
    "m0 5.5l5.5-9.5h-11z",
];
/// The most room that a name takes beside a chart.
const NAME_ROOM: f64 = 150.0;

/// Something drawn in several charts. Its index gives it the same look in all of them.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    pub index: usize,
    pub name: &'a str,
}

impl Series<'_> {
    /// A sample of the line and marker, and then the name.
    pub fn key(self) -> Markup {
        html! {
            span.key data-series=(self.index) {
                svg viewBox="0 0 36 12" color=(self.colour()) aria-hidden="true" {
                    (self.line("M0 6H36")) (self.marker(18.0, 6.0))
                }
                bdi { (printable(self.name)) }
            }
        }
    }

    /// `marks` in this series' colour, with its name as their tooltip.
    pub(super) fn group(self, marks: Markup) -> Markup {
        html! {
            g color=(self.colour()) data-series=(self.index) {
                title { (printable(self.name)) }
                (marks)
            }
        }
    }

    pub(super) fn line(self, path: &str) -> Markup {
        html! { path.line d=(path) stroke-dasharray=(DASHES[self.index % DASHES.len()]) {} }
    }

    pub(super) fn marker(self, x: f64, y: f64) -> Markup {
        html! { path.marker d={ "M" (x) " " (y) (SHAPES[self.index % SHAPES.len()]) } {} }
    }

    /// The name, ending just before `x`.
    pub(super) fn label(self, x: f64, y: f64) -> Markup {
        html! { text x=(x - 12.0) y=(y) text-anchor="end" { (shorten(self.name, NAME_ROOM)) } }
    }

    /// Whether its name is too long for a row's label.
    pub fn has_truncated_label(self) -> bool {
        width(self.name) > NAME_ROOM
    }

    /// The room that the widest label of `all` needs.
    pub(super) fn margin(all: impl Iterator<Item = Self>) -> f64 {
        16.0 + all.map(|series| width(series.name)).fold(0.0, f64::max).min(NAME_ROOM)
    }

    fn colour(self) -> &'static str {
        COLOURS[self.index % COLOURS.len()]
    }
}
