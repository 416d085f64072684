//! The counts of full and incremental evaluations, and the flag of an unimproved start.

use std::sync::Mutex;
use std::time::Duration;

use wattpack::engine::{Budget, Context, Problem, Progress, Settings, SolveError, Solver, solve};
use wattpack::problems::placement::Placement;
use wattpack::solvers::ilp::Ilp;
use wattpack::solvers::{BestFit, FirstFitDecreasing};

use crate::support::tiny_mapping::tiny_mappings;

/// Charges work on its own meter, on a child's and on two parallel ones, then offers an answer.
struct FixedWork;

impl<P: Problem> Solver<P> for FixedWork {
    fn search(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        context.meter.spend_evaluations(3);
        context.parallel(u64::MAX, &mut [(); 2], |context, ()| {
            context.meter.spend_evaluations(10);
            context.meter.within(u64::MAX, |meter| meter.spend_deltas(20));
        });
        context.within(u64::MAX, |context| {
            context.meter.spend_evaluations(4);
            context.offer(&Vec::from_iter(0..context.problem.items()));
        });
        Ok(())
    }
}

#[test]
fn counts_are_merged_from_child_meters_and_reported_in_progress() {
    let fleet = serde_json::json!({
        "hosts": Vec::from_iter((0..20).map(|id| serde_json::json!({"id": format!("h{id}"), "capacity": {"cpu": 4}}))),
        "vms": Vec::from_iter((0..20).map(|id| serde_json::json!({"id": format!("v{id}"), "demand": {"cpu": 1}}))),
    });
    let problem = Placement::new(&serde_json::from_value(fleet).unwrap()).unwrap();
    let last_progress = Mutex::new(Progress::default());
    let observer = |progress| *last_progress.lock().unwrap() = progress;
    let settings = Settings { observer: Some(&observer), ..Budget::evaluations(1_000).into() };
    let outcome = solve(&problem, &FixedWork, &settings).unwrap();
    assert_eq!((outcome.full_evaluations, outcome.incremental_evaluations), (27, 40));
    assert_eq!(outcome.evaluations, 27 + 2 * problem.delta_effort());
    assert_eq!(last_progress.lock().unwrap().evaluations, outcome.evaluations);
    assert!(!outcome.returned_start);
}

#[test]
fn ilp_flags_exactly_the_runs_that_do_not_improve_on_the_greedy_start() {
    let settings = Budget::time(Duration::from_secs(600)).into();
    let mut flags = Vec::new();
    for (seed, problem) in tiny_mappings(60) {
        let starts = [
            solve(&problem, &FirstFitDecreasing {}, &settings),
            solve(&problem, &BestFit {}, &settings),
        ];
        let objectives = starts.into_iter().filter_map(|outcome| outcome.unwrap().objective());
        let Some(start) = objectives.reduce(f64::min) else { continue };
        let outcome = solve(&problem, &Ilp::default(), &settings).unwrap();
        let is_unimproved = outcome.objective().unwrap() >= start * (1.0 - 1e-12);
        assert_eq!(outcome.returned_start, is_unimproved, "seed {seed}");
        flags.push(is_unimproved);
    }
    assert!(flags.contains(&true) && flags.contains(&false));
}
