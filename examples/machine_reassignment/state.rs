//! An assignment under search, with its score kept up to date.

use wattpack::engine::{Bin, Item, Move, Score, State, UNASSIGNED};

use crate::instance::Instance;
use crate::problem::add;
use crate::services::Services;

#[derive(Clone)]
pub struct Loads<'a> {
    instance: &'a Instance,
    assignment: Vec<Bin>,
    machines: Vec<Load>,
    services: Services<'a>,
    /// What the machines and the moves of single processes add to the score.
    own: Score,
    nothing: Vec<i64>,
}

#[derive(Clone)]
struct Load {
    used: Vec<i64>,
    room: Vec<i64>,
    score: Score,
}

impl<'a> Loads<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        let nothing = vec![0; instance.load_weights.len()];
        let load = |room| Load { used: nothing.clone(), room, score: Score::ZERO };
        let mut loads = Self {
            instance,
            assignment: vec![UNASSIGNED; instance.processes.len()],
            machines: instance.rooms().into_iter().map(load).collect(),
            services: Services::new(instance),
            own: Score::ZERO,
            nothing,
        };
        (0..instance.machines.len()).for_each(|machine| loads.rescore(machine));
        loads
    }

    fn rescore(&mut self, machine: Bin) {
        let Load { room, score, .. } = &self.machines[machine];
        let violation = room.iter().map(|room| (-room).max(0)).sum();
        let new = Score {
            violation,
            cost: score.cost + self.rise(machine, &self.nothing, &self.nothing),
        };
        self.own += new - std::mem::replace(&mut self.machines[machine].score, new);
    }

    /// The change in a machine's cost if it `gains` and `loses` so much.
    #[inline]
    fn rise(&self, machine: Bin, gains: &[i64], loses: &[i64]) -> i64 {
        let (limits, load) = (&self.instance.machines[machine], &self.machines[machine]);
        let used = |at: usize| load.used[at] + gains[at] - loses[at];
        self.instance.load_cost(&limits.capacity, &limits.safety, used) - load.score.cost
    }

    /// Whether a machine has room for a process once so much is `freed`.
    #[inline]
    fn has_room(&self, machine: Bin, process: Item, freed: &[i64]) -> bool {
        let claims = self.instance.claim(process, machine).iter().zip(freed);
        claims
            .zip(&self.machines[machine].room)
            .all(|((claim, freed), room)| claim - freed <= *room)
    }
}

impl State for Loads<'_> {
    fn assignment(&self) -> &[Bin] {
        &self.assignment
    }

    fn score(&self) -> Score {
        let cost = self.instance.service_weight * self.services.most_moved as i64;
        self.own + Score { violation: Score::BREACH * self.services.breaches, cost }
    }

    fn apply(&mut self, Move { item, to }: Move) {
        let (instance, from) = (self.instance, std::mem::replace(&mut self.assignment[item], to));
        for (machine, times) in [(from, -1), (to, 1)] {
            let Some(load) = self.machines.get_mut(machine) else { continue };
            add(&mut load.used, &instance.processes[item].sizes, times);
            add(&mut load.room, instance.claim(item, machine), -times);
            self.rescore(machine);
            self.own.cost += times * instance.move_cost(item, machine);
            self.services.add(item, machine, times);
        }
    }

    fn price_bins(&mut self, process: Item, prices: &mut [f32]) {
        let sizes = &self.instance.processes[process].sizes;
        for (machine, price) in prices.iter_mut().enumerate() {
            let fits = self.has_room(machine, process, &self.nothing)
                && self.services.admit(process, machine);
            let cost = || {
                self.rise(machine, sizes, &self.nothing) + self.instance.move_cost(process, machine)
            };
            *price = if fits { cost() as f32 } else { f32::INFINITY };
        }
    }

    fn suspect(&self, process: Item, draw: u32) -> Option<Item> {
        self.services.suspect(process, draw)
    }

    /// Looks at a shift or a swap, but not at spreads and dependencies.
    #[inline]
    fn rules_out(&self, changes: &[Move], most_cost: i64) -> bool {
        let instance = self.instance;
        let (item, to, back) = match *changes {
            [Move { item, to }] => (item, to, None),
            [Move { item, to }, back]
                if back.to == self.assignment[item] && self.assignment[back.item] == to =>
            {
                (item, to, Some(back.item))
            }
            _ => return false,
        };
        let (from, process) = (self.assignment[item], &instance.processes[item]);
        let freed = back.map_or(&self.nothing[..], |back| instance.claim(back, to));
        if !self.has_room(to, item, freed)
            || back.is_some_and(|back| !self.has_room(from, back, instance.claim(item, from)))
        {
            return true;
        }
        let returned = back.map_or(&self.nothing, |back| &instance.processes[back].sizes);
        let loads =
            self.rise(to, &process.sizes, returned) + self.rise(from, returned, &process.sizes);
        let moves = |item, from, to| instance.move_cost(item, to) - instance.move_cost(item, from);
        let moves = moves(item, from, to) + back.map_or(0, |back| moves(back, to, from));
        let is_kin = back.is_some_and(|back| instance.processes[back].service == process.service);
        loads + moves - 2 * instance.service_weight > most_cost
            || !is_kin
                && (self.services.conflicts(item, to)
                    || back.is_some_and(|back| self.services.conflicts(back, from)))
    }
}
