//! Simulated annealing on true watts, among the hosts of a region.

use rand::RngExt;

use super::parcel::{Parcel, bundle};
use super::region::Region;
use crate::engine::{Bin, Effort, Item, Meter, Random, Score, State};
use crate::problems::placement::{Exchange, Placement, PlacementState};
use crate::solvers::common::acceptance::{REJECTION_CUTOFF, sample_acceptance_threshold};
use crate::solvers::common::cooling::CoolingSchedule;

/// Temperatures in one run.
const STAGES: usize = 16;
/// The last temperature, as a share of the first.
const FINAL_TEMPERATURE_RATIO: f64 = 0.03;

/// Cools from `initial_temperature`, in units of cost, over `tries` proposals. Updates `region.best`.
pub(super) fn anneal(
    state: &mut PlacementState,
    region: &mut Region,
    initial_temperature: f64,
    tries: usize,
    meter: &mut Meter,
    random: &mut Random,
) {
    if region.vms.is_empty() || region.hosts.len() < 2 {
        return;
    }
    let steps_per_try = 3 + state.problem().columns().len() as Effort / 3;
    let cooling = CoolingSchedule::Geometric {
        initial: initial_temperature,
        final_ratio: FINAL_TEMPERATURE_RATIO,
    };
    // Overload is allowed at a price, which rises while it lasts. Tight fleets want a low price and
    // loose ones a high one, so each run draws its own.
    let mut penalty =
        initial_temperature * libm::pow(300.0, 1.0 + random.random::<f64>()) / Score::BREACH as f64;
    let mut parcels = [Parcel::new(), Parcel::new()];
    let is_feasible = region.best.score.is_feasible();
    let soft_rules = &state.problem().soft_rules;
    for stage in 0..STAGES {
        let temperature = cooling.get_temperature(stage as f64 / STAGES as f64);
        let mut overloaded = 0;
        for _ in 0..tries / STAGES {
            if !meter.spend(steps_per_try) {
                return region.update_best(state);
            }
            overloaded += usize::from(state.score().violation > region.best.score.violation);
            let Some(hosts) = propose(state, region, &mut parcels, random) else { continue };
            let exchange = Exchange { hosts, leaving: [&parcels[0], &parcels[1]] };
            let energy = |delta: Score| delta.cost as f64 + penalty * delta.violation as f64;
            let mut delta = state.hosts_delta(exchange) + state.pairs_delta(exchange);
            // With no violation to remove, rules can only add to a delta.
            let is_penalised = |&vm: &Item| {
                soft_rules.get_indices(vm).iter().any(|&index| state.is_soft_rule_violated(index))
            };
            let rules_hold = is_feasible
                && (soft_rules.is_empty() || !parcels.iter().flatten().any(is_penalised));
            if energy(delta) > REJECTION_CUTOFF * temperature && rules_hold {
                continue;
            }
            let threshold = sample_acceptance_threshold(temperature, random);
            if energy(delta) <= threshold || !rules_hold {
                let rules = exchange.moves().map(|change| {
                    state.problem().constraints_of(change.item).len()
                        + soft_rules.get_indices(change.item).len()
                });
                meter.spend(2 + 4 * rules.sum::<usize>() as Effort);
                delta += state.rules_delta(exchange);
            }
            if energy(delta) <= threshold {
                if delta > Score::ZERO {
                    region.update_best(state);
                }
                exchange.moves().for_each(|change| state.apply(change));
            }
        }
        penalty *= if 2 * overloaded > tries / STAGES { 2.0 } else { 0.8 };
    }
    region.update_best(state);
}

/// Draws two hosts and what each gives the other.
fn propose(
    state: &PlacementState,
    region: &Region,
    parcels: &mut [Parcel; 2],
    random: &mut Random,
) -> Option<[Bin; 2]> {
    let problem = state.problem();
    let mut draws = BatchedRandom(random.random());
    let vm = region.vms[draws.next_below(region.vms.len())];
    let mut hosts = [state.assignment()[vm], region.hosts[draws.next_below(region.hosts.len())]];
    let origin = problem.migration().host_of.get(vm).copied().unwrap_or(hosts[0]);
    if origin != hosts[0] && draws.next_below(4) == 0 && region.hosts.contains(&origin) {
        hosts[1] = origin;
    }
    // A VM that is tied to its rack or cluster mostly looks for a host there.
    if let Some(near) = home_domain(problem, vm, hosts[0]).filter(|_| draws.next_below(8) > 0) {
        hosts[1] =
            Some(near[draws.next_below(near.len())]).filter(|host| region.hosts.contains(host))?;
    }
    if hosts[0] == hosts[1] {
        return None;
    }
    parcels.iter_mut().for_each(Parcel::clear);
    let residents = hosts.map(|host| state.residents(host));
    let mut draws = BatchedRandom(random.random());
    let counts = match draws.next_below(32) {
        0 => {
            parcels
                .iter_mut()
                .zip(residents)
                .for_each(|(parcel, vms)| parcel.extend_from_slice(vms));
            return Some(hosts);
        }
        1..6 => [0, 0],
        6..18 => [0, 1],
        18..26 => [0, 2],
        26..28 => [0, 3],
        28..31 => [1, 2],
        _ => [1, 4],
    };
    bundle(&mut parcels[0], state, vm);
    for side in (0..2).filter(|&side| !residents[side].is_empty()) {
        for _ in 0..counts[side] {
            bundle(
                &mut parcels[side],
                state,
                residents[side][draws.next_below(residents[side].len())],
            );
        }
    }
    let is_idle = match (&parcels[0][..], &parcels[1][..]) {
        (&[a], &[b]) => {
            problem.shape_of(a) == problem.shape_of(b)
                && hosts[1] != origin
                && problem.get_constraint_signature(a) == problem.get_constraint_signature(b)
        }
        _ => false,
    };
    (!is_idle).then_some(hosts)
}

/// The hosts that `vm` can use without leaving those that it must stay near.
fn home_domain(problem: &Placement, vm: Item, host: Bin) -> Option<&[Bin]> {
    let rules = problem.constraints_of(vm).iter().map(|&rule| &problem.constraints()[rule]);
    let domains = rules.filter_map(|rule| Some(&problem.levels()[rule.get_colocation_level()?]));
    let domains = domains.map(|level| &level.domains[level.domain_of[host]][..]);
    domains.min_by_key(|hosts| hosts.len()).filter(|hosts| (2..=64).contains(&hosts.len()))
}

/// Several small draws from one random number.
struct BatchedRandom(u64);

impl BatchedRandom {
    #[inline]
    fn next_below(&mut self, bound: usize) -> usize {
        let product = u128::from(self.0) * bound as u128;
        self.0 = product as u64;
        (product >> 64) as usize
    }
}
