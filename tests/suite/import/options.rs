//! Each option of `import` changes the plan as it says.

use serde_json::json;

use super::{ImportedPlan, load_case};

fn plan_tables(options: &str) -> ImportedPlan {
    let directory = load_case("tables/stays-on");
    let hosts = "host,cores,memory,cluster,maintenance\n\
        a,8,64,x,no\nb,8,64,x,no\nc,8,64,x,no\nd,8,64,y,no\ne,8,64,y,no\nf,8,64,y,yes\n";
    directory.write("hosts.csv", hosts);
    let vms = "vm,vcpus,memory,host,load,type\nu,4,20,a,2,\nv,4,20,b,2,\nw,1,1,c,0,lxc\nx,1,1,d,0,\ny,1,1,f,0,\n";
    directory.write("vms.csv", vms);
    ImportedPlan::new(
        &directory,
        &format!("table hosts.csv vms.csv {options}"),
        "--evaluations 50000",
    )
}

#[test]
fn no_failover_leaves_one_host_for_each_cluster() {
    assert_eq!(plan_tables("").list_hosts_on().len(), 4);
    assert_eq!(plan_tables("--no-failover").list_hosts_on().len(), 2);
}

#[test]
fn limit_options_separate_vms_that_the_defaults_combine() {
    let combined = plan_tables("--no-failover");
    assert_eq!(combined.get_host_of("u"), combined.get_host_of("v"));
    let limits = [
        ("--cpu-ratio 0.9", "cpu", 0.9),
        ("--memory-limit 50%", "memory", 0.5),
        ("--load-limit 40%", "load", 0.4),
    ];
    for (option, resource, limit) in limits {
        let plan = plan_tables(&format!("--no-failover {option}"));
        assert_eq!(plan.get_entry("hosts", "a")["limit"][resource], limit);
        assert_ne!(plan.get_host_of("u"), plan.get_host_of("v"), "{option}");
    }
}

#[test]
fn keep_on_holds_a_host_on_and_leaves_it_in_maintenance() {
    let plan = plan_tables("--no-failover --keep-on B --keep-on f");
    assert!(plan.list_hosts_on().is_superset(&["b", "f"].into()));
    assert_ne!(plan.get_host_of("y"), "f");
    let refused = load_case("tables/stays-on").run("import table hosts.csv vms.csv --keep-on z");
    refused.says(2, &["`z`", "choose among a, b"]);
}

#[test]
fn min_hosts_sets_the_number_that_stay_on() {
    assert_eq!(plan_tables("--no-failover --min-hosts 4").list_hosts_on().len(), 4);
    let directory = load_case("proxmox/ha-guests");
    let plan = ImportedPlan::new(&directory, "proxmox resources.json --min-hosts 6", "");
    assert_eq!(plan.list_hosts_on().len(), 6);
    directory.run("import proxmox resources.json --min-hosts 8").says(2, &["8 hosts", "7 to use"]);
}

#[test]
fn ignore_maintenance_drains_no_host() {
    assert_eq!(plan_tables("").get_entry("hosts", "f")["drain"], true);
    assert!(plan_tables("--ignore-maintenance").get_entry("hosts", "f")["drain"].is_null());
}

#[test]
fn across_clusters_combines_them() {
    assert_eq!(plan_tables("--across-clusters --no-failover").list_hosts_on().len(), 1);
}

#[test]
fn move_containers_makes_them_movable() {
    assert_eq!(plan_tables("").get_entry("vms", "w")["movable"], json!(false));
    assert!(plan_tables("--move-containers").get_entry("vms", "w")["movable"].is_null());
}

#[test]
fn external_storage_lets_storage_clients_go_off() {
    let plan = ImportedPlan::new(
        &load_case("proxmox/drbd"),
        "proxmox resources.json --external-storage",
        "",
    );
    assert_eq!(plan.list_hosts_on().len(), 5);
}

#[test]
fn all_vms_listed_lets_busy_empty_nodes_go_off() {
    let directory = load_case("proxmox/hidden-guests");
    let plan =
        ImportedPlan::new(&directory, "proxmox resources.json --all-vms-listed --min-hosts 2", "");
    assert!(plan.list_hosts_on().is_disjoint(&["n6", "n7"].into()));
}

#[test]
fn with_local_disks_moves_guests_and_claims_no_failover() {
    let directory = load_case("proxmox/local-storage");
    let plan = ImportedPlan::new(
        &directory,
        "proxmox resources.json --with-local-disks",
        "--commands plan.sh",
    );
    assert_eq!(plan.list_hosts_on().len(), 5);
    assert!(plan.fleet["survive_host_loss"].is_null());
    assert!(directory.read("plan.sh").contains("--with-local-disks"));
}
