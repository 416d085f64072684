//! Every generic solver decomposes a large problem, however it is called.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use wattpack::engine::{
    self, Bin, Budget, Item, Move, Part, Problem, Random, Score, Settings, State, UNASSIGNED,
    Verdict,
};
use wattpack::solvers::{Auto, Solvable};

/// With a group, a problem of this many items and bins is above the decomposition threshold.
const LARGE_SIZE: usize = 12_800;
const PART_SIZE: usize = 50;

/// `size` items and bins, where every assignment costs 0.
struct SplittableProblem {
    size: usize,
    groups: Vec<Vec<Item>>,
    is_subproblem: bool,
    subproblem_solution_count: Arc<AtomicUsize>,
}

impl SplittableProblem {
    fn new(size: usize) -> Self {
        Self {
            size,
            groups: vec![vec![0, 1]],
            is_subproblem: false,
            subproblem_solution_count: Arc::default(),
        }
    }

    fn count_subproblem_solutions(&self) -> usize {
        self.subproblem_solution_count.load(Ordering::Relaxed)
    }
}

#[derive(Clone)]
struct ZeroCostState(Vec<Bin>);

impl State for ZeroCostState {
    fn assignment(&self) -> &[Bin] {
        &self.0
    }

    fn score(&self) -> Score {
        Score::ZERO
    }

    fn apply(&mut self, change: Move) {
        self.0[change.item] = change.to;
    }

    fn price_bins(&mut self, _item: Item, prices: &mut [f32]) {
        prices.fill(0.0);
    }
}

impl Problem for SplittableProblem {
    type State<'a> = ZeroCostState;
    type Answer = Vec<Bin>;

    fn items(&self) -> usize {
        self.size
    }

    fn bins(&self) -> usize {
        self.size
    }

    fn groups(&self) -> &[Vec<Item>] {
        &self.groups
    }

    fn empty_state(&self) -> ZeroCostState {
        ZeroCostState(vec![UNASSIGNED; self.size])
    }

    fn evaluate(&self, _assignment: &[Bin]) -> Score {
        Score::ZERO
    }

    fn finish(&self, assignment: &[Bin]) -> Option<Vec<Bin>> {
        self.subproblem_solution_count.fetch_add(self.is_subproblem.into(), Ordering::Relaxed);
        (!assignment.contains(&UNASSIGNED)).then(|| assignment.to_vec())
    }

    fn check(&self, _answer: &Vec<Bin>) -> Verdict {
        Verdict { objective: 0.0, violations: Vec::new() }
    }

    fn parts(&self, _assignment: &[Bin], _count: usize, _random: &mut Random) -> Vec<Part<Self>> {
        let build_part = |first: usize| Part {
            problem: Self {
                is_subproblem: true,
                subproblem_solution_count: self.subproblem_solution_count.clone(),
                ..Self::new(PART_SIZE)
            },
            items: (first..first + PART_SIZE).collect(),
            bins: (first..first + PART_SIZE).collect(),
            assignment: vec![UNASSIGNED; PART_SIZE],
        };
        (0..self.size).step_by(PART_SIZE).map(build_part).collect()
    }
}

impl Solvable for SplittableProblem {}

#[test]
fn every_generic_solver_decomposes_a_large_problem_by_name() {
    let solvers = SplittableProblem::solvers();
    assert!(solvers.iter().any(|entry| entry.name == "auto"));
    for entry in solvers {
        let problem = SplittableProblem::new(LARGE_SIZE);
        let outcome = wattpack::solve(&problem, entry.name, Budget::evaluations(5)).unwrap();
        assert_eq!(outcome.objective(), Some(0.0), "{}", entry.name);
        assert!(problem.count_subproblem_solutions() >= LARGE_SIZE / PART_SIZE, "{}", entry.name);
    }
}

#[test]
fn generic_auto_passed_by_value_decomposes_only_a_large_problem() {
    for (size, expected) in [(LARGE_SIZE, true), (2 * PART_SIZE, false)] {
        let problem = SplittableProblem::new(size);
        let settings = Settings::from(Budget::evaluations(5));
        let outcome = engine::solve(&problem, &Auto::default(), &settings).unwrap();
        assert_eq!(outcome.objective(), Some(0.0));
        assert_eq!(problem.count_subproblem_solutions() > 0, expected, "size {size}");
    }
}
