//! One thread's round, on its share of the bins, and how another thread takes over its gains.

use rand::RngExt;

use super::item_statistics::ItemStatistics;
use crate::engine::{Bin, Context, Effort, Item, Meter, Move, Problem, Random, Score, State};
use crate::solvers::metaheuristics::operators::worker::Worker;

/// The steps of shifts and swaps between two looks at the best so far. Ejections get twice that.
const TURN: Effort = 4_000;
/// What an item of average size adds to the penalty for being away from its start, which is 1.
const SIZE_PENALTY: f64 = 0.4;

pub(super) struct AnnealingWorker<'a, P: Problem + 'a> {
    pub worker: Worker<'a, P>,
    pub statistics: &'a ItemStatistics,
    pub temperature: f64,
    /// Its bins, and their items, the largest first.
    pub bins: Vec<Bin>,
    pub items: Vec<Item>,
    /// Nothing for each of its bins, and infinity for the others.
    pub bin_mask: Vec<f32>,
    pub prices: Vec<f32>,
    /// The changes of this round: for each, how many of `moves` it takes, and its delta.
    changes: Vec<(usize, Score)>,
    moves: Vec<Move>,
}

impl<'a, P: Problem> AnnealingWorker<'a, P> {
    pub fn new(mut worker: Worker<'a, P>, statistics: &'a ItemStatistics, problem: &P) -> Self {
        if let Some(start) = problem.start() {
            worker.state.penalise_displacement(
                start,
                statistics.sizes.iter().map(|size| 1.0 + SIZE_PENALTY * size),
            );
        }
        let (temperature, bins, items, changes, moves) = Default::default();
        let (bin_mask, prices) = (vec![0.0; problem.bins()], vec![0.0; problem.bins()]);
        Self { worker, statistics, temperature, bins, items, bin_mask, prices, changes, moves }
    }

    /// The `penalty_weight` is for each item that is away from its start.
    pub fn set_temperature(&mut self, temperature: f64, penalty_weight: f64) {
        self.temperature = temperature;
        self.worker.state.set_penalty_weight(penalty_weight);
    }

    /// Begins a round from `assignment`, on these `bins`.
    pub fn begin(&mut self, assignment: &[Bin], bins: &[Bin], meter: &mut Meter) {
        self.worker.load(assignment, meter);
        bins.clone_into(&mut self.bins);
        self.bin_mask.fill(f32::INFINITY);
        bins.iter().for_each(|&bin| self.bin_mask[bin] = 0.0);
        self.items.clear();
        let is_ours = |item: &&Item| self.bin_mask.get(assignment[**item]) == Some(&0.0);
        self.items.extend(self.statistics.order.iter().filter(is_ours));
        self.changes.clear();
        self.moves.clear();
        meter.spend(assignment.len() as Effort / 8);
    }

    pub fn anneal(&mut self, context: &mut Context<P>) {
        let Context { meter, random, .. } = context;
        let turn = TURN.min(meter.left() / 3 + 1);
        while meter.running() && !self.items.is_empty() {
            meter.within(turn, |meter| while self.try_shift_or_swap(meter, random) {});
            meter.within(2 * turn, |meter| while self.eject(meter, random) {});
            self.worker.update_best();
            meter.spend(1 + self.items.len() as Effort / 64);
        }
    }

    /// A position among its items. The higher the `skew`, the likelier that is a large one's.
    #[inline]
    pub fn pick(&self, skew: u32, random: &mut Random) -> usize {
        let share = random.random::<f64>();
        ((0..skew).fold(1.0, |power, _| power * share) * self.items.len() as f64) as usize
    }

    /// Keeps the moves since the last checkpoint, which made this `delta`.
    pub fn keep(&mut self, delta: Score) {
        // Only a round on a share of the bins is replayed.
        if self.bins.len() < self.bin_mask.len() {
            let before = self.moves.len();
            self.moves.extend(self.worker.state.recent_moves());
            self.changes.push((self.moves.len() - before, delta));
        }
        self.worker.state.checkpoint();
    }

    /// Makes the changes of another's round too, as far as they are about as good here.
    pub fn replay(&mut self, other: &Self, meter: &mut Meter) {
        let (state, mut moves) = (&mut self.worker.state, &other.moves[..]);
        for &(count, delta) in &other.changes {
            let before = state.guided_score();
            state.checkpoint();
            moves.split_off(..count).into_iter().flatten().for_each(|&change| state.apply(change));
            let limit = Score { violation: 0, cost: delta.cost.max(0) + self.temperature as i64 };
            if state.guided_score() - before > limit {
                state.rollback();
            }
        }
        meter.spend_deltas(other.moves.len() as Effort);
    }
}
