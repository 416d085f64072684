//! A leaderboard as `booktabs` tables to put in a paper.

use super::latex_text::{UNICODE_MACRO, escape_text};
use super::slugs::list_board_slugs;
use super::{Entry, Table, Topic, build_overview, entrants, tables};
use crate::leaderboard::Standings;

/// The most rows that fit on a page. A longer table is continued in another float.
const MAX_ROW_COUNT: usize = 40;
/// The most entrants or sets side by side.
const MAX_VALUE_COLUMN_COUNT: usize = 6;

/// A fragment to `\input`, or to copy tables from. Its first line names the packages that it needs.
pub fn latex(standings: &Standings) -> String {
    let method = standings.method.iter().map(|(label, text)| format!("{label}: {text}."));
    let note = method.collect::<Vec<_>>().join(" ");
    let mut body = format_floats(&standings.title, "", &Table { note, ..entrants(standings) });
    body.extend(build_overview(standings).map(|table| format_floats(&standings.title, "", &table)));
    for (board, slug) in standings.boards.iter().zip(list_board_slugs(standings)) {
        for table in tables(standings, board) {
            body += &format_floats(&board.name, &format!(":{slug}"), &table);
        }
        // LaTeX holds only a few dozen floats that wait for a page.
        body += "\\clearpage\n";
    }
    let mut preamble = "% Needs \\usepackage{booktabs,graphicx}.\n".to_owned();
    if body.contains(UNICODE_MACRO) {
        preamble += &format!(
            "% pdfLaTeX prints the code points of characters that it lacks.\n\
             \\ifdefined\\Umathcode\\providecommand{UNICODE_MACRO}[2]{{#1}}\
             \\else\\providecommand{UNICODE_MACRO}[2]{{#2}}\\fi\n"
        );
    }
    preamble + &body
}

/// One float for each page of `table`, labelled `tab:TOPIC{label_suffix}`, then with `:2` and so on.
fn format_floats(subject: &str, label_suffix: &str, table: &Table) -> String {
    let title = escape_text(&format!("{}: {subject}", table.caption));
    let label = format!("tab:{}{label_suffix}", get_label_prefix(table.topic));
    let parts = table.split_columns(MAX_VALUE_COLUMN_COUNT);
    let pages =
        parts.iter().flat_map(|part| part.rows.chunks(MAX_ROW_COUNT).map(move |rows| (part, rows)));
    let mut text = String::new();
    for (number, (part, rows)) in (1..).zip(pages) {
        let align = |column| if part.is_numeric(column) { 'r' } else { 'l' };
        let columns: String = (0..part.headers.len()).map(align).collect();
        let headers = format_row(part.headers.iter().map(|header| escape_text(header)));
        let rows: String = rows.iter().map(|row| format_row(row.iter().map(format_cell))).collect();
        let note = if number == 1 { escape_text(&table.note) } else { "Continued.".to_owned() };
        let page_suffix = if number == 1 { String::new() } else { format!(":{number}") };
        text += &format!(
            "\n\\begin{{table}}[htbp]\n\\centering\\small\n\
             \\caption[{{{title}}}]{{{title}. {note}}}\n\\label{{{label}{page_suffix}}}\n\
             \\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{%\n\
             \\begin{{tabular}}{{{columns}}}\n\\toprule\n{headers}\\midrule\n{rows}\\bottomrule\n\
             \\end{{tabular}}}}\n\\end{{table}}\n"
        );
        if number > 1 {
            text += "\\clearpage\n";
        }
    }
    text
}

fn get_label_prefix(topic: Topic) -> &'static str {
    match topic {
        Topic::Entrants => "entrants",
        Topic::Overview => "overview",
        Topic::Standings => "standings",
        Topic::Matching => "matching",
        Topic::Pairs => "pairs",
        Topic::Instances => "instances",
        Topic::Seeds => "seeds",
    }
}

fn format_row(cells: impl Iterator<Item = String>) -> String {
    cells.collect::<Vec<_>>().join(" & ") + " \\\\\n"
}

fn format_cell(entry: &Entry) -> String {
    let text = escape_text(&entry.text);
    let text = if entry.key.is_some() { text.replace('-', "--") } else { text };
    if entry.strong { format!("\\textbf{{{text}}}") } else { text }
}
