//! Executes the scripts of `--commands` against mock clusters.

use serde_json::{Value, json};

use crate::support::mock_cluster::{Behavior, MockCluster, MockVm, Platform};

/// Defines a test of each scenario for each platform.
macro_rules! test_platforms {
    ($($scenario:ident,)*) => {
        mod shell {
            $(#[test]
            fn $scenario() {
                super::$scenario(super::Platform::Proxmox);
            })*
        }
        mod powershell {
            $(#[test]
            #[ignore = "needs pwsh on PATH"]
            fn $scenario() {
                super::$scenario(super::Platform::Vsphere);
            })*
        }
    };
}

test_platforms! {
    runs_waves_in_order_and_second_run_is_no_op,
    waits_for_delayed_and_queued_migrations,
    times_out_if_vm_never_arrives,
    fails_if_vm_does_not_run_on_target,
    stops_at_failed_move_and_resumes,
    resumes_with_migration_in_progress,
    refuses_locked_vm,
    refuses_unexpected_location,
    refuses_unexpected_power_state,
    refuses_unavailable_host,
    refuses_invalid_timeout,
    fails_if_host_is_not_empty,
    checks_empty_hosts_without_moves,
    retries_failed_queries,
    failed_queries_are_not_success,
    resumes_vm_that_returns_to_its_first_host,
    moves_stopped_vm_offline,
    passes_names_as_text,
    maintenance_waits_for_operator_and_resumes,
    maintenance_stops_at_occupied_or_absent_host,
}

const WAVES: [&[&str]; 2] = [&["101 h3", "102 h3"], &["103 h3"]];

fn create_fleet(hosts: &[&str], vms: &[(&str, &str)]) -> Value {
    let hosts =
        hosts.iter().map(|id| json!({"id": id, "capacity": {"cpu": 16}, "power": [100, 200]}));
    let vms = vms.iter().map(|(id, host)| json!({"id": id, "demand": {"cpu": 2}, "host": host}));
    json!({
        "format": 1, "problem": "redistribution",
        "hosts": hosts.collect::<Vec<_>>(), "vms": vms.collect::<Vec<_>>(),
    })
}

/// The plan with `waves` of moves, each a VM and its target.
fn create_plan(fleet: &Value, waves: &[&[(&str, &str)]]) -> Value {
    let mut assignment = json!({});
    for vm in fleet["vms"].as_array().unwrap() {
        assignment[vm["id"].as_str().unwrap()] = vm["host"].clone();
    }
    let mut plan_waves = Vec::new();
    for wave in waves {
        let mut moves = Vec::new();
        for &(vm, target) in *wave {
            moves.push(json!({"vm": vm, "from": assignment[vm], "to": target}));
            assignment[vm] = json!(target);
        }
        plan_waves.push(moves);
    }
    json!({"assignment": assignment, "waves": plan_waves})
}

/// A cluster in the initial state of `fleet`, whose VMs are numbered from 101, and its script.
fn create_cluster(platform: Platform, fleet: &Value, waves: &[&[(&str, &str)]]) -> MockCluster {
    let cluster = MockCluster::new(platform);
    for host in fleet["hosts"].as_array().unwrap() {
        cluster.add_host(host["id"].as_str().unwrap(), "");
    }
    for (id, vm) in (101..).zip(fleet["vms"].as_array().unwrap()) {
        let name = vm.get("name").unwrap_or(&vm["id"]).as_str().unwrap();
        let mut mock_vm = MockVm::new(id, name, vm["host"].as_str().unwrap());
        if vm["container"] == true {
            mock_vm.kind = "lxc".into();
        }
        if vm["stopped"] == true {
            mock_vm.status = "stopped".into();
        }
        cluster.write_vm(&mock_vm);
    }
    cluster.write_script(fleet, &create_plan(fleet, waves));
    cluster
}

fn create_default_fleet() -> Value {
    create_fleet(&["h1", "h2", "h3"], &[("101", "h1"), ("102", "h2"), ("103", "h1"), ("104", "h3")])
}

/// A cluster whose script empties h1 and h2 by `WAVES`.
fn create_default_cluster(platform: Platform) -> MockCluster {
    create_cluster(
        platform,
        &create_default_fleet(),
        &[&[("101", "h3"), ("102", "h3")], &[("103", "h3")]],
    )
}

fn runs_waves_in_order_and_second_run_is_no_op(platform: Platform) {
    let cluster = create_default_cluster(platform);
    let run = cluster.run_script();
    run.assert_success(&WAVES);
    assert!(run.output.out.contains("h2 is empty, and can be switched off"), "{run:?}");
    assert!((101..=104).all(|id| cluster.read_vm(id).host == "h3"));
    cluster.set_host_state("h1", "offline");
    cluster.run_script().assert_success(&[]);
}

fn waits_for_delayed_and_queued_migrations(platform: Platform) {
    for behavior in [Behavior::Delayed, Behavior::Queued] {
        let cluster = create_default_cluster(platform);
        for id in [101, 103] {
            cluster.update_vm(id, |vm| vm.behavior = behavior);
        }
        cluster.run_script().assert_success(&WAVES);
        assert_eq!(cluster.read_vm(103).host, "h3");
    }
}

fn times_out_if_vm_never_arrives(platform: Platform) {
    let cluster = create_default_cluster(platform);
    cluster.update_vm(102, |vm| vm.behavior = Behavior::Dropped);
    let run = cluster.run_script_with_timeout("2");
    run.assert_failure(2, &["Timeout after 2 s", "102 is on h2, expected on h3"]);
    assert!(!run.output.out.contains("is done"), "{run:?}");
}

fn fails_if_vm_does_not_run_on_target(platform: Platform) {
    let cluster = create_default_cluster(platform);
    cluster.update_vm(102, |vm| vm.behavior = Behavior::Crashed);
    let expected =
        if platform == Platform::Proxmox { "expected running" } else { "expected PoweredOn" };
    cluster.run_script_with_timeout("2").assert_failure(2, &["102", expected]);
    cluster.run_script_with_timeout("0").assert_failure(0, &["102", expected]);
}

fn stops_at_failed_move_and_resumes(platform: Platform) {
    for behavior in [Behavior::Failing, Behavior::Aborted] {
        let cluster = create_default_cluster(platform);
        cluster.update_vm(101, |vm| vm.behavior = Behavior::Delayed);
        cluster.update_vm(102, |vm| vm.behavior = behavior);
        cluster.run_script().assert_failure(2, &["Wave 1 failed", "102"]);
        assert_eq!(cluster.read_vm(101).host, "h3");
        cluster.update_vm(102, |vm| vm.behavior = Behavior::Immediate);
        cluster.run_script().assert_success(&[&["102 h3"], &["103 h3"]]);
    }
}

fn resumes_with_migration_in_progress(platform: Platform) {
    // The migration is running, is about to start, or stays queued during the first checks.
    for (behavior, ticks) in [(Behavior::Delayed, 3), (Behavior::Queued, 5), (Behavior::Queued, 9)]
    {
        let cluster = create_default_cluster(platform);
        cluster.update_vm(101, |vm| vm.host = "h3".into());
        cluster.update_vm(102, |vm| {
            vm.behavior = behavior;
            vm.target = "h3".into();
            vm.ticks = ticks;
        });
        let mut run = cluster.run_script();
        // Proxmox does not list a queued HA request, so the script repeats it.
        if platform == Platform::Proxmox && ticks > 3 {
            run.log.retain(|line| !line.starts_with("start 102 h3"));
        }
        run.assert_success(&[&["103 h3"]]);
        assert_eq!(run.log[0], "end 102");
    }
}

fn refuses_locked_vm(platform: Platform) {
    let cluster = create_default_cluster(platform);
    cluster.update_vm(103, |vm| vm.lock = "backup".into());
    cluster.run_script().assert_failure(0, &["103 is locked"]);
}

fn refuses_unexpected_location(platform: Platform) {
    // h3 is the VM's target, but only after wave 1.
    for host in ["h2", "h3"] {
        let cluster = create_default_cluster(platform);
        cluster.update_vm(103, |vm| vm.host = host.into());
        cluster.run_script().assert_failure(0, &[&format!("103 is on {host}, expected on h1")]);
    }
    let cluster = create_default_cluster(platform);
    std::fs::remove_file(cluster.directory.path("vms/103")).unwrap();
    cluster.run_script().assert_failure(0, &["103"]);
}

fn refuses_unexpected_power_state(platform: Platform) {
    let cluster = create_default_cluster(platform);
    cluster.update_vm(103, |vm| vm.status = "stopped".into());
    cluster.run_script().assert_failure(0, &["103", "expected"]);
}

fn refuses_unavailable_host(platform: Platform) {
    let cluster = create_default_cluster(platform);
    cluster.set_host_state("h2", "offline");
    cluster.set_host_state("h3", "maintenance");
    cluster.run_script().assert_failure(0, &["h2 is not", "h3 is to receive", "maintenance mode"]);
}

fn refuses_invalid_timeout(platform: Platform) {
    create_default_cluster(platform).run_script_with_timeout("10m").assert_failure(0, &["10m"]);
}

fn fails_if_host_is_not_empty(platform: Platform) {
    let cluster = create_default_cluster(platform);
    cluster.write_vm(&MockVm::new(201, "201", "h1"));
    cluster.write_vm(&MockVm { status: "stopped".into(), ..MockVm::new(202, "202", "h2") });
    cluster.write_vm(&MockVm { kind: "template".into(), ..MockVm::new(203, "203", "h2") });
    if platform == Platform::Vsphere {
        cluster.write_vm(&MockVm::new(204, "vCLS-4f2a", "h2"));
    }
    cluster
        .run_script()
        .assert_failure(3, &["h1 is not empty", ": 201.", "h2 is not empty", ": 202."]);
    for id in [201, 202] {
        cluster.update_vm(id, |vm| vm.host = "h3".into());
    }
    cluster.run_script().assert_success(&[]);
}

fn checks_empty_hosts_without_moves(platform: Platform) {
    let cluster = create_cluster(platform, &create_fleet(&["h1", "h2"], &[("101", "h1")]), &[]);
    cluster.run_script().assert_success(&[]);
    cluster.write_vm(&MockVm::new(201, "201", "h2"));
    cluster.run_script().assert_failure(0, &["h2 is not empty"]);
}

fn retries_failed_queries(platform: Platform) {
    let cluster = create_default_cluster(platform);
    cluster.update_vm(101, |vm| vm.behavior = Behavior::Queued);
    cluster.fail_queries([1, 2, 7, 8, 9, 10, 14, 15, 19, 23, 26, 29, 32]);
    cluster.run_script().assert_success(&WAVES);
}

fn failed_queries_are_not_success(platform: Platform) {
    let fleet = create_fleet(&["h1", "h2"], &[("101", "h1"), ("102", "h2")]);
    let create = || create_cluster(platform, &fleet, &[&[("101", "h2")]]);
    let cluster = create();
    cluster.run_script().assert_success(&[&["101 h2"]]);
    // The queries fail from the start, from the first poll of the wave, or from the last query.
    let (first_poll, last_query) = if platform == Platform::Proxmox { (4, 5) } else { (6, 8) };
    for (first_failure, request_count) in [(1, 0), (first_poll, 1), (last_query, 1)] {
        let cluster = create();
        cluster.fail_queries(first_failure..5000);
        cluster.run_script_with_timeout("1").assert_failure(request_count, &["Connection reset"]);
    }
}

fn resumes_vm_that_returns_to_its_first_host(platform: Platform) {
    let waves: [&[_]; 4] = [&[("101", "h3")], &[("102", "h1")], &[("103", "h2")], &[("101", "h1")]];
    let requests: [&[_]; 4] = [&["101 h3"], &["102 h1"], &["103 h2"], &["101 h1"]];
    for completed_count in 0..=waves.len() {
        let cluster = create_cluster(platform, &create_default_fleet(), &waves);
        for (id, target) in waves[..completed_count].concat() {
            cluster.update_vm(id.parse().unwrap(), |vm| vm.host = target.into());
        }
        cluster.run_script().assert_success(&requests[completed_count..]);
    }
}

fn moves_stopped_vm_offline(platform: Platform) {
    let mut fleet = create_default_fleet();
    fleet["vms"][0]["stopped"] = json!(true);
    let cluster = create_cluster(platform, &fleet, &[&[("101", "h3")]]);
    if platform == Platform::Vsphere {
        cluster.update_vm(101, |vm| vm.status = "suspended".into());
    }
    let run = cluster.run_script();
    run.assert_success(&[&["101 h3"]]);
    assert_eq!(run.log[0], "start 101 h3");
}

fn passes_names_as_text(platform: Platform) {
    let target = "a'b; $(c)";
    let mut fleet = create_fleet(&["h *", target], &[("101", "h *"), ("102", "h *")]);
    fleet["vms"][0]["name"] = json!("a'b; c\ntouch broken");
    fleet["vms"][1]["name"] = json!("数据库 ’*[");
    let cluster = create_cluster(platform, &fleet, &[&[("101", target)], &[("102", target)]]);
    cluster.run_script().assert_success(&[&["101 a'b; $(c)"], &["102 a'b; $(c)"]]);
    assert!(!cluster.directory.path("broken").exists());
}

#[test]
fn shell_options_match_guest_type() {
    let mut fleet = create_default_fleet();
    for (index, key) in
        [(1, "local_disks"), (2, "container"), (2, "local_disks"), (3, "container"), (3, "stopped")]
    {
        fleet["vms"][index][key] = json!(true);
    }
    let waves: [&[_]; 4] = [&[("101", "h3")], &[("102", "h3")], &[("103", "h3")], &[("104", "h1")]];
    let run = create_cluster(Platform::Proxmox, &fleet, &waves).run_script();
    let requests: Vec<_> = run.log.iter().filter_map(|line| line.strip_prefix("start ")).collect();
    let expected =
        ["101 h3 --online", "102 h3 --online --with-local-disks", "103 h3 --restart", "104 h1"];
    assert_eq!((run.output.code, requests), (0, expected.to_vec()), "{run:?}");
}

/// A cluster in the state of `resources`, and the plan and script that are made from that export.
fn import_cluster(resources: &str) -> (MockCluster, Value) {
    let cluster = MockCluster::new(Platform::Proxmox);
    for row in serde_json::from_str::<Vec<Value>>(resources).unwrap() {
        let node = row["node"].as_str().unwrap();
        if row["type"] == "node" {
            cluster.add_host(node, "");
        } else if let Some(vmid) = row["vmid"].as_u64() {
            let mut vm = MockVm::new(vmid as u32, "guest", node);
            vm.lock = row["lock"].as_str().unwrap_or_default().into();
            if row["hastate"].is_string() {
                vm.behavior = Behavior::Queued;
            }
            cluster.write_vm(&vm);
        }
    }
    cluster.directory.write("resources.json", resources);
    assert_eq!(cluster.directory.run("import proxmox resources.json -o f.json").code, 0);
    let solve = "solve f.json --evaluations 2000 --threads 1 --json --commands p.sh";
    let plan = cluster.directory.run(solve).json();
    (cluster, plan)
}

#[test]
fn ha_guests_are_on_their_targets_when_script_succeeds() {
    let (cluster, plan) =
        import_cluster(include_str!("../fixtures/cases/proxmox/ha-guests/resources.json"));
    let run = cluster.run_script();
    assert!(run.output.code == 0 && !run.log.is_empty(), "{run:?}");
    for (vmid, host) in plan["assignment"].as_object().unwrap() {
        assert_eq!(*host, cluster.read_vm(vmid.parse().unwrap()).host);
    }
}

#[test]
fn locked_guests_never_migrate() {
    let resources = include_str!("../fixtures/cases/proxmox/locked/resources.json");
    let (cluster, plan) = import_cluster(resources);
    let run = cluster.run_script();
    assert!(run.log.is_empty(), "{run:?}");
    assert_eq!((run.output.code, plan["breakdown"]["moves"].as_f64()), (0, Some(0.0)), "{run:?}");

    // The backup starts after the export.
    let (cluster, plan) = import_cluster(&resources.replace(r#""lock""#, r#""comment""#));
    let last_wave = plan["waves"].as_array().unwrap().last().unwrap();
    let vmid = last_wave[0]["vm"].as_str().unwrap();
    cluster.update_vm(vmid.parse().unwrap(), |vm| vm.lock = "backup".into());
    cluster.run_script().assert_failure(0, &[&format!("Guest {vmid} is locked (backup)")]);
}

/// Two VMs named `web`, each given by its id and host.
fn create_repeated_name_fleet(vms: [(&str, &str); 2]) -> Value {
    let mut fleet = create_fleet(&["h1", "h2", "h3"], &vms);
    for index in 0..vms.len() {
        fleet["vms"][index]["name"] = json!("web");
    }
    fleet
}

#[test]
fn repeated_name_caution_needs_same_host_and_no_vsphere_id() {
    for (vms, expected) in [
        ([("vm-101", "h1"), ("vc-a/vm-102", "h1")], false),
        ([("vm-101", "h1"), ("50000000-0000-0000-0000-000000000102", "h1")], false),
        ([("web", "h1"), ("web (2)", "h2")], false),
        ([("web", "h1"), ("web (2)", "h1")], true),
    ] {
        let fleet = create_repeated_name_fleet(vms);
        let cluster = MockCluster::new(Platform::Vsphere);
        let output = cluster.write_script(&fleet, &create_plan(&fleet, &[]));
        assert_eq!(output.err.contains("several VMs on h1"), expected, "{vms:?}");
    }
}

#[test]
#[ignore = "needs pwsh on PATH"]
fn powershell_selects_repeated_name_by_id() {
    for id in ["vm-102", "50000000-0000-0000-0000-000000000102"] {
        let fleet = create_repeated_name_fleet([("vm-101", "h1"), (id, "h1")]);
        let cluster = create_cluster(Platform::Vsphere, &fleet, &[&[(id, "h2")]]);
        cluster.run_script().assert_success(&[&["102 h2"]]);
        std::fs::remove_file(cluster.directory.path("vms/102")).unwrap();
        cluster.run_script().assert_failure(0, &["matches 0 VMs"]);
    }
}

#[test]
#[ignore = "needs pwsh on PATH"]
fn powershell_selects_repeated_name_without_id_by_host() {
    let waves: [&[_]; 2] = [&[("web (2)", "h3")], &[("web", "h3")]];
    let fleet = create_repeated_name_fleet([("web", "h1"), ("web (2)", "h2")]);
    let cluster = create_cluster(Platform::Vsphere, &fleet, &waves);
    cluster.run_script().assert_success(&[&["102 h3"], &["101 h3"]]);
    cluster.run_script().assert_success(&[]);

    let fleet = create_repeated_name_fleet([("web", "h1"), ("web (2)", "h1")]);
    let cluster = create_cluster(Platform::Vsphere, &fleet, &waves);
    cluster.run_script().assert_failure(0, &["VM web matches 2 VMs"]);
}

#[test]
#[ignore = "needs pwsh on PATH"]
fn powershell_finds_hosts_and_vms_on_their_vcenter() {
    let hosts = ["vc-a/esx1", "vc-a/esx2", "vc-b/esx1", "vc-b/esx2"];
    let mut fleet = create_fleet(&hosts, &[("vc-a/vm-101", hosts[0]), ("vc-b/vm-101", hosts[3])]);
    let cluster = MockCluster::new(Platform::Vsphere);
    for (index, id) in hosts.iter().enumerate() {
        let (server, name) = id.split_once('/').unwrap();
        fleet["hosts"][index]["name"] = json!(name);
        fleet["hosts"][index]["labels"] = json!({"vcenter": server});
        cluster.add_host(name, server);
    }
    for (index, (server, host)) in [("vc-a", "esx1"), ("vc-b", "esx2")].into_iter().enumerate() {
        fleet["vms"][index]["name"] = json!("web");
        let behavior = Behavior::Delayed;
        cluster.write_vm(&MockVm {
            server: server.into(),
            behavior,
            ..MockVm::new(101, "web", host)
        });
    }
    cluster.write_script(&fleet, &create_plan(&fleet, &[&[("vc-a/vm-101", hosts[2])]]));
    cluster.run_script().assert_failure(0, &["another vCenter, vc-b"]);

    let moves = [("vc-a/vm-101", hosts[1]), ("vc-b/vm-101", hosts[2])];
    cluster.write_script(&fleet, &create_plan(&fleet, &[&moves]));
    cluster.run_script().assert_success(&[&["vc-a101 esx2", "vc-b101 esx1"]]);
}

/// A cluster whose script maintains h2, h3 and h1 in turn, with 1, 2 and 2 moves.
fn create_maintenance_cluster(platform: Platform) -> MockCluster {
    let cluster = create_cluster(platform, &create_default_fleet(), &[]);
    let output = cluster.directory.run(match platform {
        Platform::Proxmox => "maintain f.json --commands p.sh --hypervisor proxmox --report r.html",
        Platform::Vsphere => {
            "maintain f.json --commands p.ps1 --hypervisor vsphere --report r.html"
        }
    });
    output.says(0, &["3 of 3 emptied", "5 for 4 VMs", "1: h2"]);
    assert!(cluster.directory.read("r.html").contains("Every move"));
    cluster
}

fn maintenance_waits_for_operator_and_resumes(platform: Platform) {
    let cluster = create_maintenance_cluster(platform);
    let run = cluster.run_script_with_input(&[], "yes\ndone\n");
    run.assert_failure(3, &["Standard input ended"]);
    assert!(run.output.out.contains("h3 is empty, and ready for maintenance"), "{run:?}");
    assert!((run.output.out + &run.output.err).contains("WATTPACK_FIRST_BATCH=2"));

    let run = cluster.run_script_with_input(&[("WATTPACK_FIRST_BATCH", "4")], "done\n");
    run.assert_failure(0, &["expected 1 to 3"]);
    let run = cluster.run_script_with_input(&[("WATTPACK_FIRST_BATCH", "2")], "done\ndone\n");
    assert!(run.output.code == 0 && run.output.out.contains("maintenance is complete."), "{run:?}");
    assert!((101..=104).all(|id| cluster.read_vm(id).host != "h1"));
}

fn maintenance_stops_at_occupied_or_absent_host(platform: Platform) {
    let cluster = create_maintenance_cluster(platform);
    cluster.write_vm(&MockVm::new(200, "unknown", "h2"));
    let run = cluster.run_script_with_input(&[], "done\n");
    run.assert_failure(1, &["h2 is not empty"]);
    assert!(!run.output.out.contains("ready for maintenance"), "{run:?}");

    cluster.update_vm(200, |vm| vm.host = "h1".into());
    cluster.set_host_state("h2", "maintenance");
    let run = cluster.run_script_with_input(&[("WATTPACK_TIMEOUT", "1")], "done\n");
    run.assert_failure(0, &["h2 is in", "No later batch was started"]);
}
