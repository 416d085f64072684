//! A pool of VMs on the event loop.

use std::collections::BTreeMap;
use std::ops::Range;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::findings::{intervals, means};
use super::{Dispatch, Effort, Findings, Machine, Method, Options, Pool, StudyError, Vm};
use crate::engine::Random;
use crate::problems::Invalid;
use crate::simulation::events::{Calendar, Experiment, Model, SimulationError, replicate};

/// The first totals of a run. Those of each VM follow.
const OVERALL: [&str; 8] = [
    "queue_length",
    "utilisation",
    "power",
    "throughput",
    "makespan",
    "response_time",
    "cost",
    "unserved",
];
const OWN: [&str; 3] = ["tasks", "utilisation", "queue_length"];

pub(super) fn study(
    pool: &Pool,
    problem: &'static str,
    options: &Options,
) -> Result<Findings, StudyError> {
    let ids = pool.check()?;
    if options.method == Some(Method::Exact) {
        let cause =
            "tasks of fixed length make no Markov chain, so load balancing has no exact method";
        return Err(Invalid::new(cause, "use --method simulate").into());
    }
    let &Options { replications, seed, .. } = options;
    let cancel = options.cancel.clone();
    let experiment = Experiment { replications, seed, cancel, ..Experiment::default() };
    let totals = replicate(&Balancer::new(pool), &experiment)?.totals;
    let keyed = |keys: &[&'static str], from: usize| -> Vec<_> {
        keys.iter().copied().zip(totals[from..].iter().copied()).collect()
    };
    let overall = keyed(&OVERALL, 0);
    let machine = |(vm, id): (usize, &str)| Machine {
        id: id.to_owned(),
        means: means(&keyed(&OWN, OVERALL.len() + OWN.len() * vm)),
    };
    Ok(Findings {
        problem,
        method: Method::Simulate,
        policy: pool.dispatch.name(),
        means: means(&overall),
        intervals: intervals(&overall),
        effort: Effort::Runs { replications, seed, horizon: None },
        machines: ids.iter().enumerate().map(machine).collect(),
        over_time: None,
        warnings: Vec::new(),
    })
}

struct Balancer<'a> {
    pool: &'a Pool,
    vms: Vec<&'a Vm>,
    /// The runs of equal VMs, which qualify together.
    kinds: Vec<Range<usize>>,
    /// For each resource that tasks need, the range of needs and what each VM offers.
    resources: Vec<([f64; 2], Vec<f64>)>,
}

enum Event {
    Arrival,
    End { vm: usize },
}

#[derive(Clone, Default)]
struct Line {
    /// The tasks that wait or run.
    length: usize,
    /// When the last of them ends.
    free_at: f64,
    given: usize,
    /// The sum of their times in the queue.
    waited: f64,
}

struct Batch {
    lines: Vec<Line>,
    arrived: usize,
    /// Where round robin goes on.
    turn: usize,
    kinds: Vec<Range<usize>>,
    candidates: Vec<usize>,
}

impl<'a> Balancer<'a> {
    fn new(pool: &'a Pool) -> Self {
        let offer = |name| pool.fleet().map(|vm| *vm.capacity.get(name).unwrap_or(&0.0)).collect();
        // Needs are drawn by name, so that the order of a file's keys changes nothing.
        let needs: BTreeMap<_, _> = pool.tasks.needs.iter().collect();
        let resources = needs.into_iter().map(|(name, &range)| (range, offer(name))).collect();
        let mut end = 0;
        let kinds = pool.vms.iter().map(|vm| {
            let start = end;
            end += vm.count.unwrap_or(1);
            start..end
        });
        let kinds = kinds.filter(|kind| !kind.is_empty()).collect();
        Self { pool, vms: pool.fleet().collect(), kinds, resources }
    }

    fn seconds(&self, vm: usize) -> f64 {
        self.pool.tasks.seconds / self.vms[vm].speed
    }

    fn cost(&self, vm: usize) -> f64 {
        self.vms[vm].price * self.seconds(vm)
    }

    /// Draws a task's needs, and picks one of the VMs that meet them.
    fn choose(&self, batch: &mut Batch, random: &mut Random) -> Option<usize> {
        let Batch { lines, kinds, candidates, turn, .. } = batch;
        kinds.clone_from(&self.kinds);
        for ([least, most], offers) in &self.resources {
            let need = least + (most - least) * random.random::<f64>();
            kinds.retain(|kind| offers[kind.start] >= need);
        }
        match self.pool.dispatch {
            Dispatch::RoundRobin => {
                let later = kinds.iter().find(|kind| kind.end > *turn);
                let next =
                    later.map(|kind| kind.start.max(*turn)).or(Some(kinds.first()?.start))?;
                kinds.splice(.., std::iter::once(next..next + 1));
                *turn = next + 1;
            }
            Dispatch::CostOptimal => {
                let least = kinds.iter().map(|kind| self.cost(kind.start)).reduce(f64::min)?;
                kinds.retain(|kind| self.cost(kind.start) == least);
            }
            Dispatch::AverageProbability => {}
        }
        // The mean length is the same after any choice, so the shortest queue leaves the least
        // variance. Idle VMs are the shortest of all.
        let lengths = kinds.iter().flat_map(|kind| &lines[kind.clone()]).map(|line| line.length);
        let shortest = lengths.min()?;
        candidates.clear();
        for kind in kinds {
            candidates.extend(kind.clone().filter(|&vm| lines[vm].length == shortest));
        }
        candidates.choose(random).copied()
    }
}

impl Model for Balancer<'_> {
    type State = Batch;
    type Event = Event;
    type Error = SimulationError;

    fn level_count(&self) -> usize {
        0
    }

    fn start(&self, calendar: &mut Calendar<Event>) -> Result<Batch, SimulationError> {
        calendar.schedule(0.0, Event::Arrival);
        let lines = vec![Line::default(); self.vms.len()];
        Ok(Batch { lines, arrived: 0, turn: 0, kinds: Vec::new(), candidates: Vec::new() })
    }

    fn handle(
        &self,
        batch: &mut Batch,
        event: Event,
        calendar: &mut Calendar<Event>,
    ) -> Result<(), SimulationError> {
        if let Event::End { vm } = event {
            batch.lines[vm].length -= 1;
            return Ok(());
        }
        if let Some(vm) = self.choose(batch, &mut calendar.random) {
            let (line, now) = (&mut batch.lines[vm], calendar.now());
            let wait = (line.free_at - now).max(0.0);
            let response = wait + self.seconds(vm);
            (line.length, line.given) = (line.length + 1, line.given + 1);
            (line.free_at, line.waited) = (now + response, line.waited + wait);
            calendar.schedule(response, Event::End { vm });
        }
        batch.arrived += 1;
        if batch.arrived < self.pool.tasks.count {
            let delay = calendar.exponential(self.pool.arrival_rate);
            calendar.schedule(delay, Event::Arrival);
        }
        Ok(())
    }

    /// Every mean over time follows from the totals, at no cost for each event.
    fn levels(&self, _: &Batch, _: &mut [f64]) {}

    fn totals(&self, batch: Batch, end: f64) -> Vec<f64> {
        let over = |sum: f64, whole: f64| if whole > 0.0 { sum / whole } else { 0.0 };
        let [mut done, mut waited, mut worked, mut watts, mut cost] = [0.0; 5];
        let mut own = Vec::new();
        for (vm, line) in batch.lines.iter().enumerate() {
            let (tasks, [idle, busy]) = (line.given as f64, self.vms[vm].power);
            let work = tasks * self.seconds(vm);
            own.extend([tasks, over(work, end), over(line.waited, end)]);
            (done, waited, worked) = (done + tasks, waited + line.waited, worked + work);
            watts += idle + (busy - idle) * over(work, end);
            cost += tasks * self.cost(vm);
        }
        let (queue, utilisation) = (over(waited, end), over(worked, end) / self.vms.len() as f64);
        let (response, unserved) = (over(waited + worked, done), batch.arrived as f64 - done);
        let overall = [queue, utilisation, watts, over(done, end), end, response, cost, unserved];
        overall.into_iter().chain(own).collect()
    }
}
