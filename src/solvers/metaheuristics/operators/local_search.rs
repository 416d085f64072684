//! The local search that all generic searches share: shifts, swaps and ruins, with effort going to
//! the operators that pay.

use super::worker::{Operator, Worker};
use crate::engine::{Context, Effort, Problem};

/// The steps of one operator before the next is chosen.
pub(crate) const TURN: Effort = 2_000;

impl<P: Problem> Worker<'_, P> {
    /// Searches at `temperature` until the budget ends.
    pub fn search(&mut self, temperature: f64, context: &mut Context<P>) {
        while context.meter.running() {
            self.run_next_operator(temperature, context);
        }
    }

    /// Searches at `temperature` for the work of `evaluation_count` evaluations, which may be 0.
    pub fn run_local_search(
        &mut self,
        evaluation_count: u64,
        temperature: f64,
        context: &mut Context<P>,
    ) {
        let effort = evaluation_count.saturating_mul(context.meter.steps_per_evaluation());
        if effort > 0 {
            context.within(effort, |context| self.search(temperature, context));
        }
    }

    /// Repeats the operator that is due, and credits it with what it gained.
    fn run_next_operator(&mut self, temperature: f64, context: &mut Context<P>) {
        let operator = self.bandit.choose();
        let start_effort = context.meter.used();
        let mut gain = 0.0;
        context.within(TURN, |context| {
            while context.meter.spend(1) {
                gain += match operator {
                    Operator::ShiftOrSwap => self.try_shift_or_swap(temperature, context),
                    Operator::Rebuild(ruin) => self.rebuild(ruin, temperature, context),
                };
                self.update_best();
            }
        });
        self.bandit.reward(gain, context.meter.used() - start_effort);
    }
}
