//! Compares users' text whatever its Unicode normalisation form.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Soft hyphen, zero-width space, direction marks, word joiner and byte order mark.
const INVISIBLE_CHARACTERS: [char; 6] =
    ['\u{ad}', '\u{200b}', '\u{200e}', '\u{200f}', '\u{2060}', '\u{feff}'];

/// `text` in form NFC, so that canonically equivalent texts are equal.
pub(crate) fn normalize_unicode(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect() }
}

/// A key that is equal for texts that differ only in letter case, spacing, invisible characters,
/// compatibility forms such as full-width digits, or a final full stop.
pub(crate) fn fold_spelling(text: &str) -> String {
    let visible: String = text.nfkc().filter(|c| !INVISIBLE_CHARACTERS.contains(c)).collect();
    visible.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches('.').to_lowercase()
}
