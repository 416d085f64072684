//! What holds for every timed mapping, tried on tiny ones.

use rand::{RngExt, SeedableRng};
use wattpack::engine::{Bound, Budget, Meter, Problem, Random, solve, verify};
use wattpack::problems::timed_mapping::{Cluster, Link, Schedule, Steps, Task};
use wattpack::problems::timed_mapping::{TimedMapping, Workload};
use wattpack::solvers::timed_mapping::Auto;

use crate::support::tiny::assignments;

/// Up to four tasks of whole seconds, on two clusters of one VM.
fn tiny(seed: u64) -> TimedMapping {
    let random = &mut Random::seed_from_u64(seed);
    let mut draw = |most: u32| f64::from(random.random_range(0..=most));
    let mut power = [Steps::Steep, Steps::Even][seed as usize % 2].power();
    power.idle = 35.0 * draw(2);
    let names = ["a", "b"].map(String::from);
    let link = Link { between: names.to_vec(), bandwidth: 1.0 + draw(9) };
    let task = |number| Task {
        id: format!("t{number}"),
        count: None,
        cluster: names[usize::from(draw(3) == 0.0)].clone(),
        arrival: draw(1),
        duration: 1.0 + draw(1),
        cpu: if seed.is_multiple_of(3) { 0.25 + draw(99) } else { 10.0 + 10.0 * draw(9) },
        data: draw(10),
    };
    let workload = Workload {
        power,
        tasks: (0..=seed % 4).map(task).collect(),
        max_wait: seed.is_multiple_of(5).then(|| draw(1)),
        links: (draw(3) > 0.0).then_some(link).into_iter().collect(),
        clusters: names.map(|id| Cluster { id, vms: 1 }).to_vec(),
    };
    TimedMapping::new(&workload).unwrap()
}

/// The least energy of the schedules with whole starts, among which is an optimal one.
fn optimum(problem: &TimedMapping) -> Option<f64> {
    let tasks = problem.items() as u32;
    let choices = 2 * tasks;
    let energies = assignments(problem).flat_map(|vms| {
        (0..choices.pow(tasks)).filter_map(move |code| {
            let starts = (0..tasks).map(|task| f64::from(code / choices.pow(task) % choices));
            let starts: Vec<_> = starts.collect();
            starts.iter().any(|&start| start <= 1.0).then_some(())?;
            let verdict = problem.check(&Schedule { vms: vms.clone(), starts });
            verdict.is_feasible().then_some(verdict.objective)
        })
    });
    energies.reduce(f64::min)
}

#[test]
fn the_bound_is_never_false_and_a_patient_auto_is_nearly_always_optimal() {
    let (mut feasible, mut tight, mut found) = (0, 0, 0);
    for seed in 0..80 {
        let problem = tiny(seed);
        let Some(optimum) = optimum(&problem) else { continue };
        let Bound::AtLeast(bound) = problem.lower_bound(&mut Meter::counting(1 << 24)) else {
            panic!("seed {seed} has an answer");
        };
        assert!(bound <= optimum, "seed {seed}: {bound} above {optimum}");
        let outcome =
            solve(&problem, &Auto { patience: 100.0 }, &Budget::evaluations(30_000).into());
        let objective = outcome.unwrap().best.and_then(|best| best.objective()).unwrap();
        assert!(objective >= optimum - 1e-9, "seed {seed}");
        feasible += 1;
        tight += usize::from(bound > optimum - 1e-6);
        found += usize::from(objective < optimum + 1e-9);
    }
    assert!(tight >= 20 && found + 2 >= feasible, "{tight} and {found} of {feasible}");
}

#[test]
fn the_score_never_drifts_and_follows_the_check() {
    for seed in 0..200 {
        let (problem, mut scale) = (tiny(seed), None);
        assert_eq!(verify(&problem, seed), Ok(()), "seed {seed}");
        for assignment in assignments(&problem) {
            let Some(schedule) = problem.finish(&assignment) else { continue };
            let expected = problem.evaluate(&assignment);
            let verdict = problem.check(&schedule);
            assert_eq!(verdict.is_feasible(), expected.is_feasible(), "seed {seed}");
            let ratio = expected.cost as f64 / verdict.objective;
            assert!((ratio / *scale.get_or_insert(ratio) - 1.0).abs() < 1e-9, "seed {seed}");
        }
    }
}

#[test]
fn power_over_time_adds_up_to_the_energy_of_the_vms() {
    for problem in (0..100).map(tiny) {
        let vms: Vec<_> = (0..problem.items()).map(|task| task % 2).collect();
        let schedule = problem.finish(&vms).unwrap();
        let (steps, usage) = (problem.power_over_time(&schedule), problem.usage(&schedule));
        let joules: f64 = steps.windows(2).map(|pair| pair[0].1 * (pair[1].0 - pair[0].0)).sum();
        assert!((joules / 3600.0 - usage.idle_energy - usage.load_energy).abs() < 1e-9);
        assert_eq!(steps.last(), Some(&(usage.makespan, 0.0)));
    }
}
