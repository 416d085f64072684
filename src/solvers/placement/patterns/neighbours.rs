//! Cheap pricing: a pattern in use gains nothing, so one that is a little better is a new column.

use smallvec::SmallVec;

use super::master::Master;
use super::pattern::Pattern;
use crate::engine::{Effort, Meter};
use crate::math::SharedSort;
use crate::problems::placement::add;

const MOST_EXCHANGES: usize = 3;

/// The patterns that adding and exchanging VMs makes of those in use.
pub(super) fn improved_patterns(
    master: &Master,
    prices: &[f64],
    meter: &mut Meter,
) -> Vec<Pattern> {
    let mut shapes: Vec<_> = (0..prices.len()).filter(|&s| master.left.vms[s] > 0).collect();
    shapes.sort_by_scalar(|&index| -prices[index]);
    let climb = |(start, _): (&Pattern, f64)| {
        let step = |pattern: &Pattern| best_exchange(master, prices, &shapes, pattern);
        let steps = std::iter::successors(step(start), step).take(MOST_EXCHANGES);
        meter.spend(((start.shapes.len() + 1) * shapes.len() / 3) as Effort);
        steps.last()
    };
    master.solution().filter_map(climb).collect()
}

/// The best pattern with at most one VM out and one in, of `shapes` by falling price, if it gains.
fn best_exchange(
    master: &Master,
    prices: &[f64],
    shapes: &[usize],
    pattern: &Pattern,
) -> Option<Pattern> {
    let problem = master.problem;
    let (host, drivers) =
        (problem.get_host_class_type(pattern.cohort), problem.utilisation_dimensions());
    let value = |shape: usize| prices[shape] - host.activity_watts(&problem.shapes()[shape]);
    let used: SmallVec<[i64; 16]> =
        (0..host.limit.len()).map(|c| pattern.used(problem, c)).collect();
    let watts = host.watts(&used[drivers.clone()]);
    let (mut most, mut best) = (master.tolerance(), None);
    for out in pattern.shapes().map(|(shape, _)| Some(shape)).chain([None]) {
        let mut rest = used.clone();
        out.inspect(|&out| add(&mut rest, &problem.shapes()[out].demand, -1));
        let base = watts - out.map_or(0.0, value);
        let lightened = base - host.watts(&rest[drivers.clone()]);
        for &new in shapes {
            if lightened + prices[new] <= most {
                break;
            }
            let shape = &problem.shapes()[new];
            let sums = rest.iter().zip(&shape.demand).map(|(rest, demand)| rest + demand);
            if sums.clone().zip(&host.limit).all(|(sum, &limit)| sum <= limit) && host.admits(shape)
            {
                let load: SmallVec<[i64; 4]> = sums.take(drivers.end).skip(drivers.start).collect();
                let gain = base + value(new) - host.watts(&load);
                if gain > most && pattern.vms().filter(|&s| s == new).count() < master.left.vms[new]
                {
                    (most, best) = (gain, Some((out, new)));
                }
            }
        }
    }
    let (mut out, new) = best?;
    let kept = pattern.vms().filter(|&shape| out.take_if(|out| *out == shape).is_none());
    Some(Pattern::new(pattern.cohort, kept.chain([new])))
}
