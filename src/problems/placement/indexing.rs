//! Helpers on assignments, groupings and rows of sums.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::engine::{Bin, Item, UNASSIGNED};

/// The VMs that have a host, each with it.
pub(crate) fn placed(assignment: &[Bin]) -> impl Iterator<Item = (Item, Bin)> {
    assignment.iter().copied().enumerate().filter(|&(_, host)| host != UNASSIGNED)
}

/// The members of each group, given the group of each member.
pub(crate) fn list_members(group_of: &[usize]) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); group_of.iter().max().map_or(0, |last| last + 1)];
    group_of.iter().enumerate().for_each(|(member, &group)| members[group].push(member));
    members
}

/// Adds `times` a demand to a row of sums.
#[inline]
pub(crate) fn add(sums: &mut [i64], demand: &[i64], times: i64) {
    sums.iter_mut().zip(demand).for_each(|(sum, demand)| *sum += demand * times);
}

/// The distinct keys, and the index among them of each.
pub(crate) fn renumber_keys<K: Hash + Eq>(
    keys: impl Iterator<Item = K>,
) -> (IndexSet<K, FxBuildHasher>, Vec<usize>) {
    let mut distinct = IndexSet::default();
    let indices = keys.map(|key| distinct.insert_full(key).0).collect();
    (distinct, indices)
}
