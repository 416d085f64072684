//! From a log of runs to its standings. `docs/statistics.md` explains each figure.

mod board;
mod curves;
mod friedman;
mod instance;
mod matching;
mod method;
mod numbers;
mod rank_sum;
mod wilcoxon;

use std::collections::BTreeSet;

use super::{Run, Standings};
use instance::Instance;

impl Standings {
    /// The standings of `runs`, whatever their order. A run reaches the target when its objective
    /// is at most the share `target` above the best known value.
    pub fn of(title: &str, runs: &[Run], target: f64) -> Self {
        let target = target.max(0.0);
        let entrants = method::entrants(runs);
        let names: Vec<_> = entrants.iter().map(|(name, _)| name.as_str()).collect();
        let instances = Instance::all(runs, &names);
        let instances: Vec<_> = instances.iter().collect();
        let mut boards =
            Vec::from_iter(board::merge_sets("All sets".to_owned(), &instances, target));
        let problems: BTreeSet<_> = instances.iter().map(|instance| instance.problem).collect();
        for &problem in problems.iter().filter(|_| problems.len() > 1) {
            let mut subset = instances.clone();
            subset.retain(|instance| instance.problem == problem);
            boards.extend(board::merge_sets(format!("All {problem} sets"), &subset, target));
        }
        let sets = instances.chunk_by(|a, b| a.set == b.set);
        boards.extend(sets.map(|set| board::of_set(set, target)));
        Self {
            title: title.to_owned(),
            description: String::new(),
            method: method::describe(runs),
            target,
            budgets: method::list_budgets(runs),
            entrants,
            boards,
        }
    }
}
