//! Partitions the hosts and VMs of a fleet into parts that each resemble the whole.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use petgraph::unionfind::UnionFind;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::engine::{Bin, Item, Problem, Random, UNASSIGNED};
use crate::problems::placement::{Constraint, ConstraintKind, Placement};

/// A block is at most the size of a part divided by this, so that the parts come out even.
const BLOCKS_PER_PART: usize = 4;

/// The anchor of a VM that may go to any part.
const FREE: (usize, usize) = (usize::MAX, UNASSIGNED);

/// The part of each host and VM.
pub(crate) struct Partition {
    pub of_host: Vec<usize>,
    pub of_vm: Vec<usize>,
    /// For each level, whether none of its domains is cut.
    pub is_uncut: Vec<bool>,
}

impl Partition {
    /// A VM goes with its host in `assignment`, or else where the `open` hosts have most room.
    pub fn new(
        problem: &Placement,
        assignment: &[Bin],
        open: &[bool],
        parts: usize,
        random: &mut Random,
    ) -> Self {
        let of_host = partition_hosts(problem, assignment, open, parts, random);
        let is_in_one_part =
            |hosts: &Vec<Bin>| hosts.iter().all(|&at| of_host[at] == of_host[hosts[0]]);
        let is_uncut =
            problem.levels().iter().map(|level| level.domains.iter().all(is_in_one_part));
        let part_of = |&host: &Bin| of_host.get(host).copied().unwrap_or(UNASSIGNED);
        let (is_uncut, of_vm) = (is_uncut.collect(), assignment.iter().map(part_of).collect());
        let mut partition = Self { of_host, of_vm, is_uncut };
        if assignment.contains(&UNASSIGNED) {
            partition.distribute_unassigned_vms(problem, open, parts, random);
        }
        partition
    }

    fn distribute_unassigned_vms(
        &mut self,
        problem: &Placement,
        open: &[bool],
        parts: usize,
        random: &mut Random,
    ) {
        let sizes: Vec<_> = problem.shapes.iter().map(|shape| problem.costs.size(shape)).collect();
        let size = |vm: Item| sizes[problem.shape_of(vm)];
        let (mut links, mut anchors) =
            (self.link_coupled_vms(problem, parts), vec![FREE; problem.items()]);
        let (mut room, mut loads) = (vec![0.0; parts], vec![0.0; problem.items()]);
        for host in (0..problem.bins()).filter(|&host| open[host]) {
            let limit = problem.host_type(host).limit.iter().copied();
            room[self.of_host[host]] += problem.costs.measure(limit);
        }
        let mut leaders = Vec::new();
        for (vm, &part) in self.of_vm.iter().enumerate() {
            let leader = links.find_mut(vm);
            leaders.extend((leader == vm).then_some(vm));
            anchors[leader] = anchors[leader].min(self.choose_anchor(problem, vm, random));
            *room.get_mut(part).map_or(&mut loads[leader], |room| room) +=
                if part == UNASSIGNED { size(vm) } else { -size(vm) };
        }
        let mut anchors: Vec<_> = anchors.into_iter().map(|(_, part)| part).collect();
        for leader in leaders.extract_if(.., |leader| anchors[*leader] != UNASSIGNED) {
            room[anchors[leader]] -= loads[leader];
        }
        // Sizes are shares of the fleet's limit, so this scale loses nothing that matters.
        let scaled = |size: f64| (size * 1e15) as i64;
        let mut leaders: Vec<_> =
            leaders.into_iter().map(|vm| (Reverse(scaled(loads[vm])), vm)).collect();
        leaders.sort_unstable();
        let mut roomiest: BinaryHeap<_> = room.into_iter().map(scaled).zip(0..).collect();
        for (Reverse(load), leader) in leaders {
            let Some(mut part) = roomiest.peek_mut() else { break };
            (anchors[leader], part.0) = (part.1, part.0.saturating_sub(load.max(1)));
        }
        for (vm, part) in self.of_vm.iter_mut().enumerate().filter(|(_, part)| **part == UNASSIGNED)
        {
            *part = anchors[links.find_mut(vm)];
        }
    }

    /// Links the VMs whose rules can be kept only within one part.
    fn link_coupled_vms(&self, problem: &Placement, parts: usize) -> UnionFind<Item> {
        let mut blocks = Blocks::new(problem.items(), parts);
        problem.groups().iter().for_each(|group| blocks.link(group));
        for rule in problem.constraints() {
            if rule.requirement.get_coupling_level(&self.is_uncut).is_some() {
                blocks.link_if_small(&rule.vms);
            }
        }
        blocks.links
    }

    /// The part that a VM calls for, after a rank that falls with the need: that of its host, of a
    /// host that it is confined to, or of the one that it has left.
    fn choose_anchor(&self, problem: &Placement, vm: Item, random: &mut Random) -> (usize, usize) {
        let origin = Some(problem.migration.get_initial_host(vm));
        let home = problem.find_narrowest_host_set(vm).and_then(|(_, hosts)| {
            origin
                .filter(|host| hosts.binary_search(host).is_ok())
                .or(hosts.choose(random).copied())
        });
        let part = |host: Option<Bin>| {
            host.and_then(|host| self.of_host.get(host)).map_or(UNASSIGNED, |&part| part)
        };
        let calls = [self.of_vm[vm], part(home), part(origin)].into_iter().enumerate();
        calls.filter(|&(_, part)| part != UNASSIGNED).min().unwrap_or(FREE)
    }
}

/// Gives each part as many hosts of each type as the others, open and not. A rack stays whole, and
/// so do the hosts of an `only` rule and the two ends of a move, as far as they are few.
fn partition_hosts(
    problem: &Placement,
    assignment: &[Bin],
    open: &[bool],
    parts: usize,
    random: &mut Random,
) -> Vec<usize> {
    let mut blocks = Blocks::new(problem.bins(), parts);
    for hosts in problem.constraints().iter().filter_map(Constraint::get_required_hosts) {
        blocks.link_if_small(hosts);
    }
    let domains = problem.levels().iter().flat_map(|level| &level.domains);
    domains.for_each(|hosts| blocks.link_if_small(hosts));
    let mut moves: Vec<_> =
        problem.migration.iter_moves(assignment).filter(|&[_, to]| to != UNASSIGNED).collect();
    moves.shuffle(random);
    for hosts in moves {
        blocks.link_if_small(&hosts);
    }
    // A package needs room in one cluster, so a cluster goes to few parts, in pieces.
    let levels = problem.constraints().iter().filter_map(Constraint::get_colocation_level);
    for level in levels.collect::<BTreeSet<_>>() {
        let scattered = blocks.largest + 1..blocks.largest * parts;
        let domains = problem.levels()[level].domains.iter();
        domains
            .filter(|hosts| scattered.contains(&hosts.len()))
            .for_each(|hosts| blocks.link_in_pieces(hosts, random));
    }
    let leader_of = blocks.links.into_labeling();
    let mut leaders: Vec<_> = (0..problem.bins()).filter(|&at| leader_of[at] == at).collect();
    leaders.shuffle(random);
    leaders.sort_by_cached_key(|&at| (Reverse(blocks.sizes[at]), open[at], problem.type_of(at)));
    let mut emptiest: BinaryHeap<_> = (0..parts).map(|part| Reverse((0, part))).collect();
    let mut part_of = vec![0; problem.bins()];
    for leader in leaders {
        let Some(mut part) = emptiest.peek_mut() else { break };
        (part_of[leader], part.0.0) = (part.0.1, part.0.0 + blocks.sizes[leader]);
    }
    leader_of.into_iter().map(|leader| part_of[leader]).collect()
}

/// Sets of hosts, or of VMs, that go to one part.
struct Blocks {
    links: UnionFind<usize>,
    /// The size of each set, at its leader.
    sizes: Vec<usize>,
    largest: usize,
}

impl Blocks {
    fn new(members: usize, parts: usize) -> Self {
        let largest = members / (parts * BLOCKS_PER_PART);
        Self { links: UnionFind::new(members), sizes: vec![1; members], largest }
    }

    fn link(&mut self, members: &[usize]) {
        for pair in members.windows(2) {
            let sizes = [0, 1].map(|side| self.sizes[self.links.find_mut(pair[side])]);
            if self.links.union(pair[0], pair[1]) {
                self.sizes[self.links.find_mut(pair[0])] = sizes[0] + sizes[1];
            }
        }
    }

    fn link_if_small(&mut self, members: &[usize]) {
        if !(2..=self.largest).contains(&members.len()) {
            return;
        }
        let leaders = self.leaders(members);
        if leaders.iter().map(|&leader| self.sizes[leader]).sum::<usize>() <= self.largest {
            self.link(&leaders);
        }
    }

    /// Links `members` at random into as few sets as their size allows.
    fn link_in_pieces(&mut self, members: &[usize], random: &mut Random) {
        let mut leaders = self.leaders(members);
        leaders.shuffle(random);
        leaders.windows(2).for_each(|pair| self.link_if_small(pair));
    }

    fn leaders(&mut self, members: &[usize]) -> Vec<usize> {
        let mut leaders: Vec<_> = members.iter().map(|&at| self.links.find_mut(at)).collect();
        leaders.sort_unstable();
        leaders.dedup();
        leaders
    }
}
