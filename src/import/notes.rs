//! The sentences in which an import reports what it left out or assumed.

use std::borrow::Borrow;

use indexmap::IndexMap;

use crate::problems::first_few;

/// The most names in one sentence.
const MAX_NAMES: usize = 12;

#[derive(Clone, Debug, Default)]
pub(super) struct Notes(pub Vec<String>);

impl Notes {
    pub fn add_sentence(&mut self, sentence: impl Into<String>) {
        self.0.push(sentence.into());
    }

    /// Adds `heading`, followed by the `names`, if there are any.
    pub fn add_list(&mut self, heading: &str, names: impl IntoIterator<Item: Borrow<str>>) {
        let names = join_names(names);
        if !names.is_empty() {
            self.0.push(format!("{heading}: {names}."));
        }
    }

    /// Adds one list for each distinct reason among the pairs of a reason and a name.
    pub fn add_lists_by_reason<'a, N: Borrow<str>>(
        &mut self,
        heading: &str,
        entries: impl IntoIterator<Item = (&'a str, N)>,
    ) {
        let mut names_by_reason = IndexMap::<_, Vec<_>>::new();
        for (reason, name) in entries {
            names_by_reason.entry(reason).or_default().push(name);
        }
        for (reason, names) in names_by_reason {
            self.add_list(&format!("{heading}, because {reason}"), names);
        }
    }
}

/// The first [`MAX_NAMES`] of `names`, and how many more there are.
pub(super) fn join_names(names: impl IntoIterator<Item: Borrow<str>>) -> String {
    first_few(Vec::from_iter(names).into_iter(), MAX_NAMES)
}
