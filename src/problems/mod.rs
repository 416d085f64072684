//! The built-in problems. Each has a description that users write, and a validated model.

mod builders;
mod ids;
mod interner;
mod invalid;
pub mod limits;
pub mod mapping;
mod named;
pub mod placement;
pub mod planted;
pub mod redistribution;
mod shown;
pub mod timed_mapping;
mod unicode;
pub(crate) mod whole;
pub mod workflow;

pub use ids::Ids;
pub(crate) use invalid::nearest;
pub use invalid::{Invalid, Place, Step};
pub use named::Named;
pub(crate) use shown::Shown;
pub(crate) use unicode::{fold_spelling, normalize_unicode};

/// A quantity without the noise that binary arithmetic leaves in its last digits.
pub(crate) fn decimal(value: f64) -> f64 {
    format!("{value:.12e}").parse().unwrap_or(value)
}

/// So many of a thing whose plural takes an s.
pub(crate) fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// The first few `names` for a sentence, and how many more there are.
pub(crate) fn first_few(
    names: impl ExactSizeIterator<Item = impl std::borrow::Borrow<str>>,
    shown: usize,
) -> String {
    first_few_between(names, shown, ", ")
}

/// As [`first_few`], with another `separator`.
pub(crate) fn first_few_between(
    names: impl ExactSizeIterator<Item = impl std::borrow::Borrow<str>>,
    shown: usize,
    separator: &str,
) -> String {
    let count = names.len();
    let text = names.take(shown).collect::<Vec<_>>().join(separator);
    if count > shown { format!("{text} and {} more", count - shown) } else { text }
}

/// Whether a key can be left out of a file.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
