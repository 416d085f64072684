//! The solvers of timed mappings.

use std::num::NonZeroUsize;

use wattpack::engine::{Budget, Outcome, Problem, Settings, Solver, solve, verify};
use wattpack::problems::timed_mapping::{Cluster, Link, Recipe, Schedule, Steps, Task};
use wattpack::problems::timed_mapping::{TimedMapping, Workload, generate};
use wattpack::solvers::timed_mapping::{Auto, Eti};
use wattpack::solvers::{RuinRecreate, Solvable};

fn run(
    problem: &TimedMapping,
    solver: &dyn Solver<TimedMapping>,
    evaluations: u64,
) -> Outcome<Schedule> {
    let budget = Budget::evaluations(evaluations);
    solve(problem, solver, &Settings { threads: NonZeroUsize::new(2), ..budget.into() }).unwrap()
}

fn schedule(problem: &TimedMapping, solver: &dyn Solver<TimedMapping>) -> Schedule {
    let best = run(problem, solver, 3_000).best.unwrap();
    assert_eq!(best.verdict.violations, [""; 0]);
    best.answer
}

/// The paper's three clusters, where tasks with these homes and shares run when its task `t6` comes.
fn example(running: &[(&str, f64)]) -> TimedMapping {
    let task = |id, cluster: &str, arrival, duration, cpu| Task {
        id,
        count: None,
        cluster: cluster.into(),
        arrival,
        duration,
        cpu,
        data: 210.0,
    };
    let running = running.iter().enumerate();
    let running = running.map(|(n, &(home, cpu))| task(format!("r{n}"), home, 0.0, 20.0, cpu));
    let link = |to: &str, bandwidth| Link { between: vec!["a".into(), to.into()], bandwidth };
    let workload = Workload {
        power: Steps::Even.power(),
        max_wait: None,
        clusters: [("a", 2), ("b", 1), ("c", 1)]
            .map(|(id, vms)| Cluster { id: id.into(), vms })
            .into(),
        links: vec![link("b", 250.0), link("c", 500.0)],
        tasks: [task("t6".into(), "a", 1.0, 10.0, 50.0)].into_iter().chain(running).collect(),
    };
    TimedMapping::new(&workload).unwrap()
}

#[test]
fn eti_sends_the_task_of_the_worked_example_to_cluster_c() {
    let problem = example(&[("a", 60.0), ("a", 40.0), ("b", 10.0)]);
    let mut schedule = schedule(&problem, &Eti::default());
    assert_eq!(problem.vm_ids().name(schedule.vms[0]), "c-1");
    // With β = 10 W and α = 7β, the paper has (2β + α) 10 + 210 / 500 × 2β in C, and
    // (3β + α) 10 + 210 / 250 × 2β in B, where β of that is drawn without the task too.
    let in_c = problem.usage(&schedule);
    schedule.vms[0] = 2;
    let in_b = problem.usage(&schedule);
    assert!((in_c.transfer_energy * 3600.0 - 210.0 / 500.0 * 20.0).abs() < 1e-9);
    assert!((in_b.transfer_energy * 3600.0 - 210.0 / 250.0 * 20.0).abs() < 1e-9);
    let others = (30.0 + 20.0 + 10.0) * 20.0;
    assert!((in_c.load_energy * 3600.0 - others - 20.0 * 10.0).abs() < 1e-9);
    assert!((in_b.load_energy * 3600.0 - others - (30.0 - 10.0) * 10.0).abs() < 1e-9);
}

#[test]
fn eti_takes_its_steps_in_order() {
    let place = |running: &[_], threshold| {
        let Schedule { vms, starts } = schedule(&example(running), &Eti { threshold });
        (vms[1..].iter().position(|&vm| vm == vms[0]), starts[0])
    };
    assert_eq!(place(&[("a", 20.0)], 70.0), (Some(0), 1.0), "nearest the threshold");
    assert_eq!(place(&[("a", 60.0), ("a", 40.0)], 70.0), (None, 1.0), "abroad");
    assert_eq!(place(&[("a", 65.0), ("a", 40.0)], 90.0), (Some(1), 1.0), "a higher threshold");
    let full = |home| [("b", 70.0), ("c", 70.0), ("a", 60.0), ("a", home)];
    assert_eq!(place(&full(40.0), 70.0), (Some(3), 1.0), "past the threshold at home");
    assert_eq!(place(&full(60.0), 70.0).1, 20.0, "waiting");
}

fn generated(tasks: usize, window: u32, steps: Steps) -> Workload {
    generate(&Recipe { vms: 2, other_vms: 3, window, steps, ..Recipe::new(tasks) }, 7).unwrap()
}

#[test]
fn auto_halves_the_gap_of_eti_within_its_allowance_of_waiting() {
    for steps in [Steps::Steep, Steps::Even] {
        let problem = TimedMapping::new(&generated(150, 9, steps)).unwrap();
        let eti = problem.usage(&schedule(&problem, &Eti::default()));
        let outcome = run(&problem, &Auto { patience: 0.1 }, 5_000);
        let auto = problem.usage(&outcome.best.unwrap().answer);
        let bound = outcome.bound.value().unwrap();
        assert!(auto.energy() - bound < (eti.energy() - bound) / 2.0, "{auto:?} {eti:?} {bound}");
        let response = |wait: f64| wait + problem.mean_duration();
        assert!(response(auto.mean_wait) <= 1.1 * response(eti.mean_wait) + 1e-5);
    }
}

#[test]
fn auto_by_default_saves_energy_and_adds_no_waiting() {
    let problem = TimedMapping::new(&generated(60, 1_500, Steps::Steep)).unwrap();
    let eti = problem.usage(&schedule(&problem, &Eti::default()));
    let auto = problem.usage(&schedule(&problem, &Auto::default()));
    assert!(auto.energy() < eti.energy());
    assert!(auto.mean_wait <= eti.mean_wait + 1e-5 && auto.longest_wait <= eti.longest_wait + 1e-5);
}

#[test]
fn auto_searches_on_from_a_warm_start_that_waits_longer_than_eti() {
    let problem = TimedMapping::new(&generated(60, 3_000, Steps::Steep)).unwrap();
    let thrifty = run(&problem, &RuinRecreate::default(), 20_000).best.unwrap();
    let cold = run(&problem, &Auto::default(), 3_000).objective().unwrap();
    assert!(thrifty.verdict.objective < cold);
    let start = Some(&thrifty.answer.vms[..]);
    let settings =
        Settings { start, threads: NonZeroUsize::new(2), ..Budget::evaluations(3_000).into() };
    let warm = solve(&problem, &Auto::default(), &settings).unwrap();
    assert!(warm.objective().unwrap() < thrifty.verdict.objective);
}

#[test]
fn long_queues_score_as_they_do_from_scratch() {
    let recipe = Recipe { vms: 1, other_vms: 1, window: 3_000, ..Recipe::new(100) };
    let problem = TimedMapping::new(&generate(&recipe, 1).unwrap()).unwrap();
    assert_eq!(verify(&problem, 1), Ok(()));
}

#[test]
fn batches_follow_the_arrivals_and_keep_a_burst_whole() {
    for (window, sizes) in [(9, &[3_000][..]), (100_000, &[2_048, 952])] {
        let problem = TimedMapping::new(&generated(1_000, window, Steps::Steep)).unwrap();
        assert_eq!(problem.batches().iter().map(Vec::len).collect::<Vec<_>>(), sizes);
        assert_eq!(problem.batches().concat(), problem.arrivals());
    }
}

#[test]
fn auto_keeps_a_limit_on_waiting_that_eti_breaks() {
    let mut workload = generated(60, 700, Steps::Steep);
    let free = TimedMapping::new(&workload).unwrap();
    let limit = 0.7 * free.usage(&schedule(&free, &Eti::default())).longest_wait;
    workload.max_wait = Some(limit);
    let problem = TimedMapping::new(&workload).unwrap();
    assert!(!run(&problem, &Eti::default(), 1).best.unwrap().verdict.is_feasible());
    assert!(problem.usage(&schedule(&problem, &Auto::default())).longest_wait <= limit + 1e-6);
}

#[test]
fn every_solver_finds_a_valid_schedule_and_repeats_it() {
    let mut workload = generated(15, 100, Steps::Steep);
    workload.links.pop();
    let problem = TimedMapping::new(&workload).unwrap();
    for entry in TimedMapping::solvers() {
        let solver = TimedMapping::solver(entry.name, &[]).unwrap();
        assert_eq!(schedule(&problem, &*solver), schedule(&problem, &*solver), "{}", entry.name);
    }
}
