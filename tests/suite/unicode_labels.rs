//! Labels, cluster paths and packages in different Unicode forms.

use serde_json::{Value, json};

use crate::support::command::{Desk, Ran};

const CASE: &str = include_str!("../fixtures/cases/fleets/unicode-labels/fleet.json");
const COMPOSED: &str = "Z\u{fc}rich";
const DECOMPOSED: &str = "Zu\u{308}rich";

fn solve_case(edit: impl FnOnce(&mut Value)) -> Ran {
    let mut fleet = serde_json::from_str(CASE).unwrap();
    edit(&mut fleet);
    let directory = Desk::new();
    directory.write("case.json", fleet.to_string());
    directory.run("solve case.json --json --threads 1 --evaluations 2000")
}

#[test]
fn case_unicode_labels_has_one_site() {
    assert_eq!(solve_case(|_| ()).json()["objective"], 268.75);
}

#[test]
fn label_keys_match_in_any_form() {
    let output = solve_case(|fleet| {
        for host in fleet["hosts"].as_array_mut().unwrap() {
            host["labels"] = json!({COMPOSED: host["labels"]["site"]});
        }
        fleet["rules"][0]["level"] = json!(DECOMPOSED);
    });
    assert_eq!(output.json()["objective"], 268.75);
}

#[test]
fn packages_and_cluster_paths_match_in_any_form() {
    let output = solve_case(|fleet| {
        // The VMs need two hosts, and only the package keeps them off the cheap host `c`.
        for (index, cluster) in [COMPOSED, DECOMPOSED, "Bern"].into_iter().enumerate() {
            fleet["hosts"][index]["cluster"] = json!(cluster);
        }
        fleet["hosts"][2]["power"] = json!([1, 2]);
        let create_vm = |id, package| json!({"id": id, "demand": {"cpu": 8}, "package": package});
        fleet["vms"] = json!([create_vm("x", COMPOSED), create_vm("y", DECOMPOSED)]);
        fleet["rules"] = json!([]);
    });
    assert_eq!(output.json()["objective"], 200.0);
}

#[test]
fn label_values_that_only_look_alike_are_rejected() {
    for value in ["Z\u{fc}\u{200b}rich", "\u{ff3a}\u{fc}rich", "ZU\u{308}RICH"] {
        solve_case(|fleet| fleet["hosts"][1]["labels"]["site"] = json!(value))
            .says(2, &["spell them alike"]);
    }
}
