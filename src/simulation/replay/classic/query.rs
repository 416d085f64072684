//! How the classic policies rank the hosts for a VM, and bounds on that rank for the index.

use super::host_index::{HostIndex, HostQuery, Rank, WORST_RANK};
use super::loads::FleetLoads;
use crate::engine::{Bin, Item};
use crate::simulation::replay::Server;

// The features of a host. The index keeps minima, so a maximum is stored negated.
const DEMAND: usize = 0;
const NEGATED_DEMAND: usize = 1;
const WEIGHT: usize = 2;
/// The rise in watts since the start of the tick.
const POWER_RISE: usize = 3;
const HOST_INDEX: usize = 4;
/// The first of one feature for each allocated resource.
const NEGATED_FREE_CAPACITY: usize = 5;

/// Exceeds the rounding error of a rise in power, as a share of the host's peak power.
const ROUNDING_TOLERANCE: f64 = 1e-9;

/// Which host a VM goes to.
#[derive(Clone, Copy, Debug)]
pub(in crate::simulation::replay) enum Choice {
    /// The one whose power rises least. As in CloudSim, the rise is over its power at the start of
    /// the tick, and a host that is off counts as idling.
    LeastRise,
    /// One that is on, with the most CPU for a peak watt, and then with the least CPU left.
    MostEfficient,
}

/// An index of `hosts`, which must ascend.
pub(super) fn build_index<'a>(loads: &FleetLoads<'a>, hosts: &[Bin]) -> HostIndex<'a> {
    let datacentre = loads.view.datacentre;
    let (empty_hosts, used_hosts): (Vec<_>, Vec<_>) =
        hosts.iter().partition(|&&host| loads.hosts[host].vms.is_empty());
    let feature_count = NEGATED_FREE_CAPACITY + datacentre.binding.len();
    HostIndex::new(&datacentre.hosts, &empty_hosts, &used_hosts, feature_count, |host, features| {
        write_features(loads, host, features)
    })
}

pub(super) fn write_features(loads: &FleetLoads, host: Bin, features: &mut [f64]) {
    let load = &loads.hosts[host];
    let watts = loads.view.datacentre.hosts[host].watts(load.demand);
    features[DEMAND] = load.demand;
    features[NEGATED_DEMAND] = -load.demand;
    features[WEIGHT] = load.weight;
    features[POWER_RISE] = watts - load.initial_watts;
    features[HOST_INDEX] = host as f64;
    let free_capacities = loads.draft.iter_free_capacities(host);
    for (feature, free) in features[NEGATED_FREE_CAPACITY..].iter_mut().zip(free_capacities) {
        *feature = -(free as f64);
    }
}

/// The search for the host of `vm`. Its present host must not be in the index.
pub(super) struct VmQuery<'a> {
    pub loads: &'a FleetLoads<'a>,
    pub choice: Choice,
    pub vm: Item,
}

impl VmQuery<'_> {
    #[inline]
    fn get_server(&self, host: Bin) -> &Server {
        &self.loads.view.datacentre.hosts[host]
    }

    fn exceeds_free_capacity(&self, minima: &[f64]) -> bool {
        let datacentre = self.loads.view.datacentre;
        let demand = &datacentre.placement.shape(self.vm).demand;
        let mut columns = datacentre.binding.iter().zip(&minima[NEGATED_FREE_CAPACITY..]);
        columns.any(|(&column, negated)| demand[column] > 0 && demand[column] as f64 > -negated)
    }
}

impl HostQuery for VmQuery<'_> {
    #[inline]
    fn get_cache_key(&self) -> u64 {
        self.loads.demands[self.vm].to_bits()
    }

    fn allows_kind(&self, host: Bin) -> bool {
        let placement = &self.loads.view.datacentre.placement;
        self.loads.draft.may_move(self.vm)
            && !self.get_server(host).drain
            && placement.host_type(host).admits(placement.shape(self.vm))
    }

    fn allows_features(&self, host: Bin, minima: &[f64]) -> bool {
        let min_weight = minima[WEIGHT] + self.loads.weights[self.vm];
        !self.loads.overload.is_implied_by_weight(self.get_server(host).cpu, min_weight)
            && !self.exceeds_free_capacity(minima)
    }

    fn compute_bound(&self, host: Bin, minima: &[f64]) -> Rank {
        let server = self.get_server(host);
        let vm_demand = self.loads.demands[self.vm];
        if minima[DEMAND] + vm_demand > server.cpu {
            return WORST_RANK;
        }
        let max_demand = -minima[NEGATED_DEMAND];
        let watts_per_cpu = self.loads.hosts[host].watts_per_cpu;
        let min_host = minima[HOST_INDEX] as Bin;
        match self.choice {
            Choice::LeastRise if server.curve.is_flat() => (false, 0.0, 0.0, min_host),
            Choice::LeastRise => {
                let range = [minima[DEMAND], max_demand.min(server.cpu - vm_demand)];
                let rise = minima[POWER_RISE] + compute_min_rise(server, range, vm_demand);
                (false, rise - ROUNDING_TOLERANCE * watts_per_cpu * server.cpu, 0.0, min_host)
            }
            Choice::MostEfficient => {
                (false, watts_per_cpu, server.cpu - (max_demand + vm_demand), min_host)
            }
        }
    }

    #[inline]
    fn compute_rank(&self, host: Bin) -> Rank {
        let load = &self.loads.hosts[host];
        let server = self.get_server(host);
        let demand = load.demand + self.loads.demands[self.vm];
        if demand > server.cpu {
            return WORST_RANK;
        }
        match self.choice {
            Choice::LeastRise => (false, server.watts(demand) - load.initial_watts, 0.0, host),
            Choice::MostEfficient => {
                let is_off = load.vms.is_empty() && !server.always_on;
                (is_off, load.watts_per_cpu, server.cpu - demand, host)
            }
        }
    }

    fn is_feasible(&self, host: Bin) -> bool {
        !self.loads.is_overloaded(host, Some(self.vm)) && self.loads.draft.admits(self.vm, host)
    }
}

/// The least rise in watts when `added_demand` joins a demand from `low` to `high`. The rise is
/// piecewise linear, so its minimum is at an end, or where either demand is at a point of the curve.
fn compute_min_rise(server: &Server, [low, high]: [f64; 2], added_demand: f64) -> f64 {
    let compute_rise = |demand: f64| server.watts(demand + added_demand) - server.watts(demand);
    let step = server.cpu / server.curve.segments() as f64;
    let mut min_rise = compute_rise(low).min(compute_rise(high));
    for offset in [0.0, added_demand] {
        let first_point = ((low + offset) / step) as usize + 1;
        let demands = (first_point..).map(|point| point as f64 * step - offset);
        for demand in demands.take_while(|&demand| demand < high) {
            min_rise = min_rise.min(compute_rise(demand));
        }
    }
    min_rise
}
