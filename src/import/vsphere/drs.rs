//! DRS rules, which vInfo lists for each VM by kind and by name.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::vms::VmRows;
use crate::import::Inventory;
use crate::io::ReadError;
use crate::io::table::key;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum DrsKind {
    Affinity,
    AntiAffinity,
    /// A rule between a group of VMs and a group of hosts, or of a kind that is not given.
    VmToHost,
}

pub(super) fn read_rules(vm_rows: &VmRows, inventory: &mut Inventory) -> Result<(), ReadError> {
    let kinds = vm_rows.sheet.find_column(("Cluster rule(s)", "ClusterRule"))?;
    let names = vm_rows.sheet.find_column(("Cluster rule name(s)", "ClusterRuleName"))?;
    inventory.require_data(names.exists(), "DRS rules", "vInfo `Cluster rule name(s)`");
    let lists = vm_rows.rows.iter().map(|&row| {
        let [kinds, names] = [&kinds, &names].map(|column| column.at(row));
        let [kinds, names] =
            [kinds, names].map(|cell| if cell.is_blank() { "" } else { cell.text() });
        (Vec::from_iter(split_list(kinds).map(parse_kind)), names)
    });
    let lists: Vec<_> = lists.collect();
    // A name may contain the separator. The rows with one name for each kind show which do not.
    let plain = lists.iter().filter(|(kinds, names)| kinds.len() == split_list(names).count());
    let plain: FxHashSet<_> = plain.flat_map(|(_, names)| split_list(names)).collect();
    let sole = lists.iter().filter(|(kinds, _)| kinds.len() == 1).map(|&(_, names)| names);
    let compound = sole.filter(|names| !split_list(names).any(|part| plain.contains(part)));
    let compound: FxHashSet<_> = compound.collect();

    let mut members = IndexMap::<_, Vec<usize>>::new();
    for (index, ((kinds, text), &row)) in lists.iter().zip(&vm_rows.rows).enumerate() {
        let rule_names = split_names(text, &compound);
        if rule_names.is_empty() && !kinds.is_empty() {
            inventory.vms[index]
                .forbid_migration("it is in a DRS rule that the export does not name");
        }
        let is_uniform = kinds.iter().all(|&kind| kind == kinds[0]);
        if !is_uniform && !rule_names.is_empty() && rule_names.len() != kinds.len() {
            let cause = format!("has {} names for {} kinds of rule", rule_names.len(), kinds.len());
            return Err(names.at(row).unfit(&cause, "give one name for each kind, without commas"));
        }
        let Some(host) = inventory.vms[index].host else { continue };
        for (position, name) in rule_names.into_iter().enumerate() {
            let kind = kinds.get(position).or(kinds.first()).copied().unwrap_or(DrsKind::VmToHost);
            let cluster = inventory.hosts[host].cluster.to_lowercase();
            members.entry((cluster, name, kind)).or_default().push(index);
        }
    }
    for ((_, name, kind), vm_indices) in members {
        add_rule(inventory, format!("DRS rule {name}"), kind, &vm_indices);
    }
    Ok(())
}

fn add_rule(inventory: &mut Inventory, name: String, kind: DrsKind, vm_indices: &[usize]) {
    if kind != DrsKind::VmToHost && vm_indices.len() > 1 {
        for &index in vm_indices {
            inventory.add_to_group(index, name.clone(), kind == DrsKind::Affinity);
        }
        return;
    }
    // Only the hosts on which its VMs run now are known to comply.
    let vms = vm_indices.iter().map(|&index| &inventory.vms[index]);
    let hosts: Vec<_> = vms.filter(|vm| vm.is_running()).filter_map(|vm| vm.host).collect();
    let restriction = inventory.add_restriction(name.clone(), hosts);
    let missing = if kind == DrsKind::VmToHost { "hosts" } else { "other VMs" };
    for &index in vm_indices {
        let vm = &mut inventory.vms[index];
        vm.forbid_migration(format!("the export lacks the {missing} of {name}"));
        vm.restrictions.push(restriction);
    }
}

fn parse_kind(text: &str) -> DrsKind {
    match key(text).replace("vm", "").replace("rule", "").as_str() {
        "affinity" | "keeptogether" => DrsKind::Affinity,
        "antiaffinity" | "separate" => DrsKind::AntiAffinity,
        _ => DrsKind::VmToHost,
    }
}

fn split_list(text: &str) -> impl Iterator<Item = &str> {
    text.split(SEPARATORS).map(str::trim).filter(|part| !part.is_empty())
}

const SEPARATORS: [char; 3] = [',', ';', '\n'];

/// Splits `text` at its separators, except for those within one of the `compound` names.
fn split_names<'a>(mut text: &'a str, compound: &FxHashSet<&str>) -> Vec<&'a str> {
    let mut names = Vec::new();
    while !text.is_empty() {
        let mut ends = text.match_indices(SEPARATORS).map(|(end, _)| end).chain([text.len()]);
        let first_end = ends.next().unwrap_or(text.len());
        let mut ends = ends.take(MAX_NAME_PARTS);
        let end = ends.find(|&end| compound.contains(text[..end].trim())).unwrap_or(first_end);
        names.extend(Some(text[..end].trim()).filter(|name| !name.is_empty()));
        text = text.get(end + 1..).unwrap_or_default();
    }
    names
}

/// The most separators within one rule name.
const MAX_NAME_PARTS: usize = 8;
