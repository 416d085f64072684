//! Depth-first branch and bound, which settles small mappings exactly.

use crate::engine::{Bin, Bound, Context, Effort, Item, Problem};
use crate::math::SharedSort;
use crate::math::balance::{Prices, cost};
use crate::problems::mapping::{Mapping, Objective};

struct Tree<'c, 'a> {
    context: &'c mut Context<'a, Mapping>,
    /// The tasks, longest first.
    order: Vec<Item>,
    prices: Prices,
    /// For each VM, the last earlier one that it can stand in for.
    twins: Vec<Option<Bin>>,
    assignment: Vec<Bin>,
    loads: Vec<f64>,
    counts: Vec<usize>,
}

/// Offers each better mapping that it finds. If it gets through them all before the budget ends,
/// it proves the best one optimal, or that there is none.
pub(super) fn exhaust(context: &mut Context<Mapping>) {
    let problem = context.problem;
    let mut order: Vec<_> = (0..problem.items()).collect();
    order.sort_by_scalar(|&index| -problem.size(index));
    let machines = problem.machines();
    let alike = |a: Bin, b: Bin| {
        machines[a] == machines[b]
            && order.iter().all(|&task| problem.get_time(task, a) == problem.get_time(task, b))
    };
    let twins = (0..problem.bins())
        .map(|vm| (vm.saturating_sub(64)..vm).rfind(|&earlier| alike(earlier, vm)))
        .collect();
    let prices = problem.balance(|vm| machines[vm].always_on).prices(&mut context.meter);
    let (assignment, loads, counts) =
        (vec![0; problem.items()], vec![0.0; problem.bins()], vec![0; problem.bins()]);
    let bound = prices.bound;
    if (Tree { context, order, prices, twins, assignment, loads, counts }).descend(0, bound) {
        let late = || {
            Bound::Infeasible(vec!["no way of sharing out the tasks meets the deadline".to_owned()])
        };
        context.prove(
            context.objective().map_or_else(late, |best| Bound::AtLeast(best * (1.0 - 1e-9))),
        );
    }
}

impl Tree<'_, '_> {
    /// Whether it saw all below a node that costs at least `bound` at the prices.
    fn descend(&mut self, depth: usize, bound: f64) -> bool {
        let problem = self.context.problem;
        let Some(&task) = self.order.get(depth) else {
            self.context.offer(&self.assignment);
            return true;
        };
        let times = problem.get_times(task);
        let price = |tree: &Self, vm: Bin| cost(times[vm], tree.prices.per_second[vm]);
        let least = (0..problem.bins()).map(|vm| price(self, vm)).fold(f64::INFINITY, f64::min);
        for vm in (0..problem.bins()).filter(|&vm| times[vm].is_finite()) {
            if self.twins[vm].is_some_and(|twin| self.counts[twin] == 0) {
                continue;
            }
            if !self.context.meter.spend(1 + problem.bins() as Effort / 4) {
                return false;
            }
            let (bound, load) = (bound + price(self, vm) - least, self.loads[vm]);
            (self.assignment[task], self.loads[vm]) = (vm, load + times[vm]);
            self.counts[vm] += 1;
            let best = self.context.objective().map_or(f64::INFINITY, |best| best * (1.0 - 1e-9));
            let promises =
                problem.is_in_time(self.loads[vm]) && bound.max(self.cost_so_far()) < best;
            if promises && !self.descend(depth + 1, bound) {
                return false;
            }
            self.loads[vm] = load;
            self.counts[vm] -= 1;
        }
        true
    }

    /// More tasks never lower it, since no VM draws less when it is busy.
    fn cost_so_far(&self) -> f64 {
        let problem = self.context.problem;
        let end = self.loads.iter().copied().fold(0.0, f64::max);
        match problem.objective() {
            Objective::Makespan => end,
            Objective::Energy => {
                let on = problem
                    .machines()
                    .iter()
                    .enumerate()
                    .filter(|&(vm, machine)| machine.always_on || self.counts[vm] > 0);
                on.flat_map(|(vm, machine)| machine.energy(self.loads[vm], end)).sum()
            }
        }
    }
}
