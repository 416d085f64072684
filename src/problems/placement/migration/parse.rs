//! Validates the keys of a running fleet.

use std::iter::repeat_n;

use super::model::MigrationModel;
use crate::energy::watt_hours;
use crate::engine::{Bin, UNASSIGNED};
use crate::problems::placement::instance::resources::lookup;
use crate::problems::placement::{Fleet, FleetObjective, Migration, Quantity, placed};
use crate::problems::{Ids, Invalid, Shown};

const DEFAULT_HORIZON: f64 = 86_400.0;
const SECONDS_PER_HOUR: f64 = 3_600.0;
const DEFAULT_BANDWIDTH: f64 = 10.0;

/// What one watt adds to the objective of a running fleet.
pub(crate) fn get_objective_per_watt(fleet: &Fleet) -> Result<f64, Invalid> {
    Ok(watt_hours(1.0, get_model_horizon(fleet)?))
}

/// Only `power` is counted over the fleet's horizon. In an hour, a watt adds 1 to the others.
fn get_model_horizon(fleet: &Fleet) -> Result<f64, Invalid> {
    let horizon = fleet.horizon.unwrap_or(DEFAULT_HORIZON);
    require_positive(horizon).map_err(|e| e.at("horizon"))?;
    Ok(if fleet.get_objective() == FleetObjective::Power { horizon } else { SECONDS_PER_HOUR })
}

/// The migration model of a running fleet, without its integer costs. A move that is not part of
/// the objective costs `tie_breaking_fee`.
pub(crate) fn parse_migration_model(
    fleet: &Fleet,
    host_ids: &Ids,
    tie_breaking_fee: f64,
) -> Result<MigrationModel, Invalid> {
    let horizon = get_model_horizon(fleet)?;
    let terms = fleet.migration.unwrap_or_default();
    let per_host = require_positive(terms.per_host as f64).map_err(|e| e.at("per_host"));
    let quantity = |value, key| Invalid::unless_quantity(value).map_err(|e| e.at(key));
    per_host
        .and(quantity(terms.power, "power"))
        .and(quantity(terms.overhead, "overhead"))
        .map_err(|e| e.at("migration"))?;
    let (mut host_of, mut memory, mut bandwidth) = (Vec::new(), Vec::new(), Vec::new());
    for (index, host) in fleet.hosts.iter().enumerate() {
        let rate = host.bandwidth.unwrap_or(DEFAULT_BANDWIDTH);
        require_positive(rate).map_err(|e| e.at("bandwidth").at_entry("hosts", index))?;
        bandwidth.extend(repeat_n(rate, host.count.unwrap_or(1)));
    }
    for (index, vm) in fleet.vms.iter().enumerate() {
        let host = vm.host.as_ref().map_or(Ok(UNASSIGNED), |id| host_ids.index(id));
        let copies = vm.count.unwrap_or(1);
        host_of.extend(repeat_n(host.map_err(|e| e.at("host").at_entry("vms", index))?, copies));
        let slots = lookup(&vm.demand, "memory").map_or(&[][..], Quantity::values);
        memory.extend(repeat_n(slots.iter().copied().fold(0.0, f64::max), copies));
    }
    let stated_on = read_power_states(fleet, host_ids, &host_of)?;
    // No plan decides how many evicted VMs one host receives.
    let per_host = if fleet.evictions.is_some() { usize::MAX } else { terms.per_host };
    let terms = Migration { per_host, ..terms };
    let terms = match fleet.get_objective() {
        FleetObjective::Power => terms,
        FleetObjective::Migrations => Migration { power: 0.0, overhead: 1.0, ..terms },
        _ => Migration { power: 0.0, overhead: tie_breaking_fee, ..terms },
    };
    let mut model = MigrationModel::new(host_of, memory, bandwidth, horizon, terms);
    model.stated_on = stated_on;
    Ok(model)
}

/// The stated power state of each host. Refuses `on: false` for a host in `host_of`.
fn read_power_states(
    fleet: &Fleet,
    host_ids: &Ids,
    host_of: &[Bin],
) -> Result<Vec<Option<bool>>, Invalid> {
    let mut is_occupied = vec![false; host_ids.len()];
    for (_, host) in placed(host_of) {
        is_occupied[host] = true;
    }
    let mut states = Vec::new();
    for (index, host) in fleet.hosts.iter().enumerate() {
        let mut copies = states.len()..states.len() + host.count.unwrap_or(1);
        states.resize(copies.end, host.on.or(host.always_on.then_some(true)));
        if let Some(copy) = copies.find(|&copy| host.on == Some(false) && is_occupied[copy]) {
            let cause = format!("host `{}` has `on: false`, but holds a VM", host_ids.name(copy));
            let remedy = "remove `on`, or give its VMs another `host`";
            return Err(Invalid::new(cause, remedy).at("on").at_entry("hosts", index));
        }
    }
    Ok(states)
}

fn require_positive(value: f64) -> Result<(), Invalid> {
    Invalid::unless_quantity(value)?;
    if value >= 1e-9 {
        Ok(())
    } else {
        Err(Invalid::new(format!("{} is too small", Shown(value)), "give more than 0"))
    }
}

/// Refuses the keys that only a redistribution takes.
pub(crate) fn refuse_moving_keys(fleet: &Fleet) -> Result<(), Invalid> {
    let refuse = |keys: &[(&str, bool)]| match keys.iter().find(|(_, is_given)| *is_given) {
        Some((key, _)) => {
            let remedy = "remove it, or set `problem` to `redistribution`";
            Err(Invalid::new(format!("a placement takes no `{key}`"), remedy).at(key))
        }
        None => Ok(()),
    };
    if fleet.objective == Some(FleetObjective::Migrations) {
        let cause = "the objective `migrations` needs the present `host` of each VM";
        let remedy = "give a redistribution, or choose another objective";
        return Err(Invalid::new(cause, remedy).at("objective"));
    }
    refuse(&[
        ("horizon", fleet.horizon.is_some()),
        ("migration", fleet.migration.is_some()),
        ("evictions", fleet.evictions.is_some()),
    ])?;
    for (index, host) in fleet.hosts.iter().enumerate() {
        refuse(&[
            ("bandwidth", host.bandwidth.is_some()),
            ("drain", host.drain),
            ("on", host.on.is_some()),
        ])
        .map_err(|e| e.at_entry("hosts", index))?;
    }
    fleet.vms.iter().enumerate().try_for_each(|(index, vm)| {
        refuse(&[("host", vm.host.is_some()), ("movable", vm.movable.is_some())])
            .map_err(|e| e.at_entry("vms", index))
    })
}
