//! Runs the script of a plan against the mock `ssh` or PowerCLI in `tests/fixtures/scripts`.
//!
//! Both mocks keep their state in the test directory:
//! - `hosts` has a line `name|server|state` for each host.
//! - `vms/` has a file for each VM, with the fields of [`MockVm`].
//! - `log` gets `start VM TARGET OPTIONS` for each request, and `end VM` when a migration ends.
//! - `failing_queries` lists the values of `query_count` at which a status query fails.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::command::{Desk, Ran};

const FIXTURE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/scripts");

#[derive(Clone, Copy, PartialEq)]
pub enum Platform {
    Proxmox,
    Vsphere,
}

/// What a request to migrate a VM causes.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Behavior {
    Immediate,
    /// The migration lasts several polls.
    Delayed,
    /// The request returns at once, and the migration starts several polls later.
    Queued,
    /// As `Queued`, but the VM stays on its source.
    Aborted,
    /// The request succeeds, and nothing happens.
    Dropped,
    /// The request fails.
    Failing,
    /// The VM arrives, and does not run.
    Crashed,
}

#[derive(Serialize, Deserialize)]
pub struct MockVm {
    /// The vmid, or the number in the managed object id.
    pub id: u32,
    pub name: String,
    /// `qemu`, `lxc` or `template`.
    pub kind: String,
    pub host: String,
    pub server: String,
    pub status: String,
    pub lock: String,
    pub behavior: Behavior,
    /// The target of a migration in progress.
    pub target: String,
    /// The polls until that migration ends. Above 2, it is queued.
    pub ticks: u32,
}

impl MockVm {
    pub fn new(id: u32, name: &str, host: &str) -> Self {
        Self {
            id,
            name: name.replace('\n', r"\n"),
            kind: "qemu".into(),
            host: host.into(),
            server: String::new(),
            status: "running".into(),
            lock: String::new(),
            behavior: Behavior::Immediate,
            target: String::new(),
            ticks: 0,
        }
    }
}

pub struct MockCluster {
    pub directory: Desk,
    platform: Platform,
}

impl MockCluster {
    /// A cluster with no hosts and no VMs.
    pub fn new(platform: Platform) -> Self {
        let directory = Desk::new();
        fs::create_dir(directory.path("vms")).unwrap();
        for name in ["hosts", "failing_queries"] {
            directory.write(name, "");
        }
        // A packaged crate may have lost the fixture's mode.
        fs::copy(format!("{FIXTURE_DIRECTORY}/ssh"), directory.path("ssh")).unwrap();
        fs::set_permissions(directory.path("ssh"), fs::Permissions::from_mode(0o755)).unwrap();
        Self { directory, platform }
    }

    pub fn add_host(&self, name: &str, server: &str) {
        self.directory
            .write("hosts", self.directory.read("hosts") + &format!("{name}|{server}|online\n"));
    }

    /// `state` is `maintenance` or `offline`.
    pub fn set_host_state(&self, name: &str, state: &str) {
        self.directory.edit("hosts", &format!("{name}||online"), &format!("{name}||{state}"));
    }

    pub fn write_vm(&self, vm: &MockVm) {
        let path = self.directory.path(&format!("vms/{}{}", vm.server, vm.id));
        let mut builder = csv::WriterBuilder::new();
        builder.delimiter(b'|').has_headers(false).from_path(path).unwrap().serialize(vm).unwrap();
    }

    pub fn read_vm(&self, id: u32) -> MockVm {
        let path = self.directory.path(&format!("vms/{id}"));
        let mut builder = csv::ReaderBuilder::new();
        let reader = builder.delimiter(b'|').has_headers(false).from_path(path).unwrap();
        reader.into_deserialize().next().unwrap().unwrap()
    }

    pub fn update_vm(&self, id: u32, update: impl FnOnce(&mut MockVm)) {
        let mut vm = self.read_vm(id);
        update(&mut vm);
        self.write_vm(&vm);
    }

    pub fn fail_queries(&self, query_numbers: impl IntoIterator<Item = u32>) {
        let lines: String = query_numbers.into_iter().map(|n| format!("{n}\n")).collect();
        self.directory.write("failing_queries", lines);
    }

    /// Writes the script for `plan`, which must be valid, and returns what `check` printed.
    pub fn write_script(&self, fleet: &Value, plan: &Value) -> Ran {
        self.directory.write("f.json", fleet.to_string());
        self.directory.write("p.json", plan.to_string());
        let output = self.directory.run(match self.platform {
            Platform::Proxmox => "check f.json p.json --commands p.sh --hypervisor proxmox",
            Platform::Vsphere => "check f.json p.json --commands p.ps1 --hypervisor vsphere",
        });
        assert_eq!(output.code, 0, "{output:?}");
        output
    }

    pub fn run_script(&self) -> ScriptRun {
        self.run_script_with_timeout("120")
    }

    pub fn run_script_with_timeout(&self, timeout: &str) -> ScriptRun {
        self.run_script_with_input(&[("WATTPACK_TIMEOUT", timeout)], "")
    }

    /// Runs the script with these environment `variables`, and `input` on standard input.
    pub fn run_script_with_input(&self, variables: &[(&str, &str)], input: &str) -> ScriptRun {
        self.directory.write("input", input);
        self.directory.write("log", "");
        self.directory.write("query_count", "0");
        let mut command = match self.platform {
            Platform::Proxmox => self.create_shell_command(),
            Platform::Vsphere => create_powershell_command(),
        };
        command.current_dir(self.directory.path(""));
        command.envs(variables.iter().copied()).env("WATTPACK_POLL_INTERVAL", "0.01");
        command.stdin(fs::File::open(self.directory.path("input")).unwrap());
        let output = command.output().expect("the interpreter is on PATH").into();
        ScriptRun { output, log: self.directory.read("log").lines().map(str::to_owned).collect() }
    }

    fn create_shell_command(&self) -> Command {
        let path =
            format!("{}:{}", self.directory.path("").display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command.arg("p.sh").env("PATH", path);
        command
    }
}

fn create_powershell_command() -> Command {
    // The message is printed directly, as PowerShell would wrap and colour it.
    let script = "Import-Module $env:MOCK_MODULE
        function global:Read-Host([string]$Prompt) { Write-Host $Prompt; [Console]::In.ReadLine() }
        try { ./p.ps1 } catch { [Console]::Error.WriteLine($_.Exception.Message); exit 1 }";
    let mut command = Command::new("pwsh");
    command.args(["-NoProfile", "-NonInteractive", "-Command", script]);
    command.env("MOCK_MODULE", format!("{FIXTURE_DIRECTORY}/MockPowerCli.psm1"));
    command.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
    command
}

#[derive(Debug)]
pub struct ScriptRun {
    pub output: Ran,
    pub log: Vec<String>,
}

impl ScriptRun {
    /// Requires success, and the requests `VM TARGET` of each of `waves`, in any order within a
    /// wave, but only after the migrations of the earlier waves have ended.
    #[track_caller]
    pub fn assert_success(&self, waves: &[&[&str]]) {
        assert_eq!(self.output.code, 0, "{self:#?}");
        assert!(self.output.out.contains("The plan is complete."), "{self:#?}");
        let requests = self.get_requests();
        assert_eq!(requests.len(), waves.concat().len(), "{self:#?}");
        let mut start_index = 0;
        for wave in waves {
            let wave_requests = &requests[start_index..start_index + wave.len()];
            let mut actual: Vec<_> = wave_requests.iter().map(|request| request.1).collect();
            actual.sort_unstable();
            assert_eq!(actual, *wave, "{self:#?}");
            let earlier_lines = &self.log[..wave_requests[0].0];
            let end_count = earlier_lines.iter().filter(|line| line.starts_with("end ")).count();
            assert!(end_count >= start_index, "a wave started early: {self:#?}");
            start_index += wave.len();
        }
    }

    /// Requires exit code 1 after `request_count` requests, and `phrases` on standard error.
    #[track_caller]
    pub fn assert_failure(&self, request_count: usize, phrases: &[&str]) {
        assert_eq!((self.output.code, self.get_requests().len()), (1, request_count), "{self:#?}");
        assert!(!self.output.out.contains("can be switched off"), "{self:#?}");
        for phrase in phrases {
            assert!(self.output.err.contains(phrase), "no {phrase} in {self:#?}");
        }
    }

    /// The line index and `VM TARGET` of each request.
    fn get_requests(&self) -> Vec<(usize, &str)> {
        let lines = self.log.iter().enumerate();
        lines
            .filter_map(|(index, line)| {
                Some((index, line.strip_prefix("start ")?.split(" --").next()?))
            })
            .collect()
    }
}
