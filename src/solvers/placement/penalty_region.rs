//! Draws the hosts among which a violation of a soft rule can be removed.

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::engine::{Bin, Random, State};
use crate::problems::placement::PlacementState;

/// The most rules that are tested for a violation.
const MAX_TESTED_RULES: usize = 64;
/// The most hosts that are drawn from the rule's VMs, and from the hosts that it lists.
const MAX_HOSTS: usize = 8;

/// Some hosts of the VMs of one violated soft rule, and some that it lists. Empty if no rule that
/// was tested is violated.
pub(super) fn sample_penalised_hosts(state: &PlacementState, random: &mut Random) -> Vec<Bin> {
    let rules = &state.problem().soft_rules;
    if rules.is_empty() {
        return Vec::new();
    }
    let first = random.random_range(0..rules.len());
    let mut indices = (first..rules.len()).chain(0..first).take(MAX_TESTED_RULES);
    let Some(index) = indices.find(|&index| state.is_soft_rule_violated(index)) else {
        return Vec::new();
    };
    let constraint = rules.get_rule(index).constraint;
    let vms = constraint.vms.sample(random, MAX_HOSTS);
    let mut hosts: Vec<_> = vms.map(|&vm| state.assignment()[vm]).collect();
    hosts.extend(constraint.get_required_hosts().unwrap_or_default().sample(random, MAX_HOSTS / 2));
    hosts
}
