//! What must hold on every placement, tried on random tiny fleets against brute force.

use wattpack::engine::{Bound, Budget, Meter, Problem, Status, solve, verify};
use wattpack::problems::placement::Placement;
use wattpack::solvers::{Solvable, placement::Exhaustive};

use crate::support::tiny::{assignments, brute_force, tiny_problems};

fn is_true(bound: &Bound, optimum: Option<f64>) -> bool {
    optimum.is_none_or(|optimum| bound.value().is_some_and(|bound| bound <= optimum + 1e-9))
}

#[test]
fn no_bound_or_proof_is_false_at_any_effort() {
    let (mut feasible, mut refuted) = (0, 0);
    for (seed, problem) in tiny_problems(1_200) {
        let optimum = brute_force(&problem);
        for effort in [0, 20, 3_000, 1_000_000] {
            let bound = problem.lower_bound(&mut Meter::counting(effort));
            assert!(is_true(&bound, optimum), "seed {seed}: {bound:?} against {optimum:?}");
            refuted += usize::from(effort == 1_000_000 && bound.value().is_none());
            let cover = problem.cover(&mut Meter::counting(effort));
            let bound = cover.map_or(Bound::Unknown, |cover| Bound::AtLeast(cover.bound));
            assert!(is_true(&bound, optimum), "seed {seed}: cover {bound:?} against {optimum:?}");
        }
        feasible += usize::from(optimum.is_some());
    }
    assert!(feasible > 400, "only {feasible} fleets are feasible");
    assert!(4 * refuted > 3 * (1_200 - feasible), "{refuted} refuted, {feasible} feasible");
}

#[test]
fn a_cover_has_room_for_the_total_demand() {
    for (seed, problem) in tiny_problems(500) {
        let Some(cover) = problem.cover(&mut Meter::counting(1_000_000)) else { continue };
        let open = || problem.types().iter().zip(&cover.hosts);
        for (kind, &hosts) in open() {
            let least = if kind.always_on { kind.hosts.len() } else { 0 };
            assert!((least..=kind.hosts.len()).contains(&hosts), "seed {seed}");
        }
        for (column, demand) in problem.total_demand().into_iter().enumerate() {
            let room: i64 = open().map(|(kind, &hosts)| kind.limit[column] * hosts as i64).sum();
            assert!(room >= demand, "seed {seed}");
        }
        assert!(cover.hosts.iter().sum::<usize>() >= problem.min_hosts(), "seed {seed}");
    }
}

#[test]
fn deltas_scores_prices_and_batches_agree() {
    for (seed, problem) in tiny_problems(500) {
        assert_eq!(verify(&problem, seed), Ok(()), "seed {seed}");
    }
}

#[test]
fn a_score_agrees_with_the_check() {
    for (seed, problem) in tiny_problems(500) {
        for assignment in assignments(&problem).step_by(7) {
            let score = problem.evaluate(&assignment);
            let verdict = problem.check(&problem.finish(&assignment).unwrap());
            assert_eq!(score.is_feasible(), verdict.is_feasible(), "seed {seed}: {verdict:?}");
            let watts = score.cost as f64 / problem.cost_per_watt();
            assert!((watts - verdict.objective).abs() < 2e-3, "seed {seed}: {watts}, {verdict:?}");
        }
    }
}

#[test]
fn exact_solvers_prove_what_brute_force_finds() {
    let auto = Placement::solver("auto", &[]).unwrap();
    let settings = Budget::evaluations(500_000).into();
    for (seed, problem) in tiny_problems(500) {
        let optimum = brute_force(&problem);
        let outcomes =
            [solve(&problem, &Exhaustive, &settings), solve(&problem, &*auto, &settings)];
        for outcome in outcomes.into_iter().map(Result::unwrap) {
            let status = optimum.map_or(Status::Infeasible, |_| Status::Optimal);
            assert_eq!(outcome.status(), status, "seed {seed}");
            let error = outcome.objective().unwrap_or(0.0) - optimum.unwrap_or(0.0);
            assert!(error.abs() < 1e-3, "seed {seed}: off by {error}");
        }
    }
}

#[test]
fn an_exhaustive_search_that_is_cut_short_proves_nothing_false() {
    for (seed, problem) in tiny_problems(500) {
        let optimum = brute_force(&problem);
        for evaluations in [1, 10, 40] {
            let settings = Budget::evaluations(evaluations).into();
            let outcome = solve(&problem, &Exhaustive, &settings).unwrap();
            assert!(is_true(&outcome.bound, optimum), "seed {seed}");
        }
    }
}
