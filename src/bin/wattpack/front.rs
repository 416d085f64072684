use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use wattpack::engine::{Budget, Settings};
use wattpack::formats::FrontOptions;
use wattpack::problems::limits;
use wattpack::report::front::{render_html, render_summary, write_csv};

use super::failure::Exit;
use super::input::Input;
use super::output::{OutputFile, print_json, print_text, refuse_repeats};
use super::progress::ProgressLine;
use super::search_options::SearchOptions;
use super::signal::cancel_on_signal;
use super::time_reserve::backdate_start;
use super::values::{duration, finite};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The most points on the front
    #[arg(long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u16).range(2..=limits::FRONT_POINTS as i64))]
    points: u16,
    #[command(flatten)]
    search: SearchOptions,
    /// The time for the whole command, such as 250ms or 2m [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time_limit: Option<Duration>,
    /// The work for all points together, for a result that repeats exactly
    #[arg(long, value_name = "N")]
    evaluations: Option<u64>,
    /// The reference point of the hypervolume: moves or seconds, then the objective [default: from the instance]
    #[arg(long, value_name = "X,Y", value_parser = parse_reference)]
    reference: Option<[f64; 2]>,
    /// Print the front, with every solution, as JSON in place of the summary
    #[arg(long)]
    json: bool,
    /// Write that JSON to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the points as a table
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write a report to this file, as one web page that needs no network
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

fn parse_reference(text: &str) -> Result<[f64; 2], &'static str> {
    let (x, y) = text.split_once(',').ok_or("give two numbers and a comma, such as 200,50000")?;
    Ok([finite(x.trim())?, finite(y.trim())?])
}

pub fn run(arguments: &Arguments, started: Instant) -> Exit {
    let input = &arguments.input;
    let paths = [&arguments.output, &arguments.csv, &arguments.report];
    refuse_repeats(paths.into_iter().flatten())?;
    let [output, csv, report] = OutputFile::prepare_all(paths, &input.paths())?;
    let threads = arguments.search.configure_threads()?;
    let session = input.load()?;
    let options = FrontOptions {
        point_count: arguments.points.into(),
        solver: arguments.search.solver.clone(),
        parameters: arguments.search.parameters.clone(),
        reference: arguments.reference,
    };
    let budget =
        Budget { time: arguments.time_limit, evaluations: arguments.evaluations, target: None };
    let json_count = u32::from(arguments.json) + u32::from(output.is_some());
    let writing_time = session.model.writing_time() * json_count * arguments.points.into() / 4;
    let writing_time = writing_time.min(budget.time_limit().unwrap_or_default() / 4);
    let line = ProgressLine::new(started);
    let show = |progress| line.iter().for_each(|line| line.show(progress));
    let settings = Settings {
        seed: arguments.search.seed,
        threads,
        started: Some(backdate_start(started, &*session.model, &budget, writing_time)),
        cancel: cancel_on_signal(),
        observer: Some(&show),
        ..budget.into()
    };
    let mut front = session.compute_front(&options, &settings)?;
    front.seconds = started.elapsed().as_micros() as f64 / 1e6;
    drop(line);

    // If one output fails, the others still have the result.
    let results = [
        output.map(|file| file.write_json(&front)),
        csv.map(|file| file.write(|out| write_csv(&front, out))),
        report.map(|file| file.write_text(&render_html(&input.get_title(), &front))),
        Some(if arguments.json { print_json(&front) } else { print_text(&render_summary(&front)) }),
    ];
    results.into_iter().flatten().collect::<Result<(), _>>()?;
    Ok(if front.points.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
