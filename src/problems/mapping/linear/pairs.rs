//! Which pairs of a task and a VM a model needs.

use crate::energy::watt_hours;
use crate::engine::{Bin, Effort, Item, Meter, Problem};
use crate::math::SharedSort;
use crate::math::balance::{Prices, cost};
use crate::math::linear::{Request, TooLarge, partition};
use crate::problems::mapping::{Mapping, Objective};

const PRICING_EFFORT: Effort = 3_000_000;
/// With no more pairs than this, a model is never restricted.
const FEW_PAIRS: usize = 400;
/// The first restricted model has each task's cheapest VM, and so many more pairs for each VM.
const FIRST_EXTRAS: usize = 4;
/// The coefficients that a pair takes at the least.
const TERMS_PER_PAIR: usize = 2;

pub(super) struct Pairs {
    /// Tasks with the same times, the largest first.
    pub groups: Vec<Vec<Item>>,
    pub pairs: Vec<Pair>,
    /// The seconds within which a best answer ends.
    pub horizon: f64,
    /// Whether the pairs hold a best answer.
    pub is_complete: bool,
}

pub(super) struct Pair {
    pub group: usize,
    pub vm: Bin,
    pub seconds: f64,
    /// How many of the group start on the VM.
    pub start: usize,
}

impl Pairs {
    pub fn new(problem: &Mapping, request: &Request) -> Result<Self, TooLarge> {
        let mut groups = partition(problem.items(), |task| problem.row_of[task]);
        groups.sort_by_scalar(|entry| -problem.size(entry[0]));
        let cells = groups.len() * problem.bins();
        request.allow(cells * TERMS_PER_PAIR)?;
        let horizon = horizon(problem, request.ceiling);
        let mut all = Self { groups, pairs: Vec::new(), horizon, is_complete: true };
        let twins = all.twins(problem);
        let start = request.start.map(|start| all.relabelled(start, &twins));

        // Twins are taken into use in order, so the first `n` tasks need only the first `n`.
        let mut rank = vec![0; problem.bins()];
        twins.iter().flat_map(|vms| vms.iter().enumerate()).for_each(|(at, &vm)| rank[vm] = at);
        let mut seen = 0;
        for (group, tasks) in all.groups.iter().enumerate() {
            seen += tasks.len();
            let mut starts = vec![0; problem.bins()];
            start.iter().for_each(|start| tasks.iter().for_each(|&task| starts[start[task]] += 1));
            let times = problem.get_times(tasks[0]);
            let usable = times
                .iter()
                .enumerate()
                .filter(|&(vm, &seconds)| seconds <= horizon && rank[vm] < seen);
            all.pairs.extend(usable.map(|(vm, &seconds)| Pair {
                group,
                vm,
                seconds,
                start: starts[vm],
            }));
        }
        if let Some(ceiling) = request.ceiling {
            let prices = prices(problem, |vm| problem.machines()[vm].always_on);
            all.keep_within(problem, &prices, |_| ceiling * (1.0 + 1e-9) - prices.bound);
        }
        if let Some(round) = request.round {
            all.restrict(problem, round);
        }
        Ok(all)
    }

    /// Keeps the cheapest pairs, twice as many extra ones in each round.
    fn restrict(&mut self, problem: &Mapping, round: u32) {
        let extras = (FIRST_EXTRAS * problem.bins()).saturating_mul(2usize.saturating_pow(round));
        let (wanted, before) = (extras.saturating_add(self.groups.len()), self.pairs.len());
        if before > FEW_PAIRS.max(wanted) {
            let threshold =
                |costs: &[f64]| *costs.to_vec().select_nth_unstable_by(wanted, f64::total_cmp).1;
            self.keep_within(problem, &prices(problem, |_| true), threshold);
            self.is_complete = self.pairs.len() == before;
        }
    }

    /// Drops the pairs whose reduced cost is over a threshold, but for those of the start. An answer
    /// costs at least the bound of the prices plus the reduced costs of its pairs.
    fn keep_within(
        &mut self,
        problem: &Mapping,
        prices: &Prices,
        threshold: impl Fn(&[f64]) -> f64,
    ) {
        let cheapest = |tasks: &Vec<Item>| {
            let times = problem.get_times(tasks[0]);
            let offers = times.iter().zip(&prices.per_second);
            offers.map(|(&seconds, &price)| cost(seconds, price)).fold(f64::INFINITY, f64::min)
        };
        let cheapest: Vec<_> = self.groups.iter().map(cheapest).collect();
        let reduced =
            |pair: &Pair| cost(pair.seconds, prices.per_second[pair.vm]) - cheapest[pair.group];
        let threshold = threshold(&self.pairs.iter().map(reduced).collect::<Vec<_>>());
        self.pairs.retain(|pair| pair.start > 0 || reduced(pair) <= threshold);
    }

    /// The sets of VMs that differ in nothing.
    fn twins(&self, problem: &Mapping) -> Vec<Vec<Bin>> {
        partition(problem.bins(), |vm| {
            let machine = &problem.machines()[vm];
            let times = self.groups.iter().map(|tasks| problem.get_time(tasks[0], vm));
            let traits = times.chain([machine.idle, machine.busy]).map(f64::to_bits);
            (machine.always_on, traits.collect::<Vec<_>>())
        })
    }

    /// An assignment with its twins exchanged, so that the tasks take them into use in order.
    fn relabelled(&self, assignment: &[Bin], twins: &[Vec<Bin>]) -> Vec<Bin> {
        let mut first_use = vec![usize::MAX; twins.iter().map(Vec::len).sum()];
        for (position, &task) in self.groups.iter().flatten().enumerate() {
            first_use[assignment[task]] = first_use[assignment[task]].min(position);
        }
        let mut label = vec![0; first_use.len()];
        for vms in twins {
            let mut by_use = vms.clone();
            by_use.sort_by_scalar(|&vm| first_use[vm]);
            by_use.into_iter().zip(vms).for_each(|(old, &new)| label[old] = new);
        }
        assignment.iter().map(|&vm| label[vm]).collect()
    }
}

fn prices(problem: &Mapping, on: impl Fn(Bin) -> bool) -> Prices {
    problem.balance(on).prices(&mut Meter::counting(PRICING_EFFORT))
}

fn horizon(problem: &Mapping, ceiling: Option<f64>) -> f64 {
    let usable = |task| {
        let times = problem.iter_distinct_times(problem.row_of[task]);
        times.map(|(seconds, _)| seconds).filter(|seconds| seconds.is_finite())
    };
    let in_series: f64 = (0..problem.items()).map(|task| usable(task).fold(0.0, f64::max)).sum();
    // The VM that ends last is busy throughout.
    let least_watts = problem.machines().iter().map(|vm| vm.busy).fold(f64::INFINITY, f64::min);
    let affordable = ceiling.map(|ceiling| match problem.objective() {
        Objective::Makespan => ceiling,
        Objective::Energy => ceiling / watt_hours(least_watts, 1.0),
    });
    affordable.into_iter().chain(problem.deadline()).fold(in_series, f64::min) * Mapping::SLACK
}
