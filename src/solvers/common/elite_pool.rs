//! A pool of good assignments that differ, from which a search draws the parents of its next start.

use std::cmp::Ordering;

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::engine::{Bin, Random};
use crate::math::SharedSort;

/// The capacity is `INITIAL_CAPACITY + sqrt(insertions / INSERTIONS_PER_MEMBER)`.
const INITIAL_CAPACITY: usize = 3;
const INSERTIONS_PER_MEMBER: usize = 10;
/// Assignments that differ in at most this share of the items compete for one entry.
const DUPLICATE_DISTANCE: f64 = 0.02;
/// The probability that a start continues from one member, and does not cross two.
const SINGLE_PARENT_PROBABILITY: f64 = 0.3;

pub(crate) trait PoolMember {
    fn get_assignment(&self) -> &[Bin];

    /// A lower value is better.
    fn get_value(&self) -> impl PartialOrd;
}

pub(crate) struct ElitePool<T> {
    /// The best first.
    members: Vec<T>,
    insertion_count: usize,
}

impl<T> Default for ElitePool<T> {
    fn default() -> Self {
        Self { members: Vec::new(), insertion_count: 0 }
    }
}

impl<T: PoolMember> ElitePool<T> {
    pub fn get_best(&self) -> Option<&T> {
        self.members.first()
    }

    pub fn has_room(&self) -> bool {
        let growth = (self.insertion_count / INSERTIONS_PER_MEMBER).isqrt();
        self.members.len() < INITIAL_CAPACITY + growth
    }

    /// Adds `candidate`, or lets it replace a worse member: its near duplicate if it has one, so
    /// that the pool stays diverse.
    pub fn insert(&mut self, candidate: T) {
        self.insertion_count += 1;
        let assignment = candidate.get_assignment();
        let max_distance = (assignment.len() as f64 * DUPLICATE_DISTANCE) as usize;
        let measure_distance = |member: &T| {
            member.get_assignment().iter().zip(assignment).filter(|(a, b)| a != b).count()
        };
        let nearest = self.members.iter().map(measure_distance).zip(0..).min();
        let duplicate = nearest.filter(|pair| pair.0 <= max_distance).map(|(_, index)| index);
        match duplicate.or_else(|| (!self.has_room()).then(|| self.members.len() - 1)) {
            Some(index) if candidate.get_value() < self.members[index].get_value() => {
                self.members[index] = candidate;
            }
            Some(_) => {}
            None => self.members.push(candidate),
        }
        self.members.sort_by_comparator(|a, b| {
            a.get_value().partial_cmp(&b.get_value()).unwrap_or(Ordering::Equal)
        });
    }

    /// The winner of a binary tournament, and usually a random mate. The pool must not be empty.
    pub fn select_parents(&self, random: &mut Random) -> (&T, Option<&T>) {
        let [a, b] = [(); 2].map(|()| random.random_range(0..self.members.len()));
        let mate = self.members.choose(random);
        (&self.members[a.min(b)], mate.filter(|_| !random.random_bool(SINGLE_PARENT_PROBABILITY)))
    }
}
