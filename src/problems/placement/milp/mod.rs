//! Placement as a linear model.
//!
//! VMs that nothing tells apart form a group, and such hosts a pool. A pool is a flow through the
//! loads that a host can have where those are few, and otherwise has a count for each group and
//! host.

mod builder;
mod classes;
mod counts;
mod flow;

mod neighbourhood;
mod network;
mod power;

use std::iter::repeat_n;

use self::builder::ModelBuilder;
use self::classes::Classes;
use self::network::Network;
use crate::engine::Bin;
use crate::math::linear::{Formulation, Linear, Request, TooLarge};
use crate::problems::placement::Placement;

impl Linear for Placement {
    fn formulate(&self, request: &Request) -> Result<Formulation<'_>, TooLarge> {
        let classes = Classes::new(self, request)?;
        let most_arcs = request.most_arcs / classes.pools.len().max(1);
        let network = |pool| Network::new(self, pool, most_arcs);
        let networks: Vec<_> = classes.pools.iter().map(network).collect();
        let counted = classes.pools.iter().zip(&networks).filter(|(_, network)| network.is_none());
        request.allow(counted.map(|(pool, _)| counts::terms(self, pool)).sum())?;

        let frozen = neighbourhood::frozen(&classes.pools, &networks, request);
        let is_complete = frozen.is_empty();
        let mut builder = ModelBuilder::new(self, &classes);
        let mut flows = Vec::new();
        for (pool, network) in classes.pools.iter().zip(networks) {
            match network {
                Some(network) => flows.push(builder.add_flow(pool, &network)),
                None if is_complete => builder.add_counts(pool),
                None => builder.add_each_host(pool, &frozen),
            }
        }
        builder.freeze(&frozen);
        builder.add_global_rows(request)?;

        let ModelBuilder { model, counts, .. } = builder;
        let decode = move |values: &[f64]| {
            let mut places = vec![Vec::new(); classes.groups.len()];
            let mut place =
                |group: usize, vms: usize, host: Bin| places[group].extend(repeat_n(host, vms));
            for &(var, group, host) in &counts {
                place(group, values[var].round() as usize, host);
            }
            flows.iter().for_each(|flow| flow.decode(values, &mut place));
            classes.assignment(self, places)
        };
        Ok(Formulation { model, is_complete, decode: Box::new(decode) })
    }
}
