//! What holds for every mapping, tried on tiny and on generated ones.

use rand::{RngExt, SeedableRng};
use wattpack::engine::{Move, Problem, Random, State, verify};
use wattpack::problems::mapping::{Mapping, Objective, Recipe, generate};

use crate::support::tiny::assignments;
use crate::support::tiny_mapping::tiny_mappings;

fn mappings() -> impl Iterator<Item = (u64, Mapping)> {
    let generated = (0..24).map(|seed| {
        let objective = [Objective::Makespan, Objective::Energy][seed as usize % 2];
        let recipe = Recipe { tasks: 60, vms: 5 + seed as usize, objective, ..Recipe::default() };
        let mut workload = generate(&recipe, seed).unwrap();
        workload.deadline = (seed % 3 == 0).then_some(2.5e6);
        (seed, Mapping::new(&workload).unwrap())
    });
    tiny_mappings(300).chain(generated)
}

#[test]
fn deltas_scores_prices_and_batches_agree() {
    for (seed, problem) in mappings() {
        assert_eq!(verify(&problem, seed), Ok(()), "seed {seed}");
    }
}

#[test]
fn scores_and_checks_agree_on_what_is_feasible_and_on_what_is_better() {
    for (seed, problem) in tiny_mappings(300) {
        let mut feasible = Vec::new();
        for assignment in assignments(&problem) {
            let (score, verdict) = (problem.evaluate(&assignment), problem.check(&assignment));
            assert_eq!(score.is_feasible(), verdict.is_feasible(), "seed {seed}: {assignment:?}");
            feasible.extend(score.is_feasible().then_some((score.cost as f64, verdict.objective)));
        }
        let (most, worst) = feasible.iter().fold((0.0, 0.0), |a, &b| if b > a { b } else { a });
        for (cost, objective) in feasible.into_iter().filter(|_| worst > 0.0) {
            assert!((cost / most - objective / worst).abs() < 1e-9, "seed {seed}");
        }
    }
}

#[test]
fn prices_are_finite_where_nothing_breaks_and_follow_the_objective() {
    for (seed, problem) in mappings() {
        let (mut state, random) = (problem.empty_state(), &mut Random::seed_from_u64(seed));
        let (mut prices, mut blends) = (vec![0.0; problem.bins()], vec![0.0; problem.bins()]);
        for item in 0..problem.items() {
            state.price_bins(item, &mut prices);
            state.blend_bins(item, 0.3, &mut blends);
            for (to, &price) in prices.iter().enumerate() {
                let delta = state.delta(&[Move { item, to }]);
                assert_eq!(blends[to], state.blend(item, to, 0.3) as f32, "seed {seed}");
                if state.score().is_feasible() {
                    assert_eq!(price.is_finite(), delta.is_feasible(), "seed {seed}");
                }
                if problem.objective() == Objective::Makespan {
                    assert_eq!(price, state.blend(item, to, 1.0) as f32, "seed {seed}");
                } else if price.is_finite() {
                    assert!((price - delta.cost as f32).abs() <= 3.0 + 1e-6 * price, "seed {seed}");
                }
            }
            state.apply(Move { item, to: random.random_range(0..problem.bins()) });
        }
    }
}
