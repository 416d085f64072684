//! The runs that a suite asks for, and how each is recognised in a log.

use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs, thread};

use super::suite::{Case, Entrant};
use super::{Run, Suite};
use crate::io::VERSION;
use crate::problems::counted;

/// The share of its time limit that a run may take, before the suite's grace is added.
const LENIENCE: f64 = 1.1;

pub(super) static MACHINE: LazyLock<String> = LazyLock::new(|| {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model =
        processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let model = model.map_or(env::consts::ARCH, |(_, name)| name.trim());
    let cores = thread::available_parallelism().map_or(1, usize::from);
    format!("{model}, {}, {}", counted(cores, "core"), env::consts::OS)
});

/// One entrant on one instance with one seed.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub case: &'a Case,
    pub entrant: &'a Entrant,
    /// Numbers the pairs of an instance and a seed.
    pub heat: usize,
    seed: u64,
    threads: usize,
}

/// All that decides a run's result. Names are no part of it, so renaming reruns nothing.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    hash: String,
    solver: String,
    parameters: Vec<(String, String)>,
    seed: u64,
    threads: usize,
    time_limit: Option<u64>,
    evaluation_limit: Option<u64>,
    version: String,
}

impl Key {
    pub fn of(run: &Run) -> Self {
        Self {
            hash: run.hash.clone(),
            solver: run.solver.clone(),
            parameters: run.parameters.pairs(),
            seed: run.seed,
            threads: run.threads,
            time_limit: run.time_limit.map(f64::to_bits),
            evaluation_limit: run.evaluation_limit,
            version: run.version.clone(),
        }
    }
}

impl Suite {
    /// Instance by instance, so that a campaign cut short has compared all entrants on some.
    pub(super) fn jobs(&self) -> impl Iterator<Item = Job<'_>> {
        let heats =
            self.cases.iter().flat_map(|case| self.seeds.iter().map(move |&seed| (case, seed)));
        heats.enumerate().flat_map(move |(heat, (case, seed))| {
            let entrants = self.entrants.iter().filter(move |entrant| entrant.enters(case));
            entrants.map(move |entrant| Job { case, entrant, heat, seed, threads: self.threads })
        })
    }

    /// The time after which a run with a limit of so many `seconds` has overrun.
    pub(super) fn allowance(&self, seconds: f64) -> Duration {
        Duration::from_secs_f64(seconds * LENIENCE) + self.grace
    }
}

impl Job<'_> {
    pub fn key(&self) -> Key {
        Key::of(&self.blank())
    }

    /// Its line in the log, as yet without a result.
    pub fn blank(&self) -> Run {
        let &Self { case, entrant, seed, threads, .. } = self;
        self.labelled(Run {
            format: VERSION,
            hash: case.hash.clone(),
            problem: case.problem.to_owned(),
            unit: case.unit.to_owned(),
            items: Some(case.item_count),
            bins: Some(case.bin_count),
            solver: entrant.solver.clone(),
            outside: entrant.command.is_some(),
            parameters: entrant.parameters.clone(),
            seed,
            threads,
            time_limit: entrant.budget.time.map(|time| time.as_secs_f64()),
            evaluation_limit: entrant.budget.evaluations,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            machine: MACHINE.clone(),
            ..Run::default()
        })
    }

    /// `run` under the names and references that the suite has now.
    pub fn labelled(&self, run: Run) -> Run {
        Run {
            set: self.case.set.clone(),
            instance: self.case.name.clone(),
            entrant: self.entrant.name.clone(),
            known_bound: self.case.known.bound,
            best_known: self.case.known.best,
            ..run
        }
    }
}
