//! The library's side of each case. A call prints the seconds of its own part, without the reading
//! that comes before it, and ends with the status that the binary would have.

use std::hint::black_box;
use std::io::sink;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use wattpack::formats::{self, Adjustments, Answer, Instance, Solution, Source, load};
use wattpack::import::{Inventory, Policy};
use wattpack::leaderboard::{Campaign, Standings, Suite};
use wattpack::problems::placement::Hypervisor;
use wattpack::problems::{mapping, placement, redistribution, timed_mapping, workflow};
use wattpack::report::{self, leaderboard, plan};
use wattpack::simulation::replay::Traces;
use wattpack::simulation::{queue, replay};
use wattpack::{Budget, Cancel, Status};

use crate::{Fallible, inputs};

pub fn call(words: &[&str]) -> Fallible<ExitCode> {
    match *words {
        ["solve", file, solver, limit] => return solve(file, solver, limit),
        ["schema"] => drop(timed(Instance::schema)),
        ["read", file] => drop(timed(|| load(file.as_ref(), None))?),
        ["traces", file] => drop(timed(|| Traces::open(file.as_ref()))?),
        ["generate", problem, size] => timed(|| generate(problem, size.parse()?))?,
        ["import", ref files @ ..] => timed(|| import(files))?,
        ["check", file, solution] => {
            let model = load(file.as_ref(), None)?;
            timed(|| model.audit_file(&Source::open(solution.as_ref())?))?;
        }
        ["report", view, file, solution] => show(view, file, solution)?,
        ["replay", file, policy, ref page @ ..] => run_replay(file, policy, !page.is_empty())?,
        ["queue", file, ref option @ ..] => study(file, option.first().copied())?,
        ["bench", suite, out] => timed(|| campaign(suite, out))?,
        ["standings", folder] => standings(folder)?,
        [task, size] => {
            let name = task.strip_prefix("write=").ok_or("no such call")?;
            std::fs::write(name, inputs::writer(name).ok_or("no such input")?(size.parse()?))?;
        }
        _ => return Err("no such call".into()),
    }
    Ok(ExitCode::SUCCESS)
}

fn timed<T>(work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = black_box(work());
    println!("{}", started.elapsed().as_secs_f64());
    result
}

fn solve(file: &str, solver: &str, limit: &str) -> Fallible<ExitCode> {
    let model = load(file.as_ref(), None)?;
    let settings = Budget::time(humantime::parse_duration(limit)?).into();
    Ok(match timed(|| model.solve(solver, &[], &settings))?.status {
        Status::Optimal | Status::Feasible => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    })
}

/// What the commands of [`inputs`] make, apart from a deadline.
fn generate(problem: &str, size: usize) -> Fallible {
    let tasks = size;
    black_box(match problem {
        "placement" => Instance::Placement(placement::generate(size, 1)?),
        "redistribution" => Instance::Redistribution(redistribution::generate(size, 1)?),
        "mapping" => {
            let recipe = mapping::Recipe { tasks, vms: 64, ..Default::default() };
            Instance::Mapping(mapping::generate(&recipe, 1)?)
        }
        "workflow" | "deadline" => {
            let recipe = workflow::Recipe { tasks, ..Default::default() };
            Instance::Workflow(workflow::generate(&recipe, 1)?)
        }
        "timed-mapping" => {
            let recipe = timed_mapping::Recipe::new(tasks);
            let recipe = timed_mapping::Recipe { window: tasks.try_into()?, ..recipe };
            Instance::TimedMapping(timed_mapping::generate(&recipe, 1)?)
        }
        _ => return Ok(replay::generate(size, 288, 1)?.write_csv(&mut sink())?),
    });
    Ok(())
}

fn import(files: &[&str]) -> Fallible {
    let inventory = match *files {
        [hosts, vms] => Inventory::tables(hosts.as_ref(), vms.as_ref(), &[]),
        [file] if file.ends_with(".json") => Inventory::proxmox(&Source::open(file.as_ref())?, &[]),
        _ => Inventory::rvtools(&files.iter().map(Into::into).collect::<Vec<_>>()),
    };
    black_box(inventory?.import(&Policy::default())?);
    Ok(())
}

/// Writes a view of the solution that a quick solver gives.
fn show(view: &str, file: &str, solution: &str) -> Fallible {
    let solver = inputs::command(solution).and_then(|line| line.split(' ').next_back());
    let loaded = Adjustments::default().load(file.as_ref(), None)?;
    let settings = Budget::time(Duration::from_secs(1)).into();
    let formats::SessionResult { solution, analysis, .. } =
        loaded.solve(solver.ok_or("no such solution")?, &[], &settings, false)?;
    let Solution { answer, premises, .. } = &solution;
    let analysis = analysis.as_ref().ok_or("no analysis")?;
    let answer: &Answer = answer.as_ref().ok_or("no answer")?;
    timed(|| {
        black_box(match (view, loaded.instance.fleet()) {
            ("summary", _) => report::summary(&solution, None),
            ("page", _) => report::solution::html(
                file,
                &*loaded.model,
                loaded.instance.fleet(),
                &solution,
                Some(analysis),
                &[],
            )?,
            ("commands", Some(fleet)) => {
                plan::commands(Hypervisor::Vsphere, fleet, answer, premises, analysis)
            }
            ("csv", _) => return Ok(plan::csv(&loaded.instance, answer, sink())?),
            _ => return Ok(wattpack::io::write_json(&solution, sink())?),
        });
        Ok(())
    })
}

fn run_replay(file: &str, policy: &str, page: bool) -> Fallible {
    let traces = Traces::open(file.as_ref())?;
    let datacentre = replay::Datacentre::standard(traces.names().len())?;
    let mut chosen = replay::policy(policy)?;
    let mut run = || replay::replay(&datacentre, &traces, &mut *chosen, &Cancel::default());
    if !page {
        return Ok(timed(run).map(drop)?);
    }
    let (vms, hosts) = (datacentre.vms.len(), datacentre.hosts.len());
    let (policy, tick_seconds, figures) = (policy.into(), traces.tick_seconds(), run()?);
    let sample_unit = wattpack::io::traces::TraceUnit::Percent;
    let all = [report::replay::Replayed {
        policy,
        vms,
        hosts,
        tick_seconds,
        sample_unit,
        figures,
        premises: Default::default(),
        moves: Vec::new(),
    }];
    timed(|| report::replay::html(file, &all));
    Ok(())
}

/// An `option` is `page`, or the horizon of a simulation.
fn study(file: &str, option: Option<&str>) -> Fallible {
    let model = formats::read_queue_model(&Source::open(file.as_ref())?)?;
    let horizon = option.and_then(|text| text.parse().ok());
    let method = horizon.map(|_| queue::Method::Simulate);
    let run = || model.study(&queue::Options { method, horizon, ..Default::default() });
    if option == Some("page") {
        let findings = run()?;
        timed(|| report::queue::html(file, &findings));
    } else {
        timed(run)?;
    }
    Ok(())
}

fn campaign(suite: &str, out: &str) -> Fallible {
    let suite = Suite::load(suite.as_ref(), None)?;
    Campaign::open(&suite, out.as_ref(), None)?.run(&Cancel::default(), |_| ())?;
    Ok(())
}

fn standings(folder: &str) -> Fallible {
    let suite = Suite::load(Path::new("suite.toml"), None)?;
    let runs = Campaign::open(&suite, folder.as_ref(), None)?.runs();
    timed(|| {
        use leaderboard::{chart, csv, html, latex, markdown};
        let standings = Standings::of(&suite.title, &runs, suite.target);
        [markdown, csv, latex, html, chart].map(|view| view(&standings))
    });
    Ok(())
}
