//! Deals out hosts and VMs to the patterns of a dive.

use std::cmp::Reverse;

use super::dive::Fixed;
use crate::engine::{Bin, Item, Problem, UNASSIGNED};
use crate::math::SharedSort;
use crate::problems::placement::{MigrationModel, Placement, add};

/// The assignment that gives hosts these patterns. VMs that none has room for are [`UNASSIGNED`].
pub(super) fn deal(problem: &Placement, path: &[Fixed]) -> Vec<Bin> {
    let mut hosts: Vec<_> =
        problem.host_classes().iter().map(|cohort| cohort.hosts.iter()).collect();
    let mut deal = Deal {
        problem,
        vacancies: vec![Vec::new(); problem.bins()],
        assignment: vec![UNASSIGNED; problem.items()],
    };
    let mut order = Vec::new();
    for fixed in path {
        for &host in hosts[fixed.pattern.cohort].by_ref().take(fixed.hosts) {
            deal.vacancies[host].extend(fixed.pattern.vms());
            order.push(host);
        }
    }
    let origins = problem.migration();
    if !origins.is_neutral() {
        deal.keep_residents(origins);
        deal.clear_the_way(origins);
    }
    let mut vms: Vec<_> = problem.shapes().iter().map(|shape| shape.vms.iter()).collect();
    for host in order {
        for &shape in &deal.vacancies[host] {
            if let Some(&vm) = vms[shape].find(|&&vm| deal.assignment[vm] == UNASSIGNED) {
                deal.assignment[vm] = host;
            }
        }
    }
    deal.assignment
}

struct Deal<'a> {
    problem: &'a Placement,
    /// The shape of each VM that each host still lacks.
    vacancies: Vec<Vec<usize>>,
    assignment: Vec<Bin>,
}

impl Deal<'_> {
    /// Gives a VM to a host that lacks one like it, and says whether it did.
    fn give(&mut self, vm: Item, host: Bin) -> bool {
        let shape = self.problem.shape_of(vm);
        let vacancy = self.vacancies[host].iter().position(|&vacancy| vacancy == shape);
        if let Some(vacancy) = vacancy {
            self.vacancies[host].swap_remove(vacancy);
            self.assignment[vm] = host;
        }
        vacancy.is_some()
    }

    /// The VMs that run and have no host yet.
    fn waiting(&self, origins: &MigrationModel) -> Vec<Item> {
        let waits =
            |&vm: &Item| origins.host_of[vm] != UNASSIGNED && self.assignment[vm] == UNASSIGNED;
        (0..self.problem.items()).filter(waits).collect()
    }

    /// VMs under rules are the first to stay, since a move may break one.
    fn keep_residents(&mut self, origins: &MigrationModel) {
        let (problem, mut vms) = (self.problem, self.waiting(origins));
        vms.sort_by_composite(|&vm| {
            Reverse((problem.is_pinned(vm), problem.constraints_of(vm).len()))
        });
        for vm in vms {
            self.give(vm, origins.host_of[vm]);
        }
    }

    /// Moves the VMs that are in the way of others, one by one, to vacancies that have room already.
    /// If that clears every host, the target has no cycle of full hosts.
    fn clear_the_way(&mut self, origins: &MigrationModel) {
        let (problem, mut waiting) = (self.problem, self.waiting(origins));
        let demand = |shape: usize| &problem.shapes()[shape].demand;
        let mut room: Vec<_> =
            (0..problem.bins()).map(|host| problem.host_type(host).limit.clone()).collect();
        for (vm, &host) in origins.host_of.iter().enumerate() {
            room.get_mut(host)
                .into_iter()
                .for_each(|room| add(room, &problem.shape(vm).demand, -1));
        }
        let has_room = |room: &[i64], shapes: &[usize]| {
            let needed = |column: usize| shapes.iter().map(|&s| demand(s)[column]).sum::<i64>();
            shapes.is_empty() || room.iter().enumerate().all(|(c, &room)| needed(c) <= room)
        };
        let mut takers = vec![Vec::new(); problem.shapes().len()];
        for (host, shapes) in self.vacancies.iter().enumerate() {
            shapes.iter().for_each(|&shape| takers[shape].push(host));
        }
        waiting.sort_by_scalar(|&vm| -problem.size(vm));
        let mut before = usize::MAX;
        while waiting.len() < std::mem::replace(&mut before, waiting.len()) {
            waiting.retain(|&vm| {
                let (home, shape) = (origins.host_of[vm], problem.shape_of(vm));
                if has_room(&room[home], &self.vacancies[home]) {
                    return false;
                }
                let ready = takers[shape].iter().rposition(|&host| has_room(&room[host], &[shape]));
                let Some(ready) = ready else { return true };
                let host = takers[shape].swap_remove(ready);
                add(&mut room[host], demand(shape), -1);
                add(&mut room[home], demand(shape), 1);
                !self.give(vm, host)
            });
        }
    }
}
