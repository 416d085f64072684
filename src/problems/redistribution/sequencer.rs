//! Finds an order in which the moves to a target can be made one at a time.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::capacity_scope::CapacityScope;
use super::model::Redistribution;
use super::plan::Hop;
use super::transient_usage::{Obstacle, TransientUsage};
use crate::engine::{Bin, Item};
use crate::problems::placement::BlockedMove;

/// A VM on its way to its target.
pub(super) struct PendingMigration {
    /// What is left of the way.
    pub rest: Hop,
    pub is_on_intermediate_host: bool,
    /// The scope that it waits for, while it does.
    pub awaits: Option<CapacityScope>,
}

impl PendingMigration {
    pub fn is_over(&self) -> bool {
        self.rest.from == self.rest.to
    }
}

/// The moves toward a target, as far as they could be put in order.
pub(super) struct MigrationSequencer<'a> {
    pub problem: &'a Redistribution,
    pub usage: TransientUsage<'a>,
    pub migrations: Vec<PendingMigration>,
    /// The moves made, in order.
    pub hops: Vec<Hop>,
    /// How many of them are intermediate migrations.
    pub intermediate_migration_count: usize,
    /// The migrations that wait for each scope.
    pub waiting: FxHashMap<CapacityScope, Vec<usize>>,
    /// The migrations to try next.
    ready: VecDeque<usize>,
    /// Those on intermediate hosts go last: until then the room that they left serves everyone
    /// else.
    ready_intermediate: VecDeque<usize>,
}

impl<'a> MigrationSequencer<'a> {
    /// A sequencer for the moves to `target`, none of which is enqueued yet.
    pub fn new(problem: &'a Redistribution, target: &[Bin]) -> Self {
        let origins = problem.origins();
        let ends = origins.host_of.iter().zip(target).enumerate();
        let moved = ends.filter(|&(vm, (from, &to))| {
            *from != to && origins.is_moved(vm, to) && to < origins.bandwidth.len()
        });
        let migration = |(vm, (&from, &to))| PendingMigration {
            rest: Hop { vm, from, to },
            is_on_intermediate_host: false,
            awaits: None,
        };
        Self {
            problem,
            usage: TransientUsage::new(problem),
            migrations: moved.map(migration).collect(),
            hops: Vec::new(),
            intermediate_migration_count: 0,
            waiting: FxHashMap::default(),
            ready: VecDeque::new(),
            ready_intermediate: VecDeque::new(),
        }
    }

    /// Marks pending migrations as ready to try.
    pub fn enqueue(&mut self, indices: Vec<usize>) {
        self.ready.extend(indices);
    }

    /// The VMs that did not get to their target.
    pub fn stuck(&self) -> impl Iterator<Item = Item> {
        self.migrations
            .iter()
            .filter(|migration| !migration.is_over())
            .map(|migration| migration.rest.vm)
    }

    /// The stuck migrations that others wait for, or all stuck ones if there is no cycle.
    pub fn list_blocked_moves(&self) -> Vec<BlockedMove> {
        let is_awaited = |scope| self.waiting.get(&scope).is_some_and(|list| !list.is_empty());
        let stuck = self.migrations.iter().filter(|migration| !migration.is_over());
        let (awaited, others): (Vec<_>, Vec<_>) =
            stuck.partition(|migration| self.usage.vacated(migration.rest).any(is_awaited));
        let describe = |migration: &PendingMigration| {
            let level = match migration.awaits {
                Some(CapacityScope::Domain { rule, .. }) => {
                    self.problem.placement().constraints()[rule].get_arrival_level()
                }
                _ => None,
            };
            BlockedMove { vm: migration.rest.vm, level }
        };
        (if awaited.is_empty() { others } else { awaited }).into_iter().map(describe).collect()
    }

    /// The migrations that free room which others need or take none that is short, and then the
    /// rest, which could only get in their way.
    pub fn by_urgency(&self) -> [Vec<usize>; 2] {
        let mut peak = self.usage.clone();
        self.migrations.iter().for_each(|migration| peak.begin(migration.rest));
        let (mut harmless, mut urgent, mut last) = (Vec::new(), Vec::new(), Vec::new());
        for (index, &PendingMigration { rest, .. }) in self.migrations.iter().enumerate() {
            let takes = peak.entered(rest).any(|scope| peak.is_over(scope));
            match (takes, peak.vacated(rest).any(|scope| peak.is_over(scope))) {
                (false, _) => harmless.push(index),
                (true, true) => urgent.push(index),
                (true, false) => last.push(index),
            }
        }
        harmless.append(&mut urgent);
        [harmless, last]
    }

    /// Makes every move that can be made.
    pub fn advance(&mut self) {
        while self.hops.len() < self.problem.origins().max_moves()
            && let Some(index) =
                self.ready.pop_front().or_else(|| self.ready_intermediate.pop_front())
        {
            let hop = self.migrations[index].rest;
            match self.usage.obstacle(hop) {
                None => self.make(index, hop),
                Some(Obstacle::Full(scope)) => {
                    self.migrations[index].awaits = Some(scope);
                    self.waiting.entry(scope).or_default().push(index);
                }
                Some(_) => {}
            }
        }
    }

    /// Moves the VM of a waiting migration out of the way.
    pub fn move_to_intermediate_host(&mut self, index: usize, hop: Hop) {
        if let Some(waiting) = self.migrations[index].awaits.and_then(|s| self.waiting.get_mut(&s))
        {
            waiting.retain(|&other| other != index);
        }
        self.make(index, hop);
        self.migrations[index].is_on_intermediate_host = true;
        self.wake(index);
        self.intermediate_migration_count += 1;
    }

    fn make(&mut self, index: usize, hop: Hop) {
        self.usage.make(hop);
        self.hops.push(hop);
        self.migrations[index].rest.from = hop.to;
        for scope in self.usage.vacated(hop) {
            for woken in self.waiting.remove(&scope).unwrap_or_default() {
                self.wake(woken);
            }
        }
    }

    fn wake(&mut self, index: usize) {
        let migration = &mut self.migrations[index];
        migration.awaits = None;
        if migration.is_on_intermediate_host {
            &mut self.ready_intermediate
        } else {
            &mut self.ready
        }
        .push_back(index);
    }
}
