//! The operators that the metaheuristics are built from.

pub(crate) mod crossover;
pub(crate) mod glow;
pub(crate) mod island;
pub(crate) mod local_search;
mod mutation;
pub(crate) mod pheromone;
pub(crate) mod population;
mod relinking;
mod ruin;
mod shift_swap;
pub(crate) mod worker;
