//! Reduces a target makespan to a placement with one resource.

use crate::engine::{Effort, Meter};
use crate::problems::mapping::ProportionalModel;
use crate::problems::placement::{Fleet, Host, Placement, Quantity, Vm};

/// The steps to build a placement and its state, for each task and VM.
const BUILD_EFFORT: Effort = 40;
const RESOURCE: &str = "size";

/// The placement that is feasible exactly if `model` can end by `makespan`, with tasks and VMs in
/// the model's order. `None` if `meter` has no time to build it.
pub(super) fn build_placement(
    model: &ProportionalModel,
    makespan: f64,
    meter: &mut Meter,
) -> Option<Placement> {
    if !meter.affords(BUILD_EFFORT * (model.sizes.len() + model.speeds.len()) as Effort) {
        return None;
    }
    let capacities: Vec<_> =
        (0..model.speeds.len()).map(|vm| model.get_capacity(vm, makespan)).collect();
    // A flat 1 W still counts hosts, and selects the pricing heuristics that suit mixed hosts.
    let power = (capacities.first() != capacities.last()).then(|| vec![1.0, 1.0]);
    let hosts = capacities.chunk_by(i64::eq).enumerate().map(|(index, capacities)| Host {
        id: index.to_string(),
        count: Some(capacities.len()),
        capacity: [(RESOURCE, capacities[0] as f64)].into_iter().collect(),
        power: power.clone(),
        ..Host::default()
    });
    let vms = model.sizes.chunk_by(i64::eq).enumerate().map(|(index, sizes)| Vm {
        id: index.to_string(),
        count: Some(sizes.len()),
        demand: [(RESOURCE, Quantity::Steady(sizes[0] as f64))].into_iter().collect(),
        ..Vm::default()
    });
    Placement::new(&Fleet { hosts: hosts.collect(), vms: vms.collect(), ..Fleet::default() }).ok()
}
