//! A pool as a flow of hosts through a network of loads (Valério de Carvalho 1999).
//!
//! A host pays the true watts of the load where its path ends, so no curve needs a switch. A node
//! with one way in is merged into the arcs that leave it: where no two paths meet, each variable
//! is then a whole pattern.

use super::builder::ModelBuilder;
use super::classes::HostPool;
use super::network::{EMPTY, Network};
use crate::engine::Bin;
use crate::math::linear::{Domain, Name, Relation, Var};
use crate::problems::placement::constraints::Placing;

pub(super) struct Flow {
    hosts: Vec<Bin>,
    /// The legs that leave each node.
    legs: Vec<Vec<Leg>>,
}

/// A run of arcs that is one variable.
struct Leg {
    var: Var,
    /// The node that it leads to, unless the host is complete.
    to: Option<usize>,
    /// Groups, and how many of each it adds.
    vms: Vec<(usize, usize)>,
}

impl ModelBuilder<'_> {
    pub(super) fn add_flow(&mut self, pool: &HostPool, network: &Network) -> Flow {
        let (host, hosts, nodes) = (pool.sample(), pool.hosts.len() as f64, network.loads.len());
        let kind = self.problem.host_type(host);
        let mut ways_in = vec![Vec::new(); nodes];
        network.arcs.iter().for_each(|(&way, &to)| ways_in[to].push(way));
        let (through, ending) = self.start_flow(pool, network);
        let joining =
            network.arcs.iter().zip(through).filter(|((_, to), _)| ways_in[**to].len() > 1);
        let joining =
            joining.map(|((&(from, guest), &to), start)| (from, Some((guest, to)), start));
        let ends = ending.into_iter().enumerate().map(|(node, start)| (node, None, start));

        let mut legs: Vec<Vec<Leg>> = (0..nodes).map(|_| Vec::new()).collect();
        let (mut balances, mut completed) = (vec![Vec::new(); nodes], Vec::new());
        for (mut from, arc, start) in joining.chain(ends) {
            let (mut guests, to) = (Vec::from_iter(arc.map(|arc| arc.0)), arc.map(|arc| arc.1));
            let load = &network.loads[from][self.problem.utilisation_dimensions()];
            let watts = if to.is_none() { kind.watts(load) } else { 0.0 };
            while let [(before, guest)] = ways_in[from][..] {
                guests.push(guest);
                from = before;
            }
            guests.sort_unstable();
            let cost = watts + guests.iter().map(|&guest| pool.guests[guest].cost).sum::<f64>();
            let domain = if guests.is_empty() { Domain::Whole } else { Domain::Choice };
            let var =
                self.model.add(Name("flow", host, self.model.variables.len()), domain, hosts, cost);
            self.model.variables[var].start = start;
            let tally = |run: &[usize]| (pool.guests[run[0]].group, run.len());
            let vms: Vec<_> = guests.chunk_by(|a, b| a == b).map(tally).collect();
            for &(group, vms) in &vms {
                self.placings[group].push(Placing { var, vms: vms as f64, host });
            }
            balances[from].push((var, -1.0));
            to.map_or(&mut completed, |to| &mut balances[to]).push((var, 1.0));
            legs[from].push(Leg { var, to, vms });
        }

        let on = self.model.add(Name("on", host, 0), Domain::Whole, hosts, 0.0);
        self.model.variables[on].lower = if kind.always_on { hosts } else { 0.0 };
        self.model.variables[on].start =
            completed.iter().map(|&(var, _)| self.model.variables[var].start).sum();
        self.powered.push((on, host));
        balances[EMPTY].push((on, 1.0));
        for balance in balances.into_iter().filter(|balance| !balance.is_empty()) {
            self.model.require(balance, Relation::Equal, 0.0);
        }
        Flow { hosts: pool.hosts.clone(), legs }
    }

    /// How many hosts of the start pass along each arc, and how many end at each node.
    fn start_flow(&self, pool: &HostPool, network: &Network) -> (Vec<f64>, Vec<f64>) {
        let (mut through, mut ending) =
            (vec![0.0; network.arcs.len()], vec![0.0; network.loads.len()]);
        let on = pool.hosts.iter().filter(|&&host| self.classes.starts_on[host]);
        for path in on.filter_map(|&host| network.path(pool, &self.classes.starts_with[host])) {
            path.iter().for_each(|&arc| through[arc] += 1.0);
            ending[path.last().map_or(EMPTY, |&arc| network.arcs[arc])] += 1.0;
        }
        (through, ending)
    }
}

impl Flow {
    /// Splits the flow into a path for each host, and tells `place` each group, count and host.
    pub fn decode(&self, values: &[f64], place: &mut impl FnMut(usize, usize, Bin)) {
        let hosts_on = |leg: &Leg| values[leg.var].round() as usize;
        let carried = |leg| std::iter::repeat_n(leg, hosts_on(leg));
        let mut unused: Vec<_> =
            self.legs.iter().map(|legs| legs.iter().flat_map(carried)).collect();
        for &host in &self.hosts {
            let mut at = Some(EMPTY);
            while let Some(leg) = at.and_then(|node| unused[node].next()) {
                leg.vms.iter().for_each(|&(group, vms)| place(group, vms, host));
                at = leg.to;
            }
        }
    }
}
