//! Migrations that are being planned, and the test of whether a VM may go to a host.

use super::Datacentre;
use crate::engine::{Bin, Item};

/// An order to move a VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Migration {
    /// The VM.
    pub vm: Item,
    /// The host that it goes to.
    pub to: Bin,
}

/// Where each VM is, or is to go.
///
/// A VM that migrates holds its resources on both hosts, so room that one VM leaves is free only
/// at a later tick.
#[derive(Clone, Debug)]
pub struct Draft<'a> {
    datacentre: &'a Datacentre,
    /// Where each VM runs.
    origin: Vec<Bin>,
    host_of: Vec<Bin>,
    in_flight: Vec<bool>,
    /// The sums of the binding columns, host by host.
    used: Vec<i64>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(datacentre: &'a Datacentre) -> Self {
        let start = &datacentre.start;
        let mut draft = Self {
            datacentre,
            origin: start.clone(),
            host_of: start.clone(),
            in_flight: vec![false; start.len()],
            used: vec![0; datacentre.hosts.len() * datacentre.binding.len()],
        };
        start.iter().enumerate().for_each(|(vm, &host)| draft.book(vm, host, 1));
        draft
    }

    /// The host of each VM. For one that migrates, it is the host that it goes to.
    pub fn host_of(&self) -> &[Bin] {
        &self.host_of
    }

    /// Whether a VM is movable, and not still on its way from an earlier tick.
    pub fn may_move(&self, vm: Item) -> bool {
        self.datacentre.vms[vm].movable && !self.in_flight[vm]
    }

    /// Whether a VM may go to a host, by every resource and rule. CPU load is not looked at.
    pub fn admits(&self, vm: Item, host: Bin) -> bool {
        let may_enter =
            || self.may_move(vm) && !self.datacentre.hosts[host].drain && self.has_room(vm, host);
        let stays = host == self.origin[vm] && !self.in_flight[vm];
        (stays || may_enter()) && self.keeps_rules(vm, host)
    }

    /// Sends a VM that [may move](Self::may_move) to a host, unchecked. Its own host undoes that.
    pub fn assign(&mut self, vm: Item, host: Bin) {
        for (host, times) in [(self.host_of[vm], -1), (host, 1)] {
            if host != self.origin[vm] {
                self.book(vm, host, times);
            }
        }
        self.host_of[vm] = host;
    }

    /// The migrations that were assigned.
    pub fn migrations(&self) -> Vec<Migration> {
        let moved = |&(vm, &to): &(Item, &Bin)| to != self.origin[vm] && !self.in_flight[vm];
        self.host_of
            .iter()
            .enumerate()
            .filter(moved)
            .map(|(vm, &to)| Migration { vm, to })
            .collect()
    }

    /// Where each VM runs until its migration ends.
    pub(super) fn origins(&self) -> &[Bin] {
        &self.origin
    }

    /// What `host` has free of each binding column. It is negative where a limit is broken.
    pub(super) fn iter_free_capacities(&self, host: Bin) -> impl Iterator<Item = i64> {
        let Datacentre { placement, binding, .. } = self.datacentre;
        let limits = &placement.host_type(host).limit;
        let columns = binding.iter().zip(&self.used[host * binding.len()..]);
        columns.map(|(&column, used)| limits[column] - used)
    }

    /// Starts all of these migrations, or none if one is not admitted.
    pub(super) fn launch(&mut self, migrations: &[Migration]) -> bool {
        if !migrations.iter().all(|migration| self.may_move(migration.vm)) {
            return false;
        }
        migrations.iter().for_each(|&Migration { vm, to }| self.assign(vm, to));
        let admitted = migrations.iter().all(|&Migration { vm, to }| self.admits(vm, to));
        for &Migration { vm, .. } in migrations {
            self.in_flight[vm] = admitted;
            if !admitted {
                self.assign(vm, self.origin[vm]);
            }
        }
        admitted
    }

    /// Ends the migration of a VM.
    pub(super) fn land(&mut self, vm: Item) {
        self.book(vm, self.origin[vm], -1);
        (self.origin[vm], self.in_flight[vm]) = (self.host_of[vm], false);
    }

    fn book(&mut self, vm: Item, host: Bin, times: i64) {
        let Datacentre { placement, binding, .. } = self.datacentre;
        for (used, &column) in self.used[host * binding.len()..].iter_mut().zip(binding) {
            *used += times * placement.shape(vm).demand[column];
        }
    }

    fn has_room(&self, vm: Item, host: Bin) -> bool {
        let Datacentre { placement, binding, .. } = self.datacentre;
        self.used[host * binding.len()..].iter().zip(binding).all(|(used, &column)| {
            let (demand, limits) = (placement.shape(vm).demand[column], placement.host_type(host));
            let extra = if self.host_of[vm] == host { 0 } else { demand };
            demand == 0
                || demand <= limits.max_vm_demand[column] && used + extra <= limits.limit[column]
        })
    }

    fn keeps_rules(&self, vm: Item, host: Bin) -> bool {
        let placement = &self.datacentre.placement;
        placement.constraints_of(vm).iter().all(|&index| {
            let rule = &placement.constraints()[index];
            let others = rule.vms.iter().copied().filter(|&other| other != vm);
            let near = |level: usize, other: Bin| {
                let domain_of = &placement.levels()[level].domain_of;
                domain_of[other] == domain_of[host]
            };
            let joins_group = |level| others.clone().all(|vm| near(level, self.host_of[vm]));
            let has_room = |level| {
                let shares =
                    |&vm: &Item| near(level, self.host_of[vm]) || near(level, self.origin[vm]);
                rule.admits_beside(vm, others.clone().filter(shares))
            };
            rule.allows(host)
                && rule.get_colocation_level().is_none_or(joins_group)
                && rule.get_balance_level().is_none_or(|level| near(level, self.host_of[vm]))
                && rule.get_arrival_level().is_none_or(has_room)
        })
    }
}
