//! What holds for every workflow, tried on tiny ones against brute force.

use std::num::NonZeroUsize;

use wattpack::engine::{Bound, Budget, Meter, Outcome, Problem, Settings, Status, solve, verify};
use wattpack::problems::mapping::Objective;
use wattpack::problems::workflow::{Schedule, Workflow};
use wattpack::solvers::Solvable;

use crate::support::tiny::assignments;
use crate::support::tiny_workflow::{optimum, tiny_workflows};

/// Runs a solver on one thread. Its parameters follow its name, as in `ees stretch=false`.
pub fn run(problem: &Workflow, solver: &str, evaluations: u64) -> Outcome<Schedule> {
    let mut words = solver.split(' ');
    let name = words.next().unwrap();
    let pairs = words.filter_map(|word| word.split_once('='));
    let parameters: Vec<_> = pairs.map(|(key, value)| (key.into(), value.into())).collect();
    let settings =
        Settings { threads: NonZeroUsize::new(1), ..Budget::evaluations(evaluations).into() };
    solve(problem, &*Workflow::solver(name, &parameters).unwrap(), &settings).unwrap()
}

fn is_at_most(low: f64, high: f64) -> bool {
    low <= high + 1e-9 * high.abs() + 1e-12
}

fn assert_true(bound: &Bound, optimum: Option<f64>, case: &str) {
    let is_true = match (bound, optimum) {
        (Bound::AtLeast(bound), Some(optimum)) => is_at_most(*bound, optimum),
        (Bound::Infeasible(_), Some(_)) => false,
        _ => true,
    };
    assert!(is_true, "{case}: {bound:?}, but the optimum is {optimum:?}");
}

#[test]
fn no_bound_is_false() {
    for (seed, problem) in tiny_workflows(1_000) {
        let optimum = optimum(&problem);
        for effort in [0, 300, 1_000_000] {
            let bound = problem.lower_bound(&mut Meter::counting(effort));
            assert_true(&bound, optimum, &format!("seed {seed}"));
        }
    }
}

#[test]
fn deltas_scores_prices_and_batches_agree() {
    for (seed, problem) in tiny_workflows(200) {
        assert_eq!(verify(&problem, seed), Ok(()), "seed {seed}");
    }
}

#[test]
fn scores_and_checks_agree_on_what_is_feasible_and_on_what_is_better() {
    for (seed, problem) in tiny_workflows(150) {
        let mut feasible = Vec::new();
        for assignment in assignments(&problem) {
            let score = problem.evaluate(&assignment);
            let verdict = problem.check(&problem.finish(&assignment).unwrap());
            assert_eq!(score.is_feasible(), verdict.is_feasible(), "seed {seed}: {assignment:?}");
            feasible.extend(score.is_feasible().then_some((score.cost, verdict.objective)));
        }
        feasible.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        assert!(feasible.is_sorted_by(|a, b| is_at_most(a.1, b.1)), "seed {seed}");
    }
}

#[test]
fn every_solver_gives_a_sound_schedule_and_a_true_bound() {
    for (seed, problem) in tiny_workflows(60) {
        let optimum = optimum(&problem);
        for entry in Workflow::solvers() {
            let (outcome, case) =
                (run(&problem, entry.name, 300), format!("{} {seed}", entry.name));
            assert_true(&outcome.bound, optimum, &case);
            let Some(optimum) = optimum else {
                assert_eq!(outcome.objective(), None, "{case}");
                continue;
            };
            assert!(outcome.objective().is_none_or(|found| is_at_most(optimum, found)), "{case}");
            let violations = problem.check(&outcome.best.unwrap().answer).violations;
            assert!(violations.iter().all(|v| v.contains("deadline")), "{case}: {violations:?}");
        }
    }
}

#[test]
fn the_heuristics_for_energy_meet_every_deadline_that_heft_meets() {
    let halves = ["map-merge map=false", "map-merge merge=false"];
    for (seed, problem) in tiny_workflows(1_000) {
        let Some(heft) = run(&problem, "heft", 1).objective() else { continue };
        for solver in ["ees", "ees stretch=false", "eheft", "map-merge"].into_iter().chain(halves) {
            let found = run(&problem, solver, 1).objective();
            let found = found.unwrap_or_else(|| panic!("{solver} fails on seed {seed}"));
            if !solver.starts_with("map-merge") || problem.objective() == Objective::Makespan {
                assert!(is_at_most(found, heft), "{solver} on seed {seed}");
            }
        }
    }
}

#[test]
fn map_merge_without_either_half_is_heft() {
    for (seed, problem) in tiny_workflows(200) {
        let [bare, heft] = ["map-merge map=false merge=false", "heft"]
            .map(|solver| run(&problem, solver, 1).best.map(|best| best.answer));
        assert_eq!(bare, heft, "seed {seed}");
    }
}

#[test]
fn ilp_finds_and_proves_the_optimum() {
    for (seed, problem) in tiny_workflows(400) {
        let (outcome, optimum) = (run(&problem, "ilp", 1_000), optimum(&problem));
        assert_true(&outcome.bound, optimum, &format!("seed {seed}"));
        assert_optimal(&outcome, optimum, seed);
        let status = if optimum.is_some() { Status::Optimal } else { Status::Infeasible };
        assert_eq!(outcome.status(), status, "seed {seed}: {:?} {optimum:?}", outcome.bound);
    }
}

fn assert_optimal(outcome: &Outcome<Schedule>, optimum: Option<f64>, seed: u64) {
    let found = outcome.objective();
    let is_equal = found.zip(optimum).map_or(found == optimum, |(a, b)| (a - b).abs() <= 1e-6 * b);
    assert!(is_equal, "seed {seed}: {found:?}, but the optimum is {optimum:?}");
}

#[test]
fn auto_finds_the_optimum() {
    for (seed, problem) in tiny_workflows(150) {
        let (outcome, optimum) = (run(&problem, "auto", 400_000), optimum(&problem));
        assert_true(&outcome.bound, optimum, &format!("seed {seed}"));
        assert_optimal(&outcome, optimum, seed);
    }
}
