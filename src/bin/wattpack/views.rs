//! The ways in which a simulation's results are shown.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::failure::Failure;
use super::output::{OutputFile, print_json, print_text};

#[derive(clap::Args)]
pub struct ViewOptions {
    /// Print the results as JSON in place of the summary
    #[arg(long)]
    json: bool,
    /// Write a report to this file, as one web page that needs no network
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

/// Views that were found possible before the work began.
pub struct Views {
    json: bool,
    page: Option<OutputFile>,
    title: String,
}

impl ViewOptions {
    pub fn get_report_path(&self) -> Option<&PathBuf> {
        self.report.as_ref()
    }

    /// Refuses a report that cannot be written. The last of the `inputs` gives it its title.
    pub fn prepare(&self, inputs: &[&Path]) -> Result<Views, Failure> {
        let page = self.report.as_ref().map(|path| OutputFile::new(path, inputs)).transpose()?;
        let name = inputs.last().map(|path| path.file_name().unwrap_or(path.as_os_str()));
        let title = name.unwrap_or_default().to_string_lossy().into_owned();
        Ok(Views { json: self.json, page, title })
    }
}

impl Views {
    /// Prints the results even if the report fails. `html` is given the title.
    pub fn show(
        &self,
        json: &impl Serialize,
        summary: &str,
        html: impl FnOnce(&str) -> String,
    ) -> Result<(), Failure> {
        let written = (self.page.as_ref())
            .map_or(Ok(()), |page| page.write(|out| out.write_all(html(&self.title).as_bytes())));
        written.and(if self.json { print_json(json) } else { print_text(summary) })
    }
}
