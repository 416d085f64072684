//! Fits and prices one VM on all hosts at once.
//!
//! A price is the cost that the VM adds, spares aside, plus a small term that breaks ties: toward
//! the fullest of the hosts that are on, and the largest of those that are off.

use crate::engine::{Bin, Item, Problem};
use crate::kernels::{Bends, Level, PriceTable, Request};
use crate::problems::placement::{Placement, Shape};

/// Below this every integer is an `f32`. Above it rounding can admit a VM, but never refuse one.
const EXACT: i64 = 1 << f32::MANTISSA_DIGITS;
/// The weight of the tie-breaker: a few millionths of the hungriest host.
const TIE: f64 = 32.0;
/// Curves are cached if they take at most so many numbers a host, or so many in all.
const CURVE_CELLS: (usize, usize) = (32, 8 << 20);

/// What the hosts of a search state hold.
#[derive(Clone, Copy)]
pub(super) struct HostUsage<'a> {
    pub problem: &'a Placement,
    /// The sums of the dimensions, host by host.
    pub used: &'a [i64],
    pub residents: &'a [Vec<Item>],
}

impl<'a> HostUsage<'a> {
    #[inline]
    fn get_used(self, host: Bin) -> &'a [i64] {
        let width = self.problem.dimensions.len();
        &self.used[host * width..][..width]
    }
}

/// A copy of the hosts in the form that SIMD reads. It catches up only when it is read.
#[derive(Clone, Debug)]
pub(crate) struct InsertionCostCache {
    table: PriceTable,
    stale: Vec<Bin>,
    is_stale: Vec<bool>,
    /// Whether the table holds the power curves. If not, they are read host by host.
    has_curves: bool,
    /// The most segments that one integer of load spans on any host.
    segments_per_unit: f32,
    /// The size of the largest host.
    largest: f64,
    /// Scratch space: the demand of a VM, then its activity.
    request: Vec<f32>,
}

impl InsertionCostCache {
    pub fn new(problem: &Placement) -> Self {
        let (hosts, slots, costs) =
            (problem.bins(), problem.utilisation_dimensions.len(), &problem.costs);
        let segments_per_unit =
            costs.curves.iter().map(|curve| curve.segments_per_unit).fold(0.0, f32::max);
        let spanned = problem.shapes.iter().map(|shape| knees(problem, shape, segments_per_unit));
        let bends = spanned.max().unwrap_or(0).min(knees_within_limits(problem));
        let cells = slots * (1 + bends);
        let is_small = cells <= CURVE_CELLS.0 || cells.saturating_mul(hosts) <= CURVE_CELLS.1;
        let has_curves = is_small && costs.shares.is_none();
        let rates = problem.types.first().map_or(0, |kind| kind.joules_per.len());
        let curves = if has_curves { slots } else { 0 };
        let mut table = PriceTable::new(hosts, problem.dimensions.len(), rates, curves, bends);
        for host in 0..hosts {
            let joules = problem.host_type(host).joules_per.iter();
            table.set_rates(host, joules.map(|joules| finite(joules * costs.per_watt)));
        }
        let sizes = problem.types.iter().map(|kind| costs.measure(kind.limit.iter().copied()));
        Self {
            table,
            stale: (0..hosts).collect(),
            is_stale: vec![true; hosts],
            has_curves,
            segments_per_unit,
            largest: sizes.fold(f64::MIN_POSITIVE, f64::max),
            request: Vec::new(),
        }
    }

    /// Notes that a host has changed.
    #[inline]
    pub fn mark_stale(&mut self, host: Bin) {
        if !std::mem::replace(&mut self.is_stale[host], true) {
            self.stale.push(host);
        }
    }

    /// Writes the table's price of `vm` on each host, for [`Self::refine_prices`] to correct.
    pub fn write_prices(&mut self, usage: HostUsage, vm: Item, prices: &mut [f32]) {
        let (problem, shape) = (usage.problem, usage.problem.shape(vm));
        self.prepare(usage, shape);
        let (demands, amounts) = self.request.split_at(shape.demand.len());
        let loads = if self.has_curves { &demands[problem.utilisation_dimensions()] } else { &[] };
        let knees = knees(problem, shape, self.segments_per_unit);
        self.table.price(Level::new(), Request { demands, amounts, loads, knees }, prices);
    }

    /// Corrects the finite `prices` where the table rounds a demand or lacks the power curves. They
    /// are then infinite wherever `vm` does not fit.
    pub fn refine_prices(&self, usage: HostUsage, vm: Item, prices: &mut [f32]) {
        let problem = usage.problem;
        let shape = problem.shape(vm);
        let is_exact = shape.demand.iter().all(|&demand| demand < EXACT);
        if is_exact && self.has_curves {
            return;
        }
        for (host, price) in prices.iter_mut().enumerate().filter(|(_, price)| price.is_finite()) {
            if !is_exact && !problem.has_room(vm, host, usage.get_used(host)) {
                *price = f32::INFINITY;
            } else if !self.has_curves {
                let (kind, used) = (problem.type_of[host], usage.get_used(host));
                let after = problem.host_score(kind, 1, |at| used[at] + shape.demand[at]);
                *price += (after - problem.host_score(kind, 1, |at| used[at])).cost as f32;
            }
        }
    }

    /// A host before which none has room for `vm`. Rules and rounding may yet refuse it.
    pub fn find_first_candidate(&mut self, usage: HostUsage, vm: Item) -> Option<Bin> {
        let shape = usage.problem.shape(vm);
        self.prepare(usage, shape);
        self.table.first_with_room(Level::new(), &self.request[..shape.demand.len()])
    }

    fn prepare(&mut self, usage: HostUsage, shape: &Shape) {
        while let Some(host) = self.stale.pop() {
            self.is_stale[host] = false;
            self.refresh(usage, host);
        }
        self.request.clear();
        self.request.extend(shape.demand.iter().map(|&demand| demand as f32));
        self.request.extend(shape.activity.iter().map(|&rate| rate as f32));
    }

    fn refresh(&mut self, usage: HostUsage, host: Bin) {
        let (problem, used) = (usage.problem, usage.get_used(host));
        let (kind, curve) = (problem.host_type(host), problem.costs.curves[problem.type_of[host]]);
        let free = kind.limit.iter().zip(used).map(|(limit, used)| limit - used);
        let rooms = free
            .clone()
            .zip(&kind.max_vm_demand)
            .map(|(free, &max_vm_demand)| free.min(max_vm_demand) as f32);
        self.table.set_rooms(host, rooms);
        let share = problem.costs.measure(free) / self.largest;
        let is_on = kind.always_on || !usage.residents[host].is_empty();
        let fee = if is_on { TIE * share } else { curve.idle as f64 + TIE * (2.0 - share) };
        self.table.set_fee(host, fee as f32);
        if !self.has_curves {
            return;
        }
        let points = &problem.costs.table[curve.first..][..=curve.segments as usize];
        let spacing = curve.segments_per_unit.recip().min(f32::MAX);
        for (slot, &load) in used[problem.utilisation_dimensions()].iter().enumerate() {
            let position = curve.position(load);
            let segment = position as usize;
            let slopes = points[segment..].iter().map(|[_, rise]| rise * curve.segments_per_unit);
            let knee = ((segment + 1) as f32 - position) * spacing;
            self.table.set_curve(host, slot, Bends { knee, spacing, slopes });
        }
    }
}

/// The most points of a curve that a VM can carry a host past.
fn knees(problem: &Placement, shape: &Shape, segments_per_unit: f32) -> usize {
    let load = shape.demand[problem.utilisation_dimensions()]
        .iter()
        .max()
        .map_or(0.0, |&load| load as f32);
    (load * segments_per_unit).ceil() as usize
}

/// The most points of a curve that a host passes before it is full.
fn knees_within_limits(problem: &Placement) -> usize {
    let Some(dimension) = problem.utilisation_dimensions().next() else { return 0 };
    let hosts = problem.types.iter().zip(&problem.costs.curves);
    let passed = hosts.map(|(kind, curve)| {
        // A limit that rounds to just past the last point does not pass it.
        let full = kind.limit[dimension] as f32 * curve.segments_per_unit * (1.0 - 1e-6);
        full.min(curve.segments) as usize
    });
    passed.max().unwrap_or(0)
}

/// An infinite rate would turn an amount of 0 into NaN.
fn finite(rate: f64) -> f32 {
    (rate as f32).min(f32::MAX)
}
