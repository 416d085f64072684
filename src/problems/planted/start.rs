//! Derives a running fleet from the planted solution, and a plan that returns to it.

use rand::RngExt;

use super::packing::choose;
use crate::engine::{Bin, Move, Problem, Random, State, UNASSIGNED};
use crate::problems::Invalid;
use crate::problems::placement::{Fleet, Host, Migration, Placement};
use crate::problems::redistribution::{Plan, Redistribution};

/// The VMs that are offered to each host that is drained, or is to be overloaded.
const OFFERS_PER_HOST: usize = 12;
const HOSTS_PER_OVERLOADED_HOST: usize = 20;

/// What the initial assignment may violate.
#[derive(Clone, Copy)]
enum Violations {
    None,
    Rules,
    RulesAndLimits,
}

/// Gives `fleet` initial hosts, immovable VMs and a move budget, under which the returned plan ends
/// in `target`.
pub(super) fn add_start(
    fleet: &mut Fleet,
    target: &[Bin],
    random: &mut Random,
) -> Result<Plan, Invalid> {
    let start = sample_start(fleet, target, random)?;
    let immovable_share = choose(&[0.0, 0.02, 0.2], random);
    for (index, vm) in fleet.vms.iter_mut().enumerate() {
        vm.host = fleet.hosts.get(start[index]).map(|host| host.id.clone());
        let is_immovable = start[index] == target[index] && random.random_bool(immovable_share);
        vm.movable = is_immovable.then_some(false);
    }
    let plan = loop {
        match Redistribution::new(fleet)?.plan_exactly(target) {
            Ok(plan) => break plan,
            // This ends, since fewer VMs have to move each time.
            Err(blocked_vms) => {
                for vm in blocked_vms {
                    fleet.vms[vm].host = Some(fleet.hosts[target[vm]].id.clone());
                }
            }
        }
    };
    let budget_percent = choose(&[None, Some(100), Some(120), Some(200)], random);
    let max_moves = budget_percent.map(|percent| plan.hops().count() * percent / 100);
    fleet.migration = Some(Migration { max_moves, ..Migration::default() });
    Ok(plan)
}

/// `target` with some VMs on drained hosts, some on other hosts, and some new.
fn sample_start(fleet: &Fleet, target: &[Bin], random: &mut Random) -> Result<Vec<Bin>, Invalid> {
    let hosts = fleet.hosts.iter().map(|host| Host { drain: false, ..host.clone() }).collect();
    let problem = Placement::new(&Fleet { hosts, ..fleet.clone() })?;
    let violations =
        choose(&[Violations::None, Violations::Rules, Violations::RulesAndLimits], random);
    let drained_hosts = (0..problem.bins()).filter(|&host| fleet.hosts[host].drain);
    let mut destinations: Vec<_> = drained_hosts.flat_map(|host| [host; OFFERS_PER_HOST]).collect();
    for _ in 0..(target.len() * choose(&[2, 10, 30, 100], random)).div_ceil(100) {
        destinations.push(random.random_range(0..problem.bins()));
    }
    if matches!(violations, Violations::RulesAndLimits) && !target.is_empty() {
        for _ in 0..problem.bins().div_ceil(HOSTS_PER_OVERLOADED_HOST) {
            destinations.extend([choose(target, random); OFFERS_PER_HOST]);
        }
    }
    let mut state = problem.state_of(target);
    for host in destinations {
        let item = random.random_range(0..target.len());
        let previous_host = state.assignment()[item];
        state.apply(Move { item, to: UNASSIGNED });
        let is_accepted = match violations {
            Violations::None => state.fits(item, host),
            Violations::Rules => problem.has_room(item, host, state.used(host)),
            Violations::RulesAndLimits => true,
        };
        state.apply(Move { item, to: if is_accepted { host } else { previous_host } });
    }
    let new_share = choose(&[0.0, 0.0, 0.02, 0.15], random);
    let mut start = state.assignment().to_vec();
    for host in start.iter_mut().filter(|_| random.random_bool(new_share)) {
        *host = UNASSIGNED;
    }
    Ok(start)
}
