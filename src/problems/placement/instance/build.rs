//! Makes the model from a fleet, grouping identical VMs and hosts.

use std::iter::repeat_n;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::annotations::Annotations;
use super::costs::{CostBasis, Costs};
use super::fleet::{Fleet, Host};
use super::model::Placement;
use super::objective::FleetObjective;
use super::resources::{CPU, LOAD, Resource, distinct, lookup};
use super::types::{HostType, Shape};
use super::validate::validate;
use crate::energy::PowerCurve;
use crate::engine::parallel;
use crate::math::SharedSort;
use crate::problems::placement::MigrationModel;
use crate::problems::placement::constraints::parse_constraints;
use crate::problems::placement::migration::{
    get_objective_per_watt, parse_migration_model, refuse_moving_keys,
};
use crate::problems::{Ids, Invalid, Named, limits};

/// The minimum length of `vms` at which constraints are parsed in parallel with the grouping.
const MIN_ENTRIES_FOR_PARALLEL_BUILD: usize = 10_000;

impl Placement {
    /// Validates a fleet.
    pub fn new(fleet: &Fleet) -> Result<Self, Invalid> {
        refuse_moving_keys(fleet)?;
        Self::build(fleet, 1.0)
    }

    /// Validates a running fleet. Scores then count each VM's move from its present host, as watts
    /// over the horizon; [`check`](crate::engine::Problem::check) still judges only the end state.
    pub(crate) fn with_migration(fleet: &Fleet) -> Result<Self, Invalid> {
        let mut placement = Self::build(fleet, get_objective_per_watt(fleet)?)?;
        placement.migration = parse_migration_model(
            fleet,
            &placement.host_ids,
            placement.compute_tie_breaking_fee(),
        )?;
        placement.migration.set_cost_per_watt(placement.costs.per_watt);
        Ok(placement)
    }

    /// The model without spares, failover and migrations. A penalty of `objective_per_watt` counts
    /// as one watt.
    fn build_model(
        fleet: &Fleet,
        objective: FleetObjective,
        objective_per_watt: f64,
    ) -> Result<Self, Invalid> {
        let hosts = fleet.hosts.iter().map(|host| (host.id.as_str(), host.count));
        let bins = Ids::count("hosts", "host", limits::BINS, hosts.clone())?;
        let vms = fleet.vms.iter().map(|vm| (vm.id.as_str(), vm.count));
        let items = Ids::count("vms", "VM", limits::ITEMS, vms.clone())?;
        validate(fleet)?;
        let resources = Resource::all(fleet)?;
        let dimensions: Vec<_> = resources.iter().flat_map(Resource::list_dimensions).collect();
        let tables = [
            ("hosts", bins, limits::CELLS),
            ("vms", fleet.vms.len(), limits::CELLS),
            ("vms", items, limits::PAIRS),
        ];
        for (key, rows, limit) in tables {
            let cells = format!("cells ({key} times resources and slots)");
            Invalid::unless_within(rows.saturating_mul(dimensions.len()), limit, &cells)
                .map_err(|e| e.at(key))?;
        }
        let has_power = objective == FleetObjective::Power;
        let charged =
            fleet.hosts.iter().filter(|_| has_power).flat_map(|host| host.joules_per.iter());
        let activities = distinct(charged.map(|(name, _)| name)).map_err(|e| e.at("hosts"))?;
        let driver =
            [LOAD, CPU].iter().find_map(|name| resources.iter().position(|r| r.name == *name));

        let parse_rules = || -> Result<_, Invalid> {
            let host_ids = Ids::expand("hosts", "host", limits::BINS, hosts)?;
            let vm_ids = Ids::expand("vms", "VM", limits::ITEMS, vms)?;
            Ok((
                parse_constraints(fleet, &vm_ids, &host_ids, objective_per_watt)?,
                vm_ids,
                host_ids,
            ))
        };
        let group_entries = || {
            let types = group_hosts(fleet, objective, &resources, &activities, driver);
            (group_vms(fleet, &resources, &activities), types)
        };
        let is_large = fleet.vms.len() >= MIN_ENTRIES_FOR_PARALLEL_BUILD;
        let (constraints, ((shapes, shape_of), types)) =
            parallel::join_if(is_large, parse_rules, group_entries);
        let ((constraint_set, mut soft_rules), vm_ids, host_ids) = constraints?;
        let (types, type_of) = types?;
        let utilisation_dimensions = match driver {
            Some(driver) if !types.iter().all(|kind| kind.curve.is_flat()) => {
                get_dimension_range(&resources, driver)
            }
            _ => 0..0,
        };
        let basis = CostBasis {
            objective,
            dimension_count: dimensions.len(),
            utilisation_dimension_count: utilisation_dimensions.len(),
            max_penalty: soft_rules.get_max_penalty(),
        };
        let costs = Costs::new(&shapes, &types, basis);
        soft_rules.set_cost_per_watt(costs.per_watt);
        Ok(Self {
            constraint_set,
            soft_rules,
            costs,
            min_hosts: fleet.min_hosts,
            stated_min_hosts: fleet.min_hosts,
            pools: None,
            failure_domains: None,
            vm_ids,
            host_ids,
            annotations: Annotations::new(fleet),
            dimensions,
            utilisation_dimensions,
            shapes,
            shape_of,
            types,
            type_of,
            objective,
            power_model: None,
            spare_order: Vec::new(),
            migration: MigrationModel::default(),
            host_classes: OnceLock::new(),
        })
    }

    fn build(fleet: &Fleet, objective_per_watt: f64) -> Result<Self, Invalid> {
        let mut placement = Self::build_model(fleet, fleet.get_objective(), objective_per_watt)?;
        if fleet.has_power() && !placement.has_power() {
            let power_model = Self::build_model(fleet, FleetObjective::Power, 1.0)?;
            placement.power_model = Some(Arc::new(power_model));
        }
        placement.failure_domains = placement.parse_failure_domains(fleet)?;
        let has_failover = fleet.survive_host_loss || fleet.survive_domain_loss.is_some();
        if fleet.min_hosts > 0 || has_failover {
            placement.order_spares();
        }
        if has_failover {
            let pools = placement.find_pools(fleet);
            let fewest = |pool| placement.fewest_hosts(pool).unwrap_or(pool.hosts.len());
            let pooled_count: usize = pools.pools.iter().map(fewest).sum();
            let drained_count = placement.iter_drained_hosts_on().count();
            placement.min_hosts = fleet.min_hosts.max(pooled_count + drained_count);
            placement.pools = Some(pools);
        }
        Ok(placement)
    }

    pub(crate) fn order_spares(&mut self) {
        let is_optional = |kind: &HostType| !kind.always_on && !kind.drain;
        let hosts = (0..self.type_of.len()).filter(|&host| is_optional(self.host_type(host)));
        let (mut hosts, idle) = (Vec::from_iter(hosts), |host| self.host_type(host).curve.idle());
        hosts.sort_by_scalar(|&index| idle(index));
        self.spare_order = hosts;
    }
}

fn get_dimension_range(resources: &[Resource], index: usize) -> Range<usize> {
    let start = resources[..index].iter().map(Resource::width).sum();
    start..start + resources[index].width()
}

fn by_activity(named: &Named<f64>, activities: &[&str]) -> impl Iterator<Item = f64> {
    activities.iter().map(|kind| lookup(named, kind).copied().unwrap_or(0.0))
}

fn group_vms(
    fleet: &Fleet,
    resources: &[Resource],
    activities: &[&str],
) -> (Vec<Shape>, Vec<usize>) {
    let (mut shapes, mut shape_of) = (Vec::new(), Vec::new());
    let mut seen = FxHashMap::<Vec<i64>, usize>::default();
    let mut key = Vec::new();
    for vm in fleet.vms.iter().filter(|vm| vm.count != Some(0)) {
        key.clear();
        resources.iter().for_each(|resource| key.extend(resource.demand(vm)));
        let dimensions = key.len();
        key.extend(by_activity(&vm.activity, activities).map(|rate| rate.to_bits() as i64));
        let index = seen.get(&key).copied().unwrap_or_else(|| {
            let activity = by_activity(&vm.activity, activities).collect();
            shapes.push(Shape { demand: key[..dimensions].to_vec(), activity, vms: Vec::new() });
            seen.insert(key.clone(), shapes.len() - 1);
            shapes.len() - 1
        });
        enrol(&mut shapes[index].vms, &mut shape_of, index, vm.count);
    }
    (shapes, shape_of)
}

fn group_hosts(
    fleet: &Fleet,
    objective: FleetObjective,
    resources: &[Resource],
    activities: &[&str],
    driver: Option<usize>,
) -> Result<(Vec<HostType>, Vec<usize>), Invalid> {
    let (mut types, mut type_of) = (Vec::new(), Vec::new());
    let mut seen = FxHashMap::<Vec<u64>, usize>::default();
    let mut key = Vec::new();
    for (entry, host) in fleet.hosts.iter().enumerate().filter(|(_, host)| host.count != Some(0)) {
        let sizes = resources.iter().flat_map(|r| [r.capacity(host), r.stated_limit(host)]);
        let flat_cost = objective.get_flat_cost(host.cost);
        let points = host.power.iter().flatten().copied().filter(|_| flat_cost.is_none());
        let power = by_activity(&host.joules_per, activities).chain(points).chain(flat_cost);
        key.clear();
        key.extend(
            sizes
                .chain(power)
                .map(f64::to_bits)
                .chain([host.is_kept_on(objective).into(), host.drain.into()]),
        );
        let index = match seen.get(&key) {
            Some(&index) => index,
            None => {
                let kind = host_type(host, objective, resources, activities, driver);
                types.push(kind.map_err(|e| e.at_entry("hosts", entry))?);
                seen.insert(key.clone(), types.len() - 1);
                types.len() - 1
            }
        };
        enrol(&mut types[index].hosts, &mut type_of, index, host.count);
    }
    Ok((types, type_of))
}

/// Makes the next `count` things members of the group `index`.
fn enrol(members: &mut Vec<usize>, group_of: &mut Vec<usize>, index: usize, count: Option<usize>) {
    let (first, count) = (group_of.len(), count.unwrap_or(1));
    members.extend(first..first + count);
    group_of.extend(repeat_n(index, count));
}

fn host_type(
    host: &Host,
    objective: FleetObjective,
    resources: &[Resource],
    activities: &[&str],
    driver: Option<usize>,
) -> Result<HostType, Invalid> {
    let flat_curve = objective.get_flat_cost(host.cost).map(PowerCurve::flat);
    let curve = flat_curve.or_else(|| PowerCurve::new(host.power.clone()?)).ok_or_else(|| {
        let remedy = "give at least the watts when idle and at full load, such as [90, 260]";
        Invalid::new("a power curve needs two points or more", remedy).at("power")
    })?;
    let utilisation_per_unit = driver.map_or(0.0, |driver| {
        let resource = &resources[driver];
        let (capacity, limit) = (resource.capacity(host), resource.stated_limit(host));
        // Allocated CPU stands in for load, so a host is at full load when its overcommit is used
        // up.
        let full = if resource.name == LOAD { capacity } else { capacity.max(limit) };
        if full > 0.0 { (resource.unit() / full).min(1.0) } else { 0.0 }
    });
    let dimensions = || resources.iter().flat_map(|resource| repeat_n(resource, resource.width()));
    let mut kind = HostType {
        max_vm_demand: dimensions()
            .map(|r| r.fitting(r.capacity(host).min(r.stated_limit(host))))
            .collect(),
        limit: dimensions().map(|r| r.fitting(r.stated_limit(host))).collect(),
        stated_max_vm_demand: dimensions()
            .map(|r| r.capacity(host).min(r.stated_limit(host)))
            .collect(),
        stated_limit: dimensions().map(|r| r.stated_limit(host)).collect(),
        full_limit: dimensions().map(|r| r.stated_limit(host)).collect(),
        share_per_unit: dimensions()
            .map(|r| Some(r.unit() / r.stated_limit(host)).filter(|share| share.is_finite()))
            .map(|share| share.unwrap_or(0.0))
            .collect(),
        curve,
        utilisation_per_unit,
        joules_per: by_activity(&host.joules_per, activities).collect(),
        always_on: host.is_kept_on(objective),
        drain: host.drain,
        hosts: Vec::new(),
    };
    if host.drain {
        // Too narrow even for a VM that demands nothing.
        kind.max_vm_demand.fill(-1);
        kind.limit.fill(0);
        kind.share_per_unit.fill(0.0);
        kind.stated_max_vm_demand.fill(0.0);
        kind.stated_limit.fill(0.0);
    }
    Ok(kind)
}
