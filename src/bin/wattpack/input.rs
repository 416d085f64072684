use std::path::{Path, PathBuf};

use clap::ValueEnum;
use clap::builder::PossibleValue;
use wattpack::formats::{Adjustments, Deadline, Format, Platform, ReadError, SolveSession, WhatIf};
use wattpack::problems::mapping::Objective;
use wattpack::problems::placement::FleetObjective;

use super::fleet_options::FleetOptions;
use super::output::note;

/// The arguments that name an instance, and those that adjust it.
#[derive(clap::Args)]
pub struct Input {
    /// The instance file
    instance: PathBuf,
    /// The instance's format, if its extension does not say: json, vbp, vmp, etc or dax
    #[arg(long)]
    format: Option<Format>,
    /// A JSON file with the `vms` to run a workflow on [default: its own, or 16 built-in ones]
    #[arg(long, value_name = "FILE")]
    platform: Option<PathBuf>,
    /// When all tasks must be done: 90s, 2h or, for a workflow, 1.5x HEFT's makespan
    #[arg(long, value_name = "TIME")]
    deadline: Option<Deadline>,
    /// What to minimise [default: the instance's, or energy with --deadline if every VM has a power]
    #[arg(long, ignore_case = true)]
    objective: Option<AnyObjective>,
    #[command(flatten)]
    fleet: FleetOptions,
}

/// An objective of tasks or of a fleet.
#[derive(Clone, Copy)]
enum AnyObjective {
    Tasks(Objective),
    Fleet(FleetObjective),
}

impl ValueEnum for AnyObjective {
    fn value_variants<'a>() -> &'a [Self] {
        &[
            Self::Fleet(FleetObjective::Power),
            Self::Fleet(FleetObjective::Hosts),
            Self::Fleet(FleetObjective::Cost),
            Self::Fleet(FleetObjective::Balance),
            Self::Fleet(FleetObjective::Migrations),
            Self::Tasks(Objective::Makespan),
            Self::Tasks(Objective::Energy),
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Tasks(objective) => objective.to_possible_value(),
            Self::Fleet(objective) => objective.to_possible_value(),
        }
    }
}

/// The arguments that say what a mapping or a workflow is to achieve.
#[derive(clap::Args)]
pub struct Goal {
    /// When all tasks must be done: 90s, 2h or, for a workflow, 1.5x HEFT's makespan
    #[arg(long, value_name = "TIME")]
    deadline: Option<Deadline>,
    /// What to minimise [default: energy with --deadline, if every VM has a power]
    #[arg(long, ignore_case = true)]
    objective: Option<Objective>,
}

impl Goal {
    pub fn adjustments(&self) -> Adjustments {
        Adjustments { deadline: self.deadline, objective: self.objective, ..Adjustments::default() }
    }
}

impl Input {
    /// The files that are read.
    pub fn paths(&self) -> Vec<&Path> {
        self.platform.iter().chain([&self.instance]).map(PathBuf::as_path).collect()
    }

    /// The title of a report.
    pub fn get_title(&self) -> String {
        get_file_name(&self.instance)
    }

    /// The model lives until the process ends, which is quicker than freeing millions of ids.
    pub fn load(&self) -> Result<&'static SolveSession, ReadError> {
        self.load_under(&WhatIf::default())
    }

    /// As `load`, with the `recorded` what-ifs that the arguments do not replace.
    pub fn load_under(&self, recorded: &WhatIf) -> Result<&'static SolveSession, ReadError> {
        let platform = self.platform.as_deref().map(Platform::open).transpose()?;
        let mut adjustments =
            Adjustments { platform, deadline: self.deadline, ..self.fleet.adjustments() };
        match self.objective {
            Some(AnyObjective::Tasks(objective)) => adjustments.objective = Some(objective),
            Some(AnyObjective::Fleet(objective)) => adjustments.fleet_objective = Some(objective),
            None => {}
        }
        let session = adjustments.or(recorded).load(&self.instance, self.format)?;
        session.notes.iter().for_each(|text| note(&self.instance, text));
        Ok(Box::leak(Box::new(session)))
    }
}

pub fn get_file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
