//! How the runs were made, in words.

use std::collections::{BTreeMap, BTreeSet};

use crate::leaderboard::Run;
use crate::problems::first_few_between;

/// The most values of one kind that are spelled out.
const LISTED: usize = 10;

/// Each entrant's name and its solver with any parameters, by name.
pub(super) fn entrants(runs: &[Run]) -> Vec<(String, String)> {
    let mut solvers = BTreeMap::<_, BTreeSet<_>>::new();
    for run in runs {
        let parameters: Vec<_> = run.parameters.iter().collect();
        solvers.entry(&run.entrant).or_default().insert((&run.solver, parameters));
    }
    let entrants = solvers.into_iter().map(|(name, solvers)| {
        let text = list(solvers, " or ", |(solver, parameters)| {
            let settings = parameters.iter().map(|(key, value)| format!(" {key}={value}"));
            solver.clone() + &settings.collect::<String>()
        });
        (name.clone(), text)
    });
    entrants.collect()
}

/// Each entrant's budget, in the order of [`entrants`].
pub(super) fn list_budgets(runs: &[Run]) -> Vec<String> {
    let mut limits = BTreeMap::<_, BTreeSet<_>>::new();
    for run in runs {
        limits.entry(&run.entrant).or_default().insert(get_limits(run));
    }
    limits.into_values().map(|limits| list(limits, "; ", budget)).collect()
}

fn get_limits(run: &Run) -> (Option<u64>, Option<u64>) {
    (run.time_limit.map(f64::to_bits), run.evaluation_limit)
}

pub(super) fn describe(runs: &[Run]) -> Vec<(&'static str, String)> {
    let all = || runs.iter();
    let budgets = all().map(get_limits);
    let mut method = vec![
        ("Runs", runs.len().to_string()),
        ("Budget", list(budgets, "; ", budget)),
        ("Threads", list(all().map(|run| run.threads), ", ", |count| count.to_string())),
        ("Seeds", list(all().map(|run| run.seed), ", ", |seed| seed.to_string())),
        ("Machine", list(all().map(|run| &run.machine), "; ", String::clone)),
        ("Version", list(all().map(|run| &run.version), ", ", String::clone)),
    ];
    method.retain(|(_, text)| !text.is_empty());
    method
}

fn budget((seconds, evaluations): (Option<u64>, Option<u64>)) -> String {
    match (seconds.map(f64::from_bits), evaluations) {
        (Some(seconds), Some(count)) => format!("{seconds} s or {count} evaluations a run"),
        (Some(seconds), None) => format!("{seconds} s a run"),
        (None, Some(count)) => format!("{count} evaluations a run"),
        (None, None) => "no limit".to_owned(),
    }
}

/// The distinct values in rising order.
fn list<T: Ord>(
    values: impl IntoIterator<Item = T>,
    separator: &str,
    write: impl Fn(T) -> String,
) -> String {
    first_few_between(BTreeSet::from_iter(values).into_iter().map(write), LISTED, separator)
}
