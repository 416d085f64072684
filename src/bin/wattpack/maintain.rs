use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use wattpack::engine::Budget;
use wattpack::formats::{Adjustments, MaintenanceOptions, plan_maintenance};
use wattpack::problems::placement::Hypervisor;
use wattpack::report::maintenance::{render_html, render_summary};
use wattpack::report::plan::{build_maintenance_script, caution};

use super::export::resolve_hypervisor;
use super::failure::{Exit, Failure};
use super::input::get_file_name;
use super::output::{OutputFile, note, print_json, print_text, refuse_repeats};
use super::signal::cancel_on_signal;
use super::time_reserve::backdate_start;
use super::values::{count, duration};

#[derive(clap::Args)]
pub struct Arguments {
    /// The instance file: a redistribution
    instance: PathBuf,
    /// The most hosts that are down at once
    #[arg(long, value_name = "N", default_value = "1", allow_negative_numbers = true, value_parser = parse_batch_size)]
    batch: NonZeroUsize,
    /// The most migrations of one batch
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = count)]
    max_moves: Option<usize>,
    /// Neither keep nor check failover, whatever the instance says
    #[arg(long)]
    no_failover: bool,
    /// The most time for the whole command, such as 250ms or 2m [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time_limit: Option<Duration>,
    /// Print the plan as JSON in place of the summary
    #[arg(long)]
    json: bool,
    /// Write the plan as a script to review, which waits for the operator after each batch
    #[arg(long, value_name = "FILE")]
    commands: Option<PathBuf>,
    /// Whose commands to write [default: the instance's `about.hypervisor`]
    #[arg(long, ignore_case = true, requires = "commands")]
    hypervisor: Option<Hypervisor>,
    /// Write a report to this file, as one web page that needs no network
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

fn parse_batch_size(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "give a whole number, 1 or more")
}

pub fn run(arguments: &Arguments, started: Instant) -> Exit {
    let &Arguments { ref instance, max_moves, no_failover, .. } = arguments;
    let paths = [&arguments.commands, &arguments.report];
    refuse_repeats(paths.into_iter().flatten())?;
    let [commands, report] = OutputFile::prepare_all(paths, &[instance])?;
    let adjustments = Adjustments { max_moves, no_failover, ..Adjustments::default() };
    let session = adjustments.load(instance, None)?;
    let mut script = None;
    if let Some((file, path)) = commands.zip(arguments.commands.as_ref()) {
        let (fleet, hypervisor) = resolve_hypervisor(&session.instance, arguments.hypervisor)
            .map_err(Failure::Request)?;
        caution(hypervisor, fleet).inspect(|caution| note(path, caution));
        script = Some((file, fleet, hypervisor));
    }
    let time_limit = arguments.time_limit.unwrap_or(Budget::DEFAULT_TIME);
    let started =
        backdate_start(started, &*session.model, &Budget::time(time_limit), Duration::ZERO);
    let options = MaintenanceOptions {
        batch_size: arguments.batch,
        time_limit: time_limit.saturating_sub(started.elapsed()),
        cancel: cancel_on_signal(),
    };
    let mut plan = plan_maintenance(&session.instance, &options).map_err(Failure::Request)?;
    plan.premises = session.premises.clone();

    // If one output fails, the others still have the result.
    let results = [
        script.map(|(file, fleet, hypervisor)| {
            file.write_text(&build_maintenance_script(hypervisor, fleet, &plan))
        }),
        report.map(|file| file.write_text(&render_html(&get_file_name(instance), &plan))),
        Some(if arguments.json { print_json(&plan) } else { print_text(&render_summary(&plan)) }),
    ];
    results.into_iter().flatten().collect::<Result<(), _>>()?;
    let is_complete = plan.skipped.is_empty() && plan.violations.is_empty();
    Ok(if is_complete { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
