//! What the hosts that are on must supply. Each need holds alone, so any may be left out.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::host_sets::group_confined_vms;
use crate::engine::Problem;
use crate::math::SharedSort;
use crate::math::covering::Need;
use crate::problems::placement::{ConstraintKind, Placement, Shape, add};

/// About the most numbers that one family of needs may read or write.
const CELLS: usize = 200_000;
/// The most dimensions whose totals are needs.
const DIMENSIONS: usize = 64;
/// The most dimensions that the other families look at.
const TIGHT_DIMENSIONS: usize = 6;
/// The most sets of host types that get needs of their own.
const SUBSETS: usize = 32;
/// The most shapes that are compared in pairs.
const RIVALS: usize = 256;

/// The needs of a problem whose VMs demand `total`, with `counts` hosts of each type.
pub(super) fn all(problem: &Placement, total: &[i64], counts: &[[usize; 2]]) -> Vec<Need> {
    let dimensions = select_tightest_dimensions(problem, total);
    let supply = |dimension: usize| problem.types.iter().map(move |kind| kind.limit[dimension]);
    let mut needs: Vec<_> = dimensions.iter().map(|&c| Need::new(total[c], supply(c))).collect();
    if let Some(amounts) = problem.compute_failover_supply() {
        let raised = dimensions.iter().filter(|&&at| amounts[at] > total[at]);
        needs.splice(..0, raised.map(|&at| Need::new(amounts[at], supply(at))));
    }
    let fewest = needs.iter().map(|need| need.fewest_units(counts));
    let hosts =
        fewest.chain([problem.min_hosts, loners(problem), count_hosts_for_rules(problem)]).max();
    let hosts = hosts.unwrap_or(0).min(problem.bins() + 1);
    needs.push(Need::new(hosts as i64, counts.iter().map(|_| 1)));

    let tight = &dimensions[..dimensions.len().min(TIGHT_DIMENSIONS)];
    for (usable, demand) in confined(problem) {
        let within = |c: usize| supply(c).zip(&usable).map(|(limit, &ok)| limit * i64::from(ok));
        needs
            .extend(tight.iter().map(|&dimension| Need::new(demand[dimension], within(dimension))));
    }
    let affordable = CELLS / (32 * (problem.shapes.len() + counts.len()).max(1));
    tight.iter().take(affordable).for_each(|&dimension| needs.extend(rounded(problem, dimension)));
    needs
}

/// The dimensions in demand, by falling share of the fleet's limit.
fn select_tightest_dimensions(problem: &Placement, total: &[i64]) -> Vec<usize> {
    let share = |dimension: usize| {
        let supply = problem.types.iter().map(|k| k.limit[dimension] as f64 * k.hosts.len() as f64);
        Reverse((total[dimension] as f64 / supply.sum::<f64>().max(1.0)).to_bits())
    };
    let mut dimensions: Vec<_> =
        (0..total.len()).filter(|&dimension| total[dimension] > 0).collect();
    dimensions.sort_by_scalar(|&dimension| share(dimension));
    dimensions.truncate((CELLS / problem.types.len().max(1)).clamp(TIGHT_DIMENSIONS, DIMENSIONS));
    dimensions
}

/// The most hosts that one constraint calls for.
fn count_hosts_for_rules(problem: &Placement) -> usize {
    let hosts = problem.constraints().iter().map(|rule| {
        rule.requirement.count_min_domains(rule.vms.len()).map_or(1, |(_, count)| count)
    });
    hosts.max().unwrap_or(problem.items().min(1))
}

/// The size of a set of VMs of which no two fit one host, chosen greedily.
fn loners(problem: &Placement) -> usize {
    let roomiest = |dimension: usize| problem.types.iter().map(|kind| kind.limit[dimension]).max();
    let room: Vec<_> = (0..problem.dimensions.len()).filter_map(roomiest).collect();
    let clash = |a: &Shape, b: &Shape| {
        a.demand.iter().zip(&b.demand).zip(&room).any(|((a, b), room)| a + b > *room)
    };
    // Two VMs clash only if one of them takes more than half of something.
    let mut rivals: Vec<_> = problem.shapes.iter().filter(|shape| clash(shape, shape)).collect();
    rivals.sort_by_scalar(|shape| -problem.costs.size(shape));
    rivals.truncate(RIVALS.min((20 * CELLS / room.len().max(1)).isqrt()));
    let mut chosen: Vec<&Shape> = Vec::new();
    for shape in rivals {
        if chosen.iter().all(|other| clash(shape, other)) {
            chosen.push(shape);
        }
    }
    chosen.iter().map(|shape| shape.vms.len()).sum()
}

/// Sets of host types, each with the demand of the VMs that can use no other type.
fn confined(problem: &Placement) -> Vec<(Vec<bool>, Vec<i64>)> {
    let (types, width) = (&problem.types, problem.dimensions.len());
    let affordable = 4 * CELLS / (types.len() * width).max(1);
    let affordable = if types.len() > 1 { affordable } else { 0 };
    let mut classes = IndexMap::<Vec<bool>, Vec<i64>>::new();
    let mut add_demand = |usable: Vec<bool>, shape: &Shape, vm_count: usize| {
        if usable.contains(&false) && vm_count > 0 {
            let demand = classes.entry(usable).or_insert_with(|| vec![0; width]);
            add(demand, &shape.demand, vm_count as i64);
        }
    };
    let mut remaining_counts: Vec<_> = problem.shapes.iter().map(|shape| shape.vms.len()).collect();
    let mut host_sets = Vec::from_iter(group_confined_vms(problem));
    host_sets.sort_by_scalar(|(hosts, _)| hosts.len());
    // Each VM counts once, in its shortest list of hosts.
    let mut counted_vms = FxHashSet::default();
    let mut entry_count = 0;
    for (hosts, mut vms) in host_sets {
        if entry_count >= affordable {
            break;
        }
        entry_count += 1;
        let mut is_listed = vec![false; types.len()];
        for &host in hosts {
            is_listed[problem.type_of(host)] = true;
        }
        if !is_listed.contains(&false) {
            continue;
        }
        vms.retain(|&vm| counted_vms.insert(vm));
        vms.sort_by_scalar(|&vm| problem.shape_of(vm));
        let runs = vms.chunk_by(|&a, &b| problem.shape_of(a) == problem.shape_of(b));
        for copies in runs.take(affordable) {
            let shape = problem.shape(copies[0]);
            let usable = types.iter().zip(&is_listed).map(|(kind, &ok)| ok && kind.admits(shape));
            add_demand(usable.collect(), shape, copies.len());
            remaining_counts[problem.shape_of(copies[0])] -= copies.len();
            entry_count += 1;
        }
    }
    for (shape, vm_count) in problem.shapes.iter().zip(remaining_counts).take(affordable) {
        add_demand(types.iter().map(|kind| kind.admits(shape)).collect(), shape, vm_count);
    }
    let most = SUBSETS.min(CELLS / (TIGHT_DIMENSIONS * types.len()).max(1));
    let mut subsets = Vec::new();
    for usable in classes.keys().step_by(classes.len().div_ceil(most.max(1)).max(1)) {
        let mut demand = vec![0; width];
        let inside =
            classes.iter().filter(|(other, _)| other.iter().zip(usable).all(|(a, b)| a <= b));
        inside.for_each(|(_, part)| add(&mut demand, part, 1));
        subsets.push((usable.clone(), demand));
    }
    subsets
}

/// A dimension's sizes, rounded by functions under which whatever fitted still fits: `f(a) + f(b)`
/// is at most `f(a + b)`.
fn rounded(problem: &Placement, dimension: usize) -> Vec<Need> {
    let need = |round: &dyn Fn(i64) -> i64| {
        let sizes = problem.shapes.iter().map(|s| round(s.demand[dimension]) * s.vms.len() as i64);
        let amount = sizes.fold(0, i64::saturating_add).min(i64::MAX / 2);
        Need::new(amount, problem.types.iter().map(|kind| round(kind.limit[dimension])))
    };
    let room = problem.types.iter().map(|kind| kind.limit[dimension]).max().unwrap_or(0);
    let mut sizes: Vec<_> = problem.shapes.iter().map(|shape| shape.demand[dimension]).collect();
    sizes.retain(|&size| size > 1 && size <= room);
    sizes.sort_unstable();
    sizes.dedup();
    let mut needs = Vec::new();
    let largest = sizes.last().copied().unwrap_or(0);
    let parts = (2..=5).map(|parts| room / parts + 1).filter(|&size| size <= largest);
    for size in sizes.iter().copied().rev().step_by(sizes.len().div_ceil(8).max(1)).chain(parts) {
        // Whole pieces of this size.
        needs.push(need(&|demand| demand / size));
        // Smaller VMs count for nothing, and one that leaves no room for this size fills its host.
        if 2 * size <= room && largest > room - size {
            needs.push(need(&|d| if d > room - size { room } else { d * i64::from(d >= size) }));
        }
    }
    needs
}
