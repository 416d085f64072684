//! The errors of a campaign.

use std::io;
use std::path::{Path, PathBuf};

use crate::engine::SolveError;
use crate::formats::ReadError;

/// Why a campaign cannot go on. A run that fails is no such thing, but a line in the log.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CampaignError {
    /// A log or an instance cannot be read, or a program is missing.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// The threads cannot be started.
    #[error(transparent)]
    Threads(#[from] SolveError),
    /// Another process is writing this log.
    #[error("another campaign is writing {}; wait for it, or choose another folder", .0.display())]
    Busy(PathBuf),
    /// This file or folder cannot be written.
    #[error("cannot write {}: {}; choose a folder that you may write to, with room", .0.display(), .1)]
    Write(PathBuf, io::Error),
}

impl CampaignError {
    pub(super) fn write(path: &Path, error: io::Error) -> Self {
        Self::Write(path.to_owned(), error)
    }
}
