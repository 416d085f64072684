//! Breaks cycles of VMs that wait for each other, by moving one aside.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::capacity_scope::CapacityScope;
use super::plan::Hop;
use super::sequencer::MigrationSequencer;
use crate::engine::{Bin, Problem};
use crate::math::SharedSort;

/// How many searches of all hosts may fail for one target. It keeps an unreachable target cheap.
const MAX_FAILURES: usize = 64;
/// After so many VMs the next host is used, or every cycle would wait for the one before.
const MAX_VMS_PER_INTERMEDIATE_HOST: usize = 4;

#[derive(Default)]
pub(super) struct CycleBreaker {
    /// The waiting migrations that hold each scope.
    holders: FxHashMap<CapacityScope, Vec<usize>>,
    /// The scopes where no intermediate migration helped.
    unresolved: FxHashSet<CapacityScope>,
    /// The first host to try for the next VM.
    next_host: Bin,
    failures: usize,
}

impl CycleBreaker {
    /// Makes intermediate migrations and advances, until nothing waits or nothing helps.
    pub fn break_cycles(&mut self, sequencer: &mut MigrationSequencer) {
        for index in self.survey(sequencer) {
            while sequencer.migrations.len() + sequencer.intermediate_migration_count
                < sequencer.problem.origins().max_moves()
                && self.failures < MAX_FAILURES
                && let Some(scope) = sequencer.migrations[index].awaits
                && !self.unresolved.contains(&scope)
            {
                let cycle = self.cycle(sequencer, scope);
                if let Some((parked, hop)) = self.choose(sequencer, &cycle) {
                    let moves_on = (sequencer.intermediate_migration_count + 1)
                        .is_multiple_of(MAX_VMS_PER_INTERMEDIATE_HOST);
                    self.next_host = (hop.to + usize::from(moves_on)) % sequencer.problem.bins();
                    sequencer.move_to_intermediate_host(parked, hop);
                    self.register(sequencer, parked);
                    sequencer.advance();
                } else {
                    self.unresolved.extend(cycle);
                }
            }
        }
    }

    /// The rest of the way of some VMs that wait for each other, if any do.
    pub fn deadlock(sequencer: &MigrationSequencer) -> Vec<Hop> {
        let mut cycle_breaker = Self::default();
        let first = cycle_breaker
            .survey(sequencer)
            .first()
            .and_then(|&index| sequencer.migrations[index].awaits);
        let cycle = first.into_iter().flat_map(|scope| cycle_breaker.cycle(sequencer, scope));
        let mut migrations: Vec<_> =
            cycle.filter_map(|s| cycle_breaker.holders(sequencer, s).next()).collect();
        migrations.sort_unstable();
        migrations.into_iter().map(|index| sequencer.migrations[index].rest).collect()
    }

    /// Begins afresh with the migrations that wait now, and returns them.
    fn survey(&mut self, sequencer: &MigrationSequencer) -> Vec<usize> {
        let waits = |&index: &usize| sequencer.migrations[index].awaits.is_some();
        let waiting: Vec<_> = (0..sequencer.migrations.len()).filter(waits).collect();
        self.holders.clear();
        self.unresolved.clear();
        waiting.iter().for_each(|&index| self.register(sequencer, index));
        waiting
    }

    fn register(&mut self, sequencer: &MigrationSequencer, index: usize) {
        for scope in sequencer.usage.vacated(sequencer.migrations[index].rest) {
            self.holders.entry(scope).or_default().push(index);
        }
    }

    /// The waiting migrations that would free some of a scope.
    fn holders<'a>(
        &'a self,
        sequencer: &'a MigrationSequencer,
        scope: CapacityScope,
    ) -> impl Iterator<Item = usize> {
        self.holders.get(&scope).into_iter().flatten().copied().filter(move |&index| {
            let migration = &sequencer.migrations[index];
            migration.awaits.is_some_and(|awaited| !self.unresolved.contains(&awaited))
                && sequencer.usage.vacated(migration.rest).any(|held| held == scope)
        })
    }

    /// Follows who waits for whom from `scope`, to a cycle or else to a scope that nobody leaves.
    fn cycle(
        &self,
        sequencer: &MigrationSequencer,
        mut scope: CapacityScope,
    ) -> Vec<CapacityScope> {
        let mut path = IndexSet::with_hasher(FxBuildHasher);
        loop {
            let (position, is_new) = path.insert_full(scope);
            match self
                .holders(sequencer, scope)
                .find_map(|index| sequencer.migrations[index].awaits)
            {
                Some(next) if is_new => scope = next,
                _ => return path.into_iter().skip(position).collect(),
            }
        }
    }

    /// The move aside of the cheapest VM whose going lets another in, or else of the largest.
    fn choose(
        &mut self,
        sequencer: &mut MigrationSequencer,
        cycle: &[CapacityScope],
    ) -> Option<(usize, Hop)> {
        let (problem, mut candidates) = (sequencer.problem, Vec::new());
        for &scope in cycle {
            for index in self.holders(sequencer, scope).collect::<Vec<_>>() {
                let vm = sequencer.migrations[index].rest.vm;
                sequencer.usage.add(scope, vm, -1);
                let mut waiting = sequencer.waiting.get(&scope).into_iter().flatten();
                let helps = waiting.any(|&other| {
                    sequencer.usage.has_room(scope, sequencer.migrations[other].rest.vm)
                });
                sequencer.usage.add(scope, vm, 1);
                let rank = if helps { problem.origins().memory[vm] } else { -problem.size(vm) };
                candidates.push((!helps, rank, index, scope));
            }
        }
        candidates.retain(|&(_, _, index, _)| !sequencer.migrations[index].is_on_intermediate_host);
        candidates.sort_by_comparator(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        candidates.into_iter().find_map(|(_, _, index, scope)| {
            let hop =
                (self.failures < MAX_FAILURES).then(|| self.aside(sequencer, index, scope))?;
            self.failures += usize::from(hop.is_none());
            Some((index, hop?))
        })
    }

    /// A move out of `scope`, if possible as fast as the VM's own and to where nobody waits.
    fn aside(
        &self,
        sequencer: &MigrationSequencer,
        index: usize,
        scope: CapacityScope,
    ) -> Option<Hop> {
        let Hop { vm, from, to: target } = sequencer.migrations[index].rest;
        let bandwidth = &sequencer.problem.origins().bandwidth;
        let frees = |to| sequencer.usage.vacated(Hop { vm, from, to }).any(|held| held == scope);
        let is_quiet = |to| !sequencer.waiting.contains_key(&CapacityScope::Host(to));
        let is_fast = |to: Bin| bandwidth[to] >= bandwidth[from].min(bandwidth[target]);
        let any = sequencer.usage.find_accepting_host((vm, from), self.next_host, frees)?;
        let is_good = |to| is_fast(to) && is_quiet(to) && frees(to);
        sequencer.usage.find_accepting_host((vm, from), any.to, is_good).or(Some(any))
    }
}
