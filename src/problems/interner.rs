use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;

/// Distinct names, numbered in order. They share one string, so that adding one allocates nothing.
#[derive(Clone, Debug)]
pub(super) struct Interner {
    text: String,
    /// Where each name begins in the text, and then where the last ends.
    starts: Vec<usize>,
    indices: HashTable<usize>,
}

impl Interner {
    pub fn with_capacity(names: usize) -> Self {
        let mut starts = Vec::with_capacity(names + 1);
        starts.push(0);
        Self { text: String::new(), starts, indices: HashTable::with_capacity(names) }
    }

    /// Adds a name, and says whether it is new.
    pub fn insert(&mut self, name: &str) -> bool {
        let Self { text, starts, indices } = self;
        let at = |index: usize| &text[starts[index]..starts[index + 1]];
        let entry = indices.entry(hash(name), |&index| at(index) == name, |&index| hash(at(index)));
        let Entry::Vacant(entry) = entry else { return false };
        entry.insert(starts.len() - 1);
        text.push_str(name);
        starts.push(text.len());
        true
    }

    pub fn len(&self) -> usize {
        self.indices.len()
    }

    pub fn name(&self, index: usize) -> &str {
        &self.text[self.starts[index]..self.starts[index + 1]]
    }

    pub fn index(&self, name: &str) -> Option<usize> {
        self.indices.find(hash(name), |&index| self.name(index) == name).copied()
    }
}

fn hash(name: &str) -> u64 {
    FxBuildHasher.hash_one(name)
}
