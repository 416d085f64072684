//! The policies, by name.

use indexmap::IndexSet;

use super::auto::Auto;
use super::classic::{Choice, Classic, Overload};
use super::planner::Planner;
use super::policy::Still;
use super::{Policy, Search};
use crate::problems::Invalid;
use crate::problems::redistribution::Redistribution;
use crate::solvers::{SetupError, Solvable, configure};

type Named = (String, Box<dyn Policy>);
type Row = (&'static str, fn() -> Box<dyn Policy>);

const POLICIES: &[Row] = &[
    ("none", || Box::new(Still)),
    ("thr-mmt", || Box::new(Classic(Overload::Threshold(0.8), Choice::LeastRise))),
    ("mad-mmt", || Box::new(Classic(Overload::Deviation(2.5), Choice::LeastRise))),
    ("lr-mmt", || Box::new(Classic(Overload::Regression(1.2), Choice::LeastRise))),
    ("pebfd", || Box::new(Classic(Overload::Regression(1.2), Choice::MostEfficient))),
];

const AUTO: &str = "auto";
/// What the redistribution solver `auto` is called as a policy.
const REDISTRIBUTE: &str = "redistribute";

/// The policy called `name`. A solver runs with its defaults.
pub fn policy(name: &str) -> Result<Box<dyn Policy>, Invalid> {
    Search::default().policy(name)
}

/// The names of the policies that are not solvers.
pub fn own_policies() -> impl Iterator<Item = &'static str> {
    POLICIES.iter().map(|row| row.0).chain([AUTO])
}

impl Search {
    /// The policy called `name`: one of the replay's own, or a redistribution solver that runs so.
    pub fn policy(&self, name: &str) -> Result<Box<dyn Policy>, Invalid> {
        let name = name.to_ascii_lowercase();
        if let Some(row) = own(&name) {
            return Ok(row.1());
        }
        let misset =
            |error: SetupError| Invalid::new(format!("policy `{name}`"), error.to_string());
        if name == AUTO {
            return Ok(Box::new(configure::<Auto>(&self.parameters).map_err(misset)?));
        }
        let solvers = Redistribution::solvers();
        let solvers = solvers.iter().map(|entry| (alias(entry.name), entry.name));
        let Some((_, solver)) = solvers.clone().find(|solver| solver.0 == name) else {
            let known: Vec<_> = own_policies().chain(solvers.map(|s| s.0)).collect();
            let remedy = format!("choose among {}", known.join(", "));
            return Err(Invalid::new(format!("there is no policy `{name}`"), remedy));
        };
        let solver = Redistribution::solver(solver, &self.parameters).map_err(misset)?;
        Ok(Box::new(Planner::new(solver, self)))
    }

    /// The distinct policies of these `names`, each with its own. Parameters go to all that take any.
    pub fn policies(&self, names: &[String]) -> Result<Vec<Named>, Invalid> {
        let names: IndexSet<_> =
            names.iter().map(|name| name.trim().to_ascii_lowercase()).collect();
        if !self.parameters.is_empty() && names.iter().all(|name| own(name).is_some()) {
            let cause = "only `auto` and the solvers that run as policies take parameters";
            return Err(Invalid::new(cause, "remove them, or name a solver such as `rrmgso`"));
        }
        names.into_iter().map(|name| self.policy(&name).map(|policy| (name, policy))).collect()
    }
}

fn own(name: &str) -> Option<&Row> {
    POLICIES.iter().find(|row| row.0 == name)
}

fn alias(solver: &str) -> &str {
    if solver == AUTO { REDISTRIBUTE } else { solver }
}
