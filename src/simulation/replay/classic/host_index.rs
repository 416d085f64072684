//! A branch-and-bound index that finds the best host for a VM without a scan of all hosts.
//!
//! A tree is a complete binary tree of hosts of one kind, whose leaves are buckets of CPU demand.
//! A host has a vector of features, and a node holds the minimum of each feature over its hosts.
//!
//! On a straight part of a power curve, ranks differ only by rounding, which no bound from features
//! can separate. So the exact ranks that a search finds are cached as bounds for later ones. They
//! stay valid because a host that changes moves to a second tree, which has no cache.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::engine::Bin;
use crate::simulation::replay::Server;

/// The mean number of hosts in a bucket is at most this when the index is built.
const HOSTS_PER_BUCKET: usize = 12;
const MIN_BUCKETS_FOR_CACHE: usize = 16;
const ROOT: usize = 1;

/// The order of preference among hosts: lower is better, and the last element is the host's index.
pub(super) type Rank = (bool, f64, f64, Bin);

/// The rank of a host that lacks the CPU for a VM.
pub(super) const WORST_RANK: Rank = (true, f64::INFINITY, 0.0, 0);

/// The search for one VM's host.
pub(super) trait HostQuery {
    /// Queries with equal keys give each host the same rank.
    fn get_cache_key(&self) -> u64;

    /// Whether any host of the same kind as `host` can be feasible.
    fn allows_kind(&self, host: Bin) -> bool;

    /// Whether a non-empty host of the kind of `host` with features of at least `minima` can be.
    fn allows_features(&self, host: Bin, minima: &[f64]) -> bool;

    /// A lower bound on the ranks of such hosts, feasible or not.
    fn compute_bound(&self, host: Bin, minima: &[f64]) -> Rank;

    /// The rank of `host`. Empty hosts of a kind differ only by index.
    fn compute_rank(&self, host: Bin) -> Rank;

    /// The costly part of the test, which runs only for a host that would be the best so far.
    fn is_feasible(&self, host: Bin) -> bool;
}

pub(super) struct HostIndex<'a> {
    servers: &'a [Server],
    feature_count: usize,
    /// `feature_count` values for each host. The first is its CPU demand.
    features: Vec<f64>,
    locations: Vec<Location>,
    /// Two for each kind: the hosts that are as they were indexed, and then the updated ones.
    trees: Vec<HostTree>,
    /// For each kind, in ascending order.
    empty_hosts: Vec<VecDeque<Bin>>,
    /// Any host of each kind.
    representatives: Vec<Bin>,
    /// Lower bounds on ranks, by query key, tree and node.
    cached_bounds: FxHashMap<(u64, usize, usize), Rank>,
}

#[derive(Clone, Copy)]
enum Location {
    Absent,
    EmptyList,
    Bucket { tree: usize, bucket: usize },
}

struct HostTree {
    /// Their number is a power of two. Bucket `i` is node `buckets.len() + i`.
    buckets: Vec<Vec<Bin>>,
    /// `feature_count` values for each node. They are infinite for a node without hosts.
    minima: Vec<f64>,
}

impl<'a> HostIndex<'a> {
    /// Indexes `empty_hosts`, which must ascend, and `used_hosts`, whose `feature_count` features
    /// `write_features` gives.
    pub fn new(
        servers: &'a [Server],
        empty_hosts: &[Bin],
        used_hosts: &[Bin],
        feature_count: usize,
        write_features: impl Fn(Bin, &mut [f64]),
    ) -> Self {
        let kind_count = servers.iter().map(|server| server.kind + 1).max().unwrap_or(0);
        let mut used_counts = vec![0usize; kind_count];
        for &host in used_hosts {
            used_counts[servers[host].kind] += 1;
        }
        let create_tree = |tree: usize| {
            let bucket_count = used_counts[tree / 2].div_ceil(HOSTS_PER_BUCKET).next_power_of_two();
            HostTree {
                buckets: vec![Vec::new(); bucket_count],
                minima: vec![f64::INFINITY; 2 * bucket_count * feature_count],
            }
        };
        let mut index = Self {
            servers,
            feature_count,
            features: vec![0.0; servers.len() * feature_count],
            locations: vec![Location::Absent; servers.len()],
            trees: (0..2 * kind_count).map(create_tree).collect(),
            empty_hosts: vec![VecDeque::new(); kind_count],
            representatives: vec![0; kind_count],
            cached_bounds: FxHashMap::default(),
        };
        for (host, server) in servers.iter().enumerate() {
            index.representatives[server.kind] = host;
        }
        for &host in empty_hosts {
            index.empty_hosts[servers[host].kind].push_back(host);
            index.locations[host] = Location::EmptyList;
        }
        for &host in used_hosts {
            index.insert(host, false, |features| write_features(host, features));
        }
        index
    }

    /// Replaces the features of `host`, which now holds a VM. A host that is not indexed stays out.
    pub fn update(&mut self, host: Bin, write_features: impl FnOnce(&mut [f64])) {
        if self.remove(host) {
            self.insert(host, true, write_features);
        }
    }

    /// Returns whether `host` was indexed.
    pub fn remove(&mut self, host: Bin) -> bool {
        let width = self.feature_count;
        match std::mem::replace(&mut self.locations[host], Location::Absent) {
            Location::Absent => return false,
            Location::EmptyList => {
                let hosts = &mut self.empty_hosts[self.servers[host].kind];
                if let Ok(position) = hosts.binary_search(&host) {
                    hosts.remove(position);
                }
            }
            Location::Bucket { tree, bucket } => {
                let tree = &mut self.trees[tree];
                tree.buckets[bucket].retain(|&other| other != host);
                let leaf = tree.buckets.len() + bucket;
                let minima = &mut tree.minima[leaf * width..][..width];
                minima.fill(f64::INFINITY);
                for &other in &tree.buckets[bucket] {
                    lower_minima(minima, &self.features[other * width..]);
                }
                tree.update_ancestors(leaf, width);
            }
        }
        true
    }

    fn insert(&mut self, host: Bin, is_updated: bool, write_features: impl FnOnce(&mut [f64])) {
        let width = self.feature_count;
        let features = &mut self.features[host * width..][..width];
        write_features(features);
        let server = &self.servers[host];
        let tree_index = 2 * server.kind + usize::from(is_updated);
        let tree = &mut self.trees[tree_index];
        let bucket_count = tree.buckets.len();
        let position = features[0] / server.cpu * bucket_count as f64;
        let bucket = (position as usize).min(bucket_count - 1);
        tree.buckets[bucket].push(host);
        self.locations[host] = Location::Bucket { tree: tree_index, bucket };
        let mut node = bucket_count + bucket;
        while node >= ROOT && lower_minima(&mut tree.minima[node * width..][..width], features) {
            node /= 2;
        }
    }

    /// The feasible host with the lowest rank.
    pub fn find_best_host(&mut self, query: &impl HostQuery) -> Option<Bin> {
        let mut best = WORST_RANK;
        for kind in 0..self.representatives.len() {
            if !query.allows_kind(self.representatives[kind]) {
                continue;
            }
            for tree in [2 * kind, 2 * kind + 1] {
                let bound = self.compute_node_bound(tree, ROOT, query);
                self.search_subtree(tree, ROOT, bound, query, &mut best);
            }
            let ranks = self.empty_hosts[kind].iter().map(|&host| query.compute_rank(host));
            let mut improvements = ranks.take_while(|&rank| rank < best);
            best = improvements.find(|rank| query.is_feasible(rank.3)).unwrap_or(best);
        }
        (best < WORST_RANK).then_some(best.3)
    }

    /// The reference for [`Self::find_best_host`].
    #[cfg(test)]
    pub fn scan_for_best_host(&self, query: &impl HostQuery) -> Option<Bin> {
        let is_indexed = |&host: &Bin| !matches!(self.locations[host], Location::Absent);
        let hosts = (0..self.servers.len()).filter(is_indexed);
        let ranks = hosts.map(|host| query.compute_rank(host));
        let feasible_ranks = ranks.filter(|&rank| rank < WORST_RANK && query.is_feasible(rank.3));
        feasible_ranks.min_by(|a, b| a.partial_cmp(b).unwrap()).map(|rank| rank.3)
    }

    #[inline]
    fn get_minima(&self, tree: usize, node: usize) -> &[f64] {
        &self.trees[tree].minima[node * self.feature_count..][..self.feature_count]
    }

    /// Whether `tree` only loses hosts, and is deep enough to gain from cached bounds.
    #[inline]
    fn is_cached(&self, tree: usize) -> bool {
        tree.is_multiple_of(2) && self.trees[tree].buckets.len() >= MIN_BUCKETS_FOR_CACHE
    }

    fn compute_node_bound(&self, tree: usize, node: usize, query: &impl HostQuery) -> Rank {
        let minima = self.get_minima(tree, node);
        if minima[0].is_infinite() {
            return WORST_RANK;
        }
        if self.is_cached(tree)
            && let Some(&bound) = self.cached_bounds.get(&(query.get_cache_key(), tree, node))
        {
            return bound;
        }
        query.compute_bound(self.representatives[tree / 2], minima)
    }

    /// A depth-first search that visits the child with the lower bound first. It takes a lower
    /// `bound` on the ranks under `node`, and returns one that may be tighter.
    fn search_subtree(
        &mut self,
        tree: usize,
        node: usize,
        bound: Rank,
        query: &impl HostQuery,
        best: &mut Rank,
    ) -> Rank {
        let representative = self.representatives[tree / 2];
        if bound >= *best || !query.allows_features(representative, self.get_minima(tree, node)) {
            return bound;
        }
        let mut min_rank = WORST_RANK;
        if let Some(bucket) = node.checked_sub(self.trees[tree].buckets.len()) {
            for &host in &self.trees[tree].buckets[bucket] {
                let rank = query.compute_rank(host);
                min_rank = select_lower(min_rank, rank);
                if rank < *best && query.is_feasible(host) {
                    *best = rank;
                }
            }
        } else {
            let left = (self.compute_node_bound(tree, 2 * node, query), 2 * node);
            let right = (self.compute_node_bound(tree, 2 * node + 1, query), 2 * node + 1);
            for (bound, child) in if right < left { [right, left] } else { [left, right] } {
                let child_bound = self.search_subtree(tree, child, bound, query, best);
                min_rank = select_lower(min_rank, child_bound);
            }
        }
        if self.is_cached(tree) {
            self.cached_bounds.insert((query.get_cache_key(), tree, node), min_rank);
        }
        min_rank
    }
}

impl HostTree {
    /// Recomputes the minima above `node`, up to the first ancestor that does not change.
    fn update_ancestors(&mut self, mut node: usize, width: usize) {
        let mut has_changed = true;
        while node > ROOT && has_changed {
            node /= 2;
            let (parents, children) = self.minima.split_at_mut(2 * node * width);
            has_changed = false;
            for (feature, minimum) in parents[node * width..][..width].iter_mut().enumerate() {
                let value = children[feature].min(children[width + feature]);
                has_changed |= std::mem::replace(minimum, value) != value;
            }
        }
    }
}

#[inline]
fn select_lower(first: Rank, second: Rank) -> Rank {
    if second < first { second } else { first }
}

/// Lowers each of `minima` to its value in `features`, and returns whether any changed.
#[inline]
fn lower_minima(minima: &mut [f64], features: &[f64]) -> bool {
    let mut has_changed = false;
    for (minimum, &value) in minima.iter_mut().zip(features) {
        has_changed |= value < *minimum;
        *minimum = minimum.min(value);
    }
    has_changed
}
