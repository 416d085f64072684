//! `survive_domain_loss`: known cases, the import default, and tiny fleets against brute force.

use serde_json::{Value, json};
use wattpack::engine::{Bound, Budget, Problem, Status, UNASSIGNED, solve};
use wattpack::formats::Model;
use wattpack::problems::placement::{Fleet, Layout, Placement};
use wattpack::solvers::Solvable;
use wattpack::solvers::placement::Auto;

use crate::support::command::Desk;
use crate::support::tiny::{assignments, tiny_fleet, truncate_vms};

/// `rack_count` racks of `rack_size` hosts, each of which holds four of the VMs.
fn create_fleet(rack_count: usize, rack_size: usize, vm_count: usize) -> Value {
    let create_rack = |rack| {
        json!({"id": format!("r{rack}"), "count": rack_size, "capacity": {"cpu": 16},
            "power": [100, 200], "labels": {"rack": format!("r{rack}")}})
    };
    json!({
        "hosts": (0..rack_count).map(create_rack).collect::<Value>(),
        "vms": [{"id": "vm", "count": vm_count, "demand": {"cpu": 4}}],
        "survive_domain_loss": "rack",
    })
}

fn build_problem(fleet: Value) -> Placement {
    Placement::new(&serde_json::from_value(fleet).unwrap()).unwrap()
}

fn solve_status(fleet: Value) -> Status {
    build_problem(fleet).solve("auto", &[], &Budget::evaluations(5_000).into()).unwrap().status
}

#[test]
fn auto_spreads_hosts_evenly_and_proves_it() {
    for (rack_count, rack_size, vm_count, host_count) in [(3, 60, 320, 120), (11, 8, 160, 44)] {
        let problem = build_problem(create_fleet(rack_count, rack_size, vm_count));
        let solution = problem.solve("auto", &[], &Budget::evaluations(5_000).into()).unwrap();
        assert_eq!(solution.status, Status::Optimal);
        assert_eq!(solution.objective, Some((100 * host_count + 25 * vm_count) as f64));
    }
}

#[test]
fn every_solver_returns_a_valid_table() {
    let problem = build_problem(create_fleet(3, 4, 10));
    for entry in Placement::solvers() {
        let solution = problem.solve(entry.name, &[], &Budget::evaluations(100).into()).unwrap();
        let answer = solution.answer.unwrap();
        assert!(answer.domain_failover.is_some() && answer.failover.is_none(), "{}", entry.name);
        assert!(problem.audit(&answer, None).unwrap().valid, "{}", entry.name);
    }
}

#[test]
fn check_rejects_a_restart_in_the_failed_rack_and_a_missing_table() {
    let problem = build_problem(create_fleet(2, 2, 1));
    let mut layout = problem.finish(&[0]).unwrap();
    assert!(problem.check(&layout).is_feasible());
    layout.spare.push(1);
    layout.domain_failover = vec![1];
    let expected = "failover is broken: if rack r0 fails, vm-1 restarts on r0-2, which is off";
    assert_eq!(problem.check(&layout).violations, [expected]);
    layout.domain_failover.clear();
    assert!(problem.check(&layout).violations[0].contains("has no host to restart on"));
}

#[test]
fn restarts_keep_only_rules_without_a_level() {
    let mut fleet = create_fleet(2, 1, 2);
    fleet["rules"] = json!([{"kind": "apart", "vms": ["vm"], "level": "rack"}]);
    assert_eq!(solve_status(fleet.clone()), Status::Optimal);
    fleet["rules"] = json!([{"kind": "apart", "vms": ["vm"]}]);
    assert_eq!(solve_status(fleet), Status::Infeasible);
}

#[test]
fn vms_confined_to_one_rack_are_exempt() {
    let mut fleet = create_fleet(1, 20, 30);
    assert_eq!(solve_status(fleet.clone()), Status::Infeasible);
    fleet["rules"] = json!([{"kind": "only", "vms": ["vm"], "hosts": ["r0"]}]);
    assert_eq!(solve_status(fleet), Status::Optimal);
}

#[test]
fn commands_show_check_and_drop_the_requirement() {
    let directory = Desk::new();
    let mut fleet = create_fleet(3, 4, 16);
    fleet["format"] = json!(1);
    fleet["problem"] = json!("placement");
    fleet["survive_host_loss"] = json!(true);
    fleet["host_failures"] = json!(2);
    directory.write("racks.json", fleet.to_string());
    directory
        .run("solve racks.json --evaluations 2000 -o plan.json --report page.html")
        .says(0, &["covers the loss of any one rack", "6 of 12"]);
    assert!(directory.read("page.html").contains("Loss of a rack"));
    directory.run("check racks.json plan.json").says(0, &[]);
    let solution = directory.run("solve racks.json --no-failover --json").json();
    assert_eq!((&solution["objective"], &solution["domain_failover"]), (&json!(800), &Value::Null));
    directory.edit("racks.json", r#"loss":"rack""#, r#"loss":"row""#);
    directory.run("solve racks.json").says(2, &["has no label `row`"]);
}

#[test]
fn import_keeps_the_domain_loss_that_the_fleet_survives() {
    let directory = Desk::new();
    let hosts =
        "host,cores,memory,rack\na,32,100 GiB,1\nb,32,100 GiB,1\nc,32,100 GiB,2\nd,32,100 GiB,2\n";
    directory.write("hosts.csv", hosts);
    let import_label = |memory: u32, flags: &str| {
        let rows = ["a", "b", "c", "d"]
            .map(|host| format!("{host}1,2,{memory} GiB,{host}\n{host}2,2,{memory} GiB,{host}\n"));
        directory.write("vms.csv", format!("vm,vcpus,memory,host\n{}", rows.concat()));
        let fleet = directory.run(&format!("import table hosts.csv vms.csv {flags}")).json();
        fleet["survive_domain_loss"].clone()
    };
    assert_eq!(import_label(10, ""), "rack");
    assert_eq!(import_label(10, "--no-failover"), Value::Null);
    assert_eq!(import_label(28, ""), Value::Null);
    assert_eq!(import_label(28, "--survive-domain-loss rack"), "rack");
}

/// Whether some restart table covers every domain or, unless `is_for_domains`, every host.
fn has_table(problem: &Placement, layout: &Layout, is_for_domains: bool) -> bool {
    assignments(problem).any(|table| {
        // A VM that is sent to its own host stands for one that the table omits.
        let entries = table.into_iter().zip(&layout.assignment);
        let table: Vec<_> =
            entries.map(|(to, &own)| if to == own { UNASSIGNED } else { to }).collect();
        let layout = Layout { failover: table.clone(), domain_failover: table, ..layout.clone() };
        let violations = problem.check(&layout).violations;
        violations.iter().all(|text| text.contains("if domain") != is_for_domains)
    })
}

/// The least objective over all assignments, spares and tables.
fn find_optimum(problem: &Placement) -> Option<f64> {
    let mut best = None;
    for assignment in assignments(problem) {
        for mask in 0..1 << problem.bins() {
            let spare = (0..problem.bins()).filter(|host| mask >> host & 1 == 1).collect();
            let layout = Layout { assignment: assignment.clone(), spare, ..Layout::default() };
            let verdict = problem.check(&layout);
            if verdict.violations.iter().all(|text| text.contains("failover is broken"))
                && best.is_none_or(|best| verdict.objective < best)
                && has_table(problem, &layout, true)
                && has_table(problem, &layout, false)
            {
                best = Some(verdict.objective);
            }
        }
    }
    best
}

#[test]
fn tiny_fleets_equal_brute_force() {
    let mut feasible_count = 0;
    for seed in 0..120 {
        let mut fleet =
            Fleet { survive_host_loss: seed % 3 == 0, ..truncate_vms(tiny_fleet(seed), 3) };
        fleet.survive_domain_loss = Some("domain".into());
        for (index, host) in fleet.hosts.iter_mut().enumerate() {
            host.labels.0.push(("domain".into(), (index % (2 + seed as usize % 2)).to_string()));
        }
        let problem = Placement::new(&fleet).unwrap();
        let outcome = solve(&problem, &Auto {}, &Budget::evaluations(100_000).into()).unwrap();
        let Some(optimum) = find_optimum(&problem) else {
            assert_eq!(outcome.status(), Status::Infeasible, "seed {seed}");
            continue;
        };
        feasible_count += 1;
        let found = outcome.objective().unwrap_or(f64::INFINITY);
        assert!((found - optimum).abs() <= 1e-6 * optimum, "seed {seed}: {found} for {optimum}");
        assert!(matches!(outcome.bound, Bound::AtLeast(bound) if bound <= optimum * (1.0 + 1e-9)));
    }
    assert!(feasible_count >= 15, "only {feasible_count} fleets are feasible");
}
