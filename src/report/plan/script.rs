//! The order of a script and its comments, which are the same for every hypervisor.

use rustc_hash::FxHashMap;

use super::dialect::Dialect;
use super::kubectl;
use super::powercli::PowerCli;
use super::proxmox::Proxmox;
use super::steps::{Names, Steps};
use crate::analysis::Analysis;
use crate::formats::{Answer, Premises, Transfer};
use crate::messages::{Topic, list_rows};
use crate::problems::is_default;
use crate::problems::placement::{Fleet, Hypervisor};
use crate::report::printable;

/// The rows of a summary that head a script.
const HEADLINE_TOPICS: [Topic; 7] = [
    Topic::Saving,
    Topic::YearlySaving,
    Topic::HostsUsed,
    Topic::Power,
    Topic::Moves,
    Topic::Failover,
    Topic::Unprotected,
];

/// A script that carries out a valid plan, wave by wave, and verifies each wave against the
/// cluster's state. Running it again resumes it. It switches no host on or off.
pub fn commands(
    hypervisor: Hypervisor,
    fleet: &Fleet,
    answer: &Answer,
    premises: &Premises,
    analysis: &Analysis,
) -> String {
    let steps = Steps::of(fleet, answer);
    let Some(dialect) = dialect(hypervisor, fleet) else {
        return build_eviction_script(fleet, &steps, premises, analysis);
    };
    let mut script = Script(dialect.opening().to_owned());
    script.heading(premises, analysis);
    script.list("Caution:", caution(hypervisor, fleet));
    script.list("Switch these hosts on first, if they are off:", &steps.switch_on);
    script.line("");
    script.0 += dialect.preamble();
    script.line("\n# The plan. Nothing runs before the last command.");
    script.write_moves(&*dialect, steps.waves, &steps.names);
    script.write_run(&*dialect, &steps);
    let starts =
        steps.starts.iter().map(|(vm, host)| format!("{} on {host}", steps.names.label_vm(vm)));
    script.list("Now start these new VMs:", starts);
    script.list("If the script succeeds, these hosts can be switched off:", &steps.switch_off);
    script.list("These hosts ran no VM all along, and can be off too:", &steps.unused);
    script.0
}

/// Why the commands for this `hypervisor` may not work on this fleet as they stand.
pub fn caution(hypervisor: Hypervisor, fleet: &Fleet) -> Option<String> {
    dialect(hypervisor, fleet)?.caution(fleet)
}

/// `None` for Kubernetes, which is told of no migrations.
pub(super) fn dialect(hypervisor: Hypervisor, fleet: &Fleet) -> Option<Box<dyn Dialect + '_>> {
    match hypervisor {
        Hypervisor::Proxmox => Some(Box::new(Proxmox::new(fleet))),
        Hypervisor::Vsphere => Some(Box::new(PowerCli::new(fleet))),
        Hypervisor::Kubernetes => None,
    }
}

fn build_eviction_script(
    fleet: &Fleet,
    steps: &Steps,
    premises: &Premises,
    analysis: &Analysis,
) -> String {
    let mut script = Script("#!/bin/sh\n".to_owned());
    script.heading(premises, analysis);
    script.line("");
    script.0 += kubectl::PREAMBLE;
    script.line("\n# The plan. Nothing runs before the last command.");
    let drained = fleet.hosts.iter().filter(|host| host.drain).map(|host| host.id.clone());
    for command in kubectl::list_commands(steps, &Vec::from_iter(drained)) {
        script.line(&command);
    }
    script.list("If the script succeeds, these nodes can be deleted:", &steps.switch_off);
    script.0
}

pub(super) struct Script(pub String);

impl Script {
    fn heading(&mut self, premises: &Premises, analysis: &Analysis) {
        self.comment("A plan from wattpack. Read it before you run it.");
        self.comment(
            "Each wave is verified before the next starts, and a failure stops the script.",
        );
        self.line("#");
        if !is_default(&premises.what_if) {
            self.comment(&format!("{:<12} {}", "What if", premises.what_if));
        }
        for row in list_rows(analysis) {
            if HEADLINE_TOPICS.contains(&row.topic) {
                let (label, text) = row.into_labelled_text();
                self.comment(&format!("{label:<12} {text}"));
            }
        }
        self.write_premises(premises);
    }

    pub fn write_premises(&mut self, premises: &Premises) {
        if let Some(about) = &premises.about {
            self.list("The data could not tell, so check for yourself:", &about.unchecked);
            self.list("Assumed:", &about.assumptions);
        }
    }

    pub fn write_moves(&mut self, dialect: &dyn Dialect, waves: &[Vec<Transfer>], names: &Names) {
        let mut vm_numbers = FxHashMap::default();
        for transfer in waves.iter().flatten() {
            let next_number = vm_numbers.len() + 1;
            let vm_number = *vm_numbers.entry(transfer.vm.as_str()).or_insert(next_number);
            if vm_number != next_number {
                continue;
            }
            if let Some(declaration) = dialect.declare_vm(vm_number, transfer) {
                self.line(&declaration);
            }
        }
        for (wave, transfers) in (1..).zip(waves) {
            self.line(&format!("\n# Wave {wave} of {}", waves.len()));
            for transfer in transfers {
                let vm_number = vm_numbers[transfer.vm.as_str()];
                self.0 += &(dialect.add_move(wave, vm_number, transfer) + "  ");
                self.comment(&format!("VM {}", names.label_vm(&transfer.vm)));
            }
        }
    }

    fn write_run(&mut self, dialect: &dyn Dialect, steps: &Steps) {
        let empty_hosts = [&steps.switch_off[..], &steps.unused].concat();
        if steps.waves.is_empty() && empty_hosts.is_empty() {
            self.comment("No VM moves, and no host is to be switched off.");
            return;
        }
        self.line("");
        for host in &empty_hosts {
            self.line(&dialect.expect_empty(host));
        }
        self.line(&dialect.run_plan(steps));
    }

    pub fn list(&mut self, title: &str, items: impl IntoIterator<Item = impl AsRef<str>>) {
        for (index, item) in items.into_iter().enumerate() {
            if index == 0 {
                self.line(&format!("\n# {title}"));
            }
            self.comment(&format!("- {}", item.as_ref()));
        }
    }

    /// No character that could end the line is kept, so a name cannot leave the comment.
    pub fn comment(&mut self, text: &str) {
        self.line(&format!("# {}", printable(text)));
    }

    pub fn line(&mut self, line: &str) {
        self.0.extend([line, "\n"]);
    }
}
