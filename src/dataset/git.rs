//! Reads files of one commit through the `git` program.

use std::ffi::{OsStr, OsString};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::Files;

/// Variables with which a calling hook would redirect git to its own repository.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_INDEX_FILE"];

/// A local repository that has a commit.
pub(super) struct Repository {
    directory: PathBuf,
    commit: String,
    /// The owner of `directory`, if the commit was fetched.
    clone: Option<TempDir>,
}

impl Repository {
    /// Reads `source` in place if it is a directory, and otherwise fetches `commit` from that URL.
    pub fn open(source: &OsStr, commit: &str) -> io::Result<Self> {
        let clone = (!Path::new(source).is_dir()).then(TempDir::new).transpose()?;
        let directory = clone.as_ref().map_or(Path::new(source), TempDir::path).to_owned();
        let repository = Self { directory, commit: commit.to_owned(), clone };
        if repository.clone.is_some() {
            repository.fetch_commit(source)?;
        }
        repository.run_git(&["cat-file", "-e", "--end-of-options", commit], "").map_err(
            |error| {
                let is_silent = error.to_string().is_empty();
                if is_silent {
                    io::Error::other("the repository has no such commit")
                } else {
                    error
                }
            },
        )?;
        Ok(repository)
    }

    /// Returns the files at `paths`, and those below any that ends with `/`.
    pub fn read_files(&self, paths: &[&str]) -> io::Result<Files> {
        let arguments =
            [&["ls-tree", "-rz", "--full-tree", "--end-of-options", &self.commit], paths];
        let listing = self.run_git(&arguments.concat(), "")?;
        let listing = String::from_utf8_lossy(&listing);
        // An entry is `MODE TYPE ID<tab>PATH`.
        let entries: Vec<_> = (listing.split('\0').filter_map(|entry| entry.split_once('\t')))
            .filter_map(|(header, path)| Some((header.split_once(" blob ")?.1, path)))
            .collect();
        let blob_ids: String = entries.iter().map(|(id, _)| format!("{id}\n")).collect();
        if self.clone.is_some() && !entries.is_empty() {
            // One request replaces one for each blob. If it fails, `cat-file` reports what is absent.
            let fetch = "-c fetch.negotiationAlgorithm=noop fetch -q --no-tags \
                --no-write-fetch-head --filter=blob:none --stdin origin";
            let _ = self.run_git(&fetch.split_whitespace().collect::<Vec<_>>(), &blob_ids);
        }
        let batch = self.run_git(&["cat-file", "--batch=%(objectsize)"], &blob_ids)?;
        let mut remaining = batch.as_slice();
        let mut files = Files::new();
        for (_, path) in entries {
            let content = take_blob(&mut remaining)
                .ok_or_else(|| io::Error::other(format!("the content of {path} is absent")))?;
            files.insert(path.to_owned(), content.to_vec());
        }
        Ok(files)
    }

    /// Fetches the commit without history or blobs, or all branches if the server refuses that.
    fn fetch_commit(&self, url: &OsStr) -> io::Result<()> {
        self.run_git(&["init", "-q", "--bare", "--template=", "--object-format=sha1"], "")?;
        // git resolves a relative path from the clone, so a bundle's path is made absolute.
        let url = Path::new(url).canonicalize().map_or_else(|_| url.to_owned(), OsString::from);
        run_command(self.create_command().args(["remote", "add", "--", "origin"]).arg(url), "")?;
        let fetch = ["fetch", "-q", "--no-tags", "--depth=1", "--filter=blob:none", "--", "origin"];
        self.run_git(&[&fetch[..], &[&self.commit]].concat(), "")
            .or_else(|_| self.run_git(&["fetch", "-q", "--no-filter", "origin"], ""))
            .map(drop)
    }

    fn create_command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.directory).env("GIT_TERMINAL_PROMPT", "0");
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        command.args([
            "--no-replace-objects",
            "--literal-pathspecs",
            "-c",
            "maintenance.auto=false",
        ]);
        command
    }

    fn run_git(&self, arguments: &[&str], input: &str) -> io::Result<Vec<u8>> {
        run_command(self.create_command().args(arguments), input)
    }
}

/// Returns the standard output of `command`, or its standard error as the error.
fn run_command(command: &mut Command, input: &str) -> io::Result<Vec<u8>> {
    // Unlike a pipe, a file cannot block while the output is unread.
    let mut input_file = tempfile::tempfile()?;
    input_file.write_all(input.as_bytes())?;
    input_file.rewind()?;
    let output = (command.stdin(input_file).output())
        .map_err(|error| io::Error::other(format!("cannot run `git`: {error}")))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let message = String::from_utf8_lossy(&output.stderr);
    Err(io::Error::other(message.split_whitespace().collect::<Vec<_>>().join(" ")))
}

/// Removes `SIZE<newline>CONTENT<newline>` from the start of `batch`, and returns the content.
fn take_blob<'a>(batch: &mut &'a [u8]) -> Option<&'a [u8]> {
    let header_length = batch.iter().position(|&byte| byte == b'\n')?;
    let size = str::from_utf8(&batch[..header_length]).ok()?.parse().ok()?;
    let (content, remaining) = batch[header_length + 1..].split_at_checked(size)?;
    *batch = remaining.get(1..)?;
    Some(content)
}
