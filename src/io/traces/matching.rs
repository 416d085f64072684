//! Which trace belongs to which VM of a fleet.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use super::series::Series;
use crate::problems::placement::Placement;
use crate::problems::{Invalid, first_few, fold_spelling, normalize_unicode};

/// The most unused traces that a note names.
const MAX_NAMED_TRACES: usize = 20;

/// The VMs that traces are read for.
#[derive(Clone, Copy, Debug)]
pub struct TraceFleet<'a> {
    /// Gives their ids and names.
    pub(crate) placement: &'a Placement,
    /// The `cpu` demand of each.
    pub(crate) cpu_demands: &'a [f64],
}

impl<'a> TraceFleet<'a> {
    /// The VMs of `placement`, with one entry of `cpu_demands` for each.
    pub fn new(placement: &'a Placement, cpu_demands: &'a [f64]) -> Result<Self, Invalid> {
        if cpu_demands.len() != placement.vm_ids().len() {
            return Err(Invalid::new("`cpu_demands` has the wrong length", "give one for each VM"));
        }
        Ok(Self { placement, cpu_demands })
    }

    /// The ids and the names of the VMs.
    pub(super) fn collect_vm_names(self) -> HashSet<&'a str> {
        let ids = self.placement.vm_ids();
        ids.iter().chain((0..ids.len()).filter_map(|vm| self.placement.vm_name(vm))).collect()
    }

    /// The `traces` of the VMs, in their order. Adds a note if that took an assumption.
    ///
    /// A VM takes the trace that has its id, or else its name. If none does and the numbers are
    /// equal, they pair up in order.
    pub(super) fn match_traces(
        self,
        mut traces: Vec<Series>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Series>, Invalid> {
        let ids = self.placement.vm_ids();
        let keys = ids.iter().enumerate().map(|(vm, id)| [Some(id), self.placement.vm_name(vm)]);
        let matched = match_series(&Vec::from_iter(keys), &traces);
        let unmatched: Vec<_> = (0..ids.len()).filter(|&vm| matched[vm].is_none()).collect();
        if unmatched.len() == ids.len() && ids.len() == traces.len() {
            let note = "no trace is named after a VM of the fleet, so they are paired in order";
            notes.push(note.to_owned());
            return Ok(traces);
        }
        if !unmatched.is_empty() {
            let cause = format!("the fleet has VMs without a trace: {}", ids.list(&unmatched));
            return Err(Invalid::new(cause, "name a column or a file after each VM's id or name"));
        }
        let unused = list_unmatched_names(&matched, &traces);
        if !unused.is_empty() {
            let names = first_few(unused.into_iter(), MAX_NAMED_TRACES);
            notes.push(format!("traces of no VM in the fleet are left out: {names}"));
        }
        Ok(matched.into_iter().flatten().map(|index| take(&mut traces[index])).collect())
    }
}

/// For each VM, given as its id and its name, the index of its series.
///
/// Exact spellings match first, and ids before names. A key that several VMs or several series
/// share matches nothing.
pub(crate) fn match_series(vms: &[[Option<&str>; 2]], series: &[Series]) -> Vec<Option<usize>> {
    type Normalizer = fn(&str) -> String;
    // macOS decomposes the accents in file names.
    let exact: Normalizer = |text| normalize_unicode(text).into_owned();
    let passes: [(Normalizer, Normalizer); 4] = [
        (exact, exact),
        (fold_spelling, fold_spelling),
        (fold_spelling, |text| fold_spelling(strip_exporter_affixes(text))),
        (fold_spelling, |text| fold_spelling(strip_domain(strip_exporter_affixes(text)))),
    ];
    let mut matched = vec![None; vms.len()];
    let mut is_used = vec![false; series.len()];
    for (normalize_vm, normalize_series) in passes {
        let unused = series.iter().enumerate().filter(|&(index, _)| !is_used[index]);
        let series_by_key = index_unique_keys(unused.flat_map(|(index, series)| {
            let keys = series.aliases.iter().chain([&series.name]);
            keys.map(move |key| (normalize_series(key), index))
        }));
        for rank in 0..2 {
            let keys: Vec<_> = vms.iter().map(|keys| keys[rank].map(normalize_vm)).collect();
            let entries = keys.iter().zip(0..).filter_map(|(key, vm)| Some((key.clone()?, vm)));
            let vm_by_key = index_unique_keys(entries);
            for (key, entry) in keys.iter().zip(&mut matched).filter(|(_, it)| it.is_none()) {
                let key = key.as_ref().filter(|&key| vm_by_key[key].is_some());
                *entry = key.and_then(|key| *series_by_key.get(key)?).filter(|&it| !is_used[it]);
                if let Some(index) = *entry {
                    is_used[index] = true;
                }
            }
        }
    }
    matched
}

/// The names of the `series` that are not in `matched`.
pub(crate) fn list_unmatched_names<'a>(
    matched: &[Option<usize>],
    series: &'a [Series],
) -> Vec<&'a str> {
    let used: HashSet<_> = matched.iter().flatten().collect();
    let unused = series.iter().enumerate().filter(|(index, _)| !used.contains(index));
    unused.map(|(_, series)| series.name.as_str()).collect()
}

/// The index of each key, or `None` if it has several.
fn index_unique_keys(
    entries: impl Iterator<Item = (String, usize)>,
) -> HashMap<String, Option<usize>> {
    let mut indices = HashMap::new();
    for (key, index) in entries {
        let entry = indices.entry(key).or_insert(Some(index));
        *entry = entry.filter(|&other| other == index);
    }
    indices
}

/// Removes the guest type of Proxmox's `qemu/100` and the port of `web:9100`.
fn strip_exporter_affixes(label: &str) -> &str {
    let label = label.strip_prefix("qemu/").or(label.strip_prefix("lxc/")).unwrap_or(label);
    let address = label.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    address.map_or(label, |(host, _)| host)
}

/// Removes the domain of a host name, and leaves an IP address whole.
fn strip_domain(address: &str) -> &str {
    let parts = address.split_once('.').filter(|(host, _)| host.parse::<u8>().is_err());
    parts.map_or(address, |(host, _)| host)
}
