//! Bad usage or input, and how it is shown.

use std::io::{self, Write};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use wattpack::formats::{ReadError, RequestError, RunError};
use wattpack::leaderboard::CampaignError;
use wattpack::problems::Invalid;
use wattpack::report::printable;

/// How a subcommand ends.
pub type Exit = Result<ExitCode, Failure>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Run(#[from] RunError),
    #[error(transparent)]
    Campaign(#[from] CampaignError),
    #[error("{}; {}", .0.cause, .0.remedy)]
    Request(Invalid),
    #[error("cannot write {file}: {cause}; {remedy}")]
    Write { file: String, cause: String, remedy: &'static str },
}

impl From<RequestError> for Failure {
    fn from(error: RequestError) -> Self {
        match error {
            RequestError::Invalid(invalid) => Self::Request(invalid),
            RequestError::Run(error) => Self::Run(error),
        }
    }
}

impl Failure {
    pub fn report(&self) -> ExitCode {
        let text = match self {
            Self::Read(error) | Self::Campaign(CampaignError::Read(error)) => snippet(error),
            other => format!("error: {}", printable(&other.to_string())),
        };
        // Nowhere is left to report that standard error is closed.
        let _ = writeln!(io::stderr(), "{text}");
        ExitCode::from(2)
    }
}

fn snippet(error: &ReadError) -> String {
    // The line may be a window of a longer one, so the renderer cannot work out the column.
    let title = printable(&format!("{}: {}", error.location(), error.cause));
    let line = error.position.as_ref().map(|at| {
        let [start, end] =
            [at.mark.start, at.mark.end].map(|end| printable(&at.excerpt[..end]).len());
        let mark = AnnotationKind::Primary.span(start..end);
        Snippet::source(printable(&at.excerpt)).line_start(at.line).annotation(mark)
    });
    let help = Level::HELP.message(printable(&error.remedy));
    Renderer::plain().render(&[Level::ERROR.primary_title(title).elements(line).element(help)])
}
