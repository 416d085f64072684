//! A maintenance plan as text and as a page.

#[cfg(feature = "html")]
mod page;
mod text;

#[cfg(feature = "html")]
pub use page::render_html;
pub use text::render_summary;
pub(super) use text::{describe_moves, list_batch_warnings, list_skipped_hosts};
