//! The search state: who is where, and what each host uses.

use super::insertion_costs::{HostUsage, InsertionCostCache};
use crate::engine::{Bin, Item, Move, Problem, Score, State, UNASSIGNED};
use crate::kernels::{Level, first_finite};
use crate::problems::placement::constraints::{ConstraintCounters, SoftCounters};
use crate::problems::placement::{Placement, add};

/// VMs on hosts, with the score kept up to date.
#[derive(Clone, Debug)]
pub struct PlacementState<'a> {
    problem: &'a Placement,
    host_of: Vec<Bin>,
    residents: Vec<Vec<Item>>,
    /// Each VM's position among its host's residents.
    position: Vec<usize>,
    /// The sums of the dimensions, host by host.
    used: Vec<i64>,
    host_scores: Vec<Score>,
    counters: ConstraintCounters,
    soft_counters: SoftCounters,
    hosts_on: usize,
    /// The VMs that are away from their initial hosts.
    moved: usize,
    spares: Score,
    score: Score,
    /// Scratch space: the net demand that an exchange carries.
    carried: Vec<i64>,
    /// Made by the first scan, so that a search that never scans does not pay for it.
    cost_cache: Option<Box<InsertionCostCache>>,
}

/// Two hosts trading some of their VMs.
#[derive(Clone, Copy, Debug)]
pub struct Exchange<'a> {
    /// The two hosts, which differ.
    pub hosts: [Bin; 2],
    /// The VMs that leave each for the other.
    pub leaving: [&'a [Item]; 2],
}

impl Exchange<'_> {
    /// The move of each VM.
    pub fn moves(&self) -> impl DoubleEndedIterator<Item = Move> {
        let side = |side: usize| {
            self.leaving[side].iter().map(move |&item| Move { item, to: self.hosts[1 - side] })
        };
        side(0).chain(side(1))
    }
}

impl<'a> PlacementState<'a> {
    pub(crate) fn new(problem: &'a Placement) -> Self {
        let host_scores: Vec<_> =
            problem.type_of.iter().map(|&kind| problem.host_score(kind, 0, |_| 0)).collect();
        let hosts_on =
            (0..problem.bins()).filter(|&host| problem.host_type(host).always_on).count();
        let spares = problem.spare_score(hosts_on, |_| true);
        Self {
            problem,
            host_of: vec![UNASSIGNED; problem.items()],
            residents: vec![Vec::new(); problem.bins()],
            position: vec![0; problem.items()],
            used: vec![0; problem.bins() * problem.dimensions.len()],
            score: spares + host_scores.iter().copied().sum(),
            host_scores,
            counters: problem.constraint_set.create_counters(),
            soft_counters: problem.soft_rules.create_counters(),
            hosts_on,
            moved: 0,
            spares,
            carried: vec![0; problem.dimensions.len()],
            cost_cache: None,
        }
    }

    /// The problem.
    pub fn problem(&self) -> &'a Placement {
        self.problem
    }

    /// The VMs on a host, in no fixed order.
    #[inline]
    pub fn residents(&self, host: Bin) -> &[Item] {
        &self.residents[host]
    }

    /// Whether a host holds a VM or is always on.
    pub fn is_on(&self, host: Bin) -> bool {
        !self.residents[host].is_empty() || self.problem.host_type(host).always_on
    }

    /// How many VMs are on another host than they run on now.
    pub fn moved(&self) -> usize {
        self.moved
    }

    /// Whether no more VMs are moved than may be.
    pub fn is_within_budget(&self) -> bool {
        self.problem.migration.get_budget().get_violation(self.moved) == 0
    }

    /// The sum of each dimension on a host.
    #[inline]
    pub fn used(&self, host: Bin) -> &[i64] {
        let width = self.carried.len();
        &self.used[host * width..][..width]
    }

    /// A host's overload and the cost of its power curve.
    pub fn host_score(&self, host: Bin) -> Score {
        self.host_scores[host]
    }

    /// Whether the unassigned `vm` can go on `host` without breaking anything.
    pub fn fits(&self, vm: Item, host: Bin) -> bool {
        self.problem.has_room(vm, host, self.used(host))
            && self.problem.constraint_set.admits_arrival(&self.counters, vm, host)
            && self.problem.migration.admits_arrival(vm, host, self.moved)
    }

    /// The rules that the unassigned `vm` would break on `host`, and one more if it is too wide.
    pub fn breaches_of_arrival(&self, vm: Item, host: Bin) -> i64 {
        self.problem.constraint_set.score_arrival(&self.counters, vm, host).violation
            / Score::BREACH
            + i64::from(!self.problem.pair_score(vm, host).is_feasible())
    }

    /// Whether an assigned VM breaks a rule or is too wide for its host. Overload is the host's.
    pub fn is_misplaced(&self, vm: Item) -> bool {
        let host = self.host_of[vm];
        self.problem.constraint_set.is_violated_by(&self.counters, vm, host)
            || !self.problem.pair_score(vm, host).is_feasible()
    }

    /// The exact change in score that an exchange would make.
    fn exchange_delta(&mut self, exchange: Exchange) -> Score {
        self.hosts_delta(exchange) + self.vms_delta(exchange)
    }

    /// The part of an exchange's delta that comes from overload and power curves.
    #[inline]
    pub fn hosts_delta(&mut self, Exchange { hosts, leaving }: Exchange) -> Score {
        let problem = self.problem;
        self.carried.fill(0);
        leaving[0].iter().for_each(|&vm| add(&mut self.carried, &problem.shape(vm).demand, 1));
        leaving[1].iter().for_each(|&vm| add(&mut self.carried, &problem.shape(vm).demand, -1));
        let mut delta = Score::ZERO;
        let mut residents = [0; 2];
        for (side, sign) in [(0, -1), (1, 1)] {
            let (host, used) = (hosts[side], self.used(hosts[side]));
            residents[side] =
                self.residents[host].len() + leaving[1 - side].len() - leaving[side].len();
            let after = |dimension: usize| used[dimension] + sign * self.carried[dimension];
            delta += problem.host_score(problem.type_of[host], residents[side], after)
                - self.host_scores[host];
        }
        if problem.min_hosts > 0 {
            delta += self.spares_delta(hosts, residents);
        }
        delta
    }

    /// What the cost gains if these spares are on, in place of those that the score assumes.
    pub fn cost_of_spares(&self, kept: &[Bin]) -> i64 {
        let problem = self.problem;
        let missing = problem.stated_min_hosts.saturating_sub(self.hosts_on + kept.len());
        let more = problem.spares(missing, |host| !self.is_on(host) && !kept.contains(&host));
        let idle = |host: Bin| problem.costs.curves[problem.type_of(host)].idle;
        kept.iter().copied().chain(more).map(idle).sum::<i64>() - self.spares.cost
    }

    fn spares_delta(&self, hosts: [Bin; 2], residents: [usize; 2]) -> Score {
        let is_on =
            |host, residents| usize::from(residents > 0 || self.problem.host_type(host).always_on);
        let before = hosts.map(|host| is_on(host, self.residents[host].len()));
        let after = [0, 1].map(|side| is_on(hosts[side], residents[side]));
        if before == after {
            return Score::ZERO;
        }
        let on = self.hosts_on + after[0] + after[1] - before[0] - before[1];
        let is_empty = |host: Bin| match hosts.iter().position(|&changed| changed == host) {
            Some(side) => residents[side] == 0,
            None => self.residents[host].is_empty(),
        };
        self.problem.spare_score(on, is_empty) - self.spares
    }

    /// The rest of an exchange's delta: rules, width, activity and moves.
    #[inline]
    pub fn vms_delta(&mut self, exchange: Exchange) -> Score {
        self.pairs_delta(exchange) + self.rules_delta(exchange)
    }

    /// The part of an exchange's delta that comes from width, activity and moves.
    #[inline]
    pub fn pairs_delta(&self, exchange: Exchange) -> Score {
        let (problem, mut delta) = (self.problem, Score::ZERO);
        if problem.has_pair_scores() {
            for Move { item, to } in exchange.moves() {
                delta +=
                    problem.pair_score(item, to) - problem.pair_score(item, self.host_of[item]);
            }
        }
        let count_move = |item, host| usize::from(problem.migration.is_moved(item, host));
        let add_move = |moved, Move { item, to }| {
            moved + count_move(item, to) - count_move(item, self.host_of[item])
        };
        let count_after = || exchange.moves().fold(self.moved, add_move);
        delta.violation += problem.migration.get_budget().compute_delta(self.moved, count_after);
        delta
    }

    /// The part of an exchange's delta that comes from rules and packages, which is the slowest.
    #[inline]
    pub fn rules_delta(&mut self, exchange: Exchange) -> Score {
        let constraints = &self.problem.constraint_set;
        let mut delta = Score::ZERO;
        if !constraints.constraints.is_empty() {
            for Move { item, to } in exchange.moves() {
                delta -= constraints.record_departure(&mut self.counters, item, self.host_of[item]);
                delta += constraints.record_arrival(&mut self.counters, item, to);
            }
            for Move { item, to } in exchange.moves() {
                constraints.record_departure(&mut self.counters, item, to);
                constraints.record_arrival(&mut self.counters, item, self.host_of[item]);
            }
        }
        if !self.problem.soft_rules.is_empty() {
            delta.cost += self.compute_penalty_delta(exchange);
        }
        delta
    }

    fn compute_penalty_delta(&mut self, exchange: Exchange) -> i64 {
        let mut cost = 0;
        for Move { item, to } in exchange.moves() {
            cost += self.record_soft_move(item, self.host_of[item], -1);
            cost += self.record_soft_move(item, to, 1);
        }
        for Move { item, to } in exchange.moves() {
            self.record_soft_move(item, to, -1);
            self.record_soft_move(item, self.host_of[item], 1);
        }
        cost
    }

    #[inline]
    fn record_soft_move(&mut self, vm: Item, host: Bin, sign: i32) -> i64 {
        let problem = self.problem;
        problem.soft_rules.record_move(problem.levels(), &mut self.soft_counters, (vm, host), sign)
    }

    /// The penalties of the assigned VMs, in watts. No arrival lowers them.
    pub(crate) fn sum_penalties(&self) -> f64 {
        self.problem.soft_rules.sum_penalties(&self.soft_counters)
    }

    pub(crate) fn is_soft_rule_violated(&self, index: usize) -> bool {
        self.problem.soft_rules.count_violations(&self.soft_counters, index) > 0
    }

    /// Sets `prices` to infinity where a constraint refuses the unassigned `vm`, and adds `scale`
    /// times the cost of its penalties.
    pub(crate) fn add_rule_prices(&mut self, vm: Item, scale: f32, prices: &mut [f32]) {
        let problem = self.problem;
        problem.constraint_set.mask_hosts(&self.counters, vm, &self.host_of, prices);
        problem.soft_rules.add_prices(
            problem.levels(),
            &mut self.soft_counters,
            (vm, scale),
            prices,
        );
    }

    fn leave(&mut self, vm: Item, host: Bin) {
        let residents = &mut self.residents[host];
        residents.swap_remove(self.position[vm]);
        if let Some(&moved) = residents.get(self.position[vm]) {
            self.position[moved] = self.position[vm];
        }
        self.score -= self.problem.pair_score(vm, host);
        self.score -= self.problem.constraint_set.record_departure(&mut self.counters, vm, host);
        self.update_host(host, vm, -1);
    }

    fn enter(&mut self, vm: Item, host: Bin) {
        self.position[vm] = self.residents[host].len();
        self.residents[host].push(vm);
        self.score += self.problem.pair_score(vm, host);
        self.score += self.problem.constraint_set.record_arrival(&mut self.counters, vm, host);
        self.update_host(host, vm, 1);
    }

    /// Follows the arrival (`sign` 1) or departure (-1) of a VM.
    fn update_host(&mut self, host: Bin, vm: Item, sign: i64) {
        self.score.cost += self.record_soft_move(vm, host, sign as i32);
        let (problem, width, residents) =
            (self.problem, self.carried.len(), self.residents[host].len());
        let used = &mut self.used[host * width..][..width];
        add(used, &problem.shape(vm).demand, sign);
        let score =
            problem.host_score(problem.type_of[host], residents, |dimension| used[dimension]);
        self.score += score - std::mem::replace(&mut self.host_scores[host], score);
        if let Some(cost_cache) = &mut self.cost_cache {
            cost_cache.mark_stale(host);
        }
        if problem.migration.is_moved(vm, host) {
            let moved = self.moved.wrapping_add_signed(sign as isize);
            self.score.violation +=
                problem.migration.get_budget().compute_delta(self.moved, || moved);
            self.moved = moved;
        }
        let switched = residents == usize::from(sign > 0) && !problem.host_type(host).always_on;
        if switched {
            self.hosts_on = self.hosts_on.wrapping_add_signed(sign as isize);
            let spares = problem.spare_score(self.hosts_on, |host| self.residents[host].is_empty());
            self.score += spares - std::mem::replace(&mut self.spares, spares);
        }
    }
}

impl State for PlacementState<'_> {
    fn assignment(&self) -> &[Bin] {
        &self.host_of
    }

    fn score(&self) -> Score {
        self.score
    }

    fn apply(&mut self, Move { item, to }: Move) {
        let from = std::mem::replace(&mut self.host_of[item], to);
        if from != UNASSIGNED {
            self.leave(item, from);
        }
        if to != UNASSIGNED {
            self.enter(item, to);
        }
    }

    fn price_bins(&mut self, vm: Item, prices: &mut [f32]) {
        let problem = self.problem;
        let usage = HostUsage { problem, used: &self.used, residents: &self.residents };
        let cache =
            self.cost_cache.get_or_insert_with(|| Box::new(InsertionCostCache::new(problem)));
        cache.write_prices(usage, vm, prices);
        problem.constraint_set.mask_hosts(&self.counters, vm, &self.host_of, prices);
        cache.refine_prices(usage, vm, prices);
        problem.soft_rules.add_prices(problem.levels(), &mut self.soft_counters, (vm, 1.0), prices);
        problem.migration.add_prices(vm, self.moved, prices);
    }

    fn blend(&mut self, vm: Item, host: Bin, _haste: f64) -> f64 {
        if !self.fits(vm, host) {
            return f64::INFINITY;
        }
        let penalty = self.record_soft_move(vm, host, 1);
        self.record_soft_move(vm, host, -1);
        let (problem, used, demand) =
            (self.problem, self.used(host), &self.problem.shape(vm).demand);
        let after = problem.host_score(problem.type_of[host], 1, |at| used[at] + demand[at]);
        ((after - self.host_scores[host] + problem.pair_score(vm, host)).cost + penalty) as f64
    }

    fn first_fit(&mut self, vm: Item, prices: &mut [f32]) -> Option<Bin> {
        // On so few hosts, keeping the cache up to date costs more than it saves.
        if self.problem.bins() <= 32 {
            return (0..self.problem.bins()).find(|&host| self.fits(vm, host));
        }
        let problem = self.problem;
        let usage = HostUsage { problem, used: &self.used, residents: &self.residents };
        let cache =
            self.cost_cache.get_or_insert_with(|| Box::new(InsertionCostCache::new(problem)));
        let host = cache.find_first_candidate(usage, vm)?;
        if self.fits(vm, host) {
            return Some(host);
        }
        self.price_bins(vm, prices);
        first_finite(Level::new(), prices)
    }

    /// What the host costs for each unit of demand that it serves.
    fn strain(&self, host: Bin) -> f64 {
        let served = self.problem.costs.measure(self.used(host).iter().copied());
        self.host_scores[host].cost as f64 / served.max(f64::MIN_POSITIVE)
    }

    fn delta(&mut self, changes: &[Move]) -> Score {
        let from = |change: &Move| self.host_of[change.item];
        let (first, back) = match changes {
            [shift] => (shift, None),
            [first, back] if first.to == from(back) && back.to == from(first) => {
                (first, Some(back.item))
            }
            _ => return self.delta_by_trial(changes),
        };
        let hosts = [from(first), first.to];
        if hosts[0] == hosts[1] || hosts.contains(&UNASSIGNED) {
            return self.delta_by_trial(changes);
        }
        self.exchange_delta(Exchange { hosts, leaving: [&[first.item], back.as_slice()] })
    }
}
