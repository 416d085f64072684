//! `apply`, through the command line.

use serde_json::{Value, json};

use crate::support::command::Desk;

fn create_fleet() -> Value {
    json!({
        "$schema": "instance.schema.json", "format": 1, "problem": "redistribution", "horizon": 7200.0,
        "hosts": [{"id": "h", "count": 3, "capacity": {"cpu": 8.0}, "power": [90.0, 200.0]}],
        "vms": [
            {"id": "web", "count": 2, "demand": {"cpu": 1.0}, "host": "h-1"},
            {"id": "new", "name": "New VM", "count": 2, "demand": {"cpu": [1.0, 2.0]}, "container": true},
        ],
        "rules": [{"kind": "only", "vms": ["web", "new"], "hosts": ["h"]}],
        "about": {"hypervisor": "proxmox", "unchecked": ["disks"]},
    })
}

fn create_directory() -> Desk {
    let directory = Desk::new();
    let plan = json!({
        "assignment": {"web-1": "h-1", "web-2": "h-2", "new-1": "h-2", "new-2": "h-2"},
        "spare": ["h-3"], "waves": [[{"vm": "web-2", "from": "h-1", "to": "h-2"}]],
        "what_if": {"max_moves": 1},
    });
    directory.write("f.json", create_fleet().to_string());
    directory.write("p.json", plan.to_string());
    directory
}

#[test]
fn only_locations_and_power_states_change() {
    let directory = create_directory();
    directory.run("apply f.json p.json -o g.json --report g.html").says(0, &["4 VMs", "3 of 3"]);
    let mut expected = create_fleet();
    let hosts = (1..=3).map(|index| {
        json!({"id": format!("h-{index}"), "capacity": {"cpu": 8.0}, "power": [90.0, 200.0]})
    });
    expected["hosts"] = hosts.collect();
    expected["hosts"][2]["on"] = json!(true);
    expected["vms"][1]["host"] = json!("h-2");
    let [first, second] = [1, 2].map(|index| {
        json!({"id": format!("web-{index}"), "demand": {"cpu": 1.0}, "host": format!("h-{index}")})
    });
    expected["vms"] = json!([first, second, expected["vms"][1]]);
    expected["rules"] =
        json!([{"kind": "only", "vms": ["web-1", "web-2", "new"], "hosts": ["h-1", "h-2", "h-3"]}]);
    let parse = |text: &str| serde_json::from_str::<Value>(&text.replace(".0", "")).unwrap();
    assert_eq!(parse(&directory.read("g.json")), parse(&expected.to_string()));
    assert!(directory.read("g.html").contains("h-3"));
}

#[test]
fn invalid_solution_is_not_applied() {
    let directory = create_directory();
    directory.edit("p.json", "\"max_moves\":1", "\"max_moves\":0");
    let output = directory.run("apply f.json p.json -o g.json");
    assert!(output.code == 1 && output.out.contains("--max-moves 0"), "{output:?}");
    assert!(!directory.path("g.json").exists());
    directory.run("apply f.json p.json -o f.json").says(2, &["it is the input"]);
    directory.run("apply tasks.json p.json").says(2, &["has no fleet"]);
}

#[test]
fn applied_fleet_is_valid_without_moves() {
    let directory = Desk::new();
    for name in ["running.json", "rules.json", "tiny.vbp"] {
        directory.run(&format!("solve {name} --evaluations 2000 -o p.json")).says(0, &[]);
        directory.run(&format!("apply {name} p.json -o next.json")).says(0, &[]);
        let solution = directory.run("solve next.json --max-moves 0 --evaluations 500 --json");
        let previous: Value = serde_json::from_str(&directory.read("p.json")).unwrap();
        assert_eq!(solution.says(0, &[]).json()["assignment"], previous["assignment"]);
    }
}
