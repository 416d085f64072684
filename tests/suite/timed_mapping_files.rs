//! Timed mappings through the command line.

use serde_json::json;

use crate::support::command::Desk;

#[test]
fn the_example_is_solved_and_its_answer_passes_the_check() {
    let desk = Desk::new();
    desk.run("solve clusters.json --evaluations 20000 -o out.json").says(0, &["Wh", "Waiting"]);
    desk.run("check clusters.json out.json").says(0, &["valid", "limit of 60 s"]);
}

#[test]
fn a_generated_instance_repeats_and_can_be_solved() {
    let desk = Desk::new();
    let generate = "generate timed-mapping --tasks 30 --other-tasks 5 --vms 2 --steps even";
    desk.run(&format!("{generate} -o made.json")).says(0, &[]);
    assert_eq!(desk.run(generate).out, desk.read("made.json"));
    desk.run("solve made.json --solver eti --param threshold=90").says(0, &["40 on 22 VMs"]);
}

#[test]
fn any_schedule_is_judged_on_its_own_times() {
    let desk = Desk::new();
    let task =
        |id, at| json!({"id": id, "cluster": "a", "arrival": at, "duration": 0.2, "cpu": 60});
    let instance = json!({
        "format": 1, "problem": "timed-mapping", "max_wait": 1,
        "power": {"idle": 3600, "steps": [{"up_to": 100, "watts": 36000}]},
        "clusters": [{"id": "a", "vms": 1}, {"id": "b", "vms": 1}],
        "tasks": [task("x", 0.0), task("y", 0.1)],
    });
    desk.write("two.json", instance.to_string());
    let check = |vm: &str, start: f64, end: f64| {
        let schedule = json!([
            {"task": "x", "vm": vm, "start": start, "end": end},
            {"task": "y", "vm": "a-1", "start": 0.1, "end": 0.3},
        ]);
        let answer = json!({"assignment": {"x": vm, "y": "a-1"}, "schedule": schedule});
        desk.write("answer.json", answer.to_string());
        desk.run("check two.json answer.json --json")
    };
    let objective = check("a-1", 0.3, 0.5).says(0, &[]).json()["objective"].as_f64().unwrap();
    assert!((objective - 5.0).abs() < 1e-9);
    check("a-1", 0.25, 0.45).says(1, &["VM a-1 is loaded to 120% at 0.25 s"]);
    check("a-1", -1.0, -0.8).says(1, &["task x starts at -1 s"]);
    check("a-1", 1.5, 1.7).says(1, &["task x waits for 1.5 s"]);
    check("b-1", 0.0, 0.2).says(1, &["task x has no link to VM b-1"]);
    check("a-1", 0.3, 0.4).says(2, &["takes 0.2 s", "give 0.5"]);
    desk.write("answer.json", r#"{"assignment": {"x": "a-1", "y": "a-1"}}"#);
    desk.run("check two.json answer.json").says(0, &["longest 0.10 s"]);
}

#[test]
fn a_fault_is_named_with_its_place() {
    for (old, new, phrase) in [
        (r#""cpu": 45"#, r#""cpu": 145"#, "not a share of a CPU"),
        (r#""duration": 40"#, r#""duration": 0"#, "not between 0.001"),
        (r#""arrival": 10"#, r#""arrival": 1700000000"#, "from the start of the schedule"),
        (r#""cluster": "edge""#, r#""cluster": "egde""#, "did you mean `edge`?"),
        (r#""vms": 1"#, r#""vms": 0"#, "has no VM"),
        (r#""up_to": 100"#, r#""up_to": 95"#, "stop short of 100%"),
        (r#""up_to": 50"#, r#""up_to": 20"#, "from low to high"),
        (r#""watts": 80"#, r#""watts": 30"#, "less than the 50 W"),
        (r#"["north", "edge"]"#, r#"["south", "north"]"#, "have a link already"),
        (r#"["north", "edge"]"#, r#"["north"]"#, "two different clusters"),
        (r#""bandwidth": 100"#, r#""bandwidth": 0"#, "no bandwidth"),
    ] {
        let desk = Desk::new();
        desk.edit("clusters.json", old, new);
        desk.run("solve clusters.json").says(2, &["clusters.json:", phrase]);
    }
}

#[test]
fn a_limit_on_waiting_that_cannot_be_kept_is_proved_so() {
    let desk = Desk::new();
    desk.edit("clusters.json", r#""count": 8"#, r#""count": 80"#);
    desk.run("solve clusters.json").says(1, &["infeasible", "`max_wait`"]);
}
