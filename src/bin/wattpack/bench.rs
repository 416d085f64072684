use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{fmt, fs};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use wattpack::leaderboard::{Campaign, CampaignError, Run, Shard, Stage, Standings, Suite};
use wattpack::report::{leaderboard, printable};

use super::failure::{Exit, Failure};
use super::output::{OutputFile, print_text};
use super::signal::{INTERRUPTED, cancel_on_signal};

type View = fn(&Standings) -> String;

/// The extension of each view of the standings, and what writes it.
const VIEWS: &[(&str, View)] = &[
    ("md", leaderboard::render_markdown_with_chart),
    ("csv", leaderboard::csv),
    ("tex", leaderboard::latex),
    ("html", leaderboard::html),
    ("svg", leaderboard::chart),
];

/// The extensions of the views that `--publish` writes.
const PUBLISHED_EXTENSIONS: [&str; 2] = ["md", "svg"];

#[derive(clap::Args)]
pub struct Arguments {
    /// The suite file: instances, solvers, seeds and budget
    suite: PathBuf,
    /// The folder for the log and the tables; a campaign found there is resumed
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The folder that the suite's `data` patterns start from
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Make only part I of N, from 1, into a log of its own, and write no tables
    #[arg(long, value_name = "I/N", conflicts_with = "merge")]
    shard: Option<Shard>,
    /// Take in the runs of this log, or of the logs in this folder; may be repeated
    #[arg(long, value_name = "LOG_OR_DIR")]
    merge: Vec<PathBuf>,
    /// Also write leaderboard.md and leaderboard.svg to this directory, once every run is logged
    #[arg(long, value_name = "DIR", conflicts_with = "shard")]
    publish: Option<PathBuf>,
}

pub fn run(Arguments { suite, out, data, shard, merge, publish }: &Arguments) -> Exit {
    let suite = Suite::load(suite, data.as_deref())?;
    let mut campaign = Campaign::open(&suite, out, *shard)?;
    merge.iter().try_for_each(|path| campaign.merge(path))?;
    let tables = if shard.is_none() { open_views(out, |_| true)? } else { Vec::new() };
    let is_published = |extension: &str| PUBLISHED_EXTENSIONS.contains(&extension);
    let published =
        publish.as_ref().map(|directory| open_views(directory, is_published)).transpose()?;

    let cancel = cancel_on_signal();
    let bar = progress_bar();
    let made = campaign.run(&cancel, |Stage { run, made, missing }| {
        bar.set_length(missing as u64);
        bar.set_position(made as u64);
        bar.set_message(printable(&format!("{} on {}", run.entrant, run.instance)).to_string());
    })?;
    drop(bar);

    let runs = campaign.runs();
    let mut lines = vec![tally(&runs, campaign.size(), made)];
    let other_version_count = campaign.count_other_version_runs();
    if other_version_count > 0 {
        lines.push(format!(
            "Runs of another wattpack version, kept in the log but not used: {other_version_count}."
        ));
    }
    if !tables.is_empty() {
        let description = suite.description.clone();
        let standings =
            Standings { description, ..Standings::of(&suite.title, &runs, suite.target) };
        write_views(&tables, &standings)?;
        let plot_directory = out.join("plots");
        write_plots(&plot_directory, &standings)?;
        let extensions: Vec<_> = VIEWS.iter().map(|view| view.0).collect();
        lines.push(format!(
            "Wrote {}.{{{}}} and {}",
            out.join("leaderboard").display(),
            extensions.join(","),
            plot_directory.join("*.svg").display()
        ));
        if let Some(views) = published.filter(|_| runs.len() == campaign.size()) {
            write_views(&views, &standings)?;
        }
    }
    if cancel.is_cancelled() {
        lines.push("Interrupted. The same command goes on from here.".to_owned());
    }
    print_text(&(lines.join("\n") + "\n"))?;
    Ok(if cancel.is_cancelled() { INTERRUPTED.into() } else { ExitCode::SUCCESS })
}

/// The files in `directory` of the views whose extension `is_selected`.
fn open_views(
    directory: &Path,
    is_selected: impl Fn(&str) -> bool,
) -> Result<Vec<(OutputFile, View)>, Failure> {
    let open_file =
        |extension| OutputFile::new(&directory.join("leaderboard").with_extension(extension), &[]);
    let views = VIEWS.iter().filter(|view| is_selected(view.0));
    views.map(|&(extension, view)| Ok((open_file(extension)?, view))).collect()
}

fn write_views(views: &[(OutputFile, View)], standings: &Standings) -> Result<(), Failure> {
    views
        .iter()
        .try_for_each(|(file, view)| file.write(|out| out.write_all(view(standings).as_bytes())))
}

fn write_plots(directory: &Path, standings: &Standings) -> Result<(), Failure> {
    fs::create_dir_all(directory)
        .map_err(|error| CampaignError::Write(directory.to_owned(), error))?;
    for (name, svg) in leaderboard::render_plots(standings) {
        OutputFile::new(&directory.join(name), &[])?.write(|out| out.write_all(svg.as_bytes()))?;
    }
    Ok(())
}

/// It draws nothing unless standard error is a terminal.
fn progress_bar() -> ProgressBar {
    // The bar's own estimate forgets in seconds, and runs of a millisecond alternate with long ones.
    let left = |state: &ProgressState, out: &mut dyn fmt::Write| {
        let ahead = state.len().unwrap_or_default().saturating_sub(state.pos());
        if let Some(left) = (state.elapsed().as_millis() as u64 * ahead).checked_div(state.pos()) {
            let _ = write!(out, "{:#} left", HumanDuration(Duration::from_millis(left)));
        }
    };
    let style = ProgressStyle::with_template("{bar:24} {pos}/{len}  {left}  {wide_msg}");
    let bar = ProgressBar::new(0)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).with_key("left", left))
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(500));
    bar
}

/// The count of runs, and for each entrant that has runs without a result, why the first has none.
fn tally(runs: &[Run], wanted: usize, made: usize) -> String {
    let mut failures = indexmap::IndexMap::<_, (usize, &Run)>::new();
    for run in runs.iter().filter(|run| run.objective.is_none()) {
        failures.entry(&run.entrant).or_insert((0, run)).0 += 1;
    }
    let mut text = format!("{} of {wanted} runs are logged, {made} of them new.", runs.len());
    for (entrant, (count, first)) in failures {
        let why = first.message.as_deref().and_then(|message| message.lines().next());
        let (instance, why) = (&first.instance, why.unwrap_or_default());
        let line = format!("{entrant}: {count} without a result, first on {instance}: {why}");
        text = format!("{text}\n{}", printable(&line));
    }
    text
}
