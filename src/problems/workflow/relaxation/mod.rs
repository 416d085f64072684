//! A bound from prices on time, which leaves out transfers. `docs/bounds.md` has the proof.
//!
//! A second of the makespan has a price. Each stage shares that out among the VM types and its
//! paths, and each task then takes the VM and gear that are cheapest for it alone.

mod iteration;

use super::Workflow;
use super::flows::Stages;
use crate::engine::{Bin, Effort, Item, Problem};
use crate::math::normalise;
use crate::problems::mapping::Objective;

/// The price of time stays within this factor of what the whole platform draws.
const PRICE_RANGE: f64 = 1e4;

/// The least and the most VMs of a type that are on.
pub type Span = [usize; 2];

/// A workflow without transfers, whose tasks may be divided.
#[derive(Clone, Debug)]
pub struct Relaxation<'a> {
    problem: &'a Workflow,
    objective: Objective,
    stages: Stages,
    types: Vec<Rates>,
}

/// What one VM of a type costs: for each second that it is on, and in each gear with its stretch.
#[derive(Clone, Debug)]
struct Rates {
    vm: Bin,
    standing: f64,
    gears: Vec<[f64; 2]>,
}

/// Prices on time, and what they prove.
#[derive(Clone, Debug)]
pub struct Prices {
    /// No schedule within the spans costs less, in seconds or joules.
    pub bound: f64,
    /// The price of a second of the makespan.
    pub time: f64,
    /// The VMs of each type that the relaxation keeps busy, on average.
    pub usage: Vec<f64>,
    /// For each stage, the share of that price of each type and then of the paths.
    shares: Vec<f64>,
    /// By position: how much each task draws the paths to it, and the flow that results.
    pulls: Vec<f64>,
    flows: Vec<f64>,
}

impl<'a> Relaxation<'a> {
    /// The relaxation for an objective, which need not be the workflow's own.
    pub fn new(problem: &'a Workflow, objective: Objective) -> Self {
        let counted = |watts| if objective == Objective::Energy { watts } else { 0.0 };
        let types = problem.types.iter().map(|kind| Rates {
            vm: kind.vms[0],
            standing: counted(problem.machine(kind.vms[0]).idle),
            gears: kind.gears.iter().map(|gear| [counted(gear.added), gear.stretch]).collect(),
        });
        Self { problem, objective, stages: Stages::new(&problem.graph), types: types.collect() }
    }

    /// The spans that every schedule is within.
    pub fn spans(&self) -> Vec<Span> {
        let spans = self.problem.types.iter().zip(&self.types).map(|(kind, rates)| {
            let is_free = rates.standing == 0.0 || self.problem.machine(rates.vm).always_on;
            [if is_free { kind.vms.len() } else { 0 }, kind.vms.len()]
        });
        spans.collect()
    }

    /// The steps of one iteration.
    pub fn effort(&self) -> Effort {
        let gears: usize = self.types.iter().map(|rates| 1 + rates.gears.len()).sum();
        let shares = self.stages.ranges.len() * (self.types.len() + 1);
        2 * self.problem.pass_effort() + (self.problem.items() * gears / 16 + shares) as Effort
    }

    /// Prices that share out time by the speed of each type.
    pub fn first_prices(&self) -> Prices {
        let (problem, tasks) = (self.problem, self.problem.items());
        let pace = |kind: &super::VmType| {
            let times = (0..tasks).map(|task| problem.tasks.times(task)[kind.vms[0]]);
            let total: f64 = times.filter(|seconds| seconds.is_finite()).sum();
            if total > 0.0 { kind.vms.len() as f64 / total.max(1e-200) } else { 0.0 }
        };
        let mut shares: Vec<_> = problem.types.iter().map(pace).collect();
        shares.push(shares.iter().sum::<f64>() / 8.0 + f64::MIN_POSITIVE);
        normalise(&mut shares);
        let alone = (0..shares.len()).map(|index| f64::from(index == self.types.len()));
        let of_stage = |tasks| if tasks == 1 { alone.clone().collect() } else { shares.clone() };
        Prices {
            bound: 0.0,
            time: self.platform_rate() / 2.0,
            usage: vec![0.0; self.types.len()],
            shares: self.stages.ranges.iter().flat_map(|stage| of_stage(stage.len())).collect(),
            pulls: vec![0.0; tasks],
            flows: vec![0.0; tasks],
        }
    }

    fn platform_rate(&self) -> f64 {
        let busy = self.problem.tasks.machines().iter().map(|vm| vm.busy);
        busy.sum::<f64>().max(f64::MIN_POSITIVE * PRICE_RANGE)
    }

    /// The gear that is cheapest for a task on a VM, with the prices of time multiplied by `urgency`.
    pub fn gear(
        &self,
        prices: &Prices,
        spans: &[Span],
        task: Item,
        vm: Bin,
        urgency: f64,
    ) -> usize {
        let (at, kind) = (self.stages.position[task], self.problem.type_of(vm));
        let stage = self.stages.ranges.partition_point(|stage| stage.end <= at);
        let shares = &prices.shares[stage * (spans.len() + 1)..][..=spans.len()];
        let wage = self.types[kind].wage(spans[kind], prices.time * shares[kind]).0;
        let price = urgency * (wage + prices.time * shares[spans.len()] * prices.flows[at]);
        self.types[kind].cheapest(price).0
    }
}

impl Prices {
    /// The same, with some weight given back to what other spans may favour.
    pub(super) fn softened(&self) -> Self {
        let mut prices = self.clone();
        for shares in
            prices.shares.chunks_mut(self.usage.len() + 1).filter(|shares| shares[0] > 0.0)
        {
            let least = 0.02 / shares.len() as f64;
            shares.iter_mut().for_each(|share| *share = share.max(least));
            normalise(shares);
        }
        prices.pulls.iter_mut().for_each(|pull| *pull *= 0.5);
        prices
    }
}

impl Rates {
    /// The price of a second's work that a `budget` for each second of the makespan pays for,
    /// and the number of VMs that it is then spread over.
    #[inline]
    fn wage(&self, span: Span, budget: f64) -> (f64, f64) {
        let [least, most] = span.map(|count| count as f64);
        match budget < least * self.standing {
            true => (budget / least, least),
            false => ((budget + (most - least) * self.standing) / most.max(1.0), most),
        }
    }

    /// The best gear at this price for a second, and its cost for a second's work at full speed.
    #[inline]
    fn cheapest(&self, price: f64) -> (usize, f64) {
        let costs = self.gears.iter().map(|[running, stretch]| (running + price) * stretch);
        costs
            .enumerate()
            .fold((0, f64::INFINITY), |best, one| if one.1 < best.1 { one } else { best })
    }
}
