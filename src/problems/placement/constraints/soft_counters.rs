//! The violations of one soft rule, kept up to date during a search.

use rustc_hash::FxHashMap;

use super::counters::RoleCounts;
use super::kind::{ConstraintKind, CountProfile};
use super::requirement::Requirement;

/// One [`RuleCounter`] for each soft rule.
pub(crate) type SoftCounters = Vec<RuleCounter>;

#[derive(Clone, Debug, Default)]
pub(crate) struct RuleCounter {
    /// The VMs in each domain that holds any.
    counts: FxHashMap<usize, RoleCounts>,
    /// See [`CountProfile`].
    assigned_count: usize,
    domain_counts: Vec<u32>,
    /// The violations within domains, and the VMs on hosts that the rule does not allow.
    local_count: usize,
}

/// Where a VM is, in the terms of one rule.
#[derive(Clone, Copy)]
pub(super) struct Position {
    /// `None` for a rule without a level.
    pub domain: Option<usize>,
    pub role: usize,
    pub is_allowed: bool,
}

impl RuleCounter {
    pub(super) fn count_violations(&self, kind: &Requirement) -> usize {
        let profile = CountProfile {
            assigned_count: self.assigned_count,
            domain_counts: &self.domain_counts,
        };
        self.local_count + kind.count_profile_violations(profile)
    }

    pub(super) fn iter_occupied_domains(&self) -> impl Iterator<Item = usize> {
        self.counts.keys().copied()
    }

    /// Counts the arrival (`sign` 1) or the departure (-1) of a VM, and returns the change in
    /// violations.
    pub(super) fn update(&mut self, kind: &Requirement, position: Position, sign: i32) -> i64 {
        let before = self.count_violations(kind);
        self.assigned_count = self.assigned_count.wrapping_add_signed(sign as isize);
        if !position.is_allowed {
            self.local_count = self.local_count.wrapping_add_signed(sign as isize);
        }
        if let Some(domain) = position.domain {
            let counts = self.counts.entry(domain).or_default();
            let old_counts = *counts;
            counts[position.role] = counts[position.role].wrapping_add_signed(sign);
            let new_counts = *counts;
            if new_counts == RoleCounts::default() {
                self.counts.remove(&domain);
            }
            self.local_count += kind.count_domain_violations(new_counts);
            self.local_count -= kind.count_domain_violations(old_counts);
            let lower_count = old_counts.iter().sum::<u32>().min(new_counts.iter().sum()) as usize;
            self.update_profile(lower_count, sign);
        }
        self.count_violations(kind) as i64 - before as i64
    }

    /// The violations that an arrival at `position` would add.
    pub(super) fn count_added_violations(&mut self, kind: &Requirement, position: Position) -> i64 {
        let added_count = self.update(kind, position, 1);
        self.update(kind, position, -1);
        added_count
    }

    /// Follows a domain whose count changes by `sign` between `lower_count` and one more.
    fn update_profile(&mut self, lower_count: usize, sign: i32) {
        if lower_count == self.domain_counts.len() {
            self.domain_counts.push(0);
        }
        let count = &mut self.domain_counts[lower_count];
        *count = count.wrapping_add_signed(sign);
        self.domain_counts.pop_if(|count| *count == 0);
    }
}
