//! Any redistribution solver as a policy: each tick is an instance of its own.

use std::num::NonZeroUsize;

use super::snapshot::{expand_vms, set_loads};
use super::{Datacentre, Migration, Policy, View};
use crate::engine::{Budget, Cancel, Settings, Solver, solve};
use crate::problems::Invalid;
use crate::problems::placement::Fleet;
use crate::problems::redistribution::Redistribution;

/// The share of its CPU that a host is planned to use, unless it has a `load` limit of its own.
const LOAD_LIMIT: f64 = 0.8;

/// How a solver runs at each tick.
#[derive(Clone, Debug)]
pub struct Search {
    /// The keys and values of its parameters.
    pub parameters: Vec<(String, String)>,
    /// Its budget for one tick.
    pub evaluations: u64,
    /// The seed. Each tick has its own stream.
    pub seed: u64,
    /// Ends a tick's search early.
    pub cancel: Cancel,
}

impl Default for Search {
    fn default() -> Self {
        Self { parameters: Vec::new(), evaluations: 200, seed: 1, cancel: Cancel::default() }
    }
}

pub(super) struct Planner {
    solver: Box<dyn Solver<Redistribution>>,
    search: Search,
    fleet: Option<Fleet>,
    fault: Option<Invalid>,
}

impl Planner {
    pub fn new(solver: Box<dyn Solver<Redistribution>>, search: &Search) -> Self {
        Self { solver, search: search.clone(), fleet: None, fault: None }
    }

    fn plan(&mut self, view: &View) -> Result<Vec<Migration>, Invalid> {
        let fleet = self.fleet.get_or_insert_with(|| build_fleet(view.datacentre));
        set_loads(fleet, |vm| view.demand(vm));
        let hosts = view.datacentre.placement.host_ids();
        for (index, vm) in fleet.vms.iter_mut().enumerate() {
            vm.host = Some(hosts.name(view.layout.host_of()[index]).to_owned());
            vm.movable = Some(view.layout.may_move(index));
        }
        self.search.seed = self.search.seed.wrapping_add(1);
        let settings = Settings {
            seed: self.search.seed,
            threads: Some(NonZeroUsize::MIN),
            cancel: self.search.cancel.clone(),
            ..Budget::evaluations(self.search.evaluations).into()
        };
        let outcome = solve(&Redistribution::new(fleet)?, &*self.solver, &settings)
            .map_err(|error| Invalid::new(error.to_string(), "or choose another policy"))?;
        // Of a VM that is parked on its way, only the first hop counts.
        let hops = outcome.best.iter().flat_map(|best| best.answer.hops());
        Ok(hops.map(|hop| Migration { vm: hop.vm, to: hop.to }).collect())
    }
}

impl Policy for Planner {
    fn decide(&mut self, view: &View) -> Vec<Migration> {
        self.plan(view).map_err(|fault| self.fault = Some(fault)).unwrap_or_default()
    }

    fn fault(&self) -> Option<&Invalid> {
        self.fault.as_ref()
    }
}

/// The fleet with an entry for each VM, and a limit on the load of each host.
fn build_fleet(datacentre: &Datacentre) -> Fleet {
    let mut fleet = expand_vms(datacentre);
    for host in &mut fleet.hosts {
        if !host.limit.iter().any(|(name, _)| name.eq_ignore_ascii_case("load")) {
            host.limit.0.push(("load".into(), LOAD_LIMIT));
        }
    }
    fleet
}
