//! The shipped samples, and tables as people save them.

use serde_json::{Value, json};

use crate::support::command::Desk;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/instances/inventories");
const TABLE: &str = "import table hosts.csv vms.csv";
const HOSTS: &str = "host,cores,memory\na,8,64\nb,8,64\nc,8,64\n";

fn samples() -> Desk {
    let desk = Desk::new();
    let sheets =
        std::fs::read_dir(format!("{SAMPLES}/rvtools")).unwrap().map(|e| e.unwrap().path());
    let others = ["proxmox.json", "power.csv"].map(|name| std::path::Path::new(SAMPLES).join(name));
    for path in sheets.chain(others) {
        desk.write(path.file_name().unwrap().to_str().unwrap(), std::fs::read(&path).unwrap());
    }
    desk
}

fn tables(hosts: &str, vms: impl AsRef<[u8]>) -> Desk {
    let desk = Desk::new();
    desk.write("hosts.csv", hosts);
    desk.write("vms.csv", vms);
    desk
}

/// Imports, and returns the fleet once its plan is feasible.
fn planned(desk: &Desk, import: &str, phrases: &[&str]) -> Value {
    desk.run(&format!("{import} -o f.json")).says(0, phrases);
    desk.run("solve f.json --evaluations 300 --threads 1").says(0, &[]);
    serde_json::from_str(&desk.read("f.json")).unwrap()
}

#[test]
fn an_rvtools_export_keeps_vms_in_their_cluster_and_frees_hosts() {
    let desk = samples();
    let phrases = ["150 VMs on 12 hosts", "3 stopped VMs", "1 template", "estimate"];
    let fleet = planned(&desk, "import rvtools RVTools_tabvInfo.csv", &phrases);
    // 32 cores at 2.9 GHz are 40.347 at the cluster's lowest speed, and take 128 vCPUs.
    assert_eq!(fleet["hosts"][0]["capacity"]["cpu"], 40.347);
    assert_eq!(fleet["hosts"][0]["limit"], json!({"cpu": 3.172479, "memory": 0.88, "load": 0.8}));
    let rule = fleet["rules"].as_array().unwrap().iter().find(|r| r["name"] == "cluster Test");
    assert_eq!(rule.unwrap()["hosts"], json!(["esx09", "esx10", "esx11", "esx12"]));
    assert_eq!(fleet["about"]["unchecked"].as_array().unwrap().len(), 2);
    assert_eq!(fleet["survive_host_loss"], true);
    desk.run("solve f.json --evaluations 2000 --threads 1").says(0, &["Switch off"]);
    desk.run("import rvtools . --cluster test -o f.json").says(0, &["40 VMs on 4 hosts"]);
    desk.run("import rvtools . --cluster Tset").says(2, &["no cluster `Tset`", "Test"]);
    let measured = desk.run("import rvtools . --power power.csv").json();
    assert_eq!(measured["hosts"][0]["power"], json!([175, 340, 520]));
}

#[test]
fn vms_on_hosts_that_the_export_lacks_are_refused() {
    let desk = samples();
    desk.edit("RVTools_tabvHost.csv", "esx02", "esx02.lan");
    desk.run("import rvtools .").says(2, &["16 VMs", "esx02"]);
}

#[test]
fn proxmox_keeps_quorum_containers_and_ceph() {
    let desk = samples();
    desk.edit("proxmox.json", "nfs", "rbd");
    let fleet = planned(&desk, "import proxmox proxmox.json", &["33 VMs on 7 hosts"]);
    assert_eq!((&fleet["min_hosts"], &fleet["hosts"][0]["always_on"]), (&json!(5), &json!(true)));
    let container = ["id", "name", "movable"].map(|key| fleet["vms"][0][key].clone());
    assert_eq!(container, [json!("100"), json!("dns"), json!(false)]);
    desk.edit("proxmox.json", "\"maxcpu\": 48, ", "");
    desk.run("import proxmox proxmox.json").says(2, &["pve1", "Sys.Audit"]);
    desk.edit("proxmox.json", "online", "offline");
    desk.run("import proxmox proxmox.json -o f.json").says(0, &["1 host offline", "5 unreachable"]);
}

#[test]
fn tables_as_people_save_them_read_as_the_clean_one() {
    let clean = "vm,vcpus,memory,host,load\n数据库,2,1.5 GiB,a,0.125\n=1+1,4,2048 MiB,b,1.5\n";
    let saved = "Our VMs, in May\r\n\r\n Name ;Owner;vCPU;RAM;HOST;Load\r\n数据库;x;2;1,5 GB;a;0,125\r\n\
                 ;;;;;\r\n=1+1;y;4;2.048 MB;B;1,500\r\nTotal;;6;;;1,625\r\n";
    let expected = tables(HOSTS, clean).run(TABLE).json();
    assert_eq!(expected["vms"][0]["demand"], json!({"cpu": 2, "memory": 1.5}));
    let marked = format!("\u{feff}{}", saved.replace(';', "\t"));
    let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [saved.as_bytes(), marked.as_bytes(), &utf16] {
        let mut fleet = tables(HOSTS, content).run(TABLE).json();
        let assumptions = fleet["about"]["assumptions"].as_array_mut().unwrap();
        assert_eq!(
            assumptions.split_off(assumptions.len() - 2),
            [
                "Left out: Totals or averages in vms.csv: row 7 (`Total`).",
                "Left out: Columns of vms.csv that are not read: `Owner`.",
            ]
        );
        assert_eq!(fleet, expected);
    }
}

#[cfg(feature = "xlsx")]
#[test]
fn a_workbook_reads_as_its_csv_files() {
    let desk = Desk::new();
    for name in ["hosts.csv", "vms.csv", "tables.xlsx"] {
        desk.write(name, std::fs::read(format!("{SAMPLES}/{name}")).unwrap());
    }
    let expected = planned(&desk, TABLE, &["21 VMs on 5 hosts"]);
    assert_eq!(desk.run("import table tables.xlsx tables.xlsx").json(), expected);
    desk.write("tables.xlsx", "no archive");
    desk.run("import table tables.xlsx vms.csv").says(2, &["tables.xlsx", "not a workbook"]);
}

#[test]
fn a_doubtful_value_is_refused_by_its_cell() {
    let cases = [
        ("w;2;1,024;a", "cell C3", "may mean 1024 or 1.024"),
        ("w;2;4096;a", "cell C3", "give the unit"),
        ("w;two;4;a", "cell B3", "not a number"),
        ("w;2;4;", "cell D3", "empty"),
        ("w;2;4;a;5", "row 3", "5 cells"),
        ("w;2;4;\"a\nx;2;4;a", "vms.csv:3", "quote"),
    ];
    for (row, place, cause) in cases {
        let desk = tables(HOSTS, format!("vm;vcpus;memory;host\r\n\r\n{row}\r\n"));
        desk.run(TABLE).says(2, &[place, cause]);
    }
}

#[test]
fn a_vm_may_be_as_wide_as_a_hosts_threads() {
    let hosts = "host,cores,threads,memory\na,8,16,64\nb,8,16,64\nc,8,8,64\n";
    let fleet = planned(&tables(hosts, "vm,vcpus,memory,host\nw,16,8,a\nw,1,1,c\n"), TABLE, &[]);
    assert_eq!(fleet["hosts"][0]["limit"]["cpu"], 2.0);
    assert_eq!(
        fleet["rules"],
        json!([{"kind": "only", "vms": ["w"], "hosts": ["a", "b"], "name": "the need for 16 CPU threads"}])
    );
    assert_eq!((&fleet["vms"][1]["id"], &fleet["vms"][1]["name"]), (&json!("w (2)"), &json!("w")));
}

#[test]
fn a_cluster_that_cannot_survive_is_named_and_the_others_are_planned() {
    let hosts =
        "host,cores,memory,cluster\na,8,64,full\nb,8,64,full\nc,8,64,ok\nd,8,64,ok\ne,8,64,one\n";
    let vms = "vm,vcpus,memory,host\nu,2,31,a\nv,2,31,a\nw,2,40,b\nx,2,8,c\ny,2,63,e\n";
    let fleet = planned(&tables(hosts, vms), TABLE, &["full cannot survive", "e stands alone"]);
    assert_eq!(fleet["survive_host_loss"], true);
    assert_eq!(fleet["hosts"][1]["always_on"], true);
}

#[test]
fn notes_tell_apart_vms_that_share_a_name() {
    samples().run("import proxmox proxmox.json -o f.json").says(0, &["dns (100), dns (105)"]);
    let vms = "vm,vcpus,memory,host,state\nweb,1,1,a,on\nold,1,1,a,off\nold,1,1,b,off\n";
    tables(HOSTS, vms).run(&format!("{TABLE} -o f.json")).says(0, &["old (on a), old (on b)"]);
}

#[cfg(feature = "xlsx")]
#[test]
fn a_workbook_is_refused_for_what_is_wrong_with_it() {
    use std::io::{Cursor, Write, read_to_string};

    let (desk, import) = (Desk::new(), "import table a.xlsx a.xlsx");
    let mut bytes = std::fs::read(format!("{SAMPLES}/tables.xlsx")).unwrap();
    let mut old = zip::ZipArchive::new(Cursor::new(bytes.clone())).unwrap();
    let mut new = zip::ZipWriter::new(std::fs::File::create(desk.path("a.xlsx")).unwrap());
    for name in old.file_names().map(|name| name.unwrap().to_string()).collect::<Vec<_>>() {
        let text = read_to_string(old.by_name(&name).unwrap()).unwrap();
        new.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        new.write_all(text.replace(">cores<", ">colour<").as_bytes()).unwrap();
    }
    new.finish().unwrap();
    desk.run(import).says(2, &["sheet hosts", "no column is called `cores`"]);

    // The unpacked size of the first entry in the archive's directory.
    let entry = bytes.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
    bytes[entry + 24..][..4].copy_from_slice(&(3u32 << 30).to_le_bytes());
    desk.write("a.xlsx", bytes);
    desk.run(import).says(2, &["unpacks to more than the limit"]);
}
