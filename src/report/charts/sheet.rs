//! Several charts as one SVG file.

use maud::html;

use super::frame::{Chart, WIDTH, shorten};

/// The colours, light and dark, and the rules that every chart needs.
pub const STYLE: &str = include_str!("style.css");

const PAD: f64 = 20.0;
const LINE_HEIGHT: f64 = 18.0;
/// The height of a chart's heading, and the space above it.
const HEADING: f64 = 36.0;

/// Charts under their headings, two abreast. The file has a background of its own, so that it can
/// be read on any page.
pub fn sheet(
    title: &str,
    subtitle: &str,
    footnotes: &[String],
    charts: &[(String, Chart)],
) -> String {
    let abreast = charts.len().clamp(1, 2);
    let width = PAD + (WIDTH + PAD) * abreast as f64;
    let mut height = 62.0 + LINE_HEIGHT * footnotes.len() as f64;
    let mut placed = Vec::new();
    for row in charts.chunks(abreast) {
        height += HEADING;
        placed
            .extend(row.iter().zip([PAD, WIDTH + 2.0 * PAD]).map(|(chart, x)| (chart, x, height)));
        height += row.iter().map(|(_, chart)| chart.height).fold(0.0, f64::max);
    }
    height += PAD / 2.0;
    // Headings are larger than the text that `shorten` measures, so it gets less than their room.
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) } role="img" {
            title { (shorten(title, f64::INFINITY)) }
            style { (maud::PreEscaped(STYLE)) }
            rect.paper width="100%" height="100%" rx="8" {}
            text.title x=(PAD) y="28" { (shorten(title, 0.6 * (width - 2.0 * PAD))) }
            text.muted x=(PAD) y="51" { (subtitle) }
            @for (number, footnote) in (1..).zip(footnotes) {
                text.muted x=(PAD) y=(51.0 + LINE_HEIGHT * f64::from(number)) { (footnote) }
            }
            @for ((heading, chart), x, y) in placed {
                g transform={ "translate(" (x) " " (y) ")" } {
                    text.heading y="-14" { (shorten(heading, 0.75 * WIDTH)) }
                    (chart.body)
                }
            }
        }
    };
    svg.into_string() + "\n"
}
