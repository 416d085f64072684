//! Placement rules, from the HA manager and from the tags that ProxLB reads.

use rustc_hash::FxHashMap;

use super::details::{Details, HaRule, is_true};
use super::resources::Resources;
use crate::import::Inventory;
use crate::import::host_index::HostIndex;

pub(super) fn read_tags(resources: &Resources, nodes: &HostIndex, inventory: &mut Inventory) {
    for (index, guest) in resources.guests.iter().enumerate() {
        let tags = guest.tags.as_deref().unwrap_or_default().to_lowercase();
        let mut pinned_nodes = Vec::new();
        let mut pin_tags = Vec::new();
        for tag in tags.split([';', ',', ' ']) {
            if tag.starts_with("plb_affinity") || tag.starts_with("plb_anti_affinity") {
                inventory.add_to_group(
                    index,
                    format!("tag {tag}"),
                    tag.starts_with("plb_affinity"),
                );
            } else if tag.starts_with("plb_ignore") {
                inventory.vms[index].forbid_migration(format!("it has the tag {tag}"));
            } else if let Some(node) = tag.strip_prefix("plb_pin_") {
                pinned_nodes.extend(nodes.find_host("", node));
                pin_tags.push(tag);
            }
        }
        if !pin_tags.is_empty() {
            let name = format!("tag {}", pin_tags.join(", "));
            let restriction = inventory.add_restriction(name, pinned_nodes);
            inventory.vms[index].restrictions.push(restriction);
        }
    }
}

pub(super) fn read_ha_rules(details: &Details, nodes: &HostIndex, inventory: &mut Inventory) {
    let ids = inventory.vms.iter().map(|vm| vm.id.clone());
    let index_by_id: FxHashMap<_, usize> = ids.zip(0..).collect();
    let find_vm = |resource: &str| index_by_id.get(resource.trim().rsplit(':').next()?).copied();
    for (group, resources) in details.group_members.iter().filter(|(name, _)| !name.is_empty()) {
        if details.ha_rules.iter().all(|rule| rule.rule != *group) {
            for index in resources.iter().filter_map(|resource| find_vm(resource)) {
                let reason = format!("no file of /cluster/ha/groups has its HA group {group}");
                inventory.vms[index].forbid_migration(reason);
            }
        }
    }
    for rule in details.ha_rules.iter().filter(|rule| !is_true(&rule.disable)) {
        let is_group = rule.r#type == "group";
        let members = details.group_members.get(&rule.rule).filter(|_| is_group);
        let resources =
            rule.resources.split(',').chain(members.into_iter().flatten().map(|r| &**r));
        let vm_indices: Vec<usize> = resources.filter_map(find_vm).collect();
        let name = format!("HA {} {}", if is_group { "group" } else { "rule" }, rule.rule);
        if rule.r#type == "resource-affinity" {
            for index in vm_indices {
                inventory.add_to_group(index, name.clone(), rule.affinity == "positive");
            }
        } else {
            add_node_affinity(rule, name, &vm_indices, nodes, inventory);
        }
    }
}

/// The HA manager moves a guest back to a node of the highest priority, so no other is a target.
fn add_node_affinity(
    rule: &HaRule,
    name: String,
    vm_indices: &[usize],
    nodes: &HostIndex,
    inventory: &mut Inventory,
) {
    let mut priorities = vec![None; inventory.hosts.len()];
    for entry in rule.nodes.split(',') {
        let (node, priority) = entry.trim().split_once(':').unwrap_or((entry.trim(), "0"));
        if let Some(index) = nodes.find_host("", node) {
            priorities[index] = Some(priority.parse::<u32>().unwrap_or(0));
        }
    }
    for (priority, host) in priorities.iter_mut().zip(&inventory.hosts) {
        if rule.affinity == "negative" {
            *priority = priority.xor(Some(0));
        }
        priority.take_if(|_| host.is_offline || host.is_in_maintenance);
    }
    let highest = priorities.iter().copied().max().flatten();
    let allowed: Vec<_> = (0..priorities.len()).filter(|&i| priorities[i].is_some()).collect();
    let preferred: Vec<_> = allowed.iter().copied().filter(|&i| priorities[i] == highest).collect();
    let is_strict = is_true(&rule.strict);
    let to_preferred = inventory.add_restriction(name.clone(), preferred.clone());
    let to_allowed = inventory.add_restriction(name.clone(), allowed);
    for &index in vm_indices {
        let vm = &mut inventory.vms[index];
        let is_leaving = vm.host.is_some_and(|host| inventory.hosts[host].is_in_maintenance);
        let is_on_preferred = vm.host.is_some_and(|host| preferred.contains(&host));
        if preferred.len() > 1 && is_on_preferred || is_leaving && !preferred.is_empty() {
            vm.restrictions.push(to_preferred);
            continue;
        }
        // It restarts on a node of lower priority, or on any unless the rule is strict.
        if !is_leaving {
            vm.forbid_migration(format!("{name} would move it back"));
        }
        vm.restrictions.extend(is_strict.then_some(to_allowed));
    }
}
