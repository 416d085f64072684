//! Ruin and recreate on VMs and start times: takes out a few tasks that run at about the same time,
//! and gives each its cheapest opening.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::allowance::Allowance;
use super::timeline::Timeline;
use crate::engine::{Bin, Effort, Item, Meter, Problem, Random};
use crate::math::SharedSort;
use crate::problems::timed_mapping::{Schedule, TimedMapping};
use crate::solvers::common::acceptance::sample_acceptance_threshold;
use crate::solvers::common::cooling::CoolingSchedule;

/// The most VMs that lose tasks, the most tasks that each loses, and the other VMs that are tried.
const RUINED: usize = 3;
const TAKEN: usize = 4;
const ONLOOKERS: usize = 3;
/// How far a task looks before and after its start, in mean durations.
const SIGHT: f64 = 2.0;
/// VMs that end within about so many mean durations of the last count towards the makespan.
const SOFTNESS: f64 = 0.02;

/// A schedule under search.
#[derive(Clone)]
pub(super) struct Rescheduler<'a> {
    problem: &'a TimedMapping,
    allowance: Allowance,
    pub schedule: Schedule,
    timelines: Vec<Timeline>,
    duration: f64,
    /// The seconds that all tasks wait, and the watts at which the search prices them.
    waited: f64,
    wait_price: f64,
    makespan: f64,
    /// A smooth maximum of the ends, which shows the way where the makespan is flat.
    soft_makespan: f64,
    /// Scratch space: the VMs in play, and the tasks that are out with where they were.
    vms: Vec<Bin>,
    removed_tasks: Vec<(Item, Bin, f64)>,
    steps: Effort,
}

impl<'a> Rescheduler<'a> {
    pub fn new(problem: &'a TimedMapping, schedule: Schedule, allowance: Allowance) -> Self {
        let mut order: Vec<_> = (0..problem.items()).collect();
        order.sort_by_scalar(|&index| schedule.starts[index]);
        let mut search = Self {
            problem,
            allowance,
            schedule,
            timelines: vec![Timeline::new(); problem.bins()],
            duration: problem.mean_duration(),
            waited: 0.0,
            wait_price: 0.01 * problem.power().peak(),
            makespan: 0.0,
            soft_makespan: 0.0,
            vms: Vec::new(),
            removed_tasks: Vec::new(),
            steps: 0,
        };
        for task in order {
            search.put(task, search.schedule.vms[task], search.schedule.starts[task]);
        }
        search.measure();
        search
    }

    /// Searches until the meter ends, cooling from `initial_temperature`. Its unit is the joules of
    /// a fully loaded VM over a mean task duration.
    pub fn anneal(&mut self, initial_temperature: f64, meter: &mut Meter, random: &mut Random) {
        let peak = self.problem.power().peak();
        let cooling =
            CoolingSchedule::Quadratic { initial: initial_temperature * peak * self.duration };
        while meter.spend(std::mem::take(&mut self.steps)) {
            let temperature = cooling.get_temperature(meter.progress());
            for _ in 0..16 {
                self.attempt(temperature, random);
            }
            let is_scarce = self.waited > 0.98 * self.allowance.total;
            let factor = if is_scarce { 1.02 } else { 0.98 };
            self.wait_price = (self.wait_price * factor).clamp(1e-4 * peak, peak);
        }
    }

    fn attempt(&mut self, temperature: f64, random: &mut Random) {
        let (waited, ends) = (self.waited, (self.makespan, self.soft_makespan));
        self.pick(random);
        let mut removed_tasks = std::mem::take(&mut self.removed_tasks);
        let (jobs, mut rise) = (self.problem.jobs(), 0.0);
        let near_end = ends.0 - 10.0 * SOFTNESS * self.duration;
        let mut moves_end =
            removed_tasks.iter().any(|&(task, _, at)| at + jobs[task].duration > near_end);
        removed_tasks.iter().for_each(|&(task, ..)| rise += self.take(task));
        if moves_end {
            self.measure();
        }
        removed_tasks.shuffle(random);
        if random.random() {
            let work = |task: Item| jobs[task].cpu as f64 * jobs[task].duration;
            removed_tasks.sort_by_scalar(|entry| -work(entry.0));
        }
        let mut placed = 0;
        for &(task, _, old) in &removed_tasks {
            let Some((vm, start)) = self.cheapest(task, old, random) else { break };
            rise += self.put(task, vm, start);
            self.makespan = self.makespan.max(start + jobs[task].duration);
            moves_end |= start + jobs[task].duration > near_end;
            placed += 1;
        }
        if moves_end {
            self.measure();
        }
        rise += self.problem.idle_watts() * (self.soft_makespan - ends.1);
        let threshold = sample_acceptance_threshold(temperature, random);
        let waits_too_long = self.waited > waited.max(self.allowance.total * (1.0 - 1e-9));
        if placed < removed_tasks.len() || rise > threshold || waits_too_long {
            removed_tasks[..placed].iter().for_each(|&(task, ..)| _ = self.take(task));
            removed_tasks.iter().for_each(|&(task, vm, start)| _ = self.put(task, vm, start));
            (self.waited, (self.makespan, self.soft_makespan)) = (waited, ends);
        }
        self.removed_tasks = removed_tasks;
    }

    /// Chooses the VMs in play, and the tasks to take out.
    fn pick(&mut self, random: &mut Random) {
        let problem = self.problem;
        let mut seed = random.random_range(0..problem.items());
        if random.random_ratio(1, 4) {
            let vms = (0..8).map(|_| &self.timelines[random.random_range(0..problem.bins())]);
            let late = vms.max_by(|a, b| a.end().total_cmp(&b.end()));
            seed = late.and_then(|late| late.tasks.last()).map_or(seed, |last| last.1);
        }
        let (job, moment) = (&problem.jobs()[seed], self.schedule.starts[seed]);
        let ruined = random.random_range(1..=RUINED);
        self.vms.clear();
        self.vms.push(self.schedule.vms[seed]);
        for _ in 1..ruined + ONLOOKERS {
            let reach = &problem.sites()[job.home].reach;
            let site = reach.choose(random).filter(|_| random.random()).unwrap_or(&job.home);
            let vm = random.random_range(problem.sites()[*site].vms.clone());
            if !self.vms.contains(&vm) {
                self.vms.push(vm);
            }
        }
        self.removed_tasks.clear();
        for &vm in self.vms.iter().take(ruined) {
            let (tasks, count) = (&self.timelines[vm].tasks, random.random_range(1..=TAKEN));
            let at = tasks.partition_point(|&other| other < (moment, seed));
            let first = at.saturating_sub(random.random_range(0..count));
            let first = first.min(tasks.len().saturating_sub(count));
            self.removed_tasks
                .extend(tasks[first..].iter().take(count).map(|&(at, task)| (task, vm, at)));
        }
        self.steps += 10;
    }

    /// The best VM in play and start near `old` for a task that is out.
    fn cheapest(&mut self, task: Item, old: f64, random: &mut Random) -> Option<(Bin, f64)> {
        let (problem, job) = (self.problem, &self.problem.jobs()[task]);
        let sight = SIGHT * self.duration * random.random_range(0.5..1.5);
        let latest = (old + sight).min(old.max(job.arrival + self.allowance.each));
        let window = [job.arrival.max(old - sight), latest];
        let mut best = (f64::INFINITY, None);
        for &vm in &self.vms {
            let Some(transfer) = problem.transfer(job, problem.site_of(vm)) else { continue };
            let read =
                self.timelines[vm].openings(job, window, problem.power(), |start, joules| {
                    let longer = (start + job.duration - self.makespan).max(0.0);
                    let waiting = self.wait_cost(start - job.arrival);
                    let cost = joules + transfer + waiting + problem.idle_watts() * longer;
                    if cost < best.0 {
                        best = (cost, Some((vm, start)));
                    }
                });
            self.steps += 3 + read as Effort / 4;
        }
        best.1
    }

    fn wait_cost(&self, wait: f64) -> f64 {
        let overrun = self.allowance.overrun(wait);
        let watts = self.problem.power().peak().max(1.0) * self.problem.bins() as f64;
        let fine = if overrun > 0.0 { 100.0 * watts * (overrun + self.duration) } else { 0.0 };
        self.wait_price * wait + fine
    }

    /// What a task costs where it is, but for its load.
    fn overhead(&self, task: Item) -> f64 {
        let (job, site) =
            (&self.problem.jobs()[task], self.problem.site_of(self.schedule.vms[task]));
        let transfer = self.problem.transfer(job, site).unwrap_or(0.0);
        transfer + self.wait_cost(self.schedule.starts[task] - job.arrival)
    }

    fn put(&mut self, task: Item, vm: Bin, start: f64) -> f64 {
        let job = &self.problem.jobs()[task];
        (self.schedule.vms[task], self.schedule.starts[task]) = (vm, start);
        self.waited += start - job.arrival;
        self.steps += 6 + self.timelines[vm].tasks.len() as Effort / 64;
        self.timelines[vm].add(task, job, start, self.problem.power()) + self.overhead(task)
    }

    fn take(&mut self, task: Item) -> f64 {
        let job = &self.problem.jobs()[task];
        let (vm, start) = (self.schedule.vms[task], self.schedule.starts[task]);
        self.waited -= start - job.arrival;
        self.steps += 6 + self.timelines[vm].tasks.len() as Effort / 64;
        self.timelines[vm].remove(task, job, start, self.problem.power()) - self.overhead(task)
    }

    fn measure(&mut self) {
        let (ends, softness) = (self.timelines.iter().map(Timeline::end), SOFTNESS * self.duration);
        self.makespan = ends.clone().fold(0.0, f64::max);
        let leads = ends.map(|end| (end - self.makespan) / softness).filter(|&lead| lead > -10.0);
        self.soft_makespan = self.makespan + softness * libm::log(leads.map(libm::exp).sum());
        self.steps += self.timelines.len() as Effort / 2;
    }
}
