//! Random changes that only selection judges.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::worker::{Ruin, Worker};
use crate::engine::{Context, Problem};

impl<P: Problem> Worker<'_, P> {
    /// With `probability`, applies one of `ruins` and reinserts the items, whatever that costs.
    pub fn apply_mutation(&mut self, probability: f64, ruins: &[Ruin], context: &mut Context<P>) {
        if context.random.random::<f64>() < probability
            && let Some(&ruin) = ruins.choose(&mut context.random)
        {
            self.attempt(f64::INFINITY, context, |worker, context| {
                worker.ruin_and_recreate(ruin, context);
            });
        }
    }
}
