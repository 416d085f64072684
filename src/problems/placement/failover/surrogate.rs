//! A problem without failover whose good solutions leave room for the loss of a domain.

use crate::engine::{Bin, Problem};
use crate::problems::placement::indexing::{list_members, renumber_keys};
use crate::problems::placement::instance::Costs;
use crate::problems::placement::{HostType, Placement};

impl Placement {
    /// Whether each host is in a cheap selection that holds the demand times `factor` after the
    /// loss of any domain. Hosts that are costly to empty are preferred.
    pub(crate) fn select_hosts_for_domain_loss(&self, factor: f64) -> Vec<bool> {
        let required = self.constraints().iter().filter_map(|rule| rule.get_required_hosts());
        let mut is_selected = self.hosts_on(required.filter(|hosts| hosts.len() == 1).flatten());
        let mut fees = vec![0.0; self.bins()];
        for class in self.host_classes() {
            let fee = class.fees();
            for &host in &class.hosts {
                fees[host] = fee;
            }
        }
        let min_slope = self.types.iter().map(get_slope).fold(f64::INFINITY, f64::min);
        for pool in self.pools().into_iter().flat_map(|pools| &pools.pools) {
            // With few domains, much of the capacity is reserve, which draws only idle power.
            let load_share = 1.0 - 1.0 / pool.domains.len().max(1) as f64;
            let get_cost = |host: Bin| {
                let kind = self.host_type(host);
                let rise = (kind.curve.peak() - kind.curve.idle()).max(0.0);
                let excess = rise * (1.0 - min_slope / get_slope(kind));
                kind.curve.idle() + load_share * excess.max(0.0) - fees[host]
            };
            let (hosts, _) =
                self.select_reserve_hosts(pool, factor, &|host| is_selected[host], &get_cost);
            for host in hosts {
                is_selected[host] = true;
            }
        }
        is_selected
    }

    /// This problem without failover, in which the hosts for which `is_selected` are always on.
    pub(crate) fn build_surrogate(&self, is_selected: &[bool]) -> Self {
        let get_key = |host: Bin| {
            let kind = self.host_type(host);
            (self.type_of(host), kind.always_on || (is_selected[host] && !kind.drain))
        };
        let (keys, type_of) = renumber_keys((0..self.bins()).map(get_key));
        let types = keys.iter().zip(list_members(&type_of)).map(|(&(kind, always_on), hosts)| {
            HostType { always_on, ..self.types[kind].with_hosts(hosts) }
        });
        let types: Vec<_> = types.collect();
        let mut surrogate = Self {
            costs: Costs::new(&self.shapes, &types, self.get_cost_basis()),
            types,
            type_of,
            min_hosts: self.stated_min_hosts,
            ..self.copy_without_failover()
        };
        surrogate.order_spares();
        surrogate
    }
}

/// The mean watts that one integer of load adds.
fn get_slope(kind: &HostType) -> f64 {
    (kind.curve.peak() - kind.curve.idle()) * kind.utilisation_per_unit
}
