use std::fmt::Write;
use std::ops::Range;

use compact_str::ToCompactString;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::interner::Interner;
use super::{Invalid, first_few, limits};

/// The ids of a list's entries, where one with a count *n* stands for `id-1` to `id-n`.
#[derive(Clone, Debug)]
pub struct Ids {
    kind: &'static str,
    single: Interner,
    counted: IndexMap<String, Range<usize>, FxBuildHasher>,
}

impl Ids {
    /// How many things [`expand`](Self::expand) would make, so that a limit can refuse them first.
    pub(crate) fn count<'a>(
        key: &str,
        kind: &str,
        limit: usize,
        entries: impl Iterator<Item = (&'a str, Option<usize>)>,
    ) -> Result<usize, Invalid> {
        let (mut total, things) = (0usize, format!("{kind}s"));
        for (index, (_, count)) in entries.enumerate() {
            total = total.saturating_add(count.unwrap_or(1));
            Invalid::unless_within(total, limit, &things)
                .map_err(|e| e.at("count").at_entry(key, index))?;
        }
        Ok(total)
    }

    /// Expands the ids and counts of the list `key`, which holds at most `limit` things of a `kind`.
    pub(crate) fn expand<'a>(
        key: &str,
        kind: &'static str,
        limit: usize,
        entries: impl Iterator<Item = (&'a str, Option<usize>)> + Clone,
    ) -> Result<Self, Invalid> {
        let single = Interner::with_capacity(Self::count(key, kind, limit, entries.clone())?);
        let mut ids = Self { kind, single, counted: IndexMap::default() };
        for (index, (id, count)) in entries.enumerate() {
            ids.add(id, count).map_err(|e| e.at("id").at_entry(key, index))?;
        }
        Ok(ids)
    }

    /// So many things, each called by its index.
    pub(crate) fn numbered(kind: &'static str, count: usize) -> Self {
        let mut single = Interner::with_capacity(count);
        (0..count).for_each(|index| _ = single.insert(&index.to_compact_string()));
        Self { kind, single, counted: IndexMap::default() }
    }

    fn add(&mut self, id: &str, count: Option<usize>) -> Result<(), Invalid> {
        if id.is_empty() || id.len() > limits::ID_BYTES {
            let remedy = format!("give it a name of 1 to {} bytes", limits::ID_BYTES);
            return Err(Invalid::new(format!("an id has {} bytes", id.len()), remedy));
        }
        let Some(count) = count else { return self.add_single(id) };
        if self.span(id).is_some() {
            return Err(self.repeated(id));
        }
        self.counted.insert(id.to_owned(), self.len()..self.len() + count);
        let mut name = format!("{id}-");
        (1..=count).try_for_each(|copy| {
            name.truncate(id.len() + 1);
            // Writing to a string cannot fail.
            let _ = write!(name, "{copy}");
            self.add_single(&name)
        })
    }

    fn add_single(&mut self, id: &str) -> Result<(), Invalid> {
        let is_new = !self.counted.contains_key(id) && self.single.insert(id);
        if is_new { Ok(()) } else { Err(self.repeated(id)) }
    }

    fn repeated(&self, id: &str) -> Invalid {
        let cause = format!("the {} id `{id}` is repeated", self.kind);
        Invalid::new(
            cause,
            "give each its own id; one with a count also takes `id-1`, `id-2` and so on",
        )
    }

    /// How many things there are.
    pub fn len(&self) -> usize {
        self.single.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The id of the thing at `index`.
    pub fn name(&self, index: usize) -> &str {
        self.single.name(index)
    }

    /// Every id, in order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.name(index))
    }

    /// The index of the one thing called `id`.
    pub fn index(&self, id: &str) -> Result<usize, Invalid> {
        self.single.index(id).ok_or_else(|| Invalid::unknown(self.kind, id, self.iter()))
    }

    /// The indices that `id` stands for: one thing, or all copies of a counted entry.
    #[doc(hidden)]
    pub fn indices(&self, id: &str) -> Result<Range<usize>, Invalid> {
        let known = || self.counted.keys().map(String::as_str).chain(self.iter());
        self.span(id).ok_or_else(|| Invalid::unknown(self.kind, id, known()))
    }

    fn span(&self, id: &str) -> Option<Range<usize>> {
        let single = self.single.index(id).map(|index| index..index + 1);
        single.or_else(|| self.counted.get(id).cloned())
    }

    /// The first few of `indices` by name, for a message.
    pub(crate) fn list(&self, indices: &[usize]) -> String {
        first_few(indices.iter().map(|&index| self.name(index)), 4)
    }
}
