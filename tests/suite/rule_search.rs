//! The search under rules, on instances whose optimum is known by construction.

use std::num::NonZeroUsize;

use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use wattpack::engine::{Budget, Outcome, Problem, Random, Settings, Solver, solve};
use wattpack::problems::placement::{Fleet, Placement};
use wattpack::problems::planted::{Recipe, generate_placement};
use wattpack::problems::redistribution::Redistribution;
use wattpack::solvers::{self, Genetic};

fn run_solver<P: Problem>(
    problem: &P,
    solver: &dyn Solver<P>,
    evaluation_count: u64,
) -> Outcome<P::Answer> {
    let budget = Budget::evaluations(evaluation_count);
    solve(problem, solver, &Settings { threads: NonZeroUsize::new(2), ..budget.into() }).unwrap()
}

fn parse_fleet(fleet: Value) -> Fleet {
    serde_json::from_value(fleet).unwrap()
}

#[test]
fn auto_finds_and_proves_a_planted_colouring() {
    const VM_COUNT: usize = 150;
    const COLOUR_COUNT: usize = 6;
    let mut random = Random::seed_from_u64(1);
    // VM `i` has colour `i % COLOUR_COUNT`, and the first VMs form a clique.
    let pairs = (1..=VM_COUNT).flat_map(|a| (1..a).map(move |b| (a, b)));
    let rules: Value = pairs
        .filter(|&(a, b)| {
            a <= COLOUR_COUNT || (a - b) % COLOUR_COUNT > 0 && random.random_bool(0.2)
        })
        .map(|(a, b)| json!({"kind": "apart", "vms": [format!("v-{a}"), format!("v-{b}")]}))
        .collect();
    let fleet = parse_fleet(json!({
        "hosts": [{"id": "h", "count": VM_COUNT, "capacity": {"cpu": VM_COUNT}}],
        "vms": [{"id": "v", "count": VM_COUNT, "demand": {"cpu": 1}}],
        "rules": rules,
    }));
    let outcome =
        run_solver(&Placement::new(&fleet).unwrap(), &solvers::placement::Auto {}, 500_000);
    let expected = Some(COLOUR_COUNT as f64);
    assert_eq!((outcome.objective(), outcome.bound.value()), (expected, expected));
}

#[test]
fn a_fleet_that_is_solved_in_parts_keeps_rules_that_span_them() {
    let recipe = Recipe { vm_count: 50_000, fill: Some(0.6) };
    let planted = generate_placement(recipe, 3).unwrap();
    let problem = Placement::new(&planted.fleet).unwrap();
    assert!(!problem.groups().is_empty() && problem.items() * problem.bins() > 160_000_000);
    assert!(run_solver(&problem, &solvers::placement::Auto {}, 1_000).objective().is_some());
    assert!(run_solver(&problem, &Genetic::default(), 1_000).objective().is_some());
}

/// 20 pairs of VMs that must share a host and do not, and 20 hosts that one move would empty.
fn create_fleet_with_broken_ties(max_moves: usize) -> Redistribution {
    let create_vm =
        |id: String, host| json!({"id": id, "demand": {"cpu": 1}, "host": format!("h-{host}")});
    let mut vms = Vec::new();
    let mut rules = Vec::new();
    for index in 1..=20 {
        let ids = [format!("a{index}"), format!("b{index}")];
        vms.push(create_vm(ids[0].clone(), 1 + index % 4));
        vms.push(create_vm(ids[1].clone(), 1 + (index + 1) % 4));
        vms.push(create_vm(format!("alone{index}"), 4 + index));
        rules.push(json!({"kind": "together", "vms": ids}));
    }
    let fleet = parse_fleet(json!({
        "hosts": [{"id": "h", "count": 24, "capacity": {"cpu": 20}, "power": [100, 200]}],
        "vms": vms, "rules": rules, "migration": {"max_moves": max_moves},
    }));
    Redistribution::new(&fleet).unwrap()
}

#[test]
fn a_move_budget_goes_to_violations_before_savings() {
    for (max_moves, expected_violation_count) in [(12, 8), (20, 0), (25, 0)] {
        let problem = create_fleet_with_broken_ties(max_moves);
        let best = run_solver(&problem, &solvers::redistribution::Auto {}, 100_000).best.unwrap();
        assert_eq!(best.verdict.violations.len(), expected_violation_count, "{max_moves} moves");
        assert_eq!(best.answer.hops().count(), max_moves);
    }
}

#[test]
fn two_large_apps_that_avoid_each_other_get_zones_of_their_own() {
    let create_zone = |zone: usize| json!({"id": format!("z{zone}"), "count": 100, "capacity": {"cpu": 16}, "labels": {"zone": zone.to_string()}});
    let fleet = parse_fleet(json!({
        "hosts": Value::from_iter((0..3).map(create_zone)),
        "vms": [
            {"id": "a", "count": 1_400, "demand": {"cpu": 1}},
            {"id": "b", "count": 2_800, "demand": {"cpu": 1}},
        ],
        "rules": [{"kind": "avoid", "vms": ["a"], "others": ["b"], "level": "zone"}],
    }));
    let outcome =
        run_solver(&Placement::new(&fleet).unwrap(), &solvers::placement::Auto {}, 20_000);
    assert_eq!(outcome.objective(), Some(88.0 + 175.0));
}
