//! Small running fleets with known plans.

use serde_json::{Value, json};
use wattpack::engine::{Budget, Problem, Status, Stop};
use wattpack::formats::{Model, Solution};
use wattpack::problems::redistribution::Redistribution;
use wattpack::report::summary;

fn problem(fleet: &Value) -> Redistribution {
    Redistribution::new(&serde_json::from_value(fleet.clone()).unwrap()).unwrap()
}

/// Hosts named by these letters.
fn hosts(names: &str, size: u32) -> Value {
    let host =
        |id| json!({"id": id, "capacity": {"cpu": size, "memory": size}, "power": [100, 200]});
    names.chars().map(host).collect()
}

fn vm(id: &str, size: u32, host: &str) -> Value {
    json!({"id": id, "demand": {"cpu": size, "memory": size}, "host": host})
}

fn only(vm: &str, host: &str) -> Value {
    json!({"kind": "only", "vms": [vm], "hosts": [host]})
}

fn solved(fleet: &Value) -> Solution {
    problem(fleet).solve("auto", &[], &Budget::evaluations(2_000_000).into()).unwrap()
}

fn waves(solution: &Solution) -> Vec<Vec<&str>> {
    let waves = solution.answer.as_ref().unwrap().waves.iter().flatten();
    waves.map(|wave| wave.iter().map(|transfer| transfer.vm.as_str()).collect()).collect()
}

/// Requires the status, the number of moves, and every phrase in the summary.
#[track_caller]
fn assert_plan(fleet: &Value, status: Status, moves: usize, phrases: &[&str]) -> Solution {
    let solution = solved(fleet);
    let text = summary(&solution, None);
    assert_eq!((solution.status, waves(&solution).concat().len()), (status, moves), "{text}");
    assert_eq!(solution.stop, Stop::Proved, "{text}");
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no {phrase} in:\n{text}"));
    solution
}

#[test]
fn a_vm_waits_for_the_one_that_makes_room_for_it() {
    let fleet = json!({
        "hosts": hosts("ABC", 16),
        "vms": [vm("x", 10, "A"), vm("y", 10, "B")],
        "rules": [only("x", "B"), only("y", "C")],
    });
    assert_eq!(waves(&assert_plan(&fleet, Status::Optimal, 2, &[])), [["y"], ["x"]]);
}

fn trade(names: &str) -> Value {
    json!({
        "hosts": hosts(names, 16),
        "vms": [vm("x", 10, "A"), vm("y", 10, "B"), vm("a", 1, "A"), vm("b", 1, "B")],
        "rules": [
            {"kind": "together", "vms": ["x", "b"]}, {"kind": "together", "vms": ["y", "a"]},
            only("a", "A"), only("b", "B"),
        ],
    })
}

#[test]
fn two_vms_trade_places_only_if_one_can_park() {
    let cycle = "x (A to B) and y (B to A) wait for each other";
    assert_plan(&trade("AB"), Status::Infeasible, 0, &[cycle, "no host can take one"]);
    let mut fleet = trade("ABC");
    assert_plan(&fleet, Status::Optimal, 3, &[]);
    assert_eq!(problem(&fleet).count_intermediate_migrations(&[1, 0, 0, 1]), Some(1));
    fleet["migration"] = json!({"max_moves": 2});
    assert_plan(&fleet, Status::Infeasible, 2, &[cycle, "`--max-moves 2` leaves"]);
    fleet["migration"] = json!({});
    fleet["rules"] = json!([only("x", "B"), only("y", "A")]);
    assert_plan(&fleet, Status::Infeasible, 0, &[cycle]);
    assert_eq!(problem(&fleet).count_intermediate_migrations(&[1, 0, 0, 1]), None);
}

#[test]
fn the_cheapest_vm_of_a_cycle_is_parked() {
    let fleet = json!({"hosts": hosts("ABC", 16), "vms": [vm("x", 12, "A"), vm("y", 9, "B")]});
    let plan = problem(&fleet).finish(&[1, 0]).unwrap();
    assert_eq!(plan.hops().map(|hop| hop.vm).collect::<Vec<_>>(), [1, 0, 1]);
}

#[test]
fn a_drained_host_is_emptied_into_the_room_that_there_is() {
    let vms = [vm("a", 24, "A"), vm("b", 24, "A"), vm("c", 22, "A"), vm("d", 48, "B")];
    let mut fleet = json!({"hosts": hosts("ABC", 72), "vms": vms});
    fleet["hosts"][0]["drain"] = json!(true);
    fleet["hosts"][2]["capacity"] = json!({"cpu": 58, "memory": 58});
    assert_plan(&fleet, Status::Optimal, 3, &["Switch on    C", "Switch off   A"]);
    fleet["migration"] = json!({"max_moves": 2});
    assert_plan(&fleet, Status::Infeasible, 2, &["at least 3 moves", "A is drained, but stays on"]);
}

#[test]
fn an_overload_that_no_host_can_take_is_left_and_named() {
    let mut fleet = json!({"hosts": hosts("AB", 100), "vms": [vm("x", 80, "A")]});
    (0..2).for_each(|host| fleet["hosts"][host]["limit"] = json!({"cpu": 0.7, "memory": 0.7}));
    assert_plan(&fleet, Status::Infeasible, 0, &["A is over its limit of cpu: 80 against 70"]);
}

fn scattered(names: &str) -> Value {
    let vm = |host: char| vm(&host.to_lowercase().to_string(), 2, &host.to_string());
    json!({"hosts": hosts(names, 16), "vms": names.chars().map(vm).collect::<Value>()})
}

#[test]
fn a_scattered_fleet_gathers_on_one_host_and_then_rests() {
    let mut fleet = scattered("ABCD");
    let phrases =
        ["4 before, 1 after", "450.0 W before, 150.0 W after", "Pays back    in 12.0 min"];
    let solution = assert_plan(&fleet, Status::Optimal, 3, &phrases);
    for (vm, (_, host)) in solution.answer.unwrap().assignment.iter().enumerate() {
        fleet["vms"][vm]["host"] = json!(host);
    }
    assert_plan(&fleet, Status::Optimal, 0, &["0.00% over leaving the fleet alone"]);
}

#[test]
fn the_summary_names_what_keeps_hosts_on() {
    let with = |key: &str, value: Value| {
        let mut fleet = scattered("ABCD");
        fleet[key] = value;
        fleet
    };
    let budget = with("migration", json!({"max_moves": 2}));
    assert_plan(&budget, Status::Optimal, 2, &["2 after", "`--max-moves 2` is reached"]);
    assert_plan(&with("horizon", json!(60)), Status::Optimal, 0, &["cost more than it saves"]);
    let apart = with("rules", json!([{"kind": "apart", "vms": ["a", "b"]}]));
    assert_plan(&apart, Status::Optimal, 2, &["because of rule 1 (apart: a, b)"]);
    assert_plan(&with("hosts", hosts("ABCD", 5)), Status::Optimal, 2, &["too little cpu free"]);
    let mut five = scattered("ABCDE");
    five["min_hosts"] = json!(3);
    assert_plan(&five, Status::Optimal, 2, &["5 before, 3 after", "min_hosts is 3"]);
}

#[test]
fn a_broken_rule_is_mended_with_one_move_or_else_named() {
    let vms = (0..12).map(|index| vm(&format!("v{index}"), 4, ["A", "B", "C"][index / 4]));
    let mut fleet = json!({
        "hosts": hosts("ABC", 64),
        "vms": vms.collect::<Value>(),
        "rules": [{"kind": "apart", "vms": ["v0", "v1"]}],
    });
    (0..3).for_each(|host| fleet["hosts"][host]["always_on"] = json!(true));
    assert_plan(&fleet, Status::Optimal, 1, &[]);
    fleet["migration"] = json!({"max_moves": 0});
    let phrases =
        ["rule 1 (apart: v0, v1) is broken", "at least 1 move, more than `--max-moves 0`"];
    assert_plan(&fleet, Status::Infeasible, 0, &phrases);
}

#[test]
fn a_vm_confined_to_a_drained_host_is_named_and_the_others_leave() {
    let mut fleet = json!({
        "hosts": hosts("AB", 16),
        "vms": [vm("x", 2, "A"), vm("y", 2, "A")],
        "rules": [only("x", "A")],
    });
    fleet["hosts"][0]["drain"] = json!(true);
    let reason = "rule 1 (only: x) confines x to A, which is drained";
    assert_eq!(waves(&assert_plan(&fleet, Status::Infeasible, 1, &[reason])), [["y"]]);
}

#[test]
fn a_new_vm_gets_room_made_for_it_or_is_left_out_by_name() {
    let vms = [vm("x", 6, "A"), vm("y", 6, "B"), json!({"id": "new", "demand": {"cpu": 14}})];
    let mut fleet = json!({"hosts": hosts("AB", 16), "vms": vms});
    assert_plan(&fleet, Status::Optimal, 1, &[]);
    fleet["migration"] = json!({"max_moves": 0});
    assert_plan(&fleet, Status::Infeasible, 0, &["the new VM new has no host"]);
}

#[test]
fn thousands_of_cycles_are_broken_in_few_waves() {
    let (hosts, spare) = (10_000, 2_000);
    let vms =
        (0..10 * hosts).map(|index| vm(&format!("v{index}"), 1, &format!("h-{}", index / 10 + 1)));
    let problem = problem(&json!({
        "hosts": [{"id": "h", "count": hosts + spare, "capacity": {"cpu": 10, "memory": 10}, "power": [1, 2]}],
        "vms": vms.collect::<Value>(),
    }));
    // Pairs of full hosts trade half their VMs.
    let target: Vec<_> = (0..10 * hosts).map(|vm| (vm / 10) ^ (vm % 2)).collect();
    assert_eq!(problem.count_intermediate_migrations(&target), Some(hosts / 2));
    let plan = problem.finish(&target).unwrap();
    assert!(problem.check(&plan).is_feasible() && plan.as_ref() == target);
    assert!(plan.waves.len() <= 25, "{} waves", plan.waves.len());
}

#[test]
fn the_summary_of_a_plan_with_violations_switches_no_host_off() {
    // `small` can join `other`, but nothing makes room for `large`.
    let vms = [vm("large", 12, "A"), vm("small", 1, "B"), vm("other", 1, "C")];
    let solution = solved(&json!({"hosts": hosts("ABC", 10), "vms": vms}));
    let text = summary(&solution, None);
    assert_eq!(solution.status, Status::Infeasible);
    assert!(text.contains("3 before, 2 after") && !text.contains("Switch off"), "{text}");
}
