//! Bad input exits 2 with its place, its cause and a remedy.

use crate::support::command::Desk;

/// Spoils an example in one way, and requires the message to hold each phrase.
#[track_caller]
fn refuses(name: &str, old: &str, new: &str, phrases: &[&str]) {
    let desk = Desk::new();
    desk.edit(name, old, new);
    desk.run(&format!("solve {name}")).says(2, phrases).says(2, &[name, "help: "]);
}

#[test]
fn malformed_json_is_pointed_at() {
    refuses("rules.json", r#""placement","#, r#""placement""#, &[":4:3:", "not valid JSON"]);
    refuses("rules.json", r#""min_hosts": 4"#, r#""min_hosts": 4,"#, &["remove the comma"]);
    refuses("rules.json", r#""format""#, "// mine\n\"format\"", &[":2:3:", "remove the comment"]);
    refuses("rules.json", "0.5", "NaN", &["no NaN"]);
    refuses("rules.json", "\n}", "", &["ends too soon", "cut off"]);
}

#[test]
fn an_unknown_key_or_value_suggests_the_nearest() {
    refuses(
        "rules.json",
        "capacity",
        "capcity",
        &[":5:32:", "did you mean `capacity`?", " ^^^^^^^^^\n"],
    );
    refuses("rules.json", "min_hosts", "minHosts", &[":24:3:", "did you mean `min_hosts`?"]);
    refuses("rules.json", "together", "togther", &["did you mean `together`?"]);
    refuses("rules.json", "placement", "placment", &[":3:14:", "did you mean `placement`?"]);
}

#[test]
fn a_missing_or_repeated_key_is_named() {
    refuses("rules.json", r#""id": "mailer", "#, "", &[":13:", "`id` is missing"]);
    refuses("rules.json", r#""format": 1,"#, "", &["`format` is missing"]);
    refuses("rules.json", r#""problem": "placement","#, "", &["`problem` is missing"]);
    refuses(
        "rules.json",
        r#""cpu": 0.5"#,
        r#""cpu": 0.5, "cpu": 1"#,
        &[":13:", "`cpu` is repeated"],
    );
}

#[test]
fn a_value_of_the_wrong_kind_says_what_to_give() {
    refuses("rules.json", "1.5", r#""1.5G""#, &[":13:55:", "give a number"]);
    refuses("rules.json", r#""count": 4"#, r#""count": 4.5"#, &[":10:28:", "a whole number"]);
    refuses("rules.json", r#""count": 4"#, r#""count": -4"#, &[":10:28:", "0 or more"]);
    refuses(
        "rules.json",
        r#""id": "mailer""#,
        r#""id": ["mailer"]"#,
        &[":13:12:", "unexpected list"],
    );
}

#[test]
fn type_errors_point_at_the_value_and_name_the_expected_type() {
    let id = r#""id": "mailer""#;
    refuses("rules.json", id, r#""id": [ ]"#, &[":13:12:", "unexpected list", "double quotes"]);
    refuses("rules.json", id, r#""id": {}"#, &[":13:12:", "unexpected object"]);
    refuses("rules.json", id, r#""id": null"#, &[":13:12:", "unexpected null"]);
    refuses("rules.json", r#""together""#, "7", &["unexpected integer `7`", "`together`"]);
    refuses("rules.json", r#""hosts": ["#, r#""hosts": [7,"#, &["an object in { }"]);
}

#[test]
fn error_text_in_a_key_does_not_change_the_explanation() {
    refuses("rules.json", "min_hosts", "a`, expected `b", &["unknown key `a`, expected `b`"]);
}

#[test]
fn struct_may_be_a_list_of_its_fields() {
    let desk = Desk::new();
    let workflow = r#"{"format": 1, "problem": "workflow", "objective": "makespan",
        "vms": [{"id": "v", "speed": 1}], "edges": [["a", "b", 0]],
        "tasks": [{"id": "a", "length": 2}, {"id": "b", "length": 3}]}"#;
    desk.write("lists.json", workflow);
    assert_eq!(desk.run("solve lists.json --json").json()["objective"], 5.0);
}

#[test]
fn text_after_the_document_is_refused() {
    refuses("rules.json", "\n}", "\n} {}", &["trailing characters", "nothing after it"]);
}

#[test]
fn a_negative_size_is_pointed_at() {
    refuses("rules.json", "0.5", "-0.5", &[":13:40:", "vms[3].demand.cpu: -0.5 is negative"]);
    refuses("tiny.vbp", "3 6", "3 -6", &[":5:3:", "-6 is negative"]);
    refuses("tiny.vmp", "2 30", "-2 30", &[":8:1:", "-2 is negative"]);
}

#[test]
fn repeated_and_unknown_ids_are_pointed_at() {
    refuses(
        "rules.json",
        r#""id": "queue""#,
        r#""id": "web-2""#,
        &[":12:12:", "`web-2` is repeated"],
    );
    refuses("rules.json", r#"["east"]"#, r#"["eest"]"#, &[":21:51:", "did you mean `east`?"]);
}

#[test]
fn a_missing_label_names_the_host() {
    refuses(
        "rules.json",
        r#", "labels": {"rack": "west"}"#,
        "",
        &[":18:47:", "`west` has no label `rack`"],
    );
}

#[test]
fn a_label_spelt_in_two_ways_is_not_taken_for_two() {
    for slip in ["West", "west ", "west."] {
        let phrase = format!("another has `{slip}`");
        refuses("rules.json", r#""rack": "west""#, &format!(r#""rack": "{slip}""#), &[&phrase]);
    }
    refuses("rules.json", r#""rack": "west""#, r#""rack": """#, &["blank `rack`"]);
}

#[test]
fn uneven_time_slots_are_pointed_at() {
    refuses("day-and-night.json", "[40, 8, 8, 32]", "[40, 8]", &[":10:", "2 time slots", "has 4"]);
}

#[test]
fn a_newer_format_asks_for_an_upgrade_before_anything_else() {
    let desk = Desk::new();
    desk.write("new.json", r#"{"hosts": 3, "problem": {"new": true}, "novelty": 1, "format": 2}"#);
    desk.run("solve new.json").says(2, &["new.json:1:64:", "upgrade wattpack"]);
}

#[test]
fn input_past_a_limit_is_refused() {
    refuses(
        "rules.json",
        r#""count": 4"#,
        r#""count": 4000000000000"#,
        &[":10:28:", "limit of 5000000"],
    );
    refuses("tiny.vbp", "6 3 2", "6 3 99999999999", &[":4:5:", "limit"]);
    refuses("tiny.vmp", "3,1", "3,99999999999", &[":2:3:", "limit"]);
    let desk = Desk::new();
    std::fs::File::create(desk.path("huge.json")).unwrap().set_len((1 << 30) + 1).unwrap();
    desk.run("solve huge.json").says(2, &["limit of 1024 MiB"]);
}

#[test]
fn benchmark_files_must_match_their_counts() {
    refuses("tiny.vbp", "1 1 2", "1", &[":7:2:", "ends where a size should be"]);
    refuses("tiny.vbp", "1 1 2", "1 1 2 5", &[":7:7:", "should end before this"]);
    refuses("tiny.vbp", "4 4", "4 four", &[":6:3:", "`four` is not a number"]);
    refuses("tiny.vmp", "7 14 0", "", &["ends where a VM should be"]);
    refuses("tiny.vmp", "8,16", "8", &[":3:2:", "a CPU capacity"]);
    refuses("tiny.vmp", "16,64", "16,64,128", &[":4:7:", "one capacity for each host count"]);
}

#[test]
fn a_file_that_is_no_instance_gets_its_cause() {
    let desk = Desk::new();
    desk.write("empty.vbp", "\n");
    desk.write("latin.json", b"{\"id\": \"caf\xe9\"}");
    desk.run("solve empty.vbp").says(2, &["is empty"]);
    desk.run("solve latin.json").says(2, &["latin.json:1:12:", "save it as UTF-8"]);
    desk.run("solve absent.json").says(2, &["absent.json: cannot read"]);
    desk.run("solve README.md").says(2, &["no known format"]);
}

#[test]
fn a_long_line_is_shown_as_a_window_with_its_true_column() {
    let desk = Desk::new();
    let text = desk
        .read("generated-1000.json")
        .replace(['\r', '\n'], "")
        .replace(r#""vm-900", "demand""#, r#""vm-900", "demnd""#);
    desk.write("line.json", &text);
    let ran = desk.run("solve line.json");
    ran.says(2, &[&format!("line.json:1:{}:", text.find("demnd").unwrap()), "vm-900"]);
    assert!(ran.err.len() < 500, "{}", ran.err);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let desk = Desk::new();
    desk.edit("rules.json", "labels", r"\u001b[2J\u009b");
    desk.edit("tiny.vbp", "4 4", "4 \u{1b}[2J\u{7}");
    desk.write("named.json", desk.read("fleet.json").replace("memory", r"\u001b[2J"));
    for (name, code) in [("rules.json", 2), ("tiny.vbp", 2), ("named.json", 0)] {
        let ran = desk.run(&format!("solve {name} --solver first-fit"));
        ran.says(code, &["\u{fffd}[2"]);
        assert!((ran.out + &ran.err).chars().all(|c| c == '\n' || !c.is_control()));
    }
}
