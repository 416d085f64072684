//! Prints the median time to describe, validate and solve a fleet of 100 VMs by first-fit decreasing.
//!
//! `cargo run --release --example latency`

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use wattpack::problems::placement::{Fleet, Host, Vm};
use wattpack::{Budget, Placement, Settings, solve};

const RUNS: usize = 2_001;

/// Each VM has its own entry and id. There are 20 sizes of them, and 30 hosts of three types.
fn fleet() -> Fleet {
    let host = |id, cpu, power: [f64; 3]| {
        Host::new(id, [("cpu", cpu), ("memory", 4.0 * cpu)]).power(power).count(10)
    };
    let vm = |i: usize| {
        let (cpu, memory) = ([1.0, 2.0, 4.0, 8.0][i % 4], [2.0, 4.0, 8.0, 16.0, 32.0][i % 5]);
        Vm::new(format!("vm{i}"), [("cpu", cpu), ("memory", memory)])
    };
    Fleet { vms: (0..100).map(vm).collect(), ..Fleet::default() }
        .host(host("large", 64.0, [140.0, 300.0, 420.0]))
        .host(host("medium", 32.0, [90.0, 190.0, 260.0]))
        .host(host("small", 16.0, [60.0, 110.0, 150.0]))
}

fn report<T>(
    what: &str,
    work: impl Fn() -> Result<T, Box<dyn Error>>,
) -> Result<(), Box<dyn Error>> {
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let started = Instant::now();
        black_box(work()?);
        times.push(started.elapsed());
    }
    times.sort();
    println!("{:>8.1} µs  {what}", times[RUNS / 2].as_secs_f64() * 1e6);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let solved = |settings: Settings| {
        let outcome = solve(&Placement::new(&fleet())?, "first-fit-decreasing", settings)?;
        Ok(outcome.objective().ok_or("no feasible answer")?)
    };
    report("describe", || Ok(fleet()))?;
    report("describe and validate", || Ok(Placement::new(&fleet())?))?;
    report("describe, validate and solve", || {
        solved(Settings { bound: false, ..Settings::default() })
    })?;
    report("describe, validate, bound and solve", || solved(Budget::default().into()))
}
