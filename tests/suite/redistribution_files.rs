//! Running fleets and their plans, through the command line.

use serde_json::json;

use crate::support::command::Desk;

#[test]
fn a_plan_is_summarised_written_and_passes_its_check() {
    let desk = Desk::new();
    let ran = desk.run("solve running.json --evaluations 20000 -o plan.json");
    ran.says(0, &["over leaving the fleet alone", "Wave 1", "`movable: false` on licences"]);
    assert!(!ran.out.contains("first-fit"), "{}", ran.out);
    desk.run("check running.json plan.json").says(0, &["valid", "migration"]);
}

#[test]
fn each_fault_of_an_outside_plan_is_named() {
    let desk = Desk::new();
    let plan = desk.run("solve running.json --evaluations 20000 --json").json();
    let hop = |vm, from, to| json!({"vm": vm, "from": from, "to": to});
    let web = ["web-1", "web-2", "web-3"].map(|vm| hop(vm, "old-1", "new-2"));
    for (wave, code, phrase) in [
        (json!([]), 1, "the waves leave mail on faulty"),
        (json!([hop("web-1", "old-1", "faulty")]), 1, "web-1 cannot move to faulty: it is drained"),
        (json!([hop("db-a", "old-2", "new-1")]), 1, "rule 1 (apart: db-a, db-b) forbids it"),
        (json!([hop("licences", "old-4", "new-1")]), 1, "`movable: false` on licences forbids"),
        (json!([hop("search", "old-1", "new-1")]), 1, "wave 1: search is not on old-1"),
        (json!([web[0], web[0]]), 1, "web-1 moves twice"),
        (json!(web), 1, "old-1 has more moves than per_host"),
        (json!([hop("mial", "faulty", "new-1")]), 2, "did you mean `mail`?"),
    ] {
        desk.write(
            "plan.json",
            json!({"assignment": plan["assignment"], "waves": [wave]}).to_string(),
        );
        desk.run("check running.json plan.json").says(code, &[phrase]);
    }
}

#[test]
fn a_fleet_that_cannot_be_mended_exits_1_with_its_best_plan() {
    let desk = Desk::new();
    desk.edit("running.json", r#""max_moves": 10"#, r#""max_moves": 0"#);
    let ran = desk.run("solve running.json --json");
    let solution = ran.says(1, &["faulty is drained, but stays on", "`--max-moves 0`"]).json();
    assert_eq!(
        (&solution["waves"], &solution["assignment"]["mail"]),
        (&json!([]), &json!("faulty"))
    );
}

#[test]
fn bad_terms_of_moving_are_refused_with_their_place() {
    for (old, new, phrase) in [
        (r#""max_moves": 10"#, r#""per_host": 0"#, "give more than 0"),
        (r#""max_moves": 10"#, r#""max_move": 10"#, "did you mean `max_moves`?"),
        (r#""bandwidth": 25"#, r#""bandwidth": -1"#, "negative"),
        (r#""host": "old-1""#, r#""host": "old-9""#, "unknown host `old-9`"),
    ] {
        let desk = Desk::new();
        desk.edit("running.json", old, new);
        desk.run("solve running.json").says(2, &["running.json:", phrase]);
    }
}
