//! The passing of time, which is the same for every policy.

use super::snapshot::{expand_vms, set_loads};
use super::{Datacentre, Draft, FailoverModel, Figures, Migration, MigrationRecord};
use super::{Policy, Server, Tick, Traces, View};
use crate::engine::{Bin, Cancel, Item};
use crate::math::SharedSort;
use crate::problems::Invalid;

/// The share of its CPU that a VM loses while it migrates. The copy uses as much on the new host.
pub const MIGRATION_TOLL: f64 = 0.1;

/// Runs a policy through the traces, of which there is one for each VM, in the same order.
///
/// The policy first decides at the second sample, and the last sample holds for one more tick.
/// If cancelled, the figures are those of the ticks so far.
pub fn replay(
    datacentre: &Datacentre,
    traces: &Traces,
    policy: &mut dyn Policy,
    cancel: &Cancel,
) -> Result<Figures, Invalid> {
    replay_with_observer(datacentre, traces, policy, cancel, &mut |_| {})
}

/// As [`replay`], and calls `on_migration` for each migration that starts.
pub fn replay_with_observer(
    datacentre: &Datacentre,
    traces: &Traces,
    policy: &mut dyn Policy,
    cancel: &Cancel,
    on_migration: &mut dyn FnMut(MigrationRecord),
) -> Result<Figures, Invalid> {
    let (vms, tick_seconds) = (datacentre.vms.len(), traces.tick_seconds());
    if traces.names().len() != vms {
        let cause = format!("there are {} traces for {vms} VMs", traces.names().len());
        return Err(Invalid::new(cause, "give one for each"));
    }
    let mut run =
        Run { datacentre, layout: Draft::new(datacentre), flights: Vec::new(), spares: Vec::new() };
    let mut snapshot = datacentre.has_failover().then(|| expand_vms(datacentre));
    let mut ticks = Vec::new();
    for now in (0..traces.samples()).take_while(|_| !cancel.is_cancelled()) {
        let failover = snapshot.as_mut().map(|fleet| {
            set_loads(fleet, |vm| traces.of(vm)[now] * datacentre.vms[vm].cpu);
            FailoverModel::new(fleet)
        });
        let failover = failover.transpose()?;
        let failover = failover.as_ref();
        let mut requests = Vec::new();
        if now > 0 {
            let histories: Vec<_> = (0..vms).map(|vm| &traces.of(vm)[..=now]).collect();
            let layout = &run.layout;
            let view = View { datacentre, histories: &histories, tick_seconds, layout, failover };
            requests = policy.decide(&view);
            policy.fault().cloned().map_or(Ok(()), Err)?;
        }
        let mut tick = Tick::default();
        for Migration { vm, to } in run.launch(requests, failover, &mut tick) {
            let from = run.layout.origins()[vm];
            run.flights.push((vm, datacentre.migration_seconds(vm, from, to) / tick_seconds));
            on_migration(MigrationRecord { tick: now, vm, from, to });
        }
        let next = (now + 1).min(traces.samples() - 1);
        let demand = |vm: Item| {
            let (shares, cpu) = (traces.of(vm), datacentre.vms[vm].cpu);
            Ramp { first: shares[now] * cpu, last: shares[next] * cpu }
        };
        run.advance(demand, &mut tick);
        ticks.push(tick);
    }
    let interrupted = ticks.len() < traces.samples();
    Ok(Figures::of(ticks, tick_seconds, interrupted, datacentre.has_failover()))
}

struct Run<'a> {
    datacentre: &'a Datacentre,
    layout: Draft<'a>,
    /// The VMs that migrate, each with the ticks that it still takes.
    flights: Vec<(Item, f64)>,
    /// The hosts that stay on for failover during this tick, and are empty once the migrations end.
    spares: Vec<Bin>,
}

impl Run<'_> {
    /// Starts the migrations that are admitted, returns them, and selects the spares for failover.
    /// VMs that rules keep together go all or none.
    fn launch(
        &mut self,
        mut asked: Vec<Migration>,
        failover: Option<&FailoverModel>,
        tick: &mut Tick,
    ) -> Vec<Migration> {
        let Datacentre { vms, hosts, party_of, .. } = self.datacentre;
        let count = asked.len();
        asked.retain(|&Migration { vm, to }| vm < vms.len() && to < hosts.len());
        tick.refused = count - asked.len();
        asked.retain(|&Migration { vm, to }| to != self.layout.host_of()[vm]);
        asked.sort_by_composite(|migration| (party_of[migration.vm], migration.vm));
        asked.dedup_by_key(|migration| migration.vm);
        let mut groups: Vec<_> = asked.chunk_by(|a, b| party_of[a.vm] == party_of[b.vm]).collect();
        if let Some(model) = failover {
            let reserve;
            (groups, reserve) = model.launch_safe_groups(&mut self.layout, &groups);
            tick.spare_count = reserve.spares.len();
            tick.is_unprotected = reserve.shortfall > 0.0;
            self.spares = reserve.spares;
        } else {
            groups.retain(|group| self.layout.launch(group));
        }
        let launched = groups.concat();
        tick.migrations = launched.len();
        tick.refused += asked.len() - launched.len();
        launched
    }

    /// Lets one tick pass.
    fn advance(&mut self, demand: impl Fn(Item) -> Ramp, tick: &mut Tick) {
        let servers = &self.datacentre.hosts;
        let mut hosts = vec![Gauge::default(); servers.len()];
        for (vm, &host) in self.layout.origins().iter().enumerate() {
            hosts[host].take(demand(vm), 1.0, 1);
            tick.demanded += demand(vm).area(1.0);
        }
        for &(vm, ticks) in &self.flights {
            let target = &mut hosts[self.layout.host_of()[vm]];
            target.take(demand(vm), MIGRATION_TOLL, 1);
            target.arriving += 1;
            tick.lost += MIGRATION_TOLL * demand(vm).area(ticks.min(1.0));
        }
        for &host in &self.spares {
            hosts[host].vms += 1;
        }
        // Empty hosts make up `min_hosts`, as the spares of a placement do.
        let is_off = |gauge: &Gauge, host: usize| gauge.vms == 0 && !servers[host].always_on;
        let on = (0..hosts.len()).filter(|&host| !is_off(&hosts[host], host)).count();
        let fewest = self.datacentre.fleet.min_hosts;
        let is_free = |host: usize| is_off(&hosts[host], host) && !servers[host].drain;
        let spares = self.datacentre.placement.spares(fewest.saturating_sub(on), is_free);
        spares.collect::<Vec<_>>().into_iter().for_each(|host| hosts[host].vms = 1);
        let mut surplus = on.saturating_sub(fewest);

        self.flights.sort_by_scalar(|entry| entry.1);
        let landing = self.flights.partition_point(|&(_, ticks)| ticks <= 1.0);
        for (vm, time) in self.flights.drain(..landing) {
            let (from, to) = (self.layout.origins()[vm], self.layout.host_of()[vm]);
            [from, to].into_iter().for_each(|host| hosts[host].read(&servers[host], time, tick));
            hosts[from].take(demand(vm), -1.0, -1);
            if is_off(&hosts[from], from) {
                hosts[from].vms = isize::from(surplus == 0);
                surplus = surplus.saturating_sub(1);
            }
            hosts[to].take(demand(vm), 1.0 - MIGRATION_TOLL, 0);
            hosts[to].arriving -= 1;
            self.layout.land(vm);
        }
        self.flights.iter_mut().for_each(|(_, ticks)| *ticks -= 1.0);
        hosts.iter_mut().zip(servers).for_each(|(host, server)| host.read(server, 1.0, tick));
    }
}

/// CPU demand that changes linearly while the time within a tick goes from 0 to 1.
#[derive(Clone, Copy, Default)]
struct Ramp {
    first: f64,
    last: f64,
}

impl Ramp {
    fn at(self, time: f64) -> f64 {
        self.first + (self.last - self.first) * time
    }

    fn area(self, until: f64) -> f64 {
        self.at(until / 2.0) * until
    }
}

/// One host during a tick.
#[derive(Clone, Copy, Default)]
struct Gauge {
    demand: Ramp,
    /// The VMs that it holds, with those that leave or arrive. A spare counts one.
    vms: isize,
    arriving: usize,
    /// The time up to which it has been counted.
    counted: f64,
}

impl Gauge {
    fn take(&mut self, demand: Ramp, share: f64, vms: isize) {
        self.demand.first += share * demand.first;
        self.demand.last += share * demand.last;
        self.vms += vms;
    }

    /// Adds the time since the last reading to the tick.
    fn read(&mut self, server: &Server, time: f64, tick: &mut Tick) {
        let since = std::mem::replace(&mut self.counted, time);
        if self.vms == 0 && !server.always_on {
            return;
        }
        let (span, before, after) = (time - since, self.demand.at(since), self.demand.at(time));
        let overloaded = server.overload([before, after]);
        tick.watts += span * (server.watts(before) + server.watts(after)) / 2.0;
        tick.active += span;
        tick.overloaded += span * overloaded;
        tick.short += span * if self.arriving > 0 { 1.0 } else { overloaded };
    }
}
