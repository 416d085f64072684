//! The migration cost term of a score.

use crate::energy::{transfer_energy, watt_hours};
use crate::engine::{Bin, Item, UNASSIGNED};
use crate::kernels::{Level, Toll};
use crate::problems::placement::Migration;
use crate::problems::placement::constraints::{HostMap, MoveBudget};

/// The most that a part of a move costs in a score, so that no sum overflows.
const MAX_MOVE_COST: f64 = (1u64 << 38) as f64;

/// The initial host of each VM, and the terms of moving.
///
/// The default is neutral: no VM has an initial host, so none moves or costs anything.
#[derive(Clone, Debug, Default)]
pub struct MigrationModel {
    /// The initial host of each VM, or [`UNASSIGNED`] for a new one. Empty in the neutral model.
    pub host_of: Vec<Bin>,
    /// The peak memory of each VM, in GiB.
    pub memory: Vec<f64>,
    /// The bandwidth of each host, in Gbit/s.
    pub bandwidth: Vec<f64>,
    /// The seconds for which the result will run. An hour, unless the objective is `power`.
    pub horizon: f64,
    /// The power, overhead and limits of migrations, as the objective counts them.
    pub terms: Migration,
    /// Whether each host is powered before the plan, where `on` or `always_on` says so. Empty in a
    /// subproblem.
    pub(crate) stated_on: Vec<Option<bool>>,
    /// In a score, the cost of the overhead, and of a GiB at each host.
    fee: f32,
    rates: Vec<f32>,
}

impl MigrationModel {
    pub(super) fn new(
        host_of: Vec<Bin>,
        memory: Vec<f64>,
        bandwidth: Vec<f64>,
        horizon: f64,
        terms: Migration,
    ) -> Self {
        Self { host_of, memory, bandwidth, horizon, terms, ..Self::default() }
    }

    /// Computes the costs of moves in a score that counts `cost_per_watt` for a watt.
    pub(crate) fn set_cost_per_watt(&mut self, cost_per_watt: f64) {
        if self.is_neutral() && self.bandwidth.is_empty() {
            return;
        }
        let cost = |energy: f64| energy / watt_hours(1.0, self.horizon) * cost_per_watt;
        let largest = self.memory.iter().copied().fold(1.0, f64::max);
        let rate = |&bandwidth: &f64| {
            let energy = transfer_energy(1.0, bandwidth, self.terms.power);
            cost(energy).min(MAX_MOVE_COST / largest) as f32
        };
        // A fee that only breaks ties must not round to 0.
        let min_fee = f64::from(u8::from(self.terms.overhead > 0.0));
        self.rates = self.bandwidth.iter().map(rate).collect();
        self.fee = cost(self.terms.overhead).clamp(min_fee, MAX_MOVE_COST) as f32;
    }

    /// Whether no VM has an initial host to leave, as in a plain placement.
    #[inline]
    pub(crate) fn is_neutral(&self) -> bool {
        self.host_of.is_empty()
    }

    /// The host of `vm` before the plan, or [`UNASSIGNED`] if it has none.
    #[inline]
    pub(crate) fn get_initial_host(&self, vm: Item) -> Bin {
        self.host_of.get(vm).copied().unwrap_or(UNASSIGNED)
    }

    /// The most moves allowed.
    pub fn max_moves(&self) -> usize {
        self.terms.max_moves.unwrap_or(usize::MAX)
    }

    /// Whether a VM has to migrate to be on `host`.
    #[inline]
    pub fn is_moved(&self, vm: Item, host: Bin) -> bool {
        self.host_of.get(vm).is_some_and(|&initial| initial != host && initial != UNASSIGNED)
    }

    /// How many VMs have left their hosts in `assignment`, whether or not they have another yet.
    pub fn moves(&self, assignment: &[Bin]) -> usize {
        self.iter_moves(assignment).count()
    }

    /// The initial and the new host of each VM that has left its host in `assignment`.
    pub(crate) fn iter_moves(&self, assignment: &[Bin]) -> impl Iterator<Item = [Bin; 2]> {
        let pairs = self.host_of.iter().zip(assignment).map(|(&from, &to)| [from, to]);
        pairs.filter(|&[from, to]| from != to && from != UNASSIGNED)
    }

    /// The limit on the number of moves.
    #[inline]
    pub(crate) fn get_budget(&self) -> MoveBudget {
        MoveBudget { max_moves: self.terms.max_moves }
    }

    /// Whether the budget allows `vm` on `host` after `move_count` other moves.
    #[inline]
    pub(crate) fn admits_arrival(&self, vm: Item, host: Bin, move_count: usize) -> bool {
        self.get_budget().count_remaining(move_count) > 0 || !self.is_moved(vm, host)
    }

    /// The Wh that one migration draws, its overhead aside.
    pub fn energy(&self, vm: Item, from: Bin, to: Bin) -> f64 {
        transfer_energy(
            self.memory[vm],
            self.bandwidth[from].min(self.bandwidth[to]),
            self.terms.power,
        )
    }

    /// What a move that draws so many Wh costs with its overhead, in watts over the horizon.
    pub fn in_watts(&self, energy: f64) -> f64 {
        (energy + self.terms.overhead) / watt_hours(1.0, self.horizon)
    }

    /// What a migration of `vm` to `host` costs, in watts over the horizon, even if it is there
    /// already. 0 if it has no initial host.
    pub(crate) fn compute_move_watts(&self, vm: Item, host: Bin) -> f64 {
        match self.get_initial_host(vm) {
            UNASSIGNED => 0.0,
            initial_host => self.in_watts(self.energy(vm, initial_host, host)),
        }
    }

    /// The model of the subproblem that has these `vms` and `hosts`, starts from the local
    /// `assignment`, and may make `remaining_moves` more. A VM that came from another subproblem
    /// has paid for its move, so here it counts as new.
    pub(crate) fn restrict(
        &self,
        vms: &[Item],
        hosts: &[Bin],
        host_map: HostMap,
        assignment: &[Bin],
        remaining_moves: usize,
        cost_per_watt: f64,
    ) -> Self {
        if self.is_neutral() {
            return Self::default();
        }
        let host_of = vms.iter().map(|&vm| host_map.to_local(self.host_of[vm])).collect();
        let memory = vms.iter().map(|&vm| self.memory[vm]).collect();
        let bandwidth = hosts.iter().map(|&host| self.bandwidth[host]).collect();
        let mut model = Self::new(host_of, memory, bandwidth, self.horizon, self.terms);
        model.set_cost_per_watt(cost_per_watt);
        model.terms.max_moves =
            self.terms.max_moves.map(|_| model.moves(assignment) + remaining_moves);
        model
    }

    /// What the overhead of one move costs in a score.
    pub fn overhead_cost(&self) -> i64 {
        self.fee as i64
    }

    /// What it costs in a score to have a VM on `host`, if it gets there in one move.
    #[inline]
    pub fn cost(&self, vm: Item, host: Bin) -> i64 {
        if self.is_moved(vm, host) { self.toll(vm).to(self.rates[host]) as i64 } else { 0 }
    }

    /// Adds the cost of moving to each price, when so many VMs have `moved` already.
    #[inline]
    pub(crate) fn add_prices(&self, vm: Item, moved: usize, prices: &mut [f32]) {
        let initial_host = self.get_initial_host(vm);
        let Some(&staying) = prices.get(initial_host) else { return };
        if self.get_budget().count_remaining(moved) > 0 {
            self.toll(vm).add_to(Level::new(), &self.rates, prices);
        } else {
            prices.fill(f32::INFINITY);
        }
        prices[initial_host] = staying;
    }

    #[inline]
    fn toll(&self, vm: Item) -> Toll {
        Toll { fee: self.fee, amount: self.memory[vm] as f32, rate: self.rates[self.host_of[vm]] }
    }
}
