//! Users' text in a POSIX shell script.

use crate::report::printable;

/// `text` as one word of a shell. No valid name has a control character, so none is kept.
pub(super) fn quote_word(text: &str) -> String {
    let is_plain =
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", printable(text).replace('\'', r"'\''")) }
}
