//! Decides whether VMs fit a fixed set of hosts, for problems that reduce to such a packing.

use super::exhaustive::exhaust;
use super::packer::Packer;
use super::patterns::ColumnGeneration;
use super::pool::Pool;
use super::rounds::FEW_VMS;
use crate::engine::{Bin, Bound, Context, Effort, Meter, Move, Problem, Random, State, UNASSIGNED};
use crate::math::SharedSort;
use crate::problems::placement::Placement;

/// Searches from the complete `assignment` for one without overload, and returns whether it found
/// one. If `uses_pool`, the pool search runs before the overload search. Leaves the last
/// assignment, which is complete, in `assignment`.
pub(in crate::solvers) fn remove_overload(
    problem: &Placement,
    assignment: &mut [Bin],
    uses_pool: bool,
    meter: &mut Meter,
    random: &mut Random,
) -> bool {
    let mut state = problem.state_of(assignment);
    let hosts: Vec<_> = (0..problem.bins()).collect();
    let mut unassigned = Vec::new();
    if uses_pool {
        for &host in &hosts {
            while !state.host_score(host).is_feasible()
                && let Some(&item) = state.residents(host).last()
            {
                state.apply(Move { item, to: UNASSIGNED });
                unassigned.push(item);
            }
        }
        unassigned.sort_by_scalar(|&vm| -problem.size(vm));
        let mut weights = Vec::new();
        let pool = Pool::new(&mut state, &hosts, unassigned, &mut weights, random);
        unassigned = meter.within(meter.left() / 8 * 7, |meter| pool.drain(meter));
    }
    let is_packed = Packer::new(&mut state, &hosts, &unassigned, meter, random).pack(meter);
    assignment.copy_from_slice(state.assignment());
    is_packed
}

/// What an [`ExactSearch`] has established.
pub(in crate::solvers) enum Decision {
    Packed(Vec<Bin>),
    Infeasible,
}

/// Placement's bounds, exhaustive search and column generation, on hosts that each cost 1.
pub(in crate::solvers) struct ExactSearch<'a> {
    problem: &'a Placement,
    generation: Option<ColumnGeneration<'a>>,
    /// A bound on the number of hosts, once it is computed.
    bound: Option<Bound>,
}

impl<'a> ExactSearch<'a> {
    pub fn new(problem: &'a Placement) -> Self {
        Self { problem, generation: None, bound: None }
    }

    /// Whether [`advance`](Self::advance) has no method left to try.
    pub fn is_exhausted(&self) -> bool {
        self.bound.is_some()
            && self.problem.items() > FEW_VMS
            && self.generation.as_ref().is_none_or(ColumnGeneration::is_spent)
    }

    /// Resumes until a decision or the end of the budget. The feasible hosts of `hint` become patterns.
    pub fn advance(
        &mut self,
        hint: &[Bin],
        context: &mut Context<impl Problem>,
    ) -> Option<Decision> {
        let best = context.aside(self.problem, None, |context| self.search(hint, context));
        match best.filter(|best| best.verdict.is_feasible()) {
            Some(best) => Some(Decision::Packed(best.answer.as_ref().to_vec())),
            None => self.is_infeasible().then_some(Decision::Infeasible),
        }
    }

    fn search(&mut self, hint: &[Bin], context: &mut Context<Placement>) {
        let problem = self.problem;
        if self.bound.is_none() {
            let effort = context.meter.left() / 2;
            self.bound = Some(context.meter.within(effort, |meter| problem.lower_bound(meter)));
            if self.is_infeasible() {
                return;
            }
            let ceiling = (problem.bins() + 1) as f64;
            self.generation = ColumnGeneration::new(problem).map(|new| new.with_ceiling(ceiling));
        }
        context.prove(self.bound.clone().unwrap_or(Bound::Unknown));
        if let Some(generation) = &mut self.generation {
            generation.learn(hint);
            context.meter.spend(4 * hint.len() as Effort);
            let effort = context.meter.left() >> u8::from(problem.items() <= FEW_VMS);
            let dive = context.within(effort, |context| generation.advance(context));
            if let Some(dive) = dive.filter(|dive| !dive.contains(&UNASSIGNED)) {
                context.offer(&dive);
            }
        }
        self.bound = Some(context.bound().clone());
        if problem.items() <= FEW_VMS && context.objective().is_none() && !self.is_infeasible() {
            exhaust(context);
            self.bound = Some(context.bound().clone());
        }
    }

    fn is_infeasible(&self) -> bool {
        match self.bound {
            Some(Bound::Infeasible(_)) => true,
            Some(Bound::AtLeast(host_count)) => host_count > self.problem.bins() as f64 + 0.5,
            _ => false,
        }
    }
}
