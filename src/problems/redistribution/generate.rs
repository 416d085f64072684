//! Makes up running fleets that are due for consolidation.

use indexmap::IndexMap;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::engine::{Bin, Item, Random};
use crate::problems::placement::generator::{SERVERS, SHAPES, Size, add_host, draw, named};
use crate::problems::placement::{Fleet, Vm};
use crate::problems::{Invalid, Named, limits};

/// So many VMs arrived for each that still runs.
const ARRIVALS_PER_VM: usize = 2;
/// Only the smaller servers are used, so that a few dozen VMs span several clusters.
const GENERATIONS: usize = 3;
/// The most hosts in a rack, and racks in a row.
const WIDEST_CLUSTER: usize = 16;
const MAX_VMS_PER_SERVICE: usize = 4;
const MAX_SERVICES_PER_APP: usize = 3;

const EVENTS: [&str; 3] = ["cache-hits", "cache-misses", "disk-bytes"];
const JOULES: [f64; 3] = [1e-9, 6e-8, 5e-8];
/// Events a second for each virtual CPU of VMs that compute, stream memory or store, with their
/// shares in percent.
const PROFILES: [(u32, [f64; 3]); 3] =
    [(50, [2e8, 1e6, 1e5]), (30, [1e8, 8e6, 1e5]), (20, [5e7, 2e6, 1e7])];

/// A sound fleet of so many running `vms`, the same for the same `seed`.
///
/// Twice as many were placed by first fit, and half have left. Hosts stand in racks and rows. The
/// VMs of a rack form services, and the services of a row form apps.
pub fn generate(vms: usize, seed: u64) -> Result<Fleet, Invalid> {
    Invalid::unless_within(vms, limits::ITEMS, "VMs")?;
    let (mut random, mut fleet) = (Random::seed_from_u64(seed), Fleet::default());
    let mut running = first_fit(ARRIVALS_PER_VM * vms, &mut fleet, &mut random);
    running.shuffle(&mut random);
    running.truncate(vms);
    for (number, &([cpu, memory], host)) in (1..).zip(&running) {
        fleet.vms.push(Vm {
            id: format!("vm-{number}"),
            demand: named([cpu, memory]),
            activity: per_event(draw(&PROFILES, &mut random).map(|rate| rate * cpu)),
            host: Some(fleet.hosts[host].id.clone()),
            ..Vm::default()
        });
    }
    let width = (2..WIDEST_CLUSTER).find(|width| (width + 1).pow(3) > fleet.hosts.len());
    let width = width.unwrap_or(WIDEST_CLUSTER);
    for (index, host) in fleet.hosts.iter_mut().enumerate() {
        let rack = index / width;
        host.cluster = Some(format!("row-{}/rack-{}", rack / width + 1, rack + 1));
        (host.labels, host.joules_per) = (Named::default(), per_event(JOULES));
    }
    let services = bundle((0..vms).collect(), MAX_VMS_PER_SERVICE, &mut random, |&vm: &Item| {
        running[vm].1 / width
    });
    let apps = bundle(services, MAX_SERVICES_PER_APP, &mut random, |service| {
        running[service[0]].1 / width / width
    });
    for (app, services) in (1..).zip(apps) {
        for (service, members) in (1..).zip(services) {
            for vm in members {
                fleet.vms[vm].package = Some(format!("app-{app}/service-{service}"));
            }
        }
    }
    Ok(fleet)
}

/// Draws VMs, and adds a host whenever one fits nowhere. Returns the size and host of each.
fn first_fit(vms: usize, fleet: &mut Fleet, random: &mut Random) -> Vec<(Size, Bin)> {
    // Room only shrinks, so a shape never looks again at a host that refused it.
    let shapes: Vec<_> = SHAPES.iter().enumerate().map(|(shape, drawn)| (drawn.0, shape)).collect();
    let (mut first_hosts, mut rooms) = ([0; SHAPES.len()], Vec::<Size>::new());
    let place = |_| {
        let shape = *draw(&shapes, random);
        let (size, host) = (SHAPES[shape].1, &mut first_hosts[shape]);
        while rooms.get(*host).is_some_and(|room| size[0] > room[0] || size[1] > room[1]) {
            *host += 1;
        }
        if *host == rooms.len() {
            rooms.push(add_host(fleet, draw(&SERVERS[..GENERATIONS], random)));
        }
        rooms[*host] = [0, 1].map(|resource| rooms[*host][resource] - size[resource]);
        (size, *host)
    };
    (0..vms).map(place).collect()
}

/// Divides the `members` of each cluster into packages of at most `most`.
fn bundle<T>(
    members: Vec<T>,
    most: usize,
    random: &mut Random,
    cluster_of: impl Fn(&T) -> usize,
) -> Vec<Vec<T>> {
    let (mut clusters, mut packages) = (IndexMap::<_, Vec<T>>::new(), Vec::new());
    for member in members {
        clusters.entry(cluster_of(&member)).or_default().push(member);
    }
    for mut members in clusters.into_values() {
        members.shuffle(random);
        while !members.is_empty() {
            let size = random.random_range(1..=most);
            packages.push(members.split_off(members.len().saturating_sub(size)));
        }
    }
    packages
}

fn per_event(values: [f64; 3]) -> Named<f64> {
    EVENTS.into_iter().zip(values).collect()
}
