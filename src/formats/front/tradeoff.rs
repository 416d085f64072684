//! The quantity that a front limits, and the variants of an instance that a sweep solves.

use serde::Serialize;

use crate::analysis::Analysis;
use crate::engine::{Budget, Cancel, Settings};
use crate::formats::{Instance, WhatIf};
use crate::problems::Invalid;
use crate::problems::mapping::Objective;
use crate::problems::placement::FleetObjective;

/// The reference point is this multiple of the baseline's values.
const REFERENCE_FACTOR: f64 = 2.0;

/// What a front trades against the objective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Tradeoff {
    /// The number of migrations of a redistribution.
    Moves,
    /// The seconds until the last task of a mapping or a workflow ends.
    Makespan,
}

/// A variant of an instance.
#[derive(Clone, Copy)]
pub(super) enum Variant {
    /// Minimises the objective within the instance's own limit.
    Unlimited,
    /// Minimises the objective with the trade-off at most this value.
    Limited(f64),
    /// Minimises the trade-off.
    Fastest,
}

impl Tradeoff {
    /// The trade-off of `instance`, or why it has no front.
    pub(crate) fn of(instance: &Instance) -> Result<Self, Invalid> {
        match instance {
            Instance::Redistribution(_) => Ok(Self::Moves),
            Instance::Mapping(workload) | Instance::Workflow(workload) => {
                match workload.vms.iter().find(|vm| vm.power.is_none()) {
                    Some(vm) => Err(Invalid::new(
                        format!("VM `{}` has no `power`, so there is no energy to trade", vm.id),
                        "give each VM its watts when idle and when busy, such as [20, 45]",
                    )),
                    None => Ok(Self::Makespan),
                }
            }
            _ => Err(Invalid::new(
                format!("a {} has no limit on moves or makespan to sweep", instance.problem()),
                "give a redistribution, a mapping or a workflow",
            )),
        }
    }

    /// The largest limit that excludes `value`.
    pub(super) fn get_limit_below(self, value: f64) -> f64 {
        match self {
            Self::Moves => value - 1.0,
            Self::Makespan => value * (1.0 - 1e-6),
        }
    }

    /// The infimum of the values that `limit` excludes.
    pub(super) fn get_value_above(self, limit: f64) -> f64 {
        match self {
            Self::Moves => limit + 1.0,
            Self::Makespan => limit,
        }
    }

    pub(super) fn round_limit(self, limit: f64) -> f64 {
        match self {
            Self::Moves => limit.floor(),
            Self::Makespan => limit,
        }
    }
}

/// The value of the trade-off in an answer with this `analysis`.
pub(super) fn measure_tradeoff(analysis: &Analysis) -> Option<f64> {
    match analysis {
        Analysis::Fleet(fleet) => Some(fleet.plan.as_ref()?.count_moves() as f64),
        Analysis::Tasks(tasks) => Some(tasks.makespan),
        Analysis::TimedTasks(_) => None,
    }
}

impl Variant {
    /// Turns `instance`, another variant of `original`, into this one, and records the change in
    /// `what_if`.
    pub fn apply(self, original: &Instance, instance: &mut Instance, what_if: &mut WhatIf) {
        match (original, instance) {
            (Instance::Redistribution(original), Instance::Redistribution(fleet)) => {
                let is_fastest = matches!(self, Self::Fastest);
                fleet.migration = original.migration;
                fleet.objective =
                    if is_fastest { Some(FleetObjective::Migrations) } else { original.objective };
                for (rule, original) in fleet.rules.iter_mut().zip(&original.rules) {
                    rule.penalty =
                        original.penalty.map(|value| if is_fastest { 0.0 } else { value });
                }
                if let Self::Limited(limit) = self {
                    what_if.max_moves = Some(limit as usize);
                    fleet.migration.get_or_insert_default().max_moves = what_if.max_moves;
                }
            }
            (Instance::Mapping(original), Instance::Mapping(workload))
            | (Instance::Workflow(original), Instance::Workflow(workload)) => {
                workload.deadline = original.deadline;
                workload.objective = Objective::Energy;
                match self {
                    Self::Unlimited => {}
                    Self::Limited(limit) => {
                        workload.deadline = Some(limit);
                        what_if.deadline = Some(limit);
                    }
                    Self::Fastest => workload.objective = Objective::Makespan,
                }
                what_if.objective = Some(workload.objective);
            }
            _ => {}
        }
    }
}

/// The default reference point of the hypervolume. It depends on the instance alone: a one-pass
/// solver gives the baseline. `None` if that has no answer or `cancel` is raised.
pub(crate) fn compute_reference(instance: &Instance, cancel: &Cancel) -> Option<[f64; 2]> {
    let settings =
        Settings { cancel: cancel.clone(), bound: false, ..Budget::evaluations(1).into() };
    let mut relaxed = instance.clone();
    let reference = match &mut relaxed {
        Instance::Redistribution(fleet) => {
            let max_moves = fleet.migration.get_or_insert_default().max_moves.replace(0);
            let model = relaxed.model().ok()?;
            let move_count = model.dimensions().0.min(max_moves.unwrap_or(usize::MAX));
            let objective = model.solve("first-fit", &[], &settings).ok()?.objective?;
            [move_count as f64 + 1.0, REFERENCE_FACTOR * objective]
        }
        Instance::Mapping(workload) | Instance::Workflow(workload) => {
            workload.deadline = None;
            workload.objective = Objective::Makespan;
            let solver = if matches!(instance, Instance::Mapping(_)) { "min-min" } else { "heft" };
            let baseline = relaxed.model().ok()?.solve(solver, &[], &settings).ok()?;
            if let Instance::Mapping(workload) | Instance::Workflow(workload) = &mut relaxed {
                workload.objective = Objective::Energy;
            }
            let audit = relaxed.model().ok()?.audit(baseline.answer.as_ref()?, None).ok()?;
            [baseline.objective?, audit.objective?].map(|value| REFERENCE_FACTOR * value)
        }
        _ => return None,
    };
    (!cancel.is_cancelled()).then_some(reference)
}
