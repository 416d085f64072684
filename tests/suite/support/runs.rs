//! Run logs written by hand.

use wattpack::leaderboard::{End, Run};

/// A run of one second in the set `set`, which failed if it has no objective.
pub fn run(entrant: &str, instance: usize, objective: impl Into<Option<f64>>) -> Run {
    let objective = objective.into();
    Run {
        set: "set".to_owned(),
        instance: format!("i{instance}"),
        unit: "W".to_owned(),
        entrant: entrant.to_owned(),
        solver: "auto".to_owned(),
        threads: 1,
        end: if objective.is_some() { End::Feasible } else { End::Failed },
        objective,
        seconds: 1.0,
        ..Run::default()
    }
}

/// Entrants `a`, `b` and `c`, from best to worst, with ties of every kind and a bound of 90.
pub fn campaign(instances: usize) -> Vec<Run> {
    let entrant = |(e, name): (usize, &'static str)| {
        (0..instances).map(move |i| {
            let objective = 100 + (i * (3 + 2 * e) + e * e) % (5 + e) + e;
            Run { known_bound: Some(90.0), ..run(name, i, objective as f64) }
        })
    };
    ["a", "b", "c"].into_iter().enumerate().flat_map(entrant).collect()
}

/// 16 entrants with three seeds on four sets of two instances for each of three problems. The last
/// three entrants are outside solvers, which enter only the placement sets.
pub fn build_large_campaign() -> Vec<Run> {
    let mut runs = Vec::new();
    for (problem, entrant_count) in [("mapping", 13), ("placement", 16), ("redistribution", 13)] {
        for (instance, entrant) in (0..8).flat_map(|i| (0..entrant_count).map(move |e| (i, e))) {
            for seed in 0..3 {
                let objective = (100 + 2 * entrant + (instance + seed * entrant) % 5) as f64;
                runs.push(Run {
                    set: format!("{problem}-{}", instance / 2),
                    problem: problem.to_owned(),
                    seed: seed as u64,
                    outside: entrant >= 13,
                    returned_start: entrant == 3 && seed == 0,
                    known_bound: Some(99.0),
                    trace: vec![[0.01, 2.0 * objective], [0.5, objective]],
                    trace_evaluations: vec![Some(10), Some(500)],
                    ..run(&format!("solver-{entrant}"), instance, objective)
                });
            }
        }
    }
    runs
}
