//! The stated limits, input past them, and extreme magnitudes.

use serde_json::{Value, json};
use wattpack::formats::Source;
use wattpack::io::table::Sheet;
use wattpack::problems::limits::*;
use wattpack::simulation::replay::Datacentre;
use wattpack::simulation::replay::Traces;
use wattpack::simulation::{events, petri};

use crate::support::command::Desk;

#[test]
fn the_table_in_the_docs_has_the_limits_of_the_code() {
    let rows = [
        ("Size in GiB", (Source::MAX_BYTES >> 30) as usize),
        ("Tasks or VMs to place", ITEMS),
        ("Hosts or VMs to place them on", BINS),
        ("Bytes of an id", ID_BYTES),
        ("Any quantity", MAGNITUDE as usize),
        ("kinds of activity", RESOURCES),
        ("Time slots", SLOTS),
        ("times hosts", CELLS),
        ("times VMs after counts", PAIRS),
        ("power curve", CURVE_POINTS),
        ("package path", PATH_DEPTH),
        ("all rules", RULE_ENTRIES),
        ("`--drain`", CELLS),
        ("`vbp`", SIZES),
        ("Distinct tasks", TIMES),
        ("Tasks times VMs", PAIRS),
        ("Edges", EDGES),
        ("Frequency levels", LEVELS),
        ("Clusters", CLUSTERS),
        ("Power steps", STEPS),
        ("an arrival", SECONDS as usize),
        ("Filled cells", Sheet::MAX_CELLS),
        ("unpacks", (UNPACKED_BYTES >> 30) as usize),
        ("Threads", THREADS),
        ("Runs", RUNS),
        ("a log", (LOG_BYTES >> 30) as usize),
        ("Traces", Traces::MAX_VMS),
        ("| Hosts |", Datacentre::MAX_HOSTS),
        ("Samples", Traces::MAX_SAMPLES),
        ("load-balancing", ITEMS),
        ("States", petri::MAX_STATES),
        ("Replications", events::MAX_REPLICATIONS),
    ];
    let (_, table) = include_str!("../../docs/formats.md").split_once("## Limits").unwrap();
    for (phrase, limit) in rows {
        let row = table.lines().find(|row| row.contains(phrase)).expect(phrase);
        let stated = row.rsplit('|').nth(1).unwrap().trim().replace(',', "");
        assert_eq!(stated.parse(), Ok(limit as f64), "{row}");
    }
}

/// Requires `arguments` to refuse a file, with too little memory to expand what it claims.
#[track_caller]
fn refused(name: &str, content: impl ToString, arguments: &str, phrase: &str) {
    let desk = Desk::new();
    desk.write(name, content.to_string());
    desk.run_limited("-v 200000", &arguments.replace("{}", name)).says(2, &[phrase]);
}

fn instance(problem: &str, mut body: Value) -> Value {
    (body["format"], body["problem"]) = (1.into(), problem.into());
    body
}

#[test]
fn counts_and_their_products_are_refused_before_the_copies_are_made() {
    let fleet = |hosts: usize, vms: usize, slots: usize| {
        let hosts = json!([{"id": "h", "count": hosts, "capacity": {"cpu": 1}}]);
        let vms = json!([{"id": "v", "count": vms, "demand": {"cpu": vec![1; slots]}}]);
        instance("placement", json!({"hosts": hosts, "vms": vms}))
    };
    refused("a.json", fleet(BINS, ITEMS + 1, 1), "solve {}", "5000001 VMs");
    refused("a.json", fleet(BINS, ITEMS, 100), "solve {}", "cells (hosts times");
    refused("a.json", fleet(1, ITEMS, SLOTS), "solve {}", "cells (vms times");
    let vms = json!([{"id": "v", "count": BINS, "speed": 1}]);
    let tasks = json!([{"id": "t", "count": ITEMS, "length": 1}]);
    for problem in ["mapping", "workflow"] {
        let body = json!({"objective": "makespan", "vms": vms, "tasks": tasks});
        refused("a.json", instance(problem, body), "solve {}", "pairs (tasks times VMs)");
    }
    let host = json!({"id": "h", "count": 200_000, "capacity": {}, "power": vec![1; CURVE_POINTS]});
    let running = instance("redistribution", json!({"hosts": [host], "vms": []}));
    refused("a.json", running, "solve {} --drain h-1", "values in the copies");
}

#[test]
fn a_header_that_only_claims_a_size_takes_no_memory() {
    refused("a.vbp", "2\n9 9\n5000000\n1 1 1", "solve {}", "ends where a size");
    refused("a.vmp", "a\n5000000\n9\n9\n5000000\n1 1 1", "solve {}", "ends where a VM");
    refused("a.etc", "5000000 10\n1 2 3", "solve {}", "ends where a time");
    refused("a.etc", "5000000 11\n1 2 3", "solve {}", "limit of 10");
}

#[test]
fn a_suite_is_refused_before_its_instances_are_drawn() {
    let seeds = format!("{:?}", Vec::from_iter(1..=2000));
    let suite = format!(
        "evaluations = 1\nseeds = {seeds}\nsolvers = [{{ solver = 'auto' }}]
        sets = [{{ name = 'a', generate = {{ problem = 'placement', sizes = {seeds} }} }}]"
    );
    refused("a.toml", suite, "bench {} --out out", "4000000 runs");
}

#[test]
fn deep_nesting_does_not_exhaust_the_stack() {
    let deep = |open: &str, close: &str| open.repeat(100_000) + &close.repeat(100_000);
    refused("a.json", format!("{{\"problem\": {}}}", deep("[", "]")), "solve {}", "recursion");
    refused("a.toml", format!("a = {}", deep("[", "]")), "bench {} --out out", "recursion");
    refused("a.dax", format!("<adag>{}</adag>", deep("<a>", "</a>")), "solve {}", "no workflow");
}

/// Scales every number under `key`.
fn scale(value: &mut Value, key: &str, factor: f64, is_under: bool) {
    match value {
        Value::Array(list) => list.iter_mut().for_each(|it| scale(it, key, factor, is_under)),
        Value::Object(object) => {
            object.iter_mut().for_each(|(name, it)| scale(it, key, factor, is_under || name == key))
        }
        Value::Number(number) if is_under => *value = (number.as_f64().unwrap() * factor).into(),
        _ => {}
    }
}

#[test]
fn extreme_magnitudes_give_a_checked_answer_or_a_reason_in_short_numbers() {
    let desk = Desk::new();
    for (name, keys) in [
        ("rules.json", ["capacity", "demand", "power"]),
        ("running.json", ["capacity", "demand", "power"]),
        ("tasks.json", ["length", "deadline", "power"]),
        ("pipeline.json", ["length", "deadline", "data"]),
        ("clusters.json", ["idle", "max_wait", "data"]),
    ] {
        for (key, factor) in
            keys.into_iter().flat_map(|key| [0.0, 1e-322, 1e-300, 1e14].map(|f| (key, f)))
        {
            let mut instance = serde_json::from_str(&desk.read(name)).unwrap();
            scale(&mut instance, key, factor, false);
            desk.write("a.json", instance.to_string());
            let ran = desk.run("solve a.json --evaluations 30 --threads 1 -o out.json");
            let text = format!("{name} {key} {factor:e}: {}{}", ran.out, ran.err);
            let is_odd = |word: &str| word.len() > 24 || ["NaN", "inf"].contains(&word);
            assert!(
                ran.code <= 2 && !text.split(|c: char| !c.is_alphanumeric()).any(is_odd),
                "{text}"
            );
            if ran.code == 0 {
                desk.run("check a.json out.json").says(0, &[]);
            }
        }
    }
}
