//! Instances, solutions and a run log that release 0.2.0 wrote.

use std::fs;

use serde_json::json;

use crate::support::command::Desk;

const FIXTURE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/release-0.2");

/// The name of each solution, and the arguments of `check` for its instance.
const SOLUTIONS: [(&str, &str); 14] = [
    ("placement", "placement.json"),
    ("rules", "rules.json"),
    ("failover", "failover.json"),
    ("redistribution", "redistribution.json"),
    ("rvtools", "rvtools.json"),
    ("proxmox", "proxmox.json"),
    ("proxmox-drain", "proxmox.json --price 0.25 --carbon 350g"),
    ("table", "table.json"),
    ("mapping", "mapping.json"),
    ("mapping-makespan", "mapping.json"),
    ("workflow", "workflow.json"),
    ("workflow-deadline", "workflow.json"),
    ("survey", "survey.dax --platform platform.json"),
    ("timed-mapping", "timed-mapping.json"),
];

fn copy_fixtures() -> Desk {
    let directory = Desk::new();
    for subdirectory in [".", "solutions"] {
        fs::create_dir_all(directory.path(subdirectory)).unwrap();
        for entry in fs::read_dir(format!("{FIXTURE_DIRECTORY}/{subdirectory}")).unwrap() {
            let entry = entry.unwrap();
            if entry.path().is_file() {
                let target = directory.path(subdirectory).join(entry.file_name());
                fs::copy(entry.path(), target).unwrap();
            }
        }
    }
    // `bench` uses only the runs of its own version.
    let version = format!("\"version\":\"{}\"", env!("CARGO_PKG_VERSION"));
    let log = directory.read("runs.jsonl").replace("\"version\":\"0.2.0\"", &version);
    directory.write("runs.jsonl", log);
    directory
}

fn read_solution(directory: &Desk, name: &str) -> serde_json::Value {
    serde_json::from_str(&directory.read(&format!("solutions/{name}.json"))).unwrap()
}

#[test]
fn check_accepts_each_released_solution_with_the_same_figures() {
    let directory = copy_fixtures();
    assert_eq!(fs::read_dir(directory.path("solutions")).unwrap().count(), SOLUTIONS.len());
    for (name, instance) in SOLUTIONS {
        let expected = read_solution(&directory, name);
        let output = directory.run(&format!("check {instance} solutions/{name}.json --json"));
        let actual = output.says(0, &[]).json();
        assert_eq!(actual["valid"], true, "{name}");
        for key in ["objective", "unit", "what_if", "about"] {
            assert_eq!(actual[key], expected[key], "{name}: {key}");
        }
        // A later release may add keys.
        for (key, value) in expected["breakdown"].as_object().unwrap() {
            assert_eq!(&actual["breakdown"][key], value, "{name}: breakdown.{key}");
        }
    }
}

#[test]
fn check_reads_the_failover_and_waves_of_a_released_solution() {
    let directory = copy_fixtures();
    let solution = read_solution(&directory, "proxmox");
    for (key, replacement) in [("failover", json!({})), ("waves", json!([solution["waves"][0]]))] {
        let mut truncated = solution.clone();
        truncated[key] = replacement;
        directory.write("truncated.json", truncated.to_string());
        directory.run("check proxmox.json truncated.json").says(1, &["not valid"]);
    }
}

#[test]
fn bench_reports_from_a_released_log_without_repeating_a_run() {
    let directory = copy_fixtures();
    let log = directory.read("runs.jsonl");
    let expected_table = directory.read("leaderboard.csv");
    fs::remove_file(directory.path("leaderboard.csv")).unwrap();
    let output = directory.run("bench suite.toml --out .");
    output.says(0, &["32 of 32 runs are logged, 0 of them new"]);
    assert_eq!(directory.read("runs.jsonl"), log);
    // A later release may add rows.
    let table = directory.read("leaderboard.csv");
    let mut rows = table.lines();
    for expected in expected_table.lines() {
        assert!(rows.any(|row| row == expected), "{expected} is missing or out of order");
    }
}

#[test]
fn bench_resumes_a_released_log_with_only_the_missing_run() {
    let directory = copy_fixtures();
    let log = directory.read("runs.jsonl");
    let (_, incomplete_log) = log.split_once('\n').unwrap();
    directory.write("runs.jsonl", incomplete_log);
    let output = directory.run("bench suite.toml --out .");
    output.says(0, &["32 of 32 runs are logged, 1 of them new"]);
    let resumed_log = directory.read("runs.jsonl");
    assert_eq!(resumed_log.strip_prefix(incomplete_log).unwrap().lines().count(), 1);
}
