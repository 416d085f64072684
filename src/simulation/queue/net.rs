//! A station as a stochastic Petri net, which both methods solve.

use super::host::Host;
use super::{Failure, Migration, Station};
use crate::simulation::events::Estimate;
use crate::simulation::petri::{Marking, Net, Place, Transition};

/// Waiting requests take free slots first, so no VM migrates while the queue is backed up.
const DISPATCH: u32 = 2;
const MIGRATE: u32 = 1;

/// The net, and the indices of its measures.
pub(super) struct StationNet {
    pub net: Net,
    overall: Overall,
    by_server: Vec<[(&'static str, usize); 2]>,
}

#[derive(Clone, Copy)]
struct Overall {
    queue_length: usize,
    throughput: usize,
    utilisation: usize,
    power: usize,
    leisure_probability: usize,
    rejections: usize,
    broken: usize,
    migrations: usize,
}

/// The places that all servers share.
#[derive(Clone, Copy)]
struct Shared {
    waiting: Place,
    /// The requests that could still be taken in: free slots, and free places in the queue.
    room: Place,
    /// Requests that await resubmission. One place for all servers keeps the states few.
    failed: Place,
    /// How many more of them the fleet could hold, out of `most_failed`.
    room_to_fail: Place,
    most_failed: u32,
}

impl StationNet {
    /// The net of a station that has passed its check.
    pub fn new(station: &Station) -> Self {
        let mut net = Net::default();
        let shared = Shared {
            waiting: net.place("waiting", 0),
            room: net.place("room", (station.queue_capacity + station.slots()) as u32),
            failed: net.place("failed", 0),
            room_to_fail: net.place("room to fail", station.slots() as u32),
            most_failed: station.slots() as u32,
        };
        let host = |server: &super::Server| Host {
            busy: net.place("busy", 0),
            broken: net.place("broken", 0),
            slots: server.slots as u32,
            threshold: station.threshold,
            normal: server.normal,
            leisure: server.leisure.unwrap_or(server.normal),
        };
        let hosts: Vec<_> = station.fleet().map(host).collect();

        let overall = add_measures(&mut net, station, shared, &hosts);
        add_service(&mut net, station, shared, &hosts);
        if let Some(failure) = station.failure {
            add_failures(&mut net, failure, shared, &hosts, overall);
        }
        if station.migration == Migration::Eavmm {
            add_eavmm(&mut net, station, &hosts, overall);
        }
        // Equal servers have equal means, so they are measured together.
        let mut by_server = Vec::new();
        for server in &station.servers {
            let equals = &hosts[by_server.len()..][..server.count.unwrap_or(1)];
            let measures = [
                ("utilisation", mean(&mut net, equals, Host::share)),
                ("leisure_probability", mean(&mut net, equals, Host::leisure)),
            ];
            by_server.extend(equals.iter().map(|_| measures));
        }
        Self { net, overall, by_server }
    }

    /// The measures of the whole station, out of all those of a solution.
    pub fn overall(&self, all: &[Estimate]) -> [(&'static str, Estimate); 8] {
        let at = self.overall;
        let keyed = [
            ("queue_length", at.queue_length),
            ("throughput", at.throughput),
            ("utilisation", at.utilisation),
            ("power", at.power),
            ("leisure_probability", at.leisure_probability),
            ("rejections", at.rejections),
            ("broken", at.broken),
            ("migrations", at.migrations),
        ];
        keyed.map(|(key, index)| (key, all[index]))
    }

    /// The measures of one server.
    pub fn server(&self, server: usize, all: &[Estimate]) -> [(&'static str, Estimate); 2] {
        self.by_server[server].map(|(key, index)| (key, all[index]))
    }
}

fn add_service(net: &mut Net, station: &Station, shared: Shared, hosts: &[Host]) {
    let Shared { waiting, room, .. } = shared;
    let (arrivals, success) = (station.arrival_rate, 1.0 - station.failure_probability());
    let arrive = Transition::timed("arrive", move |_| arrivals).reading(&[]);
    net.add(arrive.input(room, 1).output(waiting, 1));
    for &host in hosts {
        let Host { busy, broken, .. } = host;
        let start = Transition::immediate("start", DISPATCH, |_| 1.0);
        let start = start.guard(move |m| host.has_free_slot(m)).reading(&[busy, broken]);
        net.add(start.input(waiting, 1).output(busy, 1));
        let finish = Transition::timed("finish", move |m| success * host.pace(m[busy]));
        net.add(finish.reading(&[busy]).input(busy, 1).output(room, 1));
    }
}

fn add_failures(net: &mut Net, failure: Failure, shared: Shared, hosts: &[Host], at: Overall) {
    let Shared { waiting, room, failed, room_to_fail, most_failed } = shared;
    for &host in hosts {
        let Host { busy, broken, .. } = host;
        let fail = |name| {
            let fail = Transition::timed(name, move |m| failure.probability * host.pace(m[busy]));
            fail.reading(&[busy]).input(busy, 1).output(broken, 1)
        };
        net.add(fail("fail").input(room_to_fail, 1).output(failed, 1));
        let reject = fail("fail and reject").input(failed, most_failed).output(failed, most_failed);
        let reject = net.add(reject);
        net.charge(at.rejections, reject, 1.0);
        let repairs = move |m: &Marking| failure.repair_rate * f64::from(m[broken]);
        let repair = Transition::timed("repair", repairs).reading(&[broken]);
        net.add(repair.input(broken, 1).output(room, 1));
    }
    let come_back = |name| {
        let rate = move |m: &Marking| failure.resubmission_rate * f64::from(m[failed]);
        Transition::timed(name, rate).input(failed, 1).output(room_to_fail, 1)
    };
    net.add(come_back("resubmit").reading(&[failed]).input(room, 1).output(waiting, 1));
    net.add(come_back("resubmit and reject").guard(move |m| m[room] == 0).reading(&[failed, room]));
}

/// A move is priced at the mode that its target has afterwards. Each move then lowers the sum, over
/// servers and their first, second and further VMs, of the joules to finish: no chain is endless.
fn add_eavmm(net: &mut Net, station: &Station, hosts: &[Host], at: Overall) {
    let &Station { migration_joules, upper_threshold, .. } = station;
    let pairs = hosts.iter().flat_map(|&from| hosts.iter().map(move |&to| (from, to)));
    for (from, to) in pairs.filter(|(from, to)| from.busy != to.busy) {
        let pays = move |m: &Marking| {
            let (here, there) = (m[from.busy], m[to.busy]);
            !from.is_leisurely(here)
                && to.is_leisurely(there)
                && to.has_free_slot(m)
                && to.share(there + 1) <= upper_threshold
                && to.joules_to_finish(there + 1) + migration_joules < from.joules_to_finish(here)
        };
        let migrate = Transition::immediate("migrate", MIGRATE, |_| 1.0).guard(pays);
        let migrate = migrate.reading(&[from.busy, to.busy, to.broken]);
        let migrate = net.add(migrate.input(from.busy, 1).output(to.busy, 1));
        net.charge(at.migrations, migrate, 1.0);
        net.charge(at.power, migrate, migration_joules);
    }
}

/// Failures and migrations add their own charges to these.
fn add_measures(net: &mut Net, station: &Station, shared: Shared, hosts: &[Host]) -> Overall {
    let Shared { waiting, room, failed, .. } = shared;
    let &Station { arrival_rate, idle_share, .. } = station;
    let (slots, success) = (station.slots() as f64, 1.0 - station.failure_probability());
    let returning = station.failure.map_or(0.0, |failure| failure.resubmission_rate);
    let knocking = move |m: &Marking| arrival_rate + returning * f64::from(m[failed]);
    let broken = net.sum();
    for &Host { broken: place, .. } in hosts {
        net.term(broken, &[place], move |m| f64::from(m[place]));
    }
    Overall {
        queue_length: net.measure(move |m| f64::from(m[waiting])),
        throughput: summed(net, hosts, move |host, busy| success * host.pace(busy)),
        utilisation: summed(net, hosts, move |_, busy| f64::from(busy) / slots),
        power: summed(net, hosts, move |host, busy| host.watts(busy, idle_share)),
        leisure_probability: mean(net, hosts, Host::leisure),
        rejections: net.measure(move |m| if m[room] == 0 { knocking(m) } else { 0.0 }),
        broken,
        migrations: net.sum(),
    }
}

/// Measures the sum, over `hosts`, of a function of their busy slots.
fn summed(
    net: &mut Net,
    hosts: &[Host],
    part: impl Fn(&Host, u32) -> f64 + Copy + Send + Sync + 'static,
) -> usize {
    let measure = net.sum();
    for &host in hosts {
        net.term(measure, &[host.busy], move |m| part(&host, m[host.busy]));
    }
    measure
}

fn mean(net: &mut Net, hosts: &[Host], part: fn(&Host, u32) -> f64) -> usize {
    let count = hosts.len() as f64;
    summed(net, hosts, move |host, busy| part(host, busy) / count)
}
