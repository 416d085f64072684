//! Workflows whose answers are known.

use serde_json::{Value, json};
use wattpack::engine::{Bound, Budget, Problem, Status, solve};
use wattpack::problems::mapping::{Edge, Workload};
use wattpack::problems::workflow::{Recipe, Schedule, Slot, Workflow, generate};
use wattpack::solvers::ilp::Ilp;

use crate::support::tiny_workflow::GIB_A_SECOND;
use crate::workflow_properties::run;

fn workload(file: Value) -> Workload {
    serde_json::from_value(file).unwrap()
}

fn workflow(file: Value) -> Workflow {
    Workflow::new(&workload(file)).unwrap()
}

/// Edges between the tasks `t1`, `t2` and so on, with their GiB.
fn edges(edges: impl IntoIterator<Item = (usize, usize, u32)>) -> Vec<Value> {
    let edge = |(from, to, data)| json!({"from": format!("t{from}"), "to": format!("t{to}"), "data": data});
    edges.into_iter().map(edge).collect()
}

fn tasks(field: &str, values: Value) -> Vec<Value> {
    let values = values.as_array().unwrap().iter().zip(1..);
    values.map(|(value, number)| json!({"id": format!("t{number}"), field: value})).collect()
}

fn schedule(problem: &Workflow, solver: &str) -> Schedule {
    let best = run(problem, solver, 1).best.unwrap();
    assert_eq!(best.verdict.violations, [""; 0], "{solver}");
    best.answer
}

fn joules(problem: &Workflow, solver: &str) -> f64 {
    (problem.value(&schedule(problem, solver)) * 3600.0).round()
}

/// The example of Topcuoglu, Hariri and Wu (2002).
fn heft_example() -> Workflow {
    #[rustfmt::skip]
    let times = json!([
        [14, 16, 9], [13, 19, 18], [11, 13, 19], [13, 8, 17], [12, 13, 10],
        [13, 16, 9], [7, 15, 11], [5, 11, 14], [18, 12, 20], [21, 7, 16],
    ]);
    #[rustfmt::skip]
    let edges = edges([
        (1, 2, 18), (1, 3, 12), (1, 4, 9), (1, 5, 11), (1, 6, 14), (2, 8, 19), (2, 9, 16), (3, 7, 23),
        (4, 8, 27), (4, 9, 23), (5, 9, 13), (6, 8, 15), (7, 10, 17), (8, 10, 11), (9, 10, 13),
    ]);
    let vms = json!([{"id": "p", "count": 3, "bandwidth": GIB_A_SECOND}]);
    workflow(
        json!({"objective": "makespan", "vms": vms, "tasks": tasks("times", times), "edges": edges}),
    )
}

#[test]
fn heft_gives_the_schedule_of_its_paper() {
    let schedule = schedule(&heft_example(), "heft");
    assert!((schedule.makespan() - 80.0).abs() < 1e-9);
    assert_eq!(schedule.vms, [2, 0, 2, 1, 2, 1, 2, 0, 1, 1]);
}

#[test]
fn auto_finds_the_optimum_of_that_example() {
    assert!((run(&heft_example(), "auto", 10_000).objective().unwrap() - 73.0).abs() < 1e-9);
}

#[test]
fn ilp_refuses_a_workflow_that_is_too_large() {
    let recipe = Recipe { tasks: 1_000, ..Recipe::default() };
    let problem = Workflow::new(&generate(&recipe, 1).unwrap()).unwrap();
    let error = solve(&problem, &Ilp::default(), &Budget::evaluations(1).into()).unwrap_err();
    assert!(error.to_string().contains("too large for `ilp`"), "{error}");
}

#[test]
fn a_cycle_is_refused_by_name() {
    let file = json!({
        "objective": "makespan",
        "vms": [{"id": "vm", "speed": 1}],
        "tasks": tasks("length", json!([1, 1, 1, 1])),
        "edges": edges([(1, 2, 0), (2, 3, 0), (3, 4, 0), (4, 2, 0)]),
    });
    let error = Workflow::new(&workload(file)).unwrap_err().to_string();
    assert!(error.contains("t2 -> t3 -> t4 -> t2"), "{error}");
}

#[test]
fn a_deadline_under_the_critical_path_is_proved_too_short() {
    let problem = workflow(json!({
        "objective": "makespan",
        "deadline": 6,
        "vms": [{"id": "slow", "speed": 1}, {"id": "fast", "speed": 2}],
        "tasks": tasks("length", json!([6, 8])),
        "edges": edges([(1, 2, 0)]),
    }));
    let outcome = run(&problem, "auto", 100);
    assert_eq!(outcome.status(), Status::Infeasible);
    let Bound::Infeasible(reasons) = outcome.bound else { panic!("no proof") };
    assert!(reasons[0].contains("7 s") && reasons[0].contains("6 s"), "{reasons:?}");
}

#[test]
fn the_check_catches_each_kind_of_bad_schedule() {
    let problem = workflow(json!({
        "objective": "makespan",
        "deadline": 20,
        "vms": [
            {"id": "a", "bandwidth": GIB_A_SECOND},
            {"id": "b", "failure_rate": 0.04, "power": [1, 9], "levels": [{"frequency": 0.5, "power": 2}]},
        ],
        "tasks": [
            {"id": "t1", "times": [2, null]},
            {"id": "t2", "times": [2, 2], "reliability": 0.9},
            {"id": "t3", "times": [2, 2]},
        ],
        "edges": edges([(1, 2, 3)]),
    }));
    let faults = |task: usize, vm, start, end, gear| {
        let slots = [0.0, 5.0, 2.0].map(|start| Slot { start, end: start + 2.0, gear: 0 });
        let mut schedule = Schedule { vms: vec![0, 1, 0], slots: slots.to_vec() };
        (schedule.vms[task], schedule.slots[task]) = (vm, Slot { start, end, gear });
        problem.check(&schedule).violations
    };
    assert_eq!(faults(2, 1, 0.0, 4.0, 1), [""; 0]);
    for (faults, expected) in [
        (faults(1, 1, 4.0, 6.0, 0), "waits for t1 until 5 s"),
        (faults(2, 0, 1.0, 3.0, 0), "at the same time"),
        (faults(2, 0, 2.0, 3.0, 0), "takes 2 s"),
        (faults(2, 1, 0.0, 2.0, 1), "takes 4 s"),
        (faults(2, 1, -1.0, 1.0, 0), "runs from -1"),
        (faults(2, 1, f64::NAN, 2.0, 0), "runs from NaN"),
        (faults(2, 0, 19.0, 21.0, 0), "the deadline is 20 s"),
        (faults(0, 1, 0.0, 2.0, 0), "task t1"),
        (faults(1, 1, 5.0, 9.0, 1), "task t2"),
        (faults(2, 0, 2.0, 4.0, 1), "each task a VM"),
        (faults(2, 2, 2.0, 4.0, 0), "each task a VM"),
    ] {
        assert!(faults.len() == 1 && faults[0].contains(expected), "{expected}: {faults:?}");
    }
}

/// A task of 10 s beside a series of two of 4 s, on VMs that save energy when they slow down.
fn beside_a_series(deadline: f64) -> Workflow {
    let levels = json!([{"frequency": 0.8, "power": 52}, {"frequency": 0.5, "power": 13}]);
    workflow(json!({
        "objective": "energy",
        "deadline": deadline,
        "vms": [{"id": "vm", "count": 2, "speed": 1, "power": [1, 101], "levels": levels}],
        "tasks": tasks("length", json!([10, 4, 4])),
        "edges": edges([(2, 3, 0)]),
    }))
}

#[test]
fn ees_shares_the_slack_among_the_tasks_off_the_critical_path() {
    let gears = |deadline, solver| -> Vec<_> {
        schedule(&beside_a_series(deadline), solver).slots.iter().map(|slot| slot.gear).collect()
    };
    assert_eq!(gears(10.0, "ees"), [0, 1, 1]);
    assert_eq!(gears(20.0, "ees stretch=false"), [0, 1, 1]);
    assert_eq!(gears(20.0, "ees"), [2, 2, 2]);
}

#[test]
fn eheft_switches_a_vm_off_only_if_the_deadline_holds() {
    let problem = |deadline| {
        workflow(json!({
            "objective": "energy",
            "deadline": deadline,
            "vms": [
                {"id": "hungry", "speed": 1, "power": [20, 50]},
                {"id": "frugal", "speed": 1, "power": [5, 10]},
            ],
            "tasks": tasks("length", json!([4, 4])),
        }))
    };
    assert_eq!(joules(&problem(7), "eheft"), 240.0);
    assert_eq!(joules(&problem(8), "eheft"), 80.0);
}

#[test]
fn mapping_takes_the_most_efficient_type_that_is_in_time() {
    for (deadline, vm) in [(3, 2), (4, 1), (7, 1), (8, 0)] {
        let vms =
            [1, 2, 4].map(|s| json!({"id": format!("x{s}"), "speed": s, "power": [0, s * s]}));
        let tasks = tasks("length", json!([8]));
        let file = json!({"objective": "energy", "deadline": deadline, "vms": vms, "tasks": tasks});
        assert_eq!(schedule(&workflow(file), "map-merge merge=false").vms, [vm]);
    }
}

#[test]
fn merging_saves_the_transfer_between_tasks_in_series() {
    let vms = json!([{"id": "vm", "count": 2, "power": [5, 10], "bandwidth": GIB_A_SECOND}]);
    let problem = workflow(json!({
        "objective": "energy",
        "deadline": 100,
        "vms": vms,
        "tasks": tasks("times", json!([[2, 3], [9, 2]])),
        "edges": edges([(1, 2, 4)]),
    }));
    assert_eq!(joules(&problem, "map-merge merge=false"), 100.0);
    assert_eq!(joules(&problem, "map-merge map=false"), 50.0);
    assert_eq!(joules(&problem, "map-merge"), 50.0);
}

#[test]
fn a_chain_of_100_000_tasks_is_scheduled() {
    const TASKS: usize = 100_000;
    let mut workload = workload(json!({
        "objective": "energy",
        "deadline": 2 * TASKS,
        "vms": [{"id": "vm", "count": 2, "speed": 1, "power": [1, 2]}],
        "tasks": [{"id": "t", "count": TASKS, "length": 1}],
    }));
    let name = |number| format!("t-{number}");
    let edge = |to| Edge { from: name(to - 1), to: name(to), data: 1.0 };
    workload.edges = (2..=TASKS).map(edge).collect();
    let problem = Workflow::new(&workload).unwrap();
    for solver in ["heft", "ees", "eheft", "map-merge"] {
        assert_eq!(joules(&problem, solver), 2.0 * TASKS as f64, "{solver}");
    }
}
