//! Which solvers each problem has, by name.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::construction::greedy::{BestFit, FirstFit, FirstFitDecreasing};
use super::ilp::Ilp;
use super::parameters::{configure, hint};
use super::{AcoSa, Genetic, Gso, LocalSearch, RandomSearch, RoundRobin, RuinRecreate};
use super::{ImprovedMinMin, MinMin, Parameter, SetupError};
use crate::engine::{Custom, Placed, Problem, Score, Solver};
use crate::problems::mapping::Mapping;
use crate::problems::placement::Placement;
use crate::problems::redistribution::Redistribution;
use crate::problems::timed_mapping::TimedMapping;
use crate::problems::workflow::Workflow;

type Built<P> = Result<Box<dyn Solver<P>>, SetupError>;

/// One row of the registry: a solver for the problem `P`.
pub struct Entry<P: Problem> {
    /// What users call it.
    pub name: &'static str,
    /// Its idea, in a line.
    pub summary: &'static str,
    parameters: fn() -> Vec<Parameter>,
    build: fn(&[(String, String)]) -> Built<P>,
}

impl<P: Problem> Entry<P> {
    /// The row for the solver `S`, whose fields are its parameters.
    pub fn of<S>(name: &'static str, summary: &'static str) -> Self
    where
        S: Solver<P> + JsonSchema + DeserializeOwned + 'static,
    {
        let build = |given: &[_]| -> Built<P> { Ok(Box::new(configure::<S>(given)?)) };
        Self { name, summary, parameters: Parameter::all_of::<S>, build }
    }

    /// The solver's parameters.
    pub fn parameters(&self) -> Vec<Parameter> {
        (self.parameters)()
    }
}

/// A problem whose solvers can be chosen by name.
pub trait Solvable: Problem + Sized {
    /// The best solver for this problem, by default the generic [`Auto`](super::Auto).
    fn auto() -> Entry<Self> {
        auto::<_, super::Auto>()
    }

    /// The solvers that need to know this problem. One of them replaces a generic namesake.
    fn special_solvers() -> Vec<Entry<Self>> {
        Vec::new()
    }

    /// Every solver of this problem.
    fn solvers() -> Vec<Entry<Self>> {
        let special = Self::special_solvers();
        let is_kept = |entry: &Entry<Self>| special.iter().all(|other| other.name != entry.name);
        let mut solvers = Vec::from_iter(Some(Self::auto()).filter(is_kept));
        let generic: Vec<_> = generic_solvers().into_iter().filter(is_kept).collect();
        solvers.extend(special.into_iter().chain(generic));
        solvers
    }

    /// The solver called `name`, with these keys and values for its parameters.
    fn solver(name: &str, parameters: &[(String, String)]) -> Built<Self> {
        let solvers = Self::solvers();
        match solvers.iter().find(|entry| entry.name.eq_ignore_ascii_case(name)) {
            Some(entry) => (entry.build)(parameters),
            None => {
                let hint = hint(name, solvers.iter().map(|entry| entry.name).collect());
                Err(SetupError::UnknownSolver { name: name.to_owned(), hint })
            }
        }
    }
}

fn ilp<P: Problem>() -> Entry<P>
where
    Ilp: Solver<P>,
{
    Entry::of::<Ilp>("ilp", "An exact integer model, solved by branch and bound")
}

fn generic_solvers<P: Problem>() -> Vec<Entry<P>> {
    vec![
        Entry::of::<FirstFit>("first-fit", "Items in order, each into the first bin that takes it"),
        Entry::of::<FirstFitDecreasing>("first-fit-decreasing", "First-fit, largest items first"),
        Entry::of::<BestFit>("best-fit", "Largest items first, each where it adds the least cost"),
        Entry::of::<Genetic>("genetic", "A population whose children inherit whole bins"),
        Entry::of::<Gso>("gso", "A glowworm swarm: each answer steps toward a brighter neighbour"),
        Entry::of::<AcoSa>("aco-sa", "An ant colony whose best answer of each round is annealed"),
        Entry::of::<RuinRecreate>("ruin-recreate", "Adaptive ruin and recreate with annealing"),
        Entry::of::<MinMin>("min-min", "The item whose best bin is cheapest goes next"),
        Entry::of::<ImprovedMinMin>(
            "improved-min-min",
            "Min-Min on time and energy, then moves off the bin that ends last",
        ),
        Entry::of::<LocalSearch>(
            "local-search",
            "Control: the population methods' local search alone",
        ),
        Entry::of::<RandomSearch>("random", "Control: the best of independent random assignments"),
        Entry::of::<RoundRobin>("round-robin", "Control: items in order, into the bins in turn"),
    ]
}

fn auto<P: Problem, S: Solver<P> + JsonSchema + DeserializeOwned + 'static>() -> Entry<P> {
    Entry::of::<S>("auto", "The best method known for the problem, on every core")
}

impl<F: Fn(Placed) -> Score + Sync> Solvable for Custom<F> {}

impl Solvable for Placement {
    fn auto() -> Entry<Self> {
        auto::<_, super::placement::Auto>()
    }

    fn special_solvers() -> Vec<Entry<Self>> {
        vec![ilp()]
    }
}

impl Solvable for Redistribution {
    fn auto() -> Entry<Self> {
        auto::<_, super::redistribution::Auto>()
    }

    fn special_solvers() -> Vec<Entry<Self>> {
        vec![
            ilp(),
            Entry::of::<super::redistribution::Rrmgso>(
                "rrmgso",
                "The packages of underused clusters fly to brighter clusters",
            ),
            Entry::of::<super::redistribution::Imopc>(
                "imopc",
                "NSGA-II on the clusters used and the resources wasted",
            ),
        ]
    }
}

impl Solvable for Mapping {
    fn auto() -> Entry<Self> {
        auto::<_, super::mapping::Auto>()
    }

    fn special_solvers() -> Vec<Entry<Self>> {
        vec![ilp()]
    }
}

impl Solvable for TimedMapping {
    fn auto() -> Entry<Self> {
        auto::<_, super::timed_mapping::Auto>()
    }

    fn special_solvers() -> Vec<Entry<Self>> {
        vec![Entry::of::<super::timed_mapping::Eti>(
            "eti",
            "Fills VMs up to a threshold, at home or else in another cluster",
        )]
    }
}

impl Solvable for Workflow {
    fn auto() -> Entry<Self> {
        auto::<_, super::workflow::Auto>()
    }

    fn special_solvers() -> Vec<Entry<Self>> {
        use super::workflow::{Ees, Eheft, Heft, MapMerge};
        vec![
            ilp(),
            Entry::of::<Heft>("heft", "By upward rank, each task where it ends first"),
            Entry::of::<Ees>("ees", "HEFT, then tasks with slack run at lower frequencies"),
            Entry::of::<Eheft>("eheft", "HEFT, then the least effective VMs are switched off"),
            Entry::of::<MapMerge>(
                "map-merge",
                "The most efficient VM that is in time; tasks in series are joined",
            ),
        ]
    }
}
