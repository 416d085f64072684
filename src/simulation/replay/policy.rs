//! What a policy sees, and what it answers.

use super::{Datacentre, Draft, FailoverModel, Migration};
use crate::engine::Item;
use crate::problems::Invalid;

/// Decides at each tick which VMs migrate.
pub trait Policy: Send {
    /// The migrations to start now. Those that break a resource, a rule or failover are refused.
    fn decide(&mut self, view: &View) -> Vec<Migration>;

    /// Why it could not decide, which ends the replay.
    fn fault(&self) -> Option<&Invalid> {
        None
    }
}

/// All that is known at a tick.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// The hosts and VMs.
    pub datacentre: &'a Datacentre,
    /// For each VM, the shares of its CPU that it used at each tick. The last is the present.
    pub histories: &'a [&'a [f64]],
    /// The time from one tick to the next.
    pub tick_seconds: f64,
    /// Where the VMs are. Plan on a clone of it.
    pub layout: &'a Draft<'a>,
    /// The failover requirement under the present demands, if the fleet has one.
    pub failover: Option<&'a FailoverModel>,
}

impl View<'_> {
    /// The CPU that a VM demands now.
    pub fn demand(&self, vm: Item) -> f64 {
        self.histories[vm].last().map_or(0.0, |share| share * self.datacentre.vms[vm].cpu)
    }
}

/// Leaves every VM where it starts.
pub(super) struct Still;

impl Policy for Still {
    fn decide(&mut self, _: &View) -> Vec<Migration> {
        Vec::new()
    }
}
