//! Sets of VMs of which no two may share a domain, through any number of constraints.
//!
//! The graph of a level has a node for each set of VMs that ties keep in one domain. It has no list
//! of edges, which would be quadratic in the size of a rule. Adjacency matrices are built for
//! subgraphs of limited size instead.

use std::cmp::Reverse;
use std::ops::Range;

use crate::engine::{Effort, Item, Meter, Problem};
use crate::math::{BitGraph, SharedSort};
use crate::problems::placement::presolve::{find_tie_roots, is_refinement};
use crate::problems::placement::{Constraint, ConstraintKind, Placement};

/// The most nodes in one adjacency matrix.
const MAX_SUBGRAPH_SIZE: usize = 1024;
/// The most steps of searching at one level, once its graph is built.
const SEARCH_EFFORT: Effort = 400_000;
const ABSENT: usize = usize::MAX;

/// VMs that need a domain each.
pub(super) struct Clique {
    pub level: usize,
    pub vms: Vec<Item>,
    /// The indices of the constraints that separate them.
    pub constraints: Vec<usize>,
}

/// For each level, a clique that needs more domains than it has, or more than `min_host_count`, if
/// one is found before `meter` runs out.
pub(super) fn find_cliques(
    problem: &Placement,
    mut min_host_count: usize,
    meter: &mut Meter,
) -> Vec<Clique> {
    let levels = problem.levels();
    let separations: Vec<_> =
        problem.constraints().iter().enumerate().filter_map(Separation::new).collect();
    let mut is_searched = vec![false; levels.len()];
    for separation in &separations {
        is_searched[separation.level] = true;
    }
    let mut cliques = Vec::new();
    for level in (0..levels.len()).filter(|&level| is_searched[level]) {
        if !meter.spend(((problem.items() + levels.len() * problem.bins()) / 4) as Effort) {
            break;
        }
        // VMs in different domains of a coarser level are in different domains of this one.
        let applies: Vec<_> = levels.iter().map(|it| is_refinement(&levels[level], it)).collect();
        let applicable: Vec<_> = separations.iter().filter(|it| applies[it.level]).collect();
        let is_usable = |hosts: &&Vec<_>| hosts.iter().any(|&host| !problem.host_type(host).drain);
        let min_size = levels[level].domains.iter().filter(is_usable).take(min_host_count).count();
        let graph = SeparationGraph::new(problem, level, &applicable, min_size, meter);
        let nodes = meter.within(SEARCH_EFFORT, |meter| graph.find_clique(min_size, meter));
        if !nodes.is_empty() {
            min_host_count = min_host_count.max(nodes.len());
            cliques.push(graph.describe_clique(level, nodes));
        }
    }
    cliques
}

/// A constraint under which two VMs may not share a domain.
struct Separation<'a> {
    index: usize,
    constraint: &'a Constraint,
    level: usize,
    /// Whether that holds only for two VMs of different roles.
    is_bipartite: bool,
}

impl<'a> Separation<'a> {
    fn new((index, constraint): (usize, &'a Constraint)) -> Option<Self> {
        let kind = &constraint.requirement;
        let level = kind.get_level().filter(|_| constraint.vms.len() > 1)?;
        let is_bipartite = !kind.is_within_limit([1, 1]);
        (is_bipartite || kind.count_min_domains(2) == Some((level, 2))).then_some(Self {
            index,
            constraint,
            level,
            is_bipartite,
        })
    }

    fn get_side(&self, vm: Item) -> usize {
        if self.is_bipartite { self.constraint.requirement.get_role(vm) } else { 0 }
    }
}

/// The nodes of one role of a constraint. Each is adjacent to all those of the `opposite` side,
/// which may be this one.
struct Side {
    constraint: usize,
    opposite: usize,
    nodes: Range<usize>,
}

/// The nodes that have enough neighbours, by descending degree.
struct SeparationGraph {
    /// One VM of each node.
    vms: Vec<Item>,
    sides: Vec<Side>,
    /// The nodes of all sides.
    side_nodes: Vec<usize>,
    sides_by_node: Vec<Vec<usize>>,
}

impl SeparationGraph {
    /// Leaves out nodes with fewer than `min_degree` neighbours.
    fn new(
        problem: &Placement,
        level: usize,
        separations: &[&Separation],
        min_degree: usize,
        meter: &mut Meter,
    ) -> Self {
        let root_of = find_tie_roots(problem, level);
        // A neighbour is counted once for each constraint.
        let mut degrees = vec![0; problem.items()];
        for separation in separations {
            let vms = &separation.constraint.vms;
            let second_size: usize = vms.iter().map(|&vm| separation.get_side(vm)).sum();
            let first_degree = if separation.is_bipartite { second_size } else { vms.len() - 1 };
            for &vm in vms {
                degrees[root_of[vm]] +=
                    [first_degree, vms.len() - second_size][separation.get_side(vm)];
            }
            meter.spend(1 + vms.len() as Effort / 2);
        }
        let mut vms =
            Vec::from_iter((0..problem.items()).filter(|&vm| degrees[vm] >= min_degree.max(1)));
        if vms.len() <= min_degree || !meter.running() {
            vms.clear();
        }
        vms.sort_by_scalar(|&vm| Reverse(degrees[vm]));
        let mut node_of_root = vec![ABSENT; problem.items()];
        for (node, &vm) in vms.iter().enumerate() {
            node_of_root[vm] = node;
        }
        let sides_by_node = vec![Vec::new(); vms.len()];
        let mut graph = Self { vms, sides: Vec::new(), side_nodes: Vec::new(), sides_by_node };
        if !graph.vms.is_empty() {
            for separation in separations {
                graph.add_sides(separation, |vm| node_of_root[root_of[vm]]);
                meter.spend(separation.constraint.vms.len() as Effort);
            }
        }
        graph
    }

    fn add_sides(&mut self, separation: &Separation, get_node: impl Fn(Item) -> usize) {
        let first_index = self.sides.len();
        let last_side = usize::from(separation.is_bipartite);
        for side in 0..=last_side {
            let start = self.side_nodes.len();
            let vms =
                separation.constraint.vms.iter().filter(|&&vm| separation.get_side(vm) == side);
            for node in vms.map(|&vm| get_node(vm)).filter(|&node| node != ABSENT) {
                self.side_nodes.push(node);
                self.sides_by_node[node].push(first_index + side);
            }
            self.sides.push(Side {
                constraint: separation.index,
                opposite: first_index + last_side - side,
                nodes: start..self.side_nodes.len(),
            });
        }
    }

    fn get_nodes(&self, side: usize) -> &[usize] {
        &self.side_nodes[self.sides[side].nodes.clone()]
    }

    /// The largest clique found with more than `min_size` nodes, or none. A large graph is searched
    /// in the neighbourhood of one node after another.
    fn find_clique(&self, min_size: usize, meter: &mut Meter) -> Vec<usize> {
        let node_count = self.vms.len();
        if node_count <= MAX_SUBGRAPH_SIZE {
            return self.search_subgraph(&Vec::from_iter(0..node_count), min_size, meter);
        }
        let mut best = Vec::new();
        for first in 0..node_count {
            let sides = self.sides_by_node[first].iter().map(|&side| self.sides[side].opposite);
            let mut nodes: Vec<_> = sides.flat_map(|side| self.get_nodes(side)).copied().collect();
            if !meter.spend(4 + nodes.len() as Effort) {
                break;
            }
            // A clique with an earlier node lies in the neighbourhood of that node.
            nodes.retain(|&node| node > first);
            nodes.push(first);
            nodes.sort_unstable();
            nodes.dedup();
            nodes.truncate(MAX_SUBGRAPH_SIZE);
            let min_size = min_size.max(best.len());
            let clique = meter
                .within(SEARCH_EFFORT / 4, |meter| self.search_subgraph(&nodes, min_size, meter));
            if !clique.is_empty() {
                best = clique;
            }
        }
        best
    }

    fn search_subgraph(&self, nodes: &[usize], min_size: usize, meter: &mut Meter) -> Vec<usize> {
        if nodes.len() <= min_size {
            return Vec::new();
        }
        let mut graph = BitGraph::new(nodes.len());
        let mut effort = 0;
        self.visit_adjacent_sets(nodes, |_, sources, targets| {
            effort += graph.add_edges(sources, targets) + sources.len() as Effort;
        });
        // The effort is charged last, so that a matrix that was built is also searched.
        let clique = graph.find_clique(min_size, meter);
        meter.spend(effort);
        clique.into_iter().map(|position| nodes[position]).collect()
    }

    /// Calls `visit` for each side that has some of `nodes`, with its constraint, their positions in
    /// `nodes`, and the positions of those on the opposite side.
    fn visit_adjacent_sets(
        &self,
        nodes: &[usize],
        mut visit: impl FnMut(usize, &[usize], &[usize]),
    ) {
        let mut memberships = Vec::new();
        for (position, &node) in nodes.iter().enumerate() {
            memberships.extend(self.sides_by_node[node].iter().map(|&side| (side, position)));
        }
        memberships.sort_unstable();
        let positions: Vec<_> = memberships.iter().map(|&(_, position)| position).collect();
        // Opposite sides have equal or consecutive indices.
        let get_constraint = |&(side, _): &(usize, usize)| self.sides[side].constraint;
        let mut remaining = &positions[..];
        for members in memberships.chunk_by(|a, b| get_constraint(a) == get_constraint(b)) {
            let side = members[0].0;
            let Side { constraint, opposite, .. } = self.sides[side];
            let (own, rest) = remaining.split_at(members.len());
            remaining = rest;
            let (first, second) = own.split_at(members.partition_point(|entry| entry.0 == side));
            if opposite == side {
                visit(constraint, own, own);
            } else {
                visit(constraint, first, second);
                visit(constraint, second, first);
            }
        }
    }

    fn describe_clique(&self, level: usize, nodes: Vec<usize>) -> Clique {
        let mut constraints = Vec::new();
        self.visit_adjacent_sets(&nodes, |constraint, sources, targets| {
            if sources.iter().any(|source| targets.iter().any(|target| source != target)) {
                constraints.push(constraint);
            }
        });
        constraints.dedup();
        let mut vms: Vec<_> = nodes.into_iter().map(|node| self.vms[node]).collect();
        vms.sort_unstable();
        Clique { level, vms, constraints }
    }
}
