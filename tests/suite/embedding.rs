//! The library as a program that embeds it uses it.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::time::Duration;

use ndarray::ArrayView2;
use wattpack::engine::{Bin, Move, Problem, Rescoring, SolveError, State, UNASSIGNED, Verdict};
use wattpack::leaderboard::{End, Run, Standings};
use wattpack::problems::placement::{Fleet, Host, Rule, RuleKind, Vm, generate};
use wattpack::solvers::{BestFit, SetupError, Solvable};
use wattpack::{
    Bound, Budget, ById, Cancel, Custom, Disagreement, Placed, Placement, Progress, RunError,
    Score, Settings, Stop, solve, verify,
};

fn generated() -> Placement {
    Placement::new(&generate(60, 3).unwrap()).unwrap()
}

/// Five weights on two sides that take 16 each. The best split is even.
fn scales(placed: Placed) -> Score {
    let mut sides = [0, 0];
    placed.iter().for_each(|(item, side)| sides[side] += [8, 7, 6, 5, 4][item]);
    let cost = sides[0].max(sides[1]);
    Score { violation: (cost - 16).max(0) * Score::BREACH, cost }
}

fn names<P: Solvable>(_: &P) -> Vec<&'static str> {
    P::solvers().iter().map(|entry| entry.name).collect()
}

#[test]
fn a_fleet_built_in_code_is_answered_in_its_own_ids() {
    let fleet = Fleet::default()
        .host(Host::new("a", [("cpu", 4.0)]).limit("cpu", 2.0).power([10.0, 20.0]))
        .host(Host::new("b", [("cpu", 8.0)]).power([50.0, 60.0]))
        .vm(Vm::new("web", [("cpu", 4.0)]).count(2))
        .vm(Vm::new("db", [("cpu", 1.0)]))
        .rule(Rule::new(RuleKind::Only, ["db"]).hosts(["b"]))
        .rule(Rule::new(RuleKind::Together, ["web"]));
    let problem = Placement::new(&fleet).unwrap();
    let outcome = solve(&problem, "auto", Budget::evaluations(10_000)).unwrap();
    let answer = problem.by_id(outcome.answer().unwrap());
    let hosts = ["web-1", "web-2", "db"].map(|vm| answer.assignment.get(vm).unwrap().as_str());
    assert_eq!((hosts, outcome.objective()), (["a", "a", "b"], Some(71.25)));
    assert_eq!(problem.by_index(&answer).unwrap().assignment, [0, 0, 1]);
}

#[test]
fn a_solver_is_the_same_by_name_or_value_and_with_or_without_a_bound() {
    let problem = generated();
    let named = solve(&problem, "best-fit", Budget::default()).unwrap();
    let bare = solve(&problem, &BestFit {}, Settings { bound: false, ..Settings::default() });
    let bare = bare.unwrap();
    assert_eq!((named.answer(), &bare.bound), (bare.answer(), &Bound::Unknown));
    assert!(named.bound.value().is_some());
    let unknown = solve(&problem, "best-fat", Budget::default());
    assert!(matches!(unknown, Err(RunError::Setup(SetupError::UnknownSolver { .. }))));
}

#[test]
fn no_solver_ends_worse_than_its_warm_start() {
    let problem = generated();
    let good = solve(&problem, "auto", Budget::evaluations(5_000)).unwrap();
    let cold = solve(&problem, "first-fit", Budget::default()).unwrap();
    assert!(good.objective().unwrap() < cold.objective().unwrap());
    for name in names(&problem).into_iter().filter(|&name| name != "ilp") {
        let start = good.answer().map(AsRef::as_ref);
        let warm = solve(&problem, name, Settings { start, ..Budget::evaluations(20).into() });
        assert!(warm.unwrap().objective().unwrap() <= good.objective().unwrap(), "{name}");
    }
}

#[test]
fn a_start_that_does_not_fit_the_problem_is_refused() {
    let refusal = |start: &[Bin]| {
        let settings = Settings { start: Some(start), ..Settings::default() };
        wattpack::engine::solve(&Custom::new(5, 2, scales), &BestFit {}, &settings).unwrap_err()
    };
    assert!(matches!(refusal(&[0; 4]), SolveError::StartLength { given: 4, items: 5 }));
    for bin in [2, UNASSIGNED] {
        assert!(matches!(refusal(&[0, 1, bin, 0, 0]), SolveError::StartBin { item: 2, bins: 2 }));
    }
}

#[test]
fn a_run_stays_in_the_callers_pool() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let problem = Custom::new(5, 2, |placed| {
        assert!(pool.current_thread_index().is_some());
        scales(placed)
    });
    let budget = Budget::evaluations(20_000);
    let inside = pool.install(|| solve(&problem, "auto", budget)).unwrap();
    let settings = Settings { threads: NonZeroUsize::new(3), ..budget.into() };
    let outside = solve(&Custom::new(5, 2, scales), "auto", settings).unwrap();
    assert_eq!((inside.threads, inside.answer()), (3, outside.answer()));
}

#[test]
fn another_thread_cancels_a_run_that_it_observes() {
    let (cancel, (sender, heard)) = (Cancel::default(), std::sync::mpsc::channel());
    let sender = Mutex::new(sender);
    let observer = |progress: Progress| _ = sender.lock().unwrap().send(progress);
    let settings = Settings {
        cancel: cancel.clone(),
        observer: Some(&observer),
        ..Budget::time(Duration::from_secs(3600)).into()
    };
    let canceller = std::thread::spawn(move || heard.recv().inspect(|_| cancel.cancel()));
    let outcome = solve(&Custom::new(5, 2, scales), "auto", settings).unwrap();
    assert_eq!(outcome.stop, Stop::Cancelled);
    assert!(outcome.objective().unwrap() <= canceller.join().unwrap().unwrap().best.unwrap());
}

#[test]
fn every_generic_solver_takes_a_problem_that_is_only_a_score() {
    let problem = Custom::new(5, 2, scales);
    assert_eq!(verify(&problem, 1), Ok(()));
    for name in names(&problem) {
        let outcome = solve(&problem, name, Budget::evaluations(20_000)).unwrap();
        let best = outcome.best.as_ref().unwrap();
        assert_eq!(best.verdict.objective, problem.evaluate(&best.answer).cost as f64, "{name}");
        if ["auto", "genetic", "aco-sa"].contains(&name) {
            assert_eq!(outcome.objective(), Some(15.0), "{name}");
        }
    }
}

#[test]
fn runs_of_any_solver_make_standings() {
    let (problem, budget) = (generated(), Budget::evaluations(100));
    let entry = |name| Run::new("set", "fleet", name, "W");
    let runs = [
        entry("mine").measure(&problem, &BestFit {}, budget),
        entry("missing").measure(&problem, "missing", budget),
    ];
    assert_eq!(runs[0].objective, solve(&problem, "best-fit", budget).unwrap().objective());
    assert_eq!([runs[0].end, runs[1].end], [End::Feasible, End::Failed]);
    assert_eq!(Standings::of("title", &runs, 0.01).entrants.len(), 2);
}

/// The cost is the sum of the bins, but for one mistake.
#[derive(Clone, Copy, PartialEq)]
enum Flawed {
    SecondMove,
    Unassigning,
    Price,
    Batch,
}

#[derive(Clone)]
struct FlawedState<'a>(Rescoring<'a, Flawed>, Flawed);

impl Problem for Flawed {
    type State<'a> = FlawedState<'a>;
    type Answer = Vec<Bin>;

    fn items(&self) -> usize {
        6
    }

    fn bins(&self) -> usize {
        4
    }

    fn empty_state(&self) -> FlawedState<'_> {
        FlawedState(Rescoring::new(self), *self)
    }

    fn evaluate(&self, assignment: &[Bin]) -> Score {
        let bins = assignment.iter().filter(|&&bin| bin != UNASSIGNED);
        Score { violation: 0, cost: bins.sum::<usize>() as i64 }
    }

    fn evaluate_all(&self, population: ArrayView2<Bin>, scores: &mut [Score]) {
        let rows = if *self == Self::Batch { scores.len() / 4 * 4 } else { scores.len() };
        (0..rows).for_each(|row| scores[row] = self.evaluate(&population.row(row).to_vec()));
    }

    fn finish(&self, assignment: &[Bin]) -> Option<Vec<Bin>> {
        Some(assignment.to_vec())
    }

    fn check(&self, answer: &Vec<Bin>) -> Verdict {
        Verdict { objective: self.evaluate(answer).cost as f64, violations: Vec::new() }
    }
}

impl State for FlawedState<'_> {
    fn assignment(&self) -> &[Bin] {
        self.0.assignment()
    }

    fn score(&self) -> Score {
        self.0.score()
    }

    fn apply(&mut self, change: Move) {
        self.0.apply(change);
    }

    fn delta(&mut self, changes: &[Move]) -> Score {
        match (self.1, changes) {
            (Flawed::SecondMove, _) => self.0.delta(&changes[..1]),
            (Flawed::Unassigning, [Move { to: UNASSIGNED, .. }]) => Score::ZERO,
            _ => self.0.delta(changes),
        }
    }

    fn price_bins(&mut self, _item: usize, prices: &mut [f32]) {
        prices.fill(if self.1 == Flawed::Price { f32::INFINITY } else { 0.0 });
    }
}

#[test]
fn verify_names_the_move_or_row_that_disagrees() {
    let found = |flawed| (0..5).find_map(|seed| verify(&flawed, seed).err()).unwrap();
    assert!(
        matches!(found(Flawed::SecondMove), Disagreement::Delta { moves, .. } if moves.len() > 1)
    );
    let unassigning = found(Flawed::Unassigning);
    assert!(matches!(unassigning, Disagreement::Delta { moves, .. } if moves[0].to == UNASSIGNED));
    assert!(matches!(found(Flawed::Price), Disagreement::Price { violation: 0, .. }));
    assert!(matches!(found(Flawed::Batch), Disagreement::Batch { row: 8, .. }));
}
