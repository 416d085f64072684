//! The search state: where each task is, and when each VM ends.

use smallvec::SmallVec;

use super::leaders::Leaders;
use super::soft::{SoftMakespan, reweigh};
use super::{Mapping, Objective};
use crate::engine::{Bin, Item, Move, Problem, Score, State, UNASSIGNED};
use crate::kernels::{Level, Totals, first_lowest};

/// The VMs that some moves change, with their new loads.
type Changed = SmallVec<[(Bin, f64); 8]>;

/// Tasks on VMs, with the score kept up to date.
#[derive(Clone, Debug)]
pub struct Loads<'a> {
    problem: &'a Mapping,
    vm_of: Vec<Bin>,
    leaders: Leaders,
    totals: Totals,
    /// The tasks on VMs that they may not use.
    misfits: i64,
    score: Score,
    /// Worked out when a guided search asks, and dropped by each move.
    soft: Option<SoftMakespan>,
    /// What each VM counts for in the soft makespan.
    weights: Vec<f64>,
}

impl<'a> Loads<'a> {
    pub(super) fn new(problem: &'a Mapping) -> Self {
        Self {
            problem,
            vm_of: vec![UNASSIGNED; problem.items()],
            leaders: Leaders::new(problem.bins()),
            totals: Totals::default(),
            misfits: 0,
            score: Score::ZERO,
            soft: None,
            weights: vec![1.0 / problem.bins() as f64; problem.bins()],
        }
    }

    #[inline]
    fn soft(&mut self) -> SoftMakespan {
        let Self { leaders, weights, .. } = self;
        *self
            .soft
            .get_or_insert_with(|| SoftMakespan::new(leaders.loads(), weights, leaders.highest()))
    }

    /// The totals and misfits after the moves. Fills `changed`.
    #[inline]
    fn after(&self, changes: &[Move], changed: &mut Changed) -> (Totals, i64) {
        let (costs, loads) = (&self.problem.costs, self.leaders.loads());
        let (mut totals, mut misfits) = (self.totals, self.misfits);
        for &change in changes {
            self.effects(change, |vm, ticks, misfit| {
                misfits += misfit;
                match changed.iter_mut().find(|known| known.0 == vm) {
                    Some((_, load)) => *load += ticks,
                    None => changed.push((vm, loads[vm] + ticks)),
                }
            });
        }
        changed.iter().for_each(|&(vm, load)| costs.rates.shift(&mut totals, vm, loads[vm], load));
        (totals, misfits)
    }

    /// Under makespan only time counts.
    #[inline]
    fn haste(&self, asked: f64) -> f64 {
        if self.problem.objective == Objective::Makespan { 1.0 } else { asked }
    }

    /// Each VM that a move changes, with the changes in its load and in the misfits.
    #[inline]
    fn effects(&self, Move { item, to }: Move, mut effect: impl FnMut(Bin, f64, i64)) {
        for (vm, sign) in [(self.vm_of[item], -1), (to, 1)] {
            if vm != UNASSIGNED {
                let (ticks, misfit) = self.problem.burden(item, vm);
                effect(vm, sign as f64 * ticks, sign * misfit);
            }
        }
    }
}

impl State for Loads<'_> {
    #[inline]
    fn assignment(&self) -> &[Bin] {
        &self.vm_of
    }

    #[inline]
    fn score(&self) -> Score {
        self.score
    }

    fn apply(&mut self, change: Move) {
        let (costs, mut effects) = (&self.problem.costs, SmallVec::<[_; 2]>::new());
        self.effects(change, |vm, ticks, misfits| effects.push((vm, ticks, misfits)));
        for &(vm, ticks, misfits) in &effects {
            let load = self.leaders.loads()[vm];
            costs.rates.shift(&mut self.totals, vm, load, load + ticks);
            self.leaders.set(vm, load + ticks);
            self.misfits += misfits;
        }
        self.vm_of[change.item] = change.to;
        self.soft = None;
        self.score = costs.score(self.totals, self.leaders.highest(), self.misfits);
    }

    #[inline]
    fn delta(&mut self, changes: &[Move]) -> Score {
        let mut changed = Changed::new();
        let (totals, misfits) = self.after(changes, &mut changed);
        self.problem.costs.score(totals, self.leaders.highest_with(&changed), misfits) - self.score
    }

    fn guided_score(&mut self) -> Score {
        let makespan = self.soft().value;
        self.problem.costs.score(self.totals, makespan, self.misfits)
    }

    #[inline]
    fn guided_delta(&mut self, changes: &[Move]) -> Score {
        let (soft, mut changed) = (self.soft(), Changed::new());
        let (totals, misfits) = self.after(changes, &mut changed);
        let (costs, loads) = (&self.problem.costs, self.leaders.loads());
        let terms = changed.iter().map(|&(vm, load)| soft.term(self.weights[vm], loads[vm], load));
        costs.score(totals, soft.value + soft.rise(terms.sum()), misfits)
            - costs.score(self.totals, soft.value, self.misfits)
    }

    fn guided_prices(&mut self, task: Item, prices: &mut [f32]) {
        self.price_bins(task, prices);
        if self.problem.objective == Objective::Makespan && self.leaders.highest() > 0.0 {
            let soft = self.soft();
            let ticks = self.problem.ticks(task);
            let vms = self.leaders.loads().iter().zip(&self.weights).zip(ticks.iter());
            for (price, ((&load, &weight), ticks)) in prices.iter_mut().zip(vms) {
                let rise = (soft.slope(soft.term(weight, load, load + ticks)) as f32).min(f32::MAX);
                *price = if price.is_finite() { rise } else { *price };
            }
        }
    }

    fn refocus(&mut self) {
        reweigh(&mut self.weights, self.leaders.loads(), self.leaders.highest());
        self.soft = None;
    }

    fn strain(&self, vm: Bin) -> f64 {
        self.leaders.loads()[vm]
    }

    /// For makespan the time at which the task would end, and for energy the cost that it adds.
    fn price_bins(&mut self, task: Item, prices: &mut [f32]) {
        let (problem, loads) = (self.problem, self.leaders.loads());
        match problem.objective {
            Objective::Makespan => self.blend_bins(task, 1.0, prices),
            Objective::Energy => {
                let (rates, makespan) = (&problem.costs.rates, self.leaders.highest());
                let standing = problem.costs.fixed_cost_rate + self.totals.standing;
                rates.added(Level::new(), loads, &problem.ticks(task), makespan, standing, prices);
            }
        }
    }

    /// The first VM on which `task` ends within the target makespan, or else the earliest.
    fn select_first_fit(&mut self, task: Item, prices: &mut [f32]) -> Option<Bin> {
        let (level, target) = (Level::new(), self.problem.costs.target_makespan);
        self.blend_bins(task, 1.0, prices);
        let mut is_in_time =
            |&vm: &Bin| prices[vm] <= target as f32 && self.blend(task, vm, 1.0) <= target;
        (0..prices.len()).find(&mut is_in_time).or_else(|| first_lowest(level, prices))
    }

    /// The task's own energy is put as the time that it would keep an average VM at work.
    fn blend_bins(&mut self, task: Item, haste: f64, prices: &mut [f32]) {
        let (costs, loads) = (&self.problem.costs, self.leaders.loads());
        let ticks = self.problem.ticks(task);
        costs.rates.blended(
            Level::new(),
            loads,
            &ticks,
            &costs.relative_energy_rates,
            self.haste(haste),
            prices,
        );
    }

    fn blend(&mut self, task: Item, vm: Bin, haste: f64) -> f64 {
        let (costs, load) = (&self.problem.costs, self.leaders.loads()[vm]);
        costs.rates.blend(
            load,
            self.problem.get_ticks(task, vm),
            costs.relative_energy_rates[vm],
            self.haste(haste),
        )
    }

    const BLENDS_ONLY_RISE: bool = true;
    const BLENDS_KEEP_ORDER: bool = true;

    fn bottleneck(&self) -> Option<Bin> {
        self.leaders.last()
    }
}
