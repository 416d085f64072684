//! Which tasks wait for which.

use std::ops::Range;

use crate::engine::Item;
use crate::problems::mapping::Edge;
use crate::problems::{Ids, Invalid, limits};

/// The most tasks of a cycle that a message names.
const SHOWN: usize = 12;

/// The far end of an edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// The task there.
    pub task: Item,
    /// The GiB that cross the edge.
    pub data: f64,
}

/// A directed graph without cycles or repeated edges.
#[derive(Clone, Debug)]
pub struct Graph {
    parents: Lists,
    children: Lists,
    order: Vec<Item>,
}

/// The links of all tasks, end to end.
#[derive(Clone, Debug)]
struct Lists {
    starts: Vec<usize>,
    links: Vec<Link>,
}

impl Lists {
    fn new(tasks: usize, mut owned: Vec<(Item, Link)>) -> Self {
        owned.sort_by_key(|(owner, link)| (*owner, link.task));
        let (mut starts, mut links) = (vec![0; tasks + 1], Vec::with_capacity(owned.len()));
        for repeats in owned.chunk_by(|a, b| (a.0, a.1.task) == (b.0, b.1.task)) {
            let (owner, link) = repeats[0];
            starts[owner + 1] += 1;
            links.push(Link { data: repeats.iter().map(|(_, link)| link.data).sum(), ..link });
        }
        (0..tasks).for_each(|task| starts[task + 1] += starts[task]);
        Self { starts, links }
    }

    #[inline]
    fn of(&self, task: Item) -> &[Link] {
        &self.links[self.starts[task]..self.starts[task + 1]]
    }
}

impl Graph {
    pub(super) fn new(tasks: &Ids, edges: &[Edge]) -> Result<Self, Invalid> {
        let mut forward = Vec::with_capacity(edges.len());
        for (index, edge) in edges.iter().enumerate() {
            expand(tasks, edge, &mut forward).map_err(|e| e.at_entry("edges", index))?;
        }
        let backward = forward.iter().map(|&(task, link)| (link.task, Link { task, ..link }));
        let parents = Lists::new(tasks.len(), backward.collect());
        let mut graph =
            Self { parents, children: Lists::new(tasks.len(), forward), order: Vec::new() };
        let mut waiting: Vec<_> = (0..tasks.len()).map(|task| graph.parents(task).len()).collect();
        let mut order: Vec<_> = (0..tasks.len()).filter(|&task| waiting[task] == 0).collect();
        let mut done = 0;
        while let Some(&task) = order.get(done) {
            done += 1;
            for child in graph.children(task) {
                waiting[child.task] -= 1;
                order.extend((waiting[child.task] == 0).then_some(child.task));
            }
        }
        graph.order = order;
        match waiting.iter().position(|&parents| parents > 0) {
            Some(stuck) => Err(graph.cycle(stuck, &waiting, tasks)),
            None => Ok(graph),
        }
    }

    /// Every task that is still `waiting` has a parent that is, so a walk upward comes round.
    fn cycle(&self, stuck: Item, waiting: &[usize], tasks: &Ids) -> Invalid {
        let (mut walk, mut seen, mut task) = (Vec::new(), vec![false; waiting.len()], stuck);
        while !std::mem::replace(&mut seen[task], true) {
            walk.push(task);
            let mut parents = self.parents(task).iter().map(|parent| parent.task);
            task = parents.find(|&parent| waiting[parent] > 0).unwrap_or(task);
        }
        let between = walk.into_iter().rev().take_while(|&other| other != task);
        let mut names: Vec<_> =
            [task].into_iter().chain(between).map(|task| tasks.name(task)).collect();
        if names.len() > SHOWN {
            names.splice(SHOWN.., ["..."]);
        }
        let cause = format!("the edges form a cycle: {} -> {}", names.join(" -> "), names[0]);
        Invalid::new(cause, "remove one of these edges").at("edges")
    }

    /// The tasks that `task` waits for.
    #[inline]
    pub fn parents(&self, task: Item) -> &[Link] {
        self.parents.of(task)
    }

    /// The tasks that wait for `task`.
    #[inline]
    pub fn children(&self, task: Item) -> &[Link] {
        self.children.of(task)
    }

    /// The number of edges.
    pub fn edges(&self) -> usize {
        self.children.links.len()
    }

    /// Every task, each after its parents.
    pub fn order(&self) -> &[Item] {
        &self.order
    }

    /// The longest path from the start of each task to the end, given the seconds of each task
    /// and of each GiB.
    pub fn upward_ranks(&self, seconds: impl Fn(Item) -> f64, per_gib: f64) -> Vec<f64> {
        let mut ranks = vec![0.0; self.order.len()];
        for &task in self.order.iter().rev() {
            let rest =
                self.children(task).iter().map(|link| link.data * per_gib + ranks[link.task]);
            ranks[task] = seconds(task) + rest.fold(0.0, f64::max);
        }
        ranks
    }

    /// Cuts the [`order`](Self::order) wherever every later task waits for every earlier one.
    pub fn stages(&self) -> Vec<Range<usize>> {
        // That is so where each last task before the cut has an edge to each first one after it.
        let mut waiting: Vec<_> = (0..self.order.len()).map(|t| self.parents(t).len()).collect();
        let mut is_first: Vec<_> = waiting.iter().map(|&parents| parents == 0).collect();
        let mut is_last = vec![false; waiting.len()];
        let among = |links: &[Link], set: &[bool]| links.iter().filter(|at| set[at.task]).count();
        let (mut firsts, mut lasts, mut edges) = (is_first.iter().filter(|&&is| is).count(), 0, 0);
        let (mut stages, mut begin) = (Vec::new(), 0);
        for (position, &task) in self.order.iter().enumerate() {
            for parent in self.parents(task) {
                if std::mem::take(&mut is_last[parent.task]) {
                    (lasts, edges) =
                        (lasts - 1, edges - among(self.children(parent.task), &is_first));
                }
            }
            (is_first[task], is_last[task], firsts, lasts) = (false, true, firsts - 1, lasts + 1);
            for child in self.children(task) {
                waiting[child.task] -= 1;
                if waiting[child.task] == 0 {
                    is_first[child.task] = true;
                    (firsts, edges) =
                        (firsts + 1, edges + among(self.parents(child.task), &is_last));
                }
            }
            if edges == firsts * lasts {
                stages.push(std::mem::replace(&mut begin, position + 1)..position + 1);
            }
        }
        stages
    }
}

fn expand(tasks: &Ids, edge: &Edge, links: &mut Vec<(Item, Link)>) -> Result<(), Invalid> {
    let from = tasks.indices(&edge.from).map_err(|e| e.at("from"))?;
    let to = tasks.indices(&edge.to).map_err(|e| e.at("to"))?;
    Invalid::unless_quantity(edge.data).map_err(|e| e.at("data"))?;
    let total = from.len().saturating_mul(to.len()).saturating_add(links.len());
    Invalid::unless_within(total, limits::EDGES, "edges")?;
    let from_one = |from| to.clone().map(move |task| (from, Link { task, data: edge.data }));
    links.extend(from.flat_map(from_one));
    Ok(())
}
