use std::fmt;

use super::{Shown, limits};

/// A description that makes no problem: where, why, and what to do.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{place}: {cause}; {remedy}")]
pub struct Invalid {
    /// The value at fault.
    pub place: Place,
    /// What is wrong with it.
    pub cause: String,
    /// How to put it right.
    pub remedy: String,
}

/// The path to a value in a description, such as `vms[3].demand.cpu`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place(pub Vec<Step>);

/// One part of a [`Place`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// A key of an object.
    Key(String),
    /// A position in a list, from 0.
    Index(usize),
}

impl Invalid {
    /// A fault in the value at hand. Callers add its place with [`at`](Self::at) on the way out,
    /// so that good input pays nothing for it.
    pub fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { place: Place::default(), cause: cause.into(), remedy: remedy.into() }
    }

    /// The same fault, seen from the object that holds it under `key`.
    pub fn at(mut self, key: &str) -> Self {
        self.place.0.insert(0, Step::Key(key.to_owned()));
        self
    }

    /// The same fault, seen from the object that holds it as entry `index` of the list `key`.
    pub fn at_entry(self, key: &str, index: usize) -> Self {
        self.at_index(index).at(key)
    }

    /// Says that this is within an entry of a list.
    pub fn at_index(mut self, index: usize) -> Self {
        self.place.0.insert(0, Step::Index(index));
        self
    }

    /// A `name` that is not among the `known` ones of its `kind`.
    pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let remedy = match nearest(name, known) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "define it, or remove it here".to_owned(),
        };
        Self::new(format!("unknown {kind} `{name}`"), remedy)
    }

    /// Refuses a `count` of `things` that is past its `limit`.
    pub fn unless_within(count: usize, limit: usize, things: &str) -> Result<(), Self> {
        if count <= limit {
            return Ok(());
        }
        let cause = format!("{count} {things} are more than the limit of {limit}");
        Err(Self::new(cause, "use fewer, or split the instance"))
    }

    /// Refuses a quantity that is negative, not a number, or past the limit.
    #[inline]
    pub fn unless_quantity(value: f64) -> Result<(), Self> {
        match value {
            0.0..=limits::MAGNITUDE => Ok(()),
            ..0.0 => Err(Self::new(format!("{} is negative", Shown(value)), "give 0 or more")),
            _ => Err(Self::new(
                format!("{value:e} is not a number up to the limit of {:e}", limits::MAGNITUDE),
                "use a larger unit",
            )),
        }
    }
}

/// The known name that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name: String = name.chars().take(limits::ID_BYTES).flat_map(char::to_lowercase).collect();
    let likeness = |known: &str| strsim::jaro_winkler(&name, &known.to_lowercase());
    let scored = known.into_iter().map(|known| (likeness(known), known));
    scored
        .filter(|&(score, _)| score >= 0.7)
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, known)| known)
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(depth, step)| match step {
            Step::Key(key) if depth == 0 => write!(f, "{key}"),
            Step::Key(key) => write!(f, ".{key}"),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}
