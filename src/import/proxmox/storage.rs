//! The storages of each node: which are shared, and which the nodes may serve themselves.

use indexmap::IndexMap;

use super::details::is_true;
use super::resources::{Resource, Resources};
use crate::import::Inventory;
use crate::import::host_index::HostIndex;
use crate::math::SharedSort;

/// The types of shared storage that another machine serves.
const EXTERNAL_TYPES: [&str; 8] =
    ["nfs", "cifs", "iscsi", "iscsidirect", "zfs", "lvm", "pbs", "esxi"];
/// The types of storage that can be on one node alone.
const LOCAL_TYPES: [&str; 5] = ["dir", "lvm", "lvmthin", "zfspool", "btrfs"];

pub(super) struct Storage<'a> {
    pub is_shared: bool,
    /// The kinds of content that it accepts, if the export says.
    content: Option<&'a str>,
    /// The index of the restriction to the nodes on which it is available.
    pub restriction: usize,
}

/// By name.
pub(super) type Storages<'a> = IndexMap<&'a str, Storage<'a>>;

impl Storage<'_> {
    pub fn accepts_disks(&self, is_container: bool) -> bool {
        self.content
            .is_none_or(|list| list.contains(if is_container { "rootdir" } else { "images" }))
    }
}

pub(super) fn read_storages<'a>(
    resources: &'a Resources,
    nodes: &HostIndex,
    inventory: &mut Inventory,
) -> Storages<'a> {
    let mut rows_by_name = IndexMap::<&str, (&Resource, Vec<usize>)>::new();
    let mut is_listed = vec![false; inventory.hosts.len()];
    for row in &resources.storages {
        let Some(node) = nodes.find_host("", &row.node) else { continue };
        is_listed[node] = true;
        let sign = &mut inventory.hosts[node].storage_sign;
        *sign = sign.take().or_else(|| find_serving_sign(row));
        let (_, available) = rows_by_name.entry(&row.storage).or_insert((row, Vec::new()));
        available.extend(["available", ""].contains(&row.status.as_str()).then_some(node));
    }
    for (host, _) in inventory.hosts.iter_mut().zip(is_listed).filter(|(_, listed)| !listed) {
        let sign =
            "it may serve storage, which the export omits without the privilege Datastore.Audit";
        host.storage_sign = Some(sign.to_owned());
    }
    let mut rows = Vec::from_iter(rows_by_name);
    rows.sort_by_composite(|&(name, _)| name);
    let storages = rows.into_iter().map(|(name, (row, available))| {
        let restriction = inventory.add_restriction(format!("storage {name}"), available);
        let content = row.content.as_deref();
        (name, Storage { is_shared: is_true(&row.shared), content, restriction })
    });
    storages.collect()
}

fn find_serving_sign(row: &Resource) -> Option<String> {
    let name = &row.storage;
    match row.plugintype.as_deref() {
        Some("rbd" | "cephfs") => Some(format!("it may serve the Ceph storage {name}")),
        Some(kind) if EXTERNAL_TYPES.contains(&kind) => None,
        kind if !is_true(&row.shared) && kind.is_none_or(|kind| LOCAL_TYPES.contains(&kind)) => {
            None
        }
        kind => Some(format!("it may serve the {} storage {name}", kind.unwrap_or("shared"))),
    }
}
