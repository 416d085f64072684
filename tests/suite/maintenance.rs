//! `maintain`. Each batch is checked as a redistribution that drains its hosts.

use std::num::NonZeroUsize;
use std::time::Duration;

use serde_json::{Value, json};
use wattpack::Answer;
use wattpack::engine::Random;
use wattpack::formats::{
    BatchFailover, Format, Instance, Maintenance, MaintenanceOptions, Source, plan_maintenance,
};
use wattpack::rand::{RngExt, SeedableRng};

/// Hosts `h0`, `h1`, … of 100 CPUs in racks of `rack_size`, and VMs `0`, `1`, … of these sizes.
fn create_fleet(sizes_by_host: &[Vec<u32>], rack_size: usize) -> Value {
    let mut hosts = Vec::new();
    let mut vms = Vec::new();
    for (index, sizes) in sizes_by_host.iter().enumerate() {
        let id = format!("h{index}");
        for size in sizes {
            vms.push(json!({"id": vms.len().to_string(), "demand": {"cpu": size}, "host": id}));
        }
        let rack = format!("r{}", index / rack_size);
        hosts.push(json!({
            "id": id, "capacity": {"cpu": 100}, "power": [90, 200], "labels": {"rack": rack}, "cluster": rack,
        }));
    }
    json!({"format": 1, "problem": "redistribution", "hosts": hosts, "vms": vms})
}

fn draw_sizes(host_count: usize, fill: u32, seed: u64) -> Vec<Vec<u32>> {
    let mut random = Random::seed_from_u64(seed);
    let mut draw_host = |_| {
        let mut sizes = Vec::new();
        while let free @ 1.. = fill - sizes.iter().sum::<u32>() {
            sizes.push(random.random_range(2..=16).min(free));
        }
        sizes
    };
    (0..host_count).map(&mut draw_host).collect()
}

fn read_instance(fleet: &Value) -> Instance {
    Instance::read(&Source::new("fleet.json", fleet.to_string()), Format::Json).unwrap()
}

fn plan_batches(fleet: &Value, batch_size: usize) -> Maintenance {
    let options = MaintenanceOptions {
        batch_size: NonZeroUsize::new(batch_size).unwrap(),
        time_limit: Duration::from_secs(3_600),
        ..MaintenanceOptions::default()
    };
    plan_maintenance(&read_instance(fleet), &options).unwrap()
}

/// Plans the maintenance of a valid `fleet`, and checks every batch without failover.
#[track_caller]
fn plan_and_verify(fleet: &Value, batch_size: usize) -> Maintenance {
    let plan = plan_batches(fleet, batch_size);
    let mut current = read_instance(fleet).fleet().unwrap().clone();
    current.survive_host_loss = false;
    current.min_hosts = 0;
    for batch in &plan.batches {
        assert!(batch.hosts.len() <= batch_size);
        let mut before = current.clone();
        for host in &mut before.hosts {
            host.drain |= batch.hosts.contains(&host.id);
        }
        for transfer in batch.waves.iter().flatten() {
            let vm = current.vms.iter_mut().find(|vm| vm.id == transfer.vm).unwrap();
            vm.host = Some(transfer.to.clone());
        }
        let locations = current.vms.iter().map(|vm| (&*vm.id, vm.host.as_deref().unwrap()));
        let waves = Some(batch.waves.clone());
        let answer = Answer { assignment: locations.collect(), waves, ..Answer::default() };
        let audit = Instance::Redistribution(before).model().unwrap().audit(&answer, None).unwrap();
        assert!(audit.valid, "{:?}: {:?}", batch.hosts, audit.violations);
    }
    let maintained = plan.batches.iter().flat_map(|batch| &batch.hosts);
    let mut hosts: Vec<_> = maintained.chain(plan.skipped.iter().map(|it| &it.host)).collect();
    let mut expected_hosts: Vec<_> = current.hosts.iter().map(|host| &host.id).collect();
    hosts.sort();
    expected_hosts.sort();
    assert_eq!(hosts, expected_hosts);
    assert!(
        plan.violations.is_empty() && plan.move_bound <= plan.move_count,
        "{:?}",
        plan.violations
    );
    plan
}

#[test]
fn each_vm_moves_about_once() {
    for (fill, batch_size) in [(60, 1), (60, 4), (90, 1), (90, 3)] {
        let plan = plan_and_verify(&create_fleet(&draw_sizes(60, fill, 1), 10), batch_size);
        // At 90%, VMs of over 10 CPUs fit only an empty host, so batches are smaller.
        assert!(fill == 90 || plan.batches.len() == 60 / batch_size);
        assert!(plan.skipped.is_empty() && 10 * plan.move_count <= 11 * plan.vm_count);
        assert!((fill, batch_size) != (60, 1) || plan.move_count == plan.move_bound);
    }
}

#[test]
fn empty_host_goes_first_and_no_vm_moves_twice() {
    let plan = plan_and_verify(&create_fleet(&[vec![50, 50], vec![90], vec![]], 3), 1);
    assert_eq!((plan.move_count, &plan.switch_on[..]), (3, &["h2".to_owned()][..]));
}

#[test]
fn rules_of_every_kind_hold_after_each_batch() {
    for seed in 0..8 {
        let sizes = draw_sizes(12, 70, seed);
        let get_id = |host: usize, index: usize| {
            (sizes[..host].iter().map(Vec::len).sum::<usize>() + index).to_string()
        };
        let mut fleet = create_fleet(&sizes, 4);
        fleet["rules"] = json!([
            {"kind": "apart", "vms": [get_id(0, 0), get_id(1, 0), get_id(2, 0)]},
            {"kind": "apart", "vms": [get_id(0, 1), get_id(4, 1), get_id(8, 1)], "level": "rack"},
            {"kind": "together", "vms": [get_id(3, 0), get_id(3, 1)]},
            {"kind": "together", "vms": [get_id(5, 0), get_id(6, 0)], "level": "rack"},
            {"kind": "only", "vms": [get_id(7, 0)], "hosts": ["h7", "h8", "h9"]},
            {"kind": "never", "vms": [get_id(9, 0)], "hosts": ["h0", "h10"]},
            {"kind": "avoid", "vms": [get_id(10, 0)], "others": [get_id(11, 0), get_id(11, 1)]},
            {"kind": "spread", "vms": [get_id(1, 2), get_id(5, 2), get_id(9, 2)], "level": "rack"},
        ]);
        for host in [8, 10] {
            fleet["vms"][get_id(host, 3).parse::<usize>().unwrap()]["package"] = json!("shop");
        }
        let plan = plan_and_verify(&fleet, 1 + seed as usize % 2);
        assert_eq!(plan.skipped, [], "seed {seed}");
    }
}

#[test]
fn clusters_are_maintained_side_by_side() {
    let mut fleet = create_fleet(&vec![vec![20, 20, 20]; 16], 4);
    let create_rule = |cluster: usize| {
        let vms: Vec<_> = (0..12).map(|index| (12 * cluster + index).to_string()).collect();
        let hosts: Vec<_> = (0..4).map(|index| format!("h{}", 4 * cluster + index)).collect();
        json!({"kind": "only", "vms": vms, "hosts": hosts})
    };
    fleet["rules"] = (0..4).map(create_rule).collect();
    let plan = plan_and_verify(&fleet, 4);
    assert!(plan.skipped.is_empty() && plan.batches.len() <= 6, "{plan:?}");
}

#[test]
fn other_vms_move_to_make_room() {
    let plan = plan_and_verify(&create_fleet(&[vec![60], vec![30, 30], vec![30, 30]], 3), 1);
    assert_eq!(plan.skipped, []);
}

#[test]
fn spread_is_restored_when_a_rack_returns() {
    let mut fleet = create_fleet(&[vec![10, 10], vec![10, 10], vec![10, 10]], 1);
    fleet["rules"] =
        json!([{"kind": "spread", "vms": ["0", "1", "2", "3", "4", "5"], "level": "rack"}]);
    let plan = plan_and_verify(&fleet, 1);
    assert_eq!(
        plan.batches.iter().map(|batch| batch.hosts.len()).collect::<Vec<_>>(),
        [1, 1, 1, 0]
    );
}

#[test]
fn soft_rule_is_kept_where_it_costs_no_move() {
    let mut fleet = create_fleet(&[vec![], vec![], vec![10], vec![10]], 4);
    fleet["rules"] = json!([{"kind": "never", "vms": ["0", "1"], "hosts": ["h0"], "penalty": 5}]);
    let plan = plan_and_verify(&fleet, 1);
    assert!(plan.batches.iter().flat_map(|batch| batch.waves.concat()).all(|hop| hop.to != "h0"));
}

#[test]
fn hosts_that_cannot_be_emptied_are_skipped_with_the_reason() {
    let mut fleet = create_fleet(&[vec![10], vec![10], vec![10], vec![10]], 4);
    fleet["vms"][0]["movable"] = json!(false);
    let plan = plan_and_verify(&fleet, 2);
    assert!(
        plan.skipped.len() == 1 && plan.skipped[0].reason.contains("`movable: false`"),
        "{plan:?}"
    );

    let plan = plan_and_verify(&create_fleet(&[vec![80], vec![80]], 2), 1);
    assert!(plan.batches.is_empty() && plan.skipped[0].reason.contains("cpu"), "{plan:?}");
}

#[test]
fn failover_is_reported_for_each_batch() {
    let mut fleet = create_fleet(&vec![vec![20, 20]; 4], 4);
    fleet["survive_host_loss"] = json!(true);
    for (batch_size, expected) in [(1, BatchFailover::Kept), (2, BatchFailover::Lost)] {
        for batch in plan_and_verify(&fleet, batch_size).batches {
            assert_eq!(batch.failover, expected);
            assert_eq!(batch.warnings.is_empty(), expected == BatchFailover::Kept);
        }
    }
}

#[test]
fn min_hosts_storage_hosts_and_max_moves_limit_a_batch() {
    let fleet = create_fleet(&vec![vec![10]; 6], 6);
    let get_max_size =
        |fleet: &Value| plan_batches(fleet, 4).batches.iter().map(|it| it.hosts.len()).max();
    assert_eq!(get_max_size(&fleet), Some(4));
    let mut limited = fleet.clone();
    limited["min_hosts"] = json!(4);
    assert_eq!(get_max_size(&limited), Some(2));
    let mut limited = fleet.clone();
    limited["migration"] = json!({"max_moves": 3});
    assert!(plan_and_verify(&limited, 4).batches.iter().all(|batch| batch.count_moves() <= 3));
    let mut limited = fleet;
    for host in limited["hosts"].as_array_mut().unwrap() {
        host["stays_on"] = json!(true);
    }
    assert_eq!(get_max_size(&limited), Some(1));
}

#[test]
fn overload_is_repaired_and_new_vms_are_left_out() {
    let mut fleet = create_fleet(&[vec![70, 70], vec![10], vec![10]], 3);
    fleet["vms"]
        .as_array_mut()
        .unwrap()
        .push(json!({"id": "new", "count": 2, "demand": {"cpu": 90}}));
    fleet["rules"] = json!([{"kind": "apart", "vms": ["new-1", "0"]}]);
    let plan = plan_batches(&fleet, 1);
    assert!(
        plan.vm_count == 4 && plan.skipped.is_empty() && plan.violations.is_empty(),
        "{plan:?}"
    );
}

#[test]
fn cancelled_planning_lists_the_remaining_hosts() {
    let options = MaintenanceOptions::default();
    options.cancel.cancel();
    let plan =
        plan_maintenance(&read_instance(&create_fleet(&vec![vec![10]; 3], 3)), &options).unwrap();
    assert!(plan.skipped.len() == 3 && plan.skipped[0].reason.contains("interrupted"));
}
