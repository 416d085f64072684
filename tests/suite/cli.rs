//! The commands, as a user runs them.

use serde_json::{Value, json};

use crate::support::command::Desk;

#[test]
fn every_example_is_solved_and_passes_the_check() {
    let desk = Desk::new();
    let examples = [
        "fleet.json",
        "rules.json",
        "day-and-night.json",
        "packages.json",
        "generated-1000.json",
        "tiny.vbp",
        "tiny.vmp",
    ];
    for name in examples {
        let solved = desk.run(&format!("solve {name} --solver best-fit --json -o out.json"));
        assert_eq!(solved.says(0, &[]).out, desk.read("out.json"));
        let audit = desk.run(&format!("check {name} out.json --json")).says(0, &[]).json();
        assert_eq!(audit["objective"], solved.json()["objective"], "{name}");
        assert_eq!(audit["valid"], true);
    }
}

#[test]
fn the_summary_compares_with_first_fit() {
    let lines = [
        "optimal",
        "3 hosts",
        "Lower bound",
        "0.00%",
        "25.00% over first-fit (4 hosts)",
        "3 of 4",
        "cpu 97%",
    ];
    Desk::new().run("solve tiny.vmp --solver best-fit").says(0, &lines);
}

#[test]
fn the_solution_says_how_to_repeat_the_run() {
    let run = "solve tiny.vbp --solver BEST-FIT --seed 7 --threads 3 --evaluations 50 --json";
    let solution = Desk::new().run(run).json();
    let expected = json!({
        "format": 1, "problem": "placement", "status": "optimal", "objective": 3, "unit": "hosts", "bound": 3,
        "solver": "best-fit", "seed": 7, "threads": 3, "stop": "proved", "version": env!("CARGO_PKG_VERSION"),
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&solution[key], value));
}

#[test]
fn the_parts_of_the_power_add_up_to_the_objective() {
    let solution = Desk::new().run("solve packages.json --solver best-fit --json").json();
    let parts = ["idle_watts", "load_watts", "activity_watts"]
        .map(|key| solution["breakdown"][key].as_f64().unwrap());
    assert!(parts.iter().all(|&watts| watts > 0.0));
    assert!((parts.iter().sum::<f64>() - solution["objective"].as_f64().unwrap()).abs() < 1e-6);
}

#[test]
fn an_impossible_fleet_exits_1_with_a_reason_and_no_assignment() {
    let desk = Desk::new();
    desk.edit("rules.json", r#""memory": 96"#, r#""memory": 9600"#);
    desk.run("solve rules.json --solver first-fit -o out.json").says(1, &["infeasible", "Reason"]);
    let solution: Value = serde_json::from_str(&desk.read("out.json")).unwrap();
    assert!(solution["objective"].is_null() && solution.get("assignment").is_none());
    desk.run("check rules.json out.json").says(1, &["holds no answer"]);
}

#[test]
fn a_failed_attempt_is_not_offered_as_an_answer() {
    let desk = Desk::new();
    desk.write("tight.vmp", "tight\n2\n10\n10\n4\n4 1 0\n4 1 0\n6 1 0\n6 1 0\n");
    let solution =
        desk.run("solve tight.vmp --solver first-fit --json").says(1, &["over its limit"]).json();
    assert_eq!(solution["status"], "unknown");
    assert!(solution.get("assignment").is_none());
}

#[test]
fn check_needs_only_an_assignment_and_finds_each_fault() {
    let desk = Desk::new();
    let check = |solution: Value| {
        desk.write("out.json", solution.to_string());
        desk.run("check tiny.vmp out.json")
    };
    let good = json!({"0": "0", "1": "0", "2": "3", "3": "3", "4": "1", "5": "3"});
    let with = |vm: &str, host: &str| {
        let mut assignment = good.clone();
        assignment[vm] = host.into();
        json!({"assignment": assignment})
    };
    check(json!({"assignment": good, "written_by": "another tool"})).says(0, &["3 hosts"]);
    check(json!({"assignment": good, "spare": ["2"]})).says(0, &["4 hosts"]);
    check(json!({"assignment": good, "objective": 2})).says(1, &["given as 2, but is 3"]);
    check(with("4", "0")).says(1, &["0 is over its limit of cpu: 16 against 8"]);
    check(json!({"assignment": {"0": "0"}})).says(1, &["leaves out 1, 2, 3, 4 and 1 more"]);
    check(with("4", "9")).says(2, &["out.json:1:", "unknown host `9`"]);
    check(with("6", "0")).says(2, &["unknown VM `6`"]);
    check(json!({"assignment": good, "problem": "mapping"})).says(2, &["is a placement"]);
    check(json!({"format": 2})).says(2, &["upgrade"]);
    check(json!({})).says(2, &["`assignment` is missing"]);
}

#[test]
fn output_never_replaces_the_instance_nor_starts_where_it_cannot_end() {
    let desk = Desk::new();
    let before = desk.read("fleet.json");
    desk.run("solve fleet.json -o ./fleet.json").says(2, &["it is the input"]);
    desk.run("solve fleet.json -o nowhere/out.json").says(2, &["directory does not exist"]);
    desk.run("solve fleet.json -o .").says(2, &["is a directory"]);
    desk.run("solve absent.json -o fleet.json").says(2, &["absent.json"]);
    assert_eq!(desk.read("fleet.json"), before);
    let mut names =
        std::fs::read_dir(desk.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    assert!(names.all(|name| !name.to_string_lossy().starts_with('.')), "a draft is left");
}

#[test]
fn bad_usage_exits_2_with_a_remedy() {
    let desk = Desk::new();
    for (flags, remedy) in [
        ("--solver best-fti", "did you mean `best-fit`?"),
        ("--solver best-fit --param depth=3", "no parameter `depth`"),
        ("--param depth", "KEY=VALUE"),
        ("--threads 0", "1..=1024"),
        ("--threads 5000", "1..=1024"),
        ("--time-limit 10", "250ms"),
        ("--target nan", "give a number"),
        ("--format csv", "choose from json"),
    ] {
        desk.run(&format!("solve tiny.vbp {flags}")).says(2, &[remedy]);
    }
    desk.run("generate placement --vms 5000001").says(2, &["limit of 5000000"]);
}

#[test]
fn the_generated_example_is_what_its_command_writes() {
    let desk = Desk::new();
    desk.run("generate placement --vms 1000 --seed 1 -o new.json").says(0, &[]);
    assert!(desk.read("new.json").lines().eq(desk.read("generated-1000.json").lines()));
}

#[test]
fn solvers_and_schemas_are_listed() {
    let desk = Desk::new();
    desk.run("solvers").says(0, &["placement", "first-fit-decreasing"]);
    let instance = desk.run("schema").json();
    assert_eq!(instance["oneOf"][0]["properties"]["problem"]["const"], "placement");
    assert_eq!(instance["$defs"]["Host"]["required"], json!(["id", "capacity"]));
    let (schema, solution) = (
        desk.run("schema solution").json(),
        desk.run("solve tiny.vbp --solver best-fit --json").json(),
    );
    for key in solution.as_object().unwrap().keys() {
        assert!(schema["properties"].get(key).is_some(), "{key}");
    }
}

#[test]
fn every_shell_gets_completions_of_commands_and_options() {
    let desk = Desk::new();
    for shell in ["bash", "zsh", "fish", "PowerShell", "elvish"] {
        desk.run(&format!("completions {shell}")).says(0, &["wattpack", "rvtools", "time-limit"]);
    }
    desk.run("completions tcsh").says(2, &["tcsh", "bash"]);
}
