//! Random fleets with every rule, each built around a feasible solution.
//!
//! `WATTPACK_PLANTED_CASES` sets the number of fleets of each problem.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use wattpack::engine::{Budget, Meter, Problem, Settings, Solver, solve};
use wattpack::problems::placement::Placement;
use wattpack::problems::planted::{Recipe, generate_placement, generate_redistribution};
use wattpack::problems::redistribution::Redistribution;
use wattpack::solvers::{self, AcoSa, Genetic, Gso};

const DEFAULT_CASE_COUNT: u64 = 64;
const VM_COUNTS: [usize; 8] = [3, 12, 40, 100, 250, 600, 1_200, 2_500];
/// The steps that stand for two seconds on two threads.
const SEARCH_EFFORT: u64 = 200_000_000;
const BOUND_EFFORT: u64 = 3_000_000;

/// The seed and the recipe of each case.
fn iter_cases() -> impl Iterator<Item = (u64, Recipe)> {
    let case_count = std::env::var("WATTPACK_PLANTED_CASES")
        .map_or(DEFAULT_CASE_COUNT, |count| count.parse().unwrap());
    let recipes = VM_COUNTS.map(|vm_count| Recipe { vm_count, fill: None });
    (0..case_count).zip(recipes.into_iter().cycle())
}

/// Asserts that `solution` is feasible and that the first bound allows it. Returns its objective.
fn assert_feasible_and_bounded<P: Problem>(problem: &P, solution: &P::Answer, seed: u64) -> f64 {
    let verdict = problem.check(solution);
    assert!(verdict.is_feasible(), "seed {seed}: {:?}", verdict.violations);
    assert!(problem.evaluate(solution.as_ref()).is_feasible(), "seed {seed}");
    let bound = problem.lower_bound(&mut Meter::counting(BOUND_EFFORT));
    let is_valid = bound.value().is_some_and(|value| value <= verdict.objective * (1.0 + 1e-9));
    assert!(is_valid, "seed {seed}: {bound:?} against {}", verdict.objective);
    verdict.objective
}

#[test]
fn a_planted_placement_passes_check_and_no_bound_excludes_it() {
    for (seed, recipe) in iter_cases() {
        let planted = generate_placement(recipe, seed).unwrap();
        let problem = Placement::new(&planted.fleet).unwrap();
        assert_eq!(problem.items(), recipe.vm_count);
        let objective = assert_feasible_and_bounded(&problem, &planted.solution, seed);
        let cover = problem.cover(&mut Meter::counting(BOUND_EFFORT));
        assert!(cover.is_some_and(|cover| cover.bound <= objective * (1.0 + 1e-9)), "seed {seed}");
    }
}

#[test]
fn a_planted_plan_passes_check_and_no_bound_excludes_it() {
    for (seed, recipe) in iter_cases() {
        let planted = generate_redistribution(recipe, seed).unwrap();
        let problem = Redistribution::new(&planted.fleet).unwrap();
        assert_feasible_and_bounded(&problem, &planted.solution, seed);
    }
}

#[test]
fn the_seeds_cover_every_rule_at_every_level_and_every_kind_of_start() {
    let mut rule_kinds = BTreeSet::new();
    let mut feature_counts = [0; 7];
    for seed in 0..40 {
        let recipe = Recipe { vm_count: 200, fill: None };
        let fleet = generate_redistribution(recipe, seed).unwrap().fleet;
        rule_kinds.extend(fleet.rules.iter().map(|r| format!("{:?} {:?}", r.kind, r.level)));
        let problem = Redistribution::new(&fleet).unwrap();
        let start = problem.check(&problem.finish(problem.start().unwrap()).unwrap());
        let features = [
            fleet.hosts.iter().any(|host| host.drain),
            fleet.vms.iter().any(|vm| vm.host.is_none()),
            fleet.vms.iter().any(|vm| vm.movable == Some(false)),
            fleet.vms.iter().any(|vm| vm.package.is_some()),
            fleet.migration.unwrap().max_moves.is_some(),
            start.violations.iter().any(|text| text.contains("is broken")),
            start.violations.iter().any(|text| text.contains("over its limit")),
        ];
        for (count, is_present) in feature_counts.iter_mut().zip(features) {
            *count += usize::from(is_present);
        }
    }
    assert_eq!(rule_kinds.len(), 4 * 4 + 2, "{rule_kinds:?}");
    assert!(feature_counts.iter().all(|count| (4..40).contains(count)), "{feature_counts:?}");
}

#[test]
fn the_scarcest_resource_is_as_full_as_requested() {
    for (seed, fill) in (0..20).zip([0.3, 0.6, 0.9].into_iter().cycle()) {
        let recipe = Recipe { vm_count: 2_000, fill: Some(fill) };
        let problem = Placement::new(&generate_placement(recipe, seed).unwrap().fleet).unwrap();
        let compute_share = |(dimension, demand): (usize, i64)| {
            let limits = (0..problem.bins()).map(|host| problem.host_type(host).limit[dimension]);
            demand as f64 / limits.sum::<i64>() as f64
        };
        let shares = problem.total_demand().into_iter().enumerate().map(compute_share);
        let share = shares.fold(0.0, f64::max);
        assert!((share - fill).abs() < 0.04, "seed {seed}: {share} for {fill}");
    }
}

#[test]
fn the_seed_determines_the_fleet_and_invalid_recipes_are_refused() {
    let generate = |vm_count, fill, seed| {
        generate_redistribution(Recipe { vm_count, fill }, seed).map(|planted| planted.fleet)
    };
    assert_eq!(generate(80, None, 1), generate(80, None, 1));
    assert_ne!(generate(80, None, 1), generate(80, None, 2));
    assert!((0..20).all(|seed| generate(0, None, seed).unwrap().vms.is_empty()));
    assert!(generate(80, Some(f64::NAN), 1).unwrap_err().to_string().contains("`fill`"));
}

/// Whether `solver` finds a feasible solution of `problem` within a fixed number of evaluations.
fn is_solved<P: Problem>(problem: &P, solver: &dyn Solver<P>) -> bool {
    let evaluation_count = SEARCH_EFFORT / problem.items() as u64;
    let budget = Budget { target: Some(f64::MAX), ..Budget::evaluations(evaluation_count) };
    let settings = Settings { threads: NonZeroUsize::new(2), bound: false, ..budget.into() };
    solve(problem, solver, &settings).unwrap().objective().is_some()
}

#[test]
fn auto_solves_every_planted_fleet() {
    for (seed, recipe) in iter_cases() {
        let problem = Placement::new(&generate_placement(recipe, seed).unwrap().fleet).unwrap();
        assert!(is_solved(&problem, &solvers::placement::Auto {}), "placement {seed}");
        let fleet = generate_redistribution(recipe, seed).unwrap().fleet;
        let problem = Redistribution::new(&fleet).unwrap();
        assert!(is_solved(&problem, &solvers::redistribution::Auto {}), "redistribution {seed}");
    }
}

#[test]
fn the_population_solvers_solve_nine_in_ten_planted_fleets() {
    fn count_failures<P: Problem>(problem: &P, counts: &mut [usize; 3]) {
        let solvers: [&dyn Solver<P>; 3] =
            [&Genetic::default(), &Gso::default(), &AcoSa::default()];
        for (count, solver) in counts.iter_mut().zip(solvers) {
            *count += usize::from(!is_solved(problem, solver));
        }
    }
    let mut counts = [0; 3];
    let mut fleet_count = 0;
    for (seed, recipe) in iter_cases().step_by(3) {
        let fleet = generate_placement(recipe, seed).unwrap().fleet;
        count_failures(&Placement::new(&fleet).unwrap(), &mut counts);
        let fleet = generate_redistribution(recipe, seed).unwrap().fleet;
        count_failures(&Redistribution::new(&fleet).unwrap(), &mut counts);
        fleet_count += 2;
    }
    assert!(counts.iter().all(|count| 10 * count <= fleet_count), "{counts:?} of {fleet_count}");
}
