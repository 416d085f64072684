//! A station's findings, by either method.

use super::findings::{intervals, means};
use super::net::StationNet;
use super::{Course, Effort, Findings, Machine, Method, Migration, Options, Station, StudyError};
use crate::math::round_number;
use crate::problems::{Named, decimal};
use crate::simulation::petri::{
    Exact, MAX_STATES, NetError, Simulation, Work, exact, simulate, simulate_times,
};

/// The steps of the values over time.
const STEPS: u32 = 50;
/// The arrivals that a simulated run measures by default.
const FEWEST_ARRIVALS: f64 = 1e5;
const MOST_ARRIVALS: f64 = 5e6;

const SIMULATED_COURSE: &str = "the values over time are simulated, because some rate is too fast to \
    reach --until exactly; the steady state is exact";

pub(super) fn study(
    station: &Station,
    problem: &'static str,
    options: &Options,
) -> Result<Findings, StudyError> {
    let ids = station.check()?;
    let model = StationNet::new(station);
    let &Options { replications, seed, .. } = options;
    let until = options.until.unwrap_or_else(|| round_up(100.0 / station.arrival_rate));
    let time: Vec<_> =
        (0..=STEPS).map(|step| decimal(until * f64::from(step) / f64::from(STEPS))).collect();
    let horizon = options.horizon.unwrap_or_else(|| default_horizon(station));

    let simulation = |horizon: f64| Simulation {
        times: time.clone(),
        replications,
        horizon: 1.1 * horizon,
        warm_up: 0.1 * horizon,
        seed,
        cancel: options.cancel.clone(),
    };
    let method = options.method.unwrap_or(Method::Exact);
    let (solution, warning) = match method {
        Method::Exact if fewest_states(station) > MAX_STATES as f64 => {
            return Err(NetError::TooManyStates { limit: MAX_STATES }.into());
        }
        Method::Exact => {
            let (times, cancel) = (time.clone(), options.cancel.clone());
            let mut solution = exact(&model.net, &Exact { times, cancel, ..Exact::default() })?;
            let is_out_of_reach = solution.at_times.is_empty();
            if is_out_of_reach {
                let short_runs = simulation(FEWEST_ARRIVALS / station.arrival_rate);
                solution.at_times = simulate_times(&model.net, &short_runs)?;
            }
            (solution, is_out_of_reach.then(|| SIMULATED_COURSE.to_owned()))
        }
        Method::Simulate => {
            (simulate(&model.net, &simulation(horizon))?, too_short(horizon, station))
        }
    };

    let steady = model.overall(&solution.steady);
    let (effort, intervals) = match solution.work {
        Work::Exact { states } => (Effort::Chain { states }, Named::default()),
        Work::Simulated => {
            (Effort::Runs { replications, seed, horizon: Some(horizon) }, intervals(&steady))
        }
    };
    let moments: Vec<_> = solution.at_times.iter().map(|all| model.overall(all)).collect();
    let course = |at: usize| moments.iter().map(|moment| moment[at].1.mean).collect::<Vec<_>>();
    let values = steady.iter().enumerate().map(|(at, &(key, _))| (key, course(at))).collect();
    let machine = |(server, id): (usize, &str)| Machine {
        id: id.to_owned(),
        means: means(&model.server(server, &solution.steady)),
    };
    Ok(Findings {
        problem,
        method,
        policy: station.migration.name(),
        means: means(&steady),
        intervals,
        effort,
        machines: ids.iter().enumerate().map(machine).collect(),
        over_time: Some(Course { time, values }),
        warnings: warning.into_iter().collect(),
    })
}

/// A lower bound on the states, so that a hopeless model is refused without a search.
fn fewest_states(station: &Station) -> f64 {
    let splits: f64 = station.fleet().map(|server| server.slots as f64 + 1.0).product();
    match station.migration {
        // With no slot free, any of them may be broken, behind a queue of any length.
        _ if station.failure_probability() > 0.0 => splits * (station.queue_capacity as f64 + 1.0),
        Migration::Off => splits,
        Migration::Eavmm => 1.0,
    }
}

/// The longest mean time in the model, counting that in which arrivals could fill the queue.
fn slowest_time(station: &Station) -> f64 {
    let modes =
        station.fleet().flat_map(|server| [server.normal].into_iter().chain(server.leisure));
    let failure = station.failure.filter(|failure| failure.probability > 0.0);
    let recoveries = failure.into_iter().flat_map(|f| [f.repair_rate, f.resubmission_rate]);
    let filling = station.queue_capacity as f64 / station.arrival_rate;
    modes.map(|mode| mode.rate).chain(recoveries).map(f64::recip).fold(filling, f64::max)
}

fn default_horizon(station: &Station) -> f64 {
    let arrivals = |count: f64| count / station.arrival_rate;
    // Many servers average out sooner than a few.
    let spans = (5_000 / station.fleet().count()).clamp(60, 500) as f64;
    decimal(
        (spans * slowest_time(station)).clamp(arrivals(FEWEST_ARRIVALS), arrivals(MOST_ARRIVALS)),
    )
}

fn too_short(horizon: f64, station: &Station) -> Option<String> {
    let enough = 50.0 * slowest_time(station);
    (horizon < enough).then(|| {
        let enough = round_up(enough);
        format!("the runs may not have reached the steady state; try --horizon {enough}")
    })
}

fn round_up(value: f64) -> f64 {
    decimal(round_number(value))
}
