//! A user's own tables are read correctly or refused with the cause.

use serde_json::json;

use super::{ImportedPlan, load_case};

const IMPORT: &str = "table hosts.csv vms.csv";

fn plan_case(name: &str) -> ImportedPlan {
    ImportedPlan::new(&load_case(&format!("tables/{name}")), &format!("{IMPORT} --no-failover"), "")
}

#[test]
fn percent_column_is_no_size() {
    let plan = plan_case("percent-column");
    assert_eq!(plan.get_entry("vms", "db1")["demand"]["memory"], 96.0);
    assert!(plan.list_moves().is_empty());
    plan.assert_output(&["not read: `memory %`"]);
    let directory = load_case("tables/percent-column");
    directory.edit("vms.csv", "vcpus", "cpu %");
    directory.run(&format!("import {IMPORT}")).says(2, &["no column is called `vcpus`"]);
}

#[test]
fn summary_row_under_any_label_is_no_host() {
    assert!(plan_case("summary-row").list_moves().is_empty());
    let rows = [
        "Total,48,192",
        "Σ,48,192",
        "everything,48,192",
        "Average,16,64",
        "per host (typ.),16,64",
        ",48,192",
        "Usable,40,150",
        "Schnitt,16,64",
    ];
    for row in rows {
        let directory = load_case("tables/summary-row");
        directory.edit("hosts.csv", "Total (3 hosts),48,192", row);
        directory.run(&format!("import {IMPORT} -o f.json")).says(0, &["on 3 hosts", "row 5"]);
    }
    for row in ["h4,48,192", "spare,16,64"] {
        let directory = load_case("tables/summary-row");
        directory.edit("hosts.csv", "Total (3 hosts),48,192", row);
        directory.edit("vms.csv", "c,4,40,h3,1", "c,4,40,h3,1\nall of them,12,120,,3");
        directory.run(&format!("import {IMPORT} -o f.json")).says(0, &["3 VMs on 4 hosts"]);
    }
}

#[test]
fn near_miss_column_is_read_or_refused() {
    assert_eq!(Vec::from_iter(plan_case("near-miss-column").list_hosts_on()), ["h2"]);
    for title in ["maintenence", "under-maintenance?"] {
        let directory = load_case("tables/near-miss-column");
        directory.edit("hosts.csv", "maintenance mode", title);
        directory.run(&format!("import {IMPORT}")).says(2, &[title, "call it `maintenance`"]);
        let import = format!("import {IMPORT} --skip-column {title} -o f.json");
        directory.run(&import).says(0, &[&format!("not read: `{title}`")]);
    }
}

#[test]
fn extra_columns_are_resources_labels_and_rules() {
    let plan = plan_case("extra-columns");
    assert_eq!(plan.get_entry("hosts", "g")["labels"], json!({"zone": "z2"}));
    assert_eq!(plan.get_entry("vms", "train")["demand"]["gpus"], 2.0);
    assert_eq!(plan.get_host_of("train"), "g");
    assert_ne!(plan.get_host_of("w1"), plan.get_host_of("w2"));
}

#[test]
fn resource_columns_may_have_different_units() {
    let directory = load_case("tables/extra-columns");
    directory.write("hosts.csv", "host,cores,memory,disk (TB)\na,8,64,2\nb,8,64,500 GB\n");
    directory.write("vms.csv", "vm,vcpus,memory,host,Disk GB\nu,1,1,a,600\n");
    let plan = ImportedPlan::new(&directory, IMPORT, "");
    let capacities = ["a", "b"].map(|id| &plan.get_entry("hosts", id)["capacity"]["disk"]);
    assert_eq!(capacities, [2048.0, 500.0]);
    directory.edit("vms.csv", "u,1,1,a", "u,1,1,b");
    directory.run(&format!("import {IMPORT}")).says(2, &["cell E2", "--skip-column"]);
}

#[test]
fn stays_on_names_failover_for_one_host_only() {
    let plan = ImportedPlan::new(&load_case("tables/stays-on"), IMPORT, "");
    plan.assert_output(&["a: failover needs", "b, c, d, e: the others have too little memory"]);
}

#[test]
fn drain_without_failover_names_the_remedy() {
    let directory = load_case("tables/drain-without-failover");
    ImportedPlan::new(&directory, IMPORT, "--drain a --no-failover");
    let refused = directory.run("solve f.json --drain a --evaluations 500");
    assert!(!refused.says(1, &["failover", "solve --no-failover"]).out.contains("Saving"));
}

#[test]
fn failover_is_kept_where_only_a_new_placement_achieves_it() {
    // No host has room for `big` now, and one does once the small VMs share a host.
    let directory = load_case("tables/stays-on");
    directory.write("hosts.csv", "host,cores,memory\na,8,100\nb,8,100\nc,8,100\n");
    directory.write("vms.csv", "vm,vcpus,memory,host\nbig,1,80,a\nu,1,30,b\nv,1,30,c\n");
    let plan = ImportedPlan::new(&directory, IMPORT, "");
    assert_eq!(plan.get_host_of("u"), plan.get_host_of("v"));
    assert_eq!(plan.fleet["survive_host_loss"], true);
}

#[test]
fn numbered_rule_columns_and_differently_titled_resources_are_read() {
    let directory = load_case("tables/extra-columns");
    directory
        .write("hosts.csv", "host,cores,memory,gpus,vlan\na,8,64,0,10\nb,8,64,0,10\ng,8,64,1,10\n");
    let header = "vm,vcpus,memory,host,GPU count,vlan,anti-affinity group,anti-affinity group 2";
    directory
        .write("vms.csv", format!("{header}\nx,1,1,a,0,10,,p\ny,1,1,b,0,10,,p\nz,1,1,g,1,10,,\n"));
    let plan = ImportedPlan::new(&directory, &format!("{IMPORT} --no-failover"), "");
    assert_ne!(plan.get_host_of("x"), plan.get_host_of("y"));
    assert_eq!(plan.get_entry("vms", "z")["demand"], json!({"cpu": 1, "memory": 1, "gpus": 1}));
}

#[test]
fn vm_that_cannot_leave_a_host_in_maintenance_stays_while_others_leave() {
    let directory = load_case("tables/extra-columns");
    directory
        .write("hosts.csv", "host,cores,memory,maintenance\na,8,64,yes\nb,8,64,no\nc,8,64,no\n");
    let vms = "vm,vcpus,memory,host,anti-affinity\nu,1,1,a,p\nv,1,1,b,p\nw,1,1,c,p\nx,1,1,a,\n";
    directory.write("vms.csv", vms);
    let plan = ImportedPlan::new(&directory, IMPORT, "");
    assert!(plan.get_host_of("u") == "a" && plan.get_host_of("x") != "a");
    plan.assert_output(&["u cannot leave it"]);
}
