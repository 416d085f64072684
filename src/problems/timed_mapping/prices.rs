//! What a second of each CPU share must cost, given the shares that there are to combine it with.
//!
//! A *pattern* is a set of shares that run on a VM at once. A linear program gives each pattern a
//! time so that every share gets its seconds, and its duals are the prices.

use super::TimedMapping;
use crate::energy::{FULL, Share, StepTable};
use crate::engine::{Effort, Meter, Problem};
use crate::math::{Simplex, gcd};

/// The narrowest class of shares, which keeps the program to 200 rows.
const FINEST: Share = 50;

/// The tasks, sorted into classes of equal or nearly equal CPU share, from small to large.
pub(crate) struct Classes {
    /// The class of each task.
    pub of: Vec<usize>,
    /// The largest share in each class.
    pub widths: Vec<Share>,
    /// The shares of a class count as so many grains, which is never more than they are.
    cells: Vec<usize>,
    grain: Share,
    counts: Vec<usize>,
    seconds: Vec<f64>,
}

/// Watts for each class, such that no pattern is worth more than its step plus a `rent`.
#[derive(Clone, Debug)]
pub(crate) struct Prices {
    pub watts: Vec<f64>,
    /// The part of a VM's idle power that the prices pass on to its tasks.
    pub rent: f64,
    /// The joules of all tasks at these prices.
    pub worth: f64,
}

impl Classes {
    pub fn new(problem: &TimedMapping) -> Self {
        let common = problem.jobs.iter().fold(0, |common, job| gcd(common, job.cpu as i64));
        let grain = (common as Share).max(FINEST);
        let mut cells: Vec<_> = problem.jobs.iter().map(|job| job.cpu / grain).collect();
        cells.sort_unstable();
        cells.dedup();
        let class_of = |cpu| cells.partition_point(|&cell| cell < cpu / grain);
        let of: Vec<_> = problem.jobs.iter().map(|job| class_of(job.cpu)).collect();
        let (mut widths, mut counts) = (vec![0; cells.len()], vec![0; cells.len()]);
        let mut seconds = vec![0.0; cells.len()];
        for (job, &class) in problem.jobs.iter().zip(&of) {
            widths[class] = job.cpu.max(widths[class]);
            counts[class] += 1;
            seconds[class] += job.duration;
        }
        Self { of, widths, cells, grain, counts, seconds }
    }

    /// The most that the shares of a class lose by counting in grains.
    pub fn remainder(&self, class: usize) -> Share {
        self.widths[class] - self.cells[class] * self.grain
    }

    /// The best prices found in time, for VMs that are on until `end` anyway.
    pub fn prices(&self, problem: &TimedMapping, end: f64, meter: &mut Meter) -> Prices {
        let (power, time) = (&problem.power, self.cells.len());
        // The program's tolerances are absolute, so it works in units near 1.
        let (watt, second) = (power.peak().max(1e-9), self.seconds.iter().sum::<f64>() / 100.0);
        // Shares of less than a grain go free.
        let alone = |cell: usize| match cell {
            0 => 0.0,
            _ => (power.idle() + power.extra(cell * self.grain)) / watt,
        };
        let rows = self.seconds.iter().zip(&self.cells).map(|(s, &cell)| (s / second, alone(cell)));
        let free = end * problem.bins() as f64;
        let mut program = Simplex::new(rows.chain([(free / second, 0.0)]));
        program.add((), power.idle() / watt, [(time, -1.0)]);
        let value = |prices: &Prices| prices.worth - prices.rent * free;
        let mut best = Prices { watts: vec![0.0; time], rent: 0.0, worth: 0.0 };
        while program.solve(meter) {
            let duals: Vec<_> = program.duals().iter().map(|dual| dual * watt).collect();
            let price = |(dual, &cell): (&f64, _)| if cell == 0 { 0.0 } else { dual.max(0.0) };
            let watts: Vec<_> = duals.iter().zip(&self.cells).map(price).collect();
            let rent = (-duals[time]).clamp(0.0, power.idle());
            let (mut excess, mut added) = (1.0_f64, false);
            for (worth, pattern) in self.richest(&watts, power, meter) {
                let load = pattern.iter().map(|&class| self.cells[class] * self.grain).sum();
                let cost = power.extra(load);
                excess = excess.max(worth / (cost + rent));
                if worth - cost - rent > 1e-7 * watt {
                    let copies = pattern.chunk_by(|a, b| a == b).map(|c| (c[0], c.len() as f32));
                    program.add((), cost / watt, copies.chain([(time, 1.0)]));
                    added = true;
                }
            }
            let watts: Vec<_> = watts.iter().map(|watts| watts / excess).collect();
            let worth = watts.iter().zip(&self.seconds).map(|(watts, s)| watts * s).sum();
            let prices = Prices { watts, rent, worth };
            if value(&prices) > value(&best) {
                best = prices;
            }
            if !added || !meter.running() {
                break;
            }
        }
        best
    }

    /// For each step, the pattern within it that is worth most, by dynamic programming.
    fn richest(
        &self,
        watts: &[f64],
        power: &StepTable,
        meter: &mut Meter,
    ) -> Vec<(f64, Vec<usize>)> {
        let room = FULL / self.grain;
        let copies = |class: usize| self.counts[class].min(room / self.cells[class]);
        let priced = (0..watts.len()).filter(|&class| watts[class] > 0.0);
        let items: Vec<_> = priced.flat_map(|c| std::iter::repeat_n(c, copies(c))).collect();
        let mut worth = vec![0.0; (items.len() + 1) * (room + 1)];
        meter.spend(worth.len() as Effort / 16);
        for (index, &class) in items.iter().enumerate() {
            let (before, after) = worth[index * (room + 1)..].split_at_mut(room + 1);
            after[..=room].copy_from_slice(before);
            for (with, without) in after[self.cells[class]..=room].iter_mut().zip(before) {
                *with = f64::max(*with, *without + watts[class]);
            }
        }
        let at = |items: usize, cells: usize| worth[items * (room + 1) + cells];
        let pattern = |&(up_to, _): &(Share, f64)| {
            let (mut cells, mut pattern) = (up_to / self.grain, Vec::new());
            let worth = at(items.len(), cells);
            for (index, &class) in items.iter().enumerate().rev() {
                if at(index + 1, cells) > at(index, cells) {
                    pattern.push(class);
                    cells -= self.cells[class];
                }
            }
            (worth, pattern)
        };
        power.steps().iter().map(pattern).collect()
    }
}
