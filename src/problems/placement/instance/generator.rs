//! Makes up fleets that look like a public cloud's.

use rand::{RngExt, SeedableRng};

use super::fleet::{Fleet, Host, Vm};

use crate::engine::Random;
use crate::problems::{Invalid, Named, limits};

const HOSTS_PER_RACK: usize = 16;
/// One host is added for so many that the VMs were seen to fit.
const HOSTS_PER_SPARE: usize = 4;

/// Virtual CPUs and GiB.
pub(crate) type Size = [f64; 2];

/// Compute, general and memory families, with their shares in percent. Small VMs are the most
/// common.
pub(crate) const SHAPES: [(u32, Size); 12] = [
    (12, [1.0, 2.0]),
    (16, [2.0, 4.0]),
    (18, [2.0, 8.0]),
    (4, [2.0, 16.0]),
    (10, [4.0, 8.0]),
    (14, [4.0, 16.0]),
    (5, [4.0, 32.0]),
    (6, [8.0, 16.0]),
    (7, [8.0, 32.0]),
    (3, [8.0, 64.0]),
    (3, [16.0, 64.0]),
    (2, [32.0, 128.0]),
];

/// A generation of two-socket servers. Each has room for the largest shape.
pub(crate) struct Server {
    name: &'static str,
    size: Size,
    idle: f64,
    peak: f64,
    /// The share of the rise from idle to peak that comes mostly near full load.
    bend: f64,
}

/// The generations, with their shares in percent.
pub(crate) const SERVERS: [(u32, Server); 5] = [
    (15, Server { name: "gen1", size: [32.0, 128.0], idle: 78.0, peak: 300.0, bend: 0.15 }),
    (25, Server { name: "gen2", size: [56.0, 256.0], idle: 74.0, peak: 370.0, bend: 0.2 }),
    (25, Server { name: "gen3", size: [80.0, 384.0], idle: 56.0, peak: 450.0, bend: 0.3 }),
    (20, Server { name: "gen4", size: [128.0, 512.0], idle: 108.0, peak: 560.0, bend: 0.25 }),
    (15, Server { name: "gen5", size: [192.0, 768.0], idle: 130.0, peak: 720.0, bend: 0.35 }),
];

/// A fleet of so many `vms` on mixed servers in racks, the same for the same `seed`.
///
/// It is always feasible: hosts are drawn as the VMs fill them in order, and then some more.
pub fn generate(vms: usize, seed: u64) -> Result<Fleet, Invalid> {
    Invalid::unless_within(vms, limits::ITEMS, "VMs")?;
    let (mut random, mut fleet) = (Random::seed_from_u64(seed), Fleet::default());
    let mut room = [0.0; 2];
    for number in 1..=vms {
        let size = *draw(&SHAPES, &mut random);
        if size[0] > room[0] || size[1] > room[1] {
            room = add_host(&mut fleet, draw(&SERVERS, &mut random));
        }
        room = [room[0] - size[0], room[1] - size[1]];
        fleet.vms.push(Vm { id: format!("vm-{number}"), demand: named(size), ..Vm::default() });
    }
    for _ in 0..fleet.hosts.len().div_ceil(HOSTS_PER_SPARE) {
        add_host(&mut fleet, draw(&SERVERS, &mut random));
    }
    Ok(fleet)
}

/// A host of this generation, whose id is the generation's name.
pub(crate) fn create_host(server: &Server) -> Host {
    Host {
        id: server.name.to_owned(),
        capacity: named(server.size),
        power: Some(server.curve()),
        ..Host::default()
    }
}

pub(crate) fn add_host(fleet: &mut Fleet, server: &Server) -> Size {
    let index = fleet.hosts.len();
    fleet.hosts.push(Host {
        id: format!("{}-{}", server.name, index + 1),
        labels: Named::from_iter([("rack", format!("rack-{}", index / HOSTS_PER_RACK + 1))]),
        ..create_host(server)
    });
    server.size
}

impl Server {
    /// Whole watts at each tenth of full load, as a SPECpower result lists them.
    fn curve(&self) -> Vec<f64> {
        let rise = |load: f64| (1.0 - self.bend) * load + self.bend * load * load * load;
        let watts =
            |tenths: u8| self.idle + (self.peak - self.idle) * rise(f64::from(tenths) / 10.0);
        (0..=10).map(|tenths| watts(tenths).round()).collect()
    }
}

pub(crate) fn draw<'a, T>(choices: &'a [(u32, T)], random: &mut Random) -> &'a T {
    let mut ticket = random.random_range(0..choices.iter().map(|choice| choice.0).sum::<u32>());
    let mut index = 0;
    while ticket >= choices[index].0 {
        ticket -= choices[index].0;
        index += 1;
    }
    &choices[index].1
}

pub(crate) fn named<T: From<f64>>([cpu, memory]: Size) -> Named<T> {
    Named::from_iter([("cpu", cpu), ("memory", memory)])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Budget, solve};
    use crate::problems::placement::Placement;
    use crate::solvers::FirstFit;

    #[test]
    fn the_seed_decides_the_fleet() {
        assert_eq!(generate(50, 3), generate(50, 3));
        assert_ne!(generate(50, 3), generate(50, 4));
    }

    #[test]
    fn fleets_are_feasible_with_a_host_to_spare() {
        for (seed, vms) in (0..).zip([1, 2, 3, 5, 8, 13, 40, 100, 300]) {
            let mut fleet = generate(vms, seed).unwrap();
            fleet.hosts.pop();
            let problem = Placement::new(&fleet).unwrap();
            let outcome = solve(&problem, &FirstFit {}, &Budget::evaluations(1).into()).unwrap();
            assert_eq!(fleet.vms.len(), vms);
            assert!(outcome.objective().is_some(), "{vms} VMs");
        }
    }

    #[test]
    fn servers_idle_low_and_steepen_at_the_top() {
        for (_, server) in &SERVERS {
            let watts = server.curve();
            assert!((0.12..=0.26).contains(&(watts[0] / watts[10])), "{}", server.name);
            assert!(watts[10] - watts[9] > watts[1] - watts[0], "{}", server.name);
        }
    }
}
