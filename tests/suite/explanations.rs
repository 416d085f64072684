//! The causes and reasons in a summary, `--no-failover`, and stopped VMs.

use serde_json::{Value, json};
use wattpack::problems::redistribution::Redistribution;
use wattpack::solvers::Solvable;

use crate::support::command::{Desk, Ran};

/// An imported fleet with failover. Each letter of `hosts` has 100 GiB and `vm_count` VMs of 10.
fn create_fleet(hosts: &str, vm_count: usize) -> Value {
    let create_host = |id| json!({"id": id, "capacity": {"memory": 100}, "power": [100, 200]});
    let create_vms = |id| json!({"id": format!("vm-{id}"), "count": vm_count, "demand": {"memory": 10}, "host": id});
    json!({
        "format": 1, "problem": "redistribution", "survive_host_loss": true, "about": {},
        "hosts": hosts.chars().map(create_host).collect::<Value>(),
        "vms": hosts.chars().map(create_vms).collect::<Value>(),
    })
}

fn solve_fleet(fleet: &Value, options: &str) -> (Desk, Ran) {
    let directory = Desk::new();
    directory.write("fleet.json", fleet.to_string());
    let output = directory.run(&format!("solve fleet.json --evaluations 2000 {options}"));
    for key in ["survive_host_loss", "min_hosts", "always_on", "movable", "`only`"] {
        assert!(!output.out.contains(key), "{}", output.out);
    }
    (directory, output)
}

#[test]
fn failover_explains_only_the_hosts_that_memory_does_not() {
    let (_, output) = solve_fleet(&create_fleet("abcde", 7), "");
    output.says(0, &["on     a: failover needs", "b, c, d, e: the others have too little memory"]);
}

#[test]
fn drain_that_breaks_failover_names_the_remedy_and_no_saving() {
    let fleet = create_fleet("abc", 5);
    let (_, output) = solve_fleet(&fleet, "--drain a");
    output.says(1, &["failover is impossible", "too little memory", "`solve --no-failover`"]);
    assert!(!output.out.contains("Saving") && !output.out.contains("Pays back"), "{}", output.out);

    let (directory, output) = solve_fleet(&fleet, "--drain a --no-failover -o plan.json");
    output.says(0, &["Saving", "3 before, 2 after"]);
    directory.run("check fleet.json plan.json").says(0, &["--drain a --no-failover"]);
}

#[test]
fn no_failover_overrides_host_failures_and_is_rejected_for_a_workflow() {
    let mut fleet = create_fleet("abcd", 1);
    fleet["host_failures"] = json!(2);
    fleet["hosts"][0]["host_failures"] = json!(2);
    solve_fleet(&fleet, "").1.says(0, &["4 before, 3 after"]);
    let (directory, output) = solve_fleet(&fleet, "--no-failover");
    output.says(0, &["4 before, 1 after"]);
    directory.run("solve survey.dax --no-failover").says(2, &["does not apply to a workflow"]);
}

#[test]
fn reasons_and_names_replace_generated_keys() {
    let mut fleet = create_fleet("abcd", 1);
    fleet["hosts"][0]["always_on"] = json!(true);
    fleet["hosts"][0]["reason"] = json!("it serves Ceph");
    fleet["vms"][1] = json!({"id": "101", "name": "mail", "demand": {"memory": 10}, "host": "b",
        "movable": false, "reason": "it is locked for a backup"});
    fleet["rules"] =
        json!([{"kind": "only", "vms": ["vm-c"], "hosts": ["c"], "name": "datastore local-c"}]);
    let lock = "mail (101) cannot move: it is locked for a backup";
    let expected = [
        "a: it serves Ceph",
        lock,
        "c: datastore local-c allows the VMs no other host that is on",
        "failover exempts 1 VM confined to one host: vm-c-1",
    ];
    solve_fleet(&fleet, "").1.says(0, &expected);
    solve_fleet(&fleet, "--drain b").1.says(1, &[&format!("b is drained, but {lock}")]);
    solve_fleet(&fleet, "--drain c").1.says(1, &["datastore local-c confines vm-c-1 to c"]);

    fleet["min_hosts"] = json!(4);
    fleet["about"]["min_hosts_reason"] = json!("quorum needs 4 of 5 votes");
    let expected = ["a: it serves Ceph", "b, c, d: at least 4 hosts must be on (quorum needs 4"];
    solve_fleet(&fleet, "").1.says(0, &expected);
}

#[test]
fn shortage_within_a_cluster_names_the_cluster_and_the_resource() {
    let mut fleet = create_fleet("abc", 7);
    fleet["vms"][2]["count"] = json!(1);
    fleet["rules"] = json!([
        {"kind": "only", "vms": ["vm-a", "vm-b"], "hosts": ["a", "b"], "name": "cluster Production"},
        {"kind": "only", "vms": ["vm-c"], "hosts": ["c"], "name": "cluster Test"},
    ]);
    let expected = "a, b: the other hosts that cluster Production allows have too little memory";
    solve_fleet(&fleet, "--no-failover").1.says(0, &[expected]);
    fleet["rules"][1]["hosts"] = json!(["a"]);
    let violation = "vm-c-1 is on c, which cluster Test does not allow";
    solve_fleet(&fleet, "--no-failover --max-moves 0").1.says(1, &[violation]);
}

#[test]
fn stopped_vms_move_without_capacity_under_every_solver() {
    let mut fleet = create_fleet("abc", 2);
    fleet["vms"][0]["count"] = json!(10);
    fleet["vms"][1] = json!({"id": "off", "count": 2, "demand": {}, "host": "b", "stopped": true});
    fleet["vms"][2] = json!({"id": "cold", "demand": {"memory": 0}, "host": "c", "stopped": true});
    let (directory, output) = solve_fleet(&fleet, "--drain b -o plan.json");
    output.says(0, &["3 before, 2 after, of 3, for 13 VMs (3 stopped)", "2 in 1 wave"]);
    let plan: Value = serde_json::from_str(&directory.read("plan.json")).unwrap();
    let host = plan["assignment"]["off-1"].as_str().unwrap();
    assert!(plan["failover"][host]["off-1"].is_string());
    for solver in Redistribution::solvers() {
        let arguments = format!("solve fleet.json --evaluations 300 --solver {}", solver.name);
        directory.run(&arguments).says(0, &["3 stopped"]);
    }
}
