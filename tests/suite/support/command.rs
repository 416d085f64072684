//! Runs the binary in a directory of its own.

use std::fs;
use std::path::PathBuf;
use std::process::Output;

use serde_json::Value;
use tempfile::TempDir;

/// A directory that starts with a copy of the example instances.
pub struct Desk(TempDir);

/// How a command ended.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Desk {
    pub fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/instances")).unwrap() {
            let entry = entry.unwrap();
            if entry.path().is_file() {
                fs::copy(entry.path(), desk.0.path().join(entry.file_name())).unwrap();
            }
        }
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    /// Replaces the first `old` in a file.
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{name} has no {old}");
        self.write(name, text.replacen(old, new, 1));
    }

    /// The command with these space-separated arguments.
    pub fn command(&self, arguments: &str) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_wattpack"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs the command under a `limit` of the shell's `ulimit`, such as `-v 1000`.
    #[cfg(target_os = "linux")]
    pub fn run_limited(&self, limit: &str, arguments: &str) -> Ran {
        let mut shell = std::process::Command::new("sh");
        shell
            .current_dir(self.0.path())
            .arg("-c")
            .arg(format!("ulimit {limit}; exec \"$0\" {arguments}"));
        shell.arg(env!("CARGO_BIN_EXE_wattpack")).output().unwrap().into()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [out, err] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Self {
            code: output.status.code().unwrap_or_else(|| panic!("{}: {err}", output.status)),
            out,
            err,
        }
    }
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// Requires the exit `code`, and every phrase on the stream that goes with it.
    #[track_caller]
    pub fn says(&self, code: i32, phrases: &[&str]) -> &Self {
        let (said, silent) =
            if code == 2 { (&self.err, &self.out) } else { (&self.out, &self.err) };
        assert_eq!((self.code, silent.as_str()), (code, ""), "{said}");
        phrases.iter().for_each(|phrase| assert!(said.contains(phrase), "no {phrase} in:\n{said}"));
        self
    }
}
