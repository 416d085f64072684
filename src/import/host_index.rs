//! Finds hosts by the names that an export gives them.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::notes::join_names;
use super::records::HostRecord;
use crate::io::ReadError;
use crate::problems::{counted, normalize_unicode};

/// The most names of missing hosts in an error.
const MAX_MISSING_NAMES: usize = 200;

/// Host names ignore letter case, as in DNS.
pub(super) struct HostIndex {
    /// For each name, the vCenter and the index of each host that has it.
    entries: FxHashMap<String, Vec<(String, usize)>>,
    listed_names: String,
}

fn fold_name(name: &str) -> String {
    normalize_unicode(name).to_lowercase()
}

impl HostIndex {
    /// Also sets the `id` of each of the `hosts`.
    pub fn new(file: &str, hosts: &mut [HostRecord]) -> Result<Self, ReadError> {
        if hosts.is_empty() {
            let remedy = "add a row for each host";
            return Err(ReadError::new(file, "the list of hosts is empty", remedy));
        }
        let mut entries = FxHashMap::<_, Vec<(String, usize)>>::default();
        for (index, HostRecord { name, vcenter, .. }) in hosts.iter().enumerate() {
            let namesakes = entries.entry(fold_name(name)).or_default();
            if namesakes.iter().any(|(other, _)| other.eq_ignore_ascii_case(vcenter)) {
                let cause = format!("the host `{name}` is listed twice");
                return Err(ReadError::new(file, cause, "keep one row for each host"));
            }
            namesakes.push((vcenter.clone(), index));
        }
        for host in hosts.iter_mut() {
            host.id = match entries[&fold_name(&host.name)].len() {
                1 => host.name.clone(),
                _ => format!("{}/{}", host.vcenter, host.name),
            };
        }
        let listed_names = join_names(hosts.iter().map(|host| host.id.as_str()));
        Ok(Self { entries, listed_names })
    }

    /// An empty `vcenter` on either side matches any, if only one host has the `name`.
    pub fn find_host(&self, vcenter: &str, name: &str) -> Option<usize> {
        match &self.entries.get(&fold_name(name))?[..] {
            [(own, index)] if own.is_empty() || vcenter.is_empty() => Some(*index),
            namesakes => {
                namesakes.iter().find(|(own, _)| own.eq_ignore_ascii_case(vcenter)).map(|e| e.1)
            }
        }
    }

    /// The host of each VM, from its vCenter and host name. A blank name has none.
    pub fn join_vms<'a>(
        &self,
        file: &str,
        references: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<Vec<Option<usize>>, ReadError> {
        let mut missing = IndexMap::<&str, usize>::new();
        let mut indices = Vec::new();
        for (vcenter, name) in references {
            let index = self.find_host(vcenter, name);
            if index.is_none() && !name.is_empty() {
                *missing.entry(name).or_default() += 1;
            }
            indices.push(index);
        }
        if missing.is_empty() {
            return Ok(indices);
        }
        let cause = format!(
            "the list of hosts lacks {}, named by {}: {}",
            counted(missing.len(), "host"),
            counted(missing.values().sum(), "VM"),
            Vec::from_iter(missing.keys().take(MAX_MISSING_NAMES).copied()).join(", ")
        );
        let remedy = format!(
            "export both lists together, or spell the hosts alike; it has {}",
            self.listed_names
        );
        // `ReadError::new` truncates a cause, and the user needs every name.
        Err(ReadError { cause, ..ReadError::new(file, "", remedy) })
    }
}
