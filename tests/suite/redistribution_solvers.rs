//! Generated running fleets, under the paper's solvers and the generic ones.

use std::num::NonZeroUsize;

use wattpack::engine::{Budget, Outcome, Problem, Settings, Verdict, solve};
use wattpack::problems::placement::{Fleet, Migration, Vm};
use wattpack::problems::redistribution::{Plan, Redistribution, generate};
use wattpack::solvers::Solvable;

const PAPER: [&str; 2] = ["rrmgso", "imopc"];
const GENERIC: [&str; 9] = [
    "first-fit",
    "first-fit-decreasing",
    "best-fit",
    "min-min",
    "improved-min-min",
    "genetic",
    "gso",
    "aco-sa",
    "ruin-recreate",
];
const EVALUATIONS: u64 = 2_000;

fn run(fleet: &Fleet, name: &str, parameters: &[(&str, &str)]) -> Outcome<Plan> {
    let given: Vec<_> = parameters.iter().map(|&(key, value)| (key.into(), value.into())).collect();
    let solver = Redistribution::solver(name, &given).unwrap();
    let budget = Budget::evaluations(EVALUATIONS);
    let settings = Settings { threads: NonZeroUsize::new(2), ..budget.into() };
    solve(&Redistribution::new(fleet).unwrap(), &*solver, &settings).unwrap()
}

fn left_alone(fleet: &Fleet) -> Verdict {
    let problem = Redistribution::new(fleet).unwrap();
    problem.check(&problem.finish(&problem.origins().host_of).unwrap())
}

fn without_packages(mut fleet: Fleet) -> Fleet {
    fleet.vms.iter_mut().for_each(|vm| vm.package = None);
    fleet
}

#[test]
fn the_seed_decides_the_running_fleet() {
    assert_eq!(generate(50, 3), generate(50, 3));
    assert_ne!(generate(50, 3), generate(50, 4));
}

#[test]
fn generated_fleets_are_sound_and_span_several_rows() {
    for (seed, vms) in (0..).zip([0, 1, 2, 7, 50, 50, 50, 300, 2000]) {
        let fleet = generate(vms, seed).unwrap();
        assert_eq!((fleet.vms.len(), left_alone(&fleet).violations), (vms, vec![]));
        let in_second_row = |cluster: &String| cluster.starts_with("row-2/");
        assert!(vms < 50 || fleet.hosts.iter().flat_map(|host| &host.cluster).any(in_second_row));
    }
}

#[test]
fn every_solver_saves_energy_with_packages_or_without() {
    let fleet = generate(200, 1).unwrap();
    for fleet in [without_packages(fleet.clone()), fleet] {
        for name in PAPER.into_iter().chain(GENERIC) {
            let found = run(&fleet, name, &[]).objective();
            assert!(found.is_some_and(|wh| wh < left_alone(&fleet).objective), "{name}");
        }
    }
}

#[test]
fn every_solver_keeps_a_move_budget_and_does_no_harm() {
    for budget in [0, 1, 15] {
        let migration = Some(Migration { max_moves: Some(budget), ..Migration::default() });
        let fleet = Fleet { migration, ..without_packages(generate(200, 2).unwrap()) };
        let standing = left_alone(&fleet).objective;
        for name in PAPER.into_iter().chain(GENERIC) {
            let best = run(&fleet, name, &[]).best.unwrap();
            assert!(best.verdict.is_feasible() && best.answer.hops().count() <= budget, "{name}");
            assert!(best.verdict.objective <= standing, "{name}");
            assert!(budget < 15 || best.verdict.objective < standing, "{name} saves nothing");
        }
    }
}

#[test]
fn every_solver_drains_a_host_and_starts_a_new_vm() {
    let mut fleet = without_packages(generate(100, 3).unwrap());
    fleet.hosts[1].drain = true;
    fleet.vms.push(Vm { id: "new".into(), host: None, ..fleet.vms[0].clone() });
    assert!(!left_alone(&Fleet { vms: fleet.vms[..100].to_vec(), ..fleet.clone() }).is_feasible());
    for name in PAPER.into_iter().chain(GENERIC) {
        assert!(run(&fleet, name, &[]).objective().is_some(), "{name}");
    }
}

#[test]
fn the_papers_solvers_stop_at_their_budget_and_repeat_their_plan() {
    let fleet = generate(300, 4).unwrap();
    for name in PAPER {
        let [first, second] = [(); 2].map(|()| run(&fleet, name, &[]));
        assert_eq!(first.evaluations, EVALUATIONS, "{name}");
        assert_eq!(first.best.unwrap().answer, second.best.unwrap().answer, "{name}");
    }
}

#[test]
fn rrmgso_moves_nothing_when_no_cluster_is_under_the_threshold() {
    let outcome = run(&generate(100, 5).unwrap(), "rrmgso", &[("threshold", "0")]);
    assert_eq!(outcome.best.unwrap().answer.hops().count(), 0);
}

#[test]
fn the_papers_solvers_carry_whole_packages_to_other_rows() {
    let fleet = generate(200, 6).unwrap();
    let row = |host: usize| fleet.hosts[host].cluster.as_ref().unwrap().split('/').next();
    let app = |vm: &Vm| vm.package.as_ref().unwrap().split('/').next().map(str::to_owned);
    let mates = |vm: usize| fleet.vms.iter().filter(|v| app(v) == app(&fleet.vms[vm])).count();
    for name in PAPER {
        let best = run(&fleet, name, &[]).best.unwrap();
        assert!(best.verdict.is_feasible(), "{name}");
        assert!(best.answer.hops().any(|hop| row(hop.from) != row(hop.to) && mates(hop.vm) > 1));
    }
}

#[test]
fn with_fresh_starts_auto_beats_the_swarm_on_a_small_fleet_with_packages() {
    let problem = Redistribution::new(&generate(100, 100).unwrap()).unwrap();
    // A quarter of this affords too few fresh starts, and then the seed decides.
    let settings =
        Settings { threads: NonZeroUsize::new(2), ..Budget::evaluations(800_000).into() };
    let [auto, swarm] = ["auto", "rrmgso"].map(|name| {
        let solver = Redistribution::solver(name, &[]).unwrap();
        solve(&problem, &*solver, &settings).unwrap().objective().unwrap()
    });
    assert!(auto < swarm, "{auto} against {swarm}");
}
