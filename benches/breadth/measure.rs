//! Runs a case in a child process, with its inputs made first.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use wait4::Wait4;

use crate::cases::Case;
use crate::{CALL, Fallible, inputs};

/// A case is ended after so long.
pub const CAP: Duration = Duration::from_secs(4);
/// And the making of an input after so long.
const INPUT_CAP: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
pub enum Door {
    Binary,
    Library,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Done,
    /// It found no feasible answer.
    Empty,
    /// It gave an error.
    Refused,
    Crashed,
    Capped,
}

pub struct Sample {
    pub time: Duration,
    pub bytes: u64,
    pub end: End,
}

/// A scratch folder, with a folder of inputs for each size.
pub struct Bench {
    scratch: TempDir,
    program: PathBuf,
}

impl Bench {
    pub fn new() -> Fallible<Self> {
        Ok(Self { scratch: TempDir::new()?, program: std::env::current_exe()? })
    }

    /// A sample for each size, up to the first that reaches the cap.
    pub fn series(&self, case: &Case, line: &str, door: Door) -> Fallible<Vec<Sample>> {
        let mut samples: Vec<Sample> = Vec::new();
        for (index, &size) in case.sizes.iter().enumerate() {
            if line.is_empty() || samples.last().is_some_and(|last| last.end == End::Capped) {
                break;
            }
            let limit = case.limits.map_or(0, |limits| limits[index].as_millis());
            let line = line.replace("{limit}", &format!("{limit}ms"));
            samples.push(self.run(&line, door, size, CAP)?);
        }
        Ok(samples)
    }

    fn run(&self, line: &str, door: Door, size: usize, cap: Duration) -> Fallible<Sample> {
        let folder = self.scratch.path().join(size.to_string());
        fs::create_dir_all(&folder)?;
        let line = line.replace("{n}", &size.to_string());
        line.split(' ').try_for_each(|word| self.provide(word, &folder, size))?;
        let mut command = match door {
            Door::Binary => Command::new(env!("CARGO_BIN_EXE_wattpack")),
            Door::Library => Command::new(&self.program),
        };
        command.args((door == Door::Library).then_some(CALL)).args(line.split(' '));
        let [printed, errors] = ["stdout", "stderr"].map(|name| folder.join(name));
        command.stdout(fs::File::create(&printed)?).stderr(fs::File::create(&errors)?);
        let mut sample = sample(command.current_dir(folder).stdin(Stdio::null()), cap)?;
        if door == Door::Library
            && let Ok(seconds) = fs::read_to_string(printed)?.trim().parse()
        {
            sample.time = Duration::from_secs_f64(seconds);
        }
        if matches!(sample.end, End::Refused | End::Crashed) {
            eprint!("{line} at {size}: {}", fs::read_to_string(errors)?);
        }
        Ok(sample)
    }

    /// Makes the input called `name`, if there is such and it is not there yet. A child does it,
    /// because this process hands its peak memory down to all later ones.
    fn provide(&self, name: &str, folder: &Path, size: usize) -> Fallible {
        let (line, door) = match (inputs::command(name), inputs::writer(name)) {
            _ if folder.join(name).exists() => return Ok(()),
            (Some(line), _) if line.starts_with("bench") => {
                (format!("{line} --out={name}"), Door::Binary)
            }
            (Some(line), _) => (format!("{line} --output={name}"), Door::Binary),
            (_, Some(_)) => (format!("write={name} {size}"), Door::Library),
            _ => return Ok(()),
        };
        match self.run(&line, door, size, INPUT_CAP)?.end {
            End::Done => Ok(()),
            _ => Err(format!("cannot make {name} at size {size}").into()),
        }
    }
}

fn sample(command: &mut Command, cap: Duration) -> Fallible<Sample> {
    let started = Instant::now();
    let mut child = command.spawn()?;
    let (ended, watch) = channel::<()>();
    let id = child.id();
    let watchdog = thread::spawn(move || {
        (watch.recv_timeout(cap) == Err(RecvTimeoutError::Timeout)).then(|| kill(id)).is_some()
    });
    let usage = child.wait4()?;
    let time = started.elapsed();
    drop(ended);
    let end = match usage.status.code() {
        _ if watchdog.join().unwrap_or(false) => End::Capped,
        Some(0) => End::Done,
        Some(1) => End::Empty,
        Some(2) => End::Refused,
        _ => End::Crashed,
    };
    Ok(Sample { time, bytes: usage.rusage.maxrss, end })
}

/// Ends a child by its id, since waiting for it holds the handle. Elsewhere it runs to its end.
fn kill(_id: u32) {
    #[cfg(unix)]
    if let Some(pid) = rustix::process::Pid::from_raw(_id.cast_signed()) {
        // It fails only if the child has just ended.
        let _ = rustix::process::kill_process(pid, rustix::process::Signal::KILL);
    }
}
