//! The parts of a page that is one offline file, whatever it reports.

mod lists;
mod page;
mod table;

pub(super) use lists::{Headline, headlines, listing, sentences};
pub(super) use page::{Section, facts, figure, page};
pub(super) use table::{Cell, sortable, titled};
