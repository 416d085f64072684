//! `import --loads`.

use serde_json::{Value, json};

use super::ImportedPlan;
use crate::monitoring_data::{START_SECONDS, format_answer};
use crate::support::command::Desk;

const IMPORT: &str = "import table hosts.csv vms.csv --no-failover --loads loads";

/// Two hosts of 10 cores, each with a VM of 8 vCPUs, and `loads` as their monitoring data.
fn create_directory(loads: &str) -> Desk {
    let directory = Desk::new();
    directory.write("hosts.csv", "host,cores,memory\nh1,10,64\nh2,10,64\n");
    directory.write("vms.csv", "vm,vcpus,memory,host,load\nweb,8,8,h1,0.1\nbatch,8,8,h2,0.1\n");
    directory.write("loads", loads);
    directory
}

/// An hourly table, from the percentages of `web` and `batch` at each hour.
fn format_table(hour_count: usize, format_samples: impl Fn(usize) -> &'static str) -> String {
    let format_row = |hour| format!("{},{}\n", START_SECONDS + 3600 * hour, format_samples(hour));
    "time,web,batch\n".to_owned() + &String::from_iter((0..hour_count).map(format_row))
}

#[track_caller]
fn import_loads(directory: &Desk, options: &str) -> (Vec<Value>, String) {
    let output = directory.run(&format!("{IMPORT} {options}"));
    let loads =
        output.json()["vms"].as_array().unwrap().iter().map(|vm| vm["load"].clone()).collect();
    (loads, output.err.split_whitespace().collect::<Vec<_>>().join(" "))
}

#[test]
fn vms_share_a_host_only_if_their_peaks_differ() {
    for (samples, expected) in [(["75,10", "10,75"], true), (["75,75", "10,10"], false)] {
        let directory = create_directory(&format_table(48, |hour| samples[hour % 24 / 12]));
        let plan = ImportedPlan::new(&directory, IMPORT.trim_start_matches("import "), "");
        let assignment = &plan.solution["assignment"];
        assert_eq!(assignment["web"] == assignment["batch"], expected, "{}", plan.summary);
    }
}

#[test]
fn limits_hold_in_each_slot_and_are_not_raised_for_the_sum_of_peaks() {
    let directory = create_directory(&format_table(24, |hour| ["75,10", "10,75"][hour / 12]));
    directory.write("hosts.csv", "host,cores,memory\nh1,10,64\n");
    directory.edit("vms.csv", "h2", "h1");
    assert_eq!(directory.run(IMPORT).json()["hosts"][0]["limit"]["load"], 0.8);
}

#[test]
fn a_slot_takes_the_peak_or_the_percentile() {
    let directory =
        create_directory(&format_table(48, |hour| if hour == 30 { "100,50" } else { "25,50" }));
    assert_eq!(import_loads(&directory, "--slot 12h").0[0], json!([8, 2]));
    assert_eq!(import_loads(&directory, "--slot 12h --percentile 95").0[0], json!([2, 2]));
    let (loads, account) = import_loads(&directory, "--profile weekly --slot 1d --percentile 95");
    assert_eq!(loads[0], json!([2, 2, 8, 8, 8, 8, 8]));
    assert!(
        account.contains("Monday 00:00 UTC") && account.contains("without a sample"),
        "{account}"
    );
}

#[test]
fn slots_follow_the_time_zone_or_the_offsets_of_the_file() {
    let directory =
        create_directory(&format_table(24, |hour| if hour == 5 { "100,50" } else { "25,50" }));
    for (zone, expected) in
        [("UTC", [8, 2, 2, 2]), ("+02:00", [2, 8, 2, 2]), ("-06:00", [2, 2, 2, 8])]
    {
        assert_eq!(
            import_loads(&directory, &format!("--slot 6h --time-zone {zone}")).0[0],
            json!(expected)
        );
    }
    directory.write("loads", "time,web\n2025-06-02T01:00+09:00,50\n2025-06-02T13:00+09:00,25\n");
    assert_eq!(import_loads(&directory, "--slot 12h").0[0], json!([4, 2]));
}

#[test]
fn a_vm_without_data_is_estimated_and_named() {
    let labels =
        ["WEB.example.com:9100", "other:9100"].map(|it| json!({"instance": it, "job": "node"}));
    let directory = create_directory(&format_answer(
        43_200,
        &labels.map(|it| (it, vec![Some(50.0), Some(25.0)])),
    ));
    let (loads, account) = import_loads(&directory, "--slot 12h");
    assert_eq!(loads, [json!([4, 2]), json!(4)]);
    assert!(account.contains("is higher: batch") && account.contains("other:9100"), "{account}");
}

#[test]
fn proxmox_guests_match_by_id_and_count_in_cores() {
    let series = [(
        json!({"__name__": "pve_cpu_usage_ratio", "id": "qemu/100"}),
        vec![Some(1.0), Some(0.5)],
    )];
    let directory = create_directory(&format_answer(43_200, &series));
    let resources = json!([
        {"type": "node", "node": "a", "status": "online", "maxcpu": 16, "maxmem": 1u64 << 36},
        {"type": "qemu", "vmid": 100, "name": "web", "node": "a", "status": "running", "maxcpu": 4, "maxmem": 1 << 30},
    ]);
    directory.write("cluster.json", resources.to_string());
    let fleet = directory.run("import proxmox cluster.json --loads loads --slot 12h").json();
    assert_eq!(fleet["vms"][0]["load"], json!([2, 1]));
}

#[test]
fn unusable_data_and_options_are_refused() {
    let directory = create_directory(&format_table(4, |_| "6,3"));
    assert_eq!(import_loads(&directory, "--unit cores --slot 1d").0, [json!([6]), json!([3])]);
    for (options, expected) in [
        ("", "percentages or cores"),
        ("--unit cores --slot 7h", "does not divide"),
        ("--percentile 0.95", "such as 95"),
        ("--time-zone Mars/Olympus", "Europe/Berlin"),
        ("-o loads", "loads"),
    ] {
        directory.run(&format!("{IMPORT} {options}")).says(2, &[expected]);
    }
    directory.run("import table hosts.csv vms.csv --percentile 95").says(2, &["--loads"]);
    for (loads, expected) in
        [("web\n50\n60\n", "no times"), ("seconds,x,y\n0,50,9\n60,60,9\n", "named after")]
    {
        directory.write("loads", loads);
        directory.run(IMPORT).says(2, &[expected]);
    }
}
