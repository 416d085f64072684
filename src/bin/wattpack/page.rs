//! The web page that `solve --report` writes.

use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use wattpack::Redistribution;
use wattpack::analysis::Analysis;
use wattpack::engine::Progress;
use wattpack::formats::{Documented, Model, Solution, SolveSession};
use wattpack::report::solution::html;

use super::failure::Failure;
use super::input::Input;
use super::output::OutputFile;

/// A page that is to be written, and the course of the run so far.
pub struct Page {
    file: OutputFile,
    title: String,
    started: Instant,
    trace: Mutex<Vec<Progress>>,
}

impl Page {
    /// Refuses a `path` that cannot be written.
    pub fn new(path: &Path, input: &Input, started: Instant) -> Result<Self, Failure> {
        let file = OutputFile::new(path, &input.paths())?;
        Ok(Self { file, title: input.get_title(), started, trace: Mutex::default() })
    }

    /// The time to keep back for making the page, as measured from 100 to 300,000 items.
    pub fn reserve(model: &dyn Model) -> Duration {
        let (items, bins) = model.dimensions();
        let listed = items.min(5_000) + bins.min(5_000);
        // A running fleet's page also has its initial state, its moves and their savings.
        let for_item = if model.problem() == Redistribution::NAME { 2_200 } else { 800 };
        // Every host has a label, and may have a row in the list of hosts to switch off.
        let for_hosts = 2_000 * bins as u64;
        Duration::from_nanos(
            2_000_000 + for_item * items as u64 + 4_000 * listed as u64 + for_hosts,
        )
    }

    pub fn note(&self, progress: Progress) {
        let mut trace = self.trace.lock().unwrap_or_else(PoisonError::into_inner);
        // The search's own clock runs ahead by the time that is kept back.
        trace.push(Progress { elapsed: self.started.elapsed(), ..progress });
    }

    pub fn write(
        &self,
        session: &SolveSession,
        solution: &Solution,
        analysis: Option<&Analysis>,
    ) -> Result<(), Failure> {
        let trace = self.trace.lock().unwrap_or_else(PoisonError::into_inner);
        self.file.write(|out| {
            let page = html(
                &self.title,
                &*session.model,
                session.instance.fleet(),
                solution,
                analysis,
                &trace,
            )
            .map_err(io::Error::other)?;
            out.write_all(page.as_bytes())
        })
    }
}
