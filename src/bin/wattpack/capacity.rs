use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use wattpack::engine::{Budget, Settings};
use wattpack::formats::capacity::{CapacityRequest, Catalog, plan_capacity};
use wattpack::formats::{Adjustments, Format};
use wattpack::problems::limits;
use wattpack::report::capacity::{render_page, render_summary};

use super::failure::{Exit, Failure};
use super::output::{OutputFile, note, print_json, print_text};
use super::signal::cancel_on_signal;
use super::values::{count, duration, parse_growth};

#[derive(clap::Args)]
pub struct Arguments {
    /// The instance file: a placement or a redistribution
    instance: PathBuf,
    /// The instance's format, if its extension does not say: json, vbp or vmp
    #[arg(long)]
    format: Option<Format>,
    /// Count the further copies that fit of this VM, or of a size such as cpu=4,memory=16 [default: each cluster's median size]
    #[arg(long, value_name = "VM")]
    add: Option<String>,
    /// Find the hosts to add or retire if the VMs grow by this much, such as 30%
    #[arg(long, value_name = "PERCENT", allow_hyphen_values = true, value_parser = parse_growth)]
    growth: Option<f64>,
    /// A JSON file with the `hosts` that may be added, each with its `cost` [default: the cluster's own types]
    #[arg(long, value_name = "FILE")]
    catalog: Option<PathBuf>,
    /// A host of a running fleet to do without; may be repeated
    #[arg(long, value_name = "HOST")]
    drain: Vec<String>,
    /// The most migrations in each cluster that may make room for --add
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = count)]
    max_moves: Option<usize>,
    /// Reserve no capacity for the loss of a host, rack or zone, whatever the instance says
    #[arg(long)]
    no_failover: bool,
    /// The seed of the searches
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Searches to run side by side [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=limits::THREADS as i64))]
    threads: Option<u16>,
    /// The time for the whole command, such as 250ms or 2m [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time_limit: Option<Duration>,
    /// Print the result as JSON in place of the summary
    #[arg(long)]
    json: bool,
    /// Write a report to this file, as one web page that needs no network
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

pub fn run(arguments: Arguments, started: Instant) -> Exit {
    let Arguments { instance, add, growth, catalog, drain, max_moves, no_failover, .. } = arguments;
    let inputs: Vec<&Path> = catalog.iter().chain([&instance]).map(PathBuf::as_path).collect();
    let report = arguments.report.map(|path| OutputFile::new(&path, &inputs)).transpose()?;
    let catalog = catalog.as_deref().map(Catalog::open).transpose()?;
    let adjustments = Adjustments { drain, max_moves, no_failover, ..Adjustments::default() };
    let session = adjustments.load(&instance, arguments.format)?;
    for text in &session.notes {
        note(&instance, text);
    }
    let settings = Settings {
        seed: arguments.seed,
        threads: arguments.threads.and_then(|threads| NonZeroUsize::new(threads.into())),
        started: Some(started),
        cancel: cancel_on_signal(),
        ..Budget { time: arguments.time_limit, ..Budget::default() }.into()
    };
    let request = CapacityRequest { add, growth, catalog };
    let plan = plan_capacity(&session.instance, &request, &settings).map_err(Failure::Request)?;
    let title = instance.file_name().unwrap_or_default().to_string_lossy();
    let written = report.map_or(Ok(()), |file| {
        file.write(|out| out.write_all(render_page(&title, &plan).as_bytes()))
    });
    let printed =
        if arguments.json { print_json(&plan) } else { print_text(&render_summary(&plan)) };
    written.and(printed)?;
    Ok(if plan.is_feasible() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
