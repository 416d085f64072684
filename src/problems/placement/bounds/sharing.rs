//! A stronger relaxation, which shares the VMs out among the host types in fractions.
//!
//! The covering problem lets one host supply memory while another carries the load. Here a VM takes
//! all its resources from one type.

use good_lp::{
    DualValues, Expression, ProblemVariables, Solution, SolutionWithDual, SolverModel, microlp,
    variable,
};
use indexmap::IndexMap;

use crate::engine::{Effort, Meter};
use crate::math::ROUNDING;
use crate::math::covering::Covering;
use crate::problems::placement::{HostType, Placement, Shape};

/// The most pairs of a class of VMs and a host type in the linear program.
const PAIRS: usize = 4_000;
/// The most pairs of a shape and a host type, times the dimensions.
const CELLS: usize = 10_000_000;

/// VMs that fit the same types and have their demands in about the same proportions.
struct Class {
    count: f64,
    demand: Vec<f64>,
    /// The watts of their activity on each type that admits them.
    activity: Vec<Option<f64>>,
}

/// The hosts of each type that the relaxation opens, and a bound on the whole objective. `None` if
/// it is too large for `meter`, or can add nothing.
pub(super) fn relax(
    problem: &Placement,
    covering: &Covering,
    meter: &mut Meter,
) -> Option<(Vec<f64>, f64)> {
    let (types, dimensions) = (problem.types.len(), problem.dimensions.len());
    let cells = problem.shapes.len() * types * dimensions;
    if types < 2 || cells == 0 || cells > CELLS || problem.utilisation_dimensions.len() > 1 {
        return None;
    }
    let effort = |classes: usize| {
        let rows = types * (dimensions + 1) + classes;
        (cells + 2 * rows * (rows + classes * types)) as Effort
    };
    let left = meter.left();
    let affordable = |classes: usize| classes * types <= PAIRS && effort(classes) <= left;
    let resolutions = [16_384.0, 256.0, 32.0, 8.0, 3.0].into_iter().filter(|_| affordable(1));
    let classes = resolutions.map(|r| classes(problem, r)).find(|found| affordable(found.len()))?;
    let solved = solve(problem, covering, &classes);
    meter.spend(effort(classes.len()));
    solved.map(|(hosts, prices)| (hosts, bound(problem, covering, &prices)))
}

fn classes(problem: &Placement, resolution: f64) -> Vec<Class> {
    let total = problem.total_demand();
    let mut classes = IndexMap::<(Vec<u16>, Vec<bool>), Class>::new();
    for shape in &problem.shapes {
        let shares = shape.demand.iter().zip(&total).map(|(&d, &all)| d as f64 / all.max(1) as f64);
        let size = shares.clone().sum::<f64>();
        let direction = shares.map(|share| (resolution * share / size).round() as u16).collect();
        let admitted = problem.types.iter().map(|kind| kind.admits(shape)).collect();
        let class =
            classes.entry((direction, admitted)).or_insert_with_key(|(_, admitted)| Class {
                count: 0.0,
                demand: vec![0.0; total.len()],
                activity: admitted.iter().map(|admits| admits.then_some(0.0)).collect(),
            });
        let count = shape.vms.len() as f64;
        class.count += count;
        class.demand.iter_mut().zip(&shape.demand).for_each(|(sum, &d)| *sum += count * d as f64);
        for (watts, kind) in class.activity.iter_mut().zip(&problem.types) {
            *watts = watts.map(|watts| watts + count * kind.activity_watts(shape));
        }
    }
    classes.into_values().collect()
}

/// The hosts of each type, and the price of each dimension on each type.
fn solve(
    problem: &Placement,
    covering: &Covering,
    classes: &[Class],
) -> Option<(Vec<f64>, Vec<Vec<f64>>)> {
    let per_watt = 1.0 / problem.types.iter().map(|kind| kind.curve.peak()).fold(1e-100, f64::max);
    let (mut variables, mut objective) = (ProblemVariables::new(), Expression::default());
    let mut placed = vec![Expression::default(); classes.len()];
    let (mut opened, mut links, mut rooms) = (Vec::new(), Vec::new(), Vec::new());
    for (index, kind) in problem.types.iter().enumerate() {
        let [least, most] = covering.counts[index].map(|count| count as f64);
        let open = variables.add(variable().min(least).max(most));
        // Each row counts in hosts, which keeps the solver's tolerances meaningful.
        let scales: Vec<_> = kind.limit.iter().map(|&limit| 1.0 / limit.max(1) as f64).collect();
        let mut room = vec![Expression::from(open); scales.len()];
        let cost = covering.costs[index].model(&mut variables, open);
        objective.add_mul(per_watt, cost.cost);
        links.extend(cost.link);
        if let Some(driver) = problem.utilisation_dimensions().next() {
            room[driver] = cost.load * scales[driver];
        }
        for (class, placed) in classes.iter().zip(&mut placed) {
            let Some(watts) = class.activity[index] else { continue };
            let vms = variables.add(variable().min(0));
            *placed += vms;
            objective.add_mul(per_watt * watts / class.count, vms);
            for ((room, demand), scale) in room.iter_mut().zip(&class.demand).zip(&scales) {
                room.add_mul(-demand / class.count * scale, vms);
            }
        }
        opened.push(open);
        rooms.push(room.into_iter().zip(scales));
    }
    links.extend(placed.into_iter().zip(classes).map(|(placed, class)| placed.geq(class.count)));
    let mut model =
        variables.minimise(objective).using(microlp).set_presolve(false).with_all(links);
    let mut add = |(room, scale): (Expression, f64)| (model.add_constraint(room.geq(0)), scale);
    let rows: Vec<Vec<_>> = rooms.into_iter().map(|room| room.map(&mut add).collect()).collect();
    let mut solution = model.solve().ok()?;
    let hosts = opened.into_iter().map(|open| solution.value(open)).collect();
    let duals = solution.compute_dual();
    let price = |(row, scale): (_, f64)| (duals.dual(row) * scale / per_watt).max(0.0);
    Some((hosts, rows.into_iter().map(|rows| rows.into_iter().map(price).collect()).collect()))
}

/// Each VM rents room where that is cheapest, and a host is on if its rent covers its power. This
/// is a bound at any prices that are not negative.
fn bound(problem: &Placement, covering: &Covering, prices: &[Vec<f64>]) -> f64 {
    let rent = |amounts: &[i64], prices: &[f64]| -> f64 {
        amounts.iter().zip(prices).map(|(&amount, price)| amount as f64 * price).sum()
    };
    let paid = |shape: &Shape| {
        let offers = problem.types.iter().zip(prices).filter(|(kind, _)| kind.admits(shape));
        let cost = |(kind, prices): (&HostType, &Vec<f64>)| {
            kind.activity_watts(shape) + rent(&shape.demand, prices)
        };
        offers.map(cost).reduce(f64::min).unwrap_or(0.0) * shape.vms.len() as f64
    };
    let mut bound: f64 = problem.shapes.iter().map(paid).sum();
    let mut magnitude = bound;
    for (index, (kind, prices)) in problem.types.iter().zip(prices).enumerate() {
        let (load_price, full_load) = problem
            .utilisation_dimensions()
            .next()
            .map_or((0.0, 0.0), |c| (prices[c], kind.limit[c] as f64));
        let earned = rent(&kind.limit, prices);
        let margin = covering.costs[index].net(load_price) + load_price * full_load - earned;
        let hosts = covering.counts[index][usize::from(margin < 0.0)] as f64;
        bound += hosts * margin;
        magnitude += hosts * (earned + kind.curve.peak());
    }
    bound - ROUNDING * magnitude
}
