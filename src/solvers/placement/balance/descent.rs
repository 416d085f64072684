//! Lowers the share of the fullest host by a shift or a swap, and goes on to the next when it is
//! stuck. Each step lowers the sorted list of all shares, so the descent ends.

use std::collections::BinaryHeap;

use rand::RngExt;

use crate::engine::{Bin, Effort, Journal, Meter, Problem, Random};
use crate::problems::placement::{Exchange, PlacementState, add, compute_mean_shares};
use crate::solvers::placement::parcel::{Parcel, bundle};

/// The partners that are tried for one step: for the fullest host, and for the others.
const MAX_PEAK_PARTNERS: usize = 256;
const MAX_PARTNERS: usize = 12;
/// A running fleet compares the steps with this many partners, so that it needs few.
const COMPARED_PARTNERS: usize = 12;
/// The most VMs of one host that are tried with one partner.
const MAX_OFFERS: usize = 24;
/// The most steps that may add up to the least gain for which a running fleet moves VMs.
const MAX_COMBINED_STEPS: usize = 256;

/// VMs that can leave a host together.
#[derive(Default)]
struct Offers {
    parcels: Vec<Parcel>,
    /// The demand of each parcel, in rows.
    demands: Vec<i64>,
}

struct Step {
    partner: Bin,
    parcels: [Parcel; 2],
    /// The highest of the shares that it raises and of the one that it must lower.
    peak_share: f64,
}

/// The share that a step must lower.
#[derive(Clone, Copy)]
struct Target {
    host: Bin,
    dimension: usize,
    /// No step may raise a share to this.
    ceiling: f64,
    /// Whether it is the objective, and so worth a higher penalty.
    is_objective: bool,
}

pub(super) struct Descent<'s, 'a> {
    state: &'s mut PlacementState<'a>,
    mean_shares: Vec<f64>,
    min_gain: f64,
    offers: [Offers; 2],
    journal: Journal,
}

impl<'s, 'a> Descent<'s, 'a> {
    pub fn new(state: &'s mut PlacementState<'a>) -> Self {
        let problem = state.problem();
        Self {
            mean_shares: compute_mean_shares(problem.types(), &problem.total_demand()),
            min_gain: problem.get_min_share_gain(),
            offers: Default::default(),
            journal: Journal::default(),
            state,
        }
    }

    /// Visits the hosts from the fullest down. Returns whether it visited all without a change.
    pub fn run(&mut self, meter: &mut Meter, random: &mut Random) -> bool {
        let hosts = 0..self.state.problem().bins();
        let mut queue: BinaryHeap<_> = hosts.map(|host| self.create_entry(host)).collect();
        let mut is_objective = true;
        let mut is_unchanged = true;
        while let Some(entry) = queue.pop() {
            if !meter.spend(4) {
                return false;
            }
            if entry == self.create_entry(entry.1) {
                let changed_hosts = self.lower_host(entry.1, is_objective, meter, random);
                is_objective &= !changed_hosts.is_empty();
                is_unchanged &= changed_hosts.is_empty();
                queue.extend(changed_hosts.into_iter().map(|host| self.create_entry(host)));
            }
        }
        is_unchanged
    }

    /// The bits of a share sort as the share does.
    fn create_entry(&self, host: Bin) -> (u64, Bin) {
        (self.find_peak(host).1.to_bits(), host)
    }

    fn get_share(&self, host: Bin, dimension: usize) -> f64 {
        let share_per_unit = self.state.problem().host_type(host).share_per_unit[dimension];
        self.state.used(host)[dimension] as f64 * share_per_unit
    }

    /// The dimension in which `host` is fullest, and its share there.
    fn find_peak(&self, host: Bin) -> (usize, f64) {
        let shares = (0..self.mean_shares.len()).map(|it| (it, self.get_share(host, it)));
        shares.fold((0, 0.0), |peak, entry| if entry.1 > peak.1 { entry } else { peak })
    }

    /// Lowers the peak of `host` by at least `min_gain`, and returns the hosts that this changed.
    fn lower_host(
        &mut self,
        host: Bin,
        is_objective: bool,
        meter: &mut Meter,
        random: &mut Random,
    ) -> Vec<Bin> {
        let (dimension, initial_share) = self.find_peak(host);
        // A host near the mean has nowhere to move load to without raising another above itself.
        if initial_share == 0.0 || initial_share <= self.mean_shares[dimension] + self.min_gain {
            return Vec::new();
        }
        let ceiling = initial_share * (1.0 - 1e-12) - self.min_gain;
        let mut changed_hosts = vec![host];
        self.journal.checkpoint();
        for _ in 0..MAX_COMBINED_STEPS {
            let target = Target { host, dimension: self.find_peak(host).0, ceiling, is_objective };
            let Some(step) = self.find_step(target, meter, random) else { break };
            let leaving = [&step.parcels[0][..], &step.parcels[1][..]];
            for change in (Exchange { hosts: [host, step.partner], leaving }).moves() {
                self.journal.apply(self.state, change);
            }
            changed_hosts.push(step.partner);
            if self.min_gain == 0.0 || self.find_peak(host).1 <= ceiling + 1e-9 {
                return changed_hosts;
            }
        }
        self.journal.rollback(self.state);
        Vec::new()
    }

    fn find_step(
        &mut self,
        target: Target,
        meter: &mut Meter,
        random: &mut Random,
    ) -> Option<Step> {
        let host_count = self.state.problem().bins();
        let max_partners = if target.is_objective { MAX_PEAK_PARTNERS } else { MAX_PARTNERS };
        let is_running = self.min_gain > 0.0;
        let min_partners = if is_running { COMPARED_PARTNERS } else { 1 };
        self.list_offers(0, target.host, random);
        // A swap takes two moves, so a running fleet tries shifts first.
        for allows_swaps in [!is_running, true].into_iter().skip(usize::from(!is_running)) {
            let mut best = None;
            for index in 0..max_partners.min(2 * host_count) {
                let partner = self.sample_partner(target.dimension, random);
                let has_room = self.get_share(partner, target.dimension) < target.ceiling;
                let mut effort = 3;
                if has_room && partner != target.host {
                    effort += self.improve_step(target, (partner, allows_swaps), &mut best, random);
                }
                if !meter.spend(effort) || best.is_some() && index + 1 >= min_partners {
                    break;
                }
            }
            if best.is_some() {
                return best;
            }
        }
        None
    }

    /// The emptiest in `dimension` of one to three random hosts.
    fn sample_partner(&self, dimension: usize, random: &mut Random) -> Bin {
        let problem = self.state.problem();
        let draw_count = random.random_range(1..=3);
        let hosts = (0..draw_count).map(|_| random.random_range(0..problem.bins()));
        let get_key = |&host: &Bin| match problem.host_type(host).limit[dimension] {
            0 => u64::MAX,
            _ => self.get_share(host, dimension).to_bits(),
        };
        hosts.min_by_key(get_key).unwrap_or(0)
    }

    /// Lists the empty parcel and then some parcels of `host`.
    fn list_offers(&mut self, side: usize, host: Bin, random: &mut Random) {
        let state = &*self.state;
        let problem = state.problem();
        let width = self.mean_shares.len();
        let Offers { parcels, demands } = &mut self.offers[side];
        parcels.clear();
        parcels.push(Parcel::new());
        demands.clear();
        demands.resize(width, 0);
        let residents = state.residents(host);
        let (before, after) = residents.split_at(random.random_range(0..=residents.len()));
        for &vm in after.iter().chain(before).take(MAX_OFFERS) {
            let mut parcel = Parcel::new();
            bundle(&mut parcel, state, vm);
            let start = demands.len();
            demands.resize(start + width, 0);
            parcel.iter().for_each(|&vm| add(&mut demands[start..], &problem.shape(vm).demand, 1));
            parcels.push(parcel);
        }
    }

    /// Replaces `best` by any better step with `partner`, and returns the effort of that.
    fn improve_step(
        &mut self,
        target: Target,
        (partner, allows_swaps): (Bin, bool),
        best: &mut Option<Step>,
        random: &mut Random,
    ) -> Effort {
        self.list_offers(1, partner, random);
        let problem = self.state.problem();
        let hosts = [target.host, partner];
        let width = self.mean_shares.len();
        let [ours, theirs] = &self.offers;
        let their_count = if allows_swaps { theirs.parcels.len() } else { 1 };
        let initial_share = self.get_share(target.host, target.dimension);
        let mut effort = theirs.parcels.len() + ours.parcels.len() * their_count * (2 + width) / 24;
        for (sent, sent_demand) in ours.parcels.iter().zip(ours.demands.chunks(width)).skip(1) {
            let returns = theirs.parcels.iter().zip(theirs.demands.chunks(width));
            for (returned, returned_demand) in returns.take(their_count) {
                let cutoff = best.as_ref().map_or(initial_share, |step| step.peak_share);
                let demands = [sent_demand, returned_demand];
                let peak_share = compute_step_share(self.state, target, partner, demands, cutoff);
                let Some(peak_share) = peak_share else { continue };
                let exchange = Exchange { hosts, leaving: [sent, returned] };
                let pairs = self.state.pairs_delta(exchange);
                let rules = self.state.rules_delta(exchange);
                effort += 4;
                let gain = if target.is_objective { initial_share - peak_share } else { 0.0 };
                let is_allowed = (pairs + rules).violation <= 0
                    && rules.cost as f64 <= gain * problem.cost_per_watt()
                    && (self.min_gain == 0.0 || can_be_sequenced(self.state, hosts, demands));
                if is_allowed {
                    let parcels = [sent.clone(), returned.clone()];
                    *best = Some(Step { partner, parcels, peak_share });
                }
            }
        }
        effort as Effort
    }
}

/// [`Step::peak_share`] for trading these `demands` with `partner`, if it is below `cutoff` and the
/// step keeps the limits and the target's ceiling.
#[inline]
fn compute_step_share(
    state: &PlacementState,
    target: Target,
    partner: Bin,
    [sent, returned]: [&[i64]; 2],
    cutoff: f64,
) -> Option<f64> {
    let hosts = [target.host, partner];
    let types = hosts.map(|host| state.problem().host_type(host));
    let used = hosts.map(|host| state.used(host));
    let dimension = target.dimension;
    let remaining = used[0][dimension] - sent[dimension] + returned[dimension];
    let mut peak_share = remaining as f64 * types[0].share_per_unit[dimension];
    if peak_share >= cutoff {
        return None;
    }
    let max_share = cutoff.min(target.ceiling);
    for dimension in (dimension..sent.len()).chain(0..dimension) {
        let difference = sent[dimension] - returned[dimension];
        if difference != 0 {
            let side = usize::from(difference > 0);
            let raised = used[side][dimension] + difference.abs();
            let share = raised as f64 * types[side].share_per_unit[dimension];
            if share >= max_share || raised > types[side].limit[dimension] {
                return None;
            }
            peak_share = peak_share.max(share);
        }
    }
    Some(peak_share)
}

/// Whether one of the two `hosts` can receive its parcel before it sends its own.
fn can_be_sequenced(state: &PlacementState, hosts: [Bin; 2], demands: [&[i64]; 2]) -> bool {
    (0..2).any(|side| {
        let limits = &state.problem().host_type(hosts[side]).limit;
        let sums = state.used(hosts[side]).iter().zip(demands[1 - side]);
        sums.zip(limits).all(|((used, demand), limit)| used + demand <= *limit)
    })
}
