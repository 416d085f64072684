use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::LinearModel;
use crate::engine::{Bin, Problem};

/// A problem that can be stated as a mixed-integer linear model.
pub trait Linear: Problem {
    /// A model to minimise. It may cost an assignment less than its finished answer does, and hold
    /// assignments that cannot be finished, but never costs one more.
    fn formulate(&self, request: &Request) -> Result<Formulation<'_>, TooLarge>;
}

/// What a solver asks of a model.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// A complete assignment, which sets the start value of every whole variable.
    pub start: Option<&'a [Bin]>,
    /// The objective of the start, if that is feasible. Dearer answers may be left out.
    pub ceiling: Option<f64>,
    /// Allows a restricted model of promising answers, which widens as the rounds go on from 0.
    pub round: Option<u32>,
    /// The most coefficients that the model may have.
    pub most_terms: usize,
    /// The most arcs to spend on listing what a bin can hold.
    pub most_arcs: usize,
}

impl Request<'_> {
    /// Refuses a model that has at least so many coefficients, if they are too many.
    pub fn allow(&self, terms: usize) -> Result<(), TooLarge> {
        if terms > self.most_terms {
            Err(TooLarge { terms, most: self.most_terms })
        } else {
            Ok(())
        }
    }
}

type Decode<'a, A> = Box<dyn Fn(&[f64]) -> A + 'a>;

/// A model, and the way back from its solutions.
pub struct Formulation<'a, A = Vec<Bin>> {
    /// The model.
    pub model: LinearModel,
    /// Whether it holds a best answer, if there is any. Only then do its bounds hold for the problem.
    pub is_complete: bool,
    /// The assignment, or whole answer, that the values of the variables stand for.
    pub decode: Decode<'a, A>,
}

/// A model that is too large to build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the linear model would have about {terms} coefficients or more, and the limit is {most}")]
pub struct TooLarge {
    /// The size at which it was given up.
    pub terms: usize,
    /// The limit.
    pub most: usize,
}

/// The indices below `count`, gathered by `key` in order of first appearance. Things that are
/// alike share a variable.
pub(crate) fn partition<K: Hash + Eq>(count: usize, key: impl Fn(usize) -> K) -> Vec<Vec<usize>> {
    let mut classes = IndexMap::<K, Vec<usize>, FxBuildHasher>::default();
    (0..count).for_each(|index| classes.entry(key(index)).or_default().push(index));
    classes.into_values().collect()
}
