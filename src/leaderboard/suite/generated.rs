//! Sets of instances that are made up and not read.

use serde::Deserialize;

use super::tight_mapping::generate_tight_mapping;
use crate::formats::Instance;
use crate::problems::mapping::{self, Consistency, Heterogeneity, Objective, Recipe};
use crate::problems::{Invalid, placement, planted, redistribution, timed_mapping, workflow};

/// The `generate` key of a set.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object in { }")]
pub(super) struct Generator {
    problem: Problem,
    sizes: Vec<usize>,
    seeds: Option<Vec<u64>>,
    planted: Option<bool>,
    fill: Option<f64>,
    vms: Option<usize>,
    consistency: Option<Consistency>,
    task_heterogeneity: Option<Heterogeneity>,
    vm_heterogeneity: Option<Heterogeneity>,
    objective: Option<Objective>,
    vm_types: Option<usize>,
    shape: Option<workflow::Shape>,
    data_intensity: Option<f64>,
    other_tasks: Option<usize>,
    other_vms: Option<usize>,
    window: Option<u32>,
    steps: Option<timed_mapping::Steps>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Problem {
    Placement,
    Redistribution,
    Mapping,
    Workflow,
    TimedMapping,
}

impl Generator {
    /// The number of instances.
    pub fn count(&self) -> usize {
        self.sizes.len().saturating_mul(self.seeds.as_ref().map_or(1, Vec::len))
    }

    /// The size and the seed of each instance.
    pub fn draws(&self) -> impl Iterator<Item = (usize, u64)> {
        let seeds = self.seeds.as_deref().unwrap_or(&[1]);
        self.sizes.iter().flat_map(move |&size| seeds.iter().map(move |&seed| (size, seed)))
    }

    pub fn instance(&self, size: usize, seed: u64) -> Result<Instance, Invalid> {
        self.refuse_foreign_keys()?;
        let is_planted = self.is_planted();
        let planted_recipe = planted::Recipe { vm_count: size, fill: self.fill };
        match self.problem {
            Problem::Placement if is_planted => planted::generate_placement(planted_recipe, seed)
                .map(|planted| Instance::Placement(planted.fleet)),
            Problem::Redistribution if is_planted => {
                planted::generate_redistribution(planted_recipe, seed)
                    .map(|planted| Instance::Redistribution(planted.fleet))
            }
            Problem::Mapping if is_planted => {
                generate_tight_mapping(size, self.recipe(size)?.vms, seed).map(Instance::Mapping)
            }
            Problem::Mapping => mapping::generate(&self.recipe(size)?, seed).map(Instance::Mapping),
            Problem::Workflow => {
                workflow::generate(&self.graph(size), seed).map(Instance::Workflow)
            }
            Problem::TimedMapping => {
                timed_mapping::generate(&self.clusters(size), seed).map(Instance::TimedMapping)
            }
            Problem::Placement => placement::generate(size, seed).map(Instance::Placement),
            Problem::Redistribution => {
                redistribution::generate(size, seed).map(Instance::Redistribution)
            }
        }
    }

    fn is_planted(&self) -> bool {
        self.planted == Some(true)
    }

    fn refuse_foreign_keys(&self) -> Result<(), Invalid> {
        use Problem::{Mapping, Placement, Redistribution, TimedMapping, Workflow};
        let planted_fleets: &[_] =
            if self.is_planted() { &[Placement, Redistribution] } else { &[] };
        let random_mappings: &[_] = if self.is_planted() { &[] } else { &[Mapping] };
        let keys: &[(&str, bool, &[Problem])] = &[
            ("planted", self.planted.is_some(), &[Placement, Redistribution, Mapping]),
            ("fill", self.fill.is_some(), planted_fleets),
            ("vms", self.vms.is_some(), &[Mapping, Workflow, TimedMapping]),
            ("consistency", self.consistency.is_some(), random_mappings),
            ("task_heterogeneity", self.task_heterogeneity.is_some(), random_mappings),
            ("vm_heterogeneity", self.vm_heterogeneity.is_some(), random_mappings),
            ("objective", self.objective.is_some(), random_mappings),
            ("vm_types", self.vm_types.is_some(), &[Workflow]),
            ("shape", self.shape.is_some(), &[Workflow]),
            ("data_intensity", self.data_intensity.is_some(), &[Workflow]),
            ("other_tasks", self.other_tasks.is_some(), &[TimedMapping]),
            ("other_vms", self.other_vms.is_some(), &[TimedMapping]),
            ("window", self.window.is_some(), &[TimedMapping]),
            ("steps", self.steps.is_some(), &[TimedMapping]),
        ];
        match keys.iter().find(|(_, is_given, owners)| *is_given && !owners.contains(&self.problem))
        {
            Some((key, ..)) => Err(Invalid::new(
                format!("the generator of this problem takes no `{key}`"),
                "remove it; `sizes` counts the VMs of a fleet, and a set may have an `objective`",
            )),
            None => Ok(()),
        }
    }

    fn graph(&self, tasks: usize) -> workflow::Recipe {
        let usual = workflow::Recipe::default();
        workflow::Recipe {
            tasks,
            vms: self.vms.unwrap_or(usual.vms),
            vm_types: self.vm_types,
            shape: self.shape.unwrap_or(usual.shape),
            data_intensity: self.data_intensity.unwrap_or(usual.data_intensity),
        }
    }

    fn clusters(&self, tasks: usize) -> timed_mapping::Recipe {
        let usual = timed_mapping::Recipe::new(tasks);
        timed_mapping::Recipe {
            tasks,
            vms: self.vms.unwrap_or(usual.vms),
            other_tasks: self.other_tasks.unwrap_or(usual.other_tasks),
            other_vms: self.other_vms.unwrap_or(usual.other_vms),
            window: self.window.unwrap_or(usual.window),
            steps: self.steps.unwrap_or(usual.steps),
        }
    }

    fn recipe(&self, tasks: usize) -> Result<Recipe, Invalid> {
        let missing = || Invalid::new("a mapping needs its number of VMs", "add `vms = 16`, say");
        Ok(Recipe {
            tasks,
            vms: self.vms.ok_or_else(missing)?,
            consistency: self.consistency.unwrap_or_default(),
            task_heterogeneity: self.task_heterogeneity.unwrap_or_default(),
            vm_heterogeneity: self.vm_heterogeneity.unwrap_or_default(),
            objective: self.objective.unwrap_or_default(),
        })
    }
}
