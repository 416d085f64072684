//! Changes to an instance that are asked for apart from its file.

use std::path::Path;

use super::drain::drain;
use super::{Deadline, Instance, Model, Platform, Premises, SolveSession, WhatIf};
use crate::analysis::Tariff;
use crate::io::{Format, ReadError, Source};
use crate::problems::mapping::{Objective, Workload};
use crate::problems::placement::{Fleet, FleetObjective};
use crate::problems::workflow::Workflow;
use crate::problems::{Invalid, Step, decimal};

/// Reads and validates an instance file. Without a `format`, its extension decides.
pub fn load(path: &Path, format: Option<Format>) -> Result<Box<dyn Model>, ReadError> {
    Ok(Adjustments::default().load(path, format)?.model)
}

/// What replaces parts of an [`Instance`] before it is validated. The default changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Adjustments {
    /// Other VMs for a workflow.
    pub platform: Option<Platform>,
    /// A deadline for a workflow or, in seconds, for a mapping.
    pub deadline: Option<Deadline>,
    /// The objective. Without one, a `deadline` makes it energy if every VM has a power.
    pub objective: Option<Objective>,
    /// The objective of a placement or a redistribution.
    pub fleet_objective: Option<FleetObjective>,
    /// The seconds for which the result of a redistribution will run.
    pub horizon: Option<f64>,
    /// Hosts of a redistribution that must end empty, and off unless they are `stays_on`.
    pub drain: Vec<String>,
    /// The most moves of a redistribution.
    pub max_moves: Option<usize>,
    /// Whether a fleet need not survive the loss of a host or a domain, whatever its file says.
    pub no_failover: bool,
    /// What a kWh costs, for a fleet with power curves.
    pub tariff: Tariff,
}

impl Adjustments {
    /// These, with what they leave unsaid taken from what a solution has `recorded`.
    pub fn or(self, recorded: &WhatIf) -> Self {
        Self {
            platform: self.platform.or_else(|| recorded.platform.as_ref().map(Platform::recorded)),
            deadline: self.deadline.or(recorded.deadline.map(Deadline::Seconds)),
            objective: self.objective.or(recorded.objective),
            fleet_objective: self.fleet_objective.or(recorded.fleet_objective),
            horizon: self.horizon.or(recorded.horizon),
            drain: if self.drain.is_empty() { recorded.drain.clone() } else { self.drain },
            max_moves: self.max_moves.or(recorded.max_moves),
            no_failover: self.no_failover || recorded.no_failover,
            tariff: self.tariff,
        }
    }

    /// Reads, adjusts and validates an instance file. Without a `format`, its extension decides.
    pub fn load(&self, path: &Path, format: Option<Format>) -> Result<SolveSession, ReadError> {
        let source = Source::open(path)?;
        let format = format.map_or_else(|| Format::of(path), Ok)?;
        self.read(&source, format)
    }

    /// As [`load`](Self::load), from a text.
    pub fn read(&self, source: &Source, format: Format) -> Result<SolveSession, ReadError> {
        let (instance, notes) = Instance::read_with_notes(source, format)?;
        match self.apply(instance).and_then(|instance| Ok((instance.model()?, instance))) {
            Ok((model, instance)) => {
                let about = instance.fleet().and_then(|fleet| fleet.about.clone());
                let premises = Premises { what_if: self.record(&instance), about };
                Ok(SolveSession { instance, model, notes, premises, tariff: self.tariff })
            }
            Err(invalid) => Err(self.source_of(&invalid).unwrap_or(source).invalid(invalid)),
        }
    }

    /// Changes `instance`, or refuses an adjustment that its problem has no use for.
    pub fn apply(&self, mut instance: Instance) -> Result<Instance, Invalid> {
        if let Instance::Placement(fleet) | Instance::Redistribution(fleet) = &mut instance {
            fleet.objective = self.fleet_objective.or(fleet.objective);
            fleet.horizon = self.horizon.or(fleet.horizon);
        }
        self.refuse_misfits(&instance)?;
        if let Instance::Placement(fleet) | Instance::Redistribution(fleet) = &mut instance
            && self.no_failover
        {
            fleet.remove_failover();
        }
        match &mut instance {
            Instance::Workflow(workload) | Instance::Mapping(workload) => {
                self.apply_to(workload)?
            }
            Instance::Redistribution(fleet) => {
                if self.max_moves.is_some() {
                    fleet.migration.get_or_insert_default().max_moves = self.max_moves;
                }
                drain(fleet, &self.drain)?
            }
            _ => {}
        }
        Ok(instance)
    }

    /// What these came to in the `adjusted` instance. A deadline is kept in seconds, so that a
    /// check does not depend on HEFT.
    fn record(&self, adjusted: &Instance) -> WhatIf {
        let mut record = WhatIf {
            drain: self.drain.clone(),
            max_moves: self.max_moves,
            no_failover: self.no_failover,
            platform: self.platform.as_ref().map(Platform::record),
            objective: self.objective,
            fleet_objective: self.fleet_objective,
            horizon: self.horizon,
            deadline: None,
        };
        if let (Instance::Workflow(workload) | Instance::Mapping(workload), Some(_)) =
            (adjusted, self.deadline)
        {
            (record.deadline, record.objective) = (workload.deadline, Some(workload.objective));
        }
        record
    }

    fn refuse_misfits(&self, instance: &Instance) -> Result<(), Invalid> {
        let is_relative = matches!(self.deadline, Some(Deadline::TimesHeft(_)));
        let uses: &[(bool, &str, &[&str])] = &[
            (self.platform.is_some(), "a platform", &["workflow"]),
            (self.deadline.is_some(), "a deadline", &["mapping", "workflow"]),
            (is_relative, "a deadline as a multiple of HEFT's makespan", &["workflow"]),
            (self.objective.is_some(), "this objective", &["mapping", "workflow"]),
            (self.fleet_objective.is_some(), "this objective", &["placement", "redistribution"]),
            (self.horizon.is_some(), "a horizon", &["redistribution"]),
            (!self.drain.is_empty(), "draining a host", &["redistribution"]),
            (self.max_moves.is_some(), "a limit on moves", &["redistribution"]),
            (self.no_failover, "`--no-failover`", &["placement", "redistribution"]),
            (self.tariff.is_given(), "a yearly saving", &["placement", "redistribution"]),
        ];
        let lacks_power = |fleet: &Fleet| fleet.hosts.iter().all(|host| host.power.is_none());
        if self.tariff.is_given() && instance.fleet().is_some_and(lacks_power) {
            return Err(Invalid::new(
                "the hosts have no `power`, so there is no energy to put a price or CO2 on",
                "give each host a power curve, or leave out the price and the carbon",
            ));
        }
        let objective = instance.fleet().and_then(|fleet| fleet.objective).unwrap_or_default();
        if objective != FleetObjective::Power && (self.tariff.is_given() || self.horizon.is_some())
        {
            return Err(Invalid::new(
                format!("the objective `{}` does not count energy", objective.get_name()),
                "use the objective `power`, or leave out the horizon, the price and the carbon",
            ));
        }
        let problem = instance.problem();
        match uses.iter().find(|(is_given, _, problems)| *is_given && !problems.contains(&problem))
        {
            Some((_, what, problems)) => Err(Invalid::new(
                format!("{what} does not apply to a {problem}"),
                format!("leave it out, or give a {}", problems.join(" or a ")),
            )),
            None => Ok(()),
        }
    }

    fn apply_to(&self, workload: &mut Workload) -> Result<(), Invalid> {
        if let Some(platform) = &self.platform {
            workload.vms.clone_from(&platform.vms);
        }
        let has_power = workload.vms.iter().all(|vm| vm.power.is_some());
        let implied = (self.deadline.is_some() && has_power).then_some(Objective::Energy);
        workload.objective = self.objective.or(implied).unwrap_or(workload.objective);
        workload.deadline = match self.deadline {
            None => workload.deadline,
            Some(Deadline::Seconds(seconds)) => Some(seconds),
            Some(Deadline::TimesHeft(factor)) => {
                workload.deadline = None;
                Some(decimal(factor * Workflow::new(workload)?.heft().makespan()))
            }
        };
        Ok(())
    }

    /// The file that the value at fault came from, if that is not the instance's.
    fn source_of(&self, invalid: &Invalid) -> Option<&Source> {
        let is_in_vms = matches!(invalid.place.0.first(), Some(Step::Key(key)) if key == "vms");
        self.platform.as_ref().filter(|_| is_in_vms).map(|platform| &platform.source)
    }
}
