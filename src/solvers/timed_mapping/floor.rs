//! The VMs as time goes by, for solvers that start tasks as they arrive or as room comes free.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use crate::energy::Share;
use crate::engine::{Bin, Item, Problem, UNASSIGNED};
use crate::problems::timed_mapping::{Schedule, TimedMapping};

pub(super) struct Floor<'a> {
    problem: &'a TimedMapping,
    pub now: f64,
    pub schedule: Schedule,
    loads: Vec<Share>,
    /// The VMs of each site by load.
    ranked: Vec<BTreeSet<(Share, Bin)>>,
    /// The tasks that run, by the bits of their end, which order as the times do.
    ends: BinaryHeap<Reverse<(u64, Item)>>,
    to_come: &'a [Item],
}

impl<'a> Floor<'a> {
    pub fn new(problem: &'a TimedMapping) -> Self {
        let (tasks, sites) = (problem.items(), problem.sites().iter());
        Self {
            problem,
            now: 0.0,
            schedule: Schedule { vms: vec![UNASSIGNED; tasks], starts: vec![0.0; tasks] },
            loads: vec![0; problem.bins()],
            ranked: sites.map(|site| site.vms.clone().map(|vm| (0, vm)).collect()).collect(),
            ends: BinaryHeap::new(),
            to_come: problem.by_arrival(),
        }
    }

    /// Goes to the next moment at which anything happens, if there is one. Returns the tasks that
    /// arrive then, and writes the VMs on which tasks end to `freed`.
    pub fn advance(&mut self, freed: &mut Vec<Bin>) -> Option<&'a [Item]> {
        let jobs = self.problem.jobs();
        let end = self.ends.peek().map(|&Reverse((bits, _))| f64::from_bits(bits));
        let arrival = self.to_come.first().map(|&task| jobs[task].arrival);
        self.now = end.into_iter().chain(arrival).reduce(f64::min)?;
        freed.clear();
        while let Some(&Reverse((bits, task))) = self.ends.peek()
            && bits == self.now.to_bits()
        {
            let vm = self.schedule.vms[task];
            self.ends.pop();
            self.set_load(vm, self.loads[vm] - jobs[task].cpu);
            freed.push(vm);
        }
        let arrived = self.to_come.iter().take_while(|&&task| jobs[task].arrival <= self.now);
        self.to_come.split_off(..arrived.count())
    }

    /// Starts a task now.
    pub fn start(&mut self, task: Item, vm: Bin) {
        let job = &self.problem.jobs()[task];
        (self.schedule.vms[task], self.schedule.starts[task]) = (vm, self.now);
        self.ends.push(Reverse(((self.now + job.duration).to_bits(), task)));
        self.set_load(vm, self.loads[vm] + job.cpu);
    }

    pub fn load(&self, vm: Bin) -> Share {
        self.loads[vm]
    }

    /// The fullest VM of a site that stays within `limit` with so much more `cpu`.
    pub fn fullest(&self, site: usize, cpu: Share, limit: Share) -> Option<Bin> {
        let below = ..=(limit.checked_sub(cpu)?, Bin::MAX);
        self.ranked[site].range(below).next_back().map(|&(_, vm)| vm)
    }

    /// The emptiest VM of a site, if it stays within `limit` with so much more `cpu`.
    pub fn emptiest(&self, site: usize, cpu: Share, limit: Share) -> Option<Bin> {
        self.ranked[site].first().filter(|&&(load, _)| load + cpu <= limit).map(|&(_, vm)| vm)
    }

    fn set_load(&mut self, vm: Bin, load: Share) {
        let ranked = &mut self.ranked[self.problem.site_of(vm)];
        ranked.remove(&(self.loads[vm], vm));
        ranked.insert((load, vm));
        self.loads[vm] = load;
    }
}
