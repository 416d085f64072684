//! What must hold on every running fleet, tried on random tiny ones against a search of its own.

use std::time::Duration;

use rand::{RngExt, SeedableRng};
use wattpack::engine::{
    Bin, Bound, Budget, Meter, Move, Problem, Random, State, Status, UNASSIGNED, solve, verify,
};
use wattpack::problems::placement::Requirement;
use wattpack::problems::redistribution::{Hop, Plan, Redistribution};
use wattpack::solvers::{Solvable, redistribution::Exhaustive};

use crate::support::sequences::{best_sequence, is_safe, reachable};
use crate::support::tiny::assignments;
use crate::support::tiny_redistribution::tiny_redistributions;

fn is_true(bound: &Bound, optimum: Option<f64>) -> bool {
    optimum.is_none_or(|optimum| match bound {
        Bound::Unknown => true,
        Bound::AtLeast(bound) => *bound <= optimum * (1.0 + 1e-7) + 1e-9,
        Bound::Infeasible(_) => false,
    })
}

fn agree(found: Option<f64>, optimum: Option<f64>) -> bool {
    found.zip(optimum).map_or(found == optimum, |(a, b)| (a - b).abs() <= 1e-6 * b + 1e-9)
}

/// Whether no `together` rule or package that held at the start is broken in `end`.
fn parts_nothing(problem: &Redistribution, end: &[Bin]) -> bool {
    problem.placement().constraints().iter().all(|rule| {
        let Requirement::Together(together) = rule.requirement else { return true };
        let domain_of = &problem.placement().levels()[together.level].domain_of;
        let holds = |hosts: &[Bin]| {
            let domains = || rule.vms.iter().filter_map(|&vm| domain_of.get(hosts[vm]));
            domains().min() == domains().max()
        };
        holds(end) || !holds(&problem.origins().host_of)
    })
}

#[test]
fn the_plan_toward_any_target_is_safe_and_reaches_nearly_all_that_can_be() {
    let (mut possible, mut reached, mut parked) = (0, 0, 0);
    for (seed, problem) in tiny_redistributions(400) {
        let (reachable, start) = (reachable(&problem), &problem.origins().host_of);
        for target in assignments(&problem).step_by(3) {
            let plan = problem.finish(&target).unwrap();
            assert!(is_safe(&problem, &plan), "seed {seed}: {plan:?}");
            assert!(parts_nothing(&problem, plan.as_ref()), "seed {seed}: {plan:?}");
            if problem.evaluate(&target).is_feasible() {
                let detours = problem.count_intermediate_migrations(&target);
                let direct =
                    (0..target.len()).filter(|&vm| problem.origins().is_moved(vm, target[vm]));
                let moves = detours.map(|detours| detours + direct.count());
                assert_eq!(
                    moves,
                    (plan.as_ref() == target).then(|| plan.hops().count()),
                    "seed {seed}"
                );
                if !start.contains(&UNASSIGNED) && reachable.contains_key(&target) {
                    possible += 1;
                    reached += usize::from(detours.is_some());
                    parked += usize::from(detours > Some(0));
                }
            }
        }
    }
    assert!(100 * reached >= 98 * possible && parked > 50, "{reached} of {possible}, {parked}");
}

#[test]
fn the_check_passes_exactly_the_waves_that_are_safe() {
    let mut counts = [0, 0];
    for (seed, problem) in tiny_redistributions(400) {
        let (mut random, start) = (Random::seed_from_u64(seed), &problem.origins().host_of);
        for _ in 0..if start.contains(&UNASSIGNED) { 0 } else { 30 } {
            let (mut now, mut waves) = (start.clone(), vec![Vec::new(); 2]);
            for _ in 0..random.random_range(1..4) {
                let (vm, to) =
                    (random.random_range(0..now.len()), random.random_range(0..problem.bins()));
                let from = std::mem::replace(&mut now[vm], to);
                waves[random.random_range(0..2)].push(Hop { vm, from, to });
            }
            let plan = Plan { layout: problem.placement().finish(&now).unwrap(), waves };
            let passes = problem.check(&plan).violations
                == problem.placement().check(&plan.layout).violations;
            assert_eq!(passes, is_safe(&problem, &plan), "seed {seed}: {plan:?}");
            counts[usize::from(passes)] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 300), "{counts:?}");
}

#[test]
fn the_exact_search_proves_the_best_sequence_and_nothing_false_when_cut_short() {
    let mut feasible = 0;
    for (seed, problem) in tiny_redistributions(400) {
        let optimum = best_sequence(&problem);
        let run =
            |evaluations| solve(&problem, &Exhaustive, &Budget::evaluations(evaluations).into());
        let outcome = run(10_000_000).unwrap();
        let status = optimum.map_or(Status::Infeasible, |_| Status::Optimal);
        assert_eq!(outcome.status(), status, "seed {seed}");
        assert!(agree(outcome.objective(), optimum), "seed {seed}: {outcome:?}, {optimum:?}");
        assert!(is_safe(&problem, &outcome.best.unwrap().answer), "seed {seed}");
        for effort in [1, 100, 2_000] {
            assert!(is_true(&run(effort).unwrap().bound, optimum), "seed {seed}");
            assert!(
                is_true(&problem.lower_bound(&mut Meter::counting(effort)), optimum),
                "seed {seed}"
            );
        }
        feasible += usize::from(optimum.is_some());
    }
    assert!((120..350).contains(&feasible), "{feasible} fleets are feasible");
}

#[test]
fn every_solver_gives_a_safe_plan_no_worse_than_the_start_and_a_true_bound() {
    for (seed, problem) in tiny_redistributions(120) {
        let optimum = best_sequence(&problem);
        let alone = problem.check(&problem.finish(&problem.origins().host_of).unwrap());
        for name in Redistribution::solvers().iter().map(|entry| entry.name) {
            // Evaluations do not limit `ilp`.
            let time = (name == "ilp").then_some(Duration::from_millis(100));
            let settings = Budget { time, ..Budget::evaluations(1_000) }.into();
            let solver = Redistribution::solver(name, &[]).unwrap();
            let outcome = solve(&problem, &*solver, &settings).unwrap();
            assert!(is_true(&outcome.bound, optimum), "{name}, seed {seed}: {outcome:?}");
            let best = outcome.best.unwrap();
            assert!(is_safe(&problem, &best.answer), "{name}, seed {seed}");
            assert!(parts_nothing(&problem, best.answer.as_ref()), "{name}, seed {seed}");
            assert!(best.verdict.violations.len() <= alone.violations.len(), "{name}, seed {seed}");
            assert!(!(alone.is_feasible() && alone.beats(&best.verdict)), "{name}, seed {seed}");
        }
    }
}

#[test]
fn auto_finds_the_best_sequence_on_98_fleets_in_100() {
    let auto = Redistribution::solver("auto", &[]).unwrap();
    let mut missed = Vec::new();
    for (seed, problem) in tiny_redistributions(300) {
        let optimum = best_sequence(&problem);
        let outcome = solve(&problem, &*auto, &Budget::evaluations(100_000).into()).unwrap();
        assert!(is_true(&outcome.bound, optimum), "seed {seed}: {outcome:?}");
        missed.extend((!agree(outcome.objective(), optimum)).then_some(seed));
    }
    assert!(missed.len() <= 6, "missed {missed:?}");
}

#[test]
fn deltas_prices_and_batches_agree_on_the_cost_of_moving() {
    for (seed, problem) in tiny_redistributions(400) {
        assert_eq!(verify(&problem, seed), Ok(()), "seed {seed}");
        let mut random = Random::seed_from_u64(seed);
        let mut state = problem.state_of(&problem.origins().host_of);
        let mut prices = vec![0.0; problem.bins()];
        for _ in 0..40 {
            let item = random.random_range(0..problem.items());
            state.apply(Move { item, to: UNASSIGNED });
            state.price_bins(item, &mut prices);
            for (to, &price) in prices.iter().enumerate() {
                assert_eq!(price.is_finite(), state.fits(item, to), "seed {seed}");
                let cost = state.delta(&[Move { item, to }]).cost as f32;
                let is_exact = price.is_finite() && problem.placement().min_hosts() == 0;
                let error = if is_exact { (price - cost).abs() } else { 0.0 };
                assert!(error < 200.0 + 1e-6 * cost.abs(), "seed {seed}: {price} for {cost}");
            }
            state.apply(Move { item, to: random.random_range(0..problem.bins()) });
        }
    }
}

#[test]
fn a_score_is_the_objective_of_the_plan_that_parks_nothing() {
    for (seed, problem) in tiny_redistributions(300) {
        for target in assignments(&problem).step_by(7) {
            let score = problem.evaluate(&target);
            if score.is_feasible() && problem.count_intermediate_migrations(&target) == Some(0) {
                let verdict = problem.check(&problem.finish(&target).unwrap());
                let watts = score.cost as f64 / problem.placement().cost_per_watt();
                let error = (problem.over_horizon(watts) - verdict.objective).abs();
                assert!(verdict.is_feasible() && error < 0.05, "seed {seed}: {watts}, {verdict:?}");
            }
        }
    }
}
