//! The host keys `on` and `stays_on`.

use serde_json::{Value, json};

use crate::support::command::Desk;

/// A directory with `fleet.json`: hosts `n1` to `n3` with one VM each, changed by `edit`.
fn create_directory(edit: impl FnOnce(&mut Value)) -> Desk {
    let create_host = |id| json!({"id": id, "capacity": {"cpu": 16}, "power": [100, 260]});
    let create_vm = |id| json!({"id": format!("vm-{id}"), "demand": {"cpu": 2}, "host": id});
    let ids = ["n1", "n2", "n3"];
    let mut fleet = json!({
        "format": 1, "problem": "redistribution",
        "hosts": ids.map(create_host), "vms": ids.map(create_vm),
    });
    edit(&mut fleet);
    let directory = Desk::new();
    directory.write("fleet.json", fleet.to_string());
    directory
}

fn require_quorum(fleet: &mut Value) {
    fleet["min_hosts"] = json!(3);
    fleet["survive_host_loss"] = json!(true);
    fleet["about"] = json!({"min_hosts_reason": "quorum needs 2 of 3 votes after a failure"});
}

#[test]
fn drained_stays_on_host_ends_empty_and_powered() {
    let directory = create_directory(|fleet| {
        require_quorum(fleet);
        fleet["hosts"][0]["stays_on"] = json!(true);
        fleet["hosts"][0]["reason"] = json!("it serves Ceph");
    });
    directory.run("solve fleet.json --drain n1 -o plan.json --csv steps.csv").says(
        0,
        &[
            "optimal",
            "3 before, 3 after",
            "360.0 W after",
            "1 in 1 wave",
            "n1 is emptied and stays on: it serves Ceph",
            "no other host may fail while a drained host reboots",
        ],
    );
    assert!(!directory.read("steps.csv").contains("switch off"));
    directory.run("check fleet.json plan.json").says(0, &["valid"]);

    let mut plan: Value = serde_json::from_str(&directory.read("plan.json")).unwrap();
    plan["failover"]["n2"]["vm-n2"] = json!("n1");
    directory.write("plan.json", plan.to_string());
    directory.run("check fleet.json plan.json").says(1, &["restarts on n1, which is drained"]);
    directory.run("solve fleet.json --drain n1 --max-moves 0").says(1, &["still holds 1 VM"]);
}

#[test]
fn drain_below_min_hosts_reports_the_reason() {
    let expected = "at least 3 hosts must be on (quorum needs 2 of 3 votes after a failure), and \
        the fleet has only 2 after the drain";
    create_directory(require_quorum).run("solve fleet.json --drain n1").says(1, &[expected]);
}

#[test]
fn powered_empty_host_is_switched_off_and_counts_as_saving() {
    let directory = create_directory(|fleet| {
        fleet["vms"].as_array_mut().unwrap().truncate(1);
        fleet["hosts"][1]["on"] = json!(true);
    });
    let output = directory.run("solve fleet.json -o plan.json --csv steps.csv");
    output.says(0, &["2 before, 1 after", "220.0 W before, 120.0 W after", "Switch off   n2"]);
    let plan: Value = serde_json::from_str(&directory.read("plan.json")).unwrap();
    assert_eq!(plan["breakdown"]["saving_watts"].as_f64(), Some(100.0));
    assert!(directory.read("steps.csv").contains("switch off,,,n2"));
}

#[test]
fn always_on_host_that_is_off_is_switched_on() {
    let directory = create_directory(|fleet| {
        fleet["vms"].as_array_mut().unwrap().truncate(1);
        fleet["vms"][0]["movable"] = json!(false);
        fleet["hosts"][1]["on"] = json!(false);
        fleet["hosts"][1]["always_on"] = json!(true);
    });
    let output = directory.run("solve fleet.json --csv steps.csv");
    output.says(0, &["1 before, 2 after", "Switch on    n2"]);
    assert!(directory.read("steps.csv").contains("switch on,,,,n2"));
}

#[test]
fn occupied_host_that_is_off_is_rejected() {
    let directory = create_directory(|fleet| fleet["hosts"][1]["on"] = json!(false));
    let expected = ["hosts[1].on", "host `n2` has `on: false`, but holds a VM"];
    directory.run("solve fleet.json").says(2, &expected);
}
