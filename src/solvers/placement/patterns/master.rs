//! The linear program over the patterns known so far: how many hosts take each.

use rand::{RngExt, SeedableRng};

use super::pattern::{Pattern, Remainder};
use crate::engine::{Meter, Random};
use crate::math::Simplex;
use crate::problems::placement::Placement;

/// Gains below this share of the dearest host's watts are ignored.
const TOLERANCE: f64 = 1e-6;
/// What a VM that is left out costs, in dearest hosts.
const PENALTY: f64 = 2.0;
/// The program is thinned when it has twice so many columns a row.
const COLUMNS_PER_ROW: usize = 6;

/// Dual prices in watts: what a VM of each shape pays, the rent of a host of each cohort, and
/// the reward for a resident that stays.
#[derive(Clone, Debug)]
pub(super) struct Prices {
    pub shapes: Vec<f64>,
    pub rents: Vec<f64>,
    pub stay: f64,
}

impl Prices {
    /// What is paid for all that is `left`, before rents.
    pub fn paid(&self, left: &Remainder) -> f64 {
        total(&self.shapes, &left.vms) + self.stay * left.stays as f64
    }

    /// What a pattern earns beyond its watts and its rent.
    pub fn profit(&self, problem: &Placement, pattern: &Pattern) -> f64 {
        pattern.worth(&self.shapes) + self.stay * pattern.stays(problem) as f64
            - pattern.watts(problem)
            - self.rents[pattern.cohort]
    }
}

#[derive(Clone, Debug)]
pub(super) struct Master<'a> {
    pub problem: &'a Placement,
    pub left: Remainder,
    /// A column without a pattern lets a shape be covered more than it needs.
    program: Simplex<Option<Pattern>>,
    shape_rows: Vec<Option<usize>>,
    /// An empty cohort with a host for every VM needs no row.
    cohort_rows: Vec<Option<usize>>,
    stay_row: Option<usize>,
    /// The watts that a cost of 1 stands for.
    unit: f64,
}

impl<'a> Master<'a> {
    pub fn new(problem: &'a Placement, left: Remainder) -> Self {
        let vms: usize = left.vms.iter().sum();
        let mut rows = Vec::new();
        let mut row = |needed: bool, count: usize, cost: f64| {
            needed.then(|| {
                rows.push((perturbed(rows.len(), count), cost));
                rows.len() - 1
            })
        };
        let shape_rows: Vec<_> = left.vms.iter().map(|&n| row(n > 0, n, PENALTY)).collect();
        let hosts = left.hosts.iter().zip(problem.host_classes());
        let cohort_rows =
            hosts.map(|(&n, cohort)| row(n > 0 && (n < vms || cohort.vms() > 0), n, 0.0)).collect();
        let stay_row = row(left.stays > 0, left.stays, PENALTY);
        let mut program = Simplex::new(rows);
        stay_row.inspect(|&row| program.add(None, 0.0, [(row, -1.0)]));
        // Where a curve falls, taking a surplus VM off a host may cost watts.
        if problem.types().iter().all(|host| host.curve.points().is_sorted()) {
            shape_rows.iter().flatten().for_each(|&row| program.add(None, 0.0, [(row, -1.0)]));
        }
        let peaks = problem.types().iter().map(|host| {
            let activity = problem.shapes().iter().map(|shape| host.activity_watts(shape));
            host.curve.peak()
                + activity.take_while(|_| !host.joules_per.is_empty()).fold(0.0, f64::max)
        });
        let fees =
            problem.host_classes().iter().flat_map(|cohort| &cohort.residents).map(|r| r.fee);
        let unit = peaks.chain(fees).fold(1e-100, f64::max);
        Self { problem, left, program, shape_rows, cohort_rows, stay_row, unit }
    }

    /// A program for `left`, with those of this one's patterns that it has room for.
    pub fn narrowed(&self, left: Remainder) -> Self {
        let mut master = Self::new(self.problem, left);
        self.patterns().for_each(|pattern| master.add(pattern));
        master
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.program.columns().filter_map(|(pattern, _)| pattern.as_ref())
    }

    pub fn rows(&self) -> usize {
        self.program.duals().len()
    }

    /// The least gain, in watts, that is worth a new column.
    pub fn tolerance(&self) -> f64 {
        TOLERANCE * self.unit
    }

    /// Adds a feasible pattern, if there are VMs and a host left for it.
    pub fn add(&mut self, pattern: &Pattern) {
        if self.left.room_for(pattern) > 0 {
            let cost = pattern.watts(self.problem) / self.unit - 0.2 * TOLERANCE * noise(pattern);
            let shapes =
                pattern.shapes().filter_map(|(s, n)| Some((self.shape_rows[s]?, n as f32)));
            let host = self.cohort_rows[pattern.cohort].map(|row| (row, 1.0));
            let cost = if host.is_some() { cost } else { cost.max(0.0) };
            let stays = self.stay_row.map(|row| (row, pattern.stays(self.problem) as f32));
            self.program.add(Some(pattern.clone()), cost, shapes.chain(host).chain(stays));
        }
    }

    /// Drops the least promising patterns if there are many.
    pub fn thin(&mut self) {
        let keep = COLUMNS_PER_ROW * self.rows() + 200;
        let mut reduced: Vec<_> = self.program.columns().map(|(_, reduced)| reduced).collect();
        if reduced.len() > 2 * keep {
            let most = reduced.select_nth_unstable_by(keep, f64::total_cmp).1.max(TOLERANCE);
            self.program.retain(|pattern, reduced| pattern.is_none() || reduced <= most);
        }
    }

    /// Gives `times` hosts a pattern for good. Call [`Self::settle`] before solving again.
    pub fn fix(&mut self, pattern: &Pattern, times: usize) {
        self.left.take(self.problem, pattern, times);
        let shapes = pattern.shapes().map(|(s, _)| (self.shape_rows[s], self.left.vms[s]));
        let host = (self.cohort_rows[pattern.cohort], self.left.hosts[pattern.cohort]);
        let changed = shapes.chain([host, (self.stay_row, self.left.stays)]);
        for (row, count) in changed.filter_map(|(row, count)| Some((row?, count))) {
            self.program.set_rhs(row, perturbed(row, count));
        }
    }

    /// Drops the patterns that no longer fit, and the rows too once many are empty.
    pub fn settle(&mut self) {
        let (shapes, cohorts) = (self.left.shapes(), self.left.hosts.iter().filter(|&&n| n > 0));
        if 2 * shapes < self.shape_rows.iter().flatten().count()
            || !self.problem.migration().is_neutral()
                && 2 * (shapes + cohorts.count()) < self.rows()
        {
            *self = self.narrowed(self.left.clone());
        } else {
            self.program.retain(|p, _| p.as_ref().is_none_or(|p| self.left.room_for(p) > 0));
        }
    }

    pub fn solve(&mut self, meter: &mut Meter) -> bool {
        self.program.solve(meter)
    }

    pub fn prices(&self) -> Prices {
        let dual =
            |row: &Option<usize>| row.map_or(0.0, |row| self.program.duals()[row] * self.unit);
        Prices {
            shapes: self.shape_rows.iter().map(dual).collect(),
            rents: self.cohort_rows.iter().map(|row| (-dual(row)).max(0.0)).collect(),
            stay: dual(&self.stay_row).max(0.0),
        }
    }

    /// The watts of the whole fleet in the solved program.
    pub fn value(&self) -> f64 {
        let prices = self.prices();
        self.left.watts + prices.paid(&self.left) - total(&prices.rents, &self.left.hosts)
    }

    /// The patterns in use, with their fractional numbers of hosts.
    pub fn solution(&self) -> impl Iterator<Item = (&Pattern, f64)> {
        let used = self.program.solution().filter(|&(_, hosts)| hosts > 1e-3);
        used.filter_map(|(pattern, hosts)| Some((pattern.as_ref()?, hosts)))
    }
}

pub(super) fn total(prices: &[f64], counts: &[usize]) -> f64 {
    prices.iter().zip(counts).map(|(price, &count)| price * count as f64).sum()
}

/// A count, made a little larger so that no two bases tie.
fn perturbed(row: usize, count: usize) -> f64 {
    if count == 0 { 0.0 } else { count as f64 + 1e-6 * (1.0 + scatter(row as u64 + 1)) }
}

fn noise(pattern: &Pattern) -> f64 {
    let key =
        |key: u64, (shape, copies)| key.wrapping_mul(1_000_003) ^ (shape * 64 + copies) as u64;
    scatter(pattern.shapes().fold(pattern.cohort as u64, key))
}

/// A number from 0 to 1 that looks unrelated to `key`.
fn scatter(key: u64) -> f64 {
    Random::seed_from_u64(key).random()
}
