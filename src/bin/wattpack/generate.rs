use std::path::PathBuf;
use std::process::ExitCode;

use wattpack::formats::Instance;
use wattpack::problems::mapping::{self, Consistency, Heterogeneity, Objective, Recipe};
use wattpack::problems::{placement, planted, redistribution, timed_mapping, workflow};
use wattpack::simulation::replay;

use super::failure::{Exit, Failure};
use super::input::Goal;
use super::output::{OutputFile, print, print_json};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    problem: Problem,
    /// The seed; the same one gives the same instance
    #[arg(long, value_name = "N", default_value_t = 1, global = true)]
    seed: u64,
    /// Write the instance to this file, and not to standard output
    #[arg(short, long, value_name = "FILE", global = true)]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
struct FleetArguments {
    /// The number of VMs
    #[arg(long, value_name = "N")]
    vms: usize,
    /// Mix every rule and feature at random, around a solution that keeps them all
    #[arg(long)]
    planted: bool,
    /// The share of the scarcest resource that is allocated [default: 0.3 to 0.9, by the seed]
    #[arg(long, value_name = "SHARE", requires = "planted")]
    fill: Option<f64>,
}

#[derive(clap::Subcommand)]
enum Problem {
    /// Cloud VMs and mixed servers in racks
    Placement(FleetArguments),
    /// A running fleet with packages and clusters, half emptied by departures
    Redistribution(FleetArguments),
    /// Tasks that depend on each other, and VMs of several types
    Workflow {
        /// The number of tasks
        #[arg(long, value_name = "N")]
        tasks: usize,
        /// The number of VMs
        #[arg(long, value_name = "N", default_value_t = workflow::Recipe::default().vms)]
        vms: usize,
        /// The number of VM types [default: 4, or one a VM if fewer]
        #[arg(long, value_name = "N")]
        vm_types: Option<usize>,
        /// How the tasks depend on each other
        #[arg(long, default_value = "layered", ignore_case = true)]
        shape: workflow::Shape,
        /// The mean time of an edge at 1 Gbit/s, over that of a task at speed 1
        #[arg(long, value_name = "RATIO", default_value_t = workflow::Recipe::default().data_intensity)]
        data_intensity: f64,
        #[command(flatten)]
        goal: Goal,
    },
    /// Tasks that arrive over time at three linked clusters
    TimedMapping {
        /// The number of tasks at the first cluster
        #[arg(long, value_name = "N")]
        tasks: usize,
        /// The number of VMs in the first cluster
        #[arg(long, value_name = "N", default_value_t = timed_mapping::Recipe::new(0).vms)]
        vms: usize,
        /// The number of tasks at each of the other two [default: as at the first]
        #[arg(long, value_name = "N")]
        other_tasks: Option<usize>,
        /// The number of VMs in each of the other two
        #[arg(long, value_name = "N", default_value_t = timed_mapping::Recipe::new(0).other_vms)]
        other_vms: usize,
        /// The last second at which a task may arrive
        #[arg(long, value_name = "SECONDS", default_value_t = timed_mapping::Recipe::new(0).window)]
        window: u32,
        /// How power rises with load
        #[arg(long, default_value = "steep", ignore_case = true)]
        steps: timed_mapping::Steps,
    },
    /// The CPU use of VMs every five minutes, as CSV for `replay`
    Traces {
        /// The number of VMs
        #[arg(long, value_name = "N", default_value_t = 100)]
        vms: usize,
        /// The number of samples of each
        #[arg(long, value_name = "N", default_value_t = 288)]
        samples: usize,
    },
    /// Independent tasks with a time on each VM
    Mapping {
        /// The number of tasks
        #[arg(long, value_name = "N")]
        tasks: usize,
        /// The number of VMs
        #[arg(long, value_name = "N")]
        vms: usize,
        /// Whether a VM that is faster on one task is faster on all
        #[arg(long, value_name = "KIND", default_value = "inconsistent", ignore_case = true)]
        consistency: Consistency,
        /// How much the tasks differ
        #[arg(long, value_name = "LEVEL", default_value = "high", ignore_case = true)]
        task_heterogeneity: Heterogeneity,
        /// How much the VMs differ
        #[arg(long, value_name = "LEVEL", default_value = "high", ignore_case = true)]
        vm_heterogeneity: Heterogeneity,
        /// What to minimise
        #[arg(long, default_value = "makespan", ignore_case = true)]
        objective: Objective,
    },
}

pub fn run(&Arguments { ref problem, seed, ref output }: &Arguments) -> Exit {
    let file = output.as_ref().map(|path| OutputFile::new(path, &[])).transpose()?;
    let instance = match *problem {
        Problem::Traces { vms, samples } => {
            let traces = replay::generate(vms, samples, seed).map_err(Failure::Request)?;
            match file {
                Some(file) => file.write(|out| traces.write_csv(out))?,
                None => print(|out| traces.write_csv(out))?,
            }
            return Ok(ExitCode::SUCCESS);
        }
        Problem::Placement(FleetArguments { vms, planted: false, .. }) => {
            placement::generate(vms, seed).map(Instance::Placement)
        }
        Problem::Redistribution(FleetArguments { vms, planted: false, .. }) => {
            redistribution::generate(vms, seed).map(Instance::Redistribution)
        }
        Problem::Placement(FleetArguments { vms: vm_count, fill, .. }) => {
            let planted = planted::generate_placement(planted::Recipe { vm_count, fill }, seed);
            planted.map(|planted| Instance::Placement(planted.fleet))
        }
        Problem::Redistribution(FleetArguments { vms: vm_count, fill, .. }) => {
            let planted =
                planted::generate_redistribution(planted::Recipe { vm_count, fill }, seed);
            planted.map(|planted| Instance::Redistribution(planted.fleet))
        }
        Problem::Workflow { tasks, vms, vm_types, shape, data_intensity, ref goal } => {
            let recipe = workflow::Recipe { tasks, vms, vm_types, shape, data_intensity };
            let instance = workflow::generate(&recipe, seed).map(Instance::Workflow);
            instance.and_then(|instance| goal.adjustments().apply(instance))
        }
        Problem::TimedMapping { tasks, vms, other_tasks, other_vms, window, steps } => {
            let other_tasks = other_tasks.unwrap_or(tasks);
            let recipe =
                timed_mapping::Recipe { tasks, vms, other_tasks, other_vms, window, steps };
            timed_mapping::generate(&recipe, seed).map(Instance::TimedMapping)
        }
        Problem::Mapping {
            tasks,
            vms,
            consistency,
            task_heterogeneity,
            vm_heterogeneity,
            objective,
        } => {
            let recipe =
                Recipe { tasks, vms, consistency, task_heterogeneity, vm_heterogeneity, objective };
            mapping::generate(&recipe, seed).map(Instance::Mapping)
        }
    };
    let instance = instance.map_err(Failure::Request)?;
    file.map_or_else(|| print_json(&instance), |file| file.write_json(&instance))?;
    Ok(ExitCode::SUCCESS)
}
