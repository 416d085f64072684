//! Rewords the JSON parser's errors for someone who knows the file and not the program.

use std::ops::Range;

use serde_json::error::Category;

use crate::io::typed_errors::DataError;
use crate::io::{ReadError, Source};

/// Explains an `error` within the document. `data_error` is its cause if the JSON is well formed.
pub(super) fn explain_error(
    source: &Source,
    error: &serde_json::Error,
    data_error: Option<Box<DataError>>,
) -> ReadError {
    let mut consumed = get_consumed_text(source, error);
    let (cause, remedy) = match (error.classify(), data_error) {
        (Category::Eof, _) => (
            "the file ends too soon".to_owned(),
            "it may be cut off: copy or export it again, or close every bracket and quote"
                .to_owned(),
        ),
        (Category::Data, Some(data_error)) => {
            // The parser has also consumed the closing bracket of an empty list or object.
            if data_error.is_at_opening_bracket() {
                consumed = consumed.strip_suffix([']', '}']).unwrap_or(consumed).trim_end();
            }
            data_error.explain("the object that ends here")
        }
        _ => (describe_syntax_error(error), suggest_syntax_remedy(consumed).to_owned()),
    };
    source.error(last_token(consumed), cause, remedy)
}

/// Explains the `error` of text that follows a complete document.
pub(super) fn explain_trailing_text(source: &Source, error: &serde_json::Error) -> ReadError {
    let remedy = "keep one object in the file, and nothing after it";
    source.error(last_token(get_consumed_text(source, error)), describe_syntax_error(error), remedy)
}

/// Returns the text up to the position of `error`.
fn get_consumed_text<'a>(source: &'a Source, error: &serde_json::Error) -> &'a str {
    let text = source.text();
    let line_start: usize =
        text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let end = (line_start + error.column()..text.len()).find(|&end| text.is_char_boundary(end));
    text[..end.unwrap_or(text.len())].trim_end()
}

fn describe_syntax_error(error: &serde_json::Error) -> String {
    format!("this is not valid JSON: {}", get_parser_message(error))
}

/// Returns the message of `error` without its position, which the parser always appends.
pub(crate) fn get_parser_message(error: &serde_json::Error) -> String {
    let position = format!(" at line {} column {}", error.line(), error.column());
    error.to_string().trim_end_matches(&position).to_owned()
}

fn suggest_syntax_remedy(consumed: &str) -> &'static str {
    let mut characters = consumed.chars().rev().filter(|character| !character.is_whitespace());
    match characters.next() {
        Some('/' | '#') => "remove the comment, since JSON has none",
        Some('\'' | '“' | '”' | '‘') => "use straight double quotes",
        Some('N' | 'I') => "give a number or null, since JSON has no NaN, Infinity or None",
        Some('`') => "remove the Markdown fence around the JSON",
        Some('\0') => "save the file as UTF-8",
        Some(']' | '}') if characters.next() == Some(',') => "remove the comma before this",
        Some(']' | '}') => "remove any comma before this, and pair up the brackets",
        _ => "look here for a missing or stray comma, quote or bracket",
    }
}

/// The string, word or sign that `read` ends with.
fn last_token(read: &str) -> Range<usize> {
    let word = read.trim_end_matches(|c: char| c.is_alphanumeric() || "+-.".contains(c)).len();
    let last = read.char_indices().next_back().map_or(0, |(start, _)| start);
    let line = read.rfind('\n').unwrap_or(0);
    let string = read.strip_suffix('"').and_then(|open| open.rfind('"'));
    // After a value, a quote opens the next string, and the one before it is another's.
    let string = string
        .filter(|&start| start >= line && read[..start].trim_end().ends_with(['{', '[', ',', ':']));
    string.unwrap_or(word.min(last))..read.len()
}
