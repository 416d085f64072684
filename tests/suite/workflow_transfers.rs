//! Workflows whose transfers outlast their tasks, and the bounds from work and from transfers.

use rand::{RngExt, SeedableRng};
use wattpack::engine::{Meter, Problem, Random, Status};
use wattpack::problems::mapping::{Edge, Objective, Task, Vm, Workload};
use wattpack::problems::workflow::Workflow;

use crate::support::tiny_workflow::{GIB_A_SECOND, optimum, tiny_workload};
use crate::workflow_properties::run;

/// A workload for makespan, in which an edge `(from, to, seconds)` takes `seconds` between VMs.
fn build_workload(speeds: &[f64], lengths: &[f64], edges: &[(usize, usize, f64)]) -> Workload {
    let vms = speeds.iter().enumerate().map(|(index, &speed)| Vm {
        id: format!("vm{index}"),
        speed: Some(speed),
        bandwidth: Some(GIB_A_SECOND),
        ..Vm::default()
    });
    let tasks = lengths.iter().enumerate().map(|(index, &length)| Task {
        id: format!("task{index}"),
        length: Some(length),
        ..Task::default()
    });
    let edges = edges.iter().map(|&(from, to, data)| Edge {
        from: format!("task{from}"),
        to: format!("task{to}"),
        data,
    });
    Workload {
        objective: Objective::Makespan,
        deadline: None,
        vms: vms.collect(),
        tasks: tasks.collect(),
        edges: edges.collect(),
    }
}

fn compute_bound(workload: &Workload) -> f64 {
    let problem = Workflow::new(workload).unwrap();
    problem.lower_bound(&mut Meter::counting(1_000_000)).value().unwrap()
}

fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-7 * expected, "{actual}, expected {expected}");
}

#[test]
fn bounds_hold_on_tiny_workflows_with_heavy_edges() {
    for seed in 0..1_500 {
        let mut workload = tiny_workload(seed);
        workload.edges.iter_mut().for_each(|edge| edge.data *= [2.0, 4.0, 20.0][seed as usize % 3]);
        if seed % 2 == 0 {
            // Integer times, so that the bound is rounded up.
            workload.objective = Objective::Makespan;
            for vm in &mut workload.vms {
                vm.speed = Some(0.5);
                vm.bandwidth = Some(GIB_A_SECOND);
            }
            let times = workload.tasks.iter_mut().filter_map(|task| task.times.as_mut());
            times.flatten().flatten().for_each(|seconds| *seconds *= 2.0);
            workload.deadline = None;
        }
        let problem = Workflow::new(&workload).unwrap();
        let Some(optimum) = optimum(&problem) else { continue };
        let bound = run(&problem, "auto", 300).bound;
        let is_valid = bound.value().is_some_and(|bound| bound <= optimum * (1.0 + 1e-9) + 1e-12);
        assert!(is_valid, "seed {seed}: {bound:?}, but the optimum is {optimum}");
    }
}

#[test]
fn join_bound_serialises_some_parents_and_transfers_the_others() {
    // Two parents run before the join on its VM, and the data of the third arrives at 10 + 12.
    let edges = [(0, 3, 15.0), (1, 3, 14.0), (2, 3, 12.0)];
    let workload = build_workload(&[1.0; 4], &[10.0, 10.0, 10.0, 1.0], &edges);
    assert_close(compute_bound(&workload), 23.0);
}

#[test]
fn makespan_bound_is_rounded_up_only_if_transfers_are_integers() {
    let compute = |data| compute_bound(&build_workload(&[1.0; 2], &[1.0; 5], &[(0, 1, data)]));
    assert_close(compute(1.0), 3.0);
    assert_close(compute(0.5), 2.5);
}

#[test]
fn work_bounds_hold_their_value_on_many_vm_types() {
    let speeds: Vec<_> = (0..200).map(|index| 1.0 + f64::from(index) / 100.0).collect();
    let mut workload = build_workload(&speeds, &[10.0; 2_000], &[(0, 1, 0.5)]);
    let makespan = 20_000.0 / speeds.iter().sum::<f64>();
    assert_close(compute_bound(&workload), makespan);

    // With this deadline, every VM is busy throughout.
    workload.objective = Objective::Energy;
    workload.deadline = Some(makespan);
    for (vm, speed) in workload.vms.iter_mut().zip(&speeds) {
        vm.power = Some(vec![10.0, 50.0 * speed * speed]);
    }
    let watts: f64 = speeds.iter().map(|speed| 50.0 * speed * speed).sum();
    let expected = watts * makespan / 3600.0;
    assert!((compute_bound(&workload) / expected - 1.0).abs() < 1e-5);
}

#[test]
fn auto_packs_planted_components_optimally() {
    const VM_COUNT: usize = 5;
    const MAKESPAN: usize = 60;
    for seed in 0..10 {
        let random = &mut Random::seed_from_u64(seed);
        // Each VM has two trees of unit tasks, whose edges take longer than the makespan.
        let mut edges = Vec::new();
        for first in (0..VM_COUNT).map(|vm| vm * MAKESPAN) {
            let split = first + random.random_range(5..MAKESPAN / 2);
            for tree in [first..split, split..first + MAKESPAN] {
                for task in tree.start + 1..tree.end {
                    let other = random.random_range(tree.start..task);
                    let (from, to) = if random.random() { (other, task) } else { (task, other) };
                    edges.push((from, to, 100.0));
                }
            }
        }
        let workload = build_workload(&[1.0; VM_COUNT], &[1.0; VM_COUNT * MAKESPAN], &edges);
        let outcome = run(&Workflow::new(&workload).unwrap(), "auto", 5_000);
        assert_eq!(outcome.objective(), Some(MAKESPAN as f64), "seed {seed}");
        assert_eq!(outcome.status(), Status::Optimal, "seed {seed}");
    }
}

#[test]
fn auto_nearly_reaches_a_planted_schedule_without_idle_time() {
    let random = &mut Random::seed_from_u64(1);
    let speeds = [0.5, 1.0, 1.0, 1.5, 2.0, 2.0];
    let mut slots = Vec::new();
    for vm in 0..speeds.len() {
        let mut start: f64 = 0.0;
        while start < 1_000.0 {
            let end = (start + random.random_range(20.0..80.0)).min(1_000.0);
            slots.push((vm, start, end));
            start = end;
        }
    }
    let mut edges = Vec::new();
    for (task, &(vm, start, _)) in slots.iter().enumerate() {
        let is_recent = |other: &usize| (start - 400.0..=start).contains(&slots[*other].2);
        for parent in (0..slots.len()).filter(is_recent) {
            let slack = if slots[parent].0 == vm { 250.0 } else { start - slots[parent].2 };
            let seconds = slack.min(random.random_range(0.0..250.0));
            edges.extend(random.random_bool(0.05).then_some((parent, task, seconds)));
        }
    }
    let lengths: Vec<_> =
        slots.iter().map(|&(vm, start, end)| (end - start) * speeds[vm]).collect();
    let problem = Workflow::new(&build_workload(&speeds, &lengths, &edges)).unwrap();
    let makespan = run(&problem, "auto", 200_000).objective().unwrap();
    assert!(makespan < 1_020.0, "makespan {makespan}, planted 1000");
}
