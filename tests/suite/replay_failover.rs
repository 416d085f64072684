//! Failover, estimates and the table of moves in a replay.

use serde_json::{Value, json};
use wattpack::engine::Cancel;
use wattpack::simulation::replay::{
    Datacentre, Figures, Migration, Policy, Search, Traces, View, generate, own_policies, policy,
    replay, replay_with_observer,
};

use crate::support::command::Desk;

const TICK_SECONDS: f64 = 360.0;

/// Six hosts of 10 CPUs, 16 GiB and a flat 100 W in three racks, and two VMs of 8 CPUs and
/// `memory` GiB on the first.
fn build_fleet(memory: f64, failover: Value) -> Value {
    let hosts = ["a", "b", "c"].map(|rack| {
        json!({"id": rack, "count": 2, "capacity": {"cpu": 10, "memory": 16}, "limit": {"cpu": 4},
            "power": [100, 100], "labels": {"rack": rack}})
    });
    let vms =
        json!([{"id": "v", "count": 2, "demand": {"cpu": 8, "memory": memory}, "host": "a-1"}]);
    let mut fleet = json!({"hosts": hosts, "vms": vms});
    fleet.as_object_mut().unwrap().extend(failover.as_object().unwrap().clone());
    fleet
}

fn build_datacentre(fleet: Value) -> Datacentre {
    Datacentre::new(&serde_json::from_value(fleet).unwrap()).unwrap()
}

/// Replays `fleet` with the same `shares` for each VM.
fn run_replay(fleet: Value, shares: &[f64], policy: &mut dyn Policy) -> Figures {
    let datacentre = build_datacentre(fleet);
    let series = vec![(String::new(), shares.to_vec()); datacentre.vms.len()];
    let traces = Traces::new(series, TICK_SECONDS).unwrap();
    replay(&datacentre, &traces, policy, &Cancel::default()).unwrap()
}

fn list_active_host_counts(figures: &Figures) -> Vec<f64> {
    figures.ticks.iter().map(|tick| tick.active).collect()
}

/// Requests the same migrations at every tick.
struct FixedPolicy(Vec<Migration>);

impl Policy for FixedPolicy {
    fn decide(&mut self, _: &View) -> Vec<Migration> {
        self.0.clone()
    }
}

#[test]
fn every_policy_keeps_the_hosts_that_failover_needs() {
    let cases = [
        (json!({}), 1.0),
        (json!({"survive_host_loss": true}), 2.0),
        (json!({"survive_host_loss": true, "host_failures": 2}), 3.0),
        (json!({"survive_host_loss": true, "min_hosts": 4}), 4.0),
        (json!({"survive_domain_loss": "rack"}), 2.0),
    ];
    for (failover, expected_host_count) in cases {
        for name in own_policies().chain(["redistribute"]) {
            let mut policy = Search { evaluations: 5, ..Search::default() }.policy(name).unwrap();
            let figures = run_replay(build_fleet(4.0, failover.clone()), &[0.1; 3], &mut *policy);
            assert_eq!(figures.active_hosts, expected_host_count, "{name} with {failover}");
            assert!((figures.kwh - 0.03 * expected_host_count).abs() < 1e-12, "{name}");
            assert_eq!(figures.failover.unwrap_or_default().unprotected, 0.0);
        }
    }
}

#[test]
fn spares_follow_the_cpu_demand_of_each_tick() {
    let fleet = build_fleet(4.0, json!({"survive_host_loss": true}));
    let figures = run_replay(fleet, &[0.5, 0.75, 0.5], &mut *policy("none").unwrap());
    assert_eq!(list_active_host_counts(&figures), [2.0, 3.0, 2.0]);
    assert_eq!(figures.failover.unwrap().spare_hosts, 4.0 / 3.0);
}

#[test]
fn a_drained_host_is_no_spare_and_the_lack_of_one_is_reported() {
    let mut fleet = build_fleet(4.0, json!({"survive_host_loss": true}));
    fleet["hosts"][0]["count"] = 1.into();
    fleet["hosts"][1]["drain"] = true.into();
    fleet["hosts"][2]["count"] = 1.into();
    let figures = run_replay(fleet, &[0.5, 0.75], &mut *policy("none").unwrap());
    assert_eq!(list_active_host_counts(&figures), [2.0, 2.0]);
    assert_eq!(figures.failover.unwrap().unprotected, 0.5);
}

#[test]
fn only_the_migration_that_breaks_failover_is_refused() {
    // `large` fits only on `a` and `b`, and `b` has room for it beside `tiny` but not `small`.
    let build_host = |id, memory| json!({"id": id, "capacity": {"cpu": 10, "memory": memory}, "power": [100, 100]});
    let build_vm =
        |id, memory, host| json!({"id": id, "demand": {"cpu": 1, "memory": memory}, "host": host});
    let fleet = json!({
        "hosts": [build_host("a", 16), build_host("b", 16), build_host("c", 8), build_host("d", 8)],
        "vms": [build_vm("large", 12, "a"), build_vm("small", 6, "c"), build_vm("tiny", 1, "c")],
        "survive_host_loss": true,
    });
    let mut policy = FixedPolicy(vec![Migration { vm: 1, to: 1 }, Migration { vm: 2, to: 1 }]);
    let traces = Traces::new(vec![(String::new(), vec![0.1; 2]); 3], TICK_SECONDS).unwrap();
    let mut moved_vms = Vec::new();
    let figures = replay_with_observer(
        &build_datacentre(fleet),
        &traces,
        &mut policy,
        &Cancel::default(),
        &mut |record| moved_vms.push(record.vm),
    )
    .unwrap();
    assert_eq!(moved_vms, [2]);
    assert_eq!(figures.refused, 1);
    assert_eq!(figures.failover.unwrap().unprotected, 0.0);
}

#[test]
fn auto_empties_no_host_that_would_stay_on_as_a_spare() {
    for (has_failover, expected_migrations) in [(true, 0), (false, 1)] {
        let mut fleet = build_fleet(4.0, json!({"survive_host_loss": has_failover}));
        fleet["hosts"].as_array_mut().unwrap().truncate(1);
        let build_vm = |host| json!({"id": host, "demand": {"cpu": 8, "memory": 4}, "host": host});
        fleet["vms"] = json!(["a-1", "a-2"].map(build_vm));
        let figures = run_replay(fleet, &[0.1; 6], &mut *policy("auto").unwrap());
        assert_eq!(figures.migrations, expected_migrations);
    }
}

#[test]
fn auto_consolidates_past_the_clusters_that_failover_keeps_on() {
    // Each of the first four clusters needs both its hosts, and they are the least used.
    let mut hosts = Vec::new();
    let mut vms = Vec::new();
    let mut rules = Vec::new();
    for (cluster, host_count) in [("a", 2), ("b", 2), ("c", 2), ("d", 2), ("e", 3)] {
        hosts.push(json!({"id": cluster, "count": host_count, "capacity": {"cpu": 100},
            "power": [100, 100]}));
        let ids = Vec::from_iter((1..=2 * host_count).map(|vm| format!("{cluster}{vm}")));
        for (index, id) in ids.iter().enumerate() {
            let host = format!("{cluster}-{}", index / 2 + 1);
            vms.push(json!({"id": id, "demand": {"cpu": host_count}, "host": host}));
        }
        rules.push(json!({"kind": "only", "vms": ids, "hosts": [cluster]}));
    }
    let fleet = json!({"hosts": hosts, "vms": vms, "rules": rules, "survive_host_loss": true});
    let figures = run_replay(fleet, &[0.1; 8], &mut *policy("auto").unwrap());
    assert_eq!(list_active_host_counts(&figures).last(), Some(&10.0));
}

#[test]
fn the_hosts_that_are_on_hold_all_memory_after_a_failure_at_every_tick() {
    let hosts = json!([{"id": "h", "count": 12, "capacity": {"cpu": 16, "memory": 32},
        "limit": {"cpu": 4}, "power": [90, 260]}]);
    let vms = json!([{"id": "v", "count": 24, "demand": {"cpu": 4, "memory": 8}}]);
    let datacentre =
        build_datacentre(json!({"hosts": hosts, "vms": vms, "survive_host_loss": true}));
    let traces = generate(24, 30, 5).unwrap();
    for name in own_policies() {
        let mut policy = policy(name).unwrap();
        let figures = replay(&datacentre, &traces, &mut *policy, &Cancel::default()).unwrap();
        assert!(figures.ticks.iter().all(|tick| tick.active > 7.0 - 1e-9), "{name}");
        assert_eq!(figures.failover.unwrap().unprotected, 0.0, "{name}");
    }
}

/// A directory with `fleet.json` and `t.csv`. The VMs `=web` and `db` run on a host each.
fn create_directory(further_keys: Value) -> Desk {
    let mut fleet = build_fleet(0.0, further_keys);
    fleet["format"] = 1.into();
    fleet["problem"] = "redistribution".into();
    fleet["vms"] = json!([
        {"id": "101", "name": "=web", "demand": {"cpu": 8, "memory": 10}, "host": "a-1"},
        {"id": "db", "demand": {"cpu": 8, "memory": 4}, "host": "b-1"},
    ]);
    let directory = Desk::new();
    directory.write("fleet.json", fleet.to_string());
    directory.write("t.csv", "minutes,=web,db\n0,10,20\n5,10,20\n10,10,20\n");
    directory
}

#[test]
fn no_failover_drops_the_reserve_and_is_recorded() {
    let directory = create_directory(json!({"survive_host_loss": true, "host_failures": 2}));
    let command = "replay t.csv --fleet fleet.json --policy none";
    directory.run(command).says(0, &["Spares", "Capacity for failover is reserved"]);
    let reserved = directory.run(&format!("{command} --json")).json();
    assert_eq!(reserved["active_hosts"], 3.0);
    assert_eq!(reserved["spare_hosts"], 1.0);
    let dropped = directory.run(&format!("{command} --json --no-failover")).json();
    assert_eq!(dropped["active_hosts"], 2.0);
    assert_eq!(dropped["what_if"]["no_failover"], true);
    assert!(dropped.get("spare_hosts").is_none());
}

#[test]
fn estimates_are_marked_in_the_summary_the_json_and_the_report() {
    for is_estimated in [true, false] {
        let directory = create_directory(json!({"about": {"estimated": is_estimated}}));
        let command = "replay t.csv --fleet fleet.json --policy none";
        let summary = directory.run(&format!("{command} --report r.html")).out;
        assert_eq!(summary.contains("kWh (estimate)"), is_estimated, "{summary}");
        assert_eq!(directory.read("r.html").contains("Power (estimate)"), is_estimated);
        let result = directory.run(&format!("{command} --json")).json();
        assert_eq!(result["about"]["estimated"] == true, is_estimated);
    }
}

#[test]
fn csv_lists_each_migration_with_names_as_text() {
    let directory = create_directory(json!({}));
    let command = "replay t.csv --fleet fleet.json --policy none,pebfd";
    directory.run(&format!("{command} --csv moves.csv")).says(0, &[]);
    let expected = "\u{feff}policy,tick,start_seconds,duration_seconds,vm,name,from,to\n\
        pebfd,1,300,8.5899,101,'=web,a-1,b-1\n";
    assert_eq!(directory.read("moves.csv"), expected);
    directory.run(&format!("{command} --csv t.csv")).says(2, &["it is the input"]);
    directory.run(&format!("{command} --csv out --report out")).says(2, &["another output"]);
}

#[test]
fn csv_names_the_vms_of_the_standard_experiment_after_their_traces() {
    let directory = create_directory(json!({}));
    let result = directory.run("replay t.csv --policy pebfd --csv moves.csv --json").json();
    let table = directory.read("moves.csv");
    assert_eq!(result["migrations"], table.lines().count() - 1);
    assert!(table.contains(",'=web,'=web,host-1,host-2"), "{table}");
}
