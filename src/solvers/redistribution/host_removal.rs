//! The search for a fleet whose VMs are evicted: which hosts can go.
//!
//! It first removes the emptiest or the smallest hosts, as far as that is safe. Then it restores a
//! few hosts and removes others in a random order, again and again.

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::engine::{Bin, Context, Effort, Problem, Score};
use crate::math::SharedSort;
use crate::problems::redistribution::{Plan, Redistribution, Removal};

/// With more candidates, testing them one by one takes too long, so they go in batches.
const MAX_SINGLE_CANDIDATES: usize = 150;
/// In the order of removal, a host's capacity counts so much beside its load.
const CAPACITY_WEIGHT: f64 = 0.25;
const HOSTS_PER_OFFER: usize = 8;
/// The first batch is this share of the hosts that a single scenario could empty.
const FIRST_BATCH_SHARE: f64 = 0.85;
/// A batch fails once its size divided by this many hosts have had to be restored.
const RESTORED_DIVISOR: usize = 4;
/// The most hosts that one step restores, unless it restores all.
const MAX_RESTORED_HOSTS: usize = 3;
const RESTART_PROBABILITY: f64 = 0.1;
const MIN_ROUND_EFFORT: Effort = 1_000_000;
/// The last test and the check of its plan must end before the time limit.
const RESERVED_CHECKS: Effort = 2;

/// A safe set of hosts.
#[derive(Clone)]
struct Selection {
    is_kept: Vec<bool>,
    plan: Plan,
    score: Score,
}

struct Search<'a> {
    problem: &'a Redistribution,
    removal: &'a Removal<'a>,
    candidates: Vec<Bin>,
    /// The peak share and the number of VMs of each host.
    shares: Vec<f64>,
    vm_counts: Vec<usize>,
    total_demand: Vec<i64>,
}

pub(super) fn remove_hosts(removal: &Removal, context: &mut Context<Redistribution>) {
    let problem = context.problem;
    let placement = problem.placement();
    let initial_hosts = &problem.origins().host_of;
    let search = Search {
        problem,
        removal,
        candidates: removal.list_candidates(),
        shares: placement.compute_peak_shares(initial_hosts),
        vm_counts: placement.usage(initial_hosts).1,
        total_demand: placement.total_demand(),
    };
    // If the drained hosts alone are unsafe, the plan for them has been offered with its faults.
    let Some(mut best) = search.select_safely(removal.get_initial_hosts().to_vec(), 0, context)
    else {
        return;
    };
    offer_plan(&best, context);
    let began = context.meter.used();
    let mut emptiest = search.candidates.clone();
    emptiest.sort_by_scalar(|&host| search.shares[host]);
    let mut smallest = search.candidates.clone();
    smallest.sort_by_scalar(|&host| {
        search.compute_capacity_per_cost(host) * (CAPACITY_WEIGHT + search.shares[host])
    });
    if smallest.len() > MAX_SINGLE_CANDIDATES {
        let (queue, effort) = removal.list_removable_hosts(&smallest);
        context.meter.spend(effort);
        search.remove_batches(&mut best, &queue, context);
        search.remove_and_offer(&mut best, &smallest, context);
    } else {
        let mut alternative = best.clone();
        search.remove_and_offer(&mut best, &emptiest, context);
        search.remove_and_offer(&mut alternative, &smallest, context);
        best = std::cmp::min_by_key(best, alternative, |selection| selection.score);
    }
    // A step tests every candidate, so a round must allow as much as the passes above.
    let round_effort = MIN_ROUND_EFFORT.max(context.meter.used() - began);
    while !search.candidates.is_empty() && context.searching() {
        let mut selections = vec![best.clone(); context.threads()];
        context.parallel(round_effort, &mut selections, |context, selection| {
            while context.meter.spend(search.candidates.len() as Effort) {
                search.perturb_selection(selection, context);
            }
        });
        let previous_score = best.score;
        best = selections.into_iter().min_by_key(|selection| selection.score).unwrap_or(best);
        if best.score < previous_score {
            offer_plan(&best, context);
        }
    }
}

fn offer_plan(selection: &Selection, context: &mut Context<Redistribution>) {
    let began = context.meter.used();
    context.offer_answer(selection.plan.clone());
    context.meter.reserve_time(RESERVED_CHECKS * (context.meter.used() - began));
}

impl Search<'_> {
    fn compute_capacity_per_cost(&self, host: Bin) -> f64 {
        let placement = self.problem.placement();
        let host_type = placement.host_type(host);
        let size = placement.costs.measure(host_type.limit.iter().copied());
        size / host_type.curve.idle().max(f64::MIN_POSITIVE)
    }

    /// Tests `is_kept`, and restores up to `max_restored_count` hosts of pending VMs to make it safe.
    fn select_safely(
        &self,
        mut is_kept: Vec<bool>,
        max_restored_count: usize,
        context: &mut Context<Redistribution>,
    ) -> Option<Selection> {
        let placement = self.problem.placement();
        let mut restored_count = 0;
        loop {
            let trial = self.removal.test_hosts(&is_kept);
            let has_budget = context.meter.spend(trial.effort);
            if trial.pending_vms.is_empty() {
                let plan = self.removal.build_plan(&trial, &is_kept);
                context.meter.spend(2 * placement.items() as Effort);
                // The scenarios know nothing of failover.
                let is_valid = !placement.has_failover() || self.problem.check(&plan).is_feasible();
                let mut score = placement.evaluate(plan.as_ref());
                let spares = plan.layout.spare.iter().map(|&host| placement.type_of(host));
                score.cost += spares.map(|kind| placement.costs.curves[kind].idle).sum::<i64>();
                return is_valid.then_some(Selection { is_kept, plan, score });
            }
            let blocked_count = self.removal.keep_blocked_hosts(&trial, &mut is_kept);
            restored_count += blocked_count;
            if !has_budget || blocked_count == 0 || restored_count > max_restored_count {
                return None;
            }
        }
    }

    /// Removes hosts of `order` as far as the total capacity, `min_hosts` and the move budget allow.
    /// Returns how many it removed.
    fn remove_within_totals(&self, is_kept: &mut [bool], order: &[Bin]) -> usize {
        let placement = self.problem.placement();
        let get_limit = |host: Bin| &placement.host_type(host).limit;
        let mut slack: Vec<_> =
            self.total_demand.iter().map(|&demand| -i128::from(demand)).collect();
        let mut host_count = placement.iter_drained_hosts_on().count();
        let mut move_count = 0;
        for (host, &is_kept) in is_kept.iter().enumerate() {
            if is_kept {
                slack
                    .iter_mut()
                    .zip(get_limit(host))
                    .for_each(|(slack, &it)| *slack += i128::from(it));
                host_count += 1;
            } else {
                move_count += self.vm_counts[host];
            }
        }
        let mut removed_count = 0;
        for &host in order {
            if host_count <= placement.min_hosts() {
                break;
            }
            let limits = || get_limit(host).iter().map(|&limit| i128::from(limit));
            if is_kept[host]
                && slack.iter().zip(limits()).all(|(&slack, limit)| slack >= limit)
                && move_count + self.vm_counts[host] <= placement.migration().max_moves()
            {
                slack.iter_mut().zip(limits()).for_each(|(slack, limit)| *slack -= limit);
                is_kept[host] = false;
                move_count += self.vm_counts[host];
                host_count -= 1;
                removed_count += 1;
            }
        }
        removed_count
    }

    /// Removes each host of `order` whose removal is safe and lowers the score.
    fn remove_singly(
        &self,
        best: &mut Selection,
        order: &[Bin],
        context: &mut Context<Redistribution>,
    ) {
        for &host in order {
            if !context.meter.running() {
                return;
            }
            let mut is_kept = best.is_kept.clone();
            if self.remove_within_totals(&mut is_kept, &[host]) == 1
                && let Some(selection) = self.select_safely(is_kept, 0, context)
                && selection.score < best.score
            {
                *best = selection;
            }
        }
    }

    /// As [`Self::remove_singly`], and offers the plans on the way.
    fn remove_and_offer(
        &self,
        best: &mut Selection,
        order: &[Bin],
        context: &mut Context<Redistribution>,
    ) {
        for hosts in order.chunks(HOSTS_PER_OFFER) {
            let previous_score = best.score;
            self.remove_singly(best, hosts, context);
            if best.score < previous_score {
                offer_plan(best, context);
            }
        }
    }

    /// Removes the longest safe prefix of `queue`, which it finds by bisection.
    fn remove_batches(
        &self,
        best: &mut Selection,
        mut queue: &[Bin],
        context: &mut Context<Redistribution>,
    ) {
        // A large batch needs many tests, and gives nothing unless the budget covers them all.
        let is_budget_short = context.meter.left() < context.meter.used();
        let mut share = if is_budget_short { 0.5 } else { FIRST_BATCH_SHARE };
        while !queue.is_empty() && context.meter.running() {
            let (batch, rest) = queue.split_at((share * queue.len() as f64).ceil() as usize);
            let mut is_kept = best.is_kept.clone();
            let removed_count = self.remove_within_totals(&mut is_kept, batch);
            let selection = self.select_safely(is_kept, removed_count / RESTORED_DIVISOR, context);
            let Some(selection) = selection.filter(|selection| selection.score < best.score) else {
                queue = &batch[..batch.len() - 1];
                share = (share * share).max(0.5);
                continue;
            };
            *best = selection;
            offer_plan(best, context);
            queue = rest;
            share = 0.5;
        }
    }

    /// Restores some hosts and removes others, and keeps the result unless it is worse.
    fn perturb_selection(&self, best: &mut Selection, context: &mut Context<Redistribution>) {
        let random = &mut context.random;
        let is_small = self.candidates.len() <= MAX_SINGLE_CANDIDATES;
        let removed: Vec<_> = self.candidates.iter().filter(|&&host| !best.is_kept[host]).collect();
        let restored_count = match is_small && random.random_bool(RESTART_PROBABILITY) {
            true => removed.len(),
            false => random.random_range(0..=MAX_RESTORED_HOSTS),
        };
        let mut is_kept = best.is_kept.clone();
        removed.sample(random, restored_count).for_each(|&&host| is_kept[host] = true);

        // Hosts that offer little for their cost leave room for more removals.
        let [share_weight, size_weight] = [(); 2].map(|()| random.random::<f64>());
        let compute_key = |&host: &Bin| {
            let value = self.compute_capacity_per_cost(host);
            let key = share_weight * libm::log(self.shares[host] + 0.01)
                + size_weight * libm::log(value.max(f64::MIN_POSITIVE));
            (key + random.random::<f64>(), host)
        };
        let mut keys: Vec<_> = self.candidates.iter().map(compute_key).collect();
        keys.sort_by_scalar(|entry| entry.0);
        let order: Vec<_> = keys.into_iter().map(|(_, host)| host).collect();
        if let Some(mut selection) = self.select_safely(is_kept, 0, context) {
            self.remove_singly(&mut selection, &order, context);
            if selection.score <= best.score {
                *best = selection;
            }
        }
    }
}
