//! The part of a MILP under construction that constraints read and extend.

use std::collections::BTreeMap;

use super::level::Level;
use crate::engine::{Bin, Item};
use crate::math::linear::{Domain, LinearModel, Name, Relation, Term, Var};

/// A variable of which each unit puts `vms` of a group on `host`, or in a flow on a host like it.
#[derive(Clone, Copy)]
pub(crate) struct Placing {
    pub var: Var,
    pub vms: f64,
    pub host: Bin,
}

/// A model in which every group of interchangeable VMs has its variables.
pub(crate) struct RowBuilder<'a> {
    pub model: &'a mut LinearModel,
    /// The VMs of each group.
    pub groups: &'a [Vec<Item>],
    pub group_of: &'a [usize],
    /// The variables that place each group.
    pub placings: &'a [Vec<Placing>],
    /// The variable that says whether each host is on.
    pub host_switches: BTreeMap<Bin, Var>,
}

impl RowBuilder<'_> {
    /// The distinct groups of `vms`, in order.
    pub fn list_groups(&self, vms: &[Item]) -> Vec<usize> {
        let mut groups: Vec<_> = vms.iter().map(|&vm| self.group_of[vm]).collect();
        groups.sort_unstable();
        groups.dedup();
        groups
    }

    /// Adds a switch that starts on if `sum` starts above zero.
    pub fn add_switch(&mut self, name: Name, sum: &[Term]) -> Var {
        let starts_on = sum.iter().any(|&(var, _)| self.model.variables[var].start > 0.0);
        self.model.switch(name, 0.0, starts_on)
    }

    /// A name that no variable has yet.
    pub fn create_name(&self, prefix: &'static str) -> Name {
        Name(prefix, self.model.variables.len(), 0)
    }

    /// Adds a variable from 0 to `upper` that costs nothing.
    pub fn add_real(&mut self, prefix: &'static str, upper: f64) -> Var {
        self.model.add(self.create_name(prefix), Domain::Real, upper, 0.0)
    }

    /// Charges `penalty` for each unit, up to `max_excess`, by which `sum` exceeds `threshold`.
    pub fn charge_excess(&mut self, sum: Vec<Term>, threshold: f64, max_excess: f64, penalty: f64) {
        let excess = self.add_real("excess", max_excess);
        self.model.variables[excess].cost = penalty;
        self.model.require(sum.into_iter().chain([(excess, -1.0)]), Relation::AtMost, threshold);
    }

    /// The largest value that the bounds of its variables allow `sum`.
    pub fn compute_upper_bound(&self, sum: &[Term]) -> f64 {
        sum.iter().map(|&(var, factor)| self.model.variables[var].upper * factor).sum()
    }

    /// For each domain of `level` that `groups` can use, the number of their VMs in it.
    pub fn sum_by_domain(&self, groups: &[usize], level: &Level) -> Vec<(usize, Vec<Term>)> {
        let mut sums = BTreeMap::<_, BTreeMap<_, f64>>::new();
        for placing in groups.iter().flat_map(|&group| &self.placings[group]) {
            let sum = sums.entry(level.domain_of[placing.host]).or_default();
            *sum.entry(placing.var).or_default() += placing.vms;
        }
        sums.into_iter().map(|(domain, sum)| (domain, sum.into_iter().collect())).collect()
    }
}
