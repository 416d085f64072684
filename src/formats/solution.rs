use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::WhatIf;
use crate::engine::{Bin, Status, Stop, UNASSIGNED};
use crate::io::json::parse;
use crate::io::{ReadError, Source};
use crate::messages::get_caveat;
use crate::problems::placement::About;
use crate::problems::{Ids, Invalid, Named, is_default};

/// The result of a run, with all that is needed to repeat it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Solution {
    /// The version of this layout.
    pub format: u64,
    /// The problem that was solved.
    pub problem: &'static str,
    /// What is known about the answer.
    pub status: Status,
    /// The objective of the answer, if there is one.
    pub objective: Option<f64>,
    /// The unit of the objective and the bound.
    pub unit: &'static str,
    /// No feasible answer has a lower objective.
    pub bound: Option<f64>,
    /// The solver's name.
    pub solver: String,
    /// The parameters that the solver was given.
    #[serde(skip_serializing_if = "Named::is_empty", default)]
    pub parameters: Named<String>,
    /// The seed.
    pub seed: u64,
    /// The number of threads.
    pub threads: usize,
    /// The work done, in full scores.
    pub evaluations: u64,
    /// The scores that the search computed from scratch.
    pub full_evaluations: u64,
    /// The deltas that the search charged. An applied move or a scan counts as those that it costs.
    pub incremental_evaluations: u64,
    /// Whether `ilp` did not improve on its start, so that the answer is a heuristic's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub returned_start: bool,
    /// The time taken.
    pub seconds: f64,
    /// Why the run ended.
    pub stop: Stop,
    /// The version of wattpack.
    pub version: &'static str,
    /// What the answer rests on.
    #[serde(flatten)]
    pub premises: Premises,
    /// Figures that explain the objective.
    pub breakdown: Breakdown,
    /// Why no answer is feasible, where that is proved.
    pub reasons: Vec<String>,
    /// What the best attempt breaks, where no feasible answer was found.
    pub violations: Vec<String>,
    /// The answer.
    #[serde(flatten)]
    pub answer: Option<Answer>,
}

/// What a result rests on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Premises {
    /// The changes to the instance that were asked for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub what_if: WhatIf,
    /// What the instance says of its data. If that is `estimated`, so is every figure of power,
    /// energy, money and CO2 here.
    #[serde(default, skip_serializing_if = "is_default")]
    pub about: Option<About>,
}

/// An answer in the user's ids. Each problem fills the keys that it needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    /// Where each VM or task goes.
    pub assignment: Named<String>,
    /// Empty hosts that are kept on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spare: Option<Vec<String>>,
    /// For each host that may fail, the host on which each of its VMs restarts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failover: Option<Named<Named<String>>>,
    /// For each value of the label in `survive_domain_loss`, the host on which each of its VMs
    /// restarts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub domain_failover: Option<Named<Named<String>>>,
    /// The migrations of a redistribution. Those of a wave run at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waves: Option<Vec<Vec<Transfer>>>,
    /// When each task runs, where the problem is timed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Vec<Run>>,
}

/// One task's time on its VM, in the user's ids.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    /// The task.
    pub task: String,
    /// Its VM.
    pub vm: String,
    /// The second at which it starts.
    pub start: f64,
    /// The second at which it ends.
    pub end: f64,
    /// The share of its VM's full speed at which it runs, if that is lowered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frequency: Option<f64>,
}

/// One migration, in the user's ids.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Transfer {
    /// The VM that moves.
    pub vm: String,
    /// The host that it leaves.
    pub from: String,
    /// The host that it goes to.
    pub to: String,
}

/// What explains an objective.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Breakdown {
    /// The figures by name.
    pub figures: Named<f64>,
    /// The same for a person: labels and their text.
    #[serde(skip)]
    pub rows: Vec<(&'static str, String)>,
}

/// What checking a solution found.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Audit {
    /// Whether the answer breaks nothing and any objective claimed for it is right.
    pub valid: bool,
    /// The objective worked out from the instance, if the answer is complete.
    pub objective: Option<f64>,
    /// The unit of the objective.
    pub unit: &'static str,
    /// What the verdict rests on.
    #[serde(flatten)]
    pub premises: Premises,
    /// Figures that explain the objective.
    pub breakdown: Breakdown,
    /// A sentence for each fault.
    pub violations: Vec<String>,
}

/// The share of `objective` that `bound` leaves open to gain.
pub fn gap(objective: f64, bound: f64) -> f64 {
    if objective > bound { (objective - bound) / objective.abs() } else { 0.0 }
}

impl Premises {
    /// What follows each figure of power, energy, money or CO2: nothing, unless it is an estimate.
    pub fn caveat(&self) -> &'static str {
        get_caveat(self.is_estimated())
    }

    /// Whether the power curves or the loads are estimates.
    pub(crate) fn is_estimated(&self) -> bool {
        self.about.as_ref().is_some_and(|about| about.estimated)
    }
}

impl Answer {
    /// The answer in a solution file.
    pub fn read(solution: &Source) -> Result<Self, ReadError> {
        parse(solution)
    }

    /// The answer that puts each of the `items` in one of the `bins`, or leaves it out.
    pub fn new(items: &Ids, bins: &Ids, assignment: &[Bin]) -> Self {
        let placed = items.iter().zip(assignment).filter(|(_, bin)| **bin != UNASSIGNED);
        let assignment = placed.map(|(item, &bin)| (item, bins.name(bin))).collect();
        Self { assignment, ..Self::default() }
    }

    /// The bin of each item, or [`UNASSIGNED`] for one that is left out.
    pub fn indices(&self, items: &Ids, bins: &Ids) -> Result<Vec<Bin>, Invalid> {
        let mut assignment = vec![UNASSIGNED; items.len()];
        for (item, bin) in self.assignment.iter() {
            let here = |invalid: Invalid| invalid.at(item).at("assignment");
            assignment[items.index(item).map_err(here)?] = bins.index(bin).map_err(here)?;
        }
        Ok(assignment)
    }

    /// The entry of the schedule for each task, with its place there. One that `assignment`
    /// leaves out needs none.
    pub fn runs(
        &self,
        tasks: &Ids,
        vms: &Ids,
        assignment: &[Bin],
    ) -> Result<Vec<Option<(usize, &Run)>>, Invalid> {
        let mut runs = vec![None; tasks.len()];
        for (index, run) in self.schedule.iter().flatten().enumerate() {
            let here = |key| move |fault: Invalid| fault.at(key).at_entry("schedule", index);
            let task = tasks.index(&run.task).map_err(here("task"))?;
            if vms.index(&run.vm).map_err(here("vm"))? != assignment[task] {
                let cause = format!("`assignment` does not put task `{}` there", run.task);
                return Err(here("vm")(Invalid::new(cause, "make the two agree")));
            }
            if runs[task].replace((index, run)).is_some() {
                let cause = format!("task `{}` runs twice", run.task);
                return Err(here("task")(Invalid::new(cause, "give it one entry")));
            }
        }
        match (0..tasks.len()).find(|&task| runs[task].is_none() && assignment[task] != UNASSIGNED)
        {
            Some(task) => Err(Invalid::new(
                format!("`schedule` has no entry for task `{}`", tasks.name(task)),
                "give each task its `vm`, `start` and `end` there",
            )),
            None => Ok(runs),
        }
    }
}
