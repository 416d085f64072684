//! `--objective`, `--horizon` and penalties at the command line.

use crate::support::command::Desk;

const FLEET: &str = r#"{
  "format": 1, "problem": "redistribution",
  "hosts": [{"id": "h", "count": 2, "capacity": {"cpu": 10}, "power": [100, 200]}],
  "vms": [
    {"id": "a", "demand": {"cpu": 4}, "host": "h-1"},
    {"id": "b", "demand": {"cpu": 4}, "host": "h-2"}
  ],
  "rules": []
}"#;

fn create_directory() -> Desk {
    let directory = Desk::new();
    directory.write("two.json", FLEET);
    directory
}

#[test]
fn check_repeats_the_objective_that_a_solution_records() {
    let directory = create_directory();
    directory.run("solve two.json --objective hosts -o plan.json").says(0, &["1 host", "180.0 W"]);
    directory.run("check two.json plan.json").says(0, &["--objective hosts", "1 host"]);
}

#[test]
fn a_missing_key_is_named() {
    let directory = create_directory();
    directory.run("solve two.json --objective cost").says(2, &["has no `cost`"]);
    directory.run("solve fleet.json --objective migrations").says(2, &["present `host`"]);
    directory.run("solve fleet.json --horizon 30d").says(2, &["a horizon does not apply"]);
}

#[test]
fn moves_that_do_not_pay_name_the_horizon() {
    let directory = create_directory();
    directory.run("solve two.json --horizon 5m").says(0, &["saves in 5.0 min (`--horizon`)"]);
    let solution = directory.run("solve two.json --horizon 30d --json").json();
    assert_eq!(solution["breakdown"]["moves"], 1.0);
    assert_eq!(solution["what_if"]["horizon"], 30.0 * 86_400.0);
}

#[test]
fn penalties_are_explained_rule_by_rule() {
    let directory = create_directory();
    let rule = r#"[{"kind": "apart", "vms": ["a", "b"], "penalty": 500, "name": "pair"}]"#;
    directory.edit("two.json", "[]", rule);
    let phrases = ["penalties: 500 Wh", "0 of 1 kept", "500 Wh for 1 violation: pair is broken"];
    directory.run("solve two.json -o plan.json --report plan.html").says(0, &phrases);
    directory.run("check two.json plan.json").says(0, &phrases);
    assert!(directory.read("plan.html").contains("pair is broken"));
    directory.edit("two.json", "500", "5000");
    directory.run("solve two.json").says(0, &["1 of 1 kept", "more in penalties than it saves"]);
    directory.edit("two.json", "5000", "-1");
    directory.run("solve two.json").says(2, &["penalty"]);
}

#[test]
fn replay_ignores_the_objective_and_soft_rules() {
    let directory = create_directory();
    directory.write("loads.csv", "time,a,b\n0,50,50\n300,50,50\n600,50,50\n900,50,50\n");
    let command = "replay loads.csv --fleet two.json --policy redistribute --json";
    let expected = directory.run(command).json()["kwh"].clone();
    assert!(expected.is_number());
    let rule = r#"[{"kind": "apart", "vms": ["a", "b"], "penalty": 1e6}], "objective": "balance""#;
    directory.edit("two.json", "[]", rule);
    let output = directory.run(command);
    assert_eq!(output.json()["kwh"], expected);
    assert!(output.err.contains("ignores the rules that have a `penalty`"), "{}", output.err);
}

#[test]
fn balance_switches_no_host_off() {
    let directory = create_directory();
    directory.edit("two.json", r#""count": 2"#, r#""count": 3, "on": true"#);
    let output = directory.run("solve two.json --objective balance --report plan.html");
    output.says(0, &["at 40.0% of its limit of cpu"]);
    assert!(!output.out.contains("Switch off"), "{}", output.out);
    assert!(!directory.read("plan.html").contains("Hosts to switch off"));
}
