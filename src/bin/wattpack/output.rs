//! Standard output, and files that are written whole or not at all.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;
use wattpack::io::write_json;
use wattpack::report::printable;

use super::failure::Failure;
use super::signal::remove_on_signal;

const BUFFER: usize = 1 << 16;

pub fn print_text(text: &str) -> Result<(), Failure> {
    print(|out| out.write_all(text.as_bytes()))
}

pub fn print_json(value: &impl Serialize) -> Result<(), Failure> {
    print(|out| write_json(value, out))
}

/// A reader that has gone away, as `head` does, is no error.
pub fn print(
    write: impl FnOnce(&mut BufWriter<&mut dyn Write>) -> io::Result<()>,
) -> Result<(), Failure> {
    let stdout: &mut dyn Write = &mut io::stdout().lock();
    let mut out = BufWriter::with_capacity(BUFFER, stdout);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(failure(Path::new("standard output"), error, "send it somewhere else"))
        }
        _ => Ok(()),
    }
}

/// Tells the user something about a file, on standard error.
pub fn note(file: &Path, text: &str) {
    let line = format!("note: {}: {text}", file.display());
    // A closed standard error is no reason to stop.
    let _ = writeln!(io::stderr(), "{}", printable(&line));
}

/// Refuses outputs of which one would replace another.
pub fn refuse_repeats<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Result<(), Failure> {
    let mut seen = HashSet::new();
    for path in paths.filter(|path| path.is_file() || !path.exists()) {
        let in_directory = || {
            let directory = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
            Some(directory.join(path.file_name()?))
        };
        if path.canonicalize().ok().or_else(in_directory).is_some_and(|real| !seen.insert(real)) {
            return Err(failure(path, "another output goes there too", "give each its own name"));
        }
    }
    Ok(())
}

/// A path that was found writable before the work began.
pub struct OutputFile {
    path: PathBuf,
}

impl OutputFile {
    /// Refuses a `path` that cannot be written, or that is one of the `inputs`.
    pub fn new(path: &Path, inputs: &[&Path]) -> Result<Self, Failure> {
        let real = path.canonicalize().ok();
        if real.is_some() && inputs.iter().any(|input| input.canonicalize().ok() == real) {
            return Err(failure(path, "it is the input", "choose another name"));
        }
        if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(failure(path, "it is a directory", "add a file name"));
        }
        // Through a link, the file that it points to is replaced.
        let file = Self { path: real.unwrap_or_else(|| path.to_owned()) };
        if !file.is_stream() {
            file.draft().map_err(|error| file.unwritable(&error))?;
        }
        Ok(file)
    }

    /// As [`Self::new`], for each of `paths` that is given.
    pub fn prepare_all<const N: usize>(
        paths: [&Option<PathBuf>; N],
        inputs: &[&Path],
    ) -> Result<[Option<Self>; N], Failure> {
        let mut files = [const { None }; N];
        for (file, path) in files.iter_mut().zip(paths) {
            *file = path.as_ref().map(|path| Self::new(path, inputs)).transpose()?;
        }
        Ok(files)
    }

    pub fn write_text(&self, text: &str) -> Result<(), Failure> {
        self.write(|out| out.write_all(text.as_bytes()))
    }

    pub fn write_json(&self, value: &impl Serialize) -> Result<(), Failure> {
        self.write(|out| write_json(value, out))
    }

    pub fn write(
        &self,
        content: impl FnOnce(&mut BufWriter<&mut dyn Write>) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let fill = |mut file: &File| {
            let mut out = BufWriter::with_capacity(BUFFER, &mut file as &mut dyn Write);
            content(&mut out).and_then(|()| out.flush())
        };
        let written = if self.is_stream() {
            File::create(&self.path).and_then(|file| fill(&file))
        } else {
            self.draft().and_then(|draft| {
                fill(draft.as_file())?;
                Ok(draft.persist(&self.path).map(drop)?)
            })
        };
        written.map_err(|error| self.unwritable(&error))
    }

    /// A device or a pipe is written to, never replaced.
    fn is_stream(&self) -> bool {
        self.path.exists() && !self.path.is_file()
    }

    /// A temporary file beside the path, with the permissions that the result should have.
    fn draft(&self) -> io::Result<NamedTempFile> {
        let directory = self.path.parent().unwrap_or(Path::new("."));
        let draft = remove_on_signal(|| {
            tempfile::Builder::new()
                .prefix(".wattpack-")
                .make_in(directory, |path| File::create_new(path))
        })?;
        if let Ok(old) = fs::metadata(&self.path) {
            if old.permissions().readonly() {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            draft.as_file().set_permissions(old.permissions())?;
        }
        Ok(draft)
    }

    fn unwritable(&self, error: &io::Error) -> Failure {
        match error.kind() {
            io::ErrorKind::NotFound => {
                failure(&self.path, "its directory does not exist", "create it first")
            }
            _ => failure(&self.path, error, "choose a place that you may write to, with room"),
        }
    }
}

fn failure(path: &Path, cause: impl ToString, remedy: &'static str) -> Failure {
    Failure::Write { file: path.display().to_string(), cause: cause.to_string(), remedy }
}
