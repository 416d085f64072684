//! The arguments that write a valid answer as a table or as commands.

use std::path::{Path, PathBuf};
use std::time::Duration;

use wattpack::analysis::Analysis;
use wattpack::formats::{Answer, Instance, SolveSession};
use wattpack::problems::Invalid;
use wattpack::problems::placement::{Fleet, Hypervisor};
use wattpack::report::plan;

use super::failure::Failure;
use super::output::{OutputFile, note};

#[derive(clap::Args)]
pub struct Export {
    /// Write the answer as a table, if it is valid
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write the moves as a script to review, if the plan is valid
    #[arg(long, value_name = "FILE")]
    commands: Option<PathBuf>,
    /// Whose commands to write [default: the instance's `about.hypervisor`]
    #[arg(long, ignore_case = true, requires = "commands")]
    hypervisor: Option<Hypervisor>,
}

/// Exports that were found possible before the work began.
pub struct Exports<'a> {
    arguments: &'a Export,
    session: &'a SolveSession,
    csv: Option<OutputFile>,
    commands: Option<(OutputFile, &'a Fleet, Hypervisor)>,
}

impl Export {
    /// The files that are written.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.csv.iter().chain(&self.commands)
    }

    pub fn prepare<'a>(
        &'a self,
        session: &'a SolveSession,
        inputs: &[&Path],
    ) -> Result<Exports<'a>, Failure> {
        let csv = self.csv.as_ref().map(|path| OutputFile::new(path, inputs)).transpose()?;
        let commands = self.commands.as_ref().map(|path| {
            let (fleet, hypervisor) =
                resolve_hypervisor(&session.instance, self.hypervisor).map_err(Failure::Request)?;
            plan::caution(hypervisor, fleet).inspect(|caution| note(path, caution));
            Ok::<_, Failure>((OutputFile::new(path, inputs)?, fleet, hypervisor))
        });
        Ok(Exports { arguments: self, session, csv, commands: commands.transpose()? })
    }
}

/// The running fleet of `instance`, and the `given` hypervisor or else its own.
pub fn resolve_hypervisor(
    instance: &Instance,
    given: Option<Hypervisor>,
) -> Result<(&Fleet, Hypervisor), Invalid> {
    let Instance::Redistribution(fleet) = instance else {
        let cause = format!("a {} has no moves to write as commands", instance.problem());
        return Err(Invalid::new(cause, "use --csv, or give a redistribution"));
    };
    let hypervisor = given.or_else(|| fleet.about.as_ref()?.hypervisor);
    let unknown = Invalid::new(
        "the instance does not say what runs its VMs",
        "add --hypervisor proxmox or --hypervisor vsphere",
    );
    let hypervisor = hypervisor.ok_or(unknown)?;
    if (hypervisor == Hypervisor::Kubernetes) != fleet.evictions.is_some() {
        let cause = "the commands for Kubernetes, and only those, need the key `evictions`";
        return Err(Invalid::new(cause, "use the hypervisor that the instance was imported from"));
    }
    Ok((fleet, hypervisor))
}

impl Exports<'_> {
    /// The time to keep back for writing them.
    pub fn reserve(&self) -> Duration {
        let (files, (items, _)) = (self.arguments.paths().count(), self.session.model.dimensions());
        Duration::from_nanos(650 * (files * items) as u64)
    }

    /// Writes the `valid` answer, or says why the files are left as they were.
    pub fn write(&self, valid: Option<(&Answer, &Analysis)>) -> Result<(), Failure> {
        let Some((answer, analysis)) = valid else {
            let why = "not written, because there is no valid answer";
            self.arguments.paths().for_each(|path| note(path, why));
            return Ok(());
        };
        let SolveSession { instance, premises, .. } = self.session;
        let csv = self.csv.as_ref().map(|file| file.write(|out| plan::csv(instance, answer, out)));
        let commands = self.commands.as_ref().map(|(file, fleet, hypervisor)| {
            let script = plan::commands(*hypervisor, fleet, answer, premises, analysis);
            file.write_text(&script)
        });
        csv.into_iter().chain(commands).collect()
    }
}
