//! A back end runs on a thread of its own, so that one that overruns can be left behind.

use std::sync::mpsc::{Receiver, channel};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::task::{Job, Report, Task};
use crate::engine::{Cancel, SolveError};

/// A library that solves mixed-integer linear models.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BackEnd {
    /// microlp, in pure Rust.
    #[cfg_attr(not(feature = "highs"), default)]
    Microlp,
    /// HiGHS.
    #[cfg(feature = "highs")]
    #[default]
    Highs,
}

/// A job under way. Dropping it asks the back end to stop.
pub struct Running {
    /// Its findings. The channel closes when it is done.
    pub reports: Receiver<Report>,
    abandoned: Cancel,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.abandoned.cancel();
    }
}

impl BackEnd {
    /// Every back end of this build.
    pub const ALL: &[Self] = &[
        Self::Microlp,
        #[cfg(feature = "highs")]
        Self::Highs,
    ];

    /// Starts on a job.
    pub fn start(self, job: Job) -> Result<Running, SolveError> {
        let ((sender, reports), abandoned) = (channel(), Cancel::default());
        let task = Task::new(job, sender, abandoned.clone());
        let work = move || match self {
            Self::Microlp => super::microlp::solve(&task),
            #[cfg(feature = "highs")]
            Self::Highs => super::highs::solve(&task),
        };
        std::thread::Builder::new().spawn(work).map_err(|error| {
            SolveError::Unsupported(format!("cannot start a thread for `ilp`: {error}"))
        })?;
        Ok(Running { reports, abandoned })
    }
}
