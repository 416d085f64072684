//! Sets `survive_domain_loss`: as the policy names it, or so that no plan takes it away.

use super::Policy;
use super::cluster::search_feasible_plan;
use super::notes::Notes;
use crate::problems::placement::{Fleet, Layout};
use crate::problems::redistribution::Redistribution;

/// The labels that are tried by default, the widest first.
const DEFAULT_LABELS: [&str; 3] = ["availability zone", "zone", "rack"];

pub(super) fn set_domain_loss(fleet: &mut Fleet, policy: &Policy, notes: &mut Notes) {
    let label = policy.survive_domain_loss.as_deref().or_else(|| find_default_label(fleet, policy));
    let Some(label) = label else { return };
    fleet.survive_domain_loss = Some(label.to_owned());
    let has_plan =
        search_feasible_plan(fleet, fleet.vms.len()).is_some_and(|(_, is_feasible)| is_feasible);
    let requirement = format!("plan must leave room to restart the VMs of any {label} that fails");
    notes.add_sentence(match (policy.survive_domain_loss.is_some(), has_plan) {
        (true, true) => format!("A {requirement}."),
        (true, false) => format!("A {requirement}, and a short search found no such plan."),
        (false, true) => format!("The fleet survives the loss of a {label} now, so a {requirement}."),
        (false, false) => {
            fleet.survive_domain_loss = None;
            format!(
                "The fleet survives the loss of a {label} now, but a short search found no plan that keeps that. Import with --survive-domain-loss {label} to require it."
            )
        }
    });
}

/// Of the labels whose loss the fleet survives now, the one that protects the most VMs.
fn find_default_label(fleet: &Fleet, policy: &Policy) -> Option<&'static str> {
    // Local disks would be lost with their host.
    if policy.no_failover || fleet.vms.iter().any(|vm| vm.local_disks) {
        return None;
    }
    let labels = DEFAULT_LABELS.into_iter().rev();
    let counts = labels.filter_map(|label| Some((label, count_protected_vms(fleet, label)?)));
    counts.filter(|&(_, count)| count > 0).max_by_key(|&(_, count)| count).map(|(label, _)| label)
}

/// The VMs that restart if their value of `label` fails now, or `None` if one cannot.
fn count_protected_vms(fleet: &Fleet, label: &str) -> Option<usize> {
    if fleet.hosts.iter().any(|host| host.labels.get(label).is_none()) {
        return None;
    }
    let mut present = Fleet { survive_domain_loss: Some(label.to_owned()), ..fleet.clone() };
    for host in &mut present.hosts {
        host.drain &= host.on == Some(true);
    }
    let problem = Redistribution::new(&present).ok()?;
    let placement = problem.placement();
    let layout = Layout::finished(placement, problem.origins().host_of.clone());
    let restarts = layout.domain_failover.iter().filter(|&&host| host < fleet.hosts.len());
    layout.find_domain_faults(placement).is_empty().then(|| restarts.count())
}
