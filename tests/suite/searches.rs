//! The generic searches.

use std::num::NonZeroUsize;

use wattpack::engine::{Budget, Outcome, Settings, solve};
use wattpack::problems::mapping::{self, Mapping, Objective, Recipe};
use wattpack::problems::placement::{Placement, generate};
use wattpack::solvers::Solvable;

use crate::ilp::assert_same;
use crate::support::tiny::{brute_force, tiny_problems};
use crate::support::tiny_mapping::tiny_mappings;

const SEARCHES: [&str; 4] = ["genetic", "gso", "aco-sa", "ruin-recreate"];

fn run<P: Solvable>(problem: &P, name: &str, evaluations: u64) -> Outcome<P::Answer> {
    let sized = [("population".to_owned(), "50".to_owned())];
    run_with(problem, name, if name == "ruin-recreate" { &[] } else { &sized }, evaluations)
}

fn workload(tasks: usize, vms: usize, objective: Objective) -> Mapping {
    let recipe = Recipe { tasks, vms, objective, ..Recipe::default() };
    Mapping::new(&mapping::generate(&recipe, 1).unwrap()).unwrap()
}

/// Runs a solver on two threads, with its defaults but for these `parameters`.
fn run_with<P: Solvable>(
    problem: &P,
    name: &str,
    parameters: &[(String, String)],
    evaluations: u64,
) -> Outcome<P::Answer> {
    let (solver, budget) = (P::solver(name, parameters).unwrap(), Budget::evaluations(evaluations));
    solve(problem, &*solver, &Settings { threads: NonZeroUsize::new(2), ..budget.into() }).unwrap()
}

fn assert_feasible_and_repeatable<P: Solvable>(problem: &P) {
    for name in P::solvers().iter().map(|entry| entry.name) {
        let answer = || {
            let best = run_with(problem, name, &[], 2_000).best.unwrap();
            assert!(problem.check(&best.answer).is_feasible(), "{name}");
            best.answer.as_ref().to_vec()
        };
        let first = answer();
        assert!(name == "ilp" || first == answer(), "{name} does not repeat");
    }
}

#[test]
fn every_solver_is_feasible_and_all_but_ilp_repeat_on_placement() {
    assert_feasible_and_repeatable(&Placement::new(&generate(20, 1).unwrap()).unwrap());
}

#[test]
fn every_solver_is_feasible_and_all_but_ilp_repeat_on_mapping() {
    for objective in [Objective::Makespan, Objective::Energy] {
        assert_feasible_and_repeatable(&workload(24, 3, objective));
    }
}

#[test]
fn a_search_maps_tasks_within_three_percent_of_the_bound_and_repeats() {
    let problem = workload(256, 8, Objective::Makespan);
    for name in SEARCHES {
        let [first, second] = [(); 2].map(|()| run_with(&problem, name, &[], 10_000));
        let ratio = first.objective().unwrap() / first.bound.value().unwrap();
        assert!(ratio < 1.03, "{name}: {ratio}");
        assert_eq!(first.best.unwrap().answer, second.best.unwrap().answer, "{name}");
    }
}

/// Requires that every search has a feasible answer exactly where brute force has one, and that it
/// is optimal on all but `max_miss_count` of the `problems`.
fn assert_optima<P: Solvable>(
    problems: impl Iterator<Item = (u64, P)>,
    max_miss_count: usize,
    run_search: impl Fn(&P, &str) -> Outcome<P::Answer>,
) {
    let cases: Vec<_> =
        problems.map(|(seed, problem)| (seed, brute_force(&problem), problem)).collect();
    let feasible_count = cases.iter().filter(|(_, optimum, _)| optimum.is_some()).count();
    assert!(feasible_count >= 20, "only {feasible_count} instances are feasible");
    for name in SEARCHES {
        let mut missed_seeds = Vec::new();
        for (seed, optimum, problem) in &cases {
            let actual = run_search(problem, name).objective();
            match actual.zip(*optimum) {
                Some((actual, optimum)) if actual > optimum * (1.0 + 1e-6) + 1e-9 => {
                    missed_seeds.push(seed)
                }
                _ => assert_same(actual, *optimum, &format!("{name}, seed {seed}")),
            }
        }
        assert!(
            missed_seeds.len() <= max_miss_count,
            "{name} is not optimal on seeds {missed_seeds:?}"
        );
    }
}

#[test]
fn a_search_solves_every_tiny_workload_and_misses_at_most_one_optimum() {
    assert_optima(tiny_mappings(40), 1, |problem, name| run_with(problem, name, &[], 20_000));
}

#[test]
fn a_search_stops_at_its_budget_and_repeats_its_answer() {
    let problem = Placement::new(&generate(2000, 1).unwrap()).unwrap();
    // With longer, the last two would meet the bound and stop there.
    for (name, budget) in SEARCHES.into_iter().zip([1025, 1025, 525, 125]) {
        let [first, second] = [(); 2].map(|()| run(&problem, name, budget));
        assert_eq!(first.evaluations, budget, "{name}");
        assert_eq!(first.best.unwrap().answer.as_ref(), second.best.unwrap().answer.as_ref());
    }
}

#[test]
fn a_search_improves_on_the_greedy_answers() {
    let problem = Placement::new(&generate(300, 2).unwrap()).unwrap();
    let greedy = ["best-fit", "first-fit-decreasing"].map(|name| {
        let solver = Placement::solver(name, &[]).unwrap();
        solve(&problem, &*solver, &Settings::default()).unwrap().objective().unwrap()
    });
    for name in SEARCHES {
        let found = run(&problem, name, 20_000).objective().unwrap();
        assert!(greedy.iter().all(|&greedy| found < greedy), "{name}: {found}, {greedy:?}");
    }
}

#[test]
fn a_search_solves_every_tiny_fleet_and_misses_at_most_one_optimum() {
    assert_optima(tiny_problems(100), 1, |problem, name| run(problem, name, 20_000));
}
