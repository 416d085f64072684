//! Resource redistribution by glowworm swarm optimisation (Liang and Chen 2018).

use super::hierarchy::Tier;
use super::swarm::Swarm;
use crate::engine::{Bin, Context, Effort, Problem, SolveError, Solver, State};
use crate::problems::redistribution::Redistribution;
use crate::solvers::construction::initial_solution::{Init, build_start};
use crate::solvers::metaheuristics::operators::glow::{Glow, swarm_parameters};

swarm_parameters! {
    /// The packages of underused clusters fly to brighter clusters nearby, level by level.
    pub struct Rrmgso {
        /// The CPU utilisation under which the packages of a cluster are to move.
        #[schemars(range(min = 0, max = 1))]
        pub threshold: f64,
        /// How much more low energy brightens a cluster than high utilisation does, as an exponent.
        #[schemars(range(min = 0, max = 32))]
        pub focus: f64,
        /// The largest radius, in clusters.
        #[schemars(range(min = 1, max = 1_000_000))]
        pub sight: usize,
        /// A flight ends after so many rounds in a row that gain nothing.
        #[schemars(range(min = 1, max = 1_000_000))]
        pub patience: usize,
    }
}

impl Default for Rrmgso {
    fn default() -> Self {
        let Glow { decay, gain, adaptation, neighbours, .. } = Glow::USUAL;
        let (threshold, focus, sight, patience) = (1.0, 8.0, 128, 4);
        Self { threshold, focus, decay, gain, adaptation, neighbours, sight, patience }
    }
}

impl Solver<Redistribution> for Rrmgso {
    fn search(&self, context: &mut Context<Redistribution>) -> Result<(), SolveError> {
        let Self { decay, gain, neighbours, .. } = *self;
        let sight = self.sight as f64;
        let glow = Glow { decay, gain, adaptation: self.adaptation * sight, neighbours, sight };
        let (mut throttle, start) = build_start(Init::Greedy, context);
        let tiers = Tier::all(context.problem.placement());
        let mut swarms = vec![Swarm::new(context.problem, &tiers, glow); context.threads()];
        while context.searching() {
            context.parallel(Effort::MAX, &mut swarms, |context, swarm| {
                self.fly(swarm, &start.solution, context);
            });
            for Swarm { state, .. } in &swarms {
                throttle.submit(state.assignment(), state.score(), context);
            }
        }
        throttle.flush(context);
        Ok(())
    }
}

impl Rrmgso {
    /// One flight of the swarm, from the running fleet until it has come to rest.
    fn fly(&self, swarm: &mut Swarm, start: &[Bin], context: &mut Context<Redistribution>) {
        swarm.restart(start, &mut context.meter);
        let mut idle = 0;
        while idle < self.patience && context.meter.running() {
            let before = swarm.state.score();
            swarm.update_luciferin(self.focus, &mut context.meter);
            for level in 0..=swarm.lowest_level() {
                for cluster in swarm.underused(level, self.threshold) {
                    // A large cluster closes last, since its efficient hosts go off with the rest.
                    if level == swarm.lowest_level() || idle > 0 {
                        swarm.evacuate(level, cluster, context);
                    }
                    // Moves that switch nothing off would use up a move budget.
                    if context.problem.may_move_all() || idle > 0 {
                        swarm.thin(level, cluster, context);
                    }
                }
            }
            idle = if swarm.state.score() < before { 0 } else { idle + 1 };
        }
    }
}
