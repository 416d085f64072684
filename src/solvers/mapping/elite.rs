//! A pool of good mappings that differ, and the trials that are bred from it.

use rand::RngExt;

use super::plan::Plan;
use super::squeeze::Trial;
use crate::engine::Context;
use crate::problems::mapping::Mapping;
use crate::solvers::common::elite_pool::ElitePool;

#[derive(Default)]
pub(super) struct Elite {
    pub pool: ElitePool<Trial>,
    /// Plans that are yet to be tried.
    pub plans: Vec<Plan>,
    /// The result of the makespan search, until it is tried.
    pub pending_trial: Option<Trial>,
}

impl Elite {
    /// The next trial: from nothing while there is room or a plan to try, and otherwise from members.
    pub fn breed(&mut self, context: &mut Context<Mapping>) -> Option<Trial> {
        if let Some(start) = self.pending_trial.take() {
            return Some(start);
        }
        let (problem, objective) = (context.problem, context.objective().unwrap_or(f64::INFINITY));
        let (meter, random, best) =
            (&mut context.meter, &mut context.random, self.pool.get_best()?);
        let neighbour =
            || random.random::<bool>().then(|| best.plan.neighbour(problem, meter, random))?;
        let plan = self.plans.pop().or_else(neighbour).filter(|plan| plan.prices.bound < objective);
        let is_fresh = self.pool.has_room() && random.random();
        if let Some(plan) = plan.or_else(|| is_fresh.then(|| best.plan.clone())) {
            return Some(Trial::new(problem, plan, meter));
        }
        let (parent, mate) = self.pool.select_parents(random);
        Some(mate.map_or_else(|| parent.clone(), |mate| parent.crossed(mate, problem, random)))
    }
}
