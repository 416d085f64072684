use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use wattpack::engine::Cancel;
use wattpack::formats::{Adjustments, Format, Instance, Premises, Source};
use wattpack::io::traces::{LoadedTraces, TraceFleet, TraceOptions, TraceUnit};
use wattpack::problems::Invalid;
use wattpack::report::replay::{Replayed, html, summary, write_csv};
use wattpack::simulation::replay::Traces;
use wattpack::simulation::replay::{Datacentre, Policy, Search, replay_with_observer};

use super::failure::{Exit, Failure};
use super::output::{OutputFile, note, refuse_repeats};
use super::signal::on_signal;
use super::values::{duration, key_and_value};
use super::views::ViewOptions;

#[derive(clap::Args)]
pub struct Arguments {
    /// CPU use over time: a wide or long table, Prometheus JSON, or a directory with a file for each VM
    traces: PathBuf,
    /// none, thr-mmt, mad-mmt, lr-mmt, pebfd, auto, redistribute, or another redistribution solver;
    /// give several to compare them
    #[arg(long = "policy", value_name = "NAME", required = true, value_delimiter = ',')]
    policies: Vec<String>,
    /// A placement or redistribution instance [default: the standard CloudSim experiment]
    #[arg(long, value_name = "FILE")]
    fleet: Option<PathBuf>,
    /// Replay without reserving capacity for the loss of a host, rack or zone, whatever the fleet says
    #[arg(long)]
    no_failover: bool,
    /// The time between samples, such as 1m [default: by the time column, or else 5m]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    tick: Option<Duration>,
    /// The unit of the samples; cores need --fleet [default: by their titles and values]
    #[arg(long, ignore_case = true)]
    unit: Option<TraceUnit>,
    /// A parameter of `auto`, or of a solver that runs as a policy; may be repeated
    #[arg(long = "param", value_name = "KEY=VALUE", value_parser = key_and_value)]
    parameters: Vec<(String, String)>,
    /// The work of such a solver at each tick
    #[arg(long, value_name = "N", default_value_t = Search::default().evaluations)]
    evaluations: u64,
    /// The seed of such a solver
    #[arg(long, value_name = "N", default_value_t = Search::default().seed)]
    seed: u64,
    /// Write the migrations of each policy as a table
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    #[command(flatten)]
    views: ViewOptions,
}

pub fn run(arguments: &Arguments) -> Exit {
    let &Arguments { traces: ref path, ref fleet, evaluations, seed, .. } = arguments;
    let inputs: Vec<_> = fleet.iter().chain([path]).map(PathBuf::as_path).collect();
    refuse_repeats(arguments.csv.iter().chain(arguments.views.get_report_path()))?;
    let [csv] = OutputFile::prepare_all([&arguments.csv], &inputs)?;
    let views = arguments.views.prepare(&inputs)?;
    let parameters = arguments.parameters.clone();
    let search = Search { parameters, evaluations, seed, cancel: Cancel::default() };
    let policies = search.policies(&arguments.policies).map_err(Failure::Request)?;
    let (datacentre, LoadedTraces { traces, unit: sample_unit, .. }) = load(arguments)?;
    let mut premises =
        Premises { about: datacentre.get_fleet().about.clone(), ..Premises::default() };
    premises.what_if.no_failover = arguments.no_failover;
    // Not sooner, since a signal would then have to wait for the reading.
    on_signal(&search.cancel);

    let run = |(name, mut policy): (String, Box<dyn Policy>)| {
        let mut moves = Vec::new();
        let mut record_move = |record| moves.extend(csv.is_some().then_some(record));
        let figures = replay_with_observer(
            &datacentre,
            &traces,
            &mut *policy,
            &search.cancel,
            &mut record_move,
        )?;
        let (vms, hosts) = (datacentre.vms.len(), datacentre.hosts.len());
        let tick_seconds = traces.tick_seconds();
        let premises = premises.clone();
        Ok(Replayed {
            policy: name,
            vms,
            hosts,
            tick_seconds,
            sample_unit,
            figures,
            premises,
            moves,
        })
    };
    // A thread each, so that all have come some way when a signal ends them.
    let all: Result<Vec<_>, Invalid> = thread::scope(|scope| {
        let runs: Vec<_> = policies.into_iter().map(|one| scope.spawn(|| run(one))).collect();
        runs.into_iter().map(|run| run.join().expect("a replay does not panic")).collect()
    });
    let all = all.map_err(Failure::Request)?;

    let trace_names = fleet.is_none().then(|| traces.names());
    let csv_result =
        csv.map(|file| file.write(|out| write_csv(&all, &datacentre, trace_names, out)));
    let (summary, page) = (summary(&all), |title: &str| html(title, &all));
    match &all[..] {
        [one] => views.show(one, &summary, page)?,
        _ => views.show(&all, &summary, page)?,
    }
    csv_result.transpose()?;
    Ok(ExitCode::SUCCESS)
}

fn load(arguments: &Arguments) -> Result<(Datacentre, LoadedTraces), Failure> {
    let &Arguments { traces: ref path, tick, unit, .. } = arguments;
    let options = TraceOptions { tick_seconds: tick.map(|tick| tick.as_secs_f64()), unit };
    let datacentre = arguments
        .fleet
        .as_deref()
        .map(|path| own_fleet(path, arguments.no_failover))
        .transpose()?;
    let cpu_demands: Vec<_> = datacentre.iter().flat_map(|it| &it.vms).map(|vm| vm.cpu).collect();
    let fleet = datacentre.as_ref().map(|it| TraceFleet::new(&it.placement, &cpu_demands));
    let loaded = Traces::open_with(path, options, fleet.transpose().map_err(Failure::Request)?)?;
    loaded.notes.iter().for_each(|text| note(path, text));
    let datacentre = match datacentre {
        Some(datacentre) => datacentre,
        None => Datacentre::standard(loaded.traces.names().len()).map_err(Failure::Request)?,
    };
    Ok((datacentre, loaded))
}

fn own_fleet(path: &Path, no_failover: bool) -> Result<Datacentre, Failure> {
    let source = Source::open(path)?;
    let adjustments = Adjustments { no_failover, ..Adjustments::default() };
    let instance = adjustments.apply(Instance::read(&source, Format::Json)?);
    let instance = instance.map_err(|invalid| source.invalid(invalid))?;
    let fleet = instance.fleet().ok_or_else(|| {
        let cause = format!("a {} has no hosts", instance.problem());
        source.invalid(Invalid::new(cause, "give a placement or a redistribution").at("problem"))
    })?;
    if fleet.rules.iter().any(|rule| rule.penalty.is_some()) {
        note(path, "a replay ignores the rules that have a `penalty`");
    }
    Ok(Datacentre::new(fleet).map_err(|invalid| source.invalid(invalid))?)
}
