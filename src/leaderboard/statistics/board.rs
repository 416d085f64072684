//! Who is compared on which instances, and where each of them stands.

use std::collections::BTreeMap;

use super::instance::{Instance, Placing, gains, list_gains_by_evaluations, time_to};
use super::numbers::{compute_standard_deviation, mean, spread};
use super::rank_sum::compare_samples;
use super::{curves, friedman, matching, wilcoxon};
use crate::engine::parallel;
use crate::leaderboard::{Board, Caveats, Cell, End, Row, Standing};
use crate::math::SharedSort;
use crate::math::median;

pub(super) fn of_set(set: &[&Instance], target: f64) -> Board {
    let (mut board, entrants) = compare(set, |_| true, target);
    board.name = set[0].set.to_owned();
    board.rows = set.iter().map(|instance| row(instance, &entrants, &board.standings)).collect();
    board
}

/// The board of the entrants that ran on every set of `instances`, if there are several sets.
pub(super) fn merge_sets(name: String, instances: &[&Instance], target: f64) -> Option<Board> {
    let sets: Vec<_> = instances.chunk_by(|a, b| a.set == b.set).collect();
    if sets.len() < 2 {
        return None;
    }
    let ran_on = |set: &[&Instance], entrant| set.iter().any(|it| it.sample(entrant).is_some());
    let ran_everywhere = |entrant| sets.iter().all(|set| ran_on(set, entrant));
    let (board, entrants) = compare(instances, ran_everywhere, target);
    (!entrants.is_empty()).then_some(Board { name, ..board })
}

/// Who is compared, so that all of them ran on the same instances.
struct Field<'a> {
    entrants: Vec<usize>,
    absent: Vec<usize>,
    shared: Vec<&'a Instance<'a>>,
}

impl<'a> Field<'a> {
    /// Admits entrants from the one with most instances down, unless none would be left to share.
    fn new(instances: &[&'a Instance<'a>], is_eligible: impl Fn(usize) -> bool) -> Self {
        let mut counts = BTreeMap::<usize, usize>::new();
        for sample in instances.iter().flat_map(|instance| &instance.samples) {
            *counts.entry(sample.entrant).or_default() += 1;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_scalar(|&(_, count)| std::cmp::Reverse(count));
        let (mut entrants, mut absent) = (Vec::new(), Vec::new());
        let mut shared = instances.to_vec();
        for (entrant, _) in counts {
            let ran_on = |instance: &&Instance| instance.sample(entrant).is_some();
            if is_eligible(entrant) && shared.iter().any(ran_on) {
                shared.retain(ran_on);
                entrants.push(entrant);
            } else {
                absent.push(entrant);
            }
        }
        entrants.sort_unstable();
        Self { entrants, absent, shared }
    }
}

/// A board without name or rows, and its entrants by index.
fn compare(
    instances: &[&Instance],
    is_eligible: impl Fn(usize) -> bool,
    target: f64,
) -> (Board, Vec<usize>) {
    let Field { entrants, absent, shared } = Field::new(instances, is_eligible);
    let mut columns = vec![Vec::new(); entrants.len()];
    for instance in &shared {
        let placings = Placing::all(instance, &entrants);
        columns.iter_mut().zip(placings).for_each(|(column, placing)| column.push(placing));
    }
    columns.sort_by_scalar(|entry| rank_sum(entry));
    let standings = parallel::filter_map_indices(columns.len(), &|index| {
        Some(standing(&columns[index], target))
    });
    let ranks = columns.iter().map(|column| column.iter().map(|it| it.rank).collect());
    let board = Board {
        instances: shared.len(),
        left_out: instances.len() - shared.len(),
        absent,
        friedman: friedman::test(&ranks.collect::<Vec<_>>()),
        comparisons: wilcoxon::compare_pairs(&columns),
        matchings: standings.iter().filter_map(|it| matching::of(it.entrant, instances)).collect(),
        standings,
        ..Board::default()
    };
    (board, entrants)
}

fn rank_sum(column: &[Placing]) -> f64 {
    column.iter().map(|placing| placing.rank).sum()
}

/// The standing of the entrant that has these placings, of which there is at least one.
fn standing(column: &[Placing], target: f64) -> Standing {
    let runs = || column.iter().flat_map(|placing| &placing.sample.runs);
    let gaps = |reference: fn(&Instance) -> Option<f64>| {
        spread(column.iter().filter_map(|it| it.sample.gap_to(reference(it.instance))))
    };
    let mut times = Vec::new();
    for Placing { instance, sample, .. } in column {
        let goal = instance.best_known.map_or(f64::INFINITY, |best| best + target * best.abs());
        times.extend(sample.runs.iter().map(|run| time_to(run, goal)));
    }
    Standing {
        entrant: column[0].sample.entrant,
        runs: times.len(),
        failures: column.iter().map(|placing| placing.sample.failures).sum(),
        proofs: runs().filter(|run| run.end == End::Optimal).count(),
        caveats: Caveats::count_runs(runs().copied()),
        wins: column.iter().filter(|placing| placing.sample.wins(placing.best)).count(),
        mean_rank: rank_sum(column) / column.len() as f64,
        gap_to_bound: gaps(|instance| instance.bound),
        gap_to_best: gaps(|instance| instance.best_known),
        reached: times.iter().filter(|seconds| seconds.is_finite()).count(),
        time_to_target: Some(median(&mut times)).filter(|seconds| seconds.is_finite()),
        seconds: mean(runs().map(|run| run.seconds)).unwrap_or_default(),
        convergence: curves::convergence(column, gains),
        convergence_by_evaluations: curves::convergence(column, list_gains_by_evaluations),
        profile: curves::profile(column),
    }
}

fn row(instance: &Instance, entrants: &[usize], standings: &[Standing]) -> Row {
    let best = Placing::all(instance, entrants).first().map(|placing| placing.best);
    let cell = |standing: &Standing| {
        instance.sample(standing.entrant).map_or_else(Cell::default, |sample| Cell {
            mean: sample.mean,
            standard_deviation: compute_standard_deviation(sample.list_objectives()),
            best: sample.list_objectives().reduce(f64::min),
            p_against_best: best
                .filter(|best| best.entrant != sample.entrant)
                .and_then(|best| Some(compare_samples(sample, best)?.p)),
            caveats: Caveats::count_runs(sample.runs.iter().copied()),
            runs: sample.runs.len(),
            failures: sample.failures,
            is_best: best.is_some_and(|best| sample.wins(best)),
        })
    };
    Row {
        instance: instance.name.to_owned(),
        unit: instance.unit.to_owned(),
        bound: instance.bound,
        best_known: instance.best_known,
        cells: standings.iter().map(cell).collect(),
    }
}
