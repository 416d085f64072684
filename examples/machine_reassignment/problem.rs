//! What an assignment costs, from scratch.

use std::collections::BTreeSet;

use wattpack::engine::{Bin, Bound, Item, Meter, Problem, Score, Verdict};
use wattpack::solvers::Solvable;

use crate::instance::{Balance, Instance};
use crate::state::Loads;

impl Instance {
    /// The load and balance costs of a machine, or of all as one, with so much `used` of each resource.
    #[inline]
    pub fn load_cost(&self, capacity: &[i64], safety: &[i64], used: impl Fn(usize) -> i64) -> i64 {
        let limits = self.load_weights.iter().zip(safety).enumerate();
        let load: i64 = limits.map(|(at, (weight, safe))| weight * (used(at) - safe).max(0)).sum();
        let imbalance = |&Balance { first, second, target, weight }: &Balance| {
            weight
                * (target * (capacity[first] - used(first)) - (capacity[second] - used(second)))
                    .max(0)
        };
        load + self.balances.iter().map(imbalance).sum::<i64>()
    }

    /// The process and machine move costs of a process that ends on `machine`.
    #[inline]
    pub fn move_cost(&self, process: Item, machine: Bin) -> i64 {
        let from = self.initial[process];
        let own = if from == machine { 0 } else { self.processes[process].move_cost };
        self.process_weight * own + self.machine_weight * self.machines[from].distances[machine]
    }

    /// What a process takes on a machine besides what it holds there in any case.
    #[inline]
    pub fn claim(&self, process: Item, machine: Bin) -> &[i64] {
        let own = &self.processes[process];
        if machine == self.initial[process] { &own.lasting_sizes } else { &own.sizes }
    }

    /// Each machine's capacity, less the transient resources of the processes that start there.
    pub fn rooms(&self) -> Vec<Vec<i64>> {
        let mut rooms: Vec<_> =
            self.machines.iter().map(|machine| machine.capacity.clone()).collect();
        for (process, &machine) in self.processes.iter().zip(&self.initial) {
            add(&mut rooms[machine], &process.sizes, -1);
            add(&mut rooms[machine], &process.lasting_sizes, 1);
        }
        rooms
    }

    /// The broken conflict, spread and dependency constraints.
    fn breaches(&self, assignment: &[Bin]) -> i64 {
        let mut homes = vec![Vec::new(); self.services.len()];
        self.processes
            .iter()
            .zip(assignment)
            .for_each(|(process, &at)| homes[process.service].push(at));
        let distinct = |service: usize, key: &dyn Fn(Bin) -> usize| -> BTreeSet<usize> {
            homes[service].iter().map(|&machine| key(machine)).collect()
        };
        let areas: Vec<_> =
            (0..homes.len()).map(|at| distinct(at, &|m| self.machines[m].neighbourhood)).collect();
        let of_service = |at: usize| {
            let conflicts = homes[at].len() - distinct(at, &|machine| machine).len();
            let locations = distinct(at, &|machine| self.machines[machine].location).len() as i64;
            let needs = self.services[at].needs.iter();
            let lacking: usize =
                needs.map(|&other| areas[at].difference(&areas[other]).count()).sum();
            (conflicts + lacking) as i64 + (self.services[at].spread - locations).max(0)
        };
        (0..homes.len()).map(of_service).sum()
    }
}

#[inline]
pub fn add(sums: &mut [i64], amounts: &[i64], times: i64) {
    sums.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum += times * amount);
}

impl Problem for Instance {
    type State<'a> = Loads<'a>;
    type Answer = Vec<Bin>;

    fn items(&self) -> usize {
        self.processes.len()
    }

    fn bins(&self) -> usize {
        self.machines.len()
    }

    fn empty_state(&self) -> Loads<'_> {
        Loads::new(self)
    }

    fn evaluate(&self, assignment: &[Bin]) -> Score {
        let mut used = vec![vec![0; self.load_weights.len()]; self.bins()];
        let (mut rooms, mut moved, mut cost) = (self.rooms(), vec![0; self.services.len()], 0);
        for (index, (process, &machine)) in self.processes.iter().zip(assignment).enumerate() {
            add(&mut used[machine], &process.sizes, 1);
            add(&mut rooms[machine], self.claim(index, machine), -1);
            moved[process.service] += i64::from(machine != self.initial[index]);
            cost += self.move_cost(index, machine);
        }
        for (machine, used) in self.machines.iter().zip(&used) {
            cost += self.load_cost(&machine.capacity, &machine.safety, |at| used[at]);
        }
        let excess: i64 = rooms.iter().flatten().map(|room| (-room).max(0)).sum();
        Score {
            violation: excess + Score::BREACH * self.breaches(assignment),
            cost: cost + self.service_weight * moved.into_iter().max().unwrap_or(0),
        }
    }

    fn finish(&self, assignment: &[Bin]) -> Option<Vec<Bin>> {
        assignment.iter().all(|&machine| machine < self.bins()).then(|| assignment.to_vec())
    }

    fn check(&self, assignment: &Vec<Bin>) -> Verdict {
        let score = self.evaluate(assignment);
        let violation = (!score.is_feasible()).then(|| "a hard constraint is broken".to_owned());
        Verdict { objective: score.cost as f64, violations: Vec::from_iter(violation) }
    }

    /// The load and balance costs are convex, so they are least if all machines are one.
    fn lower_bound(&self, _: &mut Meter) -> Bound {
        let [mut capacity, mut safety, mut used] =
            [(); 3].map(|()| vec![0; self.load_weights.len()]);
        for machine in &self.machines {
            add(&mut capacity, &machine.capacity, 1);
            add(&mut safety, &machine.safety, 1);
        }
        self.processes.iter().for_each(|process| add(&mut used, &process.sizes, 1));
        Bound::AtLeast(self.load_cost(&capacity, &safety, |at| used[at]) as f64)
    }

    fn size(&self, process: Item) -> f64 {
        self.processes[process].sizes.iter().sum::<i64>() as f64
    }

    fn start(&self) -> Option<&[Bin]> {
        Some(&self.initial)
    }

    fn delta_effort(&self) -> u64 {
        4
    }
}

impl Solvable for Instance {}
