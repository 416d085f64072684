//! Random running fleets small enough for a search over every sequence of moves.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use wattpack::engine::{Problem, Random};
use wattpack::problems::placement::{Fleet, Migration, Placement, Vm};
use wattpack::problems::redistribution::Redistribution;

use super::tiny::{assignments, tiny_fleet};

/// A running fleet of at most four hosts and six VMs. Most start sound, if they can.
pub fn tiny_running_fleet(seed: u64) -> Fleet {
    let (mut fleet, mut random) = (tiny_fleet(seed), Random::seed_from_u64(!seed));
    for host in &mut fleet.hosts {
        host.power.get_or_insert(vec![100.0, 200.0]);
    }
    let placement = Placement::new(&fleet).unwrap();
    let mut starts: Vec<_> = assignments(&placement).collect();
    let is_sound = |start: &Vec<_>| placement.evaluate(start).is_feasible();
    if random.random_bool(0.7) && starts.iter().any(is_sound) {
        starts.retain(is_sound);
    }
    let start = starts.choose(&mut random).unwrap();

    let entries = std::mem::take(&mut fleet.vms);
    for rule in &mut fleet.rules {
        let ids = placement.vm_ids();
        for vms in std::iter::once(&mut rule.vms).chain(&mut rule.others) {
            let copies = vms.iter().flat_map(|id| ids.indices(id).unwrap());
            *vms = copies.map(|vm| ids.name(vm).to_owned()).collect();
        }
    }
    let copies = entries.iter().flat_map(|vm| std::iter::repeat_n(vm, vm.count.unwrap_or(1)));
    for ((vm, id), &host) in copies.zip(placement.vm_ids().iter()).zip(start) {
        fleet.vms.push(Vm {
            id: id.to_owned(),
            count: None,
            host: random.random_bool(0.92).then(|| placement.host_ids().name(host).to_owned()),
            movable: random.random_bool(0.07).then_some(false),
            ..vm.clone()
        });
    }
    for host in &mut fleet.hosts {
        host.bandwidth = *[None, None, Some(0.01), Some(1.0)].choose(&mut random).unwrap();
        host.drain = host.count.is_none() && random.random_bool(0.08);
        host.stays_on = host.drain && seed % 2 == 1;
    }
    fleet.horizon = *[None, None, Some(3600.0)].choose(&mut random).unwrap();
    fleet.migration = Some(Migration {
        overhead: *[0.0, 20.0, 20.0, 300.0].choose(&mut random).unwrap(),
        max_moves: random.random_bool(0.3).then(|| random.random_range(0..4)),
        per_host: random.random_range(1..=2),
        ..Migration::default()
    });
    fleet
}

/// The tiny problems of the first `count` seeds, each with its seed.
pub fn tiny_redistributions(count: u64) -> impl Iterator<Item = (u64, Redistribution)> {
    (0..count).map(|seed| (seed, Redistribution::new(&tiny_running_fleet(seed)).unwrap()))
}
