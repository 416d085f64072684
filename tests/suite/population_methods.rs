//! The population methods without their local search, the controls, and the one-pass mapping rules.

use std::num::NonZeroUsize;

use serde_json::{Value, json};
use wattpack::engine::{Budget, Outcome, Problem, Settings, solve};
use wattpack::problems::mapping::{self, Consistency, Mapping, Objective, Recipe};
use wattpack::problems::placement::{self, Placement};
use wattpack::solvers::Solvable;

/// Each method, with the parameter that switches its local search off.
const METHODS: [(&str, &str); 3] =
    [("genetic", "repair"), ("gso", "repair"), ("aco-sa", "annealing")];

fn run_solver<P: Solvable>(
    problem: &P,
    name: &str,
    parameters: &[(&str, &str)],
    evaluation_count: u64,
) -> Outcome<P::Answer> {
    let parameters: Vec<_> =
        parameters.iter().map(|&(key, value)| (key.into(), value.into())).collect();
    let budget = Budget::evaluations(evaluation_count);
    let settings = Settings { threads: NonZeroUsize::new(2), ..budget.into() };
    solve(problem, &*P::solver(name, &parameters).unwrap(), &settings).unwrap()
}

fn get_objective<P: Solvable>(problem: &P, name: &str, evaluation_count: u64) -> f64 {
    run_solver(problem, name, &[], evaluation_count).objective().unwrap()
}

fn build_mapping(speeds: &[u32], lengths: &[u32], deadline: Value) -> Mapping {
    let vms: Vec<_> = speeds
        .iter()
        .zip(0..)
        .map(|(speed, id)| json!({"id": format!("v{id}"), "speed": speed}))
        .collect();
    let tasks: Vec<_> = lengths
        .iter()
        .zip(0..)
        .map(|(length, id)| json!({"id": format!("t{id}"), "length": length}))
        .collect();
    let workload =
        json!({"objective": "makespan", "deadline": deadline, "vms": vms, "tasks": tasks});
    Mapping::new(&serde_json::from_value(workload).unwrap()).unwrap()
}

fn get_assignment(problem: &Mapping, name: &str) -> Vec<usize> {
    run_solver(problem, name, &[], 1).best.unwrap().answer
}

#[test]
fn pure_methods_map_tasks_within_ten_percent_of_the_bound_from_a_random_start() {
    let recipe = Recipe { tasks: 128, vms: 8, ..Recipe::default() };
    let problem = Mapping::new(&mapping::generate(&recipe, 1).unwrap()).unwrap();
    let random_objective = get_objective(&problem, "random", 40_000);
    for (name, local_search) in METHODS {
        let outcome =
            run_solver(&problem, name, &[("init", "random"), (local_search, "0")], 40_000);
        let objective = outcome.objective().unwrap();
        let ratio = objective / outcome.bound.value().unwrap();
        assert!(ratio < 1.1 && objective < random_objective / 2.0, "{name}: {ratio}");
    }
}

#[test]
fn pure_methods_beat_first_fit_decreasing_from_a_random_start() {
    let problem = Placement::new(&placement::generate(200, 2).unwrap()).unwrap();
    let greedy_objective = get_objective(&problem, "first-fit-decreasing", 1);
    for (name, local_search) in METHODS {
        let outcome =
            run_solver(&problem, name, &[("init", "random"), (local_search, "0")], 40_000);
        assert!(outcome.objective().unwrap() < greedy_objective, "{name}");
    }
}

#[test]
fn all_searches_share_their_start() {
    let recipe = Recipe { tasks: 64, vms: 8, ..Recipe::default() };
    let problem = Mapping::new(&mapping::generate(&recipe, 2).unwrap()).unwrap();
    let starts = ["greedy", "random"].map(|init| {
        let get_start =
            |name| run_solver(&problem, name, &[("init", init)], 1).best.unwrap().answer;
        let expected = get_start("local-search");
        for (name, _) in METHODS {
            assert_eq!(get_start(name), expected, "{name}, {init}");
        }
        problem.evaluate(&expected)
    });
    assert!(starts[0] < starts[1]);
}

#[test]
fn round_robin_takes_the_vms_in_turn() {
    let problem = build_mapping(&[1, 1, 1], &[5, 1, 1, 1, 9], Value::Null);
    assert_eq!(get_assignment(&problem, "round-robin"), [0, 1, 2, 0, 1]);
}

#[test]
fn first_fit_fills_each_vm_to_the_bound_and_then_takes_the_earliest() {
    // The bound is 16 / 2, and the fourth task ends within it on neither VM.
    let problem = build_mapping(&[1, 1], &[3, 4, 5, 4], Value::Null);
    assert_eq!(get_assignment(&problem, "first-fit"), [0, 0, 1, 1]);
    let problem = build_mapping(&[1, 1], &[3, 4, 5, 4], 12.into());
    assert_eq!(get_assignment(&problem, "first-fit"), [0, 0, 0, 1]);
}

#[test]
fn improved_min_min_is_never_worse_than_min_min() {
    for seed in 0..24 {
        let objective = [Objective::Makespan, Objective::Energy, Objective::Energy][seed % 3];
        let consistency = [Consistency::Consistent, Consistency::Inconsistent][seed % 2];
        let recipe = Recipe { tasks: 96, vms: 8, objective, consistency, ..Recipe::default() };
        let mut workload = mapping::generate(&recipe, seed as u64).unwrap();
        workload.vms.iter_mut().for_each(|vm| vm.always_on = seed % 3 == 1);
        let problem = Mapping::new(&workload).unwrap();
        let [plain, improved] =
            ["min-min", "improved-min-min"].map(|name| get_objective(&problem, name, 1));
        assert!(improved <= plain * (1.0 + 1e-9), "seed {seed}: {improved} against {plain}");
    }
}
