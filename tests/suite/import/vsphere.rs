//! What an RVTools export shows becomes a constraint.

use serde_json::json;

use super::{ImportedPlan, get_items, load_case};
use crate::support::command::Desk;

const HOSTS: &str =
    "Host,Cluster,# Cores,# Memory\na,C,32,262144\nb,C,32,262144\nc,C,32,262144\nd,C,32,262144\n";
const VM_HEADER: &str = "VM,Powerstate,CPUs,Memory,Host";

fn plan_case(name: &str) -> ImportedPlan {
    ImportedPlan::new(&load_case(&format!("vsphere/{name}")), "rvtools .", "")
}

fn write_sheets(sheets: &[(&str, &str)]) -> Desk {
    let directory = Desk::new();
    directory.write("RVTools_tabvHost.csv", HOSTS);
    for (name, content) in sheets {
        directory.write(&format!("RVTools_tab{name}.csv"), content);
    }
    directory
}

fn plan_sheets(sheets: &[(&str, &str)]) -> ImportedPlan {
    ImportedPlan::new(&write_sheets(sheets), "rvtools .", "")
}

#[test]
fn datastore_sheet_with_two_host_columns_imports() {
    let plan = plan_case("datastore-sheet");
    assert_eq!(plan.list_hosts_on().len(), 2);
    assert!(!plan.account.contains("vDatastore `Hosts`"));
}

#[test]
fn anti_affinity_rule_on_every_host_holds_its_vms() {
    let plan = plan_case("anti-affinity");
    let rule =
        json!({"kind": "apart", "vms": ["dc1", "dc2", "dc3", "dc4"], "name": "DRS rule dcs-apart"});
    assert!(get_items(&plan.fleet["rules"]).contains(&rule));
    assert!(plan.list_moves().is_empty());
    plan.assert_output(&["exempt from failover: dc1, dc2, dc3, dc4"]);
    assert!(!plan.account.contains("DRS rules (needs"));
}

#[test]
fn drs_rules_of_every_kind_are_read_from_lists() {
    let vms = format!(
        "{VM_HEADER},Cluster rule(s),Cluster rule name(s)\n\
         u,poweredOn,1,1024,a,\"Anti Affinity, Affinity\",\"web, east, pair\"\n\
         v,poweredOn,1,1024,b,Anti Affinity,\"web, east\"\n\
         w,poweredOn,1,1024,a,Affinity,pair\n\
         x,poweredOn,1,1024,c,VM-Host Affinity,licensed\n\
         y,poweredOn,1,1024,d,VM-Host Affinity,licensed\n"
    );
    let plan = plan_sheets(&[("vInfo", &vms)]);
    plan.assert_output(&["lacks the hosts of DRS rule licensed: x, y"]);
    assert_eq!(plan.get_host_of("u"), plan.get_host_of("w"));
    assert_ne!(plan.get_host_of("u"), plan.get_host_of("v"));
    assert_eq!([plan.get_host_of("x"), plan.get_host_of("y")], ["c", "d"]);
    assert_eq!(plan.solution["failover"]["c"]["x"], "d");
    assert!(
        get_items(&plan.fleet["rules"]).iter().any(|rule| rule["name"] == "DRS rule web, east")
    );
}

#[test]
fn evc_mode_keeps_vms_off_older_hosts() {
    let plan = plan_case("evc");
    assert!(["v3", "v4"].iter().all(|vm| plan.get_host_of(vm).starts_with("new")));
}

#[test]
fn cpu_generation_stands_in_for_evc_mode_unless_evc_is_on() {
    let directory = load_case("vsphere/evc");
    directory.edit("RVTools_tabvInfo.csv", "min Required EVC Mode Key", "Notes");
    directory.edit("RVTools_tabvHost.csv", "Max EVC", "Notes");
    let plan = ImportedPlan::new(&directory, "rvtools .", "");
    assert_eq!(plan.fleet["rules"][0]["vms"], json!(["v3", "v4"]));
    assert_eq!(plan.fleet["rules"][0]["hosts"], json!(["new1", "new2"]));
    let hosts = directory.read("RVTools_tabvHost.csv").replace(",,", ",intel-broadwell,");
    directory.write("RVTools_tabvHost.csv", hosts);
    assert!(ImportedPlan::new(&directory, "rvtools .", "").fleet["rules"].is_null());
}

#[test]
fn cpu_vendors_are_not_crossed() {
    assert_eq!(plan_case("cpu-vendors").list_hosts_on().len(), 4);
}

#[test]
fn local_datastores_hold_their_vms() {
    let plan = plan_case("local-datastore");
    assert!(plan.list_moves().is_empty());
    assert!(plan.fleet["survive_host_loss"].is_null());
    plan.assert_output(&["datastore local-a"]);
}

#[test]
fn every_disk_and_network_restricts_moves_and_failovers() {
    let plan = plan_sheets(&[
        ("vInfo", &format!("{VM_HEADER},Path\nu,poweredOn,1,1024,a,[all] u.vmx\n")),
        ("vDisk", "VM,Path\nu,[all] u.vmdk\nu,[abc] u_1.vmdk\n"),
        ("vDatastore", "Name,Hosts\nall,\"a, b, c, d\"\nabc,\"a, b, c\"\n"),
        ("vNetwork", "VM,Network,Switch\nu,dmz,vSwitch0\n"),
        ("vPort", "Host,Port Group\na,dmz\nc,dmz\nd,dmz\n"),
        ("dvPort", "Port,Switch\nother,dvs\n"),
    ]);
    assert_eq!(plan.fleet["rules"][0]["name"], "datastore abc and port group dmz");
    assert_eq!(Vec::from_iter(plan.list_hosts_on()), ["a", "c"]);
}

#[test]
fn disk_row_without_an_id_joins_by_name() {
    let plan = plan_sheets(&[
        ("vInfo", &format!("{VM_HEADER},VM ID\nu,poweredOn,1,1024,a,vm-1\n")),
        ("vDisk", "VM,VM ID,Path\nu,,[local] u.vmdk\n"),
        ("vDatastore", "Name,Hosts\nlocal,a\n"),
    ]);
    assert_eq!(plan.fleet["rules"][0]["hosts"], json!(["a"]));
}

#[test]
fn vcls_vms_never_move() {
    let plan = plan_case("vcls");
    assert!(plan.list_moves().iter().all(|[vm, ..]| !vm.starts_with("vCLS")));
    assert_eq!(Vec::from_iter(plan.list_hosts_on()), ["h3", "h4"]);
}

#[test]
fn fault_tolerance_pairs_and_passthrough_vms_stay() {
    let vms = format!(
        "{VM_HEADER},FT State,Fixed Passthru HotPlug,VM UUID\n\
         db,poweredOn,1,1024,a,running,False,1\n\
         db,poweredOn,1,1024,b,running,False,1\n\
         gpu,poweredOn,1,1024,c,notConfigured,True,2\n"
    );
    let plan = plan_sheets(&[("vInfo", &vms)]);
    assert!(plan.list_moves().is_empty());
    assert_eq!(plan.solution["failover"]["a"]["1"], "c");
}

#[test]
fn vsan_witness_stays_on() {
    assert_eq!(plan_case("vsan-witness").list_hosts_on().len(), 3);
}

#[test]
fn long_headers_are_read() {
    assert_eq!(plan_case("long-headers").list_hosts_on().len(), 4);
    let directory = load_case("vsphere/evc");
    let expected = directory.run("import rvtools .").json();
    let rename_header = |sheet: &str, titles: &str| {
        let file = format!("RVTools_tab{sheet}.csv");
        let titles: Vec<_> = titles.split(' ').map(|title| format!("{sheet}{title}")).collect();
        let text = directory.read(&file);
        directory.edit(&file, text.lines().next().unwrap(), &titles.join(","));
    };
    rename_header("vInfo", "VMName Powerstate CPUs Memory Host minRequiredEVCModeKey");
    rename_header(
        "vHost",
        "Name Cluster CpuModel NumCpu NumCpuCores MemorySize OverallCpuUsage CurrentEVCModeKey MaxEVCModeKey",
    );
    assert_eq!(directory.run("import rvtools .").json(), expected);
}

#[test]
fn nutanix_hosts_stay_on() {
    assert_eq!(plan_case("nutanix").list_hosts_on().len(), 4);
    let plan =
        plan_sheets(&[("vInfo", &format!("{VM_HEADER}\nNTNX-1-A-CVM,poweredOn,8,1024,a\n"))]);
    assert_eq!(plan.list_hosts_on().len(), 4);
}

#[test]
fn clock_speed_scales_load() {
    let plan = plan_case("clock-speed");
    let is_fast = |host: &str| host < "h5";
    for host in plan.list_hosts_on() {
        let vms = get_items(&plan.fleet["vms"]).iter();
        let vms = vms.filter(|vm| plan.get_host_of(vm["id"].as_str().unwrap()) == host);
        let get_megahertz =
            |source| if is_fast(source) { 0.55 * 57_600.0 } else { 0.03 * 112_000.0 };
        let used: f64 = vms.map(|vm| get_megahertz(vm["host"].as_str().unwrap()) / 4.0).sum();
        assert!(used <= 0.8 * if is_fast(host) { 57_600.0 } else { 112_000.0 });
    }
    assert_eq!(plan.get_entry("vms", "app10")["load"], 3.96);
}

#[test]
fn vm_load_comes_from_vcpu_sheet() {
    let plan = plan_case("vm-load");
    assert_eq!(plan.get_entry("vms", "hot1")["load"], 16.0);
    assert_eq!(plan.get_entry("vms", "idle10")["load"], 0.0);
    assert_ne!(plan.get_host_of("hot1"), plan.get_host_of("hot2"));
}

#[test]
fn failover_level_two_keeps_three_hosts_on() {
    let plan = plan_case("failover-level");
    assert_eq!((plan.list_hosts_on().len(), &plan.fleet["host_failures"]), (3, &json!(2)));
    assert!(!plan.summary.contains("no other host is left"));
}

#[test]
fn empty_hosts_count_as_on_before() {
    plan_case("empty-hosts").assert_output(&["270.8 W before, 146.8 W after", "esx3, esx4"]);
}

#[test]
fn same_vm_name_is_scripted_by_vm_id() {
    let directory = load_case("vsphere/same-vm-name");
    ImportedPlan::new(&directory, "rvtools .", "--commands plan.ps1 --drain h4");
    assert!(["'vm-41'", "'vm-42'"].iter().all(|id| directory.read("plan.ps1").contains(id)));
}

#[test]
fn repeated_rows_count_once() {
    plan_case("repeated-rows").assert_output(&["2 VMs on 3 hosts", "count once: a, b"]);
    let directory = load_case("vsphere/repeated-rows");
    directory.edit("RVTools_tabvInfo.csv", "esx1", "esx3");
    directory.run("import rvtools .").says(2, &["cell E4", "the same VM in row 2"]);
}

#[test]
fn two_vcenters_may_share_a_host_name() {
    let plan = plan_case("two-vcenters");
    assert_eq!(plan.get_entry("vms", "a")["host"], "vc-a/esx1");
    assert_eq!(plan.get_entry("vms", "b")["host"], "vc-b/esx1");
}

#[test]
fn host_states_and_counts_are_respected() {
    let hosts = "Host,Cluster,# Cores,# Memory,in Quarantine Mode,in Maintenance Mode,# VMs total\n\
        a,C,32,262144,True,False,1\nb,C,32,262144,False,False,7\nc,C,32,262144,False,False,1\n\
        d,C,32,262144,False,True,2\n";
    let vms = format!(
        "{VM_HEADER}\nu,poweredOn,1,1024,a\nv,poweredOn,1,1024,c\n\
         vCLS-1,poweredOn,1,160,d\nw,poweredOn,1,1024,d\n"
    );
    let plan = plan_sheets(&[("vHost", hosts), ("vInfo", &vms)]);
    assert!(plan.list_moves().iter().all(|[.., target]| !["a", "d"].contains(target)));
    assert_ne!(plan.get_host_of("w"), "d");
    assert!(plan.list_hosts_on().is_superset(&["b", "d"].into()));
    plan.assert_output(&["more VMs on it than vInfo lists", "vCLS-1 cannot leave it"]);
}

#[test]
fn newer_hardware_version_avoids_older_esxi() {
    let hosts = "Host,Cluster,# Cores,# Memory,ESX Version\na,C,32,262144,VMware ESXi 8.0.2 build-1\n\
        b,C,32,262144,VMware ESXi 7.0.3 build-1\nc,C,32,262144,VMware ESXi 6.7.0 build-1\n";
    let vms = format!("{VM_HEADER},HW version\nu,poweredOn,1,1024,a,19\nv,poweredOn,1,1024,a,13\n");
    let plan = plan_sheets(&[("vHost", hosts), ("vInfo", &vms)]);
    let expected = json!([{"kind": "only", "vms": ["u"], "hosts": ["a", "b"], "name": "virtual hardware version 19"}]);
    assert_eq!(plan.fleet["rules"], expected);
}

#[test]
fn unrepairable_rule_is_named_and_not_made_worse() {
    let rule = "Anti Affinity,five";
    let rows = ["a", "a", "b", "c", "d"].iter().zip(1..);
    let rows: String =
        rows.map(|(host, id)| format!("v{id},poweredOn,1,1024,{host},{rule}\n")).collect();
    let plan = plan_sheets(&[(
        "vInfo",
        &format!("{VM_HEADER},Cluster rule(s),Cluster rule name(s)\n{rows}"),
    )]);
    plan.assert_output(&["broken now", "DRS rule five"]);
    assert!(plan.list_moves().is_empty());
}
