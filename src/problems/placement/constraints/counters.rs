//! The number of VMs of each constraint in each domain, kept up to date during a search.

use std::collections::hash_map::Entry;
use std::ops::Range;

use rustc_hash::FxHashMap;

/// A number of VMs for each [role](super::ConstraintKind::get_role).
pub(crate) type RoleCounts = [u32; 2];

/// An array is faster than a hash map, and these limits keep it small.
const MAX_DENSE_DOMAINS_PER_VM: usize = 32;
const MAX_DENSE_LENGTH: usize = 1 << 18;

/// The counts of all constraints that have a level.
#[derive(Clone, Debug)]
pub(crate) struct ConstraintCounters {
    /// For each constraint with few domains, the index of its first one in `dense_counts`.
    offsets: Vec<Option<usize>>,
    dense_counts: Vec<RoleCounts>,
    /// For the others, indexed by domain and keyed by constraint, so that the counts for one host
    /// are close in memory. An empty domain has no entry.
    sparse_counts: Vec<FxHashMap<u32, RoleCounts>>,
    assigned_counts: Vec<u32>,
    /// Indexed by constraint, up to the last one that has thresholds.
    excess_tables: Vec<ExcessTable>,
}

/// For consecutive thresholds, the VMs of one constraint past the threshold, summed over domains.
#[derive(Clone, Debug, Default)]
struct ExcessTable {
    first_threshold: usize,
    /// A Fenwick tree that adds to a prefix of the thresholds and reads one.
    counts: Vec<u32>,
}

/// The counts of one constraint.
#[derive(Clone, Copy)]
pub(crate) struct DomainCounts<'a> {
    counters: &'a ConstraintCounters,
    constraint: usize,
}

impl ConstraintCounters {
    /// `sizes` has the number of VMs, the number of domains and the thresholds of each constraint.
    pub fn new(sizes: impl Iterator<Item = (usize, usize, Range<usize>)>) -> Self {
        let mut offsets = Vec::new();
        let mut excess_tables = Vec::new();
        let mut dense_length = 0;
        let mut sparse_length = 0;
        for (vm_count, domain_count, thresholds) in sizes {
            if !thresholds.is_empty() {
                excess_tables.resize_with(offsets.len(), ExcessTable::default);
                let counts = vec![0; thresholds.len()];
                excess_tables.push(ExcessTable { first_threshold: thresholds.start, counts });
            }
            let is_dense = domain_count <= MAX_DENSE_DOMAINS_PER_VM * vm_count
                && dense_length + domain_count <= MAX_DENSE_LENGTH;
            offsets.push(is_dense.then_some(dense_length));
            if is_dense {
                dense_length += domain_count;
            } else {
                sparse_length = sparse_length.max(domain_count);
            }
        }
        Self {
            assigned_counts: vec![0; offsets.len()],
            offsets,
            dense_counts: vec![RoleCounts::default(); dense_length],
            sparse_counts: vec![FxHashMap::default(); sparse_length],
            excess_tables,
        }
    }

    #[inline]
    pub fn get_counts(&self, constraint: usize) -> DomainCounts<'_> {
        DomainCounts { counters: self, constraint }
    }

    #[inline]
    pub fn increment(&mut self, constraint: usize, domain: usize, role: usize) {
        let counts = match self.offsets[constraint] {
            Some(offset) => &mut self.dense_counts[offset + domain],
            None => self.sparse_counts[domain].entry(constraint as u32).or_default(),
        };
        counts[role] += 1;
        self.assigned_counts[constraint] += 1;
        if let Some(table) = self.excess_tables.get_mut(constraint) {
            table.update(counts[role], 1);
        }
    }

    #[inline]
    pub fn decrement(&mut self, constraint: usize, domain: usize, role: usize) {
        let count = if let Some(offset) = self.offsets[constraint] {
            let count = &mut self.dense_counts[offset + domain][role];
            *count -= 1;
            *count
        } else if let Entry::Occupied(mut entry) =
            self.sparse_counts[domain].entry(constraint as u32)
        {
            entry.get_mut()[role] -= 1;
            let counts = *entry.get();
            if counts == RoleCounts::default() {
                entry.remove();
            }
            counts[role]
        } else {
            return;
        };
        self.assigned_counts[constraint] -= 1;
        if let Some(table) = self.excess_tables.get_mut(constraint) {
            table.update(count + 1, -1);
        }
    }
}

impl ExcessTable {
    /// Adds `change` for each threshold that the `ordinal`-th VM of a domain is past.
    #[inline]
    fn update(&mut self, ordinal: u32, change: i32) {
        let mut index =
            (ordinal as usize).saturating_sub(self.first_threshold).min(self.counts.len());
        while index > 0 {
            self.counts[index - 1] = self.counts[index - 1].wrapping_add_signed(change);
            index &= index - 1;
        }
    }

    #[inline]
    fn count_excess(&self, threshold: usize) -> usize {
        let mut index = threshold - self.first_threshold;
        let mut sum = 0;
        while let Some(&count) = self.counts.get(index) {
            sum += count as usize;
            index |= index + 1;
        }
        sum
    }
}

impl DomainCounts<'_> {
    /// The constraint's VMs in `domain`.
    #[inline]
    pub fn count_in_domain(self, domain: usize) -> RoleCounts {
        if let Some(offset) = self.counters.offsets[self.constraint] {
            return self.counters.dense_counts[offset + domain];
        }
        self.counters.sparse_counts[domain]
            .get(&(self.constraint as u32))
            .copied()
            .unwrap_or_default()
    }

    /// The constraint's VMs past `threshold`, summed over domains. `threshold` is one of its
    /// [thresholds](super::ConstraintKind::get_thresholds).
    #[inline]
    pub fn count_excess(self, threshold: usize) -> usize {
        self.counters.excess_tables[self.constraint].count_excess(threshold)
    }

    /// The constraint's VMs that have a host.
    #[inline]
    pub fn count_assigned(self) -> u32 {
        self.counters.assigned_counts[self.constraint]
    }
}
