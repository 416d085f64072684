//! Every load that a host of a pool can have, as paths from the empty load.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::classes::HostPool;
use crate::engine::Item;
use crate::problems::placement::{Constraint, ConstraintKind, FleetObjective, Placement, add};

/// How many sums may be tried for each arc that is allowed.
const SUMS_PER_ARC: usize = 400;
/// The node of the empty load.
pub(super) const EMPTY: usize = 0;

/// VMs are added group by group, so few paths stand for the same set of them.
pub(super) struct Network {
    /// The sums of the dimensions at each node.
    pub loads: IndexSet<Vec<i64>, FxBuildHasher>,
    /// The node that each pair of a node and a guest leads to.
    pub arcs: IndexMap<(usize, usize), usize, FxBuildHasher>,
}

impl Network {
    /// The network, unless it has more than `most_arcs` or cannot express the pool's constraints.
    pub fn new(problem: &Placement, pool: &HostPool, most_arcs: usize) -> Option<Self> {
        if most_arcs == 0 || !suits(problem, pool) {
            return None;
        }
        let limit = &problem.host_type(pool.sample()).limit;
        let mut network = Self { loads: IndexSet::default(), arcs: IndexMap::default() };
        network.loads.insert(vec![0; limit.len()]);
        let mut sums_left = most_arcs.saturating_mul(SUMS_PER_ARC);
        for (index, guest) in pool.guests.iter().enumerate() {
            let (demand, known) = (&problem.shape(guest.vm).demand, network.loads.len());
            sums_left = sums_left.checked_sub(known * limit.len())?;
            for mut node in 0..known {
                for _ in 0..guest.most {
                    let load = &network.loads[node];
                    if load.iter().zip(demand).zip(limit).any(|((a, b), limit)| a + b > *limit) {
                        break;
                    }
                    sums_left = sums_left.checked_sub(8 * limit.len())?;
                    let mut load = load.clone();
                    add(&mut load, demand, 1);
                    let next = network.loads.insert_full(load).0;
                    network.arcs.insert((node, index), next);
                    if network.arcs.len() > most_arcs {
                        return None;
                    }
                    // A node that was known starts a chain of its own.
                    if next < known {
                        break;
                    }
                    node = next;
                }
            }
        }
        Some(network)
    }

    /// The arcs that add these groups in turn, if a host can hold them all.
    pub fn path(&self, pool: &HostPool, groups: &[usize]) -> Option<Vec<usize>> {
        let mut node = EMPTY;
        let step = |group: &usize| {
            let guest = pool.guests.binary_search_by_key(group, |guest| guest.group).ok()?;
            let (arc, _, &next) = self.arcs.get_full(&(node, guest))?;
            node = next;
            Some(arc)
        };
        groups.iter().map(step).collect()
    }
}

/// A flow knows nothing of single hosts, and a VM that demands nothing would be a loop in it.
fn suits(problem: &Placement, pool: &HostPool) -> bool {
    let names_hosts = |constraint: &Constraint| {
        let level = constraint.requirement.get_level();
        level.is_some_and(|level| problem.levels()[level].is_by_host())
    };
    let soft_rules = &problem.soft_rules;
    let suits_guest = |vm: Item| {
        let hard = problem.constraints_of(vm).iter().map(|&index| &problem.constraints()[index]);
        let soft = soft_rules.get_indices(vm).iter().map(|&it| soft_rules.get_rule(it).constraint);
        problem.shape(vm).demand.iter().any(|&demand| demand > 0)
            && !hard.chain(soft).any(names_hosts)
    };
    problem.objective != FleetObjective::Balance
        && pool.guests.iter().all(|guest| suits_guest(guest.vm))
}
