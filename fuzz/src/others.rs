//! Inventories, traces, suites, logs, queueing models and options.

#[path = "../../src/bin/wattpack/values.rs"]
mod values;

use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use wattpack::formats::{Adjustments, Format, ReadError, Source, read_queue_model};
use wattpack::import::{Inventory, Measured, Policy, import_kubernetes};
use wattpack::leaderboard::{Campaign, Run, Shard, Standings, Suite};
use wattpack::report::{import_summary, leaderboard, queue};
use wattpack::simulation::queue::{Method, Options};
use wattpack::simulation::replay::Traces;

use crate::{files, instances, numbers};

fn import(inventory: Result<Inventory, ReadError>, power: Option<Measured>) {
    let policy = Policy { power, ..Policy::default() };
    let _ = inventory.and_then(|it| it.import(&policy)).map(|imported| import_summary(&imported));
}

pub fn tables(text: &str) {
    let (_folder, [hosts, vms, power]) = files::write(text, ["hosts.csv", "vms.csv", "power.csv"]);
    import(Inventory::tables(&hosts, &vms, &[]), Measured::open(&power).ok());
}

pub fn rvtools(text: &str) {
    let (_folder, paths) = files::write(text, ["vHost.csv", "vInfo.csv"]);
    import(Inventory::rvtools(&paths), None);
}

pub fn proxmox(text: &str) {
    import(Inventory::proxmox(&Source::new("resources", text), &[]), None);
}

pub fn kubernetes(text: &str) {
    let (_directory, paths) = files::write(text, ["cluster.json"]);
    let _ = import_kubernetes(&paths, &Policy::default()).map(|it| import_summary(&it));
}

/// As a table, and as a folder with one file.
pub fn traces(text: &str) {
    let (folder, [table]) = files::write(text, ["traces.csv"]);
    let _ = (Traces::open(&table), Traces::open(folder.path()));
}

/// A suite, a table of references and an instance. The suite is never run, since it names commands.
pub fn suite(text: &str) {
    let may_leave_folder = text.contains(['/', '\\']) || text.contains("..");
    if !may_leave_folder && !numbers::may_be_slow(&text.replace('_', "")) {
        let (folder, [suite, ..]) = files::write(text, ["suite.toml", "best.csv", "tiny.vbp"]);
        let _ = Suite::load(&suite, Some(folder.path()));
    }
}

pub fn log(text: &str) {
    let (folder, _) = files::write(text, ["runs.jsonl"]);
    let suite = folder.path().join("suite.toml");
    let tiny = "evaluations = 1\nsolvers = [{ solver = 'first-fit' }]\n\
                sets = [{ name = 'one', generate = { problem = 'placement', sizes = [1] } }]";
    fs::write(&suite, tiny).unwrap();
    let _ = Campaign::open(&Suite::load(&suite, None).unwrap(), folder.path(), None);
    let runs: Vec<Run> = text.lines().flat_map(serde_json::from_str).collect();
    let standings = Standings::of("title", &runs, 0.01);
    for view in [leaderboard::markdown, leaderboard::csv, leaderboard::latex] {
        view(&standings);
    }
}

pub fn queue(text: &str) {
    let Ok(model) = read_queue_model(&Source::new("model", text)) else { return };
    let method = text.len().is_multiple_of(2).then_some(Method::Simulate);
    let options = Options { method, replications: 2, ..Options::default() };
    let ((_running, ended), cancel) = (mpsc::channel::<()>(), options.cancel.clone());
    thread::spawn(move || {
        ended.recv_timeout(Duration::from_millis(10)).map_err(|_| cancel.cancel())
    });
    let _ = model.study(&options).map(|findings| queue::summary(&findings));
}

/// The value of any option, and a solver to give it to as a `--param`.
pub fn options(text: &str) {
    let [text, solver] = files::parts(text);
    let _ = (text.parse::<Shard>(), text.parse::<Format>(), values::duration(text));
    let _ = (values::count(text), values::amount(text));
    for read in [values::finite, values::price, values::carbon, values::ratio, values::share] {
        assert!(read(text).into_iter().all(f64::is_finite));
    }
    let example = |text| instances::load(text, Format::Json).unwrap();
    if let Ok(deadline) = text.parse() {
        let adjustments = Adjustments { deadline: Some(deadline), ..Adjustments::default() };
        let adjusted = adjustments.apply(example(include_str!("../../instances/pipeline.json")).0);
        let _ = adjusted.and_then(|it| it.model()).map(|it| instances::solve(&*it, "auto", &[]));
    }
    if let (Ok(parameter), false) = (values::key_and_value(text), numbers::may_be_slow(text)) {
        let (_, model) = example(include_str!("../../instances/running.json"));
        instances::solve(&*model, solver, &[parameter]);
    }
}
