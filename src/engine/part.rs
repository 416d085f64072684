use super::{Bin, Item, UNASSIGNED};

/// Some items and bins of a large problem, as a problem of their own.
#[derive(Clone, Debug)]
pub struct Part<P> {
    /// The smaller problem.
    pub problem: P,
    /// The item of the whole that each of its items stands for.
    pub items: Vec<Item>,
    /// The same for its bins.
    pub bins: Vec<Bin>,
    /// Which of its own bins each of its items is in, if any.
    pub assignment: Vec<Bin>,
}

impl<P> Part<P> {
    /// Writes its assignment into one of the whole.
    pub fn merge_into(&self, whole: &mut [Bin]) {
        for (&item, &bin) in self.items.iter().zip(&self.assignment) {
            whole[item] = self.bins.get(bin).copied().unwrap_or(UNASSIGNED);
        }
    }

    /// The same part, with its problem wrapped.
    pub fn map<Q>(self, wrap: impl FnOnce(P) -> Q) -> Part<Q> {
        let Self { problem, items, bins, assignment } = self;
        Part { problem: wrap(problem), items, bins, assignment }
    }
}
