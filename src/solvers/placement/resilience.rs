//! Annealing under failover. Each change that might pay has its failover packed.
//!
//! The ordinary search knows only how many hosts must be on, and gets spares where that is not
//! enough. This one sees what those cost, so it can leave room in their place.

use rand::RngExt;
use rand::seq::IndexedRandom;
use smallvec::SmallVec;

use super::domain_search::search_surrogates;
use super::placement_problem::PlacementProblem;
use crate::engine::{
    Bin, Context, Effort, Item, Journal, Meter, Move, Problem, Random, Score, State, UNASSIGNED,
};
use crate::math::SharedSort;
use crate::problems::placement::{Failover, FailureSet, PlacementState, Pools, Reserve};
use crate::solvers::common::acceptance::sample_acceptance_threshold;
use crate::solvers::common::best_solution::BestAssignment;
use crate::solvers::common::cooling::{CoolingCycles, cost_per_item};
use crate::solvers::common::insertion::{cheapest, scan_effort};

/// The first and the last temperature, as shares of the cost of an average VM.
const INITIAL_TEMPERATURE: f64 = 0.01;
const FINAL_TEMPERATURE: f64 = 0.0005;
/// While a failover is short, the search is so many times warmer: room is made by idle moves.
const INFEASIBLE_TEMPERATURE_FACTOR: f64 = 100.0;
/// The shortest round, and its steps for each VM.
const ROUND: Effort = 100_000;
const ROUND_PER_VM: Effort = 200;
/// A round is longer by this multiple of the effort of verifying every failure set.
const ROUND_PER_VERIFICATION: Effort = 4;
/// The most critical failure sets that are kept for a pool. The oldest are dropped.
const MAX_KNOWN_SETS: usize = 128;

/// Under `survive_domain_loss`, more VMs than this make an annealing step too slow to pay.
const MAX_ANNEALED_VMS: usize = 2_000;

/// Runs `search` and, if the fleet must survive a failure, then improves on its answer.
pub(crate) fn optimise_failover<P: PlacementProblem>(
    context: &mut Context<P>,
    search: &dyn Fn(&mut Context<P>),
) {
    let placement = context.problem.placement();
    let Some(pools) = placement.pools() else { return search(context) };
    if placement.failure_domains().is_some() {
        if placement.has_exact_failover() {
            context.within(context.meter.left() / 2, P::exhaust);
        }
        let is_large = placement.items() > MAX_ANNEALED_VMS;
        // Without hosts that may be off, there are none to select.
        let selects_hosts = !placement.spare_order.is_empty();
        let sixteenths = if selects_hosts {
            2
        } else if is_large {
            14
        } else {
            5
        };
        context.within(context.meter.left() / 16 * sixteenths, search);
        if selects_hosts {
            let sixteenths = if is_large && context.objective().is_some() { 16 } else { 8 };
            let effort = context.meter.left() / 16 * sixteenths;
            context.within(effort, |context| search_surrogates(context, search));
        }
        if !context.searching() {
            return;
        }
    } else {
        context.within(context.meter.left() / 3, search);
    }
    let is_whole = |start: &&[Bin]| !start.contains(&UNASSIGNED);
    let starts = [context.best().map(|best| best.answer.as_ref()), context.problem.start()];
    let annealers = starts
        .into_iter()
        .flatten()
        .filter(is_whole)
        .map(|start| Annealer::new(placement.state_of(start), pools));
    // The fleet as it stands is often nearer to a good plan than one that was packed too tightly.
    let mut annealers: Vec<_> =
        annealers.collect::<Vec<_>>().into_iter().cycle().take(context.threads().max(2)).collect();
    let Some(unit) = annealers.first().map(|first| cost_per_item(first.score, placement.items()))
    else {
        return;
    };
    let mut cooling = CoolingCycles::new(INITIAL_TEMPERATURE * unit, FINAL_TEMPERATURE * unit);
    let round = ROUND
        + ROUND_PER_VM * placement.items() as Effort
        + ROUND_PER_VERIFICATION * annealers[0].verification_effort;
    let began = context.meter.used();
    let mut meeting = 16 * round;
    while context.searching() {
        let temperature = cooling.update_temperature(&context.meter);
        for annealers in annealers.chunks_mut(context.threads()) {
            context.parallel(round, annealers, |context, annealer| {
                if annealer.anneal(temperature, &mut context.meter, &mut context.random)
                    && annealer.verify_best()
                {
                    context.offer(&annealer.best.solution);
                }
            });
        }
        if context.meter.used() - began > meeting {
            meeting = 2 * (context.meter.used() - began);
            annealers.sort_by_composite(|annealer| annealer.best.score);
            let (leader, last) = (annealers[0].clone(), annealers.len() - 1);
            annealers[last] = leader;
        }
    }
}

/// The score of `state` with the spares and the shortfall of its `reserves`.
fn compute_score(state: &PlacementState, reserves: &[Reserve]) -> Score {
    let spares: SmallVec<[Bin; 16]> = reserves.iter().flat_map(|at| &at.spares).copied().collect();
    let violation = reserves.iter().map(|reserve| reserve.shortfall).sum();
    state.score() + Score { violation, cost: state.cost_of_spares(&spares) }
}

#[derive(Clone)]
struct Annealer<'a> {
    state: PlacementState<'a>,
    pools: &'a Pools,
    failover: Failover<'a>,
    reserves: Vec<Reserve>,
    /// For each sampled pool, the failure sets that a verification has found critical.
    known_sets: Vec<Vec<FailureSet>>,
    /// The best score under all failure sets, and the effort of the last verification.
    verified_score: Score,
    verification_effort: Effort,
    /// The VMs that run on each host at present.
    natives: Vec<Vec<Item>>,
    /// With the spares and what the failovers lack.
    score: Score,
    best: BestAssignment,
    journal: Journal,
    touched: SmallVec<[usize; 2]>,
    prices: Vec<f32>,
}

impl<'a> Annealer<'a> {
    fn new(state: PlacementState<'a>, pools: &'a Pools) -> Self {
        let problem = state.problem();
        let mut failover = Failover::new(problem);
        let reserves =
            pools.pools.iter().map(|pool| failover.cover_sample(&state, pool, &[])).collect();
        let mut natives = vec![Vec::new(); problem.bins()];
        let origins = problem.migration().host_of.iter();
        for (vm, &host) in origins.enumerate().filter(|(_, host)| **host != UNASSIGNED) {
            natives[host].push(vm);
        }
        let (best, prices) = (BestAssignment::default(), vec![0.0; problem.bins()]);
        let (score, journal, touched) = Default::default();
        let mut annealer = Self {
            state,
            pools,
            failover,
            reserves,
            known_sets: vec![Vec::new(); pools.pools.len()],
            verified_score: Score::WORST,
            verification_effort: 0,
            natives,
            score,
            best,
            journal,
            touched,
            prices,
        };
        annealer.score = annealer.total();
        annealer.best.update_if_better(annealer.state.assignment(), annealer.score);
        annealer.verify_best();
        annealer
    }

    /// Scores `best` under all failure sets and adds the critical ones to the sample, as in lazy
    /// constraint generation. Returns whether it beats every assignment verified before.
    fn verify_best(&mut self) -> bool {
        let pools = &self.pools.pools;
        if !pools.iter().any(|pool| pool.is_sampled()) {
            return true;
        }
        let problem = self.state.problem();
        let state = problem.state_of(&self.best.solution);
        let mut failover = Failover::new(problem);
        let reserves: Vec<_> = pools.iter().map(|pool| failover.cover(&state, pool)).collect();
        self.verification_effort = failover.take_effort();
        self.best.score = compute_score(&state, &reserves);
        for (index, reserve) in reserves.into_iter().enumerate() {
            let known_sets = &mut self.known_sets[index];
            known_sets.retain(|set| !reserve.critical_sets.contains(set));
            known_sets.splice(..0, reserve.critical_sets);
            known_sets.truncate(MAX_KNOWN_SETS);
            self.update_reserve(index);
        }
        self.score = self.total();
        let is_improved = self.best.score < self.verified_score;
        self.verified_score = self.verified_score.min(self.best.score);
        is_improved
    }

    fn update_reserve(&mut self, pool: usize) {
        self.reserves[pool] = self.failover.cover_sample(
            &self.state,
            &self.pools.pools[pool],
            &self.known_sets[pool],
        );
    }

    fn total(&self) -> Score {
        compute_score(&self.state, &self.reserves)
    }

    /// Says whether it has a new best.
    fn anneal(&mut self, temperature: f64, meter: &mut Meter, random: &mut Random) -> bool {
        let before = self.best.score;
        while meter.spend(12 + self.reserves.len() as Effort / 4 + self.failover.take_effort()) {
            self.journal.checkpoint();
            self.touched.clear();
            let factor = if self.score.is_feasible() { 1.0 } else { INFEASIBLE_TEMPERATURE_FACTOR };
            let cost = sample_acceptance_threshold(factor * temperature, random) as i64;
            if self.change(meter, random).is_none()
                || !self.is_within(self.score + Score { violation: 0, cost })
            {
                self.journal.rollback(&mut self.state);
            } else if self.score < self.best.score {
                self.best.update_if_better(self.state.assignment(), self.score);
                meter.spend(self.best.solution.len() as Effort / 64);
            }
        }
        self.best.score < before
    }

    /// Takes the score of the change that was just made, unless that is over `limit`.
    fn is_within(&mut self, limit: Score) -> bool {
        let take = |&pool: &usize| (pool, std::mem::take(&mut self.reserves[pool]));
        let old: SmallVec<[_; 2]> = self.touched.iter().map(take).collect();
        if self.total() <= limit {
            for pool in self.touched.clone() {
                self.update_reserve(pool);
            }
            let score = self.total();
            if score <= limit {
                self.score = score;
                return true;
            }
        }
        old.into_iter().for_each(|(pool, reserve)| self.reserves[pool] = reserve);
        false
    }

    fn change(&mut self, meter: &mut Meter, random: &mut Random) -> Option<()> {
        let (problem, pools) = (self.state.problem(), self.pools);
        let vm = self.sample_obstructing_vm(random);
        let vm = vm.unwrap_or_else(|| random.random_range(0..problem.items()));
        let from = self.state.assignment()[vm];
        let hosts = &pools.pools[pools.pool_of[from]].hosts;
        let home = Some(problem.migration().get_initial_host(vm));
        let home = home.filter(|&home| home != from && home != UNASSIGNED && random.random());
        let to = home.or_else(|| hosts.choose(random).copied()).filter(|&to| to != from);
        // A host with few VMs is the likeliest to be worth emptying.
        let others = hosts.choose(random).copied().into_iter().chain([from]);
        let used = others.filter(|&host| !self.state.residents(host).is_empty());
        let light = used.min_by_key(|&host| self.state.residents(host).len())?;
        match random.random_range(0..64) {
            0 => self.clear(light, meter),
            1 => self.restore(to?, meter),
            2 | 3 => self.restore(to?, meter).and_then(|()| self.clear(light, meter)),
            4 => {
                let to = to.filter(|&to| !self.state.is_on(to))?;
                self.state.residents(from).to_vec().into_iter().for_each(|vm| self.shift(vm, to));
                Some(())
            }
            kind => {
                let to = to?;
                let partner = self.state.residents(to).choose(random).copied();
                let partner = partner.filter(|_| kind % 2 == 0 || !self.state.fits(vm, to));
                self.shift(vm, to);
                partner.into_iter().for_each(|partner| self.shift(partner, from));
                Some(())
            }
        }
    }

    /// While some VM cannot restart, half of the time a VM on a host that it may use.
    fn sample_obstructing_vm(&self, random: &mut Random) -> Option<Item> {
        if self.score.is_feasible() || random.random() {
            return None;
        }
        let problem = self.state.problem();
        let reserve = self.reserves.iter().find(|reserve| !reserve.stranded_vms.is_empty())?;
        let stranded = *reserve.stranded_vms.choose(random)?;
        let own_host = self.state.assignment()[stranded];
        let pool = &self.pools.pools[self.pools.pool_of[own_host]];
        let hosts =
            problem.find_narrowest_host_set(stranded).map_or(&pool.hosts[..], |(_, hosts)| hosts);
        self.state.residents(*hosts.choose(random)?).choose(random).copied()
    }

    /// Moves the VMs of a host to the cheapest others.
    fn clear(&mut self, host: Bin, meter: &mut Meter) -> Option<()> {
        let vms = self.state.residents(host).to_vec();
        vms.iter().for_each(|&vm| self.shift(vm, UNASSIGNED));
        self.insert(vms, Some(host), meter)
    }

    /// Gives a host its own VMs back, and its guests the cheapest places that are then left.
    fn restore(&mut self, host: Bin, meter: &mut Meter) -> Option<()> {
        let origins = self.state.problem().migration();
        if origins.is_neutral() {
            return None;
        }
        let mut guests = self.state.residents(host).to_vec();
        guests.retain(|&vm| origins.host_of[vm] != host);
        guests.iter().for_each(|&vm| self.shift(vm, UNASSIGNED));
        for index in 0..self.natives[host].len() {
            self.shift(self.natives[host][index], host);
        }
        meter.spend(8 * self.natives[host].len() as Effort);
        self.insert(guests, None, meter)
    }

    fn insert(
        &mut self,
        mut vms: Vec<Item>,
        shunned: Option<Bin>,
        meter: &mut Meter,
    ) -> Option<()> {
        let problem = self.state.problem();
        vms.sort_by_scalar(|&vm| -problem.size(vm));
        vms.into_iter().try_for_each(|vm| {
            meter.spend(16 + scan_effort(self.prices.len()));
            self.state.price_bins(vm, &mut self.prices);
            shunned.into_iter().for_each(|host| self.prices[host] = f32::INFINITY);
            cheapest(&self.prices).map(|to| self.shift(vm, to))
        })
    }

    fn shift(&mut self, item: Item, to: Bin) {
        for host in [self.state.assignment()[item], to] {
            let pool = self.pools.pool_of.get(host).filter(|pool| !self.touched.contains(pool));
            self.touched.extend(pool.copied());
        }
        self.journal.apply(&mut self.state, Move { item, to });
    }
}
