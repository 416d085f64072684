//! The rules that have a `penalty`.
//!
//! They are apart from the hard constraints, so that waves, restarts and bounds ignore them. They
//! share the levels of those.

use smallvec::SmallVec;

use super::constraint::Constraint;
use super::kind::{ConstraintKind, HostMap};
use super::level::Level;
use super::row_builder::RowBuilder;
use super::set::ConstraintSet;
use super::soft_counters::{Position, RuleCounter, SoftCounters};
use crate::engine::{Bin, Item, UNASSIGNED};
use crate::problems::placement::indexing::renumber_keys;

#[derive(Clone, Debug, Default)]
pub(crate) struct SoftRules {
    /// It has no levels.
    set: ConstraintSet,
    /// For one violation of each rule, in watts and in a score.
    penalties: Vec<f64>,
    costs: Vec<i64>,
    /// In a subproblem, these count the VMs of the other subproblems.
    initial_counters: SoftCounters,
}

/// One soft rule.
#[derive(Clone, Copy)]
pub(crate) struct SoftRule<'a> {
    pub constraint: &'a Constraint,
    /// For one violation, in watts.
    pub penalty: f64,
}

impl SoftRules {
    /// `rules` has each constraint with its penalty in watts.
    pub(super) fn new(rules: Vec<(Constraint, f64)>, vm_count: usize) -> Self {
        let (constraints, penalties): (Vec<_>, Vec<_>) = rules.into_iter().unzip();
        Self {
            initial_counters: vec![RuleCounter::default(); penalties.len()],
            set: ConstraintSet::new(constraints, Vec::new(), vm_count),
            penalties,
            costs: Vec::new(),
        }
    }

    pub fn set_cost_per_watt(&mut self, cost_per_watt: f64) {
        self.costs =
            self.penalties.iter().map(|watts| (watts * cost_per_watt).ceil() as i64).collect();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.penalties.is_empty()
    }

    pub fn len(&self) -> usize {
        self.penalties.len()
    }

    pub fn get_rule(&self, index: usize) -> SoftRule<'_> {
        SoftRule { constraint: &self.set.constraints[index], penalty: self.penalties[index] }
    }

    pub fn iter(&self) -> impl Iterator<Item = SoftRule<'_>> {
        (0..self.len()).map(|index| self.get_rule(index))
    }

    pub fn get_max_penalty(&self) -> f64 {
        self.penalties.iter().copied().fold(0.0, f64::max)
    }

    /// The lowest penalty above 0.
    pub fn get_min_penalty(&self) -> Option<f64> {
        self.penalties.iter().copied().filter(|&penalty| penalty > 0.0).reduce(f64::min)
    }

    /// The indices of the rules on `vm`.
    #[inline]
    pub fn get_indices(&self, vm: Item) -> &[usize] {
        self.set.get_indices(vm)
    }

    pub fn get_signature(&self, vm: Item) -> &[usize] {
        self.set.get_signature(vm)
    }

    /// Counters in which no VM of this problem is assigned.
    pub fn create_counters(&self) -> SoftCounters {
        self.initial_counters.clone()
    }

    pub fn count_violations(&self, counters: &SoftCounters, index: usize) -> usize {
        counters[index].count_violations(&self.set.constraints[index].requirement)
    }

    /// The penalties in watts. No arrival lowers them.
    pub fn sum_penalties(&self, counters: &SoftCounters) -> f64 {
        let rules = self.penalties.iter().enumerate();
        rules.map(|(index, penalty)| penalty * self.count_violations(counters, index) as f64).sum()
    }

    fn get_position(&self, levels: &[Level], index: usize, vm: Item, host: Bin) -> Position {
        let kind = &self.set.constraints[index].requirement;
        Position {
            domain: kind.get_level().map(|level| levels[level].domain_of[host]),
            role: kind.get_role(vm),
            is_allowed: kind.allows(host),
        }
    }

    /// Counts the arrival (`sign` 1) or the departure (-1) of `vm`, and returns the change in cost.
    #[inline]
    pub fn record_move(
        &self,
        levels: &[Level],
        counters: &mut SoftCounters,
        (vm, host): (Item, Bin),
        sign: i32,
    ) -> i64 {
        let mut cost = 0;
        for &index in self.get_indices(vm) {
            let position = self.get_position(levels, index, vm, host);
            let kind = &self.set.constraints[index].requirement;
            cost += self.costs[index] * counters[index].update(kind, position, sign);
        }
        cost
    }

    /// The cost of a complete `assignment`.
    pub fn compute_cost(&self, levels: &[Level], assignment: &[Bin]) -> i64 {
        let mut cost = 0;
        for (index, constraint) in self.set.constraints.iter().enumerate() {
            let mut counter = self.initial_counters[index].clone();
            for &vm in &constraint.vms {
                let position = self.get_position(levels, index, vm, assignment[vm]);
                cost += self.costs[index] * counter.update(&constraint.requirement, position, 1);
            }
        }
        cost
    }

    /// Adds `scale` times the cost that the unassigned `vm` would add on each host to `prices`.
    pub fn add_prices(
        &self,
        levels: &[Level],
        counters: &mut SoftCounters,
        (vm, scale): (Item, f32),
        prices: &mut [f32],
    ) {
        for &index in self.get_indices(vm) {
            let kind = &self.set.constraints[index].requirement;
            let counter = &mut counters[index];
            let cost = self.costs[index] as f32 * scale;
            let Some(level) = kind.get_level() else {
                let hosts = prices.iter_mut().enumerate();
                hosts.filter(|&(host, _)| !kind.allows(host)).for_each(|(_, price)| *price += cost);
                continue;
            };
            let occupied: SmallVec<[usize; 16]> = counter.iter_occupied_domains().collect();
            let mut compute_price = |domain| {
                let position =
                    Position { domain: Some(domain), role: kind.get_role(vm), is_allowed: true };
                cost * counter.count_added_violations(kind, position) as f32
            };
            // All empty domains have one price.
            let empty_price = compute_price(usize::MAX);
            if empty_price != 0.0 {
                prices.iter_mut().for_each(|price| *price += empty_price);
            }
            for domain in occupied {
                let Some(hosts) = levels[level].domains.get(domain) else { continue };
                let difference = compute_price(domain) - empty_price;
                hosts.iter().for_each(|&host| prices[host] += difference);
            }
        }
    }

    pub fn add_rows(&self, levels: &[Level], builder: &mut RowBuilder) {
        for SoftRule { constraint, penalty } in self.iter() {
            constraint.requirement.add_penalty_rows(constraint.get_scope(levels), penalty, builder);
        }
    }

    /// The constraints of `hard`, and the rules with a penalty above 0 as further ones.
    pub fn harden(&self, hard: &ConstraintSet, vm_count: usize) -> ConstraintSet {
        let charged = self.iter().filter(|rule| rule.penalty > 0.0).map(|rule| rule.constraint);
        let constraints = hard.constraints.iter().chain(charged).cloned().collect();
        ConstraintSet::new(constraints, hard.levels.clone(), vm_count)
    }

    /// The rules of the subproblem that has these `vms` and `hosts`. The other VMs count as fixed
    /// where the whole problem's `assignment` has them. `levels` are the whole problem's.
    pub fn restrict(
        &self,
        levels: &[Level],
        (vms, hosts): (&[Item], &[Bin]),
        host_map: HostMap,
        assignment: &[Bin],
    ) -> Self {
        if self.is_empty() {
            return Self::default();
        }
        // The subproblem's domains are numbered as in its levels, and the others follow.
        let number_domains =
            |level: &Level| renumber_keys(hosts.iter().map(|&host| level.domain_of[host])).0;
        let mut domains: Vec<_> = levels.iter().map(number_domains).collect();
        let mut rules = Vec::new();
        let mut initial_counters = Vec::new();
        for (index, local_vms) in self.set.group_by_constraint(vms) {
            let SoftRule { constraint, penalty } = self.get_rule(index);
            let kind = &constraint.requirement;
            let mut counter = RuleCounter::default();
            if let Some(level) = kind.get_level() {
                let is_fixed =
                    |vm: &&Item| assignment[**vm] != UNASSIGNED && vms.binary_search(vm).is_err();
                for &vm in constraint.vms.iter().filter(is_fixed) {
                    let position = self.get_position(levels, index, vm, assignment[vm]);
                    let domain = position.domain.map(|it| domains[level].insert_full(it).0);
                    counter.update(kind, Position { domain, ..position }, 1);
                }
            }
            let requirement = kind.restrict(vms, host_map);
            rules.push((Constraint::new(local_vms, requirement, String::new()), penalty));
            initial_counters.push(counter);
        }
        Self { initial_counters, ..Self::new(rules, vms.len()) }
    }
}
