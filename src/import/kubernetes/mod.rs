//! A Kubernetes cluster, from the JSON that `kubectl get` prints, as a fleet of evictable pods.

mod cluster;
mod entries;
mod evictability;
mod export;
mod node_rules;
mod objects;
mod pod_rules;
mod quantity;
mod requests;
mod selectors;
mod spread_rules;
mod volumes;

use std::path::PathBuf;

use self::cluster::Cluster;
use self::export::Export;
use self::node_rules::FilterCache;
use super::notes::Notes;
use super::records::{HostRecord, Inventory};
use super::{Imported, Policy};
use crate::io::ReadError;
use crate::problems::placement::{
    About, Evictions, Fleet, FleetObjective, Host, Hypervisor, Migration,
};
use crate::problems::redistribution::Redistribution;
use crate::problems::{counted, nearest};

/// Above the pods of any node. It matters only to programs that ignore `evictions`.
const MOVES_PER_HOST: usize = 10_000;
/// The most reasons for which the notes list the pods that keep their nodes.
const MAX_PIN_NOTES: usize = 20;

/// Imports the objects in `paths`. Of `policy` it uses `min_hosts`, `keep_on`, `power` and
/// `delete_emptydir_data`.
pub fn import_kubernetes(paths: &[PathBuf], policy: &Policy) -> Result<Imported, ReadError> {
    let export = Export::open(paths)?;
    let mut left_out = Notes::default();
    let mut unchecked =
        vec!["limits on attached volumes, and pods that come after the export".to_owned()];
    let mut cluster =
        Cluster::new(&export, evictability::list_pods(&export, policy, &mut left_out));
    let budgets = evictability::apply_budgets(&mut cluster, &mut unchecked);
    if !export.pods.values().any(|pod| pod.metadata.namespace == "kube-system") {
        unchecked.push(
            "other namespaces, if the export lacked `-A`: no pod is in kube-system".to_owned(),
        );
    }
    let mut cache = FilterCache::default();
    node_rules::add_node_rules(&mut cluster, &mut cache);
    volumes::add_volume_rules(&mut cluster, &mut cache);
    spread_rules::add_spread_rules(&mut cluster, &mut cache);
    pod_rules::add_pod_rules(&mut cluster);
    let rules = cluster.take_rules();
    let (mut hosts, vms) = entries::build_entries(&cluster);
    keep_hosts_on(&export, &mut hosts, &policy.keep_on)?;

    let (mut assumed, estimated) = assign_power(&cluster, &mut hosts, policy)?;
    describe_assumptions(&cluster, &hosts, &mut assumed);
    let omissions = left_out.0.iter().map(|note| format!("Left out: {note}"));
    let about = About {
        hypervisor: Some(Hypervisor::Kubernetes),
        estimated,
        assumptions: assumed.0.iter().cloned().chain(omissions).collect(),
        unchecked,
        min_hosts_reason: None,
    };
    let totals = format!(
        "{} on {}, and {} that go with their nodes",
        counted(vms.len(), "pod"),
        counted(hosts.len(), "node"),
        cluster.pods.len() - vms.len()
    );
    let fleet = Fleet {
        hosts,
        vms,
        rules,
        objective: Some(FleetObjective::Hosts),
        min_hosts: policy.min_hosts.unwrap_or(0),
        migration: Some(Migration { per_host: MOVES_PER_HOST, ..Migration::default() }),
        evictions: Some(Evictions { budgets }),
        about: Some(about),
        ..Fleet::default()
    };
    Redistribution::new(&fleet).map_err(|e| ReadError::new(&export.file, e.cause, e.remedy))?;
    Ok(Imported { fleet, counted: vec![totals], left_out: left_out.0, assumed: assumed.0 })
}

fn keep_hosts_on(export: &Export, hosts: &mut [Host], names: &[String]) -> Result<(), ReadError> {
    for name in names {
        let index = export.nodes.get_index_of(name).ok_or_else(|| {
            let nearest = nearest(name, export.nodes.keys().map(String::as_str));
            let remedy =
                nearest.map_or("name a node".to_owned(), |it| format!("did you mean `{it}`?"));
            ReadError::new(&export.file, format!("there is no node `{name}` to keep on"), remedy)
        })?;
        hosts[index].always_on = true;
        hosts[index].reason.get_or_insert_with(|| "`--keep-on` names it".to_owned());
    }
    Ok(())
}

/// Gives each host a power curve. Returns the notes on that, and whether any is an estimate.
fn assign_power(
    cluster: &Cluster,
    hosts: &mut [Host],
    policy: &Policy,
) -> Result<(Notes, bool), ReadError> {
    let create_record = |(node, host): (&&objects::Object, &Host)| {
        let cpu = node.status.capacity.get("cpu").or(node.status.allocatable.get("cpu"));
        HostRecord {
            id: host.id.clone(),
            name: host.id.clone(),
            model: host.labels.get("model").cloned().unwrap_or_default(),
            // A node counts hardware threads.
            cores: cpu.map_or(0.0, |quantity| quantity.0) / 2.0,
            ..HostRecord::default()
        }
    };
    let records = cluster.nodes.iter().zip(&*hosts).map(create_record).collect();
    let mut inventory = Inventory { hosts: records, ..Inventory::default() };
    if let Some(measured) = &policy.power {
        measured.assign_curves(&mut inventory.hosts, &mut inventory.assumptions)?;
    }
    let is_estimated = inventory.estimate_power();
    for (host, record) in hosts.iter_mut().zip(inventory.hosts) {
        host.power = record.power;
    }
    Ok((inventory.assumptions, is_estimated))
}

fn describe_assumptions(cluster: &Cluster, hosts: &[Host], notes: &mut Notes) {
    notes.add_sentence(
        "A plan removes the most nodes, by the pods' requests and the default scheduler's rules. It keeps no room for the loss of a node.",
    );
    let staying = hosts.iter().filter_map(|host| Some((host.reason.as_deref()?, &*host.id)));
    notes.add_lists_by_reason("Stays on", staying);
    let closed = cluster
        .nodes
        .iter()
        .filter_map(|node| Some((node.find_closing_reason()?, node.metadata.name.as_str())));
    notes.add_lists_by_reason("Receives no pod", closed);
    let pods = cluster.pods.iter().filter(|pod| !pod.is_fixed);
    let mut pinned = Notes::default();
    pinned.add_lists_by_reason(
        "Keeps its node",
        pods.filter_map(|pod| Some((pod.pin_reason.as_deref()?, pod.id))),
    );
    let omitted_count = pinned.0.len().saturating_sub(MAX_PIN_NOTES);
    notes.0.extend(pinned.0.into_iter().take(MAX_PIN_NOTES));
    if omitted_count > 0 {
        let reasons = counted(omitted_count, "more reason");
        notes.add_sentence(format!(
            "Pods keep their nodes for {reasons}; each pod's `reason` says which."
        ));
    }
}
