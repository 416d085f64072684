//! `survive_host_loss`: known cases, and tiny fleets against brute force.

use serde_json::{Value, json};
use wattpack::engine::{Bound, Budget, Problem, Status, solve};
use wattpack::formats::{Model, Solution};
use wattpack::problems::placement::{Fleet, Layout, Placement};
use wattpack::problems::redistribution::Redistribution;
use wattpack::report::summary;
use wattpack::solvers::Solvable;
use wattpack::solvers::placement::Auto;

use crate::support::tiny::{assignments, tiny_fleet, truncate_vms};

/// Hosts of 32 that are named by the letters of `hosts`, and VMs `v0`, `v1` and so on.
fn fleet(hosts: &str, vms: &[(u32, &str)], rules: Value) -> Redistribution {
    let host = |id| json!({"id": id, "capacity": {"cpu": 32}, "power": [100, 200]});
    let vm = |(index, (size, host))| json!({"id": format!("v{index}"), "demand": {"cpu": size}, "host": host});
    let fleet = json!({
        "hosts": hosts.chars().map(host).collect::<Value>(),
        "vms": vms.iter().copied().enumerate().map(vm).collect::<Value>(),
        "rules": rules,
        "survive_host_loss": true,
    });
    Redistribution::new(&serde_json::from_value(fleet).unwrap()).unwrap()
}

fn solved(problem: &Redistribution, solver: &str) -> Solution {
    problem.solve(solver, &[], &Budget::evaluations(100_000).into()).unwrap()
}

fn figure(solution: &Solution, name: &str) -> f64 {
    *solution.breakdown.figures.get(name).unwrap()
}

fn split_room() -> Redistribution {
    fleet("ABC", &[(20, "A"), (16, "B"), (16, "C")], json!([]))
}

#[test]
fn room_that_is_split_does_not_count() {
    let problem = split_room();
    let start = problem.check(&problem.finish(&[0, 1, 2]).unwrap());
    assert_eq!(start.violations, ["failover is broken: if A fails, v0 has no host to restart on"]);

    let solution = solved(&problem, "auto");
    let answer = solution.answer.as_ref().unwrap();
    assert!(solution.violations.is_empty());
    assert_eq!(answer.assignment.get("v1"), answer.assignment.get("v2"));
    assert_eq!((figure(&solution, "moves"), answer.spare.as_ref().unwrap().len()), (1.0, 1));
    assert!(summary(&solution, None).contains("to survive the loss of a host"));
}

#[test]
fn check_verifies_the_failover_table() {
    let problem = split_room();
    let mut answer = solved(&problem, "auto").answer.unwrap();
    assert!(problem.audit(&answer, None).unwrap().valid);
    let full = answer.assignment.get("v1").unwrap().clone();
    answer.failover.as_mut().unwrap().0[0].1.0[0].1 = full;
    assert!(
        problem.audit(&answer, None).unwrap().violations[0].contains("has too little cpu free")
    );
    answer.spare = None;
    assert!(problem.audit(&answer, None).unwrap().violations[1].contains("which is off"));
    answer.failover = None;
    assert_eq!(problem.audit(&answer, None).unwrap().violations.len(), 2);
}

#[test]
fn every_solver_keeps_it_or_says_so() {
    let problem = split_room();
    for entry in Redistribution::solvers() {
        let solution = problem.solve(entry.name, &[], &Budget::evaluations(300).into()).unwrap();
        let says_so = solution.violations.iter().any(|text| text.contains("failover is broken"));
        let audit = problem.audit(solution.answer.as_ref().unwrap(), None).unwrap();
        assert_eq!(
            (audit.valid, solution.status == Status::Unknown),
            (!says_so, says_so),
            "{}",
            entry.name
        );
    }
}

#[test]
fn no_vm_moves_to_empty_a_host_that_must_stay_on() {
    let vms: Vec<_> = ["A", "B", "C", "D"].iter().flat_map(|&host| [(4, host); 3]).collect();
    let solution = solved(&fleet("ABCD", &vms, json!([])), "auto");
    assert_eq!([figure(&solution, "hosts_used"), figure(&solution, "moves")], [3.0, 3.0]);
}

#[test]
fn each_cluster_keeps_a_reserve_of_its_own_but_a_pinned_vm_needs_none() {
    let only = |vms: &[&str], hosts: &[&str]| json!({"kind": "only", "vms": vms, "hosts": hosts});
    let rules =
        json!([only(&["v0"], &["A", "B", "C"]), only(&["v1"], &["D", "E"]), only(&["v2"], &["F"])]);
    let solution = solved(&fleet("ABCDEF", &[(4, "A"), (4, "D"), (30, "F")], rules), "auto");
    assert_eq!((solution.violations.len(), figure(&solution, "hosts_used")), (0, 5.0));
}

#[test]
fn a_fleet_that_is_too_full_is_proved_infeasible() {
    let solution = solved(&fleet("AB", &[(20, "A"), (20, "B")], json!([])), "auto");
    assert_eq!(solution.status, Status::Infeasible);
    assert!(solution.reasons[0].contains("the rest have too little cpu"), "{:?}", solution.reasons);
}

/// The least objective over all assignments, spares and failover tables.
fn optimum(problem: &Placement) -> Option<f64> {
    let mut best = None;
    for assignment in assignments(problem) {
        for spares in 0..1 << problem.bins() {
            let spare = (0..problem.bins()).filter(|host| spares >> host & 1 == 1).collect();
            let mut layout = Layout { assignment: assignment.clone(), spare, ..Layout::default() };
            let bare = problem.check(&layout);
            let is_candidate =
                bare.violations.iter().all(|text| text.contains("failover is broken"))
                    && best.is_none_or(|best| bare.objective < best);
            // A VM that is sent to its own host stands for one that is left out of the table.
            let mut is_sound = |table: Vec<usize>| {
                let entry = |(to, own): (usize, &usize)| if to == *own { usize::MAX } else { to };
                layout.failover = table.into_iter().zip(&assignment).map(entry).collect();
                problem.check(&layout).is_feasible()
            };
            if is_candidate && assignments(problem).any(&mut is_sound) {
                best = Some(bare.objective);
            }
        }
    }
    best
}

/// A tiny fleet, cut down so that all its failover tables can be tried.
fn three_vms(seed: u64) -> Placement {
    let fleet = Fleet { survive_host_loss: true, ..truncate_vms(tiny_fleet(seed), 3) };
    Placement::new(&fleet).unwrap()
}

#[test]
fn auto_finds_the_optimum_of_tiny_fleets_and_no_bound_is_false() {
    let mut feasible = 0;
    for seed in 0..150 {
        let problem = three_vms(seed);
        let outcome = solve(&problem, &Auto {}, &Budget::evaluations(100_000).into()).unwrap();
        let Some(optimum) = optimum(&problem) else {
            assert_eq!(outcome.objective(), None, "seed {seed}");
            continue;
        };
        feasible += 1;
        let found = outcome.objective().unwrap_or(f64::INFINITY);
        assert!((found - optimum).abs() <= 1e-6 * optimum, "seed {seed}: {found} for {optimum}");
        assert!(matches!(outcome.bound, Bound::AtLeast(bound) if bound <= optimum * (1.0 + 1e-9)));
    }
    assert!(feasible >= 30, "only {feasible} can survive");
}
