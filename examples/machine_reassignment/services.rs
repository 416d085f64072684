//! The constraints and the move cost of services, kept up to date.
//!
//! A process without a machine is taken to go wherever its service needs it.

use wattpack::engine::{Bin, Item};

use crate::instance::Instance;

/// How many processes of each service are in each machine, location or neighbourhood.
#[derive(Clone)]
struct Counts {
    width: usize,
    counts: Vec<u16>,
}

impl Counts {
    fn new(services: usize, places: impl Iterator<Item = usize>) -> Self {
        let width = places.max().map_or(0, |last| last + 1);
        Self { width, counts: vec![0; services * width] }
    }

    fn has(&self, service: usize, place: usize) -> bool {
        self.counts[service * self.width + place] > 0
    }

    /// Adds 1 or -1, and says whether that was the service's first or last process there.
    fn add(&mut self, service: usize, place: usize, times: i64) -> bool {
        let count = &mut self.counts[service * self.width + place];
        *count = count.wrapping_add_signed(times as i16);
        *count == u16::from(times > 0)
    }
}

#[derive(Clone, Copy, Default)]
struct Standing {
    unassigned: i64,
    locations: i64,
    /// The neighbourhoods that it is missing from, counted for each service that needs it there.
    absences: i64,
    moved: usize,
}

#[derive(Clone)]
pub struct Services<'a> {
    instance: &'a Instance,
    machines: Counts,
    locations: Counts,
    neighbourhoods: Counts,
    standings: Vec<Standing>,
    /// How many services have had each number of processes moved.
    tally: Vec<usize>,
    pub most_moved: usize,
    pub breaches: i64,
}

impl<'a> Services<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        let (count, machines) = (instance.services.len(), instance.machines.iter());
        let mut services = Self {
            instance,
            machines: Counts::new(count, 0..machines.len()),
            locations: Counts::new(count, machines.clone().map(|machine| machine.location)),
            neighbourhoods: Counts::new(count, machines.map(|machine| machine.neighbourhood)),
            standings: vec![Standing::default(); count],
            tally: vec![0; instance.processes.len() + 1],
            most_moved: 0,
            breaches: 0,
        };
        services.tally[0] = count;
        instance
            .processes
            .iter()
            .for_each(|process| services.standings[process.service].unassigned += 1);
        services.breaches = (0..count).map(|service| services.breaches_of(service)).sum();
        services
    }

    fn breaches_of(&self, service: usize) -> i64 {
        let Standing { unassigned, locations, absences, .. } = self.standings[service];
        let narrowness = self.instance.services[service].spread - locations - unassigned;
        narrowness.max(0) + if unassigned == 0 { absences } else { 0 }
    }

    fn change(&mut self, service: usize, change: impl FnOnce(&mut Standing)) {
        self.breaches -= self.breaches_of(service);
        change(&mut self.standings[service]);
        self.breaches += self.breaches_of(service);
    }

    /// Puts a process on a machine, or with `times` -1 takes it off.
    pub fn add(&mut self, process: Item, machine: Bin, times: i64) {
        let instance = self.instance;
        let (service, place) = (instance.processes[process].service, &instance.machines[machine]);
        if !self.machines.add(service, machine, times) {
            self.breaches += times;
        }
        let locations = times * i64::from(self.locations.add(service, place.location, times));
        let (area, mut absences) = (place.neighbourhood, 0);
        if self.neighbourhoods.add(service, area, times) {
            absences = -times * self.dependants_in(service, area);
            for &needed in &instance.services[service].needs {
                if !self.neighbourhoods.has(needed, area) {
                    self.change(needed, |standing| standing.absences += times);
                }
            }
        }
        self.change(service, |standing| {
            standing.unassigned -= times;
            standing.locations += locations;
            standing.absences += absences;
        });
        if machine != instance.initial[process] {
            let moved = &mut self.standings[service].moved;
            self.tally[*moved] -= 1;
            *moved = moved.wrapping_add_signed(times as isize);
            self.tally[*moved] += 1;
            self.most_moved = self.most_moved.max(*moved);
            self.most_moved -= usize::from(self.tally[self.most_moved] == 0);
        }
    }

    fn dependants_in(&self, service: usize, area: usize) -> i64 {
        let dependants = self.instance.services[service].needed_by.iter();
        dependants.filter(|&&other| self.neighbourhoods.has(other, area)).count() as i64
    }

    /// A process of a service that is too narrow or absent: that of `process`, or one that it needs.
    pub fn suspect(&self, process: Item, draw: u32) -> Option<Item> {
        let (services, own) = (&self.instance.services, self.instance.processes[process].service);
        let mut involved = [own].into_iter().chain(services[own].needs.iter().copied());
        let processes =
            &services[involved.find(|&service| self.breaches_of(service) > 0)?].processes;
        processes.get(draw as usize % processes.len().max(1)).copied()
    }

    /// Whether a machine runs a process of the same service as `process`.
    #[inline]
    pub fn conflicts(&self, process: Item, machine: Bin) -> bool {
        self.machines.has(self.instance.processes[process].service, machine)
    }

    /// Whether a process without a machine can go on this one, and break nothing by that.
    pub fn admit(&self, process: Item, machine: Bin) -> bool {
        let index = self.instance.processes[process].service;
        let (service, place) = (&self.instance.services[index], &self.instance.machines[machine]);
        let Standing { unassigned, locations, absences, .. } = self.standings[index];
        let area = place.neighbourhood;
        let is_new = !self.neighbourhoods.has(index, area);
        let is_served = |&needed: &usize| {
            self.neighbourhoods.has(needed, area) || self.standings[needed].unassigned > 0
        };
        !self.conflicts(process, machine)
            && (locations + unassigned > service.spread
                || !self.locations.has(index, place.location))
            && (unassigned > 1
                || absences == 0
                || is_new && absences == self.dependants_in(index, area))
            && (!is_new || service.needs.iter().all(is_served))
    }
}
