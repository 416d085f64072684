//! The pairs of leaves that may not share a domain, each with a weight.
//!
//! One pass over the edges of a leaf gives its penalty in every domain, and a move updates nothing.

use std::iter::once;

use crate::engine::Bin;
use crate::problems::placement::presolve::{UnitIndex, Units};
use crate::problems::placement::{Constraint, ConstraintKind, Placement};

/// A constraint of more VMs has too many pairs, and is [counted](super::counted_rules).
const MAX_PAIRWISE_VMS: usize = 16;

#[derive(Clone, Copy)]
struct Edge {
    other: u32,
    /// An index among the levels that have edges.
    level: u32,
    /// The index of the same edge among those of `other`.
    reverse_index: u32,
    weight: f32,
}

pub(super) struct ConflictGraph {
    edges: Vec<Vec<Edge>>,
    /// The levels that have edges.
    levels: Vec<usize>,
    /// For each host and then each level with edges, the index of its domain in `penalties`, where
    /// index 0 stands for no host.
    domain_indices: Vec<u32>,
    /// The weights of one leaf's edges into each domain.
    penalties: Vec<f32>,
}

/// The level of `constraint` if the graph represents it.
pub(super) fn get_pairwise_level(constraint: &Constraint) -> Option<usize> {
    let is_pairwise =
        constraint.vms.len() <= MAX_PAIRWISE_VMS && constraint.requirement.is_pairwise();
    constraint.get_arrival_level().filter(|_| is_pairwise)
}

impl ConflictGraph {
    pub fn new(problem: &Placement, units: &Units) -> Self {
        let mut edges = vec![Vec::new(); units.leaf_count];
        let mut levels = indexmap::IndexSet::new();
        for constraint in problem.constraints() {
            let Some(level) = get_pairwise_level(constraint) else { continue };
            let level = levels.insert_full(level).0 as u32;
            for (position, &vm) in constraint.vms.iter().enumerate() {
                for &other_vm in &constraint.vms[..position] {
                    let ends = [units.leaf_of[vm], units.leaf_of[other_vm]];
                    // No move separates the VMs of one leaf.
                    if ends[0] != ends[1] && !constraint.admits_beside(vm, once(other_vm)) {
                        let lengths = ends.map(|leaf| edges[leaf].len() as u32);
                        for side in 0..2 {
                            let other = ends[1 - side] as u32;
                            let reverse_index = lengths[1 - side];
                            edges[ends[side]].push(Edge {
                                other,
                                level,
                                reverse_index,
                                weight: 1.0,
                            });
                        }
                    }
                }
            }
        }
        let host_count = problem.type_of.len();
        let mut domain_indices = vec![0; host_count * levels.len()];
        let mut domain_count = 1;
        for (position, &level) in levels.iter().enumerate() {
            let level = &problem.levels()[level];
            for (host, domain) in level.domain_of.iter().enumerate() {
                domain_indices[host * levels.len() + position] = (domain_count + domain) as u32;
            }
            domain_count += level.domains.len();
        }
        Self {
            edges,
            levels: levels.into_iter().collect(),
            domain_indices,
            penalties: vec![0.0; domain_count],
        }
    }

    pub fn count_edges(&self, leaf: UnitIndex) -> usize {
        self.edges[leaf].len()
    }

    /// Computes the penalties of `leaf` for [`Self::get_penalty`]. [`Self::clear_penalties`] must
    /// follow before any host in `host_of` changes.
    #[inline]
    pub fn compute_penalties(&mut self, leaf: UnitIndex, host_of: &[Bin]) {
        for edge in &self.edges[leaf] {
            let domain = self.get_domain_index(host_of[edge.other as usize], edge.level);
            self.penalties[domain] += edge.weight;
        }
    }

    #[inline]
    pub fn clear_penalties(&mut self, leaf: UnitIndex, host_of: &[Bin]) {
        if self.penalties.len() <= 16 * self.edges[leaf].len() {
            return self.penalties.fill(0.0);
        }
        for edge in &self.edges[leaf] {
            let domain = self.get_domain_index(host_of[edge.other as usize], edge.level);
            self.penalties[domain] = 0.0;
        }
    }

    #[inline]
    pub fn get_penalty(&self, host: Bin) -> f32 {
        let domains = &self.domain_indices[host * self.levels.len()..][..self.levels.len()];
        domains.iter().fold(0.0, |sum, &domain| sum + self.penalties[domain as usize])
    }

    /// The penalty of `leaf` on one `host`.
    pub fn compute_penalty(&self, leaf: UnitIndex, host: Bin, host_of: &[Bin]) -> f32 {
        let violated = self.edges[leaf].iter().filter(|edge| self.is_violated(edge, host, host_of));
        violated.fold(0.0, |sum, edge| sum + edge.weight)
    }

    /// The index and the other end of a violated edge of `leaf`, searching from index `start`.
    #[inline]
    pub fn find_conflict(
        &self,
        leaf: UnitIndex,
        start: usize,
        host_of: &[Bin],
    ) -> Option<(usize, UnitIndex)> {
        let (before, after) = self.edges[leaf].split_at(start);
        let is_violated = |edge: &Edge| self.is_violated(edge, host_of[leaf], host_of);
        let index = after.iter().position(is_violated).map(|offset| start + offset);
        let index = index.or_else(|| before.iter().position(is_violated))?;
        Some((index, self.edges[leaf][index].other as usize))
    }

    pub fn get_level(&self, leaf: UnitIndex, index: usize) -> usize {
        self.levels[self.edges[leaf][index].level as usize]
    }

    pub fn increase_weight(&mut self, leaf: UnitIndex, index: usize) {
        let edge = &mut self.edges[leaf][index];
        edge.weight += 1.0;
        let Edge { other, reverse_index, weight, .. } = *edge;
        self.edges[other as usize][reverse_index as usize].weight = weight;
    }

    pub fn iter_weights(&mut self) -> impl Iterator<Item = &mut f32> {
        self.edges.iter_mut().flatten().map(|edge| &mut edge.weight)
    }

    #[inline]
    fn is_violated(&self, edge: &Edge, host: Bin, host_of: &[Bin]) -> bool {
        self.get_domain_index(host_of[edge.other as usize], edge.level)
            == self.get_domain_index(host, edge.level)
    }

    #[inline]
    fn get_domain_index(&self, host: Bin, level: u32) -> usize {
        let index = host.saturating_mul(self.levels.len()).saturating_add(level as usize);
        self.domain_indices.get(index).map_or(0, |&domain| domain as usize)
    }
}
