//! What a replay measures.

use serde::Serialize;

use crate::engine::{Bin, Item};

/// The result of one policy. Shares are fractions.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Figures {
    /// The energy of the hosts.
    pub kwh: f64,
    /// The migrations that were started.
    pub migrations: usize,
    /// The migrations that were asked for and would have broken a resource, a rule or failover.
    pub refused: usize,
    /// The share of active host time in which VMs demand more CPU than the host has.
    pub overload: f64,
    /// The share of active host time with overload, or with a VM arriving that is not yet served.
    pub slatah: f64,
    /// The share of all CPU demand that was lost to migrations.
    pub pdm: f64,
    /// `slatah` times `pdm`.
    pub slav: f64,
    /// The mean number of hosts that are on.
    pub active_hosts: f64,
    /// What failover took, if the fleet has it.
    #[serde(flatten)]
    pub failover: Option<FailoverFigures>,
    /// The time that was replayed.
    pub hours: f64,
    /// Whether the replay was ended before the traces did.
    pub interrupted: bool,
    /// The course of the replay.
    #[serde(skip)]
    pub ticks: Vec<Tick>,
}

/// The cost and the result of `survive_host_loss` and `survive_domain_loss`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct FailoverFigures {
    /// The mean number of empty hosts that are kept on for failover.
    pub spare_hosts: f64,
    /// The share of ticks at which no restart was found for some VM, even with spares.
    pub unprotected: f64,
}

/// A migration that was started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MigrationRecord {
    /// The index of the sample at which it started.
    pub tick: usize,
    /// The VM.
    pub vm: Item,
    /// The source host.
    pub from: Bin,
    /// The target host.
    pub to: Bin,
}

/// The means from one tick to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tick {
    /// The power of all hosts.
    pub watts: f64,
    /// The hosts that are on.
    pub active: f64,
    /// The hosts whose VMs demand more CPU than there is.
    pub overloaded: f64,
    /// The hosts that are overloaded or receive a VM.
    pub short: f64,
    /// The CPU that the VMs demand.
    pub demanded: f64,
    /// The CPU that they lose to migrations.
    pub lost: f64,
    /// The migrations that start.
    pub migrations: usize,
    /// The migrations that are refused.
    pub refused: usize,
    /// The empty hosts that are kept on for failover.
    pub spare_count: usize,
    /// Whether some VM could not restart after a failure that the fleet must survive.
    pub is_unprotected: bool,
}

impl Figures {
    pub(super) fn of(
        ticks: Vec<Tick>,
        tick_seconds: f64,
        interrupted: bool,
        has_failover: bool,
    ) -> Self {
        let total = |part: fn(&Tick) -> f64| ticks.iter().map(part).fold(0.0, |sum, x| sum + x);
        let share = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        let active = total(|tick| tick.active);
        let slatah = share(total(|tick| tick.short), active);
        let pdm = share(total(|tick| tick.lost), total(|tick| tick.demanded));
        Self {
            kwh: crate::energy::watt_hours(total(|tick| tick.watts), tick_seconds) / 1000.0,
            migrations: ticks.iter().map(|tick| tick.migrations).sum(),
            refused: ticks.iter().map(|tick| tick.refused).sum(),
            overload: share(total(|tick| tick.overloaded), active),
            slatah,
            pdm,
            slav: slatah * pdm,
            active_hosts: share(active, ticks.len() as f64),
            failover: has_failover.then(|| FailoverFigures {
                spare_hosts: share(total(|tick| tick.spare_count as f64), ticks.len() as f64),
                unprotected: share(total(|tick| tick.is_unprotected.into()), ticks.len() as f64),
            }),
            hours: ticks.len() as f64 * tick_seconds / 3600.0,
            interrupted,
            ticks,
        }
    }
}
