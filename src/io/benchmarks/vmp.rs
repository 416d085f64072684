//! VM placement benchmarks: a name, three lines of host types, then the VMs, one a line.

use super::fields::{Fields, numbered};
use crate::io::{ReadError, Source};
use crate::problems::placement::{Fleet, Host, Vm};
use crate::problems::{Named, limits};

pub(crate) fn read(source: &Source) -> Result<Fleet, ReadError> {
    let mut file = Fields::new(source);
    file.line("the name")?;
    let types = host_types(&mut file)?;
    let mut line = file.line("the number of VMs")?;
    let count = line.count("the number of VMs", limits::ITEMS)?;
    line.end("give the name, host counts, CPU, RAM and number of VMs on a line each")?;
    let vms = (0..count).map(|index| {
        let mut line = file.line("a VM")?;
        let demand = sizes(line.quantity("a VM's CPU")?, line.quantity("a VM's RAM")?);
        if !line.is_empty() {
            line.quantity("a VM's third number")?;
        }
        line.end("give three numbers for each VM, on a line of its own")?;
        Ok(Vm { id: index.to_string(), demand, ..Vm::default() })
    });
    let vms = vms.collect::<Result<_, ReadError>>()?;
    file.end("correct the number of VMs")?;
    let hosts = numbered(types).map(|(id, capacity)| Host { id, capacity, ..Host::default() });
    Ok(Fleet { hosts: hosts.collect(), vms, ..Fleet::default() })
}

/// The capacity and the number of each type of host.
fn host_types(file: &mut Fields) -> Result<Vec<(Named<f64>, usize)>, ReadError> {
    let mut counts = file.line("the host counts")?;
    let (mut cpu, mut ram) = (file.line("the CPU capacities")?, file.line("the RAM capacities")?);
    let (mut types, mut total) = (Vec::new(), 0);
    while !counts.is_empty() {
        let count = counts.count("a number of hosts", limits::BINS - total)?;
        total += count;
        types
            .push((sizes(cpu.quantity("a CPU capacity")?, ram.quantity("a RAM capacity")?), count));
    }
    [cpu, ram]
        .into_iter()
        .try_for_each(|line| line.end("give one capacity for each host count"))?;
    Ok(types)
}

fn sizes<T: From<f64>>(cpu: f64, memory: f64) -> Named<T> {
    Named::from_iter([("cpu", cpu), ("memory", memory)])
}
