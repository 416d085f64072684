//! The bounds and the search for fleets whose hosts all differ.

use rand::{RngExt, SeedableRng};
use serde_json::{Map, Value, json};
use wattpack::engine::{Budget, Meter, Random, Status, solve};
use wattpack::problems::placement::{Fleet, Placement, Relaxation};
use wattpack::problems::redistribution::Redistribution;
use wattpack::solvers::{placement, redistribution};

use crate::support::tiny::{brute_force, tiny_fleet};
use crate::support::tiny_redistribution::tiny_running_fleet;

/// Asserts that neither bound is above `optimum` watts, and returns whether one meets it.
fn check_bounds(problem: &Placement, optimum: f64, seed: u64) -> bool {
    let relaxation = Relaxation::new(problem);
    let mut meter = Meter::counting(10_000_000);
    let dual = relaxation.solve_dual(&mut meter, &mut Random::seed_from_u64(seed));
    let price_bound = relaxation.compute_bound(&dual, &mut meter).unwrap();
    // A target above the optimum would let a false bound show.
    let knapsack_bound =
        relaxation.compute_knapsack_bound(&dual, 1.05 * optimum + 1.0, &mut meter).unwrap();
    let bound = price_bound.max(knapsack_bound);
    assert!(
        bound <= optimum * (1.0 + 1e-9) + 1e-9,
        "seed {seed}: {price_bound} or {knapsack_bound} is above {optimum}"
    );
    bound >= 0.99 * optimum
}

/// Gives every host a CPU capacity of its own.
fn diversify_hosts(mut fleet: Fleet) -> Fleet {
    for (host, index) in fleet.hosts.iter_mut().zip(0..) {
        host.capacity.0[0].1 += 0.25 * f64::from(index);
    }
    fleet
}

#[test]
fn lagrangian_bounds_are_never_above_the_optimal_placement() {
    let mut tight_count = 0;
    for seed in 0..1_500 {
        let problem = Placement::new(&diversify_hosts(tiny_fleet(seed))).unwrap();
        if let Some(optimum) = brute_force(&problem) {
            tight_count += usize::from(check_bounds(&problem, optimum, seed));
        }
    }
    assert!(tight_count >= 100, "only {tight_count} bounds are within 1%");
}

#[test]
fn lagrangian_bounds_are_never_above_the_optimal_redistribution() {
    let mut tight_count = 0;
    for seed in 0..600 {
        let problem = Redistribution::new(&diversify_hosts(tiny_running_fleet(seed))).unwrap();
        if let Some(optimum) = brute_force(&problem) {
            let watts = optimum / problem.over_horizon(1.0);
            tight_count += usize::from(check_bounds(problem.placement(), watts, seed));
        }
    }
    assert!(tight_count >= 30, "only {tight_count} bounds are within 1%");
}

/// A generalised assignment as a fleet, and its optimum. VM `v` on host `v % 6` fills every host,
/// and has no reduced cost at a price of 1 for each resource, so linear duality makes it optimal.
fn plant_assignment(seed: u64) -> (Value, f64) {
    let mut random = Random::seed_from_u64(seed);
    let mut loads = [0; 6];
    let mut optimum = 0;
    let mut vms = Vec::new();
    for vm in 0..72 {
        let mut demand = Map::from_iter([("cpu".to_owned(), json!(1))]);
        let mut activity = Map::new();
        for (host, load) in loads.iter_mut().enumerate() {
            let size = random.random_range(1..=20);
            let is_planted = host == vm % 6;
            let watts = 50 - size + if is_planted { 0 } else { random.random_range(0..6) };
            if is_planted {
                *load += size;
                optimum += watts;
            }
            demand.insert(format!("r{host}"), json!(size));
            activity.insert(format!("a{host}"), json!(watts));
        }
        vms.push(json!({"id": format!("v{vm}"), "demand": demand, "activity": activity}));
    }
    let create_host = |host: usize| {
        let get_limit = |other| if other == host { loads[host] } else { 10_000 };
        let limits = (0..6).map(|other| (format!("r{other}"), json!(get_limit(other))));
        let capacity: Map<_, _> = limits.chain([("cpu".to_owned(), json!(100))]).collect();
        json!({"id": format!("h{host}"), "capacity": capacity, "power": [0, 0],
            "joules_per": {format!("a{host}"): 1}})
    };
    (json!({"hosts": (0..6).map(create_host).collect::<Vec<_>>(), "vms": vms}), optimum.into())
}

#[test]
fn auto_finds_and_proves_a_planted_generalised_assignment_under_rules() {
    for seed in 0..6 {
        let (mut fleet, optimum) = plant_assignment(seed);
        if seed % 2 == 1 {
            fleet["rules"] = json!([
                {"kind": "apart", "vms": ["v0", "v1", "v2", "v3"]},
                {"kind": "apart", "vms": ["v10", "v11", "v12"]},
                {"kind": "never", "vms": ["v20", "v21"], "hosts": ["h0", "h1"]},
            ]);
        }
        let problem = Placement::new(&serde_json::from_value(fleet).unwrap()).unwrap();
        let settings = Budget::evaluations(500_000).into();
        let outcome = solve(&problem, &placement::Auto {}, &settings).unwrap();
        assert_eq!(outcome.objective(), Some(optimum), "seed {seed}");
        assert_eq!(outcome.status(), Status::Optimal, "seed {seed}");
    }
}

#[test]
fn auto_redistributes_diverse_hosts_to_within_three_percent_of_its_bound() {
    let mut random = Random::seed_from_u64(1);
    let mut draw = |min: u32, max: u32| random.random_range(min..=max);
    let mut hosts = Vec::new();
    let mut vms = Vec::new();
    for host in 0..30 {
        hosts.push(json!({"id": format!("h{host}"), "power": [draw(60, 120), draw(250, 400)],
            "capacity": {"cpu": draw(48, 80), "memory": draw(192, 320)},
            "joules_per": {"hits": draw(1, 4), "bytes": draw(1, 4)}}));
        for vm in 0..8 {
            vms.push(json!({"id": format!("v{host}x{vm}"), "host": format!("h{host}"),
                "demand": {"cpu": draw(1, 6), "memory": draw(2, 24)},
                "activity": {"hits": draw(0, 5), "bytes": draw(0, 5)}}));
        }
    }
    let fleet = serde_json::from_value(json!({"hosts": hosts, "vms": vms})).unwrap();
    let problem = Redistribution::new(&fleet).unwrap();
    let settings = Budget::evaluations(50_000).into();
    let outcome = solve(&problem, &redistribution::Auto {}, &settings).unwrap();
    let ratio = outcome.objective().unwrap() / outcome.bound.value().unwrap();
    assert!(ratio < 1.03, "the objective is {ratio} times the bound");
}

#[test]
fn auto_proves_the_sample_fleet_optimal() {
    let mut fleet: Map<_, _> =
        serde_json::from_str(include_str!("../../instances/fleet.json")).unwrap();
    fleet.retain(|key, _| key != "format" && key != "problem");
    let problem = Placement::new(&serde_json::from_value(Value::Object(fleet)).unwrap()).unwrap();
    let outcome =
        solve(&problem, &placement::Auto {}, &Budget::evaluations(100_000).into()).unwrap();
    assert!((outcome.objective().unwrap() - 18_734.0 / 7.0).abs() < 1e-6);
    assert_eq!(outcome.status(), Status::Optimal);
}
