//! Refuses a fleet whose values make no sense, and says where.

use super::fleet::{Fleet, Host, Quantity, Vm};
use super::objective::FleetObjective;
use super::resources::{CPU, LOAD, lookup};
use crate::problems::{Invalid, Named, limits};

pub(crate) fn validate(fleet: &Fleet) -> Result<(), Invalid> {
    let has_power = fleet.has_power();
    validate_host_failures(fleet, fleet.host_failures)?;
    for (index, host) in fleet.hosts.iter().enumerate() {
        validate_host(host, has_power)
            .and_then(|()| validate_cost(fleet, host))
            .and_then(|()| validate_host_failures(fleet, host.host_failures))
            .map_err(|e| e.at_entry("hosts", index))?;
    }
    let has_load = fleet.vms.iter().any(|vm| vm.load.is_some());
    let mut slots = None;
    for (index, vm) in fleet.vms.iter().enumerate() {
        validate_vm(vm, has_load, &mut slots).map_err(|e| e.at_entry("vms", index))?;
    }
    Ok(())
}

fn validate_host_failures(fleet: &Fleet, host_failures: Option<usize>) -> Result<(), Invalid> {
    let result = match host_failures {
        None => Ok(()),
        Some(0) => Err(Invalid::new(
            "`host_failures` is 0",
            "give 1 or more, or remove it and `survive_host_loss`",
        )),
        Some(_) if !fleet.survive_host_loss => Err(Invalid::new(
            "`host_failures` has no effect without `survive_host_loss`",
            "set `survive_host_loss` to true, or remove `host_failures`",
        )),
        Some(count) => Invalid::unless_within(count, limits::HOST_FAILURES, "host failures"),
    };
    result.map_err(|e| e.at("host_failures"))
}

fn validate_cost(fleet: &Fleet, host: &Host) -> Result<(), Invalid> {
    match host.cost {
        Some(cost) => Invalid::unless_quantity(cost).map_err(|e| e.at("cost")),
        None if fleet.objective == Some(FleetObjective::Cost) => Err(Invalid::new(
            format!("host `{}` has no `cost`, which the objective `cost` needs", host.id),
            "give every host its `cost`, or choose another objective",
        )),
        None => Ok(()),
    }
}

fn validate_host(host: &Host, has_power: bool) -> Result<(), Invalid> {
    let quantity = |_: &str, &value: &f64| Invalid::unless_quantity(value);
    each(&host.capacity, |name, value| not_load(name).and(quantity(name, value)))
        .map_err(|e| e.at("capacity"))?;
    each(&host.limit, |name, value| limited(host, name).and(quantity(name, value)))
        .map_err(|e| e.at("limit"))?;
    each(&host.joules_per, quantity).map_err(|e| e.at("joules_per"))?;
    match &host.power {
        Some(points) => {
            Invalid::unless_within(points.len(), limits::CURVE_POINTS, "points")
                .map_err(|e| e.at("power"))?;
            let point = |(index, &watts)| {
                Invalid::unless_quantity(watts).map_err(|e| e.at_entry("power", index))
            };
            points.iter().enumerate().try_for_each(point)
        }
        None if has_power => Err(Invalid::new(
            format!("host `{}` has no `power`, but others do", host.id),
            "give `power` for every host, or for none to minimise the number of hosts",
        )),
        None => Ok(()),
    }
}

fn validate_vm(vm: &Vm, has_load: bool, slots: &mut Option<usize>) -> Result<(), Invalid> {
    each(&vm.demand, |name, demand| not_load(name).and(series(demand, slots)))
        .map_err(|e| e.at("demand"))?;
    each(&vm.activity, |_, &rate| Invalid::unless_quantity(rate)).map_err(|e| e.at("activity"))?;
    let depth = vm.package.as_ref().map_or(0, |path| path.split('/').count());
    Invalid::unless_within(depth, limits::PATH_DEPTH, "parts").map_err(|e| e.at("package"))?;
    match &vm.load {
        Some(load) => series(load, slots).map_err(|e| e.at("load")),
        None if has_load => Err(Invalid::new(
            format!("VM `{}` has no `load`, but others do", vm.id),
            "give `load` for every VM, or for none",
        )),
        None => Ok(()),
    }
}

fn each<T>(
    named: &Named<T>,
    mut check: impl FnMut(&str, &T) -> Result<(), Invalid>,
) -> Result<(), Invalid> {
    Invalid::unless_within(named.0.len(), limits::RESOURCES, "names")?;
    named.iter().enumerate().try_for_each(|(index, (name, value))| {
        let checked =
            match named.iter().take(index).find(|(other, _)| other.eq_ignore_ascii_case(name)) {
                Some((other, _)) => {
                    Err(Invalid::new(format!("`{name}` repeats `{other}`"), "keep one of them"))
                }
                None => check(name, value),
            };
        checked.map_err(|e| e.at(name))
    })
}

fn not_load(name: &str) -> Result<(), Invalid> {
    if !name.eq_ignore_ascii_case(LOAD) {
        return Ok(());
    }
    let remedy =
        "give a VM's real CPU use as its own `load` key, or call the resource something else";
    Err(Invalid::new("`load` is not a resource", remedy))
}

/// A slip in the name of a limit would silently drop a reserve.
fn limited(host: &Host, name: &str) -> Result<(), Invalid> {
    let is_general = [CPU, LOAD].iter().any(|general| general.eq_ignore_ascii_case(name));
    if is_general || lookup(&host.capacity, name).is_some() {
        return Ok(());
    }
    Err(Invalid::unknown(
        "capacity",
        name,
        host.capacity.iter().map(|(name, _)| name).chain([LOAD]),
    ))
}

fn series(quantity: &Quantity, slots: &mut Option<usize>) -> Result<(), Invalid> {
    if let Quantity::Slots(values) = quantity {
        let (given, expected) = (values.len(), *slots.get_or_insert(values.len()));
        Invalid::unless_within(given, limits::SLOTS, "time slots")?;
        if given == 0 {
            return Err(Invalid::new(
                "the list of time slots is empty",
                "give a number, or one a slot",
            ));
        }
        if given != expected {
            let cause =
                format!("this list has {given} time slots, but an earlier one has {expected}");
            return Err(Invalid::new(cause, "make all lists equally long"));
        }
    }
    quantity.values().iter().try_for_each(|&value| Invalid::unless_quantity(value))
}
