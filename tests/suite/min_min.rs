//! Min-Min against its definition, and what its improved form adds.

use serde_json::json;
use wattpack::engine::{Bin, Budget, Problem, UNASSIGNED, solve};
use wattpack::problems::mapping::{Consistency, Mapping, Objective, Recipe, generate};
use wattpack::problems::placement::{self, Placement};
use wattpack::problems::workflow::{self, Workflow};
use wattpack::solvers::{ImprovedMinMin, MinMin};

fn answer<P: Problem>(problem: &P, solver: &impl wattpack::engine::Solver<P>) -> (Vec<Bin>, f64) {
    let best = solve(problem, solver, &Budget::evaluations(1).into()).unwrap().best.unwrap();
    assert_eq!(best.verdict.violations, [""; 0]);
    (best.answer.as_ref().to_vec(), best.verdict.objective)
}

fn generated() -> impl Iterator<Item = Mapping> {
    (0..12).map(|seed| {
        let consistency = [Consistency::Consistent, Consistency::Inconsistent][seed % 2];
        let objective = [Objective::Makespan, Objective::Energy][seed / 6];
        let recipe = Recipe { tasks: 200, vms: 11, consistency, objective, ..Recipe::default() };
        Mapping::new(&generate(&recipe, seed as u64).unwrap()).unwrap()
    })
}

fn by_definition(problem: &Mapping) -> Vec<Bin> {
    let (mut vm_of, mut ends) = (vec![UNASSIGNED; problem.items()], vec![0.0; problem.bins()]);
    loop {
        let open = (0..problem.items()).filter(|&task| vm_of[task] == UNASSIGNED);
        let pairs = open.flat_map(|task| (0..problem.bins()).map(move |vm| (task, vm)));
        let timed = pairs.map(|(task, vm)| (ends[vm] + problem.times(task)[vm], task, vm));
        let Some((end, task, vm)) = timed.min_by(|a, b| a.0.total_cmp(&b.0)) else { return vm_of };
        (vm_of[task], ends[vm]) = (vm, end);
    }
}

#[test]
fn min_min_follows_its_definition_for_either_objective() {
    for problem in generated() {
        assert_eq!(answer(&problem, &MinMin {}).0, by_definition(&problem));
    }
}

#[test]
fn min_min_tells_apart_times_that_single_precision_does_not() {
    let tasks = json!([{"id": "a", "times": [1e7 + 0.02, 1e7 + 0.03, 1e7 + 0.01]}]);
    let workload =
        json!({"objective": "makespan", "vms": [{"id": "vm", "count": 3}], "tasks": tasks});
    let problem = Mapping::new(&serde_json::from_value(workload).unwrap()).unwrap();
    assert_eq!(answer(&problem, &MinMin {}).0, [2]);
}

#[test]
fn min_min_starts_again_with_the_task_that_missed_the_deadline() {
    let tasks = json!([{"id": "short", "count": 2, "length": 1}, {"id": "long", "length": 2}]);
    let vms = json!([{"id": "vm", "count": 2, "speed": 1}]);
    let workload = json!({"objective": "makespan", "deadline": 2, "vms": vms, "tasks": tasks});
    let problem = Mapping::new(&serde_json::from_value(workload).unwrap()).unwrap();
    assert_eq!(answer(&problem, &MinMin {}).1, 2.0);
}

#[test]
fn min_min_sees_that_a_host_is_cheap_once_it_is_on() {
    // Each VM's best host is at first the cheapest that it fits. Once `wide` has switched on the
    // middle host, `tall` goes there for nothing, though its own first choice still stands.
    let host = |id, cpu, memory, watts| json!({"id": id, "capacity": {"cpu": cpu, "memory": memory}, "power": [watts, watts]});
    let fleet = json!({
        "hosts": [host("narrow", 1, 8, 50), host("middle", 9, 9, 50)],
        "vms": [
            {"id": "wide", "demand": {"cpu": 8, "memory": 1}},
            {"id": "tall", "demand": {"cpu": 1, "memory": 2}}
        ]
    });
    let problem = Placement::new(&serde_json::from_value(fleet).unwrap()).unwrap();
    assert_eq!(answer(&problem, &MinMin {}), (vec![1, 1], 50.0));
}

#[test]
fn improved_min_min_without_its_two_changes_is_min_min() {
    for problem in generated() {
        let plain = ImprovedMinMin { time_weight: 1.0, sweeps: 0 };
        assert_eq!(answer(&problem, &plain), answer(&problem, &MinMin {}));
    }
}

#[test]
fn improved_min_min_beats_min_min_on_generated_workloads() {
    let ratio = |problem: Mapping| {
        answer(&problem, &ImprovedMinMin::default()).1 / answer(&problem, &MinMin {}).1
    };
    let ratios: Vec<_> = generated().map(ratio).collect();
    for of_one_objective in ratios.chunks(6) {
        assert!(of_one_objective.iter().sum::<f64>() / 6.0 < 0.95, "{ratios:?}");
    }
}

#[test]
fn on_a_workflow_only_independent_tasks_compete_and_a_loose_deadline_is_met() {
    let recipe = workflow::Recipe { tasks: 300, ..workflow::Recipe::default() };
    let mut workload = workflow::generate(&recipe, 1).unwrap();
    let makespan = Workflow::new(&workload).unwrap().heft().makespan();
    (workload.objective, workload.deadline) = (Objective::Energy, Some(1.5 * makespan));
    let problem = Workflow::new(&workload).unwrap();
    assert_eq!(problem.batches().concat(), problem.arrivals());
    for batch in problem.batches() {
        let mut parents = batch.iter().flat_map(|&task| problem.graph().parents(task));
        assert!(parents.all(|parent| !batch.contains(&parent.task)));
    }
    let heft = problem.value(&problem.heft());
    assert!(answer(&problem, &MinMin {}).1 < 1.2 * heft);
    assert!(answer(&problem, &ImprovedMinMin::default()).1 < 1.2 * heft);
}

#[test]
fn both_place_a_generated_fleet() {
    let problem = Placement::new(&placement::generate(300, 1).unwrap()).unwrap();
    assert!(answer(&problem, &ImprovedMinMin::default()).1 <= answer(&problem, &MinMin {}).1);
}
