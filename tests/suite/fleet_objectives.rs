//! Every objective of a fleet, with soft and hard rules mixed, against brute force.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use wattpack::engine::{Budget, Outcome, Problem, Random, Settings, Solver, Status, solve, verify};
use wattpack::problems::placement::FleetObjective::{self, *};
use wattpack::problems::placement::{Fleet, Host, Placement, Rule, RuleKind, Vm};
use wattpack::problems::redistribution::Redistribution;
use wattpack::solvers::ilp::Ilp;
use wattpack::solvers::{Choice, Solvable, placement, redistribution};

use crate::ilp::assert_same;
use crate::support::sequences::{is_safe, reachable};
use crate::support::tiny::{assignments, brute_force, tiny_fleet};
use crate::support::tiny_redistribution::tiny_running_fleet;

/// Sets `objective`, gives each host a cost, and makes about half of the rules soft.
fn vary_fleet(mut fleet: Fleet, objective: FleetObjective, seed: u64) -> Fleet {
    let mut random = Random::seed_from_u64(seed);
    let scale = match objective {
        Power | Cost => 40.0,
        Hosts | Migrations => 1.0,
        Balance => 0.1,
    };
    fleet.objective = Some(objective);
    for host in &mut fleet.hosts {
        host.cost = [0.0, 10.0, 25.5, 70.0].choose(&mut random).copied();
    }
    for rule in &mut fleet.rules {
        let penalty = scale * [0.0, 0.3, 1.0, 2.5, 1e4].choose(&mut random).unwrap();
        rule.penalty = random.random_bool(0.6).then_some(penalty);
    }
    fleet
}

fn iter_tiny_placements(count: u64) -> impl Iterator<Item = (String, Placement)> {
    (0..count).map(|seed| {
        let objective = [Power, Hosts, Cost, Balance][seed as usize % 4];
        let fleet = vary_fleet(tiny_fleet(seed), objective, seed);
        (format!("seed {seed}, {objective:?}"), Placement::new(&fleet).unwrap())
    })
}

fn run_solver<P: Problem>(problem: &P, solver: &impl Solver<P>) -> Outcome<P::Answer> {
    let threads = 2.try_into().ok();
    solve(problem, solver, &Settings { threads, ..Budget::evaluations(400_000).into() }).unwrap()
}

#[track_caller]
fn assert_valid_bound<A>(outcome: &Outcome<A>, optimum: Option<f64>, case: &str) {
    if let Some(optimum) = optimum {
        let bound = outcome.bound.value().unwrap_or(0.0);
        assert!(bound <= optimum * (1.0 + 1e-7) + 1e-9, "{case}: {bound} > {optimum}");
        assert_ne!(outcome.status(), Status::Infeasible, "{case}");
    }
}

#[test]
fn auto_and_ilp_equal_brute_force_on_placements() {
    for (case, problem) in iter_tiny_placements(400) {
        let optimum = brute_force(&problem);
        let outcome = run_solver(&problem, &placement::Auto {});
        assert_same(outcome.objective(), optimum, &case);
        assert_valid_bound(&outcome, optimum, &case);
        let outcome = run_solver(&problem, &Ilp::default());
        assert_same(outcome.objective(), optimum, &format!("ilp, {case}"));
        assert_valid_bound(&outcome, optimum, &format!("ilp, {case}"));
    }
}

#[test]
fn deltas_prices_and_batches_agree_with_scores() {
    for ((case, problem), seed) in iter_tiny_placements(400).zip(0..) {
        assert_eq!(verify(&problem, seed), Ok(()), "{case}");
    }
}

/// The objective of each feasible end state that safe moves reach, with the fewest such moves.
fn list_reachable_ends(fleet: &Fleet) -> Vec<(f64, f64)> {
    let counted = Redistribution::new(&Fleet { objective: Some(Migrations), ..fleet.clone() });
    let move_counts = reachable(&counted.unwrap());
    let problem = Redistribution::new(fleet).unwrap();
    let placement = problem.placement();
    let evaluate_end = |end: Vec<usize>| {
        let starts = &problem.origins().host_of;
        let running = end.iter().zip(starts).map(|(&end, &start)| match start {
            usize::MAX => start,
            _ => end,
        });
        let move_count = *move_counts.get(&running.collect::<Vec<_>>())?;
        let verdict = placement.check(&placement.finish(&end)?);
        let move_term = if fleet.objective == Some(Migrations) { move_count } else { 0.0 };
        verdict.is_feasible().then_some((verdict.objective + move_term, move_count))
    };
    assignments(&problem).filter_map(evaluate_end).collect()
}

#[test]
fn auto_equals_brute_force_on_running_fleets_and_breaks_ties_by_moves() {
    for seed in 0..240 {
        let objective = [Hosts, Cost, Balance, Migrations][seed as usize % 4];
        let case = format!("seed {seed}, {objective:?}");
        let fleet = vary_fleet(tiny_running_fleet(seed), objective, seed);
        let ends = list_reachable_ends(&fleet);
        let optimum = ends.iter().map(|end| end.0).reduce(f64::min);
        let problem = Redistribution::new(&fleet).unwrap();
        let outcome = run_solver(&problem, &redistribution::Auto {});
        assert_valid_bound(&outcome, optimum, &case);
        assert_eq!(outcome.objective().is_some(), optimum.is_some(), "{case}");
        let Some((plan, optimum)) = outcome.answer().zip(optimum) else { continue };
        assert!(is_safe(&problem, plan), "{case}");
        if objective == Balance {
            assert!(outcome.objective() < Some(optimum + 0.01), "{case}");
            continue;
        }
        assert_same(outcome.objective(), Some(optimum), &case);
        let ties = ends.iter().filter(|end| end.0 <= optimum + 1e-9);
        let min_move_count = ties.map(|end| end.1).reduce(f64::min);
        if objective != Migrations {
            assert_eq!(Some(plan.hops().count() as f64), min_move_count, "{case}");
        }
    }
}

fn create_hosts(count: usize) -> Vec<Host> {
    (0..count).map(|index| Host::new(format!("h{index}"), [("cpu", 100.0)])).collect()
}

/// VMs with these CPU demands and host indices.
fn create_running_vms(vms: impl IntoIterator<Item = (f64, usize)>) -> Vec<Vm> {
    let create_vm = |(index, (cpu, host))| Vm {
        host: Some(format!("h{host}")),
        ..Vm::new(format!("v{index}"), [("cpu", cpu)])
    };
    vms.into_iter().enumerate().map(create_vm).collect()
}

fn plan_balance(host_count: usize, vms: Vec<Vm>) -> (f64, usize) {
    let hosts = create_hosts(host_count);
    let fleet = Fleet { hosts, vms, objective: Some(Balance), ..Fleet::default() };
    let outcome = run_solver(&Redistribution::new(&fleet).unwrap(), &redistribution::Auto {});
    (outcome.objective().unwrap(), outcome.answer().unwrap().hops().count())
}

#[test]
fn balance_makes_no_moves_for_under_one_point() {
    let vms = create_running_vms([(50.0, 0), (0.5, 0), (40.0, 1), (9.4, 1)]);
    let (peak_share, move_count) = plan_balance(2, vms);
    assert_same(Some(peak_share), Some(0.505), "peak share");
    assert_eq!(move_count, 0);
}

#[test]
fn balance_adds_up_gains_of_small_vms() {
    let (peak_share, move_count) = plan_balance(2, create_running_vms([(0.2, 0); 400]));
    assert!(peak_share < 0.411, "{peak_share}");
    assert!(move_count <= 200, "{move_count}");
}

#[test]
fn balance_levels_the_next_fullest_hosts() {
    let vms = create_running_vms([(90.0, 0), (30.0, 1), (30.0, 1)]);
    let (peak_share, move_count) = plan_balance(3, vms);
    assert_same(Some(peak_share), Some(0.9), "peak share");
    assert_eq!(move_count, 1);
}

#[test]
fn migrations_moves_only_the_vms_of_a_drained_host() {
    let vms = create_running_vms((0..180).map(|index| ((3 + index % 7) as f64, index / 9)));
    let mut fleet =
        Fleet { hosts: create_hosts(20), vms, objective: Some(Migrations), ..Fleet::default() };
    fleet.hosts[4].drain = true;
    let outcome = run_solver(&Redistribution::new(&fleet).unwrap(), &redistribution::Auto {});
    assert_eq!((outcome.status(), outcome.objective()), (Status::Optimal, Some(9.0)));
    assert!(outcome.answer().unwrap().hops().all(|hop| hop.from == 4));
}

#[test]
fn every_solver_reports_the_objective_and_penalties() {
    let vms = vec![Vm { count: Some(4), ..Vm::new("web", [("cpu", 20.0)]) }];
    let rules = vec![Rule { penalty: Some(0.25), ..Rule::new(RuleKind::Apart, ["web"]) }];
    let fleet = Fleet { hosts: create_hosts(4), vms, rules, ..Fleet::default() };
    for (objective, optimum) in [(Hosts, 1.75), (Balance, 0.2)] {
        let problem = Placement::new(&Fleet { objective: Some(objective), ..fleet.clone() });
        let problem = problem.unwrap();
        for name in ["auto", "ilp", "best-fit", "genetic", "gso", "aco-sa", "ruin-recreate"] {
            let solver = Placement::solver(name, &[]).unwrap();
            let outcome = solver.run(&problem, &Budget::evaluations(5_000).into()).unwrap();
            assert_same(outcome.objective(), Some(optimum), &format!("{name}, {objective:?}"));
        }
    }
}
