//! The rules `avoid` and `spread`: known answers, messages, and scores against their definitions.

use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use wattpack::engine::{Bin, Budget, Move, Problem, Random, State, Status, UNASSIGNED, solve};
use wattpack::problems::placement::{Fleet, Placement};
use wattpack::problems::planted::{Recipe, generate_placement};
use wattpack::problems::redistribution::{Hop, Plan, Redistribution};
use wattpack::solvers::Solvable;

use crate::support::tiny::assignments;

/// A host `h0`, `h1` and so on for each letter of `zones`, each with room for ten VMs.
fn create_fleet(zones: &str, vms: Value, rule: Value) -> Fleet {
    let create_host = |(index, zone): (usize, char)| {
        json!({
            "id": format!("h{index}"), "capacity": {"cpu": 10}, "power": [100, 100],
            "labels": {"zone": zone},
        })
    };
    let mut vms = vms;
    for vm in vms.as_array_mut().unwrap() {
        vm["demand"] = json!({"cpu": 1});
    }
    let hosts: Value = zones.chars().enumerate().map(create_host).collect();
    serde_json::from_value(json!({"hosts": hosts, "vms": vms, "rules": [rule]})).unwrap()
}

fn create_avoid_fleet(max: usize) -> Fleet {
    let vms = json!([{"id": "db"}, {"id": "batch", "count": 3}]);
    create_fleet(
        "aab",
        vms,
        json!({"kind": "avoid", "vms": ["db"], "others": ["batch"], "max": max}),
    )
}

fn create_spread_fleet(zones: &str, vm_count: usize, max_skew: usize) -> Fleet {
    let rule = json!({"kind": "spread", "vms": ["web"], "level": "zone", "max_skew": max_skew});
    create_fleet(zones, json!([{"id": "web", "count": vm_count}]), rule)
}

fn find_optimum(fleet: &Fleet) -> Option<f64> {
    let auto = Placement::solver("auto", &[]).unwrap();
    let settings = Budget::evaluations(100_000).into();
    let outcome = solve(&Placement::new(fleet).unwrap(), &*auto, &settings).unwrap();
    assert!(matches!(outcome.status(), Status::Optimal | Status::Infeasible));
    outcome.objective()
}

fn list_violations(fleet: &Fleet, assignment: &[Bin]) -> Vec<String> {
    let problem = Placement::new(fleet).unwrap();
    problem.check(&problem.finish(assignment).unwrap()).violations
}

#[test]
fn avoid_needs_a_second_host_only_when_others_exceed_max() {
    let optima = [0, 2, 3].map(|max| find_optimum(&create_avoid_fleet(max)));
    assert_eq!(optima, [Some(200.0), Some(200.0), Some(100.0)]);
}

#[test]
fn spread_needs_as_many_zones_as_max_skew_implies() {
    let optima = [0, 1, 2, 4].map(|skew| find_optimum(&create_spread_fleet("aabbc", 4, skew)));
    assert_eq!(optima, [None, Some(300.0), Some(200.0), Some(100.0)]);
}

#[test]
fn check_names_the_vms_and_counts_of_a_violation() {
    assert_eq!(
        list_violations(&create_avoid_fleet(1), &[0, 0, 0, 1]),
        [
            "rule 1 (avoid: db, batch-1, batch-2, batch-3) is broken: db shares a host with batch-1, \
          batch-2, and at most 1 of those may"
        ]
    );
    assert_eq!(
        list_violations(&create_spread_fleet("aab", 2, 1), &[0, 1]),
        [
            "rule 1 (spread: web-1, web-2) is broken: the zone of h0 has 2 of the VMs and the zone of \
          h2 has 0, and `max_skew` is 1"
        ]
    );
}

#[test]
fn invalid_keys_are_named() {
    let cases = [
        (json!({"kind": "avoid", "vms": ["v-1"]}), "needs `others`"),
        (json!({"kind": "avoid", "vms": ["v-2"], "others": ["v"]}), "`v-2` is in both"),
        (json!({"kind": "avoid", "vms": ["v-1"], "others": [], "max_skew": 1}), "no `max_skew`"),
        (json!({"kind": "spread", "vms": ["v"], "max": 1}), "no `max`"),
        (json!({"kind": "apart", "vms": ["v"], "others": []}), "no `others`"),
    ];
    for (rule, expected) in cases {
        let fleet = create_fleet("ab", json!([{"id": "v", "count": 2}]), rule);
        let message = Placement::new(&fleet).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn spread_admits_exactly_the_arrivals_that_can_be_completed() {
    for (vm_count, max_skew) in (1..=6).flat_map(|count| (0..=4).map(move |skew| (count, skew))) {
        let problem = Placement::new(&create_spread_fleet("abc", vm_count, max_skew)).unwrap();
        let is_valid = |assignment: &Vec<Bin>| {
            let counts = [0, 1, 2].map(|host| assignment.iter().filter(|&&h| h == host).count());
            counts.iter().max().unwrap() - counts.iter().min().unwrap() <= max_skew
        };
        let valid: Vec<_> = assignments(&problem).filter(is_valid).collect();
        for assignment in assignments(&problem) {
            assert_eq!(problem.evaluate(&assignment).is_feasible(), is_valid(&assignment));
            let mut state = problem.empty_state();
            for (item, &to) in assignment.iter().enumerate().filter(|_| !valid.is_empty()) {
                let can_complete = valid.iter().any(|v| v.starts_with(&assignment[..=item]));
                assert_eq!(state.fits(item, to), can_complete, "{assignment:?}, skew {max_skew}");
                if !can_complete {
                    break;
                }
                state.apply(Move { item, to });
            }
        }
    }
}

#[test]
fn spread_ignores_a_zone_whose_hosts_are_all_drained() {
    let vms = json!([{"id": "a", "count": 2, "host": "h0"}, {"id": "b", "count": 2, "host": "h2"}]);
    let rule = json!({"kind": "spread", "vms": ["a", "b"], "level": "zone", "max_skew": 0});
    let mut fleet = create_fleet("abc", vms, rule);
    fleet.hosts[2].drain = true;
    let problem = Redistribution::new(&fleet).unwrap();
    let auto = Redistribution::solver("auto", &[]).unwrap();
    let best = solve(&problem, &*auto, &Budget::evaluations(10_000).into()).unwrap().best.unwrap();
    assert!(best.verdict.is_feasible(), "{:?}", best.verdict);
    assert_eq!(best.answer.layout.assignment, [0, 0, 1, 1]);
}

#[test]
fn avoid_makes_an_arrival_wait_for_a_departure() {
    let vms = json!([{"id": "db", "host": "h0"}, {"id": "batch", "host": "h1"}]);
    let rule = json!({"kind": "avoid", "vms": ["db"], "others": ["batch"]});
    let problem = Redistribution::new(&create_fleet("abc", vms, rule)).unwrap();
    let plan = problem.finish(&[1, 2]).unwrap();
    assert_eq!(plan.waves, [[Hop { vm: 1, from: 1, to: 2 }], [Hop { vm: 0, from: 0, to: 1 }]]);
    assert!(problem.check(&plan).is_feasible());

    let one_wave = Plan { waves: vec![plan.waves.concat()], layout: plan.layout };
    assert_eq!(
        problem.check(&one_wave).violations,
        ["wave 1: db cannot move to h1: rule 1 (avoid: db, batch) forbids it"]
    );
}

#[test]
fn a_restart_keeps_avoid() {
    // `db` and `batch` cannot restart beside each other, so a third host is a spare.
    let fleet = create_avoid_fleet(0).survive_host_loss(true);
    let problem = Placement::new(&fleet).unwrap();
    let layout = problem.finish(&[0, 1, 1, 1]).unwrap();
    assert_eq!((&layout.spare[..], &layout.failover[..]), (&[2][..], &[2; 4][..]));
    assert!(problem.check(&layout).is_feasible());

    let mut invalid = layout;
    invalid.failover[0] = 1;
    assert_eq!(
        problem.check(&invalid).violations,
        ["failover is broken: if h0 fails, db restarts on h1, which it may not use"]
    );
}

#[test]
fn subproblems_balance_their_share_of_a_large_spread_rule() {
    let problem = Placement::new(&create_spread_fleet(&"abc".repeat(200), 3_000, 1)).unwrap();
    let mut merged = vec![UNASSIGNED; problem.items()];
    let mut parts = problem.parts(&merged, 4, &mut Random::seed_from_u64(1));
    let solver = Placement::solver("first-fit", &[]).unwrap();
    for part in &mut parts {
        let outcome = solve(&part.problem, &*solver, &Budget::evaluations(1).into()).unwrap();
        part.assignment.clone_from(&outcome.answer().unwrap().assignment);
        part.merge_into(&mut merged);
    }
    let counts = [0, 1, 2].map(|zone| merged.iter().filter(|&&host| host % 3 == zone).count());
    assert_eq!(parts.len(), 4);
    assert!(counts.iter().all(|count| count.abs_diff(1_000) <= 4), "{counts:?}");
}

#[test]
fn subproblems_of_a_solution_cannot_break_avoid_or_spread() {
    for seed in 0..12 {
        let planted = generate_placement(Recipe { vm_count: 600, fill: Some(0.4) }, seed).unwrap();
        let problem = Placement::new(&planted.fleet).unwrap();
        let mut random = Random::seed_from_u64(seed);
        let mut merged = planted.solution.assignment;
        for mut part in problem.parts(&merged, 3, &mut random) {
            let mut state = part.problem.state_of(&part.assignment);
            assert!(state.score().is_feasible(), "seed {seed}");
            for _ in 0..5_000 {
                let item = random.random_range(0..part.items.len());
                let change = Move { item, to: random.random_range(0..part.bins.len()) };
                if state.delta(&[change]).violation == 0 {
                    state.apply(change);
                }
            }
            let assignment = state.assignment().to_vec();
            assert_ne!(assignment, part.assignment, "seed {seed}");
            drop(state);
            part.assignment = assignment;
            part.merge_into(&mut merged);
        }
        assert!(problem.evaluate(&merged).is_feasible(), "seed {seed}");
    }
}
