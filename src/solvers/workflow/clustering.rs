//! Start schedules that keep the ends of heavy edges on one VM.

use petgraph::unionfind::UnionFind;

use super::cluster_packing::{pack_clusters, schedule_clusters_greedily};
use crate::engine::{Context, Effort, Item, Meter, Problem};
use crate::math::SharedSort;
use crate::problems::workflow::{WorkBound, Workflow, later};

/// The settings of heavy-edge coarsening: the share of the edges that may be contracted, heaviest
/// first, and the most work of a cluster as a multiple of a VM's mean load. The first gives the
/// connected components.
const COARSENINGS: [(f64, f64); 10] = [
    (1.0, f64::INFINITY),
    (1.0, 1.0),
    (0.85, 2.0),
    (0.7, 1.0),
    (1.0, 0.4),
    (0.5, 1.0),
    (1.0, 3.0),
    (0.7, 0.15),
    (0.3, 0.5),
    (1.0, 0.05),
];

/// Offers a schedule for each of several clusterings, while the budget lasts.
pub(super) fn offer_cluster_schedules(context: &mut Context<Workflow>) {
    let problem = context.problem;
    let effort = problem.heft_effort(problem.bins());
    if problem.bins() < 2 || context.meter.left() < 3 * effort || !problem.has_slow_edges() {
        return;
    }
    context.meter.spend(effort);
    let builder = ClusterBuilder::new(problem);
    let mut previous = Vec::new();
    for index in 0..=COARSENINGS.len() {
        if context.meter.left() < 2 * effort || !context.meter.running() {
            return;
        }
        let labels = match COARSENINGS.get(index) {
            Some(&(edge_share, max_load)) => builder.coarsen(edge_share, max_load),
            None => builder.zero_edges(&mut context.meter),
        };
        let clusters = group_by_label(&labels);
        if clusters == previous || !context.meter.affords(2 * effort) {
            continue;
        }
        let vms = context.meter.within(effort, |meter| pack_clusters(problem, &clusters, meter));
        context.offer_answer(problem.schedule_assignment(&vms));
        context.offer_answer(schedule_clusters_greedily(problem, &clusters));
        previous = clusters;
    }
}

/// The tasks of each label, ordered by their first task.
fn group_by_label(labels: &[usize]) -> Vec<Vec<Item>> {
    let mut clusters = vec![Vec::new(); labels.len()];
    labels.iter().enumerate().for_each(|(task, &label)| clusters[label].push(task));
    clusters.retain(|cluster| !cluster.is_empty());
    clusters.sort_by_scalar(|cluster| cluster[0]);
    clusters
}

struct ClusterBuilder<'a> {
    problem: &'a Workflow,
    /// The edges that carry data, heaviest first.
    edges: Vec<(f64, Item, Item)>,
    /// The time of each task on a VM of mean speed.
    seconds: Vec<f64>,
}

impl<'a> ClusterBuilder<'a> {
    fn new(problem: &'a Workflow) -> Self {
        let mut edges = Vec::new();
        for task in 0..problem.items() {
            let links = problem.graph().children(task).iter().filter(|link| link.data > 0.0);
            edges.extend(links.map(|link| (link.data, task, link.task)));
        }
        edges.sort_by_scalar(|&(data, ..)| -data);
        let work = WorkBound::new(problem);
        let mean_speed = work.get_total_speed() / problem.bins() as f64;
        let seconds = (0..problem.items()).map(|task| work.get_work(task) / mean_speed).collect();
        Self { problem, edges, seconds }
    }

    /// The label of each task after contracting edges with one of the [`COARSENINGS`].
    fn coarsen(&self, edge_share: f64, max_load: f64) -> Vec<usize> {
        let mut loads = self.seconds.clone();
        let max_seconds = max_load * loads.iter().sum::<f64>() / self.problem.bins() as f64;
        let mut sets = UnionFind::new(loads.len());
        for &(_, parent, child) in &self.edges[..(edge_share * self.edges.len() as f64) as usize] {
            let load = loads[sets.find_mut(parent)] + loads[sets.find_mut(child)];
            if load <= max_seconds && sets.union(parent, child) {
                loads[sets.find_mut(parent)] = load;
            }
        }
        sets.into_labeling()
    }

    /// Edge zeroing (Sarkar 1989): contracts each edge, heaviest first, unless that lengthens the
    /// schedule that has a VM for each cluster. Returns the label of each task.
    fn zero_edges(&self, meter: &mut Meter) -> Vec<usize> {
        let problem = self.problem;
        let per_gib = problem.mean_per_gib(&(0..problem.bins()).collect::<Vec<_>>());
        let ranks = problem.graph().upward_ranks(|task| self.seconds[task], per_gib);
        let mut order = problem.graph().order().to_vec();
        order.sort_by_scalar(|&task| -ranks[task]);
        let compute_makespan = |labels: &[usize]| {
            let mut ends = vec![0.0; labels.len()];
            let mut free = vec![0.0; labels.len()];
            for &task in &order {
                let arrivals = problem.graph().parents(task).iter().map(|link| {
                    let is_local = labels[link.task] == labels[task];
                    ends[link.task] + if is_local { 0.0 } else { link.data * per_gib }
                });
                ends[task] = arrivals.fold(free[labels[task]], later) + self.seconds[task];
                free[labels[task]] = ends[task];
            }
            ends.into_iter().fold(0.0, later)
        };
        let mut labels: Vec<_> = (0..problem.items()).collect();
        // The time is quadratic, and a partial result is no better than coarsening.
        if problem.pass_effort().saturating_mul(self.edges.len() as Effort) > meter.left() / 4 {
            return labels;
        }
        let mut makespan = compute_makespan(&labels);
        for &(_, parent, child) in &self.edges {
            let (kept, removed) = (labels[parent], labels[child]);
            if kept != removed && meter.spend(problem.pass_effort()) {
                let merged: Vec<_> = labels
                    .iter()
                    .map(|&label| if label == removed { kept } else { label })
                    .collect();
                let merged_makespan = compute_makespan(&merged);
                if merged_makespan <= makespan {
                    labels = merged;
                    makespan = merged_makespan;
                }
            }
        }
        labels
    }
}
