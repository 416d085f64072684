//! The least energy of any schedule. `docs/bounds.md` has the proof.

use super::{Classes, Job, Site, TimedMapping};
use crate::energy::{FULL, watt_hours};
use crate::engine::{Bound, Meter, Problem};
use crate::math::ROUNDING;
use crate::math::SharedSort;
use crate::problems::decimal;

/// Prices in proportion to the share are tried at every such part of the idle power as rent.
const RENTS: u32 = 16;

/// The work that a site has, and the least that it costs to send some of it away.
struct Outflow {
    vms: f64,
    work: f64,
    /// Running totals of work and joules, the cheapest work first, from none.
    totals: Vec<(f64, f64)>,
}

/// The seconds of a whole VM that a task takes.
fn work(job: &Job) -> f64 {
    job.duration * job.cpu as f64 / FULL as f64
}

impl Outflow {
    /// The joules of sending away what the site's VMs cannot do by the `end`.
    fn joules(&self, end: f64) -> f64 {
        let excess = self.work - self.vms * end;
        let next = self.totals.partition_point(|total| total.0 < excess);
        match (next.checked_sub(1).map(|at| self.totals[at]), self.totals.get(next)) {
            (Some(low), Some(high)) => {
                low.1 + (high.1 - low.1) * (excess - low.0) / (high.0 - low.0)
            }
            _ => 0.0,
        }
    }
}

impl TimedMapping {
    pub(super) fn first_bound(&self, meter: &mut Meter) -> Bound {
        if self.jobs.is_empty() {
            return Bound::AtLeast(0.0);
        }
        let (earliest, latest) = (self.earliest_end(), self.latest_end());
        if earliest > latest + 4.0 * Self::TOLERANCE * self.items() as f64 {
            let (earliest, latest) = (decimal(earliest), decimal(latest));
            return Bound::Infeasible(vec![format!(
                "the VMs need until {earliest} s or later, and `max_wait` has every task end by {latest} s"
            )]);
        }
        let (lines, outflows) = (self.lines(earliest, meter), self.outflows());
        let running = |end: f64| {
            let joules = |&(worth, rent): &(f64, f64)| {
                worth + (self.power.idle() - rent) * self.bins() as f64 * end
            };
            lines.iter().map(joules).fold(0.0, f64::max)
        };
        let sending = |end| outflows.iter().map(|outflow| outflow.joules(end)).sum::<f64>();
        // Past this end nothing has to be sent, and running only gets dearer.
        let at_home = outflows.iter().map(|site| site.work / site.vms).fold(0.0, f64::max);
        let (mut low, mut high) = (earliest, at_home.min(latest).max(earliest));
        for _ in 0..100 {
            let (left, right) = (low + (high - low) / 3.0, high - (high - low) / 3.0);
            match running(left) + sending(left) <= running(right) + sending(right) {
                true => high = right,
                false => low = left,
            }
        }
        Bound::AtLeast(watt_hours(running(low) + sending(high), 1.0) * (1.0 - ROUNDING))
    }

    /// No schedule ends before this.
    pub(crate) fn earliest_end(&self) -> f64 {
        let (mut end, mut all, mut own) = (0.0_f64, 0.0, vec![0.0; self.sites.len()]);
        for job in self.by_arrival.iter().rev().map(|&task| &self.jobs[task]) {
            let site = &self.sites[job.home];
            let reachable: usize = site.reach.iter().map(|&to| self.sites[to].vms.len()).sum();
            all += work(job);
            own[job.home] += work(job);
            let shared = f64::max(all / self.bins() as f64, own[job.home] / reachable as f64);
            end = end.max(job.arrival + shared.max(job.duration));
        }
        end
    }

    /// No schedule that keeps the limit on waiting ends after this.
    fn latest_end(&self) -> f64 {
        let end = self.jobs.iter().map(|job| job.arrival + job.duration).fold(0.0, f64::max);
        end + self.max_wait.unwrap_or(f64::INFINITY) + Self::TOLERANCE
    }

    /// Pairs of a worth and a rent. Each proves that VMs draw at least the worth, plus their idle
    /// power less the rent until the end.
    fn lines(&self, earliest: f64, meter: &mut Meter) -> Vec<(f64, f64)> {
        let all: f64 = self.jobs.iter().map(work).sum();
        let rents = (0..=RENTS).map(|part| self.power.idle() * f64::from(part) / f64::from(RENTS));
        let by_size = |rent| (all * FULL as f64 * self.power.least_rate(rent), rent);
        let (mut lines, classes) = (rents.map(by_size).collect::<Vec<_>>(), Classes::new(self));
        let prices = classes.prices(self, earliest, meter);
        lines.push((prices.worth, prices.rent));
        if prices.rent > 0.0 {
            // With time for each task to run alone, the rent is 0.
            let unhurried = self.mean_duration() * self.items() as f64 / self.bins() as f64;
            let prices = classes.prices(self, unhurried, meter);
            lines.push((prices.worth, prices.rent));
        }
        lines
    }

    fn outflows(&self) -> Vec<Outflow> {
        let mut parcels = vec![Vec::new(); self.sites.len()];
        for job in &self.jobs {
            let nearest = self.sites[job.home].reach.get(1);
            let joules = nearest.and_then(|&site| self.transfer(job, site));
            parcels[job.home].push((work(job), joules.unwrap_or(0.0)));
        }
        let outflow = |(mut parcels, site): (Vec<(f64, f64)>, &Site)| {
            parcels.sort_by_scalar(|entry| entry.1 / entry.0);
            let (mut totals, mut total) = (vec![(0.0, 0.0)], (0.0, 0.0));
            for (work, joules) in parcels {
                total = (total.0 + work, total.1 + joules);
                totals.push(total);
            }
            Outflow { vms: site.vms.len() as f64, work: total.0, totals }
        };
        parcels.into_iter().zip(&self.sites).map(outflow).collect()
    }
}
