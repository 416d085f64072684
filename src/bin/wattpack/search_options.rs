//! The arguments that choose a solver and how it runs.

use std::num::NonZeroUsize;

use wattpack::engine::SolveError;
use wattpack::formats::RunError;
use wattpack::problems::limits;

use super::values::key_and_value;

#[derive(clap::Args)]
pub struct SearchOptions {
    /// The solver; `wattpack solvers` lists them
    #[arg(long, value_name = "NAME", default_value = "auto")]
    pub solver: String,
    /// A parameter of the solver; may be repeated
    #[arg(long = "param", value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub parameters: Vec<(String, String)>,
    /// The seed of the search
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Searches to run side by side [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=limits::THREADS as i64))]
    threads: Option<u16>,
}

impl SearchOptions {
    /// Sizes the global thread pool, and returns `--threads`.
    pub fn configure_threads(&self) -> Result<Option<NonZeroUsize>, RunError> {
        let threads = self.threads.and_then(|threads| NonZeroUsize::new(threads.into()));
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, NonZeroUsize::get));
        pool.build_global().map_err(SolveError::from)?;
        Ok(threads)
    }
}
