//! A suite's description, as paragraphs and code blocks.

use crate::report::printable;

const CODE_INDENT: &str = "    ";

pub(super) enum Block {
    /// Text on one line.
    Paragraph(String),
    /// Lines without their indent.
    Code(Vec<String>),
}

/// Splits `description` at blank lines. A block whose lines all have a four-space indent is code.
pub(super) fn parse_blocks(description: &str) -> Vec<Block> {
    let lines: Vec<_> = description.lines().map(|line| printable(line.trim_end())).collect();
    let parse_block = |lines: &[String]| {
        let code = lines.iter().map(|line| Some(line.strip_prefix(CODE_INDENT)?.to_owned()));
        let trimmed: Vec<_> = lines.iter().map(|line| line.trim_start()).collect();
        code.collect::<Option<_>>().map_or_else(|| Block::Paragraph(trimmed.join(" ")), Block::Code)
    };
    lines.split(String::is_empty).filter(|lines| !lines.is_empty()).map(parse_block).collect()
}
