//! Sums over a marking that are kept up to date, so that a firing costs only what it changes.

use super::{Marking, NetError, Place};

/// The terms of some sums, and the places that each reads.
pub(super) struct Terms<T> {
    /// For each sum, its terms.
    sums: Vec<Vec<T>>,
    /// For each place, the terms that read it.
    readers: Vec<Vec<Spot>>,
    /// The terms that may read any place.
    global: Vec<Spot>,
}

/// A sum, and a term of it.
type Spot = (usize, usize);

impl<T> Terms<T> {
    pub fn new(sums: usize, places: usize) -> Self {
        let sums = (0..sums).map(|_| Vec::new()).collect();
        Self { sums, readers: vec![Vec::new(); places], global: Vec::new() }
    }

    pub fn add(&mut self, sum: usize, reads: Option<&[Place]>, term: T) {
        let spot = (sum, self.sums[sum].len());
        self.sums[sum].push(term);
        match reads {
            Some(places) => places.iter().for_each(|place| self.readers[place.0].push(spot)),
            None => self.global.push(spot),
        }
    }
}

/// The values of [`Terms`] in the marking of their last refresh.
pub(super) struct Sums<'a, T> {
    pub totals: Vec<f64>,
    terms: &'a Terms<T>,
    /// For each sum, a binary tree whose root is node 1 and whose second half is the terms. Unlike
    /// a running total, it gathers no rounding error.
    trees: Vec<Vec<f64>>,
    seen: Option<Marking>,
    touched: Vec<Place>,
}

impl<'a, T> Sums<'a, T> {
    pub fn new(terms: &'a Terms<T>) -> Self {
        let trees = terms.sums.iter().map(|sum| vec![0.0; 2 * sum.len()]).collect();
        Self { totals: vec![0.0; terms.sums.len()], terms, trees, seen: None, touched: Vec::new() }
    }

    /// Notes that the tokens of a place may have changed.
    pub fn touch(&mut self, place: Place) {
        self.touched.push(place);
    }

    /// Takes the `value` of each term that may have changed.
    pub fn refresh(
        &mut self,
        marking: &Marking,
        value: impl Fn(&T) -> Result<f64, NetError>,
    ) -> Result<(), NetError> {
        let Self { totals, terms, trees, seen, touched } = self;
        let mut update = |&(sum, term): &Spot| {
            let (tree, value) = (&mut trees[sum], value(&terms.sums[sum][term])?);
            let mut node = tree.len() / 2 + term;
            if std::mem::replace(&mut tree[node], value) != value {
                while node > 1 {
                    tree[node / 2] = tree[node] + tree[node ^ 1];
                    node /= 2;
                }
                totals[sum] = tree[1];
            }
            Ok::<_, NetError>(())
        };
        let Some(seen) = seen else {
            *seen = Some(marking.clone());
            let mut sums = terms.sums.iter().enumerate();
            return sums
                .try_for_each(|(sum, all)| (0..all.len()).try_for_each(|at| update(&(sum, at))));
        };
        for place in touched.drain(..) {
            if std::mem::replace(&mut seen.0[place.0], marking[place]) != marking[place] {
                terms.readers[place.0].iter().try_for_each(&mut update)?;
            }
        }
        terms.global.iter().try_for_each(update)
    }

    /// The term at which a positive sum passes `target`. It is never one of zero.
    pub fn term_at(&self, sum: usize, mut target: f64) -> &'a T {
        let (tree, terms) = (&self.trees[sum], &self.terms.sums[sum]);
        let mut node = 1;
        while node < terms.len() {
            node *= 2;
            if target >= tree[node] && tree[node + 1] > 0.0 {
                target -= tree[node];
                node += 1;
            }
        }
        &terms[node - terms.len()]
    }
}
