//! The command line: the only code that prints, exits or handles signals.
//!
//! The Python package compiles it as a module, so its files import each other through `super`.

mod apply;
mod bench;
mod capacity;
mod check;
mod completions;
mod dataset;
mod export;
mod failure;
mod fleet_options;
mod front;
mod generate;
mod import;
mod input;
mod load_options;
mod maintain;
mod output;
mod page;
mod progress;
mod queue;
mod replay;
mod schema;
mod search_options;
mod signal;
mod solve;
pub mod solvers;
mod time_reserve;
mod values;
mod views;

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;

/// Decides where cloud workloads run for the least energy, with a proved bound on every answer.
#[derive(Parser)]
#[command(
    name = "wattpack",
    version,
    after_help = "Exit status: 0 for a feasible answer, 1 for none, 2 for bad usage or input."
)]
enum Command {
    /// Solve an instance
    Solve(solve::Arguments),
    /// Check a solution against its instance
    Check(check::Arguments),
    /// Trade energy against moves or makespan, as a Pareto front of checked solutions
    Front(front::Arguments),
    /// Write the fleet after a solution as a new instance
    Apply(apply::Arguments),
    /// Plan a rolling maintenance that empties every host in turn
    Maintain(maintain::Arguments),
    /// Make an instance from an RVTools export, a Proxmox or Kubernetes cluster, or your own tables
    Import(import::Arguments),
    /// Count how many more VMs fit, or find the hosts to add or retire
    Capacity(capacity::Arguments),
    /// Compare solvers on a suite of instances
    Bench(bench::Arguments),
    /// List the public benchmark sets, or prepare them for `bench --data`
    Dataset(dataset::Arguments),
    /// Replay CPU traces while a policy consolidates the VMs
    Replay(replay::Arguments),
    /// Work out the queue length, throughput and power of a queueing model
    Queue(queue::Arguments),
    /// List the solvers and their parameters
    Solvers(solvers::Arguments),
    /// Make up an instance
    Generate(generate::Arguments),
    /// Print the JSON Schema of instance, solution or queueing model files
    Schema(schema::Arguments),
    /// Print a script that completes commands and options in a shell
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    run_command(std::env::args_os().collect())
}

/// `arguments` begin with the name of the program.
pub fn run_command(arguments: Vec<OsString>) -> ExitCode {
    let started = Instant::now();
    let result = match Command::parse_from(arguments) {
        Command::Solve(arguments) => solve::run(&arguments, started),
        Command::Check(arguments) => check::run(&arguments),
        Command::Front(arguments) => front::run(&arguments, started),
        Command::Apply(arguments) => apply::run(&arguments),
        Command::Maintain(arguments) => maintain::run(&arguments, started),
        Command::Import(arguments) => import::run(arguments),
        Command::Capacity(arguments) => capacity::run(arguments, started),
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Dataset(arguments) => dataset::run(&arguments),
        Command::Replay(arguments) => replay::run(&arguments),
        Command::Queue(arguments) => queue::run(&arguments),
        Command::Solvers(arguments) => solvers::run(&arguments),
        Command::Generate(arguments) => generate::run(&arguments),
        Command::Schema(arguments) => schema::run(&arguments),
        Command::Completions(arguments) => completions::run(&arguments),
    };
    result.unwrap_or_else(|failure| failure.report())
}
