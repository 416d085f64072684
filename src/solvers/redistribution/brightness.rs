//! What makes a cluster bright: high utilisation for little static and migration energy.

use super::hierarchy::shares;
use crate::energy::watt_hours;
use crate::engine::Bin;
use crate::problems::placement::{MigrationModel, PlacementState};

/// Sums over hosts that are on.
#[derive(Clone, Copy, Default)]
pub(super) struct Reading {
    hosts: f64,
    cpu_utilisation: f64,
    mean_utilisation: f64,
    /// The mean over resources of the share of all demand that is served.
    served: f64,
    /// In Wh.
    pub static_energy: f64,
    /// The share of the idle energy that goes to room that nothing uses.
    unused_energy: f64,
    migration_energy: f64,
}

impl Reading {
    /// The reading of one host, in a fleet with this `total` demand.
    pub fn of(state: &PlacementState, origins: &MigrationModel, host: Bin, total: &[i64]) -> Self {
        if !state.is_on(host) {
            return Self::default();
        }
        let (problem, used, vms) = (state.problem(), state.used(host), state.residents(host));
        let (kind, drivers) = (problem.host_type(host), &used[problem.utilisation_dimensions()]);
        let activity: f64 = vms.iter().map(|&vm| kind.activity_watts(problem.shape(vm))).sum();
        let arrivals = vms.iter().filter(|&&vm| origins.is_moved(vm, host));
        let mean_utilisation = mean(shares(problem, host, used));
        Self {
            hosts: 1.0,
            // Where no curve depends on the CPU, it is a resource like the others.
            cpu_utilisation: (drivers.iter().max())
                .map_or(mean_utilisation, |&load| load as f64 * kind.utilisation_per_unit),
            mean_utilisation,
            served: mean(
                used.iter().zip(total).map(|(&used, &all)| used as f64 / all.max(1) as f64),
            ),
            static_energy: watt_hours(kind.watts(drivers) + activity, origins.horizon),
            unused_energy: watt_hours(kind.curve.idle(), origins.horizon)
                * (1.0 - mean_utilisation),
            migration_energy: arrivals
                .map(|&vm| origins.energy(vm, origins.host_of[vm], host) + origins.terms.overhead)
                .sum(),
        }
    }

    pub fn sum(readings: impl Iterator<Item = Self>) -> Self {
        readings.fold(Self::default(), |sum, more| Self {
            hosts: sum.hosts + more.hosts,
            cpu_utilisation: sum.cpu_utilisation + more.cpu_utilisation,
            mean_utilisation: sum.mean_utilisation + more.mean_utilisation,
            served: sum.served + more.served,
            static_energy: sum.static_energy + more.static_energy,
            unused_energy: sum.unused_energy + more.unused_energy,
            migration_energy: sum.migration_energy + more.migration_energy,
        })
    }

    /// Whether some host is on, and their mean CPU utilisation is under `threshold`.
    pub fn is_under(&self, threshold: f64) -> bool {
        self.cpu_utilisation < threshold * self.hosts
    }

    /// The utilisation, times a power of the thrift as a multiple of the whole `fleet`'s.
    pub fn benefit(&self, fleet: &Self, focus: f64) -> f64 {
        let thrift = ratio(self.thrift(), fleet.thrift());
        ratio(self.mean_utilisation, self.hosts) * libm::pow(thrift, focus)
    }

    /// The demand served for a Wh. Unused room is left to the utilisation, lest it count twice.
    fn thrift(&self) -> f64 {
        ratio(self.served, self.static_energy - self.unused_energy + self.migration_energy)
    }
}

/// A quotient that is 0 where there is nothing to divide by.
pub(super) fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    ratio(sum, count)
}
