//! Large fleets, which are solved in parts.

use std::num::NonZeroUsize;

use rand::SeedableRng;
use wattpack::engine::{
    Bin, Budget, Cancel, Outcome, Part, Problem, Progress, Random, Settings, UNASSIGNED, solve,
};
use wattpack::problems::placement::{self, Fleet, Host, Migration, Rule, RuleKind, Vm};
use wattpack::problems::redistribution;
use wattpack::solvers::Solvable;
use wattpack::{Placement, Redistribution};

use crate::support::tiny::{assignments, tiny_problems};

fn run<P: Solvable>(problem: &P, solver: &str, evaluations: u64) -> Outcome<P::Answer> {
    let threads = NonZeroUsize::new(2);
    let settings = Settings { threads, ..Budget::evaluations(evaluations).into() };
    solve(problem, &*P::solver(solver, &[]).unwrap(), &settings).unwrap()
}

fn gap<A>(outcome: &Outcome<A>) -> f64 {
    outcome.objective().unwrap() / outcome.bound.value().unwrap() - 1.0
}

fn host(id: &str, count: usize, cpu: f64) -> Host {
    let capacity = [("cpu", cpu)].into_iter().collect();
    Host { id: id.into(), count: Some(count), capacity, ..Host::default() }
}

fn vm(id: &str, count: usize, cpu: f64) -> Vm {
    let demand = [("cpu", cpu)].into_iter().collect();
    Vm { id: id.into(), count: Some(count), demand, ..Vm::default() }
}

fn homeless(problem: &Placement) -> Vec<Bin> {
    vec![UNASSIGNED; problem.items()]
}

fn merged<P>(parts: &[Part<P>], items: usize) -> Vec<Bin> {
    let mut whole = vec![UNASSIGNED; items];
    parts.iter().for_each(|part| part.merge_into(&mut whole));
    whole
}

/// A generated fleet in three zones, whose first VMs have rules of every kind.
fn ruled_fleet(vms: usize) -> Fleet {
    let mut fleet = placement::generate(vms, 1).unwrap();
    for (index, host) in fleet.hosts.iter_mut().enumerate() {
        host.labels.0.push(("zone".into(), format!("zone-{}", index / 16 % 3)));
    }
    for (index, vms) in fleet.vms[..vms / 5].chunks(3).enumerate() {
        let some_hosts = fleet.hosts.iter().cycle().skip(7 * index).take(12);
        let some_hosts = Some(some_hosts.map(|host| host.id.clone()).collect());
        let (kind, level, hosts) = match index % 40 {
            0 => (RuleKind::Only, None, some_hosts),
            1 => (RuleKind::Never, None, some_hosts),
            2..12 => (RuleKind::Together, Some("rack"), None),
            12..22 => (RuleKind::Apart, Some("zone"), None),
            22..32 => (RuleKind::Apart, Some("rack"), None),
            _ => (RuleKind::Apart, None, None),
        };
        let rule = Rule::new(kind, vms.iter().map(|vm| &vm.id));
        fleet.rules.push(Rule { hosts, level: level.map(Into::into), ..rule });
    }
    fleet
}

#[test]
fn the_parts_of_tiny_fleets_share_out_every_vm_and_keep_its_watts() {
    let mut compared = 0;
    for (seed, problem) in tiny_problems(200).filter(|(_, problem)| problem.min_hosts() == 0) {
        let mut parts = problem.parts(&homeless(&problem), 2, &mut Random::seed_from_u64(seed));
        let mut vms: Vec<_> = parts.iter().flat_map(|part| part.items.clone()).collect();
        vms.sort_unstable();
        assert_eq!(vms, Vec::from_iter(0..problem.items()), "seed {seed}");
        let mut watts = 0.0;
        for Part { problem, assignment, .. } in &mut parts {
            *assignment = assignments(problem).last().unwrap();
            watts += problem.check(&problem.finish(assignment).unwrap()).objective;
        }
        // A part without VMs is left out, and its hosts may be always on.
        if parts.iter().map(|part| part.bins.len()).sum::<usize>() == problem.bins() {
            let whole = problem.finish(&merged(&parts, problem.items())).unwrap();
            assert!((problem.check(&whole).objective - watts).abs() < 1e-6, "seed {seed}");
            compared += 1;
        }
    }
    assert!(compared > 50, "{compared}");
}

#[test]
fn feasible_parts_make_a_whole_that_keeps_every_rule() {
    let problem = Placement::new(&ruled_fleet(3_000)).unwrap();
    let mut parts = problem.parts(&homeless(&problem), 3, &mut Random::seed_from_u64(1));
    for Part { problem, assignment, .. } in &mut parts {
        *assignment = run(problem, "auto", 2_000).answer().unwrap().assignment.clone();
    }
    assert_eq!(parts.len(), 3);
    assert!(problem.evaluate(&merged(&parts, problem.items())).is_feasible());
}

#[test]
fn auto_comes_near_the_bound_of_a_large_fleet_with_rules_and_repeats_itself() {
    let problem = Placement::new(&ruled_fleet(60_000)).unwrap();
    let [first, second] = [(); 2].map(|()| run(&problem, "auto", 300));
    assert!(gap(&first) < 0.02, "{}", gap(&first));
    assert_eq!(first.answer(), second.answer());
}

#[test]
fn a_large_plan_saves_energy_within_its_move_budget() {
    let mut fleet = redistribution::generate(30_000, 1).unwrap();
    fleet.migration = Some(Migration { max_moves: Some(500), ..Migration::default() });
    let problem = Redistribution::new(&fleet).unwrap();
    let idle = problem.check(&problem.finish(problem.start().unwrap()).unwrap()).objective;
    let outcome = run(&problem, "auto", 400);
    let moves = outcome.answer().unwrap().waves.iter().map(Vec::len).sum::<usize>();
    assert!((1..=500).contains(&moves) && outcome.objective().unwrap() < idle, "{moves}");
}

#[test]
fn a_drain_gets_the_moves_that_it_needs_before_other_parts_spend_them() {
    let mut fleet = redistribution::generate(40_000, 1).unwrap();
    fleet.vms.iter_mut().for_each(|vm| vm.package = None);
    // One package keeps the racks whole, so that the drained one lies in a single part.
    let home = fleet.vms[0].host.clone();
    let fellows = fleet.vms.iter_mut().filter(|vm| vm.host == home);
    fellows.for_each(|vm| vm.package = Some("app/service".into()));
    fleet.hosts[160..176].iter_mut().for_each(|host| host.drain = true);
    let is_drained =
        |vm: &&Vm| fleet.hosts[160..176].iter().any(|host| vm.host.as_ref() == Some(&host.id));
    let max_moves = Some(fleet.vms.iter().filter(is_drained).count() + 4);
    fleet.migration = Some(Migration { max_moves, ..Migration::default() });
    let problem = Redistribution::new(&fleet).unwrap();
    for solver in ["auto", "ruin-recreate"] {
        assert!(run(&problem, solver, 100).objective().is_some(), "{solver}");
    }
}

#[test]
fn a_search_in_parts_has_an_answer_early_and_goes_on_from_a_warm_start() {
    let problem = Placement::new(&ruled_fleet(60_000)).unwrap();
    let solver = Placement::solver("ruin-recreate", &[]).unwrap();
    let cancel = Cancel::default();
    let stop = |progress: Progress| progress.best.into_iter().for_each(|_| cancel.cancel());
    let endless = Settings::from(Budget::evaluations(u64::MAX));
    let settings = Settings { cancel: cancel.clone(), observer: Some(&stop), ..endless };
    assert!(solve(&problem, &*solver, &settings).unwrap().objective().is_some());

    let warm = run(&problem, "auto", 100);
    let start = Some(&warm.answer().unwrap().assignment[..]);
    let settings = Settings { start, ..Budget::evaluations(400).into() };
    assert!(
        solve(&problem, &*solver, &settings).unwrap().objective().unwrap()
            < warm.objective().unwrap()
    );
}

#[test]
fn a_package_that_needs_many_hosts_of_a_large_cluster_fits_in_one_part() {
    let cluster =
        |index| Host { cluster: Some(format!("c{index}")), ..host(&format!("h{index}"), 30, 4.0) };
    let package =
        |index| Vm { package: Some(format!("p{index}")), ..vm(&format!("v{index}"), 8, 4.0) };
    let (hosts, vms) = ((0..30).map(cluster).collect(), (0..20).map(package).collect());
    let problem = Placement::new(&Fleet { hosts, vms, ..Fleet::default() }).unwrap();
    for part in problem.parts(&homeless(&problem), 10, &mut Random::seed_from_u64(1)) {
        assert!(run(&part.problem, "best-fit", 1).objective().is_some());
    }
}

#[test]
fn a_vm_that_fits_only_a_rare_host_finds_it_in_another_part() {
    let hosts = vec![host("small", 110_000, 4.0), host("large", 1, 400.0)];
    let vms = vec![vm("web", 110_000, 1.0), vm("db", 3, 100.0)];
    let problem = Placement::new(&Fleet { hosts, vms, ..Fleet::default() }).unwrap();
    for solver in ["first-fit", "best-fit"] {
        let hosts = run(&problem, solver, 1).objective().unwrap();
        assert!((27_476.0..27_530.0).contains(&hosts), "{solver}: {hosts}");
    }
}
