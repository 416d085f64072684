//! The part of `--time-limit` that is reserved for the work after the search.

use std::time::{Duration, Instant};

use wattpack::engine::Budget;
use wattpack::formats::Model;

/// The most that is reserved for stopping the search and ending the process.
const MAX_SHUTDOWN_TIME: Duration = Duration::from_millis(30);

/// Returns `started` minus the time to shut down, to write the answer, and to write other files
/// (`file_time`). Unlike a shorter limit, an earlier start leaves a budget without limits as it is.
pub fn backdate_start(
    started: Instant,
    model: &dyn Model,
    budget: &Budget,
    file_time: Duration,
) -> Instant {
    let shutdown_time = (budget.time_limit().unwrap_or_default() / 20).min(MAX_SHUTDOWN_TIME);
    started.checked_sub(shutdown_time + model.writing_time() + file_time).unwrap_or(started)
}

#[cfg(test)]
mod tests {
    use wattpack::engine::{Clock, Context, ManualClock, SolveError, Solver, solve_with_clock};
    use wattpack::problems::placement::generate;
    use wattpack::{Placement, Settings, Stop};

    use super::*;

    const TICK: Duration = Duration::from_micros(10);

    /// Advances the clock until the budget ends.
    struct IdleSolver(ManualClock);

    impl Solver<Placement> for IdleSolver {
        fn search(&self, context: &mut Context<Placement>) -> Result<(), SolveError> {
            while context.meter.running() {
                self.0.advance(TICK);
            }
            Ok(())
        }
    }

    /// Returns the time from the start of the command to the end of the search.
    fn measure_search(problem: &Placement, budget: Budget, file_time: Duration) -> Duration {
        let command_start = Instant::now();
        let clock = ManualClock::new(command_start, Duration::ZERO);
        let started = Some(backdate_start(command_start, problem, &budget, file_time));
        let settings = Settings { started, bound: false, ..budget.into() };
        let solver = IdleSolver(clock.clone());
        let outcome = solve_with_clock(problem, &solver, &settings, Clock::Manual(clock.clone()));
        assert_eq!(outcome.unwrap().stop, Stop::Time);
        clock.now() - command_start
    }

    #[test]
    fn search_ends_before_the_limit_by_the_time_for_shutdown_and_output() {
        let problem = Placement::new(&generate(1_000, 1).unwrap()).unwrap();
        assert!(problem.writing_time() > TICK);
        let millis = Duration::from_millis;
        for (time, file_time, expected_with_writing) in [
            (Some(millis(100)), millis(0), millis(95)),
            (Some(millis(2_000)), millis(0), millis(1_970)),
            (Some(millis(2_000)), millis(500), millis(1_470)),
            (None, millis(0), Budget::DEFAULT_TIME - MAX_SHUTDOWN_TIME),
        ] {
            let actual = measure_search(&problem, Budget { time, ..Budget::default() }, file_time);
            let expected = expected_with_writing - problem.writing_time();
            assert!((expected..expected + TICK).contains(&actual), "{time:?}: {actual:?}");
        }
    }

    #[test]
    fn search_gets_no_time_if_the_output_needs_the_whole_limit() {
        let problem = Placement::new(&generate(10, 1).unwrap()).unwrap();
        let limit = Duration::from_millis(100);
        assert_eq!(measure_search(&problem, Budget::time(limit), limit), Duration::ZERO);
    }
}
