//! The tree of units.

use std::sync::Arc;

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::hierarchy::{is_refinement, select_nested_levels};
use crate::engine::{Bin, Item};
use crate::math::SharedSort;
use crate::problems::placement::indexing::{list_members, renumber_keys};
use crate::problems::placement::{Constraint, Placement};

/// A longer list of hosts is not propagated to a parent, since that takes time for each child.
const MAX_PROPAGATED_HOSTS: usize = 1024;

/// An index into [`Units::units`].
pub(crate) type UnitIndex = usize;

/// VMs that must share one host (a leaf), or one domain of a level (a group).
#[derive(Clone, Debug, Default)]
pub(crate) struct Unit {
    /// The level of a group. `None` for a leaf.
    pub level: Option<usize>,
    pub vms: SmallVec<[Item; 2]>,
    /// The leaves below it, or itself.
    pub leaves: SmallVec<[UnitIndex; 2]>,
    /// Two or more for a group, by descending size.
    pub children: Box<[UnitIndex]>,
    pub parent: Option<UnitIndex>,
    /// A superset of the hosts that a leaf may use, or the first host of each domain that a group
    /// may use, in order. `None` if nothing narrows them. An empty list proves infeasibility.
    pub candidates: Option<Arc<[Bin]>>,
    /// The sum of its VMs' sizes, which are larger the fewer hosts they may use.
    pub size: f64,
    /// The indices of the constraints that restrict a leaf's hosts.
    restrictions: SmallVec<[usize; 2]>,
    /// The demand of a leaf with several VMs.
    merged_demand: Option<Box<[i64]>>,
}

/// The units of a problem. Any assignment that keeps each within one domain keeps the merged ties.
#[derive(Clone, Debug)]
pub(crate) struct Units<'a> {
    problem: &'a Placement,
    /// The leaves, and then the groups, each after its children.
    pub units: Vec<Unit>,
    pub leaf_count: usize,
    /// The leaf of each VM.
    pub leaf_of: Vec<UnitIndex>,
    merged_levels: Vec<usize>,
}

impl<'a> Units<'a> {
    pub fn new(problem: &'a Placement) -> Self {
        Self::with_preferred_level(problem, None)
    }

    /// The tree that merges the ties at `preferred_level`, whichever other levels cross it.
    pub fn with_preferred_level(problem: &'a Placement, preferred_level: Option<usize>) -> Self {
        let merged_levels = select_nested_levels(&problem.constraint_set, preferred_level);
        let (host_levels, group_levels): (Vec<_>, Vec<_>) =
            merged_levels.iter().partition(|&&level| problem.levels()[level].is_by_host());
        let vm_count = problem.shape_of.len();
        let mut links = UnionFind::new(vm_count);
        for level in host_levels {
            link_ties(problem, level, &mut links);
        }
        let (_, leaf_of) = renumber_keys((0..vm_count).map(|vm| links.find_mut(vm)));
        let members = list_members(&leaf_of);
        let mut units =
            Self { problem, units: Vec::new(), leaf_count: members.len(), leaf_of, merged_levels };
        let mut host_lists = FxHashMap::default();
        for vms in members {
            units.add_leaf(&vms, &mut host_lists);
        }
        for level in group_levels {
            // A tie within the only domain always holds.
            if problem.levels()[level].domains.len() > 1 {
                link_ties(problem, level, &mut links);
                units.add_groups(level, &mut links);
            }
        }
        units
    }

    /// Whether `constraint` is a tie that the tree represents.
    pub fn is_merged(&self, constraint: &Constraint) -> bool {
        constraint.get_colocation_level().is_some_and(|level| self.merged_levels.contains(&level))
    }

    /// The units without a parent.
    pub fn iter_roots(&self) -> impl Iterator<Item = UnitIndex> {
        (0..self.units.len()).filter(|&unit| self.units[unit].parent.is_none())
    }

    /// The demand of `leaf` in each dimension.
    #[inline]
    pub fn get_demand(&self, leaf: UnitIndex) -> &[i64] {
        let unit = &self.units[leaf];
        unit.merged_demand.as_deref().unwrap_or_else(|| &self.problem.shape(unit.vms[0]).demand)
    }

    /// Whether `leaf` may use `host` when that is empty.
    #[inline]
    pub fn allows(&self, leaf: UnitIndex, host: Bin) -> bool {
        let (problem, unit) = (self.problem, &self.units[leaf]);
        let host_type = problem.host_type(host);
        unit.restrictions.iter().all(|&index| problem.constraints()[index].allows(host))
            && unit.vms.iter().all(|&vm| host_type.admits(problem.shape(vm)))
            && self.get_demand(leaf).iter().zip(&host_type.limit).all(|(sum, limit)| sum <= limit)
    }

    /// `host_lists` caches the intersection for each set of constraints that require hosts.
    fn add_leaf(&mut self, vms: &[Item], host_lists: &mut FxHashMap<Vec<usize>, Arc<[Bin]>>) {
        let problem = self.problem;
        let constraints = problem.constraints();
        let mut restrictions: SmallVec<[usize; 2]> = (vms.iter())
            .flat_map(|&vm| problem.constraints_of(vm))
            .copied()
            .filter(|&index| constraints[index].restricts_hosts())
            .collect();
        restrictions.sort_unstable();
        restrictions.dedup();
        let mut requiring = restrictions.to_vec();
        requiring.retain(|&index| constraints[index].get_required_hosts().is_some());
        let candidates = (!requiring.is_empty()).then(|| {
            let intersect = |indices: &Vec<usize>| {
                let lists = indices.iter().filter_map(|&at| constraints[at].get_required_hosts());
                intersect_lists(lists.collect())
            };
            host_lists.entry(requiring).or_insert_with_key(intersect).clone()
        });
        self.units.push(Unit {
            vms: vms.into(),
            leaves: smallvec![self.units.len()],
            candidates,
            size: vms.iter().map(|&vm| problem.get_restricted_size(vm)).sum(),
            restrictions,
            merged_demand: (vms.len() > 1).then(|| problem.demand_of(vms).into()),
            ..Unit::default()
        });
    }

    /// Adds a group at `level` for each set of two or more roots that `links` joins.
    fn add_groups(&mut self, level: usize, links: &mut UnionFind<Item>) {
        let mut roots: Vec<_> =
            self.iter_roots().map(|root| (links.find_mut(self.units[root].vms[0]), root)).collect();
        roots.sort_unstable();
        for joined in roots.chunk_by(|a, b| a.0 == b.0).filter(|joined| joined.len() > 1) {
            let mut children: Box<[_]> = joined.iter().map(|&(_, root)| root).collect();
            children.sort_by_scalar(|&at| -self.units[at].size);
            let mut group = Unit { level: Some(level), ..Unit::default() };
            let lists: Vec<_> =
                children.iter().filter_map(|&child| self.list_domains(child, level)).collect();
            if !lists.is_empty() {
                group.candidates = Some(intersect_lists(lists.iter().map(Vec::as_slice).collect()));
            }
            let parent = Some(self.units.len());
            for &child in &children {
                let child = &mut self.units[child];
                child.parent = parent;
                group.vms.extend_from_slice(&child.vms);
                group.leaves.extend_from_slice(&child.leaves);
                group.size += child.size;
            }
            self.units.push(Unit { children, ..group });
        }
    }

    /// The first host of each domain of `level` that has a candidate of `unit`, in order.
    fn list_domains(&self, unit: UnitIndex, level: usize) -> Option<Vec<Bin>> {
        let level = &self.problem.levels()[level];
        let candidates = self.units[unit].candidates.as_ref();
        let hosts = candidates.filter(|hosts| hosts.len() <= MAX_PROPAGATED_HOSTS)?.iter();
        let mut first_hosts: Vec<_> = hosts
            .filter(|&&host| unit >= self.leaf_count || self.allows(unit, host))
            .map(|&host| level.domains[level.domain_of[host]][0])
            .collect();
        first_hosts.sort_unstable();
        first_hosts.dedup();
        Some(first_hosts)
    }
}

/// For each VM, a representative of the VMs that ties keep in its domain of `level`.
pub(crate) fn find_tie_roots(problem: &Placement, level: usize) -> Vec<Item> {
    let levels = problem.levels();
    let mut links = UnionFind::new(problem.shape_of.len());
    for finer in (0..levels.len()).filter(|&other| is_refinement(&levels[other], &levels[level])) {
        link_ties(problem, finer, &mut links);
    }
    links.into_labeling()
}

fn link_ties(problem: &Placement, level: usize, links: &mut UnionFind<Item>) {
    let ties = problem.constraints().iter().filter(|tie| tie.get_colocation_level() == Some(level));
    for pair in ties.flat_map(|tie| tie.vms.windows(2)) {
        links.union(pair[0], pair[1]);
    }
}

/// The hosts that are in each of the sorted `lists`.
fn intersect_lists(lists: Vec<&[Bin]>) -> Arc<[Bin]> {
    let shortest = lists.iter().copied().min_by_key(|list| list.len()).unwrap_or_default();
    let is_shared = |host: &Bin| lists.iter().all(|list| list.binary_search(host).is_ok());
    shortest.iter().copied().filter(is_shared).collect()
}
