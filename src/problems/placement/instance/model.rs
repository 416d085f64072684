//! The validated problem, and queries on it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::annotations::Annotations;
use super::costs::{CostBasis, Costs};
use super::objective::FleetObjective;
use super::types::{Dimension, HostClass, HostType, Shape, total_demand};
use crate::engine::{Bin, Item, Problem};
use crate::problems::Ids;
use crate::problems::placement::constraints::{ConstraintSet, SoftRules};
use crate::problems::placement::{
    Constraint, FailureDomains, Level, MigrationModel, Pools, add, placed,
};

/// A validated placement problem. Its items are VMs and its bins are hosts.
#[derive(Clone, Debug)]
pub struct Placement {
    pub(crate) vm_ids: Ids,
    pub(crate) host_ids: Ids,
    pub(crate) annotations: Annotations,
    pub(crate) dimensions: Vec<Dimension>,
    pub(crate) utilisation_dimensions: Range<usize>,
    pub(crate) shapes: Vec<Shape>,
    pub(crate) shape_of: Vec<usize>,
    pub(crate) types: Vec<HostType>,
    pub(crate) type_of: Vec<usize>,
    pub(crate) constraint_set: ConstraintSet,
    pub(crate) soft_rules: SoftRules,
    /// The fewest hosts that can be on: as stated, or more to survive the loss of one.
    pub(crate) min_hosts: usize,
    pub(crate) stated_min_hosts: usize,
    pub(crate) pools: Option<Pools>,
    pub(crate) failure_domains: Option<FailureDomains>,
    pub(crate) objective: FleetObjective,
    /// Under another objective than `power`, the fleet with its power curves, for reports.
    pub(crate) power_model: Option<Arc<Placement>>,
    /// The hosts that may be kept on as spares, by rising idle power. Empty if none is ever needed.
    pub(crate) spare_order: Vec<Bin>,
    pub(crate) costs: Costs,
    pub(crate) migration: MigrationModel,
    pub(crate) host_classes: OnceLock<Vec<HostClass>>,
}

impl Placement {
    /// The names of the VMs.
    pub fn vm_ids(&self) -> &Ids {
        &self.vm_ids
    }

    /// The names of the hosts.
    pub fn host_ids(&self) -> &Ids {
        &self.host_ids
    }

    /// The sums that are limited.
    #[doc(hidden)]
    pub fn columns(&self) -> &[Dimension] {
        &self.dimensions
    }

    /// The dimensions that set a host's utilisation: the load or else the CPU, in each slot. Empty
    /// when utilisation changes no host's power.
    pub(crate) fn utilisation_dimensions(&self) -> Range<usize> {
        self.utilisation_dimensions.clone()
    }

    /// The distinct VMs.
    pub(crate) fn shapes(&self) -> &[Shape] {
        &self.shapes
    }

    /// The index of a VM's shape.
    pub(crate) fn shape_of(&self, vm: Item) -> usize {
        self.shape_of[vm]
    }

    /// A VM's shape.
    #[doc(hidden)]
    pub fn shape(&self, vm: Item) -> &Shape {
        &self.shapes[self.shape_of[vm]]
    }

    /// The distinct hosts.
    #[doc(hidden)]
    pub fn types(&self) -> &[HostType] {
        &self.types
    }

    /// The index of a host's type.
    #[doc(hidden)]
    pub fn type_of(&self, host: Bin) -> usize {
        self.type_of[host]
    }

    /// A host's type.
    #[doc(hidden)]
    pub fn host_type(&self, host: Bin) -> &HostType {
        &self.types[self.type_of[host]]
    }

    /// The rules and packages.
    #[doc(hidden)]
    pub fn constraints(&self) -> &[Constraint] {
        &self.constraint_set.constraints
    }

    /// The indices of the constraints on a VM.
    pub(crate) fn constraints_of(&self, vm: Item) -> &[usize] {
        self.constraint_set.get_indices(vm)
    }

    /// A key that is equal for VMs that every constraint and soft rule treats alike.
    pub(crate) fn get_constraint_signature(&self, vm: Item) -> [&[usize]; 2] {
        [self.constraint_set.get_signature(vm), self.soft_rules.get_signature(vm)]
    }

    /// The constraints, and then those of the soft rules.
    pub(crate) fn iter_all_constraints(&self) -> impl Iterator<Item = &Constraint> {
        self.constraints().iter().chain(self.soft_rules.iter().map(|rule| rule.constraint))
    }

    /// The ways that constraints group hosts.
    #[doc(hidden)]
    pub fn levels(&self) -> &[Level] {
        &self.constraint_set.levels
    }

    /// The initial hosts, migration costs and move budget. Neutral outside a redistribution.
    #[inline]
    #[doc(hidden)]
    pub fn migration(&self) -> &MigrationModel {
        &self.migration
    }

    /// How many hosts must be on, for `min_hosts` or to hold the VMs after one has failed.
    #[doc(hidden)]
    pub fn min_hosts(&self) -> usize {
        self.min_hosts
    }

    /// The fleet's own `min_hosts`.
    pub(crate) fn stated_min_hosts(&self) -> usize {
        self.stated_min_hosts
    }

    /// The hosts that stand in for each other, if the fleet must survive the loss of a host or a domain.
    pub(crate) fn pools(&self) -> Option<&Pools> {
        self.pools.as_ref()
    }

    /// The fleet's `survive_host_loss`.
    pub(crate) fn survives_host_loss(&self) -> bool {
        self.pools().is_some_and(|pools| pools.pools.first().is_none_or(|it| it.host_failures > 0))
    }

    /// The domains of `survive_domain_loss`.
    pub(crate) fn failure_domains(&self) -> Option<&FailureDomains> {
        self.failure_domains.as_ref()
    }

    /// Whether the objective is watts.
    pub fn has_power(&self) -> bool {
        self.objective == FleetObjective::Power
    }

    /// What is minimised. A fleet without power curves has `Hosts` in place of `Power`.
    pub fn get_objective(&self) -> FleetObjective {
        self.objective
    }

    /// Whether it must survive the loss of a host or of a domain.
    pub(crate) fn has_failover(&self) -> bool {
        self.pools.is_some() || self.failure_domains.is_some()
    }

    /// Whether each host costs 1, and no move costs anything.
    pub(crate) fn has_unit_costs(&self) -> bool {
        self.objective == FleetObjective::Hosts && self.migration.is_neutral()
    }

    /// The same fleet with its power curves as costs, if it has them.
    pub(crate) fn get_power_model(&self) -> Option<&Self> {
        if self.has_power() { Some(self) } else { self.power_model.as_deref() }
    }

    pub(crate) fn get_cost_basis(&self) -> CostBasis {
        CostBasis {
            objective: self.objective,
            dimension_count: self.dimensions.len(),
            utilisation_dimension_count: self.utilisation_dimensions.len(),
            max_penalty: self.soft_rules.get_max_penalty(),
        }
    }

    /// Whether `vm` fits `host` on top of the sums `used`, constraints aside.
    #[inline]
    pub(crate) fn has_room(&self, vm: Item, host: Bin, used: &[i64]) -> bool {
        let host_type = self.host_type(host);
        let shape = self.shape(vm);
        let mut dimensions = used.iter().zip(&shape.demand).zip(&host_type.limit);
        dimensions.all(|((used, demand), limit)| used + demand <= *limit) && host_type.admits(shape)
    }

    /// The share of the hosts that it may use that `vm` takes.
    pub(crate) fn get_restricted_size(&self, vm: Item) -> f64 {
        let allowed = self.constraint_set.count_allowed_hosts(vm, self.bins());
        self.costs.size(self.shape(vm)) * (self.bins() as f64 / allowed.max(1) as f64)
    }

    /// The demand of all VMs in each dimension.
    #[doc(hidden)]
    pub fn total_demand(&self) -> Vec<i64> {
        total_demand(&self.shapes, self.dimensions.len())
    }

    /// The demand of some VMs in each dimension.
    pub(crate) fn demand_of(&self, vms: &[Item]) -> Vec<i64> {
        let mut demand = vec![0; self.dimensions.len()];
        vms.iter().for_each(|&vm| add(&mut demand, &self.shape(vm).demand, 1));
        demand
    }

    /// For each resource among `dimensions`, the dimension where `used` is highest.
    pub(crate) fn worst_slots(
        &self,
        dimensions: &[usize],
        used: &[i64],
    ) -> impl Iterator<Item = usize> {
        let resources = dimensions
            .chunk_by(|&a, &b| self.dimensions[a].resource == self.dimensions[b].resource);
        resources.filter_map(|slots| slots.iter().copied().max_by_key(|&dimension| used[dimension]))
    }

    /// The sums of the dimensions, host by host, and the number of VMs on each host.
    pub(crate) fn usage(&self, assignment: &[Bin]) -> (Vec<i64>, Vec<usize>) {
        let width = self.dimensions.len();
        let (mut used, mut residents) = (vec![0; self.bins() * width], vec![0; self.bins()]);
        for (vm, host) in placed(assignment) {
            residents[host] += 1;
            add(&mut used[host * width..][..width], &self.shape(vm).demand, 1);
        }
        (used, residents)
    }

    /// Whether each host is always on or among `hosts`, which may name one that does not exist.
    pub(crate) fn hosts_on<'a>(&self, hosts: impl IntoIterator<Item = &'a Bin>) -> Vec<bool> {
        let mut on: Vec<_> = (0..self.bins()).map(|host| self.host_type(host).always_on).collect();
        hosts.into_iter().filter(|&&host| host < self.bins()).for_each(|&host| on[host] = true);
        on
    }

    /// The hosts that are drained and stay on. They belong to no pool.
    pub(crate) fn iter_drained_hosts_on(&self) -> impl Iterator<Item = Bin> {
        let types = self.types.iter().filter(|kind| kind.drain && kind.always_on);
        types.flat_map(|kind| kind.hosts.iter().copied())
    }

    /// The watts of the `powered` hosts under an `assignment` that may omit VMs.
    pub(crate) fn compute_watts(&self, assignment: &[Bin], powered: &[bool]) -> f64 {
        let (used, _) = self.usage(assignment);
        let hosts = (0..self.bins()).filter(|&host| powered[host]).map(|host| {
            self.host_type(host)
                .watts(&used[host * self.dimensions.len()..][self.utilisation_dimensions()])
        });
        let activity = placed(assignment)
            .map(|(vm, host)| self.host_type(host).activity_watts(self.shape(vm)));
        hosts.chain(activity).fold(0.0, |sum, watts| sum + watts)
    }

    /// The peak share of each host under an `assignment` that may omit VMs.
    pub(crate) fn compute_peak_shares(&self, assignment: &[Bin]) -> Vec<f64> {
        let (used, _) = self.usage(assignment);
        let get_used = |host: Bin| &used[host * self.dimensions.len()..];
        (0..self.bins())
            .map(|host| self.host_type(host).compute_peak_share(get_used(host)))
            .collect()
    }

    /// The least fall in a peak share for which VMs move: one point in a running fleet under
    /// `balance`, and otherwise 0.
    pub(crate) fn get_min_share_gain(&self) -> f64 {
        let is_running = !self.migration.is_neutral();
        if is_running && self.objective == FleetObjective::Balance { 0.01 } else { 0.0 }
    }

    /// The objective of the end state, without moves and penalties.
    pub(crate) fn compute_host_term(&self, assignment: &[Bin], powered: &[bool]) -> f64 {
        match self.objective {
            FleetObjective::Balance => {
                self.compute_peak_shares(assignment).into_iter().fold(0.0, f64::max)
            }
            _ => self.compute_watts(assignment, powered),
        }
    }

    /// The cheapest empty hosts, as many as are `missing`.
    pub(crate) fn spares(
        &self,
        missing: usize,
        is_empty: impl Fn(Bin) -> bool,
    ) -> impl Iterator<Item = Bin> {
        self.spare_order.iter().copied().filter(move |&host| is_empty(host)).take(missing)
    }
}
