//! The model under construction, and the rows that span all pools.

use super::classes::Classes;
use crate::engine::Bin;
use crate::math::linear::{Domain, LinearModel, Name, Relation, Request, TooLarge, Var};
use crate::problems::placement::constraints::{Placing, RowBuilder};
use crate::problems::placement::{ConstraintKind, FleetObjective, Placement};

/// Rows of larger integers are scaled down to this, which suits the back ends' tolerances.
const LARGEST_FACTOR: f64 = 1e4;

/// A model under construction.
pub(super) struct ModelBuilder<'a> {
    pub problem: &'a Placement,
    pub classes: &'a Classes,
    pub model: LinearModel,
    /// The variables that place each group.
    pub placings: Vec<Vec<Placing>>,
    /// The variables that count hosts that are on, each with such a host.
    pub powered: Vec<(Var, Bin)>,
    /// Each count's variable, group and host.
    pub counts: Vec<(Var, usize, Bin)>,
    /// Under `balance`, the variable that no host's share exceeds.
    pub peak_share: Option<Var>,
}

impl<'a> ModelBuilder<'a> {
    pub fn new(problem: &'a Placement, classes: &'a Classes) -> Self {
        let mut model = LinearModel::default();
        let peak_share = (problem.objective == FleetObjective::Balance)
            .then(|| model.add(Name("peak", 0, 0), Domain::Real, 2.0, 1.0));
        Self {
            problem,
            classes,
            model,
            peak_share,
            placings: vec![Vec::new(); classes.groups.len()],
            powered: Vec::new(),
            counts: Vec::new(),
        }
    }

    /// Adds the rows of migrations, totals and constraints, once every pool has its variables.
    pub fn add_global_rows(&mut self, request: &Request) -> Result<(), TooLarge> {
        let problem = self.problem;
        problem.migration.add_rows(problem.get_move_weight(), &mut self.create_row_builder());
        self.require_totals();
        let mut rows = self.create_row_builder();
        for (index, constraint) in problem.constraints().iter().enumerate() {
            constraint.requirement.add_rows(
                constraint.get_scope(problem.levels()),
                index,
                &mut rows,
            );
            request.allow(rows.model.terms())?;
        }
        problem.soft_rules.add_rows(problem.levels(), &mut rows);
        request.allow(rows.model.terms())
    }

    fn create_row_builder(&mut self) -> RowBuilder<'_> {
        RowBuilder {
            model: &mut self.model,
            groups: &self.classes.groups,
            group_of: &self.classes.group_of,
            placings: &self.placings,
            host_switches: self.powered.iter().map(|&(var, host)| (host, var)).collect(),
        }
    }

    /// Every VM is placed, and enough hosts are on.
    fn require_totals(&mut self) {
        for (placings, vms) in self.placings.iter().zip(&self.classes.groups) {
            let placed = placings.iter().map(|placing| (placing.var, placing.vms));
            self.model.require(placed, Relation::Equal, vms.len() as f64);
        }
        if self.problem.min_hosts() > 0 {
            let usable =
                self.powered.iter().filter(|(_, host)| self.problem.host_type(*host).may_be_on());
            let on = usable.map(|&(var, _)| (var, 1.0));
            self.model.require(on, Relation::AtLeast, self.problem.min_hosts() as f64);
        }
        // Other rows imply these, but a back end finds strong cuts in them.
        for (dimension, total) in self.problem.total_demand().into_iter().enumerate() {
            let limit = |host| self.problem.host_type(host).limit[dimension].min(total);
            let scale = scale_for(total);
            let room = self.powered.iter().map(|&(var, host)| (var, limit(host) as f64 * scale));
            self.model.require(room, Relation::AtLeast, total as f64 * scale);
        }
    }
}

/// A power of two, so that an exact fit stays exact.
pub(super) fn scale_for(largest: i64) -> f64 {
    1.0 / ((largest as f64 / LARGEST_FACTOR) as u64).next_power_of_two() as f64
}
