//! Small placements with known answers.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use wattpack::engine::{
    Bound, Budget, Clock, ManualClock, Meter, Outcome, Problem, Random, Settings, Status, Stop,
    solve, solve_with_clock,
};
use wattpack::problems::placement::{Layout, Placement};
use wattpack::solvers::{Solvable, placement::Exhaustive};

fn problem(fleet: Value) -> Placement {
    Placement::new(&serde_json::from_value(fleet).unwrap()).unwrap()
}

fn hosts(id: &str, count: usize, size: f64) -> Value {
    json!({"id": id, "count": count, "capacity": {"cpu": size, "memory": size}, "power": [100, 200]})
}

fn vms(id: &str, count: usize, size: f64) -> Value {
    json!({"id": id, "count": count, "demand": {"cpu": size, "memory": size}})
}

fn with(mut entry: Value, key: &str, value: Value) -> Value {
    entry[key] = value;
    entry
}

/// The outcome of every solver that has a name.
fn outcomes(problem: &Placement, budget: Budget) -> Vec<(&'static str, Outcome<Layout>)> {
    let run = |name| {
        let solver = Placement::solver(name, &[]).unwrap();
        // Evaluations do not limit `ilp`, which would take its default time on what it cannot prove.
        let time = budget.time.or((name == "ilp").then_some(Duration::from_millis(500)));
        (name, solve(problem, &*solver, &Budget { time, ..budget }.into()).unwrap())
    };
    assert!(!Placement::solvers().is_empty());
    Placement::solvers().iter().map(|entry| run(entry.name)).collect()
}

fn assert_optimum(problem: &Placement, watts: f64) {
    let budget = Budget::evaluations(100_000);
    let mut outcomes = outcomes(problem, budget);
    outcomes.retain(|(name, _)| *name == "auto");
    outcomes.push(("exhaustive", solve(problem, &Exhaustive, &budget.into()).unwrap()));
    for (name, outcome) in outcomes {
        assert_eq!(outcome.status(), Status::Optimal, "{name}");
        assert!((outcome.objective().unwrap() - watts).abs() < 1e-9, "{name}: {outcome:?}");
    }
}

fn assert_refuted(fleet: Value, reason: &str) {
    for (name, outcome) in outcomes(&problem(fleet), Budget::evaluations(100)) {
        let Bound::Infeasible(reasons) = &outcome.bound else { panic!("{name}: {outcome:?}") };
        assert!(reasons.iter().any(|given| given.contains(reason)), "{name}: {reasons:?}");
    }
}

fn first_bound(fleet: Value) -> f64 {
    problem(fleet).lower_bound(&mut Meter::counting(10_000_000)).value().unwrap()
}

/// Identical hosts that are counted, and VMs of these sizes and numbers.
fn counted(size: f64, demands: &[([f64; 2], usize)]) -> Value {
    let vm = |(id, ([cpu, memory], count)): (usize, &([f64; 2], usize))| json!({"id": format!("v{id}"), "count": count, "demand": {"cpu": cpu, "memory": memory}});
    let vms: Vec<_> = demands.iter().enumerate().map(vm).collect();
    json!({"hosts": [with(hosts("h", 100, size), "power", Value::Null)], "vms": vms})
}

#[test]
fn a_host_that_is_on_anyway_beats_a_thriftier_one_that_is_off() {
    let (a, b) = (hosts("a", 1, 10.0), with(hosts("b", 1, 10.0), "power", json!([80, 120])));
    let both = [vms("x", 1, 2.0), vms("y", 1, 2.0)];
    assert_optimum(&problem(json!({"hosts": [a, b], "vms": both})), 96.0);
    let pin = json!({"kind": "only", "vms": ["x"], "hosts": ["a"]});
    let a = with(a, "always_on", json!(true));
    assert_optimum(&problem(json!({"hosts": [a, b], "vms": both, "rules": [pin]})), 140.0);
}

#[test]
fn overcommit_does_not_let_a_vm_be_wider_than_its_host() {
    let host = |id, cpu| json!({"id": id, "capacity": {"cpu": cpu}, "limit": {"cpu": 4}});
    let vm = json!({"id": "v", "demand": {"cpu": 8}});
    let fleet = json!({"hosts": [host("small", 4), host("large", 32)], "vms": [vm]});
    for (name, outcome) in outcomes(&problem(fleet), Budget::evaluations(1_000)) {
        assert_eq!(outcome.best.unwrap().answer.assignment, [1], "{name}");
    }
    let reason = "no host can take v: 8 of cpu is needed, and no host gives one VM more than 4";
    assert_refuted(json!({"hosts": [host("small", 4)], "vms": [vm]}), reason);
}

#[test]
fn six_vms_cannot_be_apart_on_three_hosts_unless_two_may_share() {
    let fleet = |max| {
        let rule = json!({"kind": "apart", "vms": ["v"], "max": max});
        json!({"hosts": [hosts("h", 3, 10.0)], "vms": [vms("v", 6, 1.0)], "rules": [rule]})
    };
    assert_refuted(fleet(1), "needs 6 hosts and 3 qualify");
    assert_optimum(&problem(fleet(2)), 360.0);
}

#[test]
fn a_shortage_is_given_in_the_units_of_the_file() {
    let host = with(hosts("h", 1, 64.0), "limit", json!({"memory": 58.0 / 64.0}));
    let fleet = json!({"hosts": [host], "vms": [vms("a", 2, 24.0), vms("b", 1, 22.0)]});
    assert_refuted(fleet, "memory is short by 12:");
    let fleet = json!({"hosts": [hosts("h", 1, 1000.3)], "vms": [vms("v", 4, 250.1)]});
    assert_refuted(fleet, "cpu is short by 0.1:");
}

#[test]
fn rules_that_cannot_hold_are_named() {
    let rule = |kind, vms: &[&str]| json!({"kind": kind, "vms": vms});
    let listing = |kind, vms| with(rule(kind, vms), "hosts", json!(["h-1"]));
    let (pair, all): (&[_], &[_]) = (&["v-1", "v-2"], &["v"]);
    for (rules, reason) in [
        (vec![rule("together", all)], "none has room for them all"),
        (vec![rule("together", pair), rule("apart", pair)], "and keep rule 2 (apart"),
        (vec![listing("only", pair), listing("never", pair)], "(only: v-1, v-2) and rule 2 (never"),
        (vec![listing("only", pair), rule("apart", pair)], "needs 2 hosts and 1 qualifies"),
        (vec![listing("only", all)], "v-3), and there cpu is short by 2"),
        (
            vec![rule("together", pair), listing("only", &["v-1"]), listing("never", &["v-2"])],
            "v-1, v-2 must share a host",
        ),
    ] {
        let (hosts, vms) = ([hosts("h", 3, 10.0)], [vms("v", 3, 4.0)]);
        assert_refuted(json!({"hosts": hosts, "vms": vms, "rules": rules}), reason);
    }
    let fleet = json!({"hosts": [hosts("h", 3, 10.0)], "vms": [], "min_hosts": 4});
    assert_refuted(fleet, "min_hosts is 4, and the fleet has only 3");
}

#[test]
fn three_tenths_fit_a_host_of_three_tenths() {
    let fleet = json!({"hosts": [hosts("h", 1, 0.3)], "vms": [vms("v", 3, 0.1)]});
    for (name, outcome) in outcomes(&problem(fleet), Budget::evaluations(1_000)) {
        assert_eq!(outcome.status(), Status::Optimal, "{name}");
    }
}

#[test]
fn running_out_of_time_proves_nothing() {
    // Each host is filled exactly by three VMs.
    let random = &mut Random::seed_from_u64(1);
    let mut sizes = Vec::new();
    for _ in 0..100 {
        let [first, second] = [(); 2].map(|()| random.random_range(250_000..370_000));
        sizes.extend([first, second, 1_000_000 - first - second]);
    }
    // In their original order, first-fit would find the optimum at once.
    sizes.sort_unstable();
    let demands: Vec<_> = sizes.into_iter().map(|size| ([f64::from(size); 2], 1)).collect();
    let problem = problem(counted(1e6, &demands));
    let optimum = 100.0;
    let budget = Budget::time(Duration::from_millis(20));
    let settings = Settings { threads: NonZeroUsize::new(1), ..budget.into() };
    let mut interrupted = Vec::new();
    for name in Placement::solvers().iter().map(|entry| entry.name) {
        // Time passes only as the meter is read, so every machine does the same work.
        let clock = Clock::Manual(ManualClock::new(Instant::now(), Duration::from_micros(20)));
        let solver = Placement::solver(name, &[]).unwrap();
        let outcome = solve_with_clock(&problem, &*solver, &settings, clock).unwrap();
        assert!(outcome.bound.value().is_some_and(|bound| bound <= optimum), "{name}: {outcome:?}");
        if outcome.stop == Stop::Time && outcome.evaluations > 0 {
            assert_ne!(outcome.status(), Status::Optimal, "{name}");
            interrupted.push(name);
        }
    }
    for name in ["auto", "genetic", "gso", "aco-sa", "ruin-recreate"] {
        assert!(interrupted.contains(&name), "{name} was not interrupted: {interrupted:?}");
    }
}

/// Many equal VMs, and rules that keep the optimum above the bounds.
fn ties() -> Placement {
    let groups = ["a", "b", "c"];
    let apart = |(a, b)| json!({"kind": "apart", "vms": [a, b]});
    let rules = [("a", "b"), ("b", "c"), ("a", "c")].map(apart);
    let vms = groups.map(|id| vms(id, 20, 1.0));
    problem(json!({"hosts": [hosts("h", 70, 10.0)], "vms": vms, "rules": rules}))
}

#[test]
fn a_seed_and_an_evaluation_budget_repeat_the_answer() {
    let answers = || -> Vec<_> {
        let outcomes = outcomes(&ties(), Budget::evaluations(10_000)).into_iter();
        let repeatable = outcomes.filter(|(name, _)| *name != "ilp");
        repeatable.map(|(name, outcome)| (name, outcome.best.map(|best| best.answer))).collect()
    };
    let first = answers();
    (1..5).for_each(|_| assert_eq!(answers(), first));
}

#[test]
fn a_search_stops_at_its_evaluation_budget() {
    for (name, outcome) in outcomes(&ties(), Budget::evaluations(1_025)) {
        assert!(outcome.evaluations <= 1_025, "{name}");
        assert!(outcome.stop != Stop::Evaluations || outcome.evaluations == 1_025, "{name}");
    }
}

#[test]
fn without_vms_only_hosts_that_are_always_on_draw_power() {
    let hosts = [with(hosts("on", 2, 8.0), "always_on", json!(true)), hosts("off", 3, 8.0)];
    let problem = problem(json!({"hosts": hosts, "vms": []}));
    for (name, outcome) in outcomes(&problem, Budget::evaluations(10)) {
        assert_eq!(
            (outcome.status(), outcome.objective()),
            (Status::Optimal, Some(200.0)),
            "{name}"
        );
    }
}

#[test]
fn the_bound_sees_room_that_large_vms_waste() {
    assert_eq!(first_bound(counted(100.0, &[([34.0, 1.0], 30), ([1.0, 1.0], 1)])), 15.0);
    assert_eq!(first_bound(counted(100.0, &[([70.0, 1.0], 10), ([31.0, 1.0], 9)])), 13.0);
    assert_eq!(first_bound(counted(100.0, &[([60.0, 45.0], 5), ([45.0, 60.0], 5)])), 10.0);
}

#[test]
fn the_bound_opens_more_hosts_when_curves_steepen() {
    let host = with(hosts("h", 10, 10.0), "power", json!([10, 20, 100]));
    assert!(
        (first_bound(json!({"hosts": [host], "vms": [vms("v", 20, 1.0)]})) - 80.0).abs() < 1e-6
    );
}

#[test]
fn a_cover_opens_whole_hosts() {
    let flat = |id, size, watts: u32| with(hosts(id, 5, size), "power", json!([watts, watts]));
    let hosts = [flat("large", 10.0, 100), flat("small", 3.0, 40)];
    let problem = problem(json!({"hosts": hosts, "vms": [vms("v", 23, 1.0)]}));
    let cover = problem.cover(&mut Meter::counting(1_000_000)).unwrap();
    assert_eq!((cover.hosts, cover.bound), (vec![2, 1], 240.0));
}

#[test]
fn thousands_of_host_types_get_a_close_bound() {
    let host = |i: u32| with(hosts(&format!("h{i}"), 1, 10.0), "power", json!([100 + i, 200 + i]));
    let hosts: Vec<_> = (0..3_000).rev().map(host).collect();
    let bound = first_bound(json!({"hosts": hosts, "vms": [vms("v", 10_000, 1.0)]}));
    let optimum = f64::from((200..1_200).sum::<u32>());
    assert!((0.99 * optimum..=optimum).contains(&bound), "{bound} against {optimum}");
}
