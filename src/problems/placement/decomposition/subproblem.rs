//! Splits a large fleet into small ones, whose answers can be put together.
//!
//! Feasible parts make a feasible whole, but for failover and for a rule whose VMs have
//! no hosts yet and are too many for one part.

use std::sync::OnceLock;

use super::partition::Partition;
use crate::engine::{Bin, Item, Part, Problem, Random, parallel};
use crate::problems::Ids;
use crate::problems::placement::constraints::HostMap;
use crate::problems::placement::indexing::{list_members, renumber_keys};
use crate::problems::placement::instance::{Annotations, Costs};
use crate::problems::placement::{HostType, Placement, Shape};

impl Placement {
    /// At most so many `parts`, each with its share of the `open` hosts and of the others. They
    /// know nothing of failover but the hosts that it keeps on.
    pub(crate) fn split(
        &self,
        assignment: &[Bin],
        open: &[bool],
        parts: usize,
        random: &mut Random,
    ) -> Vec<Part<Self>> {
        let parts = parts.clamp(1, self.bins().max(1));
        let partition = Partition::new(self, assignment, open, parts, random);
        let mut members = vec![(Vec::new(), Vec::new()); parts];
        partition.of_vm.iter().enumerate().for_each(|(vm, &part)| members[part].0.push(vm));
        let mut local_indices = Vec::with_capacity(self.bins());
        for (host, &part) in partition.of_host.iter().enumerate() {
            local_indices.push(members[part].1.len());
            members[part].1.push(host);
        }
        let remaining_moves =
            self.migration.get_budget().count_remaining(self.migration.moves(assignment));
        let build_part = |index: usize| {
            let (vms, hosts) = members[index].clone();
            if vms.is_empty() {
                return None;
            }
            let remaining_moves =
                remaining_moves / parts + usize::from(index < remaining_moves % parts);
            let host_map = HostMap {
                part: index,
                part_of_host: &partition.of_host,
                local_indices: &local_indices,
            };
            let builder = SubproblemBuilder {
                whole: self,
                assignment,
                host_map,
                is_uncut: &partition.is_uncut,
                vms,
                hosts,
            };
            Some(builder.build(remaining_moves))
        };
        parallel::filter_map_indices(parts, &build_part)
    }
}

/// One part, in the terms of the whole.
struct SubproblemBuilder<'a> {
    whole: &'a Placement,
    assignment: &'a [Bin],
    host_map: HostMap<'a>,
    /// For each level, whether each domain lies in one part.
    is_uncut: &'a [bool],
    vms: Vec<Item>,
    hosts: Vec<Bin>,
}

impl SubproblemBuilder<'_> {
    fn build(self, remaining_moves: usize) -> Part<Placement> {
        let whole = self.whole;
        let (shapes, shape_of) = renumber_keys(self.vms.iter().map(|&vm| whole.shape_of(vm)));
        let shapes = shapes.iter().zip(list_members(&shape_of)).map(|(&shape, vms)| {
            let Shape { demand, activity, .. } = &whole.shapes[shape];
            Shape { demand: demand.clone(), activity: activity.clone(), vms }
        });
        let (types, type_of) = renumber_keys(self.hosts.iter().map(|&host| whole.type_of(host)));
        let types = types.iter().zip(list_members(&type_of));
        let types = types.map(|(&kind, hosts)| whole.types[kind].with_hosts(hosts));
        let (shapes, types): (Vec<_>, Vec<HostType>) = (shapes.collect(), types.collect());
        let costs = Costs::new(&shapes, &types, whole.get_cost_basis());
        let members = (&self.vms[..], &self.hosts[..]);
        let mut soft_rules =
            whole.soft_rules.restrict(whole.levels(), members, self.host_map, self.assignment);
        soft_rules.set_cost_per_watt(costs.per_watt);
        let assignment: Vec<_> =
            self.vms.iter().map(|&vm| self.host_map.to_local(self.assignment[vm])).collect();
        let min_hosts = whole.min_hosts * self.hosts.len() / whole.bins();
        let mut problem = Placement {
            vm_ids: Ids::numbered("VM", self.vms.len()),
            host_ids: Ids::numbered("host", self.hosts.len()),
            annotations: Annotations::default(),
            dimensions: whole.dimensions.clone(),
            utilisation_dimensions: whole.utilisation_dimensions(),
            constraint_set: whole.constraint_set.restrict(
                &self.vms,
                &self.hosts,
                self.host_map,
                &assignment,
                self.is_uncut,
            ),
            min_hosts,
            stated_min_hosts: min_hosts,
            pools: None,
            failure_domains: None,
            soft_rules,
            objective: whole.objective,
            power_model: None,
            spare_order: Vec::new(),
            migration: whole.migration.restrict(
                &self.vms,
                &self.hosts,
                self.host_map,
                &assignment,
                remaining_moves,
                costs.per_watt,
            ),
            host_classes: OnceLock::new(),
            shapes,
            shape_of,
            types,
            type_of,
            costs,
        };
        if min_hosts > 0 {
            problem.order_spares();
        }
        Part { problem, items: self.vms, bins: self.hosts, assignment }
    }
}
