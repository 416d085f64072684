//! Turns a target into a plan that makes nothing worse.

use rustc_hash::FxHashSet;

use super::cycle_breaker::CycleBreaker;
use super::final_assignment::FinalAssignment;
use super::model::Redistribution;
use super::plan::{Hop, Plan};
use super::sequencer::MigrationSequencer;
use super::transient_usage::TransientUsage;
use super::waves::pack_waves;
use crate::engine::{Bin, Item, Problem, UNASSIGNED};
use crate::problems::placement::{Constraint, ConstraintKind, Layout};

/// How often a target is cut back to what can be reached before it is given up.
const MAX_TARGET_REDUCTIONS: usize = 8;

impl Plan {
    /// The plan that makes a safe sequence of moves and ends in `assignment`.
    pub(crate) fn along(problem: &Redistribution, hops: &[Hop], assignment: Vec<Bin>) -> Self {
        let layout = Layout::finished(problem.placement(), assignment);
        Self { layout, waves: pack_waves(problem, TransientUsage::new(problem), hops) }
    }

    /// The plan for as much of `target` as can be reached.
    ///
    /// A safe move worsens no limit, nor any rule but `together` and `spread`. So VMs that are
    /// stuck, or whose rule would end worse, are left where they are, and the rest is routed again.
    pub(super) fn toward(problem: &Redistribution, target: &[Bin]) -> Option<Self> {
        let origins = &problem.origins().host_of;
        let mut target = (target.len() == origins.len()).then(|| target.to_vec())?;
        for _ in 0..MAX_TARGET_REDUCTIONS {
            let mut sequencer = problem.sequence_migrations(&target);
            let mut staying: Vec<_> = sequencer.stuck().collect();
            if staying.is_empty() {
                let mut end = origins.clone();
                sequencer.hops.iter().for_each(|hop| end[hop.vm] = hop.to);
                start_new_vms(problem, &mut sequencer.usage, &target, &mut end);
                let parted = problem.parted(&end).flat_map(|rule| &rule.vms);
                staying.extend(parted);
                if staying.is_empty() {
                    return Some(Self::along(problem, &sequencer.hops, end));
                }
            }
            staying.into_iter().for_each(|vm| target[vm] = origins[vm]);
        }
        None
    }
}

impl Redistribution {
    /// Orders the migrations to `target`, as far as that is possible within the move budget.
    pub(super) fn sequence_migrations(&self, target: &[Bin]) -> MigrationSequencer<'_> {
        let mut sequencer = MigrationSequencer::new(self, target);
        // An intermediate migration may need the capacity that the last moves take or free.
        let mut cycle_breaker = CycleBreaker::default();
        for migrations in sequencer.by_urgency() {
            sequencer.enqueue(migrations);
            sequencer.advance();
            cycle_breaker.break_cycles(&mut sequencer);
        }
        sequencer
    }

    /// A plan that ends in the feasible `target`, or the VMs that the planner cannot move there.
    pub(crate) fn plan_exactly(&self, target: &[Bin]) -> Result<Plan, Vec<Item>> {
        let sequencer = self.sequence_migrations(target);
        let blocked_vms: Vec<_> = sequencer.stuck().collect();
        if blocked_vms.is_empty() {
            Ok(Plan::along(self, &sequencer.hops, target.to_vec()))
        } else {
            Err(blocked_vms)
        }
    }

    /// The intermediate migrations that the planner needs to reach `target`, or `None` if it finds
    /// no way within the move budget. New VMs are not looked at: they start after the last move.
    #[doc(hidden)]
    pub fn count_intermediate_migrations(&self, target: &[Bin]) -> Option<usize> {
        let sequencer = self.sequence_migrations(target);
        sequencer.stuck().next().is_none().then_some(sequencer.intermediate_migration_count)
    }

    /// The `together` rules and packages that `end` splits over more domains than the start does,
    /// and the `spread` rules that it leaves more moves from holding.
    pub(crate) fn parted(&self, end: &[Bin]) -> impl Iterator<Item = &Constraint> {
        self.placement().constraints().iter().filter(move |rule| {
            let levels = self.placement().levels();
            if rule.get_balance_level().is_some() {
                let count_moves =
                    |hosts| rule.requirement.count_forced_moves(rule.get_scope(levels), hosts);
                return count_moves(end) > count_moves(&self.origins().host_of);
            }
            let Some(level) = rule.get_colocation_level() else { return false };
            let domain_of = &levels[level].domain_of;
            let spread = |hosts: &[Bin]| {
                let domains = rule.vms.iter().filter_map(|&vm| domain_of.get(hosts[vm]));
                domains.collect::<FxHashSet<_>>().len()
            };
            let after = spread(end);
            after > 1 && after > spread(&self.origins().host_of)
        })
    }
}

/// Starts each new VM on its target, or else on a host with room beside its fellows, if any has.
fn start_new_vms(
    problem: &Redistribution,
    usage: &mut TransientUsage,
    target: &[Bin],
    end: &mut [Bin],
) {
    let mut unassigned_vms = Vec::new();
    for (vm, host) in end.iter_mut().enumerate().filter(|(_, host)| **host == UNASSIGNED) {
        let hop = Hop { vm, from: UNASSIGNED, to: target[vm] };
        if hop.to < problem.bins() && usage.obstacle(hop).is_none() {
            usage.begin(hop);
            *host = hop.to;
        } else {
            unassigned_vms.push(vm);
        }
    }
    if unassigned_vms.is_empty() {
        return;
    }
    let mut assignment = FinalAssignment::new(problem, end);
    let (mut refused, mut last) = (FxHashSet::default(), 0);
    for vm in unassigned_vms {
        if refused.contains(&problem.kind(vm)) {
            continue;
        }
        let find_conflict = assignment.create_conflict_finder(vm);
        let is_eligible = move |host| find_conflict(host).is_none();
        if let Some(hop) = usage.find_accepting_host((vm, UNASSIGNED), last, is_eligible) {
            assignment.assign(vm, hop.to);
            usage.begin(hop);
            (end[vm], last) = (hop.to, hop.to);
        } else {
            refused.insert(problem.kind(vm));
        }
    }
}
