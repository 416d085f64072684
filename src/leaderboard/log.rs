//! The log of runs: a file of JSON lines that only grows.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::{CampaignError, Run};
use crate::engine::parallel;
use crate::io::{ReadError, VERSION, json, read_within_limit};
use crate::problems::limits;

/// A log that this process alone may write.
pub(super) struct Log {
    path: PathBuf,
    file: File,
}

impl Log {
    /// Opens or starts a log, drops a torn last line, and returns the runs that it holds.
    pub fn open(path: &Path) -> Result<(Self, Vec<Run>), CampaignError> {
        let unwritable = |error| CampaignError::write(path, error);
        let mut file =
            File::options().read(true).append(true).create(true).open(path).map_err(unwritable)?;
        refuse_if_busy(file.try_lock(), path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(|error| unreadable(path, &error))?;
        let whole = without_torn_line(&bytes);
        let runs = parse(whole, path)?;
        file.set_len(whole.len() as u64).map_err(unwritable)?;
        if whole.last().is_some_and(|&last| last != b'\n') {
            file.write_all(b"\n").map_err(unwritable)?;
        }
        Ok((Self { path: path.to_owned(), file }, runs))
    }

    /// One write, so that a killed process tears this line at most.
    pub fn append(&mut self, run: &Run) -> Result<(), CampaignError> {
        let written = serde_json::to_vec(run).map_err(io::Error::from).and_then(|mut line| {
            line.push(b'\n');
            self.file.write_all(&line)
        });
        written.map_err(|error| CampaignError::write(&self.path, error))
    }

    /// The runs in someone else's log, which may still be growing.
    pub fn read(path: &Path) -> Result<Vec<Run>, ReadError> {
        let bytes = read_within_limit(path, limits::LOG_BYTES);
        parse(without_torn_line(&bytes.map_err(|error| unreadable(path, &error))?), path)
    }

    /// Refuses a log that a process is writing.
    pub fn ensure_idle(path: &Path) -> Result<(), CampaignError> {
        let file = File::open(path).map_err(|error| unreadable(path, &error))?;
        refuse_if_busy(file.try_lock_shared(), path)
    }

    /// The logs in `folder`, by name.
    pub fn all_in(folder: &Path) -> Result<Vec<PathBuf>, ReadError> {
        let is_log = |name: &str| {
            let middle = name.strip_prefix("runs").and_then(|name| name.strip_suffix(".jsonl"));
            middle.is_some_and(|middle| middle.is_empty() || middle.contains("-of-"))
        };
        let mut logs = Vec::new();
        for entry in fs::read_dir(folder).map_err(|error| unreadable(folder, &error))? {
            let entry = entry.map_err(|error| unreadable(folder, &error))?;
            logs.extend(entry.file_name().to_str().is_some_and(is_log).then(|| entry.path()));
        }
        logs.sort();
        Ok(logs)
    }
}

impl Drop for Log {
    /// Closing is not enough while a child that another thread is starting shares the file.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

/// Some cluster file systems have no locks at all, and a campaign must still run there.
fn refuse_if_busy(lock: Result<(), TryLockError>, path: &Path) -> Result<(), CampaignError> {
    match lock {
        Err(TryLockError::WouldBlock) => Err(CampaignError::Busy(path.to_owned())),
        _ => Ok(()),
    }
}

fn without_torn_line(bytes: &[u8]) -> &[u8] {
    let end = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    let last_line = str::from_utf8(&bytes[end..]);
    if last_line.is_ok_and(|line| serde_json::from_str::<Run>(line).is_ok()) {
        bytes
    } else {
        &bytes[..end]
    }
}

fn parse(bytes: &[u8], path: &Path) -> Result<Vec<Run>, ReadError> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let lines: Vec<_> = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()).collect();
    parallel::try_map_indices(lines.len(), &|index| {
        let (line, number) = lines[index];
        let place = || format!("{}:{number}", path.display());
        match serde_json::from_str::<Run>(line) {
            Ok(run) if run.format <= VERSION => Ok(run),
            Ok(_) => {
                Err(ReadError::new(&place(), "a newer version wrote this", "upgrade wattpack"))
            }
            Err(error) => {
                let cause = format!(
                    "this is not a run: {} at column {}",
                    json::get_parser_message(&error),
                    error.column()
                );
                Err(ReadError::new(&place(), cause, "delete the line, and its run is made again"))
            }
        }
    })
}

fn unreadable(path: &Path, error: &io::Error) -> ReadError {
    let remedy = "give the path of a log, or of a folder of logs, that you may read";
    ReadError::new(&path.display().to_string(), format!("cannot read it: {error}"), remedy)
}
