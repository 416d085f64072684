use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use wattpack::engine::{Budget, Settings, Status};
use wattpack::formats::{Model, SessionResult};
use wattpack::report::summary;

use super::export::Export;
use super::failure::Exit;
use super::input::Input;
use super::output::{OutputFile, note, print_json, print_text, refuse_repeats};
use super::page::Page;
use super::progress::ProgressLine;
use super::search_options::SearchOptions;
use super::signal::cancel_on_signal;
use super::time_reserve::backdate_start;
use super::values::{duration, finite};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    search: SearchOptions,
    /// The time for the whole command, such as 250ms or 2m [default: 10s, unless the search stalls]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time_limit: Option<Duration>,
    /// Stop after so much work, for a result that repeats exactly
    #[arg(long, value_name = "N")]
    evaluations: Option<u64>,
    /// Stop at this objective or better
    #[arg(long, value_name = "VALUE", value_parser = finite)]
    target: Option<f64>,
    /// Print the solution as JSON in place of the summary
    #[arg(long)]
    json: bool,
    /// Write the solution to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    export: Export,
    /// Write a report to this file, as one web page that needs no network
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, started: Instant) -> Exit {
    let Arguments { input, search, .. } = arguments;
    let file =
        arguments.output.as_ref().map(|path| OutputFile::new(path, &input.paths())).transpose()?;
    refuse_repeats(arguments.export.paths().chain(&arguments.output).chain(&arguments.report))?;
    let page = arguments.report.as_ref().map(|path| Page::new(path, input, started)).transpose()?;
    let threads = search.configure_threads()?;
    let session = input.load()?;
    let exports = arguments.export.prepare(session, &input.paths())?;
    let model = &*session.model;

    let budget = Budget {
        time: arguments.time_limit,
        evaluations: arguments.evaluations,
        target: arguments.target,
    };
    let line = ProgressLine::new(started);
    let show = |progress| {
        line.iter().for_each(|line| line.show(progress));
        page.iter().for_each(|page| page.note(progress));
    };
    let file_time =
        exports.reserve() + page.as_ref().map_or(Duration::ZERO, |_| Page::reserve(model));
    let settings = Settings {
        seed: search.seed,
        threads,
        started: Some(backdate_start(started, model, &budget, file_time)),
        cancel: cancel_on_signal(),
        observer: Some(&show),
        ..budget.into()
    };
    let compare = !arguments.json && is_small(model, &settings.budget);
    let SessionResult { mut solution, analysis, baseline } =
        session.solve(&search.solver, &search.parameters, &settings, compare)?;
    solution.seconds = started.elapsed().as_micros() as f64 / 1e6;
    drop(line);

    // If one output fails, the others still have the result.
    let feasible = matches!(solution.status, Status::Optimal | Status::Feasible);
    let written = file.map_or(Ok(()), |file| file.write_json(&solution));
    let exported =
        exports.write(solution.answer.as_ref().filter(|_| feasible).zip(analysis.as_ref()));
    let reported = page.map_or(Ok(()), |page| page.write(session, &solution, analysis.as_ref()));
    let unwritten = arguments.output.as_ref().filter(|_| written.is_err());
    let printed = if arguments.json || unwritten.is_some() {
        print_json(&solution)
    } else {
        print_text(&summary(&solution, baseline))
    };
    if let (Some(path), Ok(())) = (unwritten, &printed) {
        note(path, "the solution went to standard output instead");
    }
    written.and(exported).and(reported).and(printed)?;
    Ok(if feasible { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Whether trying every item in every bin, as a baseline does, leaves the search its time.
fn is_small(model: &dyn Model, budget: &Budget) -> bool {
    let (items, bins) = model.dimensions();
    items as u128 * bins as u128 <= budget.time.unwrap_or(Budget::DEFAULT_TIME).as_nanos() / 50
}
