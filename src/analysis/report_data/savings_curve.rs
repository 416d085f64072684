//! What a plan has saved after each of its moves.

use crate::problems::placement::add;
use crate::problems::redistribution::{Hop, Plan, Redistribution};

pub(super) fn compute_savings_curve(problem: &Redistribution, plan: &Plan) -> Vec<f64> {
    let (placement, origins) = (problem.placement(), problem.origins());
    let ((mut used, mut holders), width) =
        (placement.usage(&origins.host_of), placement.columns().len());
    // What keeps a host on without a VM counts as one more of its holders.
    for &spare in &plan.layout.spare {
        holders[spare] += usize::from(holders[spare] > 0 || origins.stated_on[spare] == Some(true));
    }
    for (host, holders) in holders.iter_mut().enumerate() {
        *holders += usize::from(placement.host_type(host).always_on);
    }
    let spare_watts = |holders: &[usize], on| -> f64 {
        let missing = placement.stated_min_hosts.saturating_sub(on);
        let spares = placement.spares(missing, |host| holders[host] == 0);
        spares.map(|host| placement.host_type(host).curve.idle()).sum()
    };
    let mut on = holders.iter().filter(|&&holders| holders > 0).count();
    let mut spares = spare_watts(&holders, on);
    // Hosts that are powered and empty can be switched off before any move.
    let powered = problem.get_initial_power_states();
    let idle_hosts = (0..holders.len()).filter(|&host| powered[host] && holders[host] == 0);
    let idle_watts: f64 = idle_hosts.map(|host| placement.host_type(host).curve.idle()).sum();
    let mut saved =
        if idle_watts > spares { problem.over_horizon(idle_watts - spares) } else { 0.0 };
    let mut savings = vec![saved];
    for Hop { vm, from, to } in plan.hops() {
        let (shape, mut lowered) = (placement.shape(vm), 0.0);
        for (host, times) in [(from, -1), (to, 1)] {
            let (kind, row) = (placement.host_type(host), &mut used[host * width..][..width]);
            let watts = |row: &[i64], on| {
                if on { kind.watts(&row[placement.utilisation_dimensions()]) } else { 0.0 }
            };
            let was_on = holders[host] > 0;
            lowered += watts(row, was_on) - times as f64 * kind.activity_watts(shape);
            add(row, &shape.demand, times);
            holders[host] = holders[host].saturating_add_signed(times as isize);
            lowered -= watts(row, holders[host] > 0);
            if was_on != (holders[host] > 0) {
                on = on.saturating_add_signed(times as isize);
                lowered += spares;
                spares = spare_watts(&holders, on);
                lowered -= spares;
            }
        }
        saved += problem.over_horizon(lowered - origins.in_watts(origins.energy(vm, from, to)));
        savings.push(saved);
    }
    savings
}
