//! Ruin and recreate within a region, for VMs that can change their rack or cluster only together.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::region::Region;
use crate::engine::{Bin, Effort, Item, Journal, Meter, Move, Problem, Random, State, UNASSIGNED};
use crate::math::SharedSort;
use crate::problems::placement::{Placement, PlacementState};
use crate::solvers::common::acceptance::is_accepted;
use crate::solvers::common::cooling::CoolingSchedule;
use crate::solvers::common::insertion::Inserter;

/// The last temperature, as a share of the first.
const FINAL_TEMPERATURE_RATIO: f64 = 0.05;
/// How far a price is blurred, either way.
const NOISE: f32 = 0.05;

/// Cools from `initial_temperature`, in units of cost, over `tries` proposals. Updates `region.best`.
pub(super) fn ruin_recreate_groups(
    state: &mut PlacementState,
    region: &mut Region,
    inserter: &mut Inserter<Placement>,
    (initial_temperature, tries): (f64, usize),
    meter: &mut Meter,
    random: &mut Random,
) {
    let (mut journal, mut members) = (Journal::default(), region.hosts.clone());
    members.sort_unstable();
    let cooling = CoolingSchedule::Geometric {
        initial: initial_temperature,
        final_ratio: FINAL_TEMPERATURE_RATIO,
    };
    for tried in 0..tries {
        let Some(&seed) = region.vms.choose(random) else { return };
        let (before, source) = (state.score(), state.assignment()[seed]);
        let empties_source = random.random();
        let mut vms = select_removed_vms(state, seed, empties_source, random);
        vms.retain(|&vm| members.binary_search(&state.assignment()[vm]).is_ok());
        if !meter.spend((32 + region.hosts.len() as Effort / 4) * vms.len() as Effort) {
            return;
        }
        journal.checkpoint();
        vms.iter().for_each(|&item| journal.apply(state, Move { item, to: UNASSIGNED }));
        // Greed alone would never pay for switching a host on, nor leave the old cluster.
        let invited = region.hosts.choose(random).copied().filter(|_| random.random_bool(0.4));
        let choose = |_, prices: &[f32]| {
            let is_open =
                |&host: &Bin| prices[host].is_finite() && !(empties_source && host == source);
            let blurred =
                |host: Bin| (prices[host] * random.random_range(1.0 - NOISE..1.0 + NOISE), host);
            invited.filter(is_open).or_else(|| {
                let offers = region.hosts.iter().copied().filter(is_open).map(blurred);
                offers.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, host)| host)
            })
        };
        let fitted = inserter.try_all(state, &vms, meter, choose);
        let temperature = cooling.get_temperature(tried as f64 / tries as f64);
        let delta = state.score() - before;
        if fitted && is_accepted(delta, temperature, random) {
            region.update_best(state);
        } else {
            journal.rollback(state);
        }
    }
}

/// The `seed` or all VMs on its host, with those that they must stay near, the largest first.
fn select_removed_vms(
    state: &PlacementState,
    seed: Item,
    whole_host: bool,
    random: &mut Random,
) -> Vec<Item> {
    let problem = state.problem();
    let seeds = if whole_host { state.residents(state.assignment()[seed]) } else { &[seed][..] };
    // Packages are listed from the outside in, so this leaves the outer ones where they are.
    let depth = random.random_range(usize::from(!whole_host)..=2);
    let mut vms = seeds.to_vec();
    for &vm in seeds {
        let rules =
            problem.constraints_of(vm).iter().rev().map(|&rule| &problem.constraints()[rule]);
        let ties = rules.filter(|rule| rule.get_colocation_level().is_some());
        ties.take(depth)
            .filter(|rule| rule.vms.len() <= 256)
            .for_each(|rule| vms.extend(&rule.vms));
    }
    vms.sort_unstable();
    vms.dedup();
    vms.sort_by_scalar(|&vm| -problem.size(vm));
    vms
}
