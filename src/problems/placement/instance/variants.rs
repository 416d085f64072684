//! Stricter variants of a problem, which searches and bounds solve in its place.

use std::sync::OnceLock;

use super::costs::Costs;
use super::model::Placement;
use super::objective::FleetObjective;
use crate::problems::placement::constraints::SoftRules;

impl Placement {
    /// The problem in which every soft rule with a penalty is hard. It ignores failover, except for
    /// the number of hosts that this keeps on.
    pub(crate) fn harden_rules(&self) -> Self {
        let constraint_set = self.soft_rules.harden(&self.constraint_set, self.vm_ids.len());
        Self { constraint_set, soft_rules: SoftRules::default(), ..self.copy_without_failover() }
    }

    /// The problem in which no host's share may exceed `peak_share`, and only penalties and moves
    /// have a cost. It ignores failover.
    pub(crate) fn limit_peak_share(&self, peak_share: f64) -> Self {
        let mut limited = self.copy_without_failover();
        // Its hosts are free and on, as under `balance`, but it has no term for the shares.
        limited.objective = FleetObjective::Migrations;
        for kind in &mut limited.types {
            for dimension in 0..self.dimensions.len() {
                let limit = kind.scale_limit(dimension, peak_share);
                kind.limit[dimension] = limit;
                kind.max_vm_demand[dimension] = kind.max_vm_demand[dimension].min(limit);
            }
        }
        limited.costs = Costs::new(&limited.shapes, &limited.types, limited.get_cost_basis());
        limited.soft_rules.set_cost_per_watt(limited.costs.per_watt);
        limited.migration.set_cost_per_watt(limited.costs.per_watt);
        limited
    }

    pub(crate) fn copy_without_failover(&self) -> Self {
        Self { pools: None, failure_domains: None, host_classes: OnceLock::new(), ..self.clone() }
    }
}
