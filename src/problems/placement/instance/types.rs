//! The dimensions of a fleet, and its classes of identical VMs and hosts.

use crate::energy::PowerCurve;
use crate::engine::{Bin, Item};
use crate::problems::placement::add;

/// One sum that is limited on every host: a resource, in one time slot if it varies.
#[derive(Clone, Debug)]
pub struct Dimension {
    /// The resource, or `load`.
    pub resource: String,
    /// The time slot, from 0.
    pub slot: Option<usize>,
    /// How much of the resource one integer stands for.
    pub unit: f64,
}

/// VMs that differ in nothing but their rules.
#[derive(Clone, Debug)]
pub struct Shape {
    /// The demand in each dimension.
    pub demand: Vec<i64>,
    /// Events a second of each kind.
    pub activity: Vec<f64>,
    /// The VMs, in order.
    pub vms: Vec<Item>,
}

/// Hosts that differ in nothing but their labels and rules.
#[derive(Clone, Debug)]
pub struct HostType {
    /// The most that one VM may demand in each dimension.
    pub max_vm_demand: Vec<i64>,
    /// The most that all VMs together may demand in each dimension.
    pub limit: Vec<i64>,
    /// The limit in each dimension as the user gave it, in the resource's own unit.
    pub stated_limit: Vec<f64>,
    /// The same, but not cut to 0 by a drain.
    pub full_limit: Vec<f64>,
    /// The most for one VM in each dimension, in the resource's own unit.
    pub stated_max_vm_demand: Vec<f64>,
    /// The share of the limit that one integer takes in each dimension, or 0 where that limit is 0.
    pub share_per_unit: Vec<f64>,
    /// Watts by utilisation, or the flat cost of another objective.
    pub curve: PowerCurve,
    /// The utilisation that one integer adds in a utilisation dimension.
    pub utilisation_per_unit: f64,
    /// Joules for an event of each kind.
    pub joules_per: Vec<f64>,
    /// Whether it is on even when empty.
    pub always_on: bool,
    /// Whether it must end empty, and off unless it is `always_on`. It has no capacity.
    pub drain: bool,
    /// The hosts, in order.
    pub hosts: Vec<Bin>,
}

impl HostType {
    /// The same type, made of other hosts.
    pub(crate) fn with_hosts(&self, hosts: Vec<Bin>) -> Self {
        Self {
            max_vm_demand: self.max_vm_demand.clone(),
            limit: self.limit.clone(),
            stated_limit: self.stated_limit.clone(),
            full_limit: self.full_limit.clone(),
            stated_max_vm_demand: self.stated_max_vm_demand.clone(),
            share_per_unit: self.share_per_unit.clone(),
            curve: self.curve.clone(),
            joules_per: self.joules_per.clone(),
            hosts,
            ..*self
        }
    }

    /// Whether it may be on in a solution.
    pub(crate) fn may_be_on(&self) -> bool {
        !self.drain || self.always_on
    }

    /// Whether a VM of `shape` fits an empty host.
    pub fn admits(&self, shape: &Shape) -> bool {
        !self.drain
            && shape
                .demand
                .iter()
                .zip(&self.max_vm_demand)
                .all(|(demand, max_vm_demand)| demand <= max_vm_demand)
    }

    /// The watts that the activity of a VM of `shape` adds.
    pub fn activity_watts(&self, shape: &Shape) -> f64 {
        shape.activity.iter().zip(&self.joules_per).map(|(rate, joules)| rate * joules).sum()
    }

    /// The mean watts, activity aside, of a host that is on with these `loads`, one a time slot.
    pub fn watts(&self, loads: &[i64]) -> f64 {
        let watts = |&used: &i64| self.curve.watts(used as f64 * self.utilisation_per_unit);
        match loads.len() {
            0 => self.curve.idle(),
            slots => loads.iter().map(watts).sum::<f64>() / slots as f64,
        }
    }
}

/// Hosts that differ in nothing but their labels and rules, not even in what they hold now. Where
/// no VM runs yet, each type is one host class.
#[derive(Clone, Debug)]
pub(crate) struct HostClass {
    pub kind: usize,
    pub hosts: Vec<Bin>,
    /// What each host holds, by shape and then by falling fee.
    pub residents: Vec<Residents>,
}

/// Like VMs on one host.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Residents {
    pub shape: usize,
    pub copies: usize,
    /// No feasible answer moves one of them for less, in watts over the horizon.
    pub fee: f64,
}

impl HostClass {
    /// The fees of emptying one host.
    pub fn fees(&self) -> f64 {
        self.residents.iter().map(|residents| residents.fee * residents.copies as f64).sum()
    }

    /// The number of VMs on one host.
    pub fn vms(&self) -> usize {
        self.residents.iter().map(|residents| residents.copies).sum()
    }

    /// The residents of one shape.
    pub fn residents_of(&self, shape: usize) -> &[Residents] {
        let rest = &self.residents[self.residents.partition_point(|r| r.shape < shape)..];
        &rest[..rest.partition_point(|r| r.shape == shape)]
    }
}

pub(crate) fn total_demand(shapes: &[Shape], dimensions: usize) -> Vec<i64> {
    let mut total = vec![0; dimensions];
    shapes.iter().for_each(|shape| add(&mut total, &shape.demand, shape.vms.len() as i64));
    total
}

impl std::fmt::Display for Dimension {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.slot {
            Some(slot) => write!(f, "{} in time slot {}", self.resource, slot + 1),
            None => f.write_str(&self.resource),
        }
    }
}
