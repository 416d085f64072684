//! Why and when a run stops, on a clock that only the test advances.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use wattpack::engine::{
    Bin, Clock, Context, Effort, ManualClock, Problem, SolveError, Solver, solve_with_clock,
};
use wattpack::{Budget, Custom, Outcome, Placed, Score, Settings, Stop};

const TICK: Duration = Duration::from_millis(1);
const BIN_COUNT: usize = 1_000;

type TestProblem<'a> = Custom<&'a (dyn Fn(Placed) -> Score + Sync)>;
type Search<'a> = &'a (dyn Fn(&mut Context<TestProblem>, &ManualClock) + Sync);

struct ScriptedSolver<'a> {
    search: Search<'a>,
    clock: ManualClock,
}

impl<'a> Solver<TestProblem<'a>> for ScriptedSolver<'_> {
    fn search(&self, context: &mut Context<TestProblem<'a>>) -> Result<(), SolveError> {
        (self.search)(context, &self.clock);
        Ok(())
    }
}

/// Runs `search` on one thread, on a problem of one item whose cost is its bin. Checking an answer
/// takes `check_time`.
fn run_search(budget: Budget, check_time: Duration, search: Search) -> Outcome<Vec<Bin>> {
    let clock = ManualClock::new(Instant::now(), Duration::ZERO);
    let evaluate = |placed: Placed| {
        clock.advance(check_time);
        Score { violation: 0, cost: placed.bin(0).unwrap_or(0) as i64 }
    };
    let problem: TestProblem = Custom::new(1, BIN_COUNT, &evaluate);
    let solver = ScriptedSolver { search, clock: clock.clone() };
    let settings = Settings { threads: NonZeroUsize::new(1), ..budget.into() };
    solve_with_clock(&problem, &solver, &settings, Clock::Manual(clock.clone())).unwrap()
}

fn wait_until_stopped(context: &mut Context<impl Problem>, clock: &ManualClock) {
    while context.searching() {
        clock.advance(TICK);
    }
}

/// Runs a search that lowers the objective by 1 every `interval` ticks, `improvement_count` times.
fn run_improving(budget: Budget, interval: u32, improvement_count: usize) -> Outcome<Vec<Bin>> {
    run_search(budget, Duration::ZERO, &|context, clock| {
        for bin in (0..BIN_COUNT).rev().take(improvement_count) {
            if context.searching() {
                clock.advance(interval * TICK);
                assert!(context.offer(&[bin]));
            }
        }
        wait_until_stopped(context, clock);
    })
}

#[test]
fn run_stops_at_the_time_limit_with_its_best_answer() {
    let outcome = run_improving(Budget::time(500 * TICK), 1, 3);
    assert_eq!((outcome.stop, outcome.elapsed), (Stop::Time, 500 * TICK));
    assert_eq!(outcome.objective(), Some(997.0));
}

#[test]
fn time_limit_applies_under_an_evaluation_budget() {
    let outcome = run_improving(Budget { time: Some(70 * TICK), ..Budget::evaluations(9) }, 1, 1);
    assert_eq!((outcome.stop, outcome.elapsed), (Stop::Time, 70 * TICK));
}

#[test]
fn spend_reads_the_clock_once_in_2048_steps() {
    let outcome = run_search(Budget::time(TICK), Duration::ZERO, &|context, clock| {
        assert!(context.meter.running());
        clock.advance(TICK);
        assert!(context.meter.spend(2_047));
        assert!(!context.meter.spend(1));
    });
    assert_eq!(outcome.stop, Stop::Time);
}

#[test]
fn run_without_limits_stalls_after_its_last_improvement() {
    // For one item, the stall limit is the longer of 80.02 ms and the time of the last improvement.
    for (improvement_count, expected_ticks) in [(0, 81), (1, 50 + 81), (4, 200 + 201)] {
        let outcome = run_improving(Budget::default(), 50, improvement_count);
        assert_eq!((outcome.stop, outcome.elapsed), (Stop::Stalled, expected_ticks * TICK));
    }
}

#[test]
fn run_without_limits_that_keeps_improving_stops_at_the_default_time() {
    let outcome = run_improving(Budget::default(), 50, BIN_COUNT);
    assert_eq!((outcome.stop, outcome.elapsed), (Stop::Time, Budget::DEFAULT_TIME));
}

#[test]
fn run_stops_at_the_first_answer_that_reaches_the_target() {
    for budget in [Budget::default(), Budget::time(50 * TICK), Budget::evaluations(1_000)] {
        let outcome = run_improving(Budget { target: Some(990.0), ..budget }, 1, BIN_COUNT);
        assert_eq!((outcome.stop, outcome.elapsed), (Stop::Target, 10 * TICK), "{budget:?}");
        assert_eq!(outcome.objective(), Some(990.0), "{budget:?}");
    }
}

#[test]
fn run_that_misses_the_target_stops_at_the_time_limit() {
    let outcome = run_improving(Budget { target: Some(990.0), ..Budget::time(50 * TICK) }, 1, 9);
    assert_eq!((outcome.stop, outcome.objective()), (Stop::Time, Some(991.0)));
}

#[test]
fn worker_that_reaches_the_target_stops_the_other_workers() {
    let budget = Budget { target: Some(5.0), ..Budget::time(50 * TICK) };
    let outcome = run_search(budget, Duration::ZERO, &|context, clock| {
        context.parallel(Effort::MAX, &mut [5, 7], |worker, bin| {
            worker.offer(&[*bin]);
            wait_until_stopped(worker, clock);
        });
    });
    assert_eq!((outcome.stop, outcome.elapsed), (Stop::Target, Duration::ZERO));
}

#[test]
fn offer_reserves_twice_its_duration_for_the_last_offer() {
    let outcome = run_search(Budget::time(100 * TICK), 10 * TICK, &|context, clock| {
        context.offer(&[9]);
        assert_eq!(context.meter.time_left(), Some(70 * TICK));
        context.offer(&[8]);
        assert_eq!(context.meter.time_left(), Some(60 * TICK), "reserves must not add up");
        wait_until_stopped(context, clock);
        assert!(context.offer(&[7]));
    });
    assert_eq!((outcome.stop, outcome.elapsed), (Stop::Time, 90 * TICK));
    assert_eq!(outcome.objective(), Some(7.0));
}

#[test]
fn reserve_of_a_child_context_applies_to_the_whole_run() {
    let outcome = run_search(Budget::time(100 * TICK), 10 * TICK, &|context, clock| {
        context.within(1, |child| child.offer(&[9]));
        wait_until_stopped(context, clock);
    });
    assert_eq!((outcome.stop, outcome.elapsed), (Stop::Time, 80 * TICK));
}
