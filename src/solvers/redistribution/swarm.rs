//! The glowworms of `rrmgso`: clusters that glow, and packages that fly to them.

use super::brightness::{Reading, ratio};
use super::hierarchy::{Tier, largest_first};
use crate::engine::{Bin, Context, Effort, Item, Journal, Meter, Move, Problem, State, UNASSIGNED};
use crate::math::SharedSort;
use crate::problems::placement::PlacementState;
use crate::problems::redistribution::Redistribution;
use crate::solvers::metaheuristics::operators::glow::{Glow, roulette};

/// How many neighbours a package tries when its parts find no room in them.
const TRIES: usize = 3;

type Search<'a> = Context<'a, Redistribution>;

#[derive(Clone)]
pub(super) struct Swarm<'a> {
    pub state: PlacementState<'a>,
    problem: &'a Redistribution,
    tiers: &'a [Tier],
    glow: Glow,
    /// By level and cluster.
    readings: Vec<Vec<Reading>>,
    luciferin: Vec<Vec<f64>>,
    /// By level and package.
    radius: Vec<Vec<f64>>,
    /// The level and the cluster that packages are leaving.
    source: (usize, usize),
    journal: Journal,
}

impl<'a> Swarm<'a> {
    pub fn new(problem: &'a Redistribution, tiers: &'a [Tier], glow: Glow) -> Self {
        Self {
            state: problem.empty_state(),
            problem,
            tiers,
            glow,
            readings: vec![Vec::new(); tiers.len()],
            luciferin: vec![Vec::new(); tiers.len()],
            radius: vec![vec![glow.sight; problem.items()]; tiers.len()],
            source: (0, 0),
            journal: Journal::default(),
        }
    }

    /// The level of VMs and hosts, which is the last.
    pub fn lowest_level(&self) -> usize {
        self.tiers.len() - 1
    }

    /// Goes back to `start`, where luciferin is static energy as a multiple of the level's mean.
    pub fn restart(&mut self, start: &[Bin], meter: &mut Meter) {
        self.state.adopt(start);
        let fleet = self.survey(meter);
        for (luciferin, readings) in self.luciferin.iter_mut().zip(&self.readings) {
            let mean = fleet.static_energy / readings.len() as f64;
            *luciferin = readings.iter().map(|read| ratio(read.static_energy, mean)).collect();
        }
    }

    pub fn update_luciferin(&mut self, focus: f64, meter: &mut Meter) {
        let fleet = self.survey(meter);
        let readings = self.readings.iter().flatten();
        for (luciferin, reading) in self.luciferin.iter_mut().flatten().zip(readings) {
            *luciferin = self.glow.luciferin(*luciferin, reading.benefit(&fleet, focus));
        }
    }

    /// Reads every cluster, and returns the reading of the whole fleet.
    fn survey(&mut self, meter: &mut Meter) -> Reading {
        meter.spend((self.problem.items() + 4 * self.problem.bins()) as Effort);
        let total = self.state.problem().total_demand();
        let read = |host| Reading::of(&self.state, self.problem.origins(), host, &total);
        let hosts: Vec<_> = (0..self.problem.bins()).map(read).collect();
        for (readings, tier) in self.readings.iter_mut().zip(self.tiers) {
            let sum = |cluster: &Vec<Bin>| Reading::sum(cluster.iter().map(|&host| hosts[host]));
            *readings = tier.clusters.iter().map(sum).collect();
        }
        Reading::sum(hosts.into_iter())
    }

    /// The clusters of a level whose CPU utilisation is under `threshold`, the dimmest first.
    pub fn underused(&self, level: usize, threshold: f64) -> Vec<usize> {
        let (readings, luciferin) = (&self.readings[level], &self.luciferin[level]);
        let mut clusters: Vec<_> =
            (0..readings.len()).filter(|&at| readings[at].is_under(threshold)).collect();
        clusters.sort_by_scalar(|&index| luciferin[index]);
        clusters
    }

    /// Moves all packages off a cluster, or none if that cannot be done or does not pay.
    pub fn evacuate(&mut self, level: usize, cluster: usize, search: &mut Search) {
        let vms = self.open_source(level, cluster, search);
        self.attempt(|swarm| vms.iter().all(|&vm| swarm.depart(vm, vms.len(), search)));
    }

    /// Moves off a cluster each package for which that pays.
    pub fn thin(&mut self, level: usize, cluster: usize, search: &mut Search) {
        let vms = self.open_source(level, cluster, search);
        for &vm in vms.iter().filter(|&&vm| self.tiers[level].package(vm)[0] == vm) {
            self.attempt(|swarm| swarm.depart(vm, vms.len(), search));
        }
    }

    /// Makes a cluster the source, and returns its VMs, the largest first.
    fn open_source(&mut self, level: usize, cluster: usize, search: &mut Search) -> Vec<Item> {
        self.source = (level, cluster);
        let hosts =
            self.tiers[level].clusters[cluster].iter().take_while(|_| search.meter.spend(8));
        let mut vms: Vec<_> = hosts.flat_map(|&host| self.state.residents(host)).copied().collect();
        largest_first(self.state.problem(), &mut vms);
        vms
    }

    fn attempt(&mut self, change: impl FnOnce(&mut Self) -> bool) {
        let before = self.state.score();
        if !change(self) || self.state.score() >= before {
            self.rollback(0);
        }
        self.journal.checkpoint();
    }

    /// Takes the package of `vm` out of the source, which held so many `residents`. One that finds
    /// no neighbour inside its parent's cluster takes the parent along.
    fn depart(&mut self, vm: Item, residents: usize, search: &mut Search) -> bool {
        let (tiers, (first, source), host) = (self.tiers, self.source, self.state.assignment()[vm]);
        if tiers[first].cluster_of[host] != source {
            return true;
        }
        let share = tiers[first].package(vm).len() as f64 / residents as f64;
        let is_larger = |&at: &usize| tiers[at].package(vm).len() > tiers[at + 1].package(vm).len();
        let mut levels = std::iter::once(first).chain((0..first).rev().filter(is_larger));
        levels.any(|level| {
            let (tier, mark) = (&tiers[level], self.journal.inverse_moves().len());
            let (package, home) = (tier.package_of[vm], tier.cluster_of[host]);
            let (vms, radius) = (&tier.packages[package], self.radius[level][package]);
            vms.iter().for_each(|&vm| self.shift(vm, UNASSIGNED));
            let reach = radius as usize;
            let nearby = home.saturating_sub(reach)..tier.clusters.len().min(home + reach + 1);
            let own = share.min(1.0) * self.luciferin[level][home];
            let neighbours = self.neighbours(level, vms[0], own, nearby, &mut search.meter);
            self.radius[level][package] = self.glow.radius(radius, neighbours.len());
            search.meter.spend(8 * vms.len() as Effort) && self.land(level, vms, neighbours, search)
                || self.rollback(mark)
        })
    }

    /// The `clusters` that outshine a package and have room for its largest VM, with their leads.
    fn neighbours(
        &self,
        level: usize,
        largest: Item,
        luciferin: f64,
        clusters: impl Iterator<Item = usize>,
        meter: &mut Meter,
    ) -> Vec<(usize, f64)> {
        let (cluster_of, mut looks) = (&self.tiers[self.source.0].cluster_of, 0);
        let mut takes = |&host: &Bin| {
            looks += 1;
            self.state.is_on(host)
                && cluster_of[host] != self.source.1
                && self.state.fits(largest, host)
        };
        let neighbours = clusters
            .map(|cluster| (cluster, self.luciferin[level][cluster] - luciferin))
            .filter(|&(at, lead)| {
                lead > 0.0 && self.tiers[level].clusters[at].iter().any(&mut takes)
            })
            .collect();
        meter.spend(4 + looks / 2);
        neighbours
    }

    /// Puts a package in a neighbour chosen by roulette, and its parts in that one's, and so on.
    fn land(
        &mut self,
        level: usize,
        vms: &[Item],
        mut neighbours: Vec<(usize, f64)>,
        search: &mut Search,
    ) -> bool {
        let (tiers, mark) = (self.tiers, self.journal.inverse_moves().len());
        (0..TRIES).any(|_| {
            let chosen = roulette(neighbours.iter().copied(), &mut search.random);
            let Some(cluster) = chosen.filter(|_| search.meter.spend(4)) else { return false };
            neighbours.retain(|neighbour| neighbour.0 != cluster);
            let hosts = &tiers[level].clusters[cluster];
            let Some(below) = tiers.get(level + 1) else {
                self.shift(vms[0], hosts[0]);
                return true;
            };
            let mut inside: Vec<_> = hosts.iter().map(|&host| below.cluster_of[host]).collect();
            inside.sort_unstable();
            inside.dedup();
            vms.iter().all(|&vm| {
                self.state.assignment()[vm] != UNASSIGNED || {
                    let mut part = below.package(vm).to_vec();
                    part.retain(|&vm| self.state.assignment()[vm] == UNASSIGNED);
                    let inside = inside.iter().copied();
                    let neighbours = self.neighbours(level + 1, vm, 0.0, inside, &mut search.meter);
                    self.land(level + 1, &part, neighbours, search)
                }
            }) || self.rollback(mark)
        })
    }

    fn shift(&mut self, item: Item, to: Bin) {
        self.journal.apply(&mut self.state, Move { item, to });
    }

    /// Undoes the moves after the first `count`. Returns false, to stand for the failure.
    fn rollback(&mut self, count: usize) -> bool {
        self.journal.rollback_to(count, &mut self.state);
        false
    }
}
