//! A leaderboard as a Markdown page that reads on its own.

use super::description::{Block, parse_blocks};
use super::{Entry, Table, Topic, build_overview, entrants, tables};
use crate::leaderboard::Standings;
use crate::report::printable;

const LEGEND: &str = "\
Lower objectives are better. On each instance the entrants are ranked by their share of failed runs,
then by their mean objective over the seeds; a win is an instance on which nobody did better. A gap
is how far that mean lies above the best proved bound or the best known value, averaged over the
instances that the entrant answered, and the interval is that of the gap to the best. Proved, failed
and on target count runs. The time to target is the median over all runs.
";

/// The most rows of a secondary table that is not collapsed.
const MAX_EXPANDED_ROW_COUNT: usize = 12;
/// The most entrants or sets side by side.
const MAX_VALUE_COLUMN_COUNT: usize = 8;
/// On fewer instances, Wilcoxon's test cannot give a p-value under 0.05.
const MIN_INSTANCES_FOR_PAIRS: usize = 6;

/// The method, an overview, each set's standings and matching times, then its tests and instances.
pub fn markdown(standings: &Standings) -> String {
    render_page(standings, "")
}

/// As [`markdown`], showing the file `leaderboard.svg` from the page's directory.
pub fn render_markdown_with_chart(standings: &Standings) -> String {
    render_page(
        standings,
        "\n![Each entrant's mean gap to the bound on each set](leaderboard.svg)\n",
    )
}

fn render_page(standings: &Standings, image: &str) -> String {
    let mut page = format!("# {}\n\n", escape(&standings.title));
    page.extend(parse_blocks(&standings.description).iter().map(format_block));
    page += "## Method\n\n";
    for (label, text) in &standings.method {
        page += &format!("- **{label}:** {}\n", escape(text));
    }
    page += &format!("\n{}\n{LEGEND}", grid(&entrants(standings)));
    if let Some(overview) = build_overview(standings) {
        page += &format!("\n## {}\n\n{}", overview.caption, format_table(&overview));
    }
    page += image;
    let mut details = String::new();
    for board in &standings.boards {
        let name = escape(&board.name);
        page += &format!("\n## {name}\n");
        for table in tables(standings, board) {
            let caption = escape(&table.caption);
            let is_long = table.rows.len() > MAX_EXPANDED_ROW_COUNT;
            let mut body = format_table(&table);
            if is_long && table.topic != Topic::Standings {
                let row_count = table.rows.len();
                body =
                    format!("<details><summary>{row_count} rows</summary>\n\n{body}\n</details>\n");
            }
            match table.topic {
                Topic::Entrants | Topic::Overview | Topic::Standings => {
                    page += &format!("\n{body}")
                }
                Topic::Matching => page += &format!("\n### {caption}\n\n{body}"),
                Topic::Pairs if is_long && board.instances < MIN_INSTANCES_FOR_PAIRS => {}
                Topic::Pairs | Topic::Instances | Topic::Seeds => {
                    details += &format!("\n### {caption}: {name}\n\n{body}");
                }
            }
        }
    }
    if details.is_empty() { page } else { format!("{page}\n## Details\n{details}") }
}

fn format_block(block: &Block) -> String {
    match block {
        Block::Code(lines) => format!("    {}\n\n", lines.join("\n    ")),
        Block::Paragraph(text) => {
            // At the start of a line, these characters would begin a list or a rule.
            let mut text = escape(text);
            let index = text.bytes().take_while(u8::is_ascii_digit).count();
            if text[index..].starts_with(['-', '+', '.', ')']) {
                text.insert(index, '\\');
            }
            text + "\n\n"
        }
    }
}

fn format_table(table: &Table) -> String {
    let grids: Vec<_> = table.split_columns(MAX_VALUE_COLUMN_COUNT).iter().map(grid).collect();
    format!("{}\n\n{}", escape(&table.note), grids.join("\n"))
}

fn grid(table: &Table) -> String {
    let rule = |column| if table.is_numeric(column) { "--:" } else { ":--" }.to_owned();
    let mut grid = line(table.headers.iter().map(|header| escape(header)));
    grid += &line((0..table.headers.len()).map(rule));
    grid.extend(table.rows.iter().map(|row| line(row.iter().map(cell))));
    grid
}

fn line(cells: impl Iterator<Item = String>) -> String {
    format!("| {} |\n", cells.collect::<Vec<_>>().join(" | "))
}

fn cell(entry: &Entry) -> String {
    let text = escape(entry.text.trim());
    if entry.strong && !text.is_empty() { format!("**{text}**") } else { text }
}

/// `text` with nothing left that starts markup within a line, bare web addresses included.
fn escape(text: &str) -> String {
    let text = printable(text);
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '#' | '$' | '@' => true,
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            ':' => !after.is_empty() && !after.starts_with(' '),
            '.' => before.ends_with("www"),
            _ => false,
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
    escaped
}
