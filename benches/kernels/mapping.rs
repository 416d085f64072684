//! The prices, scores and moves of a mapping, each SIMD path beside its scalar twin.

use std::hint::black_box;

use criterion::Criterion;
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use wattpack::engine::{Move, Problem, Random, Score, State, UNASSIGNED};
use wattpack::problems::mapping::{Mapping, Objective, Recipe, generate};

const TASKS: usize = 1024;
const VMS: usize = 32;

pub fn mapping(criterion: &mut Criterion) {
    for objective in [Objective::Makespan, Objective::Energy] {
        let recipe = Recipe { tasks: TASKS, vms: VMS, objective, ..Recipe::default() };
        let problem = Mapping::new(&generate(&recipe, 1).unwrap()).unwrap();
        let mut random = Random::seed_from_u64(1);
        let batch = Array2::from_shape_simple_fn((32, TASKS), || random.random_range(0..VMS));
        let members = || batch.as_slice().unwrap().chunks(TASKS);
        let mut state = problem.state_of(members().next().unwrap());
        state.apply(Move { item: 0, to: UNASSIGNED });
        let (mut scores, mut prices) = ([Score::ZERO; 32], [0.0; VMS]);
        let mut shift =
            || Move { item: random.random_range(1..TASKS), to: random.random_range(0..VMS) };

        let mut group = criterion.benchmark_group(format!("mapping/{objective:?}"));
        group.bench_function("population/simd", |bencher| {
            bencher.iter(|| problem.evaluate_all(batch.view(), black_box(&mut scores)));
        });
        group.bench_function("population/scalar", |bencher| {
            bencher.iter(|| members().map(|member| problem.evaluate(member)).sum::<Score>());
        });
        group.bench_function("prices/simd", |bencher| {
            bencher.iter(|| state.price_bins(0, black_box(&mut prices)));
        });
        group.bench_function("prices/scalar", |bencher| {
            bencher.iter(|| {
                for (to, price) in black_box(&mut prices).iter_mut().enumerate() {
                    *price = match objective {
                        Objective::Makespan => state.blend(0, to, 1.0) as f32,
                        Objective::Energy => state.delta(&[Move { item: 0, to }]).cost as f32,
                    };
                }
            });
        });
        group.bench_function("delta", |bencher| bencher.iter(|| state.delta(&[shift()])));
        group.bench_function("apply", |bencher| bencher.iter(|| state.apply(shift())));
    }
}
