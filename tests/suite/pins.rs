//! Pins the objective and a hash of the solution of every solver but `ilp`, under a seed and an
//! evaluation budget. They are the same on every machine, and a refactoring leaves them alone.
//!
//! After a change to a search, `WATTPACK_UPDATE_PINS=1 cargo test pins::` writes them anew.

use std::fmt::Write;

use serde_json::{Value, json};
use wattpack::solvers::Solvable;
use wattpack::{Mapping, Placement, Redistribution, TimedMapping, Workflow};
use xxhash_rust::xxh3::xxh3_64;

use crate::support::command::Desk;

fn list_solvers<P: Solvable>() -> Vec<&'static str> {
    P::solvers().into_iter().map(|entry| entry.name).filter(|&name| name != "ilp").collect()
}

/// Runs each of the `solvers` with each of the `arguments`, and compares with `pins/{name}.tsv`.
fn assert_pins(name: &str, directory: &Desk, solvers: &[&str], arguments: &[&str]) {
    let mut actual = String::new();
    for arguments in arguments {
        for solver in solvers {
            let solution =
                directory.run(&format!("solve {arguments} --solver {solver} --json")).json();
            let keys = ["assignment", "spare", "waves", "failover", "schedule"];
            let hash = xxh3_64(json!(keys.map(|key| &solution[key])).to_string().as_bytes());
            writeln!(actual, "{arguments}\t{solver}\t{}\t{hash:016x}", solution["objective"])
                .unwrap();
        }
    }
    let path = format!("{}/tests/fixtures/pins/{name}.tsv", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("WATTPACK_UPDATE_PINS").is_some() {
        std::fs::write(&path, &actual).unwrap();
    }
    let expected = std::fs::read_to_string(path).unwrap();
    let differences = expected.lines().zip(actual.lines()).filter(|(old, new)| old != new);
    let differences: String = differences.map(|(old, new)| format!("\n- {old}\n+ {new}")).collect();
    assert!(differences.is_empty(), "{differences}");
    assert_eq!(expected.lines().count(), actual.lines().count());
}

/// Writes a generated fleet with a rule of every kind to `file`.
fn write_fleet_with_rules(directory: &Desk, problem: &str, file: &str, survives: bool) {
    let mut fleet = directory.run(&format!("generate {problem} --vms 60 --seed 2")).json();
    let list_ids = |list: &str, range: std::ops::Range<usize>| -> Vec<Value> {
        fleet[list].as_array().unwrap()[range].iter().map(|entry| entry["id"].clone()).collect()
    };
    let rules = json!([
        {"kind": "apart", "vms": list_ids("vms", 0..3)},
        {"kind": "apart", "vms": list_ids("vms", 2..8), "max": 2},
        {"kind": "together", "vms": list_ids("vms", 10..12)},
        {"kind": "only", "vms": list_ids("vms", 14..16), "hosts": list_ids("hosts", 0..3)},
        {"kind": "never", "vms": list_ids("vms", 18..21), "hosts": list_ids("hosts", 1..2)},
    ]);
    for vm in fleet["vms"].as_array_mut().unwrap() {
        vm.as_object_mut().unwrap().remove("package");
    }
    fleet["rules"] = rules;
    fleet["survive_host_loss"] = survives.into();
    directory.write(file, fleet.to_string());
}

#[test]
fn placement_solutions_match_pins() {
    let directory = Desk::new();
    write_fleet_with_rules(&directory, "placement", "ruled.json", false);
    write_fleet_with_rules(&directory, "placement", "surviving.json", true);
    let arguments = [
        "fleet.json --evaluations 1500 --threads 1",
        "day-and-night.json --evaluations 1500 --threads 1",
        "packages.json --evaluations 1500 --threads 2",
        "rules.json --evaluations 1500 --threads 1",
        "ruled.json --evaluations 3000 --threads 2",
        "surviving.json --evaluations 3000 --threads 1",
    ];
    assert_pins("placement", &directory, &list_solvers::<Placement>(), &arguments);
}

#[test]
fn redistribution_solutions_match_pins() {
    let directory = Desk::new();
    write_fleet_with_rules(&directory, "redistribution", "ruled.json", false);
    write_fleet_with_rules(&directory, "redistribution", "surviving.json", true);
    let arguments = [
        "running.json --evaluations 1500 --threads 1",
        "running-100.json --evaluations 1500 --threads 2",
        "running-100.json --max-moves 12 --evaluations 1500 --threads 1",
        "ruled.json --evaluations 3000 --threads 1",
        "surviving.json --evaluations 3000 --threads 2",
    ];
    assert_pins("redistribution", &directory, &list_solvers::<Redistribution>(), &arguments);
}

#[test]
fn decomposed_solutions_match_pins() {
    let directory = Desk::new();
    directory.run("generate redistribution --vms 36000 -o large.json");
    let solvers = ["auto", "ruin-recreate"];
    assert_pins("decomposed", &directory, &solvers, &["large.json --evaluations 60 --threads 2"]);
}

#[test]
fn mapping_solutions_match_pins() {
    let directory = Desk::new();
    directory.run("generate mapping --tasks 80 --vms 6 -o matrix.json");
    let arguments =
        ["tasks.json --evaluations 1500 --threads 1", "matrix.json --evaluations 4000 --threads 2"];
    assert_pins("mapping", &directory, &list_solvers::<Mapping>(), &arguments);
}

#[test]
fn workflow_solutions_match_pins() {
    let directory = Desk::new();
    directory.run("generate workflow --tasks 40 --vms 6 -o graph.json");
    let arguments = [
        "survey.dax --deadline 1.5x --evaluations 1500 --threads 1",
        "graph.json --evaluations 1500 --threads 2",
    ];
    assert_pins("workflow", &directory, &list_solvers::<Workflow>(), &arguments);
}

#[test]
fn timed_mapping_solutions_match_pins() {
    let directory = Desk::new();
    directory.run("generate timed-mapping --tasks 60 -o arrivals.json");
    let arguments = [
        "clusters.json --evaluations 1500 --threads 1",
        "arrivals.json --evaluations 1500 --threads 2",
    ];
    assert_pins("timed_mapping", &directory, &list_solvers::<TimedMapping>(), &arguments);
}
