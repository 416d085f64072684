use std::path::PathBuf;
use std::process::ExitCode;

use wattpack::formats::{Source, read_queue_model};
use wattpack::problems::Invalid;
use wattpack::report::queue::{html, summary};
use wattpack::simulation::queue::{Dispatch, Method, Migration, Options, QueueModel, StudyError};

use super::failure::{Exit, Failure};
use super::output::note;
use super::signal::{INTERRUPTED, cancel_on_signal};
use super::values::amount;
use super::views::ViewOptions;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// The model; `wattpack schema queue` describes it
    #[arg(value_name = "MODEL.json")]
    model: PathBuf,
    /// How to solve it [default: exact, or simulate for load balancing]
    #[arg(long, ignore_case = true)]
    method: Option<Method>,
    /// In place of the file's `migration`
    #[arg(long, ignore_case = true)]
    migration: Option<Migration>,
    /// In place of the file's `dispatch`
    #[arg(long, ignore_case = true)]
    dispatch: Option<Dispatch>,
    /// In place of the file's `arrival_rate`
    #[arg(long, value_name = "RATE", value_parser = amount)]
    arrival_rate: Option<f64>,
    /// Where the values over time end [default: about 100 arrivals]
    #[arg(long, value_name = "SECONDS", value_parser = amount)]
    until: Option<f64>,
    /// The time that each simulated run measures [default: fitted to the model's rates]
    #[arg(long, value_name = "SECONDS", value_parser = amount)]
    horizon: Option<f64>,
    /// Independent runs of a simulation [default: 16]
    #[arg(long, value_name = "N")]
    replications: Option<usize>,
    /// The seed of a simulation
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    #[command(flatten)]
    views: ViewOptions,
}

pub fn run(arguments: &Arguments) -> Exit {
    let &Arguments { model: ref path, method, until, horizon, replications, seed, .. } = arguments;
    let views = arguments.views.prepare(&[path])?;
    let source = Source::open(path)?;
    let model = adjust(read_queue_model(&source)?, arguments).map_err(Failure::Request)?;
    let cancel = cancel_on_signal();
    let replications = replications.unwrap_or(Options::default().replications);
    let findings =
        match model.study(&Options { method, until, horizon, replications, seed, cancel }) {
            Ok(findings) => findings,
            Err(StudyError::Model(invalid)) => return Err(source.invalid(invalid).into()),
            Err(StudyError::Request(invalid)) => return Err(Failure::Request(invalid)),
            Err(StudyError::Cancelled) => return Ok(INTERRUPTED.into()),
        };
    let unused =
        [horizon.and(Some("--horizon")), arguments.replications.and(Some("--replications"))];
    for option in unused.into_iter().flatten().filter(|_| findings.method == Method::Exact) {
        note(path, &format!("the steady state is exact; {option} is for --method simulate"));
    }
    views.show(&findings, &summary(&findings), |title| html(title, &findings))?;
    Ok(ExitCode::SUCCESS)
}

fn adjust(mut model: QueueModel, arguments: &Arguments) -> Result<QueueModel, Invalid> {
    let &Arguments { migration, dispatch, arrival_rate, until, horizon, .. } = arguments;
    let strays = match &mut model {
        QueueModel::Station(station) => {
            station.arrival_rate = arrival_rate.unwrap_or(station.arrival_rate);
            station.migration = migration.unwrap_or(station.migration);
            vec![dispatch.and(Some("--dispatch"))]
        }
        QueueModel::Pool(pool) => {
            pool.arrival_rate = arrival_rate.unwrap_or(pool.arrival_rate);
            pool.dispatch = dispatch.unwrap_or(pool.dispatch);
            vec![
                migration.and(Some("--migration")),
                until.and(Some("--until")),
                horizon.and(Some("--horizon")),
            ]
        }
    };
    match strays.into_iter().flatten().next() {
        Some(option) => {
            let cause = format!("{option} does not apply to a `{}` model", model.problem());
            Err(Invalid::new(cause, "leave it out"))
        }
        None => Ok(model),
    }
}
