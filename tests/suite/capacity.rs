//! `wattpack capacity`: known answers, bad input, and tiny fleets against brute force.

use serde_json::{Value, json};
use wattpack::engine::{Budget, Problem};
use wattpack::formats::Instance;
use wattpack::formats::capacity::{CapacityRequest, plan_capacity};
use wattpack::problems::placement::{Fleet, Placement};

use crate::support::command::Desk;
use crate::support::tiny::{assignments, tiny_fleet, truncate_vms};

/// Four hosts that hold four VMs each, and `vm_count` VMs, with the keys of `changes` replaced.
fn create_directory(vm_count: usize, changes: Value) -> Desk {
    let mut fleet = json!({
        "format": 1, "problem": "placement", "survive_host_loss": true,
        "hosts": [{"id": "h", "count": 4, "capacity": {"cpu": 32, "memory": 64}, "power": [90, 200]}],
        "vms": [{"id": "web", "count": vm_count, "demand": {"cpu": 4, "memory": 16}}],
    });
    fleet.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let catalog = json!({"hosts": [
        {"id": "small", "capacity": {"cpu": 16, "memory": 32}, "cost": 3},
        {"id": "large", "capacity": {"cpu": 32, "memory": 64}, "cost": 5},
    ]});
    let directory = Desk::new();
    directory.write("f.json", fleet.to_string());
    directory.write("catalog.json", catalog.to_string());
    directory
}

fn count_additional_vms(directory: &Desk, flags: &str) -> [u64; 2] {
    let plan = directory.run(&format!("capacity f.json --json {flags}")).json();
    ["additional_vms", "upper_bound"].map(|key| plan[key].as_u64().unwrap())
}

#[test]
fn add_keeps_failover_and_names_the_resource() {
    let directory = create_directory(5, json!({}));
    assert_eq!(count_additional_vms(&directory, "--add web"), [7, 7]);
    assert_eq!(count_additional_vms(&directory, "--add web-2 --no-failover"), [11, 11]);
    assert_eq!(count_additional_vms(&directory, "--add cpu=16 --no-failover"), [6, 6]);
    directory
        .run("capacity f.json --report page.html")
        .says(0, &["7 more (proved the most)", "Runs out     memory", "64 for failover, 112 free"]);
    assert!(directory.read("page.html").contains("More VMs that fit"));
}

#[test]
fn copies_keep_the_rules_of_their_vm() {
    let directory = create_directory(2, json!({"rules": [{"kind": "apart", "vms": ["web"]}]}));
    assert_eq!(count_additional_vms(&directory, "--add web --no-failover"), [2, 2]);
}

#[test]
fn clusters_are_planned_separately() {
    let create_hosts = |id: &str, count: usize| json!({"id": id, "count": count, "capacity": {"cpu": 8}, "labels": {"cluster": id}, "power": [1, 2]});
    let create_vm = |id, host| json!({"id": id, "demand": {"cpu": 4}, "host": host});
    let create_rule = |vm, hosts| json!({"kind": "only", "vms": [vm], "hosts": [hosts]});
    let changes = json!({
        "problem": "redistribution",
        "hosts": [create_hosts("a", 2), create_hosts("b", 3)],
        "vms": [create_vm("x", "a-1"), create_vm("y", "b-1")],
        "rules": [create_rule("x", "a"), create_rule("y", "b")],
    });
    let directory = create_directory(0, changes);
    assert_eq!(count_additional_vms(&directory, "--add x"), [1, 1]);
    assert_eq!(count_additional_vms(&directory, "--add cpu=4"), [4, 4]);
    let plan = directory.run("capacity f.json --growth 200% --json").json();
    assert_eq!(plan["clusters"][0]["growth"]["purchase"]["cost"], 1.0);
    assert_eq!(plan["clusters"][1]["growth"]["retirement"]["hosts"], json!([]));
}

#[test]
fn growth_buys_the_cheapest_hosts_and_only_when_needed() {
    let directory = create_directory(6, json!({}));
    let plan_growth = |percent: u32| {
        let command = format!("capacity f.json --growth {percent}% --catalog catalog.json --json");
        directory.run(&command).json()["clusters"][0]["growth"].take()
    };
    let growth = plan_growth(30);
    assert_eq!((&growth["added_vms"], &growth["purchase"]), (&json!(2), &Value::Null));
    assert_eq!(growth["retirement"]["saving"], 1.0);
    assert_eq!(growth["retirement"]["upper_bound"], 1.0);
    assert_eq!(plan_growth(100)["purchase"], Value::Null);
    let purchase = plan_growth(200)["purchase"].take();
    assert_eq!(purchase["cost"], 8.0);
    assert_eq!(purchase["bound"], 8.0);
}

#[test]
fn a_fleet_without_room_for_failover_exits_with_1() {
    create_directory(13, json!({}))
        .run("capacity f.json")
        .says(1, &["too little memory", "16 short"]);
}

#[test]
fn bad_input_is_refused() {
    let directory = create_directory(2, json!({}));
    directory.run("capacity f.json --add wed").says(2, &["did you mean `web`"]);
    directory.run("capacity f.json --add cpus=4").says(2, &["did you mean `cpu`"]);
    directory.run("capacity f.json --add cpu=0").says(2, &["demands nothing"]);
    directory.run("capacity f.json --growth 30").says(2, &["such as 30%"]);
    directory.run("capacity tasks.json").says(2, &["a mapping has no hosts"]);
    directory.edit("catalog.json", "memory", "ram");
    directory.run("capacity f.json --catalog catalog.json").says(2, &["has no `memory`"]);
    directory.edit("catalog.json", "cost", "bandwidth");
    directory.run("capacity f.json --catalog catalog.json").says(2, &["has no `cost`"]);
}

fn is_feasible(fleet: &Fleet) -> bool {
    let problem = Placement::new(fleet).unwrap();
    let is_valid =
        |it: Vec<_>| problem.finish(&it).is_some_and(|it| problem.check(&it).is_feasible());
    assignments(&problem).any(is_valid)
}

#[test]
fn tiny_fleets_equal_brute_force() {
    let mut compared_count = 0;
    for seed in 0..60 {
        let mut fleet = Fleet { min_hosts: 0, ..truncate_vms(tiny_fleet(seed), 2) };
        let request = CapacityRequest { add: Some(fleet.vms[0].id.clone()), ..Default::default() };
        let instance = Instance::Placement(fleet.clone());
        let Ok(plan) = plan_capacity(&instance, &request, &Budget::default().into()) else {
            continue;
        };
        let (count, bound) = (plan.additional_vms.unwrap(), plan.upper_bound.unwrap());
        assert!(count <= bound, "seed {seed}");
        if count > 3 || !plan.is_feasible() {
            continue;
        }
        compared_count += 1;
        for (copies, is_expected) in [(count, true), (count + 1, false)] {
            fleet.vms[0].count = Some(1 + copies as usize);
            assert_eq!(is_feasible(&fleet), is_expected, "seed {seed}, {copies} copies");
        }
    }
    assert!(compared_count >= 10, "only {compared_count} fleets were compared");
}
