//! What a plan for one tick costs, in joules: power, the risk of overload, and migrations.

use super::forecast::Demand;
use crate::engine::{Bin, Item, Journal, Move};
use crate::math::SharedSort;
use crate::simulation::replay::{Draft, Migration, Server, View};

/// How fast the risk of overload falls with each standard deviation of headroom.
const STEEPNESS: f64 = 2.4;
/// A VM on a drained host costs as much as so many hosts.
const UNWELCOME: f64 = 1e3;
/// A VM that cannot restart after a failure costs as much as so many average hosts at peak power.
const UNPROTECTED_VM_PENALTY: f64 = 10.0;

pub(super) struct CostEvaluator<'a> {
    view: &'a View<'a>,
    demands: &'a [Demand],
    draft: Draft<'a>,
    residents: Vec<Vec<Item>>,
    sums: Vec<Demand>,
    costs: Vec<f64>,
    horizon: f64,
    /// The watts that stand for being overloaded, and the joules of a migration.
    overload: f64,
    migration: f64,
    mean_peak_watts: f64,
    /// The cost of the spares for failover, as of the last attempt or update.
    reserve_cost: f64,
    /// The change in cost since the last attempt began, and the moves that undo it.
    change: f64,
    journal: Journal,
}

impl<'a> CostEvaluator<'a> {
    pub fn new(
        horizon: f64,
        migration_price: f64,
        overload_price: f64,
        view: &'a View<'a>,
        demands: &'a [Demand],
    ) -> Self {
        let hosts = &view.datacentre.hosts;
        let peak = hosts.iter().map(|host| host.curve.peak()).sum::<f64>() / hosts.len() as f64;
        let mut evaluator = Self {
            view,
            demands,
            draft: view.layout.clone(),
            residents: vec![Vec::new(); hosts.len()],
            sums: vec![Demand::default(); hosts.len()],
            costs: Vec::new(),
            horizon: horizon.max(view.tick_seconds),
            overload: overload_price * peak,
            migration: migration_price * peak,
            mean_peak_watts: peak,
            reserve_cost: 0.0,
            change: 0.0,
            journal: Journal::default(),
        };
        for (vm, &host) in view.layout.host_of().iter().enumerate() {
            evaluator.residents[host].push(vm);
            evaluator.sums[host] = evaluator.sums[host] + demands[vm];
        }
        let cost =
            |host: Bin| evaluator.cost(host, evaluator.sums[host], evaluator.residents[host].len());
        evaluator.costs = (0..hosts.len()).map(cost).collect();
        evaluator.reserve_cost = evaluator.compute_reserve_cost();
        evaluator
    }

    fn server(&self, host: Bin) -> &'a Server {
        &self.view.datacentre.hosts[host]
    }

    /// The cost of a host with so many VMs, which have this demand in all.
    fn cost(&self, host: Bin, Demand { now, mean, variance }: Demand, vms: usize) -> f64 {
        let server = self.server(host);
        if vms == 0 && !server.always_on {
            return 0.0;
        }
        // The chance of overload, which goes on rising past capacity, so that no host is given up.
        let excess =
            STEEPNESS * (mean - server.cpu) / variance.max(1e-6 * server.cpu * server.cpu).sqrt();
        let risk = match excess {
            ..-12.0 => 0.0,
            12.0.. => excess,
            _ => libm::log1p(libm::exp(excess)),
        };
        // What is over already is expected to fall back to the mean within a tick.
        let over = (now - server.cpu).max(0.0);
        let present = if over > 0.0 { over / (now - mean).max(over) } else { 0.0 };
        let unwelcome =
            if server.drain { UNWELCOME * vms as f64 * server.curve.peak() } else { 0.0 };
        self.horizon * (server.watts(mean.max(0.0)) + self.overload * risk + unwelcome)
            + self.view.tick_seconds * self.overload * present
    }

    /// The cost of a VM's ending on `host`. While it arrives there, it is not served in full.
    fn fare(&self, vm: Item, host: Bin) -> f64 {
        match self.view.layout.host_of()[vm] {
            origin if origin == host => 0.0,
            origin => {
                self.migration
                    + self.overload * self.view.datacentre.migration_seconds(vm, origin, host)
            }
        }
    }

    fn leaving(&self, vm: Item) -> f64 {
        let from = self.draft.host_of()[vm];
        let left =
            self.cost(from, self.sums[from] - self.demands[vm], self.residents[from].len() - 1);
        left - self.costs[from] - self.fare(vm, from)
    }

    fn arriving(&self, vm: Item, to: Bin) -> f64 {
        let joined = self.cost(to, self.sums[to] + self.demands[vm], self.residents[to].len() + 1);
        joined - self.costs[to] + self.fare(vm, to)
    }

    fn may_go(&self, vm: Item, to: Bin) -> bool {
        to != self.draft.host_of()[vm] && self.draft.may_move(vm) && self.draft.admits(vm, to)
    }

    /// The cheapest of `targets` for a VM, with the change in cost.
    pub fn best_move(&self, vm: Item, targets: impl Iterator<Item = Bin>) -> Option<(Bin, f64)> {
        let prices =
            targets.filter(|&to| self.may_go(vm, to)).map(|to| (to, self.arriving(vm, to)));
        let (to, price) = prices.min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some((to, price + self.leaving(vm)))
    }

    /// Whether a VM's leaving gains more than the cheapest migration costs.
    pub fn is_restless(&self, vm: Item) -> bool {
        self.leaving(vm) + self.migration < 0.0
            || self.draft.host_of()[vm] != self.view.layout.host_of()[vm]
    }

    /// The change in cost of a move to a host whose idle power is paid for.
    pub fn change_if_on(&self, vm: Item, to: Bin) -> Option<f64> {
        let idle = if self.is_on(to) { 0.0 } else { self.horizon * self.server(to).curve.idle() };
        self.may_go(vm, to).then(|| self.leaving(vm) + self.arriving(vm, to) - idle)
    }

    pub fn shift(&mut self, vm: Item, to: Bin) {
        let from = self.draft.host_of()[vm];
        self.change += self.fare(vm, to) - self.fare(vm, from);
        self.journal.push_inverse(Move { item: vm, to: from });
        self.draft.assign(vm, to);
        self.residents[from].retain(|&other| other != vm);
        self.residents[to].push(vm);
        (self.sums[from], self.sums[to]) =
            (self.sums[from] - self.demands[vm], self.sums[to] + self.demands[vm]);
        for host in [from, to] {
            let cost = self.cost(host, self.sums[host], self.residents[host].len());
            self.change += cost - std::mem::replace(&mut self.costs[host], cost);
        }
    }

    /// Keeps the moves that `moves` makes if it succeeds and they pay in all. Says whether.
    pub fn attempt(&mut self, moves: impl FnOnce(&mut Self) -> bool) -> bool {
        self.change = 0.0;
        self.journal.checkpoint();
        let pays = moves(self) && self.accept_change();
        if !pays {
            std::mem::take(&mut self.journal).rollback_with(|moves| {
                moves.iter().for_each(|change| self.shift(change.item, change.to));
            });
        }
        pays
    }

    /// Whether the change of this attempt lowers the cost, with that of the spares for failover.
    fn accept_change(&mut self) -> bool {
        let max_reserve_cost = self.reserve_cost - self.change - 1e-6 * self.overload;
        if max_reserve_cost <= 0.0 {
            return false;
        }
        let reserve_cost = self.compute_reserve_cost();
        if reserve_cost < max_reserve_cost {
            self.reserve_cost = reserve_cost;
        }
        reserve_cost < max_reserve_cost
    }

    fn compute_reserve_cost(&self) -> f64 {
        let penalty_watts = UNPROTECTED_VM_PENALTY * self.mean_peak_watts;
        self.view.failover.map_or(0.0, |model| {
            self.horizon * model.estimate_reserve_watts(self.draft.host_of(), penalty_watts)
        })
    }

    /// Makes a move that lowers the cost of its two hosts, unless it empties a host that failover
    /// then replaces with a spare.
    pub fn apply_improving_move(&mut self, vm: Item, to: Bin) {
        let from = self.draft.host_of()[vm];
        if self.view.failover.is_none() || self.residents[from].len() > 1 {
            return self.shift(vm, to);
        }
        self.reserve_cost = self.compute_reserve_cost();
        self.attempt(|evaluator| {
            evaluator.shift(vm, to);
            true
        });
    }

    pub fn residents(&self, host: Bin) -> &[Item] {
        &self.residents[host]
    }

    pub fn is_on(&self, host: Bin) -> bool {
        !self.residents[host].is_empty() || self.server(host).always_on
    }

    pub fn hosts_on(&self) -> Vec<Bin> {
        (0..self.costs.len()).filter(|&host| self.is_on(host)).collect()
    }

    pub fn may_empty(&self, host: Bin) -> bool {
        !self.server(host).always_on
            && self.residents[host].iter().all(|&vm| self.draft.may_move(vm))
    }

    /// What a host is worth keeping for: its efficiency, and among equals its demand.
    pub fn merit(&self, host: Bin) -> [f64; 2] {
        [efficiency(self.server(host)), self.sums[host].mean]
    }

    /// A host of each kind that is off, the most efficient first.
    pub fn spares(&self) -> Vec<Bin> {
        let is_free = |&host: &Bin| !self.is_on(host) && !self.server(host).drain;
        let mut off: Vec<_> = (0..self.costs.len()).filter(is_free).collect();
        off.sort_by_scalar(|&host| self.server(host).kind);
        off.dedup_by_key(|host| self.server(*host).kind);
        off.sort_by_scalar(|&index| -efficiency(self.server(index)));
        off
    }

    /// The VMs by falling mean demand.
    pub fn by_size(&self, mut vms: Vec<Item>) -> Vec<Item> {
        vms.sort_by_scalar(|&vm| -self.demands[vm].mean);
        vms
    }

    pub fn migrations(&self) -> Vec<Migration> {
        self.draft.migrations()
    }
}

fn efficiency(server: &Server) -> f64 {
    server.cpu / server.curve.peak().max(f64::MIN_POSITIVE)
}
