//! The validated problem: a placement with a migration model.

use super::capacity_scope::InitialUsage;
use super::eviction::{EvictionModel, Removal};
use crate::energy::watt_hours;
use crate::engine::Bin;
use crate::problems::Invalid;
use crate::problems::placement::{Fleet, FleetObjective, MigrationModel, Placement, placed};

/// A validated redistribution problem. Its items are VMs and its bins are hosts.
#[derive(Clone, Debug)]
pub struct Redistribution {
    pub(super) placement: Placement,
    pub(super) initial_usage: InitialUsage,
    evictions: Option<EvictionModel>,
}

impl Redistribution {
    /// Validates a running fleet.
    pub fn new(fleet: &Fleet) -> Result<Self, Invalid> {
        let placement = Placement::with_migration(fleet)?;
        let needs_power = fleet.objective.unwrap_or_default() == FleetObjective::Power;
        if needs_power && !fleet.has_power() && !fleet.hosts.is_empty() {
            let remedy = "give each host its watts when idle and at full load, such as [90, 260], \
                or choose another `objective`";
            let invalid = Invalid::new("a redistribution needs the `power` of its hosts", remedy);
            return Err(invalid.at_entry("hosts", 0));
        }
        let evictions = fleet.evictions.as_ref().map(|it| EvictionModel::new(it, &placement));
        Ok(Self { evictions: evictions.transpose()?, ..Self::from_placement(placement) })
    }

    pub(crate) fn from_placement(placement: Placement) -> Self {
        Self {
            initial_usage: InitialUsage::new(&placement, &placement.migration().host_of),
            placement,
            evictions: None,
        }
    }

    /// Whether VMs are evicted, so that a scheduler picks their new hosts.
    pub(crate) fn has_evictions(&self) -> bool {
        self.evictions.is_some()
    }

    /// What plans and checks evictions, if VMs are evicted.
    pub(crate) fn create_removal(&self) -> Option<Removal<'_>> {
        let model = self.evictions.as_ref()?;
        Some(Removal::new(&self.placement, model, &self.get_initial_power_states()))
    }

    /// The end state as a problem of its own, whose scores include the moves.
    pub fn placement(&self) -> &Placement {
        &self.placement
    }

    /// Where the VMs run now, and the terms of moving.
    #[doc(hidden)]
    pub fn origins(&self) -> &MigrationModel {
        self.placement.migration()
    }

    /// Whether each host is powered before the plan. Hosts without `on` make up `min_hosts`.
    pub(crate) fn get_initial_power_states(&self) -> Vec<bool> {
        let origins = self.origins();
        let mut powered: Vec<_> = origins.stated_on.iter().map(|&on| on == Some(true)).collect();
        for (_, host) in placed(&origins.host_of) {
            powered[host] = true;
        }
        let powered_count = powered.iter().filter(|&&is_on| is_on).count();
        let missing_count = self.placement.stated_min_hosts().saturating_sub(powered_count);
        let is_unknown = |host: Bin| !powered[host] && origins.stated_on[host].is_none();
        for host in Vec::from_iter(self.placement.spares(missing_count, is_unknown)) {
            powered[host] = true;
        }
        powered
    }

    /// The Wh of drawing `watts` over the horizon.
    #[doc(hidden)]
    pub fn over_horizon(&self, watts: f64) -> f64 {
        watt_hours(watts, self.origins().horizon)
    }
}
