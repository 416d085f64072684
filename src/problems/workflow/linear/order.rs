//! The rows that keep one task after another.

use super::{Draft, Schedule};
use crate::engine::{Item, Problem};
use crate::math::linear::{Name, Relation};

impl Draft<'_> {
    /// A task starts once the data of each parent has come from wherever that runs.
    pub(super) fn add_edges(&mut self, task: Item) {
        let Self { problem, ref mut model, unit, latest, ref tasks, .. } = *self;
        for link in problem.graph.parents(task) {
            let (parent, child) = (&tasks[link.task], &tasks[task]);
            let gap = [(parent.end, 1.0), (child.start, -1.0)];
            model.require(gap, Relation::AtMost, 0.0);
            for from in (0..problem.bins()).filter(|_| link.data > 0.0) {
                // Any time past the horizon rules a pair of VMs out as well as its true one.
                let time =
                    |to| (problem.transfer(link.data, from, to) / unit).min(2.0 * latest + 1.0);
                let delays = child.ways.iter().map(|way| (way.var, time(way.vm)));
                let longest = delays.clone().map(|(_, time)| time).fold(0.0, f64::max);
                let row = delays.chain(gap).chain(parent.on(from, longest));
                model.require(row, Relation::AtMost, longest);
            }
        }
    }

    /// Of two tasks on one VM, one ends before the other starts. A path between them sees to that.
    pub(super) fn add_orders(&mut self, start: Option<&Schedule>) {
        let (graph, order) = (&self.problem.graph, self.problem.graph.order());
        for (position, &first) in order.iter().enumerate() {
            let mut follows = vec![false; order.len()];
            follows[first] = true;
            for &second in &order[position + 1..] {
                follows[second] = graph.parents(second).iter().any(|parent| follows[parent.task]);
                if !follows[second] {
                    self.add_order(first, second, start);
                }
            }
        }
    }

    fn add_order(&mut self, a: Item, b: Item, start: Option<&Schedule>) {
        let Self { problem, ref mut model, latest, ref tasks, .. } = *self;
        let middle = |it: &Schedule, task: Item| (it.slots[task].start + it.slots[task].end, task);
        let either = [(a, b), (b, a)].map(|(early, late)| {
            let is_so =
                |it: &Schedule| it.vms[a] == it.vms[b] && middle(it, early) < middle(it, late);
            let before = model.switch(Name("before", early, late), 0.0, start.is_some_and(is_so));
            let row = [(tasks[early].end, 1.0), (tasks[late].start, -1.0), (before, latest)];
            model.require(row, Relation::AtMost, latest);
            (before, -1.0)
        });
        model.require(either, Relation::AtLeast, -1.0);
        for vm in 0..problem.bins() {
            let both = tasks[a].on(vm, 1.0).chain(tasks[b].on(vm, 1.0));
            model.require(both.chain(either), Relation::AtMost, 1.0);
        }
    }
}
