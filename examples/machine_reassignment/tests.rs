use wattpack::engine::Problem;
use wattpack::{Budget, solve};

use crate::instance::{Instance, Numbers};

/// Two resources, the first transient; four machines; three services; seven processes.
const MODEL: &str = "2  1 10  0 3
4  0 0 20 20 8 8 0 1 2 3   0 1 20 20 8 8 1 0 1 2   1 2 20 30 12 9 2 1 0 1   1 2 14 20 12 12 3 2 1 0
3  2 0   1 1 0   1 1 1
7  0 6 5 4   0 5 7 4   0 2 2 1   1 7 3 2   1 1 6 2   2 4 4 9   2 3 1 1
1  0 1 1 2
1 10 5";

fn instance() -> Instance {
    Instance::parse(Numbers::new("model", MODEL), Numbers::new("initial", "0 1 2 0 1 0 1")).unwrap()
}

#[test]
fn the_state_agrees_with_the_cost_from_scratch() {
    (0..200).for_each(|seed| wattpack::verify(&instance(), seed).unwrap());
}

#[test]
fn auto_finds_the_optimum() {
    let instance = instance();
    let all = (0..4usize.pow(7)).map(|code| Vec::from_iter((0..7).map(|at| code >> (2 * at) & 3)));
    let optimum = all.map(|assignment| instance.evaluate(&assignment)).min().unwrap();
    assert!(optimum < instance.evaluate(&instance.initial) && optimum.is_feasible());
    let outcome = solve(&instance, "auto", Budget::evaluations(200_000)).unwrap();
    assert_eq!(outcome.objective(), Some(optimum.cost as f64));
}
