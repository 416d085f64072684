//! Gives the copies of a counted host or VM entries of their own, so that they can differ.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::problems::placement::{Fleet, Host, Vm};
use crate::problems::{Invalid, limits};

/// Says from the indices of an entry's copies whether to split it.
type Predicate<'a> = &'a dyn Fn(Range<usize>) -> bool;

/// The `count` of each entry that was split, by its id.
type SplitCounts = FxHashMap<String, usize>;

trait Entry: Clone {
    const KEY: &str;
    fn get_id_and_count(&self) -> (&str, Option<usize>);
    fn count_values(&self) -> usize;
    fn create_copy(&self, id: String) -> Self;
}

impl Entry for Host {
    const KEY: &str = "hosts";

    fn get_id_and_count(&self) -> (&str, Option<usize>) {
        (&self.id, self.count)
    }

    fn count_values(&self) -> usize {
        let named = [&self.capacity, &self.limit, &self.joules_per].map(|named| named.0.len());
        named.iter().sum::<usize>() + self.labels.0.len() + self.power.as_ref().map_or(0, Vec::len)
    }

    /// Scripts address the copies of a host by their ids, so `name` must not replace those.
    fn create_copy(&self, id: String) -> Self {
        Self { id, count: None, name: None, ..self.clone() }
    }
}

impl Entry for Vm {
    const KEY: &str = "vms";

    fn get_id_and_count(&self) -> (&str, Option<usize>) {
        (&self.id, self.count)
    }

    fn count_values(&self) -> usize {
        let quantities = self.demand.iter().map(|(_, quantity)| quantity).chain(&self.load);
        quantities.map(|quantity| quantity.values().len()).sum::<usize>() + self.activity.0.len()
    }

    fn create_copy(&self, id: String) -> Self {
        Self { id, count: None, ..self.clone() }
    }
}

/// Splits the counted hosts of a valid `fleet` that satisfy `should_split`.
pub(super) fn split_hosts(fleet: &mut Fleet, should_split: Predicate) -> Result<(), Invalid> {
    let counts = split_entries(&mut fleet.hosts, should_split)?;
    for ids in fleet.rules.iter_mut().filter_map(|rule| rule.hosts.as_mut()) {
        expand_ids(ids, &counts);
    }
    Ok(())
}

/// Splits the counted VMs of a valid `fleet` that satisfy `should_split`.
pub(super) fn split_vms(fleet: &mut Fleet, should_split: Predicate) -> Result<(), Invalid> {
    let counts = split_entries(&mut fleet.vms, should_split)?;
    for rule in &mut fleet.rules {
        for ids in rule.others.iter_mut().chain([&mut rule.vms]) {
            expand_ids(ids, &counts);
        }
    }
    Ok(())
}

/// The indices of the copies of each entry, given the `counts` of the entries.
pub(super) fn list_ranges(counts: impl Iterator<Item = Option<usize>>) -> Vec<Range<usize>> {
    let mut end = 0;
    let get_range = |count: Option<usize>| {
        let start = end;
        end += count.unwrap_or(1);
        start..end
    };
    counts.map(get_range).collect()
}

fn split_entries<T: Entry>(
    entries: &mut Vec<T>,
    should_split: Predicate,
) -> Result<SplitCounts, Invalid> {
    let ranges = list_ranges(entries.iter().map(|entry| entry.get_id_and_count().1));
    let mut counts = SplitCounts::default();
    let mut value_count = 0usize;
    for (entry, range) in entries.iter().zip(ranges) {
        if let (id, Some(count @ 1..)) = entry.get_id_and_count()
            && should_split(range)
        {
            counts.insert(id.to_owned(), count);
            value_count = value_count.saturating_add(count.saturating_mul(entry.count_values()));
        }
    }
    let what = format!("values in the copies of {}", T::KEY);
    Invalid::unless_within(value_count, limits::CELLS, &what).map_err(|e| e.at(T::KEY))?;
    for entry in std::mem::take(entries) {
        let (id, _) = entry.get_id_and_count();
        match counts.get(id) {
            Some(&count) => entries.extend(iter_ids(id, count).map(|id| entry.create_copy(id))),
            None => entries.push(entry),
        }
    }
    Ok(counts)
}

fn expand_ids(ids: &mut Vec<String>, counts: &SplitCounts) {
    for id in std::mem::take(ids) {
        match counts.get(&id) {
            Some(&count) => ids.extend(iter_ids(&id, count)),
            None => ids.push(id),
        }
    }
}

fn iter_ids(id: &str, count: usize) -> impl Iterator<Item = String> {
    (1..=count).map(move |copy| format!("{id}-{copy}"))
}
