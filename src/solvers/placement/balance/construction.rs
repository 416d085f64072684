//! Assigns the largest VM first, each to the host where its peak share ends lowest.

use crate::engine::{Effort, Item, Meter, Move, Problem, State, UNASSIGNED};
use crate::problems::placement::{Placement, PlacementState};
use crate::solvers::common::insertion::{Inserter, cheapest, decreasing, scan_effort};

/// The share that one integer takes of a limit of 0.
const NO_CAPACITY: f32 = 1e9;
/// About the most pairs of a VM and a host, times dimensions, that are compared. Past this, each
/// VM without rules sees one window of the hosts.
const MAX_CELLS: usize = 200_000_000;
const MIN_WINDOW: usize = 64;

/// For one dimension, each host's share and what one integer adds to it.
struct ShareColumn {
    shares: Vec<f32>,
    increments: Vec<f32>,
}

/// Assigns every unassigned VM.
pub(super) fn assign_to_emptiest_hosts(state: &mut PlacementState, meter: &mut Meter) {
    let problem = state.problem();
    let mut vms = decreasing(problem);
    vms.retain(|&vm| state.assignment()[vm] == UNASSIGNED);
    let mut columns: Vec<_> =
        (0..problem.columns().len()).map(|dimension| create_column(state, dimension)).collect();
    let window = (MAX_CELLS / (vms.len() * columns.len()).max(1)).max(MIN_WINDOW);
    let window_count = problem.bins().div_ceil(window);
    let penalty_scale = problem.cost_per_watt().recip() as f32;
    let mut prices = vec![0.0; problem.bins()];
    let mut inserter = Inserter::new(problem);
    for (index, &vm) in vms.iter().enumerate() {
        if state.assignment()[vm] != UNASSIGNED {
            continue;
        }
        let has_rules = problem.get_constraint_signature(vm).iter().any(|it| !it.is_empty());
        let hosts = match has_rules {
            true => 0..problem.bins(),
            false => {
                let start = index % window_count * problem.bins() / window_count;
                start..problem.bins().min(start + window)
            }
        };
        let prices = &mut prices[hosts.clone()];
        write_peak_shares(problem, &columns, vm, hosts.start, prices);
        if has_rules {
            state.add_rule_prices(vm, penalty_scale, prices);
        }
        meter.spend(scan_effort(prices.len()) * (1 + columns.len() as Effort / 2));
        // The members of a group need room for each other, which only the inserter checks.
        let host = cheapest(prices).map(|offset| hosts.start + offset);
        let members = inserter.group_members(vm).to_vec();
        match host.filter(|&host| members.is_empty() && state.fits(vm, host)) {
            Some(to) => state.apply(Move { item: vm, to }),
            None => inserter.insert_all(state, &[vm], meter, |_, prices| cheapest(prices)),
        }
        for host in members.iter().chain([&vm]).map(|&vm| state.assignment()[vm]) {
            for (column, &used) in columns.iter_mut().zip(state.used(host)) {
                column.shares[host] = used as f32 * column.increments[host];
            }
        }
    }
}

fn create_column(state: &PlacementState, dimension: usize) -> ShareColumn {
    let problem = state.problem();
    let increments =
        (0..problem.bins()).map(|host| problem.host_type(host).share_per_unit[dimension]);
    let increments: Vec<_> =
        increments.map(|share| if share > 0.0 { share as f32 } else { NO_CAPACITY }).collect();
    let used = (0..problem.bins()).map(|host| state.used(host)[dimension] as f32);
    ShareColumn { shares: used.zip(&increments).map(|(a, b)| a * b).collect(), increments }
}

/// For the hosts from `first_host` on, the highest share with `vm` among the dimensions it demands.
fn write_peak_shares(
    problem: &Placement,
    columns: &[ShareColumn],
    vm: Item,
    first_host: usize,
    peaks: &mut [f32],
) {
    peaks.fill(0.0);
    for (column, &demand) in columns.iter().zip(&problem.shape(vm).demand).filter(|it| *it.1 > 0) {
        let hosts = column.shares[first_host..].iter().zip(&column.increments[first_host..]);
        for (peak, (share, increment)) in peaks.iter_mut().zip(hosts) {
            let share = share + demand as f32 * increment;
            *peak = if share > *peak { share } else { *peak };
        }
    }
}
