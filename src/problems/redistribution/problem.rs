//! Redistribution as the engine sees it.

use std::hash::Hash;

use ndarray::ArrayView2;

use super::model::Redistribution;
use super::plan::Plan;
use crate::engine::{
    Bin, Bound, Item, Meter, Part, Problem, Random, Score, State, TieBreaker, UNASSIGNED, Verdict,
};
use crate::problems::placement::{FleetObjective, HostOpening, PlacementState, placed};

impl Problem for Redistribution {
    type State<'a> = PlacementState<'a>;
    type Answer = Plan;

    fn items(&self) -> usize {
        self.placement.items()
    }

    fn bins(&self) -> usize {
        self.placement.bins()
    }

    fn empty_state(&self) -> PlacementState<'_> {
        self.placement.empty_state()
    }

    fn evaluate(&self, assignment: &[Bin]) -> Score {
        self.placement.evaluate(assignment)
    }

    fn evaluate_all(&self, population: ArrayView2<Bin>, scores: &mut [Score]) {
        self.placement.evaluate_all(population, scores);
    }

    fn convert_score(&self, assignment: &[Bin], score: Score) -> Option<f64> {
        let watts =
            self.placement.convert_score(assignment, score).filter(|_| !self.has_evictions());
        watts.map(|watts| self.over_horizon(watts))
    }

    fn finish(&self, assignment: &[Bin]) -> Option<Plan> {
        match self.create_removal().filter(|_| assignment.len() == self.items()) {
            Some(removal) => Some(removal.plan_toward(assignment)),
            None => Plan::toward(self, assignment),
        }
    }

    fn check(&self, plan: &Plan) -> Verdict {
        plan.check(self)
    }

    fn severity(&self, plan: &Plan) -> i64 {
        self.state_of(plan.as_ref()).score().violation
    }

    fn compute_tie_breaker(&self, plan: &Plan) -> TieBreaker {
        let mut tie_breaker = self.placement.compute_tie_breaker(&plan.layout);
        if !self.placement.objective.counts_moves() {
            tie_breaker.keys.push(plan.hops().count() as f64);
        }
        TieBreaker { resolution: self.placement.get_min_share_gain(), ..tie_breaker }
    }

    fn lower_bound(&self, meter: &mut Meter) -> Bound {
        let reasons = self.find_infeasibility_reasons();
        if !reasons.is_empty() {
            return Bound::Infeasible(reasons);
        }
        match self.placement.lower_bound(meter) {
            Bound::AtLeast(moves) if self.placement.objective == FleetObjective::Migrations => {
                // Without penalties the objective is whole.
                let is_whole = self.placement.soft_rules.is_empty();
                let moves = if is_whole { (moves * (1.0 - 1e-9)).ceil() } else { moves };
                Bound::AtLeast(moves.max(self.count_forced_moves() as f64))
            }
            Bound::AtLeast(watts) => Bound::AtLeast(self.over_horizon(watts)),
            other => other,
        }
    }

    fn is_slow_to_price(&self, vm: Item) -> bool {
        self.placement.is_slow_to_price(vm)
    }

    fn size(&self, vm: Item) -> f64 {
        self.placement.size(vm)
    }

    fn kind(&self, vm: Item) -> impl Hash + Eq {
        (self.placement.kind(vm), self.origins().host_of[vm])
    }

    fn groups(&self) -> &[Vec<Item>] {
        self.placement.groups()
    }

    fn may_move_all(&self) -> bool {
        self.origins().max_moves() >= self.items()
    }

    fn repair(&self, start: &[Bin], meter: &mut Meter, random: &mut Random) -> Option<Vec<Bin>> {
        let start = if start.contains(&UNASSIGNED) { &self.origins().host_of } else { start };
        let list_unreachable =
            |target: &[Bin]| self.sequence_migrations(target).list_blocked_moves();
        let is_open = self.placement.hosts_on(start);
        let mut target = self.placement.repair_assignment(
            start,
            &is_open,
            HostOpening::Reluctant,
            &list_unreachable,
            meter,
            random,
        )?;
        if self.origins().moves(&target) > self.origins().max_moves() {
            // A search cannot go on from a target past the move budget.
            let plan = self.finish(&target);
            let reached = plan.as_ref().map_or(&self.origins().host_of[..], Plan::as_ref);
            for (vm, host) in placed(reached) {
                target[vm] = host;
            }
        }
        Some(target)
    }

    fn parts(&self, assignment: &[Bin], count: usize, random: &mut Random) -> Vec<Part<Self>> {
        let parts = self.placement.parts(assignment, count, random);
        parts.into_iter().map(|part| part.map(Self::from_placement)).collect()
    }

    fn start(&self) -> Option<&[Bin]> {
        Some(&self.origins().host_of)
    }
}
