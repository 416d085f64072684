//! The numbers in a text.

use std::ops::Range;

use wattpack::problems::limits;

const EDGES: &str = "0 -0.0 -1 1 2 3 7 0.1 0.5 0.999999999999 100 255 5e-324 1e-300 1e-18 1e-9 \
                     1e9 4294967296 1e15 1e18 18446744073709551615 1e308";

fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c));
    words.filter(|word| word.parse::<f64>().is_ok()).map(|word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    })
}

/// `text` with one number replaced by an awkward one.
pub fn swap_one(text: &str, choice: usize) -> Option<String> {
    let edges: Vec<_> = EDGES.split(' ').collect();
    let span = spans(text).nth((choice / edges.len()).checked_rem(spans(text).count())?)?;
    Some([&text[..span.start], edges[choice % edges.len()], &text[span.end..]].concat())
}

/// Whether it may have a count that is allowed, but too slow to expand again and again.
pub fn may_be_slow(text: &str) -> bool {
    let is_slow = |count: f64| (1000.0..=limits::ITEMS as f64).contains(&count);
    spans(text).any(|span| text[span].parse().is_ok_and(is_slow))
}
