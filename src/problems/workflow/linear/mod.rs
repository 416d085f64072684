//! A workflow as a linear model: a VM, a gear and a start for each task, and an order for each two
//! that could run at the same time.

mod horizon;
mod order;

use super::{Schedule, Workflow};
use crate::energy::watt_hours;
use crate::engine::{Bin, Item, Problem};
use crate::math::SharedSort;
use crate::math::linear::{
    Domain, Formulation, LinearModel, Name, Relation, Request, Term, TooLarge, Var,
};
use crate::problems::mapping::Objective;

/// Time is scaled so that the horizon is about this, which suits the back ends' tolerances.
const SCALED_HORIZON: f64 = 1024.0;

/// A model under construction.
struct Draft<'a> {
    problem: &'a Workflow,
    model: LinearModel,
    /// The seconds that one unit of time stands for, and the units by which all tasks end.
    unit: f64,
    latest: f64,
    makespan: Var,
    tasks: Vec<TaskVars>,
}

struct TaskVars {
    start: Var,
    end: Var,
    ways: Vec<Way>,
}

/// A VM and a gear in which a task can run, and the switch that says it does.
#[derive(Clone, Copy)]
struct Way {
    var: Var,
    vm: Bin,
    gear: usize,
    time: f64,
}

impl TaskVars {
    /// A sum that is `factor` if the task is on `vm`, and else 0.
    fn on(&self, vm: Bin, factor: f64) -> impl Iterator<Item = Term> {
        self.ways.iter().filter(move |way| way.vm == vm).map(move |way| (way.var, factor))
    }
}

impl Workflow {
    /// About the fewest coefficients that the model has.
    pub(crate) fn least_terms(&self) -> usize {
        let ways: usize = (0..self.bins()).map(|vm| self.gears(vm).len()).sum();
        self.items().saturating_mul(self.items()).saturating_mul(ways)
    }

    /// A model that holds a best schedule. `start` is the feasible one whose objective is the
    /// request's ceiling.
    #[doc(hidden)]
    pub fn formulate(
        &self,
        request: &Request,
        start: Option<&Schedule>,
    ) -> Result<Formulation<'_, Schedule>, TooLarge> {
        request.allow(self.least_terms())?;
        let start = start.map(|schedule| self.with_equal_vms_in_order(schedule));
        let (mut draft, start) = (Draft::new(self, self.horizon(request.ceiling)), start.as_ref());
        (0..self.items()).for_each(|task| draft.add_task(task, start));
        (0..self.bins()).for_each(|vm| draft.add_vm(vm, start));
        for task in 0..self.items() {
            draft.add_edges(task);
            request.allow(draft.model.terms())?;
        }
        draft.add_orders(start);
        request.allow(draft.model.terms())?;
        let Draft { model, tasks, .. } = draft;
        let decode = Box::new(move |values: &[f64]| self.decode(&tasks, values));
        Ok(Formulation { model, is_complete: true, decode })
    }

    /// The times are worked out anew, since those of a back end are only within its tolerances.
    fn decode(&self, tasks: &[TaskVars], values: &[f64]) -> Schedule {
        let chosen = |task: &TaskVars| {
            let way = task.ways.iter().find(|way| values[way.var] > 0.5);
            way.map_or((0, 0), |way| (way.vm, way.gear))
        };
        let (vms, gears): (Vec<_>, Vec<_>) = tasks.iter().map(chosen).unzip();
        // Starts would not tell a task that takes no time from the one after it.
        let mut middles: Vec<_> =
            tasks.iter().map(|at| values[at.start] + values[at.end]).collect();
        let mut order = self.graph.order().to_vec();
        for &task in &order {
            let parents = self.graph.parents(task).iter().map(|parent| middles[parent.task]);
            // Adding 0 makes a negative zero sort as the other does.
            middles[task] = parents.fold(middles[task], f64::max) + 0.0;
        }
        order.sort_by_scalar(|&index| middles[index]);
        self.schedule_in(&order, &vms, |task| gears[task])
    }

    /// The same schedule, with the VMs of each type renamed in the order of their first tasks.
    fn with_equal_vms_in_order(&self, schedule: &Schedule) -> Schedule {
        let mut unused: Vec<_> = self.types.iter().map(|kind| kind.vms.iter()).collect();
        let mut names = vec![None; self.bins()];
        let rename = |&vm: &Bin| {
            *names[vm].get_or_insert_with(|| *unused[self.type_of(vm)].next().unwrap_or(&vm))
        };
        Schedule { vms: schedule.vms.iter().map(rename).collect(), slots: schedule.slots.clone() }
    }

    /// The VM of the same type that comes before this one.
    fn twin_before(&self, vm: Bin) -> Option<Bin> {
        self.types[self.type_of(vm)].vms.iter().copied().take_while(|&other| other != vm).last()
    }
}

impl<'a> Draft<'a> {
    fn new(problem: &'a Workflow, horizon: f64) -> Self {
        let scale = if horizon > 0.0 { libm::log2(horizon / SCALED_HORIZON) } else { 0.0 };
        let unit = libm::exp2(scale.floor().max(-1000.0));
        let cost = match problem.objective() {
            Objective::Makespan => unit,
            Objective::Energy => watt_hours(problem.time_rate(|_| false), unit),
        };
        let (mut model, latest) = (LinearModel::default(), horizon / unit);
        let makespan = model.add(Name("makespan", 0, 0), Domain::Real, latest, cost);
        Self { problem, model, unit, latest, makespan, tasks: Vec::new() }
    }

    /// A task runs in one way, for the time that this takes.
    fn add_task(&mut self, task: Item, schedule: Option<&Schedule>) {
        let (problem, mut ways) = (self.problem, Vec::new());
        for (index, (vm, gear, seconds)) in problem.ways(task).enumerate() {
            let time = seconds / self.unit;
            if time <= self.latest {
                let cost = watt_hours(problem.running_rate(vm, gear), seconds);
                let var = self.model.add(Name("runs", task, index), Domain::Choice, 1.0, cost);
                let is_so = |it: &Schedule| (it.vms[task], it.slots[task].gear) == (vm, gear);
                self.model.variables[var].start = schedule.is_some_and(is_so).into();
                ways.push(Way { var, vm, gear, time });
            }
        }
        let [start, end] = ["start", "end"]
            .map(|name| self.model.add(Name(name, task, 0), Domain::Real, self.latest, 0.0));
        self.model.require(ways.iter().map(|way| (way.var, 1.0)), Relation::Equal, 1.0);
        let time = ways.iter().map(|way| (way.var, way.time));
        self.model.require(time.chain([(start, 1.0), (end, -1.0)]), Relation::Equal, 0.0);
        if problem.graph.children(task).is_empty() {
            self.model.require([(end, 1.0), (self.makespan, -1.0)], Relation::AtMost, 0.0);
        }
        self.tasks.push(TaskVars { start, end, ways });
    }

    /// A VM's work fits in the makespan, for all of which it is on if it has any.
    fn add_vm(&mut self, vm: Bin, start: Option<&Schedule>) {
        let Self { problem, ref mut model, unit, latest, makespan, ref tasks } = *self;
        if let Some(twin) = problem.twin_before(vm) {
            for (index, task) in tasks.iter().enumerate() {
                let earlier = tasks[..index].iter().flat_map(|other| other.on(twin, -1.0));
                model.require(task.on(vm, 1.0).chain(earlier), Relation::AtMost, 0.0);
            }
        }
        let ways = tasks.iter().flat_map(|task| &task.ways).filter(|way| way.vm == vm);
        let load = || ways.clone().map(|way| (way.var, way.time));
        model.require(load().chain([(makespan, -1.0)]), Relation::AtMost, 0.0);
        let idle = watt_hours(problem.standing_rate(vm), unit);
        if idle == 0.0 || problem.machine(vm).always_on {
            return;
        }
        let on = model.switch(Name("on", vm, 0), 0.0, start.is_some_and(|s| s.vms.contains(&vm)));
        for task in tasks {
            model.require(task.on(vm, 1.0).chain([(on, -1.0)]), Relation::AtMost, 0.0);
        }
        let span = model.add(Name("span", vm, 0), Domain::Real, latest, idle);
        model.require([(makespan, 1.0), (span, -1.0), (on, latest)], Relation::AtMost, latest);
        model.require(load().chain([(span, -1.0)]), Relation::AtMost, 0.0);
    }
}
