//! Adaptive large neighbourhood search: improves an assignment one region at a time.

use rand::RngExt;

use super::anneal::anneal;
use super::operators::{Operator, Packing, is_limited_by_rules, is_plain_packing};
use super::packer::Packer;
use super::penalty_region::sample_penalised_hosts;
use super::pool::Pool;
use super::region::Region;
use super::regroup::ruin_recreate_groups;
use super::sampler::Sampler;
use super::shrink::{self, Swap};
use super::sweep::{MIN_HOST_EFFORT, sweep_hosts};
use crate::engine::{Bin, Effort, Item, Meter, Move, Problem, Random, Score, State, UNASSIGNED};
use crate::math::SharedSort;
use crate::problems::placement::{HostOpening, Placement, PlacementState, RepairSearch};
use crate::solvers::common::bandit::Bandit;
use crate::solvers::common::insertion::Inserter;

/// In a whole fleet of up to so many VMs, each step is checked for whether its moves can be made.
/// Otherwise each round is.
pub(super) const CHECKED_VMS: usize = 10_000;
/// The share of attempts that switch off several hosts, down to the bound, where rules limit a packing.
const JUMP_PROBABILITY: f64 = 0.3;
/// After this many steps that repair nothing, the rest of a move budget may go to savings.
const MAX_UNREPAIRED_STEPS: usize = 256;

/// What one thread's search has learnt.
pub(super) struct AdaptiveState {
    operators: Bandit<Operator>,
    /// Packing attempts since the last gain. The more there are, the longer some may take.
    failures: u64,
    /// How many of a fleet's like hosts to switch off at once. It grows while that succeeds.
    stride: usize,
    /// The steps since the violation last fell.
    unrepaired_step_count: usize,
    /// How hard each VM has been to place from a pool. Empty at first, and for another fleet.
    pub weights: Vec<f32>,
}

impl Default for AdaptiveState {
    fn default() -> Self {
        Self {
            operators: Bandit::new([]),
            failures: 0,
            stride: 1,
            unrepaired_step_count: 0,
            weights: Vec::new(),
        }
    }
}

/// The search on one fleet, for one round.
pub(super) struct AdaptiveLns<'s, 'a> {
    /// [`PlacementProblem::detours`](super::placement_problem::PlacementProblem::detours).
    detour_counter: &'s dyn Fn(&[Bin]) -> Option<usize>,
    state: &'s mut PlacementState<'a>,
    adaptive_state: &'s mut AdaptiveState,
    sampler: Sampler,
    /// The parking moves that the state needs, while each step is checked for them.
    detours: Option<usize>,
    inserter: Inserter<'a, Placement>,
    /// Built on first use.
    repair_search: Option<RepairSearch<'a>>,
}

impl<'s, 'a> AdaptiveLns<'s, 'a> {
    pub fn new(
        detour_counter: &'s dyn Fn(&[Bin]) -> Option<usize>,
        state: &'s mut PlacementState<'a>,
        adaptive_state: &'s mut AdaptiveState,
    ) -> Self {
        if adaptive_state.operators.is_empty() {
            adaptive_state.operators = Bandit::new(Operator::list_for(state));
        }
        let (sampler, inserter) =
            (Sampler::new(state.problem().bins()), Inserter::new(state.problem()));
        Self {
            detour_counter,
            state,
            adaptive_state,
            sampler,
            detours: None,
            inserter,
            repair_search: None,
        }
    }

    /// Applies operators until the meter ends or the cost is down to `goal`.
    pub fn improve(&mut self, goal: i64, meter: &mut Meter, random: &mut Random) {
        let is_small = self.state.assignment().len() <= CHECKED_VMS;
        self.detours = if is_small { self.count_detours(meter) } else { None };
        while meter.spend(16) && self.state.score() > (Score { violation: 0, cost: goal }) {
            let (before, began) = (self.state.score(), meter.used());
            if !before.is_feasible() && random.random() {
                self.repair(meter, random);
                continue;
            }
            let operator = self.adaptive_state.operators.choose();
            match operator {
                Operator::Anneal { hosts, temperature } => {
                    let mut region = self.region(hosts, random);
                    self.anneal(&mut region, temperature, 20 * hosts.isqrt(), meter, random);
                    self.settle(&region, meter);
                }
                Operator::ReducePenalty { temperature } => {
                    let mut hosts = sample_penalised_hosts(self.state, random);
                    hosts.extend(self.sampler.sample(self.state, 4, 1, random).concat());
                    hosts.sort_unstable();
                    hosts.dedup();
                    let mut region = Region::new(self.state, hosts);
                    self.anneal(&mut region, temperature, 40, meter, random);
                    self.settle(&region, meter);
                }
                Operator::ReduceMoves { hosts } => {
                    let mut region = self.region(hosts, random);
                    let fee = self.state.problem().migration().overhead_cost() as f64;
                    self.anneal(&mut region, 0.3 * fee / self.mean_cost(), 60, meter, random);
                    self.settle(&region, meter);
                }
                Operator::Shrink { hosts, packing } => {
                    self.shrink(hosts, packing, goal, meter, random)
                }
                Operator::Sweep { hosts } => self.sweep_sample(hosts, meter, random),
                Operator::Squeeze { hosts } => self.squeeze(hosts, meter, random),
                Operator::Regroup { hosts, temperature } => {
                    self.regroup(hosts, temperature, meter, random)
                }
            }
            let gain = before - self.state.score();
            self.adaptive_state.operators.reward(gain.cost.max(0) as f64, meter.used() - began);
        }
    }

    /// Ends a step at the region's best arrangement, or at its first if that is out of reach.
    fn settle(&mut self, region: &Region, meter: &mut Meter) {
        // An arrangement that is just as good is kept, since drift finds new ways.
        if self.state.score() != region.best.score || !self.state.is_within_budget() {
            region.restore(&region.best, self.state);
        }
        self.reserve_moves_for_repair(region);
        let Some(known) = self.detours else { return };
        let origins = self.state.problem().migration();
        let with = |score: Score, detours: usize| {
            score + Score { violation: 0, cost: detours as i64 * origins.overhead_cost() }
        };
        let gains =
            |detours: &usize| with(self.state.score(), *detours) < with(region.first.score, known);
        let found =
            if region.best.score < region.first.score { self.count_detours(meter) } else { None };
        match found.filter(gains) {
            Some(detours) => self.detours = Some(detours),
            None => region.restore(&region.first, self.state),
        }
    }

    /// Undoes a step that spends a limited move budget on savings while a violation may need it.
    fn reserve_moves_for_repair(&mut self, region: &Region) {
        let score = self.state.score();
        let step_count = &mut self.adaptive_state.unrepaired_step_count;
        if score.is_feasible() || score.violation < region.first.score.violation {
            *step_count = 0;
            return;
        }
        *step_count += 1;
        if *step_count <= MAX_UNREPAIRED_STEPS
            && self.state.problem().migration().get_budget().max_moves.is_some()
            && self.state.moved() > region.first_move_count
        {
            region.restore(&region.first, self.state);
        }
    }

    /// The parking moves that the present assignment needs, if it can be reached within the budget.
    fn count_detours(&self, meter: &mut Meter) -> Option<usize> {
        let migration = self.state.problem().migration();
        if migration.is_neutral() {
            return None;
        }
        let (most, moved) = (migration.max_moves(), self.state.moved());
        meter.spend((self.state.assignment().len() / 16 + 8 * moved) as Effort);
        (self.detour_counter)(self.state.assignment()).filter(|detours| moved + detours <= most)
    }

    fn anneal(
        &mut self,
        region: &mut Region,
        temperature: f64,
        tries_per_vm: usize,
        meter: &mut Meter,
        random: &mut Random,
    ) {
        let temperature = temperature * self.mean_cost();
        let tries = tries_per_vm * region.vms.len();
        anneal(self.state, region, temperature, tries, meter, random);
    }

    fn shrink(
        &mut self,
        size: usize,
        packing: Packing,
        goal: i64,
        meter: &mut Meter,
        random: &mut Random,
    ) {
        let problem = self.state.problem();
        let [mut busy, idle] =
            self.sampler.sample(self.state, size, 64.min(4 * problem.types().len()), random);
        let samples = if problem.types().len() > 1 { 4 * size.min(256) } else { 4 };
        meter.spend(4 * (samples + busy.len()) as Effort);
        let (before, stride) =
            (self.state.score(), self.adaptive_state.stride.min(1 + busy.len() / 64));
        self.adaptive_state.stride = stride.div_ceil(2);
        // Where rules have a structure, far fewer hosts can be easier to reach than one fewer.
        let is_jump =
            goal > 0 && is_limited_by_rules(self.state) && random.random_bool(JUMP_PROBABILITY);
        let excess_count = busy.len() as i64 * (before.cost - goal) / before.cost.max(1);
        let off_count =
            if is_jump { random.random_range(1..=excess_count.max(1)) as usize } else { stride };
        let swap = shrink::choose(self.state, &busy, &idle, off_count, samples, random);
        let Some(swap) = swap else { return };
        if packing == Packing::Repair {
            self.swap_hosts_by_repair(&swap, busy.len(), meter, random);
        } else {
            busy.extend(swap.on);
            let mut region = Region::new(self.state, busy);
            region.hosts.retain(|host| !swap.off.contains(host));
            let evicted =
                swap.off.iter().flat_map(|&host| self.state.residents(host)).copied().collect();
            self.repack(region, evicted, &[], packing, meter, random);
        }
        if self.state.score() < before {
            self.adaptive_state.stride = 2 * stride;
        }
    }

    /// Makes `swap` by the repair search, with the effort for a region of `host_count` hosts.
    fn swap_hosts_by_repair(
        &mut self,
        swap: &Swap,
        host_count: usize,
        meter: &mut Meter,
        random: &mut Random,
    ) {
        let problem = self.state.problem();
        let mut is_open = problem.hosts_on(self.state.assignment());
        swap.on.iter().for_each(|&host| is_open[host] = true);
        swap.off.iter().for_each(|&host| is_open[host] = false);
        let effort = self.get_packing_effort(host_count);
        let search = self.repair_search.get_or_insert_with(|| RepairSearch::new(problem));
        let start = self.state.assignment();
        if !search.start_from(start, &is_open, HostOpening::Never, meter, random)
            || !meter.within(effort, |meter| search.run(meter, random))
        {
            self.adaptive_state.failures += 1;
            return;
        }
        let target = search.get_assignment();
        self.adopt_packing(&target, meter, random);
    }

    fn sweep_sample(&mut self, size: usize, meter: &mut Meter, random: &mut Random) {
        let problem = self.state.problem();
        let [hosts, _] = self.sampler.sample(self.state, size, 0, random);
        let search = self.repair_search.get_or_insert_with(|| RepairSearch::new(problem));
        let effort = MIN_HOST_EFFORT << random.random_range(0..5);
        if let Some(target) = sweep_hosts(search, self.state, hosts, effort, meter, random) {
            self.adopt_packing(&target, meter, random);
        }
    }

    /// Finishes a packing that ends in the feasible `target`, on the hosts that this changes.
    fn adopt_packing(&mut self, target: &[Bin], meter: &mut Meter, random: &mut Random) {
        let start = self.state.assignment();
        let changes = start.iter().zip(target).filter(|(from, to)| from != to);
        let mut hosts: Vec<_> = changes.flat_map(|(&from, &to)| [from, to]).collect();
        hosts.sort_unstable();
        hosts.dedup();
        let mut region = Region::new(self.state, hosts);
        self.state.adopt(target);
        region.hosts.retain(|&host| self.state.is_on(host));
        self.finish_packing(region, true, meter, random);
    }

    fn squeeze(&mut self, size: usize, meter: &mut Meter, random: &mut Random) {
        let [busy, _] = self.sampler.sample(self.state, size, 0, random);
        let mut region = Region::new(self.state, busy);
        let (Some(host), false) = (region.hosts.pop(), region.hosts.is_empty()) else { return };
        let share = random.random::<f64>();
        let evicted = self
            .state
            .residents(host)
            .iter()
            .copied()
            .filter(|_| random.random_bool(share))
            .collect();
        self.repack(region, evicted, &[host], Packing::Overload, meter, random);
    }

    /// Packs the `evicted` VMs onto the region's hosts, then anneals those and the `spared` ones.
    fn repack(
        &mut self,
        mut region: Region,
        evicted: Vec<Item>,
        spared: &[Bin],
        packing: Packing,
        meter: &mut Meter,
        random: &mut Random,
    ) {
        let unassigned = self.unassign(evicted);
        let is_packed = self.pack(&region.hosts, unassigned, packing, meter, random);
        region.hosts.extend(spared);
        self.finish_packing(region, is_packed, meter, random);
    }

    fn finish_packing(
        &mut self,
        mut region: Region,
        is_packed: bool,
        meter: &mut Meter,
        random: &mut Random,
    ) {
        let before = region.best.score;
        if is_packed {
            region.update_best(self.state);
            if !self.state.problem().has_flat_costs() {
                self.anneal(&mut region, 0.002, 30, meter, random);
            }
        }
        let failures = &mut self.adaptive_state.failures;
        *failures = if region.best.score < before { *failures / 2 } else { *failures + 1 };
        self.settle(&region, meter);
    }

    /// The effort for one packing follows the ruler sequence: mostly short, now and then far longer.
    fn get_packing_effort(&self, host_count: usize) -> Effort {
        let base: Effort = match is_plain_packing(self.state.problem()) {
            true if is_limited_by_rules(self.state) => 16_000,
            true => 4_000,
            false => 200,
        };
        (base * host_count as Effort) << (self.adaptive_state.failures + 1).trailing_zeros().min(6)
    }

    fn pack(
        &mut self,
        hosts: &[Bin],
        mut unassigned: Vec<Item>,
        packing: Packing,
        meter: &mut Meter,
        random: &mut Random,
    ) -> bool {
        let mut effort = self.get_packing_effort(hosts.len());
        if packing == Packing::Pool {
            let pool =
                Pool::new(self.state, hosts, unassigned, &mut self.adaptive_state.weights, random);
            unassigned = meter.within(3 * effort, |meter| pool.drain(meter));
            if unassigned.is_empty() && self.state.score().is_feasible() {
                return true;
            }
            effort /= 4;
        }
        meter.within(effort, |meter| {
            Packer::new(self.state, hosts, &unassigned, meter, random).pack(meter)
        })
    }

    /// Packs with every host allowed, since any feasible answer is a gain.
    fn repair(&mut self, meter: &mut Meter, random: &mut Random) {
        let mut region = Region::new(self.state, (0..self.state.problem().bins()).collect());
        self.pack(&region.hosts, Vec::new(), Packing::Overload, meter, random);
        self.adaptive_state.failures += 1;
        region.update_best(self.state);
        self.settle(&region, meter);
    }

    fn regroup(&mut self, size: usize, temperature: f64, meter: &mut Meter, random: &mut Random) {
        let mut region = self.region(size, random);
        let schedule = (temperature * self.mean_cost(), 8 * region.hosts.len());
        ruin_recreate_groups(self.state, &mut region, &mut self.inserter, schedule, meter, random);
        self.anneal(&mut region, 0.005, 15, meter, random);
        self.settle(&region, meter);
    }

    /// About so many hosts that are on, and a few that are off.
    fn region(&mut self, size: usize, random: &mut Random) -> Region {
        let sample = self.sampler.sample(self.state, size, 1 + size / 6, random);
        Region::new(self.state, sample.concat())
    }

    fn mean_cost(&self) -> f64 {
        self.state.score().cost.max(1) as f64 / self.state.assignment().len() as f64
    }

    /// Takes VMs off their hosts, and returns them with the largest first.
    fn unassign(&mut self, mut vms: Vec<Item>) -> Vec<Item> {
        let problem = self.state.problem();
        vms.sort_by_scalar(|&vm| -problem.size(vm));
        vms.iter().for_each(|&item| self.state.apply(Move { item, to: UNASSIGNED }));
        vms
    }
}
