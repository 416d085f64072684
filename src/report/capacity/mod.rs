//! A capacity plan as text and as a web page.

#[cfg(feature = "html")]
mod page;
mod rows;

#[cfg(feature = "html")]
pub use page::render_page;
pub use rows::render_summary;
