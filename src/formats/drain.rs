//! Drains hosts that are named apart from their fleet.

use super::copies::split_hosts;
use crate::problems::placement::Fleet;
use crate::problems::redistribution::Redistribution;
use crate::problems::{Ids, Invalid, limits, nearest};

/// Marks these `hosts` of a running fleet as drained.
pub(super) fn drain(fleet: &mut Fleet, hosts: &[String]) -> Result<(), Invalid> {
    if hosts.is_empty() {
        return Ok(());
    }
    let entries = fleet.hosts.iter().map(|host| (host.id.as_str(), host.count));
    let ids = Ids::expand("hosts", "host", limits::BINS, entries)?;
    let mut drained = vec![false; ids.len()];
    for id in hosts {
        drained[ids.indices(id).map_err(|_| unknown(id, fleet, &ids))?].fill(true);
    }
    if fleet.hosts.iter().any(|host| host.count.is_some()) {
        // A fault is found while the entries are still where the file has them.
        Redistribution::new(fleet)?;
        split_hosts(fleet, &|_| true)?;
    }
    let hosts = fleet.hosts.iter_mut().filter(|host| host.count != Some(0));
    hosts.zip(drained).for_each(|(host, drained)| host.drain |= drained);
    Ok(())
}

fn unknown(id: &str, fleet: &Fleet, ids: &Ids) -> Invalid {
    let known = fleet.hosts.iter().map(|host| host.id.as_str()).chain(ids.iter());
    let remedy = match nearest(id, known) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("choose from {}", ids.list(&Vec::from_iter(0..ids.len()))),
    };
    Invalid::new(format!("there is no host `{id}` to drain"), remedy)
}
