//! Queueing models, through the command.

use serde_json::{Value, json};

use crate::support::command::Desk;

const CASE: &str = include_str!("../../instances/queue/case-study.json");
const PAIR: &str = include_str!("../../instances/queue/case-study-2.json");
const MMCK: &str = include_str!("../../instances/queue/mmck.json");
const POOL: &str = include_str!("../../instances/queue/load-balancing.json");

fn desk(model: &str) -> Desk {
    let desk = Desk::new();
    desk.write("model.json", model);
    desk
}

fn study(model: &str, options: &str) -> Value {
    desk(model).run(&format!("queue model.json --json {options}")).says(0, &[]).json()
}

fn with(model: &str, changes: Value) -> String {
    let mut model: Value = serde_json::from_str(model).unwrap();
    model.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    model.to_string()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, share: f64) {
    assert!((number(found) - expected).abs() <= share * expected, "{found} is not {expected}");
}

#[test]
fn equal_modes_without_failures_give_the_closed_form_of_mmck() {
    for (arrivals, room, migration) in [(10.0, 8, "off"), (30.0, 50, "eavmm"), (5.0, 0, "off")] {
        let weight = |n: usize| (1..=n).map(|k| arrivals / (3 * k.min(4)) as f64).product::<f64>();
        let sum = |f: &dyn Fn(usize) -> usize| {
            (0..=4 + room).map(|n| weight(n) * f(n) as f64).sum::<f64>()
        };
        let mean = |f: &dyn Fn(usize) -> usize| sum(f) / sum(&|_| 1);
        let busy = mean(&|n| n.min(4));
        let changes =
            json!({"arrival_rate": arrivals, "queue_capacity": room, "migration": migration});
        let found = study(&with(MMCK, changes), "");
        assert_near(&found["queue_length"], mean(&|n| n.saturating_sub(4)), 1e-9);
        assert_near(&found["throughput"], 3.0 * busy, 1e-9);
        assert_near(&found["utilisation"], busy / 4.0, 1e-9);
        assert_near(&found["power"], 400.0 * (0.7 + 0.3 * busy / 4.0), 1e-9);
        assert_near(&found["rejections"], arrivals - 3.0 * busy, 1e-9);
    }
}

#[test]
fn one_slot_fills_over_time_as_its_closed_form_says() {
    let servers = json!([{"id": "one", "slots": 1, "normal": {"rate": 3, "power": 1}}]);
    let model = with(MMCK, json!({"queue_capacity": 0, "servers": servers}));
    let course = &study(&model, "--until 0.5")["over_time"];
    for (at, time) in course["time"].as_array().unwrap().iter().enumerate() {
        let busy = 10.0 / 13.0 * (1.0 - libm::exp(-13.0 * number(time)));
        assert_near(&course["utilisation"][at], busy, 1e-8);
    }
}

#[test]
fn both_methods_agree_on_the_case_study() {
    let (exact, simulated) = (study(CASE, ""), study(CASE, "--method simulate"));
    for key in
        ["queue_length", "throughput", "utilisation", "power", "leisure_probability", "rejections"]
    {
        assert_near(&simulated[key], number(&exact[key]), 0.03);
        assert!(number(&simulated["intervals"][key][0]) < number(&simulated[key]));
    }
    assert_near(&simulated["over_time"]["power"][5], number(&exact["over_time"]["power"][5]), 0.03);
}

#[test]
fn every_request_is_done_or_rejected_and_repairs_match_failures() {
    let found = study(PAIR, "");
    assert_near(&found["rejections"], 20.0 - number(&found["throughput"]), 1e-7);
    assert_near(&found["broken"], number(&found["throughput"]) * 0.2 / 0.8 / 0.1, 1e-7);
}

#[test]
fn eavmm_saves_power_unless_a_migration_costs_more_than_it_saves() {
    let model = |joules| {
        with(PAIR, json!({"failure": null, "arrival_rate": 5, "migration_joules": joules}))
    };
    let (off, free) = (study(&model(0.0), "--migration off"), study(&model(0.0), ""));
    assert!(number(&free["power"]) < number(&off["power"]));
    let charged = number(&free["power"]) + 0.01 * number(&free["migrations"]);
    assert!(charged > number(&free["power"]));
    assert_near(&study(&model(0.01), "")["power"], charged, 1e-9);
    assert_near(&study(&model(1.0), "")["power"], number(&off["power"]), 1e-9);
}

#[test]
fn one_vm_with_fixed_times_waits_as_md1_does() {
    let changes = json!({
        "arrival_rate": 2, "tasks": {"count": 10_000, "seconds": 0.5},
        "vms": [{"id": "one", "speed": 2, "price": 4, "power": [10, 30]}],
    });
    let found = study(&with(POOL, changes), "");
    for (key, mean) in [
        ("queue_length", 0.25),
        ("response_time", 0.375),
        ("utilisation", 0.5),
        ("power", 20.0),
        ("cost", 1e4),
    ] {
        assert_near(&found[key], mean, 0.03);
    }
}

#[test]
fn each_dispatch_follows_its_rule_among_the_vms_that_qualify() {
    let vm = |id, speed, price, cpu| json!({"id": id, "speed": speed, "price": price, "capacity": {"cpu": cpu}});
    let changes = json!({
        "tasks": {"count": 400, "seconds": 0.5, "needs": {"cpu": [1, 2]}},
        "vms": [vm("unfit", 9, 0, 0), vm("cheap", 1, 1, 2), vm("fast", 3, 9, 2)],
    });
    let tasks = |dispatch| {
        let found = study(&with(POOL, changes.clone()), &format!("--dispatch {dispatch}"));
        [0, 1, 2].map(|vm| number(&found["machines"][vm]["tasks"]))
    };
    assert_eq!(tasks("round-robin"), [0.0, 200.0, 200.0]);
    assert_eq!(tasks("cost-optimal"), [0.0, 400.0, 0.0]);
    let [unfit, cheap, fast] = tasks("average-probability");
    assert!(unfit == 0.0 && fast > 1.5 * cheap);
}

#[test]
fn tasks_that_no_vm_can_run_are_counted() {
    let tasks = json!({"count": 9, "seconds": 1, "needs": {"cpu": [5, 6]}});
    let found = study(&with(POOL, json!({"tasks": tasks})), "");
    assert_eq!(
        ["unserved", "throughput", "response_time"].map(|key| number(&found[key])),
        [9.0, 0.0, 0.0]
    );
}

#[test]
fn a_seed_repeats_its_findings() {
    assert_eq!(study(POOL, "--seed 7"), study(POOL, "--seed 7"));
    assert_ne!(study(POOL, "--seed 7")["makespan"], study(POOL, "--seed 8")["makespan"]);
}

#[test]
fn bad_models_and_options_are_told_what_to_change() {
    let cases: [(&str, &str, &str, &str, &[&str]); 9] = [
        (CASE, "\"slots\": 3", "\"slots\": 0", "", &["model.json:5:", "servers[0].slots"]),
        (CASE, "0.2", "20", "", &["failure.probability", "0.2 for 20%"]),
        (CASE, "threshold", "treshold", "", &["did you mean `threshold`?"]),
        (CASE, "\"count\": 2", "\"count\": 30", "", &["states", "--method simulate"]),
        (CASE, "", "", "--dispatch round-robin", &["--dispatch does not apply"]),
        (CASE, "", "", "--method simulate --replications 1", &["replications"]),
        (POOL, "", "", "--method exact", &["--method simulate"]),
        (POOL, "\"cpu\"", "\"cpus\"", "", &["tasks.needs.cpus", "did you mean `cpu`?"]),
        (POOL, "[1, 2]", "[2, 1]", "", &["the least first"]),
    ];
    for (model, old, new, options, phrases) in cases {
        let desk = desk(&model.replacen(old, new, 1));
        desk.run(&format!("queue model.json {options}")).says(2, phrases);
    }
    desk(CASE).run("solve model.json").says(2, &["wattpack queue"]);
    desk(CASE).run("queue fleet.json").says(2, &["wattpack solve"]);
}

#[test]
fn the_report_keeps_names_as_text() {
    let desk = desk(&MMCK.replace("\"server\"", "\"<b>\""));
    desk.run("queue model.json --report page.html").says(0, &["Queue length", "17 states"]);
    let page = desk.read("page.html");
    assert!(page.contains("&lt;b&gt;-2") && !page.contains("<b>") && page.contains("Over time"));
    desk.run("schema queue").says(0, &["queue_capacity", "average-probability"]);
}

#[test]
fn a_stiff_model_keeps_its_exact_steady_state_and_simulates_its_course() {
    let servers = json!([{"id": "one", "slots": 1, "normal": {"rate": 10, "power": 1}}]);
    let failure = json!({"probability": 0.2, "repair_rate": 1, "resubmission_rate": 1e9});
    let found = study(&with(MMCK, json!({"servers": servers, "failure": failure})), "");
    assert!(
        found["states"].is_u64() && found["warnings"][0].as_str().unwrap().contains("simulated")
    );
    assert_near(&found["broken"], number(&found["throughput"]) * 0.2 / 0.8, 1e-7);
    assert_near(&found["over_time"]["broken"][50], number(&found["broken"]), 0.03);
}

#[test]
fn options_of_a_simulation_are_pointed_out_under_the_exact_method() {
    let ran = desk(MMCK).run("queue model.json --horizon 5 --replications 3");
    assert!(ran.code == 0 && ran.err.contains("--horizon") && ran.err.contains("--replications"));
}
