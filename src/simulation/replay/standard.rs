//! The experiment of Beloglazov and Buyya (2012), which most papers on consolidation repeat.

use super::Datacentre;
use crate::problems::Invalid;
use crate::problems::placement::{Fleet, Host, Quantity, Vm};

/// The MIPS and watts of an HP ProLiant ML110 G4 and G5, as SPECpower measured them.
const SERVERS: [(f64, [f64; 11]); 2] = [
    (3720.0, [86.0, 89.4, 92.6, 96.0, 99.5, 102.0, 106.0, 108.0, 112.0, 114.0, 117.0]),
    (5320.0, [93.7, 97.0, 101.0, 105.0, 110.0, 116.0, 121.0, 125.0, 129.0, 133.0, 135.0]),
];
/// The MIPS and MB of each quarter of the VMs.
const SIZES: [(f64, f64); 4] =
    [(2500.0, 870.0), (2000.0, 1740.0), (1000.0, 1740.0), (500.0, 613.0)];
const HOST_GIB: f64 = 4.0;
/// The Gbit/s at which a MB takes 0.016 s.
const BANDWIDTH: f64 = 0.524288;
const HOSTS: usize = 800;

impl Datacentre {
    /// The standard experiment for so many VMs: 800 hosts, or one for every two VMs if that is
    /// more. The VMs start by first fit at their full sizes. After that nothing limits a host.
    pub fn standard(vms: usize) -> Result<Self, Invalid> {
        let mut datacentre = Self::unplaced(&fleet(vms))?;
        let mut room: Vec<_> = datacentre.hosts.iter().map(|host| (host.cpu, HOST_GIB)).collect();
        // Hosts that were too full for a VM are too full for the next of its size.
        for alike in datacentre.vms.chunk_by(|a, b| a.cpu == b.cpu) {
            let mut host = 0;
            for vm in alike {
                while room[host].0 < vm.cpu || room[host].1 < vm.memory {
                    host += 1;
                }
                room[host] = (room[host].0 - vm.cpu, room[host].1 - vm.memory);
                datacentre.start.push(host);
            }
        }
        Ok(datacentre)
    }
}

fn fleet(vms: usize) -> Fleet {
    let amounts = |cpu: f64, memory: f64| [("cpu".to_owned(), cpu), ("memory".to_owned(), memory)];
    let unlimited = 2.0 * vms as f64 + 1.0;
    let host = |index: usize| {
        let (mips, watts) = SERVERS[index % SERVERS.len()];
        Host {
            id: format!("host-{}", index + 1),
            capacity: amounts(mips, HOST_GIB).into_iter().collect(),
            limit: amounts(unlimited, unlimited).into_iter().collect(),
            power: Some(watts.to_vec()),
            bandwidth: Some(BANDWIDTH),
            ..Host::default()
        }
    };
    let vm = |index: usize| {
        let (mips, mb) = SIZES[index / vms.div_ceil(SIZES.len())];
        let demand =
            amounts(mips, mb / 1024.0).map(|(name, amount)| (name, Quantity::from(amount)));
        Vm {
            id: format!("vm-{}", index + 1),
            demand: demand.into_iter().collect(),
            ..Vm::default()
        }
    };
    let hosts = (0..HOSTS.max(vms.div_ceil(2))).map(host).collect();
    Fleet { hosts, vms: (0..vms).map(vm).collect(), ..Fleet::default() }
}
