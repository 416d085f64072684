//! The covering bound, raised by hosts that cannot be off: those of confined VMs, and in a running
//! fleet those whose VMs have not moved.

use super::host_sets::HostSets;
use crate::engine::{Effort, Meter, Problem};
use crate::math::ROUNDING;
use crate::math::SharedSort;
use crate::math::covering::{Covering, Need, Proof};
use crate::problems::placement::{HostClass, Placement};

/// The shares of the cover's prices that are tried. Lower ones suit dear moves.
const SHARES: [f64; 8] = [1.0, 0.97, 0.9, 0.8, 0.65, 0.5, 0.25, 0.0];

/// No feasible plan costs less, in watts over the horizon with its moves, activity aside. `None`
/// if the hosts cannot cover the VMs.
pub(super) fn bound(
    problem: &Placement,
    mut covering: Covering,
    host_sets: &HostSets,
    meter: &mut Meter,
) -> Option<f64> {
    if problem.migration.is_neutral() {
        let mut bound = covering.bound(meter)?;
        if !host_sets.is_empty() {
            for proof in covering.proofs(&SHARES, meter) {
                bound = bound
                    .max(covering.round_up(proof.bound + host_sets.compute_regret(&proof, meter)));
            }
        }
        return Some(bound);
    }
    let (mut forced_fees, mut optional) = (0.0, Vec::new());
    let mut moves = problem.migration.max_moves();
    for host_class in problem.host_classes().iter().filter(|host_class| host_class.vms() > 0) {
        if problem.types[host_class.kind].drain {
            forced_fees += host_class.fees() * host_class.hosts.len() as f64;
            moves = moves.saturating_sub(host_class.vms() * host_class.hosts.len());
        } else {
            optional.push(host_class);
        }
    }

    let staying_on = staying_on(&optional, moves) as i64;
    if staying_on > 0 {
        covering.needs.push(Need::new(staying_on, problem.types.iter().map(|_| 1)));
    }
    optional.retain(|host_class| !problem.types[host_class.kind].always_on);
    let mut bound = covering.bound(meter)?;
    for proof in covering.proofs(&SHARES, meter) {
        let regret =
            least_regret(&proof, &optional, moves).max(host_sets.compute_regret(&proof, meter));
        bound = bound.max(proof.bound + regret);
    }
    meter.spend((problem.items() + SHARES.len() * optional.len()) as Effort);
    Some(bound + forced_fees * (1.0 - ROUNDING))
}

/// How many hosts of these host classes still hold a VM after so many moves.
fn staying_on(host_classes: &[&HostClass], mut moves: usize) -> usize {
    let mut sizes: Vec<_> =
        host_classes.iter().map(|host_class| (host_class.vms(), host_class.hosts.len())).collect();
    sizes.sort_unstable();
    let staying = |(vms, hosts): (usize, usize)| {
        let emptied = hosts.min(moves / vms);
        moves -= emptied * vms;
        hosts - emptied
    };
    sizes.into_iter().map(staying).sum()
}

/// A proof counts nothing for a host with a positive margin. But one that holds VMs either stays on
/// at that margin or pays their fees, and the moves are a knapsack, taken here in fractions.
fn least_regret(proof: &Proof, host_classes: &[&HostClass], moves: usize) -> f64 {
    let (mut regret, mut savings) = (0.0, Vec::new());
    for host_class in host_classes {
        let (margin, hosts) = (proof.margins[host_class.kind].max(0.0), host_class.hosts.len());
        regret += margin * hosts as f64;
        savings.push((
            (margin - host_class.fees()).max(0.0) / host_class.vms() as f64,
            host_class.vms() * hosts,
        ));
    }
    savings.sort_by_scalar(|entry| -entry.0);
    let (mut left, mut regret) = (moves, regret * (1.0 - ROUNDING));
    for (saving, vms) in savings {
        regret -= saving * vms.min(left) as f64;
        left = left.saturating_sub(vms);
    }
    regret
}
