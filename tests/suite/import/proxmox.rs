//! What a Proxmox VE export shows becomes a constraint. The script's cases are in `scripts`.

use serde_json::{Value, json};

use super::{ImportedPlan, get_items, load_case};
use crate::support::command::Desk;

const IMPORT: &str = "proxmox resources.json";

fn plan_case(name: &str) -> ImportedPlan {
    ImportedPlan::new(&load_case(&format!("proxmox/{name}")), IMPORT, "")
}

/// The case `ha-guests`, with three guests on each of seven nodes, after a `change` to each resource.
fn edit_resources(change: impl Fn(&mut Value)) -> Desk {
    let directory = load_case("proxmox/ha-guests");
    let mut resources: Vec<Value> =
        serde_json::from_str(&directory.read("resources.json")).unwrap();
    resources.iter_mut().for_each(change);
    directory.write("resources.json", json!(resources).to_string());
    directory
}

fn list_rule_names(plan: &ImportedPlan) -> Vec<&str> {
    get_items(&plan.fleet["rules"]).iter().map(|rule| rule["name"].as_str().unwrap()).collect()
}

#[test]
fn ha_guests_move_and_their_rules_are_listed_as_missing() {
    let plan = plan_case("ha-guests");
    assert_eq!(plan.list_hosts_on().len(), 5);
    plan.assert_output(&["the HA rules of 103", "pvesh get /cluster/ha/rules"]);
}

#[test]
fn no_storage_rows_keep_every_node_on() {
    let plan = plan_case("no-storage-rows");
    assert_eq!(plan.list_hosts_on().len(), 7);
    plan.assert_output(&["Datastore.Audit"]);
}

#[test]
fn hidden_guests_keep_their_nodes_on() {
    let plan = plan_case("hidden-guests");
    assert!(plan.list_hosts_on().is_superset(&["n6", "n7"].into()));
    assert!(plan.list_moves().iter().all(|[.., target]| *target < "n6"));
    plan.assert_output(&["VM.Audit", "--all-vms-listed"]);
}

#[test]
fn host_memory_is_reserved() {
    let directory = load_case("proxmox/host-memory");
    for options in ["", "--all-vms-listed --no-failover"] {
        let plan = ImportedPlan::new(&directory, &format!("{IMPORT} {options}"), "");
        assert!(plan.list_moves().is_empty());
    }
}

#[test]
fn drbd_and_unknown_shared_storage_keep_nodes_on() {
    assert_eq!(plan_case("drbd").list_hosts_on().len(), 7);
    let directory = load_case("proxmox/drbd");
    directory.write("resources.json", directory.read("resources.json").replace("drbd", "moosefs"));
    assert_eq!(ImportedPlan::new(&directory, IMPORT, "").list_hosts_on().len(), 7);
}

#[test]
fn local_storage_moves_nothing_and_claims_no_failover() {
    let plan = plan_case("local-storage");
    assert!(plan.list_moves().is_empty() && plan.fleet["survive_host_loss"].is_null());
}

#[test]
fn locked_guests_stay() {
    let plan = plan_case("locked");
    assert!(plan.list_moves().is_empty());
    plan.assert_output(&["the lock `backup`"]);
}

#[test]
fn unknown_status_keeps_the_node_on() {
    let directory = load_case("proxmox/unknown-status");
    let plan = ImportedPlan::new(&directory, &format!("{IMPORT} --min-hosts 1 --no-failover"), "");
    assert_eq!(plan.get_entry("hosts", "n1")["stays_on"], true);
    assert!(plan.get_entry("hosts", "n2")["stays_on"].is_null());
}

#[test]
fn stopped_guests_move_offline_or_keep_their_node_on() {
    let plan = ImportedPlan::new(&load_case("proxmox/stopped-guests"), IMPORT, "--drain n7");
    assert_eq!(plan.get_host_of("106"), "n6");
    assert_ne!(plan.get_host_of("107"), "n7");
    assert_eq!(plan.get_entry("vms", "107")["stopped"], true);
}

#[test]
fn quorum_keeps_the_drained_node_on() {
    let plan = plan_case("quorum");
    assert_eq!(Vec::from_iter(plan.list_hosts_on()), ["n1", "n2", "n3"]);
    assert_ne!(plan.get_host_of("103"), "n3");
}

#[test]
fn ceph_nodes_in_maintenance_are_emptied_and_stay_on() {
    let plan = ImportedPlan::new(&load_case("proxmox/ceph-maintenance"), IMPORT, "--drain n5");
    assert_eq!((plan.list_hosts_on().len(), plan.list_moves().len()), (7, 3));
    plan.assert_output(&["Ceph"]);
    assert!(!plan.summary.contains("Switch off"));
}

#[test]
fn drain_of_one_of_three_nodes_takes_one_move() {
    let plan = ImportedPlan::new(&load_case("proxmox/drain-three-nodes"), IMPORT, "--drain n1");
    assert_eq!((plan.list_hosts_on().len(), plan.list_moves().len()), (3, 1));
    plan.assert_output(&["n1 is emptied and stays on: quorum", "no other host may fail"]);
}

#[test]
fn unlimited_containers_count_by_their_load() {
    let plan = plan_case("unlimited-containers");
    assert_eq!(plan.get_entry("vms", "200")["demand"]["cpu"], 0.64);
    // Four VMs of 32 vCPUs on 16 cores set the ratio.
    plan.assert_output(&["on 112 cores", "8 vCPUs a core"]);
}

#[test]
fn proxlb_tags_are_rules() {
    let directory = edit_resources(|entry| {
        entry["tags"] = match entry["vmid"].as_u64() {
            Some(103 | 104) => json!("prod;plb_anti_affinity_web"),
            Some(106 | 109) => json!("plb_affinity_pair"),
            Some(112) => json!("plb_pin_n4;plb_pin_n5"),
            Some(118) => json!("plb_ignore_me"),
            _ => Value::Null,
        }
    });
    let plan = ImportedPlan::new(&directory, IMPORT, "");
    assert_ne!(plan.get_host_of("103"), plan.get_host_of("104"));
    assert_eq!(plan.get_host_of("106"), plan.get_host_of("109"));
    assert!(plan.list_hosts_on().is_superset(&["n4", "n5"].into()));
    assert_eq!(plan.get_entry("vms", "118")["movable"], false);
}

#[test]
fn ha_rules_and_groups_are_read_from_further_files() {
    let directory = edit_resources(|_| {});
    let rules = json!([
        {"rule": "split", "type": "resource-affinity", "affinity": "negative", "resources": "vm:103,vm:104"},
        {"rule": "left", "type": "node-affinity", "nodes": "n2,n3", "strict": 1, "resources": "vm:106"},
        {"rule": "home", "type": "node-affinity", "nodes": "n4:2,n5:1", "resources": "vm:112"},
        {"rule": "off", "type": "node-affinity", "nodes": "n1", "disable": 1, "resources": "vm:115"},
    ]);
    directory.write("rules.json", rules.to_string());
    let group =
        json!({"data": [{"group": "right", "type": "group", "nodes": "n6,n7", "restricted": 1}]});
    directory.write("groups.json", group.to_string());
    directory.write("members.json", json!([{"sid": "vm:121", "group": "right"}]).to_string());
    let plan =
        ImportedPlan::new(&directory, &format!("{IMPORT} rules.json groups.json members.json"), "");
    assert_eq!(list_rule_names(&plan), ["HA rule left", "HA group right", "HA rule split"]);
    assert_eq!(plan.get_entry("vms", "112")["movable"], false);
    assert!(!plan.account.contains("the HA rules of"));
    directory.write("other.json", "{\"a\": 1}");
    directory.run(&format!("import {IMPORT} other.json")).says(2, &["other.json", "which guest"]);
}

#[test]
fn guest_configurations_and_node_statuses_are_read_from_a_directory() {
    let directory = edit_resources(|_| {});
    std::fs::create_dir_all(directory.path("more/n1/qemu-server")).unwrap();
    let snapshot = "[before]\nhostpci0: 01:00\n";
    let write_config = |name: &str, text: &str| directory.write(&format!("more/{name}"), text);
    write_config(
        "n1/qemu-server/103.conf",
        &format!("scsi0: s:vm-103-disk-0,size=8G\nide2: none,media=cdrom\n{snapshot}"),
    );
    write_config(
        "n1/qemu-server/104.conf",
        "scsi0: s:vm-104-disk-0\nhostpci0: 0000:01:00,pcie=1\n",
    );
    write_config("106.json", "{\"scsi0\": \"/dev/disk/by-id/a\", \"memory\": 8192}");
    write_config("121.json", "{\"cpu\": \"x86-64-v2-AES\", \"serial0\": \"socket\"}");
    for node in 1..=7 {
        let model = if node < 6 { "Xeon Gold 6130" } else { "Xeon Gold 6430" };
        let status = json!({"cpuinfo": {"model": model, "cores": 32, "sockets": 2}});
        write_config(&format!("n{node}.json"), &status.to_string());
    }
    let plan = ImportedPlan::new(&directory, &format!("{IMPORT} more"), "");
    plan.assert_output(&["on 224 cores", "device or directory of its node: g104, g106."]);
    let rules = get_items(&plan.fleet["rules"]).iter();
    let rule = rules.last().unwrap();
    assert_eq!(rule["hosts"], json!(["n6", "n7"]));
    assert_eq!(rule["vms"], json!(["118", "119", "120", "122", "123"]));
}

#[test]
fn doubtful_details_keep_the_guest_in_place_or_are_refused() {
    let directory = edit_resources(|entry| {
        if entry["id"] == "storage/n1/s" {
            entry["status"] = json!("unknown");
        }
    });
    directory.write("103.conf", "scsi0: s:vm-103-disk-0\r");
    directory.write("members.json", json!([{"sid": "vm:121", "group": "right"}]).to_string());
    let plan = ImportedPlan::new(&directory, &format!("{IMPORT} 103.conf members.json"), "");
    plan.assert_output(&["storage s is not available on its node: g103", "HA group right: g121"]);
    directory.write("103.conf", "error: permission denied\n");
    directory
        .run(&format!("import {IMPORT} 103.conf"))
        .says(2, &["103.conf", "none of a guest's options"]);
}
