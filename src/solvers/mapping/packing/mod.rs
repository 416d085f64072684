//! Minimises the makespan on identical or proportional VMs, as a series of bin packings.

mod balance;
mod descent;
mod reduction;
mod search;

pub(super) use search::minimise_makespan;
