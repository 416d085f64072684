//! A Pareto front as text, as a table and as a page.

#[cfg(feature = "html")]
mod page;
mod text;

#[cfg(feature = "html")]
pub use page::render_html;
pub use text::{render_summary, write_csv};
