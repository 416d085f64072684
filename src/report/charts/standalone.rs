//! One chart as an SVG file for a paper.

use maud::{PreEscaped, html};

use super::frame::{Chart, shorten, width};
use super::{STYLE, Series};

const PADDING: f64 = 8.0;
const LINE_HEIGHT: f64 = 18.0;
/// The width of a legend's line sample, with the space after it.
const SAMPLE_WIDTH: f64 = 42.0;

/// `chart` above its `legend` and `footnotes`. The `title` is metadata, since a paper has captions.
pub fn render_standalone(
    title: &str,
    chart: &Chart,
    legend: &[Series],
    footnotes: &[String],
) -> String {
    let name_width = legend.iter().map(|series| width(series.name)).fold(0.0, f64::max);
    let column_width = (SAMPLE_WIDTH + name_width + PADDING).min(chart.width);
    let column_count = (chart.width / column_width) as usize;
    let legend_row_count = legend.len().div_ceil(column_count);
    let get_row_y = |row: usize| chart.height + LINE_HEIGHT * (row as f64 + 0.5);
    let total_width = chart.width + 2.0 * PADDING;
    let total_height = get_row_y(legend_row_count + footnotes.len()) + PADDING;
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(total_width) height=(total_height)
            viewBox={ "0 0 " (total_width) " " (total_height) } role="img"
            font-family="Helvetica, Arial, sans-serif" {
            title { (shorten(title, f64::INFINITY)) }
            style { (PreEscaped(build_print_style())) }
            rect.paper width="100%" height="100%" {}
            g transform={ "translate(" (PADDING) " " (PADDING) ")" } {
                (chart.body)
                @for (index, series) in legend.iter().enumerate() {
                    @let x = (column_width * (index % column_count) as f64).round();
                    @let y = get_row_y(index / column_count);
                    (series.group(html! {
                        (series.line(&format!("M{x} {y}h36")))
                        (series.marker(x + 18.0, y))
                        text x=(x + SAMPLE_WIDTH) y=(y) {
                            (shorten(series.name, chart.width - SAMPLE_WIDTH))
                        }
                    }))
                }
                @for (index, footnote) in footnotes.iter().enumerate() {
                    text.muted y=(get_row_y(legend_row_count + index)) {
                        (shorten(footnote, chart.width))
                    }
                }
            }
        }
    };
    // SVG converters ignore `dominant-baseline`, so each text is centred by an offset.
    svg.into_string().replace("<text ", "<text dy=\"0.35em\" ") + "\n"
}

/// The chart rules with the light colours substituted: SVG converters do not support CSS variables.
fn build_print_style() -> String {
    let rules: Vec<_> = STYLE.lines().filter(|line| line.starts_with("svg ")).collect();
    let light_colours = STYLE.lines().find(|line| line.contains("--paper:")).unwrap_or_default();
    let variables = light_colours.split(';').filter_map(|variable| variable.split_once(':'));
    let rules = rules.join("\n").replace(" dominant-baseline: central;", "");
    variables.fold(rules, |rules, (name, colour)| {
        rules.replace(&format!("var({})", name.trim()), colour.trim())
    })
}
