//! Assigns clusters of tasks to VMs.

use crate::engine::{Bin, Effort, Item, Meter, Problem, UNASSIGNED};
use crate::math::SharedSort;
use crate::problems::workflow::{Planner, Schedule, Workflow};

/// The time of all `tasks` on `vm`. It is infinite if one of them may not run there.
fn compute_seconds(problem: &Workflow, tasks: &[Item], vm: Bin) -> f64 {
    tasks.iter().map(|&task| problem.seconds(task, vm, 0)).sum()
}

/// The VM with the least `get_end`, and that end.
fn find_earliest_vm(problem: &Workflow, get_end: impl Fn(Bin) -> f64) -> (Bin, f64) {
    let ends = (0..problem.bins()).map(|vm| (vm, get_end(vm)));
    ends.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, f64::INFINITY))
}

/// Packs `clusters` as independent jobs: longest first, and then shifts and swaps from the most
/// loaded VM while `meter` lasts. Returns the VM of each task.
pub(super) fn pack_clusters(
    problem: &Workflow,
    clusters: &[Vec<Item>],
    meter: &mut Meter,
) -> Vec<Bin> {
    let get_seconds = |cluster: usize, vm| compute_seconds(problem, &clusters[cluster], vm);
    let mut order: Vec<_> = (0..clusters.len())
        .map(|cluster| (cluster, find_earliest_vm(problem, |vm| get_seconds(cluster, vm)).1))
        .filter(|(_, seconds)| seconds.is_finite())
        .collect();
    order.sort_by_scalar(|&(_, seconds)| -seconds);
    let mut loads = vec![0.0; problem.bins()];
    let mut jobs = Vec::with_capacity(order.len());
    for (cluster, _) in order {
        let (vm, end) = find_earliest_vm(problem, |vm| loads[vm] + get_seconds(cluster, vm));
        loads[vm] = end;
        jobs.push((cluster, vm));
    }
    while relieve_max_load(problem, clusters, &mut jobs, &mut loads, meter) {}
    // A cluster that no VM can take stays on VM 0, and the list scheduler splits it.
    let mut vms = vec![0; problem.items()];
    for (cluster, vm) in jobs {
        clusters[cluster].iter().for_each(|&task| vms[task] = vm);
    }
    vms
}

/// Applies a shift or swap of `jobs` that lowers the maximum of `loads`, if it finds one.
fn relieve_max_load(
    problem: &Workflow,
    clusters: &[Vec<Item>],
    jobs: &mut [(usize, Bin)],
    loads: &mut [f64],
    meter: &mut Meter,
) -> bool {
    let get_seconds = |cluster: usize, vm| compute_seconds(problem, &clusters[cluster], vm);
    let source = find_earliest_vm(problem, |vm| -loads[vm]).0;
    for index in (0..jobs.len()).filter(|&index| jobs[index].1 == source) {
        let cluster = jobs[index].0;
        let effort = problem.items() / 2 + clusters[cluster].len() * problem.bins() / 4;
        if !meter.spend(1 + effort as Effort) {
            return false;
        }
        let seconds: Vec<_> = (0..problem.bins()).map(|vm| get_seconds(cluster, vm)).collect();
        let rest = loads[source] - seconds[source];
        let shifts = (0..problem.bins()).map(|vm| (None, vm, rest, loads[vm] + seconds[vm]));
        let swaps = jobs.iter().enumerate().map(|(partner, &(other, vm))| {
            let target_load = loads[vm] + seconds[vm] - get_seconds(other, vm);
            (Some(partner), vm, rest + get_seconds(other, source), target_load)
        });
        let best = (shifts.chain(swaps))
            .filter(|&(_, vm, a, b)| vm != source && a.max(b) < loads[source] * (1.0 - 1e-9))
            .min_by(|a, b| a.2.max(a.3).total_cmp(&b.2.max(b.3)));
        if let Some((partner, target, source_load, target_load)) = best {
            loads[source] = source_load;
            loads[target] = target_load;
            jobs[index].1 = target;
            if let Some(partner) = partner {
                jobs[partner].1 = source;
            }
            return true;
        }
    }
    false
}

/// HEFT in which the first task of each cluster chooses the VM for all of it: the one where the
/// cluster would end first, after the tasks that are already assigned there.
pub(super) fn schedule_clusters_greedily(problem: &Workflow, clusters: &[Vec<Item>]) -> Schedule {
    let mut cluster_of = vec![0; problem.items()];
    for (cluster, tasks) in clusters.iter().enumerate() {
        tasks.iter().for_each(|&task| cluster_of[task] = cluster);
    }
    let mut cluster_vms = vec![UNASSIGNED; clusters.len()];
    let mut pending_seconds = vec![0.0; problem.bins()];
    let mut planner = Planner::new(problem);
    for task in problem.by_rank(&(0..problem.bins()).collect::<Vec<_>>(), |_, _| 0) {
        let cluster = cluster_of[task];
        if cluster_vms[cluster] == UNASSIGNED {
            let get_seconds = |vm| compute_seconds(problem, &clusters[cluster], vm);
            let (vm, end) = find_earliest_vm(problem, |vm| {
                let start = planner.earliest(task, vm, 0).map_or(f64::INFINITY, |slot| slot.start);
                start + pending_seconds[vm] + get_seconds(vm)
            });
            cluster_vms[cluster] = vm;
            pending_seconds[vm] += if end.is_finite() { get_seconds(vm) } else { 0.0 };
        }
        let vm = cluster_vms[cluster];
        pending_seconds[vm] = (pending_seconds[vm] - problem.seconds(task, vm, 0)).max(0.0);
        planner.place_soonest(task, [(vm, 0)].into_iter());
    }
    planner.into_schedule()
}
