//! A quick lower bound on every way to complete a partial placement.

use smallvec::SmallVec;

use crate::engine::{Bin, Effort, Item};
use crate::problems::placement::{FleetObjective, HostType, Placement, PlacementState};

/// What is known in advance about placing VMs in a fixed order.
pub(super) struct Outlook {
    hosts: Vec<Bin>,
    /// The VMs from each position on.
    rests: Vec<Rest>,
    /// The least watts that one integer of load adds to any host. Negative if a curve falls.
    slope: f64,
    /// The least idle watts of a host that may be off.
    idle: f64,
    /// Of such hosts, the highest limit and the least idle watts per integer, in each column.
    offers: Vec<(i64, f64)>,
}

#[derive(Clone)]
struct Rest {
    total: Vec<i64>,
    smallest: Vec<i64>,
    least_activity: f64,
}

impl Outlook {
    /// For VMs that go in this `order` on these `hosts`, which include all that are always on.
    pub fn new(problem: &Placement, order: &[Item], hosts: Vec<Bin>) -> Self {
        let (types, width) = (problem.types(), problem.columns().len());
        let mut rest =
            Rest { total: vec![0; width], smallest: vec![i64::MAX; width], least_activity: 0.0 };
        let mut rests = vec![rest.clone()];
        for shape in order.iter().rev().map(|&vm| problem.shape(vm)) {
            for (column, &demand) in shape.demand.iter().enumerate() {
                rest.total[column] += demand;
                rest.smallest[column] = rest.smallest[column].min(demand);
            }
            rest.least_activity += least(types.iter().map(|kind| kind.activity_watts(shape)));
            rests.push(rest.clone());
        }
        rests.reverse();
        let optional = || types.iter().filter(|kind| !kind.always_on);
        let offer = |column: usize| {
            let rates = optional().map(|kind| kind.curve.idle() / kind.limit[column] as f64);
            (optional().map(|kind| kind.limit[column]).max().unwrap_or(0), least(rates))
        };
        let slope = |driver| least(types.iter().map(|kind| least_slope(kind, driver)));
        Self {
            hosts,
            rests,
            slope: problem.utilisation_dimensions().next().map_or(0.0, slope),
            idle: least(optional().map(|kind| kind.curve.idle())),
            offers: (0..width).map(offer).collect(),
        }
    }

    /// The steps that one bound takes.
    pub fn effort(&self) -> Effort {
        (5 + self.hosts.len() * (2 + self.offers.len()) / 8) as Effort
    }

    /// No completion of `state`, which holds the first `placed` VMs, has a lower objective.
    pub fn least_objective(&self, state: &PlacementState, placed: usize) -> f64 {
        let (problem, rest) = (state.problem(), &self.rests[placed]);
        if problem.get_objective() == FleetObjective::Balance {
            let hosts = self.hosts.iter();
            let shares = hosts.map(|&it| problem.host_type(it).compute_peak_share(state.used(it)));
            return shares.fold(0.0, f64::max) + state.sum_penalties();
        }
        let (mut watts, mut on) = (rest.least_activity + state.sum_penalties(), 0);
        let mut homeless = SmallVec::<[i64; 8]>::from_slice(&rest.total);
        for &host in &self.hosts {
            let (kind, used, vms) =
                (problem.host_type(host), state.used(host), state.residents(host));
            if vms.is_empty() && !kind.always_on {
                continue;
            }
            on += 1;
            watts += kind.watts(&used[problem.utilisation_dimensions()]);
            watts += vms.iter().map(|&vm| kind.activity_watts(problem.shape(vm))).sum::<f64>();
            let free = kind.limit.iter().zip(used).map(|(limit, used)| limit - used);
            if free.clone().zip(&rest.smallest).all(|(free, &smallest)| free >= smallest) {
                homeless
                    .iter_mut()
                    .zip(free)
                    .for_each(|(left, free)| *left = (*left - free).max(0));
            }
        }
        let loads = &rest.total[problem.utilisation_dimensions()];
        let load = loads.iter().map(|&load| load as f64).sum::<f64>() / loads.len().max(1) as f64;
        let idle_of = |hosts: u64| if hosts == 0 { 0.0 } else { hosts as f64 * self.idle };
        let mut opening = idle_of(problem.min_hosts().saturating_sub(on) as u64);
        for (&demand, &(limit, rate)) in homeless.iter().zip(&self.offers).filter(|(d, _)| **d > 0)
        {
            let hosts = (demand as u64).div_ceil(limit.max(1) as u64);
            opening = opening.max(idle_of(hosts)).max(demand as f64 * rate);
        }
        watts + load * self.slope + opening
    }
}

fn least(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(f64::INFINITY, f64::min)
}

fn least_slope(kind: &HostType, driver: usize) -> f64 {
    let per_unit = kind.utilisation_per_unit * kind.curve.segments() as f64;
    let slope = least(kind.curve.points().windows(2).map(|pair| (pair[1] - pair[0]) * per_unit));
    // Past full load a curve is level.
    let overfills = kind.limit[driver] as f64 * kind.utilisation_per_unit > 1.0 + 1e-12;
    if overfills { slope.min(0.0) } else { slope }
}
