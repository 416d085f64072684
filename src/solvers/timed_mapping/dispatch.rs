//! Builds a schedule in time order. Whenever a VM has room, it takes the waiting tasks whose prices
//! most exceed the watts that they add, or waits if none do.

use super::backlog::Backlog;
use super::floor::Floor;
use super::policy::Policy;
use crate::energy::{FULL, Share};
use crate::engine::{Bin, Effort, Item, Meter, UNASSIGNED};
use crate::problems::timed_mapping::{Classes, Job, Prices, Schedule, TimedMapping};

/// What all passes share.
pub(super) struct Dispatcher<'a> {
    problem: &'a TimedMapping,
    classes: Classes,
    /// The watts that a task of each class costs at best.
    prices: Vec<f64>,
    /// The seconds that a task may wait.
    patience: f64,
}

struct Pass<'a> {
    dispatcher: &'a Dispatcher<'a>,
    policy: Policy,
    floor: Floor<'a>,
    backlog: Backlog<'a>,
    /// Scratch space: the classes that a VM could take, from narrow to wide.
    offers: Vec<Offer>,
    steps: Effort,
}

#[derive(Clone, Copy)]
struct Offer {
    class: usize,
    width: Share,
    worth: f64,
    stock: usize,
    /// The offer that is worth most, of this one and those before it.
    best: usize,
}

impl<'a> Dispatcher<'a> {
    pub fn new(problem: &'a TimedMapping, patience: f64, meter: &mut Meter) -> Self {
        let classes = Classes::new(problem);
        let Prices { watts, rent, .. } = classes.prices(problem, problem.earliest_end(), meter);
        let rate = problem.power().least_rate(rent);
        let price = |class| watts[class] + rate * classes.remainder(class) as f64;
        let prices = (0..watts.len()).map(price).collect();
        Self { problem, classes, prices, patience: patience.max(1e-3) }
    }

    /// The schedule that a policy leads to, unless the budget ends first.
    pub fn run(&self, policy: Policy, meter: &mut Meter) -> Option<Schedule> {
        let problem = self.problem;
        let (floor, backlog) = (Floor::new(problem), Backlog::new(problem, &self.classes, policy));
        let mut pass = Pass { dispatcher: self, policy, floor, backlog, offers: vec![], steps: 0 };
        let mut freed = Vec::new();
        while let Some(arrivals) = pass.floor.advance(&mut freed) {
            arrivals.iter().for_each(|&task| pass.backlog.push(task));
            freed.iter().for_each(|&vm| pass.fill(vm));
            for &task in arrivals {
                pass.welcome(task);
                meter.spend(std::mem::take(&mut pass.steps)).then_some(())?;
            }
            meter.spend(std::mem::take(&mut pass.steps)).then_some(())?;
        }
        Some(pass.floor.schedule).filter(|schedule| !schedule.vms.contains(&UNASSIGNED))
    }
}

impl Pass<'_> {
    /// Lets the VM that suits a new task best look at the backlog, and then idle VMs.
    fn welcome(&mut self, task: Item) {
        let problem = self.dispatcher.problem;
        let job = &problem.jobs()[task];
        let waits = |pass: &Self| pass.floor.schedule.vms[task] == UNASSIGNED;
        if let Some(vm) = waits(self).then(|| self.cheapest(job)).flatten() {
            self.fill(vm);
        }
        for &site in &problem.sites()[job.home].reach {
            while let Some(vm) = self.floor.emptiest(site, 0, 0).filter(|_| waits(self)) {
                self.fill(vm);
            }
        }
        self.steps +=
            (4 + problem.sites()[job.home].reach.len() * problem.power().steps().len()) as Effort;
    }

    fn cheapest(&self, job: &Job) -> Option<Bin> {
        let problem = self.dispatcher.problem;
        let power = problem.power();
        let offers = problem.sites()[job.home].reach.iter().flat_map(|&site| {
            power.steps().iter().filter_map(move |&(up_to, _)| {
                let vm = self.floor.fullest(site, job.cpu, up_to)?;
                let load = self.floor.load(vm);
                let watts = power.extra(load + job.cpu) - power.extra(load);
                Some((watts * job.duration + problem.transfer(job, site)?, vm))
            })
        });
        offers.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, vm)| vm)
    }

    /// Starts tasks on a VM while that pays. An idle VM takes one in any case.
    fn fill(&mut self, vm: Bin) {
        let site = self.dispatcher.problem.site_of(vm);
        loop {
            let load = self.floor.load(vm);
            self.list_offers(site, FULL - load);
            self.steps += 8 + self.offers.len() as Effort / 2;
            let choice = self.choose(load).filter(|&(gain, _)| gain > 0.0 || load == 0);
            let Some(task) = choice.and_then(|(_, class)| self.backlog.pop(site, class)) else {
                return;
            };
            self.floor.start(task, vm);
        }
    }

    fn list_offers(&mut self, site: usize, room: Share) {
        let Dispatcher { problem, classes, prices, patience } = self.dispatcher;
        let Self { policy, backlog, offers, .. } = self;
        let (peak, lag) = (problem.power().peak(), backlog.lag());
        let (eagerness, urgency) = (policy.eagerness / FULL as f64, policy.urgency / patience);
        offers.clear();
        let mut best = 0;
        for (class, (&width, &stock)) in classes.widths.iter().zip(&backlog.stock[site]).enumerate()
        {
            if width > room {
                break;
            }
            if stock == 0 {
                continue;
            }
            let bonus = eagerness * width as f64
                + policy.fairness * (backlog.lags[class] - lag)
                + urgency * (self.floor.now - backlog.since[class]);
            let worth = prices[class] + peak * bonus;
            if offers.get(best).is_some_and(|best| worth > best.worth) {
                best = offers.len();
            }
            offers.push(Offer { class, width, worth, stock, best });
        }
    }

    /// The gain of the best way to fill up to a step, with one task and copies of a narrower one,
    /// and the class of the first.
    fn choose(&self, load: Share) -> Option<(f64, usize)> {
        let (power, offers) = (self.dispatcher.problem.power(), &self.offers);
        let mut choice = (f64::NEG_INFINITY, None);
        for &(up_to, watts) in power.steps().iter().filter(|step| step.0 > load) {
            let (room, rise) = (up_to - load, watts - power.extra(load));
            let mut fitting = offers.len();
            for (index, first) in offers.iter().enumerate().take_while(|(_, o)| o.width <= room) {
                let left = room - first.width;
                while fitting > 0 && offers[fitting - 1].width > left {
                    fitting -= 1;
                }
                let rest = fitting.min(index + 1).checked_sub(1).map_or(0.0, |last| {
                    let second = &offers[offers[last].best];
                    let stock = second.stock - usize::from(second.class == first.class);
                    let copies = if left < 2 * second.width { 1 } else { left / second.width };
                    second.worth.max(0.0) * stock.min(copies) as f64
                });
                if first.worth + rest - rise > choice.0 {
                    choice = (first.worth + rest - rise, Some(first.class));
                }
            }
        }
        Some((choice.0, choice.1?))
    }
}
