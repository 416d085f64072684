//! Presses every load under a target that would beat the best answer, then lowers the target.
//!
//! The search minimises the tasks' cost at the dual prices plus a penalty on each VM's overrun. A
//! penalty grows while its VM is stuck, and all of them fade, which draws tasks back to cheap VMs.

use rand::RngExt;

use super::plan::Plan;
use crate::engine::{Bin, Effort, Meter, Problem, Random};
use crate::problems::mapping::Mapping;
use crate::solvers::common::ejection::{
    Chains, Choice, LoadModel, MovableItem, compute_penalty, select_moves,
};
use crate::solvers::common::elite_pool::PoolMember;

/// The share of the gap to the bound that the target asks for.
const AMBITION: f64 = 0.02;
/// What a stuck VM's penalty is multiplied by, and a random VM's at the same time.
const GROWTH: f32 = 2.0;
const FADING: f32 = 0.6;
const BEAM_WIDTH: usize = 24;
/// The least number of candidate moves for each VM in use.
const MIN_MOVES_PER_VM: f64 = 24.0;

/// An assignment and what it costs under a plan.
#[derive(Clone, Debug)]
pub(super) struct Trial {
    pub plan: Plan,
    pub assignment: Vec<Bin>,
    /// The time past the deadline, and the cost.
    pub value: (f64, f64),
}

impl Trial {
    pub fn new(problem: &Mapping, plan: Plan, meter: &mut Meter) -> Self {
        let assignment = plan.assignment(problem, meter);
        Self::of(problem, plan, assignment)
    }

    pub fn of(problem: &Mapping, plan: Plan, assignment: Vec<Bin>) -> Self {
        let (work, end) = totals(&plan, loads(problem, &assignment).into_iter());
        Self { value: value(&plan, work, end), assignment, plan }
    }

    /// A trial with each task, by lot, on its VM in this one or in `mate`, if this plan has that VM.
    pub fn crossed(&self, mate: &Self, problem: &Mapping, random: &mut Random) -> Self {
        let pick = |(&own, &other): (&Bin, &Bin)| {
            if self.plan.running[other].is_finite() && random.random() { other } else { own }
        };
        let assignment = self.assignment.iter().zip(&mate.assignment).map(pick).collect();
        Self::of(problem, self.plan.clone(), assignment)
    }

    /// How much more it costs than the bound of its plan.
    pub fn gap(&self) -> f64 {
        self.value.1 - self.plan.prices.bound
    }

    /// Searches from this assignment until the meter ends, and keeps the best that it passes.
    /// Returns the effort that selecting the moves took.
    pub fn squeeze(&mut self, problem: &Mapping, meter: &mut Meter, random: &mut Random) -> Effort {
        let (plan, loads) = (&self.plan, loads(problem, &self.assignment));
        let (ideal, end) = (plan.ideal_end(), totals(plan, loads.iter().copied()).1);
        let horizon = ideal + (end - ideal) * 1.2 * random.random::<f64>();
        meter.spend((problem.items() * (12 + problem.bins() / 3)) as Effort);
        let vms: Vec<_> = (0..problem.bins()).filter(|&vm| plan.running[vm].is_finite()).collect();
        let tasks = self.select_tasks(problem, horizon, vms.len(), random);
        let mut chains = Chains::new(problem.bins(), tasks);
        let nodes = loads.iter().map(|&load| VmLoad { load, over: 0.0, under: 0.0 }).collect();
        let mut model = VmLoads { nodes, target: 0.0 };
        let scales = set_penalties(&mut model, plan, &vms);
        let least_gain = (1e-6 * plan.prices.bound / problem.items() as f64) as f32;
        let selection_effort = meter.used();
        // Where the deadline binds, a target below it may be out of reach. The penalties then only
        // grow and the cost runs away, so most rounds aim at the deadline itself.
        let is_deadline_binding = plan.is_deadline_binding();
        let aims_at_deadline =
            plan.standing == 0.0 || is_deadline_binding && random.random_bool(0.75);
        let mut late = Vec::new();
        for tick in 0.. {
            let (work, end) = totals(plan, model.nodes.iter().map(|node| node.load));
            let value = value(plan, work, end);
            if value < (self.value.0, self.value.1 * (1.0 - 1e-10)) {
                self.value = value;
                chains.write_assignment(&mut self.assignment);
            }
            if !meter.spend(std::mem::take(&mut chains.effort) + 2 + vms.len() as Effort / 8) {
                break;
            }
            let gap = self.gap();
            let is_rough = gap > 0.03 * plan.prices.bound && tick < 20 * vms.len();
            let goal = self.value.1 - gap * if is_rough { 0.9 } else { AMBITION };
            let only_deadline_matters = self.value.0 > 0.0 || aims_at_deadline;
            let target =
                if only_deadline_matters { 2.0 * end } else { (goal - work) / plan.standing };
            model.target = plan.deadline.map_or(target, |deadline| deadline.min(target));

            late.clear();
            late.extend(vms.iter().copied().filter(|&vm| model.nodes[vm].load > model.target));
            let sources = if late.is_empty() || random.random_bool(0.25) { &vms } else { &late };
            let source = sources[random.random_range(0..sources.len())];
            let chain = chains.find_chain(&model, source, least_gain);
            for &shift in &chain {
                model.nodes[shift.from].load -= problem.get_time(shift.item, shift.from);
                model.nodes[shift.to].load += problem.get_time(shift.item, shift.to);
                chains.apply_shift(shift);
            }
            if chain.is_empty() && (late.is_empty() || late.contains(&source)) {
                let mut scale = |vm: Bin, factor: f32| {
                    model.nodes[vm].over =
                        (model.nodes[vm].over * factor).clamp(1e-3 * scales[vm], 1e4 * scales[vm]);
                };
                scale(vms[random.random_range(0..vms.len())], FADING);
                scale(source, if late.is_empty() { 1.0 } else { GROWTH });
            }
        }
        selection_effort
    }

    /// The tasks with the most promising moves. None gets a VM on which it would outlast `horizon`.
    fn select_tasks(
        &self,
        problem: &Mapping,
        horizon: f64,
        used_vm_count: usize,
        random: &mut Random,
    ) -> Vec<MovableItem<f32>> {
        let list_options = |task, options: &mut Vec<_>| {
            let times = problem.get_times(task);
            let costs = self.plan.costs(&times, horizon).zip(0..);
            options.extend(costs.filter(|(cost, _)| cost.is_finite()));
        };
        let moves = select_moves(
            &self.assignment,
            problem.bins(),
            used_vm_count,
            MIN_MOVES_PER_VM,
            random,
            list_options,
        );
        MovableItem::group_moves(&moves, &self.assignment, |task, vm| {
            let time = problem.get_time(task, vm);
            Choice { bin: vm, load: time as f32, cost: time * self.plan.prices.per_second[vm] }
        })
    }
}

impl PoolMember for Trial {
    fn get_assignment(&self) -> &[Bin] {
        &self.assignment
    }

    fn get_value(&self) -> impl PartialOrd {
        self.value
    }
}

struct VmLoad {
    load: f64,
    /// What a second past the target costs, and a second short of it.
    over: f32,
    under: f32,
}

struct VmLoads {
    nodes: Vec<VmLoad>,
    /// The load that no VM should pass.
    target: f64,
}

impl LoadModel for VmLoads {
    type Load = f32;

    fn get_beam_width(&self) -> usize {
        BEAM_WIDTH
    }

    fn defers_source_penalty(&self) -> bool {
        false
    }

    #[inline]
    fn get_excess(&self, vm: Bin) -> f32 {
        (self.nodes[vm].load - self.target) as f32
    }

    #[inline]
    fn get_penalty_function(&self, vm: Bin) -> impl Fn(f32) -> f32 {
        let VmLoad { over, under, .. } = self.nodes[vm];
        move |excess| compute_penalty(excess, over, under)
    }
}

/// Sets the first penalties from the prices, and returns the scale that each then varies around.
fn set_penalties(model: &mut VmLoads, plan: &Plan, vms: &[Bin]) -> Vec<f32> {
    let prices = &plan.prices.per_second;
    let mean = (vms.iter().map(|&vm| prices[vm]).sum::<f64>() / vms.len() as f64).max(1e-20);
    // Surcharges past the standing cost mean that the deadline binds, and then unused time is a loss.
    let surcharges: f64 = vms.iter().map(|&vm| prices[vm] - plan.running[vm]).sum();
    let lost_share =
        if surcharges > plan.standing { 1.0 - plan.standing / surcharges } else { 0.0 };
    for &vm in vms {
        model.nodes[vm].over = prices[vm].max(mean / 2.0) as f32;
        model.nodes[vm].under = (lost_share * (prices[vm] - plan.running[vm])) as f32;
    }
    prices.iter().map(|price| price.max(1e-3 * mean) as f32).collect()
}

fn loads(problem: &Mapping, assignment: &[Bin]) -> Vec<f64> {
    let mut loads = vec![0.0; problem.bins()];
    assignment.iter().enumerate().for_each(|(task, &vm)| loads[vm] += problem.get_time(task, vm));
    loads
}

/// The cost of the work, and the time at which it ends.
fn totals(plan: &Plan, loads: impl Iterator<Item = f64>) -> (f64, f64) {
    let used = loads.zip(&plan.running).filter(|(_, running)| running.is_finite());
    used.fold((0.0, 0.0), |(work, end), (load, running)| {
        (work + load * running, if load > end { load } else { end })
    })
}

fn value(plan: &Plan, work: f64, end: f64) -> (f64, f64) {
    (
        plan.deadline.map_or(0.0, |deadline| (end - deadline * (1.0 + 1e-12)).max(0.0)),
        work + plan.standing * end,
    )
}
