//! Imports of operators' exports.

mod estate;
mod estate_exports;
mod estate_properties;
mod kubernetes;
mod kubernetes_plans;
mod load_profiles;
mod manifests;
mod options;
mod proxmox;
mod samples;
mod tables;
mod vsphere;

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::command::Desk;

/// A directory with the files of a case under `tests/fixtures/cases`.
fn load_case(name: &str) -> Desk {
    let directory = Desk::new();
    let case = format!("{}/tests/fixtures/cases/{name}", env!("CARGO_MANIFEST_DIR"));
    for entry in std::fs::read_dir(case).unwrap().map(Result::unwrap) {
        directory.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    directory
}

/// An import with a checked plan for it.
struct ImportedPlan {
    /// What the import printed.
    account: String,
    /// What `solve` printed.
    summary: String,
    fleet: Value,
    solution: Value,
}

impl ImportedPlan {
    #[track_caller]
    fn new(directory: &Desk, import: &str, solve_options: &str) -> Self {
        let account = directory.run(&format!("import {import} -o f.json")).says(0, &[]).out.clone();
        let budget =
            if solve_options.contains("--evaluations") { "" } else { "--evaluations 2000" };
        let solve = format!("solve f.json {budget} --threads 1 -o plan.json {solve_options}");
        let solved = directory.run(&solve);
        assert_eq!(solved.code, 0, "{account}{}{}", solved.out, solved.err);
        directory.run("check f.json plan.json").says(0, &[]);
        let [fleet, solution] = ["f.json", "plan.json"]
            .map(|name| serde_json::from_str(&directory.read(name)).unwrap());
        Self { account, summary: solved.out, fleet, solution }
    }

    fn get_host_of(&self, vm: &str) -> &str {
        self.solution["assignment"][vm].as_str().unwrap()
    }

    fn get_entry(&self, list: &str, id: &str) -> &Value {
        get_items(&self.fleet[list]).iter().find(|entry| entry["id"] == id).unwrap()
    }

    /// The VM, source and target of each move.
    fn list_moves(&self) -> Vec<[&str; 3]> {
        let moves = get_items(&self.solution["waves"]).iter().flat_map(get_items);
        moves.map(|entry| ["vm", "from", "to"].map(|key| entry[key].as_str().unwrap())).collect()
    }

    fn list_hosts_on(&self) -> BTreeSet<&str> {
        let kept = get_items(&self.fleet["hosts"]).iter();
        let kept = kept.filter(|host| host["stays_on"] == true || host["always_on"] == true);
        let used = self.solution["assignment"].as_object().unwrap().values();
        let hosts = used.chain(get_items(&self.solution["spare"])).chain(kept.map(|h| &h["id"]));
        hosts.map(|host| host.as_str().unwrap()).collect()
    }

    #[track_caller]
    fn assert_output(&self, phrases: &[&str]) {
        let output = format!("{}{}", self.account, self.summary);
        for phrase in phrases {
            assert!(output.contains(phrase), "no {phrase} in:\n{output}");
        }
    }
}

fn get_items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
