//! The solvers of a suite.

use std::path::{Path, PathBuf};

use toml::Spanned;

use super::cases::Case;
use super::duration::parse_duration;
use super::file::{SolverEntry, Text};
use super::grid::GridPoint;
use crate::engine::Budget;
use crate::formats::Instance;
use crate::io::{ReadError, Source};
use crate::problems::{Invalid, Named};

/// A solver with its parameters and budget, under its name in the tables.
pub(in crate::leaderboard) struct Entrant {
    pub name: String,
    /// The built-in solver's name, or the command as one line.
    pub solver: String,
    pub parameters: Named<String>,
    pub command: Option<Command>,
    pub budget: Budget,
    problems: Option<Vec<String>>,
    sets: Option<Vec<String>>,
}

/// An outside solver.
pub(in crate::leaderboard) struct Command {
    /// A missing program is no fault where its runs are all logged.
    pub program: Result<PathBuf, ReadError>,
    pub arguments: Vec<String>,
}

impl Entrant {
    pub fn enters(&self, case: &Case) -> bool {
        let admits = |names: &Option<Vec<String>>, name: &str| {
            names.as_ref().is_none_or(|names| names.iter().any(|listed| listed == name))
        };
        admits(&self.problems, case.problem) && admits(&self.sets, &case.set)
    }

    /// `budget` is the suite's, and `folder` is where its commands run.
    pub(super) fn new(
        entry: &Spanned<SolverEntry>,
        point: &GridPoint,
        source: &Source,
        folder: &Path,
        budget: Budget,
        cases: &[Case],
    ) -> Result<Self, ReadError> {
        let (header, entry) = (entry.span(), entry.get_ref());
        let fault = |cause: &str, remedy: &str| source.error(header.clone(), cause, remedy);
        let name = entry.name.as_ref().or(entry.solver.as_ref());
        let name = name.ok_or_else(|| fault("this solver has no name", "add `name = \"...\"`"))?;
        let mut entrant = Self {
            name: name.get_ref().clone() + &point.name_suffix,
            solver: entry.solver.as_ref().unwrap_or(name).get_ref().to_ascii_lowercase(),
            parameters: point.parameters.clone(),
            command: None,
            budget: Budget {
                time: parse_duration(&entry.time_limit, source)?.or(budget.time),
                evaluations: entry.evaluations.or(budget.evaluations),
                target: None,
            },
            problems: filter(
                &entry.problems,
                "problem",
                Instance::list_kinds().iter().map(|kind| kind.name),
                source,
            )?,
            sets: filter(&entry.sets, "set", cases.iter().map(|case| case.set.as_str()), source)?,
        };
        if !cases.iter().any(|case| entrant.enters(case)) {
            return Err(fault("this solver has no instance", "widen its `problems` or `sets`"));
        }
        if let Some(words) = &entry.command {
            if entry.solver.is_some() || entry.parameters.is_some() {
                let cause = "a `command` takes no `solver` or `parameters`";
                return Err(fault(cause, "remove them, or remove the command"));
            }
            if cases.iter().any(|case| case.front_point_count.is_some() && entrant.enters(case)) {
                let cause = "a `command` cannot enter a set with `front`";
                return Err(fault(cause, "list its other `sets`"));
            }
            if entrant.budget.time.is_none() {
                return Err(fault("a `command` needs a time", "add `time_limit = \"10s\"`, say"));
            }
            let needs_evaluations =
                words.get_ref().iter().any(|word| word.contains("{evaluations}"));
            if needs_evaluations && entrant.budget.evaluations.is_none() {
                let cause = "this command has `{evaluations}` but no evaluation budget";
                return Err(fault(cause, "add `evaluations = 10000`, say"));
            }
            entrant.command = Some(Command::new(words, source, folder)?);
            entrant.solver = one_line(words.get_ref());
            return Ok(entrant);
        }
        if entrant.budget == Budget::default() {
            let remedy = "add `time_limit = \"10s\"` or `evaluations` at the top of the file";
            return Err(fault("this solver has no budget", remedy));
        }
        let meets =
            |problem| cases.iter().any(|case| case.problem == problem && entrant.enters(case));
        for kind in Instance::list_kinds().iter().filter(|kind| meets(kind.name)) {
            (kind.accepts)(&entrant.solver, &entrant.parameters.pairs()).map_err(|error| {
                let cause = error.describe_cause();
                let hint = error.describe_remedy();
                let remedy =
                    format!("{hint} (`problems` or `sets` can keep it from a {})", kind.name);
                source.error(entry.solver.as_ref().unwrap_or(name).span(), cause, remedy)
            })?;
        }
        Ok(entrant)
    }
}

impl Command {
    fn new(
        words: &Spanned<Vec<String>>,
        source: &Source,
        folder: &Path,
    ) -> Result<Self, ReadError> {
        let fault = |cause: String, remedy| source.error(words.span(), cause, remedy);
        let (program, arguments) = (words.get_ref().split_first())
            .filter(|(_, arguments)| arguments.iter().any(|word| word.contains("{instance}")))
            .ok_or_else(|| {
                let remedy = "list the program and each argument apart, one of them \"{instance}\"";
                fault("this command is not given the instance".to_owned(), remedy)
            })?;
        let program = which::which_in(program, std::env::var_os("PATH"), folder).map_err(|_| {
            let remedy =
                "install it, or give the path of an executable file from the suite's folder";
            fault(format!("cannot find the program `{program}`"), remedy)
        });
        Ok(Self { program, arguments: arguments.to_vec() })
    }
}

/// Quotes where needed, so that different commands never read the same.
fn one_line(words: &[String]) -> String {
    let is_plain = |word: &str| !word.is_empty() && !word.contains([' ', '"', '\n']);
    let shown = |word: &String| if is_plain(word) { word.clone() } else { format!("{word:?}") };
    words.iter().map(shown).collect::<Vec<_>>().join(" ")
}

fn filter<'a>(
    names: &Option<Vec<Text>>,
    kind: &str,
    known: impl Iterator<Item = &'a str> + Clone,
    source: &Source,
) -> Result<Option<Vec<String>>, ReadError> {
    let find = |name: &Text| {
        let found = known.clone().find(|known| known.eq_ignore_ascii_case(name.get_ref()));
        found.map(str::to_owned).ok_or_else(|| {
            let Invalid { cause, remedy, .. } =
                Invalid::unknown(kind, name.get_ref(), known.clone());
            source.error(name.span(), cause, remedy)
        })
    };
    names.as_ref().map(|names| names.iter().map(find).collect()).transpose()
}
