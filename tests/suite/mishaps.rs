//! Ctrl-C, a closed pipe and a full disk. Each test waits for a state, never for a time.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use wattpack::engine::Settings;
use wattpack::formats::load;
use wattpack::report::summary;

use crate::support::command::{Desk, Ran};

const ENDLESS: &str = "--evaluations 1000000000000";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("model.json", include_str!("../../instances/queue/mmck.json"));
    desk.write("proxmox.json", include_str!("../../instances/inventories/proxmox.json"));
    desk.run("generate traces --vms 60 --samples 40 -o traces.csv").says(0, &[]);
    desk.run("solve fleet.json --solver best-fit -o old.json").says(0, &[]);
    assert!(Command::new("mkfifo").arg(desk.path("pipe.json")).status().unwrap().success());
    desk
}

fn start(desk: &Desk, arguments: &str) -> Child {
    desk.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn interrupt(child: Child) -> std::process::Output {
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    child.wait_with_output().unwrap()
}

fn catches(child: &Child, signal: Signal) -> bool {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
    u64::from_str_radix(mask.trim(), 16).unwrap() >> (signal.as_raw() - 1) & 1 == 1
}

/// Starts a command, and waits until it is ready for signals.
fn listening(desk: &Desk, arguments: &str) -> Child {
    let mut child = start(desk, arguments);
    while !catches(&child, Signal::TERM) {
        assert_eq!(child.try_wait().unwrap(), None, "{arguments}");
        std::thread::yield_now();
    }
    child
}

/// The sizes of the temporary files.
fn drafts(desk: &Desk) -> Vec<u64> {
    let entries = fs::read_dir(desk.path("")).unwrap().flatten();
    let drafts = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with('.'));
    drafts.map(|entry| entry.metadata().map_or(0, |data| data.len())).collect()
}

#[test]
fn ctrl_c_ends_a_search_with_its_best_answer() {
    let desk = desk();
    for solver in ["auto", "genetic", "gso", "aco-sa", "ruin-recreate"] {
        let solve = format!("solve running-100.json --solver {solver} {ENDLESS} --json");
        let ran = Ran::from(interrupt(listening(&desk, &solve)));
        assert_eq!(ran.says(0, &[]).json()["stop"], "cancelled", "{solver}");
        desk.write("out.json", &ran.out);
        desk.run("check running-100.json out.json").says(0, &[]);
    }
}

#[test]
fn a_run_that_is_interrupted_before_its_first_answer_says_so() {
    let model = load(&desk().path("generated-1000.json"), None).unwrap();
    let settings = Settings::default();
    settings.cancel.cancel();
    let solution = model.solve("min-min", &[], &settings).unwrap();
    assert!(summary(&solution, None).contains("interrupted before the first feasible answer"));
}

#[test]
fn ctrl_c_ends_a_simulation() {
    let desk = desk();
    let replay = format!("replay traces.csv --policy genetic {ENDLESS} --json");
    assert_eq!(Ran::from(interrupt(listening(&desk, &replay))).json()["interrupted"], true);
    let queue = "queue model.json --method simulate --horizon 1e6 --replications 100000";
    assert_eq!(interrupt(listening(&desk, queue)).status.code(), Some(130));
}

#[test]
fn ctrl_c_does_not_wait_for_the_input() {
    let desk = desk();
    let old = desk.read("old.json");
    for command in [
        "solve pipe.json -o old.json",
        "import proxmox pipe.json -o old.json",
        "replay pipe.json --policy none --report old.json",
        "queue pipe.json --report old.json",
    ] {
        let child = start(&desk, command);
        // This returns once the command has begun to read.
        let _pipe = File::create(desk.path("pipe.json")).unwrap();
        assert_eq!(interrupt(child).status.code(), Some(130), "{command}");
        assert_eq!((desk.read("old.json"), drafts(&desk)), (old.clone(), Vec::new()));
    }
}

#[test]
fn ctrl_c_leaves_no_half_written_file() {
    let desk = desk();
    let mut child = start(&desk, "generate traces --vms 1000 --samples 1000 -o old.json");
    while drafts(&desk).iter().all(|&size| size == 0) {
        if child.try_wait().unwrap().is_some() {
            return assert_eq!(desk.read("old.json").lines().count(), 1001);
        }
    }
    interrupt(child);
    let file = desk.read("old.json");
    assert!(drafts(&desk).is_empty() && (file.starts_with('{') || file.lines().count() == 1001));
}

#[test]
fn ctrl_c_ends_the_outside_solver_of_a_campaign() {
    let desk = desk();
    let suite = "time_limit = '1h'\nsets = [{ name = 'a', files = ['tiny.vbp'] }]
        [[solvers]]\nname = 'slow'
        command = ['sh', '-c', 'echo $$ $0 > pipe.json; exec sleep 600', '{instance}']";
    desk.write("suite.toml", suite);
    let child = start(&desk, "bench suite.toml --out out");
    let told = desk.read("pipe.json");
    let (process, instance) = told.trim().split_once(' ').unwrap();
    Ran::from(interrupt(child)).says(130, &["Interrupted"]);
    assert!(!Path::new("/proc").join(process).exists() && !Path::new(instance).exists());
}

#[test]
fn a_hang_up_is_left_to_nohup_away_from_a_terminal() {
    let desk = desk();
    let child = listening(&desk, &format!("solve running-100.json --solver genetic {ENDLESS}"));
    let is_caught = catches(&child, Signal::HUP);
    interrupt(child);
    assert!(!is_caught);
}

const PRINTING: [&str; 10] = [
    "solve tiny.vbp",
    "solve tiny.vbp --json",
    "check fleet.json old.json",
    "import proxmox proxmox.json -o out.json",
    "replay traces.csv --policy none --json",
    "queue model.json",
    "generate placement --vms 2000",
    "solvers",
    "schema",
    "completions bash",
];

#[test]
fn a_closed_pipe_is_no_error_and_a_full_disk_is_one() {
    let desk = desk();
    for command in PRINTING {
        let run = |out: Stdio| Ran::from(desk.command(command).stdout(out).output().unwrap());
        let (_, closed) = std::io::pipe().unwrap();
        run(closed.into()).says(0, &[]);
        run(File::create("/dev/full").unwrap().into()).says(2, &["cannot write standard output"]);
    }
}

#[test]
fn an_answer_outlives_a_file_that_has_no_room() {
    let desk = desk();
    let old = desk.read("old.json");
    let solve = "solve generated-1000.json --solver best-fit";
    let ran = desk.run_limited("-f 8", &format!("{solve} -o old.json"));
    assert!(ran.code == 2 && ran.err.contains("went to standard output"), "{ran:?}");
    assert_eq!(ran.json()["status"], "feasible");
    assert_eq!((desk.read("old.json"), drafts(&desk)), (old, Vec::new()));

    let ran = desk.run(&format!("{solve} -o out.json --report /dev/full --csv /dev/full"));
    assert!(ran.code == 2 && ran.out.contains("feasible") && ran.err.contains("/dev/full"));
    desk.run("check generated-1000.json out.json").says(0, &[]);
}
