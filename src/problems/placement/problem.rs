//! Placement as the engine sees it.

use std::hash::Hash;

use ndarray::ArrayView2;

use super::{FleetObjective, HostOpening, Layout, Placement, PlacementState};
use crate::engine::{
    Bin, Bound, Item, Meter, Part, Problem, Random, Score, TieBreaker, UNASSIGNED, Verdict,
};
use crate::math::SharedSort;

/// Pricing a VM reads the host of every other VM of its rules, which is slow beyond this many.
const MAX_QUICK_RULE_SIZE: usize = 256;

impl Problem for Placement {
    type State<'a> = PlacementState<'a>;
    type Answer = Layout;

    fn items(&self) -> usize {
        self.shape_of.len()
    }

    fn bins(&self) -> usize {
        self.type_of.len()
    }

    fn empty_state(&self) -> PlacementState<'_> {
        PlacementState::new(self)
    }

    fn evaluate(&self, assignment: &[Bin]) -> Score {
        self.score_from_scratch(assignment)
    }

    fn evaluate_all(&self, population: ArrayView2<Bin>, scores: &mut [Score]) {
        self.score_population(population, scores);
    }

    fn convert_score(&self, assignment: &[Bin], score: Score) -> Option<f64> {
        if self.has_failover() || self.objective == FleetObjective::Balance {
            return None;
        }
        let fees = match self.objective.counts_moves() {
            true => 0,
            false => self.migration.overhead_cost() * self.migration.moves(assignment) as i64,
        };
        Some((score.cost - fees) as f64 / self.costs.per_watt)
    }

    fn finish(&self, assignment: &[Bin]) -> Option<Layout> {
        Layout::with_spares(self, assignment)
    }

    fn check(&self, layout: &Layout) -> Verdict {
        layout.check(self)
    }

    fn lower_bound(&self, meter: &mut Meter) -> Bound {
        self.bound_objective(meter)
    }

    fn compute_tie_breaker(&self, layout: &Layout) -> TieBreaker {
        if self.objective != FleetObjective::Balance {
            return TieBreaker::default();
        }
        let mut keys = self.compute_peak_shares(&layout.assignment);
        keys.sort_by_scalar(|&share| -share);
        TieBreaker { keys, resolution: 0.0 }
    }

    fn is_slow_to_price(&self, vm: Item) -> bool {
        let constraints = self.constraints_of(vm).iter().map(|&index| &self.constraints()[index]);
        let limiting = constraints.filter(|constraint| !constraint.restricts_hosts());
        limiting.map(|constraint| constraint.vms.len()).sum::<usize>() > MAX_QUICK_RULE_SIZE
    }

    fn size(&self, vm: Item) -> f64 {
        self.get_restricted_size(vm)
    }

    fn kind(&self, vm: Item) -> impl Hash + Eq {
        (self.shape_of[vm], self.get_constraint_signature(vm))
    }

    fn groups(&self) -> &[Vec<Item>] {
        &self.constraint_set.groups
    }

    fn repair(&self, start: &[Bin], meter: &mut Meter, random: &mut Random) -> Option<Vec<Bin>> {
        let is_partial = start.contains(&UNASSIGNED);
        let is_open = if is_partial { vec![true; self.bins()] } else { self.hosts_on(start) };
        self.repair_assignment(
            start,
            &is_open,
            HostOpening::Reluctant,
            &|_| Vec::new(),
            meter,
            random,
        )
    }

    fn parts(&self, assignment: &[Bin], count: usize, random: &mut Random) -> Vec<Part<Self>> {
        self.split(assignment, &vec![true; self.bins()], count, random)
    }
}
