//! `front`, against brute force and through the command line.

use serde_json::{Value, json};
use wattpack::formats::{Format, FrontOptions, Instance, Source, compute_front};
use wattpack::{Budget, Cancel, Settings};

use crate::support::command::Desk;

const TIMES: [[f64; 3]; 6] =
    [[4., 9., 14.], [3., 5., 11.], [6., 10., 13.], [2., 7., 8.], [5., 6., 12.], [7., 8., 15.]];
const POWER: [[f64; 2]; 3] = [[30., 400.], [10., 120.], [2., 30.]];

fn create_mapping() -> Value {
    let vms = (0..).zip(POWER).map(|(id, power)| json!({"id": format!("v{id}"), "power": power}));
    let tasks = (0..).zip(TIMES).map(|(id, times)| json!({"id": format!("t{id}"), "times": times}));
    json!({
        "format": 1, "problem": "mapping", "objective": "makespan",
        "vms": vms.collect::<Vec<_>>(), "tasks": tasks.collect::<Vec<_>>(),
    })
}

fn enumerate_mapping_front() -> Vec<[f64; 2]> {
    let mut points = Vec::new();
    for code in 0..3usize.pow(6) {
        let mut loads = [0.0; 3];
        for (task, times) in (0..).zip(TIMES) {
            let vm = code / 3usize.pow(task) % 3;
            loads[vm] += times[vm];
        }
        let makespan = loads.into_iter().fold(0.0, f64::max);
        let used = loads.iter().zip(POWER).filter(|(load, _)| **load > 0.0);
        let joules: f64 =
            used.map(|(load, [idle, busy])| busy * load + idle * (makespan - load)).sum();
        points.push([makespan, joules / 3600.0]);
    }
    points.sort_by(|a, b| a.partial_cmp(b).unwrap());
    points.dedup_by(|next, kept| next[1] >= kept[1]);
    points
}

fn read_instance(document: &Value) -> Instance {
    Instance::read(&Source::new("instance.json", document.to_string()), Format::Json).unwrap()
}

#[test]
fn tiny_mapping_front_equals_brute_force() {
    let expected = enumerate_mapping_front();
    let options = FrontOptions { point_count: 40, ..FrontOptions::default() };
    let settings = Budget::evaluations(2_000_000).into();
    let front = compute_front(&read_instance(&create_mapping()), &options, &settings).unwrap();
    assert!(expected.len() > 5);
    assert_eq!(front.coordinates.len(), expected.len(), "{:?} {expected:?}", front.coordinates);
    for ((actual, expected), point) in front.coordinates.iter().zip(&expected).zip(&front.points) {
        assert!(actual[0] == expected[0] && (actual[1] - expected[1]).abs() < 1e-9);
        assert!(point.bound.unwrap() <= expected[1] + 1e-9);
    }
}

#[test]
fn solvers_share_the_reference_and_stay_within_the_hypervolume_bound() {
    let instance = read_instance(&create_mapping());
    let [exact, weak] = [("auto", 40), ("first-fit", 3)].map(|(solver, point_count)| {
        let options =
            FrontOptions { solver: solver.into(), point_count, ..FrontOptions::default() };
        compute_front(&instance, &options, &Budget::evaluations(2_000_000).into()).unwrap()
    });
    assert_eq!(exact.reference, weak.reference);
    assert!(weak.hypervolume < exact.hypervolume && exact.hypervolume <= weak.hypervolume_bound);
}

#[test]
fn fleet_front_starts_at_the_fewest_moves_that_are_valid() {
    let hosts = ["a", "b", "c", "d"].map(
        |id| json!({"id": id, "capacity": {"cpu": 16}, "power": [100, 100], "drain": id == "d"}),
    );
    let vms = [("a", 4), ("b", 3), ("c", 1), ("d", 2)].map(
        |(host, count)| json!({"id": host, "count": count, "demand": {"cpu": 1}, "host": host}),
    );
    let instance = json!({"format": 1, "problem": "redistribution", "hosts": hosts, "vms": vms});
    let settings = Budget::evaluations(500_000).into();
    let front =
        compute_front(&read_instance(&instance), &FrontOptions::default(), &settings).unwrap();
    assert_eq!(front.coordinates, [[2.0, 7240.0], [3.0, 4860.0], [6.0, 2520.0]]);
    assert_eq!(front.knee, Some(1));
}

#[test]
fn cancelled_sweep_returns_the_unchanged_fleet() {
    let instance =
        Instance::Redistribution(wattpack::problems::redistribution::generate(60, 1).unwrap());
    let cancel = Cancel::default();
    cancel.cancel();
    let settings = Settings { cancel, ..Settings::default() };
    let front = compute_front(&instance, &FrontOptions::default(), &settings).unwrap();
    assert!(front.interrupted && front.points.len() == 1, "{:?}", front.coordinates);
}

#[test]
fn every_point_passes_check_against_the_unchanged_instance() {
    let directory = Desk::new();
    directory.write("mapping.json", create_mapping().to_string());
    for name in ["running.json", "mapping.json", "pipeline.json"] {
        let options =
            "--points 4 --evaluations 6000 --threads 1 --json --csv f.csv --report f.html";
        let front = directory.run(&format!("front {name} {options}")).says(0, &[]).json();
        let points = front["points"].as_array().unwrap();
        assert!((2..=4).contains(&points.len()), "{name}: {}", front["coordinates"]);
        let hypervolume = front["hypervolume"].as_f64().unwrap();
        assert!(0.0 < hypervolume && hypervolume < 1.0);
        for point in points {
            directory.write("point.json", point.to_string());
            directory.run(&format!("check {name} point.json")).says(0, &["valid"]);
        }
        assert_eq!(directory.read("f.csv").lines().count(), points.len() + 1);
        assert_eq!(directory.read("f.html").contains(">Knee</text>"), !front["knee"].is_null());
    }
}

#[test]
fn unsuitable_requests_are_refused() {
    let directory = Desk::new();
    directory.run("front fleet.json").says(2, &["a placement has no limit"]);
    directory.run("front tiny.etc --format etc").says(2, &["has no `power`"]);
    directory.run("front running.json --points 1").says(2, &["--points"]);
    directory.run("front running.json --reference 0,5").says(2, &["reference point"]);
    directory.run("front running.json --solver nonexistent").says(2, &["nonexistent"]);
    directory.write("mapping.json", create_mapping().to_string());
    directory.run("front mapping.json --deadline 1s").says(1, &["no feasible answer", "deadline"]);
}

#[test]
fn suite_ranks_solvers_by_hypervolume() {
    let directory = Desk::new();
    directory.write("mapping.json", create_mapping().to_string());
    let suite = "evaluations = 20000\n[[sets]]\nname = 'fronts'\nfiles = ['mapping.json']\nfront = 6\n\
        [[solvers]]\nsolver = 'auto'\n[[solvers]]\nsolver = 'first-fit'\n";
    directory.write("suite.toml", suite);
    assert_eq!(directory.run("bench suite.toml --out out").code, 0);
    let log = directory.read("out/runs.jsonl");
    let runs: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let objectives = [0, 1].map(|index| runs[index]["objective"].as_f64().unwrap());
    assert!(objectives[0] < objectives[1], "{log}");
    assert!(
        (objectives[0] + runs[0]["breakdown"]["hypervolume"].as_f64().unwrap() - 1.0).abs() < 1e-12
    );
    assert!(directory.read("out/leaderboard.md").contains("hypervolume"));
    directory.edit("suite.toml", "front = 6", "front = 1");
    directory.run("bench suite.toml --out out").says(2, &["suite.toml:5", "number of points"]);
}
