//! A unit of flow through each stage of a workflow, spread over its paths.

use std::ops::Range;

use super::Graph;
use super::schedule::later;
use crate::engine::Item;

/// The stages of a graph with its tasks numbered in order, and the edges within them.
#[derive(Clone, Debug)]
pub(super) struct Stages {
    pub ranges: Vec<Range<usize>>,
    pub position: Vec<usize>,
    /// For each task, and after each stage for its end, where its parents begin in `parents`.
    starts: Vec<usize>,
    parents: Vec<usize>,
}

impl Stages {
    pub fn new(graph: &Graph) -> Self {
        let (order, ranges) = (graph.order(), graph.stages());
        let mut position = vec![0; order.len()];
        order.iter().enumerate().for_each(|(at, &task)| position[task] = at);
        let (mut starts, mut parents) = (vec![0], Vec::new());
        for stage in &ranges {
            let is_within = |task: &Item| stage.contains(&position[*task]);
            for &task in &order[stage.clone()] {
                let within = graph.parents(task).iter().map(|link| link.task).filter(is_within);
                parents.extend(within.map(|parent| position[parent]));
                starts.push(parents.len());
            }
            let is_last =
                |&at: &usize| !graph.children(order[at]).iter().any(|l| is_within(&l.task));
            parents.extend(stage.clone().filter(is_last));
            starts.push(parents.len());
        }
        Self { ranges, position, starts, parents }
    }

    /// Writes the flow through each task, when a path's share is the exponential of the `pulls`
    /// along it. `splits` is scratch space.
    pub fn flow(&self, pulls: &[f64], flows: &mut [f64], splits: &mut Vec<f64>) {
        splits.resize(self.parents.len(), 0.0);
        for (index, stage) in self.ranges.iter().enumerate() {
            let edges = |at: usize| self.starts[at + index]..self.starts[at + index + 1];
            for at in stage.start..=stage.end {
                let reach = split(&self.parents[edges(at)], flows, &mut splits[edges(at)]);
                if at < stage.end {
                    flows[at] = reach + pulls[at];
                }
            }
            flows[stage.clone()].fill(0.0);
            for at in (stage.start..=stage.end).rev() {
                let flow = if at < stage.end { flows[at] } else { 1.0 };
                edges(at).for_each(|edge| flows[self.parents[edge]] += flow * splits[edge]);
            }
        }
    }
}

/// Shares out 1 by the exponential of each parent's `reach`, and returns the log of their sum.
#[inline]
fn split(parents: &[usize], reach: &[f64], splits: &mut [f64]) -> f64 {
    let Some(top) = parents.iter().map(|&at| reach[at]).reduce(later) else { return 0.0 };
    let mut sum = 0.0;
    for (split, &at) in splits.iter_mut().zip(parents) {
        *split = match reach[at] - top {
            0.0 => 1.0,
            ..-16.0 => 0.0,
            lag => libm::exp(lag),
        };
        sum += *split;
    }
    if sum == 1.0 {
        return top;
    }
    splits.iter_mut().for_each(|split| *split /= sum);
    top + libm::log(sum)
}
