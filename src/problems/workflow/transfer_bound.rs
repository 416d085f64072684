//! A bound on the makespan that counts transfers: the ends of an edge share a VM, or it takes time.

use petgraph::unionfind::UnionFind;

use super::{Link, Workflow};
use crate::engine::{Item, Problem};
use crate::math::{ROUNDING, SharedSort};

/// Tasks that run on one VM: the least time before the first, their total, and the least after.
#[derive(Clone, Copy)]
struct SerialTasks {
    head: f64,
    seconds: f64,
    tail: f64,
}

impl SerialTasks {
    fn merge(self, other: Self) -> Self {
        Self {
            head: self.head.min(other.head),
            seconds: self.seconds + other.seconds,
            tail: self.tail.min(other.tail),
        }
    }

    fn bound_makespan(self) -> f64 {
        self.head + self.seconds + self.tail
    }
}

impl Workflow {
    /// The least makespan that transfers allow, given each task's seconds on its `fastest` VM.
    pub(super) fn bound_by_transfers(&self, fastest: &[f64]) -> f64 {
        let mut rates = self.per_gib.clone();
        rates.sort_by_scalar(|&rate| rate);
        // A transfer runs at the rate of the slower of two VMs.
        let Some(&per_gib) = rates.get(1) else { return 0.0 };
        let graph = &self.graph;
        let order = graph.order().iter().copied();
        let heads = compute_heads(order.clone(), |task| graph.parents(task), fastest, per_gib);
        let tails = compute_heads(order.rev(), |task| graph.children(task), fastest, per_gib);

        let mut clusters = Vec::with_capacity(self.items());
        let mut edges = Vec::with_capacity(graph.edges());
        for (task, &seconds) in fastest.iter().enumerate() {
            clusters.push(SerialTasks { head: heads[task], seconds, tail: tails[task] });
            for child in graph.children(task) {
                let rest = child.data * per_gib + fastest[child.task] + tails[child.task];
                edges.push((heads[task] + seconds + rest, task, child.task));
            }
        }
        let mut bound = clusters.iter().map(|task| task.bound_makespan()).fold(0.0, f64::max);
        edges.retain(|&(cut_path, ..)| cut_path > bound);
        edges.sort_by_scalar(|&(cut_path, ..)| -cut_path);

        // Either one of the edges so far joins two VMs, or each of their clusters runs on one.
        let mut sets = UnionFind::new(self.items());
        for (cut_path, parent, child) in edges {
            let roots = [parent, child].map(|task| sets.find_mut(task));
            if sets.union(parent, child) {
                let merged = clusters[roots[0]].merge(clusters[roots[1]]);
                clusters[sets.find_mut(parent)] = merged;
                bound = bound.max(cut_path.min(merged.bound_makespan()));
            }
        }
        bound * (1.0 - ROUNDING)
    }
}

/// The least seconds before each task can start, for an `order` that has each after its
/// predecessors. Those whose data would arrive last run in series on its VM, and the others send.
fn compute_heads<'a>(
    order: impl Iterator<Item = Item>,
    get_predecessors: impl Fn(Item) -> &'a [Link],
    seconds: &[f64],
    per_gib: f64,
) -> Vec<f64> {
    let mut heads = vec![0.0; seconds.len()];
    let mut arrivals: Vec<(f64, Item)> = Vec::new();
    for task in order {
        arrivals.clear();
        for link in get_predecessors(task) {
            arrivals.push((heads[link.task] + seconds[link.task] + link.data * per_gib, link.task));
        }
        arrivals.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let mut head = f64::INFINITY;
        let mut local_start = f64::INFINITY;
        let mut local_seconds = 0.0;
        let mut local_end = 0.0;
        for &(arrival, predecessor) in &arrivals {
            head = head.min(arrival.max(local_end));
            local_start = local_start.min(heads[predecessor]);
            local_seconds += seconds[predecessor];
            let own_end = heads[predecessor] + seconds[predecessor];
            local_end = own_end.max(local_end).max(local_start + local_seconds);
        }
        heads[task] = head.min(local_end);
    }
    heads
}
