//! The bounds and the linear model of redistribution, against brute force and known answers.

use rand::SeedableRng;
use rand::seq::IteratorRandom;
use serde_json::{Value, json};
use wattpack::engine::{Bin, Bound, Budget, Meter, Problem, Random, Status, solve};
use wattpack::math::linear::{Formulation, Linear, Request};
use wattpack::problems::redistribution::Redistribution;
use wattpack::solvers::ilp::{BackEnd, Ilp, Job, Report};
use wattpack::solvers::redistribution::Auto;

use crate::ilp::{AMPLE, FLOWS, assert_same, request};
use crate::support::tiny::{assignments, brute_force};
use crate::support::tiny_redistribution::tiny_redistributions;

/// The Wh of a feasible end state, were every move to go straight there. No plan for it costs less.
fn direct(problem: &Redistribution, target: &[Bin]) -> Option<f64> {
    let (placement, origins) = (problem.placement(), problem.origins());
    let verdict = placement.check(&placement.finish(target)?);
    let moved = target.iter().enumerate().filter(|&(vm, &to)| origins.is_moved(vm, to));
    let cost = |(vm, &to)| origins.energy(vm, origins.host_of[vm], to) + origins.terms.overhead;
    let is_feasible = verdict.is_feasible() && moved.clone().count() <= origins.max_moves();
    is_feasible.then(|| problem.over_horizon(verdict.objective) + moved.map(cost).sum::<f64>())
}

fn least_direct(problem: &Redistribution) -> Option<f64> {
    assignments(problem).filter_map(|target| direct(problem, &target)).reduce(f64::min)
}

fn first_bound(problem: &Redistribution) -> Option<f64> {
    problem.lower_bound(&mut Meter::counting(10_000_000)).value()
}

/// The model's optimum, which must be the direct cost of what it decodes to.
fn optimum(problem: &Redistribution, formulation: &Formulation) -> Option<f64> {
    let job = Job { model: formulation.model.clone(), ceiling: None, time: AMPLE };
    let running = BackEnd::default().start(job).unwrap();
    let solution = |report| if let Report::Solution(values) = report { Some(values) } else { None };
    let values = running.reports.iter().filter_map(solution).last()?;
    let cost = Some(formulation.model.cost(&values));
    assert_same(cost, direct(problem, &(formulation.decode)(&values)), "the decoded answer");
    cost
}

/// Hosts of 8 CPUs and 100 W for an hour, each with VMs of these sizes. A move costs 10 Wh.
fn fleet(hosts: &[&[u32]], max_moves: Option<usize>, drained: Option<usize>) -> Redistribution {
    let host = |index| {
        json!({"id": format!("h{index}"), "capacity": {"cpu": 8}, "power": [100, 100],
            "drain": drained == Some(index)})
    };
    let mut vms: Vec<Value> = Vec::new();
    for (index, cpu) in
        hosts.iter().enumerate().flat_map(|(h, vms)| vms.iter().map(move |v| (h, v)))
    {
        vms.push(json!({"id": format!("v{}", vms.len()), "demand": {"cpu": cpu}, "host": format!("h{index}")}));
    }
    let fleet = json!({"hosts": (0..hosts.len()).map(host).collect::<Vec<_>>(), "vms": vms,
        "horizon": 3600, "migration": {"overhead": 10, "max_moves": max_moves}});
    Redistribution::new(&serde_json::from_value(fleet).unwrap()).unwrap()
}

#[test]
fn the_first_bound_is_never_above_an_end_state() {
    let mut compared_count = 0;
    for (seed, problem) in tiny_redistributions(2_000) {
        let Some(least) = least_direct(&problem) else { continue };
        match problem.lower_bound(&mut Meter::counting(10_000_000)) {
            Bound::AtLeast(bound) => {
                assert!(bound <= least * (1.0 + 1e-9), "seed {seed}: {bound} above {least}");
                compared_count += 1;
            }
            // A feasible end state may be unreachable, but then no plan may exist.
            Bound::Infeasible(_) => assert_eq!(brute_force(&problem), None, "seed {seed}"),
            Bound::Unknown => panic!("seed {seed}: no bound"),
        }
    }
    assert!(compared_count >= 500, "only {compared_count} bounds were compared");
}

#[test]
fn the_first_bound_counts_drains_and_the_budget() {
    let hosts: [&[u32]; 4] = [&[1, 1], &[1, 1], &[1, 1], &[1, 1]];
    assert_same(first_bound(&fleet(&hosts, None, Some(0))), Some(160.0), "a drain");
    assert!(first_bound(&fleet(&hosts, Some(3), None)) > Some(299.99));
    assert_same(first_bound(&fleet(&hosts, Some(1), None)), Some(400.0), "too few moves");
}

#[test]
fn no_bound_of_auto_or_ilp_is_above_a_plan() {
    let settings = Budget { time: Some(AMPLE), ..Budget::evaluations(30_000) }.into();
    let mut compared_count = 0;
    for (seed, problem) in tiny_redistributions(600) {
        let Some(best) = brute_force(&problem) else { continue };
        compared_count += 1;
        let outcomes =
            [solve(&problem, &Auto {}, &settings), solve(&problem, &Ilp::default(), &settings)];
        for bound in outcomes.map(|outcome| outcome.unwrap().bound.value().unwrap()) {
            assert!(bound <= best * (1.0 + 1e-7), "seed {seed}: {bound} above {best}");
        }
    }
    assert!(compared_count >= 150, "only {compared_count} instances have a plan");
}

#[test]
fn auto_proves_what_a_budget_allows_a_fleet_of_few_shapes() {
    let hosts: [&[u32]; 3] = [&[4, 2], &[2], &[1, 1, 1]];
    let problem = fleet(&hosts.repeat(30), Some(20), None);
    let outcome = solve(&problem, &Auto {}, &Budget::evaluations(100_000).into()).unwrap();
    // Each move empties a host of one VM.
    assert_same(outcome.objective(), Some(70.0 * 100.0 + 20.0 * 10.0), "the objective");
    assert!(outcome.bound.value() > Some(7_199.0));
}

#[test]
fn ilp_proves_the_optimum_with_its_moves() {
    let problem = fleet(&[&[4, 2], &[2], &[1, 1, 1], &[5]], Some(3), None);
    let outcome = solve(&problem, &Ilp::default(), &Budget::time(AMPLE).into()).unwrap();
    assert_same(outcome.objective(), Some(220.0), "the objective");
    assert_eq!(outcome.status(), Status::Optimal);
}

#[test]
fn the_model_gives_the_direct_cost_of_the_best_and_of_a_pinned_assignment() {
    let mut pinned_count = 0;
    for (seed, problem) in tiny_redistributions(400) {
        let (request, least) = (request([0, FLOWS][seed as usize % 2]), least_direct(&problem));
        let found = optimum(&problem, &problem.formulate(&request).unwrap());
        assert_same(found, least, &format!("seed {seed}"));
        let feasible = assignments(&problem).filter(|target| direct(&problem, target).is_some());
        let Some(start) = feasible.choose(&mut Random::seed_from_u64(seed)) else { continue };
        let ceiling = direct(&problem, &start);
        let pinned = Request { start: Some(&start), ceiling, ..request };
        let mut formulation = problem.formulate(&pinned).unwrap();
        formulation.model.pin_start();
        // The model saves the moves of like VMs that only trade places.
        let pinned = optimum(&problem, &formulation);
        assert!(pinned.unwrap() <= ceiling.unwrap() * (1.0 + 1e-7) + 1e-9, "seed {seed}");
        pinned_count += 1;
    }
    assert!(pinned_count >= 100, "only {pinned_count} assignments were pinned");
}
