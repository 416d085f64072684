//! The English for an [`Analysis`](crate::analysis::Analysis): summary rows, causes and notes.
//!
//! Code that selects rows does so by their [`Topic`], never by their label.

mod causes;
mod fleet;
mod phrases;
mod plan;
mod row;
mod summary;
mod tasks;
mod terms;

#[cfg(feature = "html")]
pub(crate) use causes::describe_cause;
#[cfg(feature = "html")]
pub(crate) use phrases::format_duration;
pub(crate) use phrases::get_caveat;
pub(crate) use row::Topic;
pub(crate) use summary::list_rows;
#[cfg(feature = "html")]
pub(crate) use terms::describe_penalty;
