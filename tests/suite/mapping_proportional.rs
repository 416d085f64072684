//! Mapping on identical and proportional VMs, and mappings whose times are computed on demand.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use wattpack::engine::{Bound, Budget, Meter, Outcome, Problem, Random, Settings, Status, solve};
use wattpack::problems::mapping::{Mapping, Objective, Task, Vm, Workload};
use wattpack::solvers::mapping::Auto;

use crate::support::tiny::brute_force;

const PLANTED_MAKESPAN: f64 = 1_000.0;

fn create_workload(lengths: &[f64], speeds: &[f64]) -> Workload {
    let vms = speeds.iter().enumerate().map(|(index, &speed)| Vm {
        id: format!("vm{index}"),
        speed: Some(speed),
        power: Some(vec![20.0, 80.0 * speed]),
        ..Vm::default()
    });
    let tasks = lengths.iter().enumerate().map(|(index, &length)| Task {
        id: format!("task{index}"),
        length: Some(length),
        ..Task::default()
    });
    Workload { vms: vms.collect(), tasks: tasks.collect(), ..Workload::default() }
}

/// The same workload with each `length` replaced by its `times`.
fn convert_to_matrix(mut workload: Workload) -> Workload {
    for task in &mut workload.tasks {
        let length = task.length.take().unwrap();
        task.times = Some(workload.vms.iter().map(|vm| Some(length / vm.speed.unwrap())).collect());
    }
    workload
}

/// A workload with three tasks for each of `speeds`, which fill it until `PLANTED_MAKESPAN`.
fn plant_workload(speeds: &[f64], seed: u64) -> Workload {
    let random = &mut Random::seed_from_u64(seed);
    let mut lengths = Vec::new();
    for speed in speeds {
        let [first, second] = [(); 2].map(|()| f64::from(random.random_range(250..400)) * speed);
        lengths.extend([first, second, PLANTED_MAKESPAN * speed - first - second]);
    }
    lengths.shuffle(random);
    create_workload(&lengths, speeds)
}

fn solve_workload(workload: &Workload, evaluations: u64) -> Outcome<Vec<usize>> {
    let settings =
        Settings { threads: 2.try_into().ok(), ..Budget::evaluations(evaluations).into() };
    solve(&Mapping::new(workload).unwrap(), &Auto {}, &settings).unwrap()
}

#[test]
fn bounds_and_optima_match_brute_force_on_proportional_vms() {
    for seed in 0..300 {
        let random = &mut Random::seed_from_u64(seed);
        let speed_choices = [1.0, 1.5, 0.7, 3.0];
        let choice_count = random.random_range(1..=speed_choices.len());
        let speeds: Vec<_> = (0..random.random_range(2..=3))
            .map(|_| speed_choices[random.random_range(0..choice_count)])
            .collect();
        let lengths: Vec<_> = (0..random.random_range(2..=7))
            .map(|_| match seed % 3 {
                0 => f64::from(random.random_range(0..30)) * 6.0,
                1 => f64::from(random.random_range(1..300)) / 10.0,
                _ => random.random_range(1.0..30.0),
            })
            .collect();
        let mut workload = create_workload(&lengths, &speeds);
        if random.random() {
            workload = convert_to_matrix(workload);
        }
        let problem = Mapping::new(&workload).unwrap();
        let optimum = brute_force(&problem).unwrap();
        let bound = problem.lower_bound(&mut Meter::counting(0)).value().unwrap();
        assert!(bound <= optimum, "seed {seed}: bound {bound}, optimum {optimum}");
        for (deadline, expected_status) in [
            (None, Status::Optimal),
            (Some(optimum), Status::Optimal),
            (Some(optimum * 0.9999), Status::Infeasible),
        ] {
            let outcome = solve_workload(&Workload { deadline, ..workload.clone() }, 1_000_000);
            assert_eq!(outcome.status(), expected_status, "seed {seed}, deadline {deadline:?}");
            let error = outcome.objective().map_or(0.0, |makespan| (makespan - optimum).abs());
            assert!(error <= 1e-6 * optimum, "seed {seed}, deadline {deadline:?}");
        }
    }
}

#[test]
fn bound_rounds_up_to_a_reachable_load() {
    for (lengths, speeds, expected) in [
        // The mean load is 33, and every load is a multiple of 6.
        (&[18.0, 18.0, 12.0, 6.0, 6.0, 6.0][..], &[1.0, 1.0][..], 36.0),
        // Work over speed is 2.8. The VMs hold 7 tasks only from 3 seconds on.
        (&[1.0; 7], &[1.0, 1.5], 3.0),
    ] {
        let workload = create_workload(lengths, speeds);
        for workload in [workload.clone(), convert_to_matrix(workload)] {
            let bound = Mapping::new(&workload).unwrap().lower_bound(&mut Meter::counting(0));
            assert!(matches!(bound, Bound::AtLeast(bound) if (bound - expected).abs() < 1e-8));
        }
    }
}

#[test]
fn auto_proves_planted_optimum_on_identical_vms() {
    let workload = plant_workload(&[1.0; 24], 1);
    for workload in [workload.clone(), convert_to_matrix(workload)] {
        let outcome = solve_workload(&workload, 1_000_000);
        assert_eq!(outcome.objective(), Some(PLANTED_MAKESPAN));
        assert_eq!(outcome.status(), Status::Optimal);
    }
}

#[test]
fn auto_nears_planted_optimum_on_proportional_vms() {
    let workload = plant_workload(&[0.5, 1.0, 2.0].repeat(8), 1);
    for workload in [workload.clone(), convert_to_matrix(workload)] {
        let outcome = solve_workload(&workload, 100_000);
        assert!(outcome.objective().unwrap() <= 1.002 * PLANTED_MAKESPAN);
        assert!(outcome.bound.value().unwrap() <= PLANTED_MAKESPAN);
    }
}

#[test]
fn auto_meets_deadline_one_percent_above_optimum() {
    let planted = plant_workload(&[0.5, 1.0, 1.5, 2.0].repeat(25), 2);
    for objective in [Objective::Makespan, Objective::Energy] {
        let deadline = Some(1.01 * PLANTED_MAKESPAN);
        let outcome = solve_workload(&Workload { objective, deadline, ..planted.clone() }, 5_000);
        assert!(outcome.objective().is_some(), "{objective:?}");
    }
}

#[test]
fn computed_times_score_like_stored_times() {
    let random = &mut Random::seed_from_u64(3);
    let lengths: Vec<_> = (0..1_100).map(|_| random.random_range(1.0..100.0)).collect();
    let mut workload = create_workload(&lengths, &[0.5, 1.0, 1.5, 2.0].repeat(250));
    workload.objective = Objective::Energy;
    workload.deadline = Some(150.0);
    workload.vms.iter_mut().step_by(3).for_each(|vm| vm.failure_rate = 0.002);
    workload.tasks.iter_mut().step_by(5).for_each(|task| task.reliability = 0.9);
    let computed = Mapping::new(&workload).unwrap();
    let stored = Mapping::new(&convert_to_matrix(workload.clone())).unwrap();
    for _ in 0..5 {
        let assignment: Vec<_> = lengths.iter().map(|_| random.random_range(0..1_000)).collect();
        assert_eq!(computed.evaluate(&assignment), stored.evaluate(&assignment));
        assert_eq!(computed.check(&assignment), stored.check(&assignment));
    }
}

#[test]
fn auto_solves_lengths_beyond_the_table_limit() {
    let lengths: Vec<_> = (1..=12_000).map(f64::from).collect();
    let outcome = solve_workload(&create_workload(&lengths, &[1.0; 6_000]), 100);
    assert_eq!((outcome.objective(), outcome.status()), (Some(12_001.0), Status::Optimal));
}
