//! Shades that stand for a share of something.

use maud::{Markup, html};

/// The classes of the shades, and what each stands for.
const SHADES: [(&str, &str); 7] = [
    ("off", "off"),
    ("s1", "to 20%"),
    ("s2", "40%"),
    ("s3", "60%"),
    ("s4", "80%"),
    ("s5", "100%"),
    ("over", "over the limit"),
];

/// The shade of a share, or that of being off.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shade(usize);

impl Shade {
    pub fn of(share: Option<f64>) -> Self {
        Self(share.map_or(0, |share| ((5.0 * share - 1e-6).ceil() as usize).clamp(1, 6)))
    }

    pub fn class(self) -> &'static str {
        SHADES[self.0].0
    }
}

/// Many boxes, drawn as one path for each shade.
#[derive(Default)]
pub(super) struct Mosaic([String; SHADES.len()]);

impl Mosaic {
    pub fn add(&mut self, shade: Shade, area: [f64; 4]) {
        self.0[shade.0] += &outline(area);
    }

    pub fn draw(&self) -> Markup {
        html! {
            @for (path, (class, _)) in self.0.iter().zip(SHADES) {
                @if !path.is_empty() { path class=(class) d=(path) {} }
            }
        }
    }
}

/// The path around a box.
pub(super) fn outline([x, y, width, height]: [f64; 4]) -> String {
    format!("M{x:.1} {y:.1}h{width:.1}v{height:.1}h-{width:.1}z")
}

/// What the shades stand for. With `limits`, also those of being off and of being overfull.
pub fn shade_key(limits: bool) -> Markup {
    let shades = if limits { &SHADES[..] } else { &SHADES[1..6] };
    html! {
        p.legend {
            @for (class, label) in shades {
                span.key {
                    svg.swatch viewBox="0 0 12 12" aria-hidden="true" {
                        rect class=(class) width="12" height="12" rx="2" {}
                    }
                    (label)
                }
            }
        }
    }
}
