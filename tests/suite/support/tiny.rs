//! Random fleets small enough for brute force, which between them use every feature.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use wattpack::engine::{Bin, Problem, Random};
use wattpack::problems::Named;
use wattpack::problems::placement::{Fleet, Host, Placement, Quantity, Rule, RuleKind, Vm};

/// A fleet of at most four hosts and six VMs.
pub fn tiny_fleet(seed: u64) -> Fleet {
    let mut maker = Maker::new(seed);
    let hosts: Vec<_> =
        maker.counts(4).into_iter().enumerate().map(|entry| maker.host(entry)).collect();
    let vms: Vec<_> =
        maker.counts(6).into_iter().enumerate().map(|entry| maker.vm(entry)).collect();
    let mut rules: Vec<_> =
        (0..maker.pick(&[0, 0, 1, 1, 2, 3])).map(|_| maker.rule(&vms, &hosts)).collect();
    let min_hosts = if maker.chance(0.25) { maker.pick(&[1, 2, 3]) } else { 0 };
    for _ in 0..maker.pick(&[0, 0, 0, 1, 1, 2]) {
        rules.push(maker.create_avoid_or_spread(&vms));
    }
    Fleet { hosts, vms, rules, min_hosts, ..Fleet::default() }
}

/// The tiny problems of the first `count` seeds, each with its seed.
pub fn tiny_problems(count: u64) -> impl Iterator<Item = (u64, Placement)> {
    (0..count).map(|seed| (seed, Placement::new(&tiny_fleet(seed)).unwrap()))
}

/// Every complete assignment.
pub fn assignments(problem: &impl Problem) -> impl Iterator<Item = Vec<Bin>> {
    let (items, bins) = (problem.items() as u32, problem.bins());
    (0..bins.pow(items)).map(move |code| (0..items).map(|i| code / bins.pow(i) % bins).collect())
}

/// The least objective of a feasible answer, if there is one.
pub fn brute_force(problem: &impl Problem) -> Option<f64> {
    let answers = assignments(problem).filter_map(|assignment| problem.finish(&assignment));
    let feasible = answers.map(|answer| problem.check(&answer)).filter(|v| v.is_feasible());
    feasible.map(|verdict| verdict.objective).reduce(f64::min)
}

/// The features that one fleet uses, and its random stream.
struct Maker {
    random: Random,
    power: Power,
    slots: usize,
    loads: bool,
    limits: bool,
    activity: bool,
    packages: bool,
}

#[derive(Clone, Copy)]
enum Power {
    None,
    Flat,
    Rising,
    Erratic,
}

impl Maker {
    fn new(seed: u64) -> Self {
        let mut random = Random::seed_from_u64(seed);
        let powers = [Power::None, Power::Flat, Power::Rising, Power::Rising, Power::Erratic];
        let power = *powers.choose(&mut random).unwrap();
        let [slots, loads, limits, activity, packages] = [(); 5].map(|()| random.random_bool(0.3));
        Self { random, power, slots: if slots { 3 } else { 0 }, loads, limits, activity, packages }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).unwrap()
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.random.random_bool(probability)
    }

    fn whole(&mut self, most: u32) -> f64 {
        self.random.random_range(0..=most).into()
    }

    /// The counts of some entries, which stand for about `most` things.
    fn counts(&mut self, most: usize) -> Vec<Option<usize>> {
        let (mut left, mut counts) = (most - self.pick(&[0, 0, 1, 2]), Vec::new());
        while left > 0 {
            let count = self.pick(&[1, 1, 1, 2, 4]).min(left);
            counts.push((count > 1).then_some(count));
            left -= count;
        }
        counts
    }

    /// Some of the `names`, each with one of the `values`.
    fn some(&mut self, wanted: bool, names: &[&str], values: &[f64]) -> Named<f64> {
        let entry =
            |&name: &&str| (wanted && self.chance(0.6)).then(|| (name.into(), self.pick(values)));
        Named(names.iter().filter_map(entry).collect())
    }

    fn path(&mut self, paths: &[&str]) -> Option<String> {
        (self.packages && self.chance(0.7)).then(|| self.pick(paths).to_owned())
    }

    fn curve(&mut self) -> Option<Vec<f64>> {
        let (idle, points) = (10.0 * self.whole(10), self.pick(&[2, 3, 5]));
        let mut watts = idle;
        let point = |_| {
            let next = match self.power {
                Power::None => return None,
                Power::Flat => idle,
                Power::Rising => watts + self.whole(60),
                Power::Erratic => self.whole(200),
            };
            Some(std::mem::replace(&mut watts, next))
        };
        (0..points).map(point).collect()
    }

    fn host(&mut self, (index, count): (usize, Option<usize>)) -> Host {
        let capacity = [("cpu", 3.0 + self.whole(9)), ("memory", (6.0 + self.whole(14)) / 10.0)];
        let limited = &["cpu", "memory", "load"][..2 + usize::from(self.loads)];
        let has_activity = self.activity && !matches!(self.power, Power::None);
        Host {
            id: format!("h{index}"),
            count,
            capacity: capacity.into_iter().collect(),
            limit: self.some(self.limits, limited, &[0.8, 1.5, 2.0]),
            power: self.curve(),
            joules_per: self.some(has_activity, &["hits", "bytes"], &[0.01, 0.13, 0.5]),
            always_on: self.chance(0.15),
            labels: [("rack", self.pick(&["a", "b", "c"]))].into_iter().collect(),
            cluster: self.path(&["east", "east/1", "east/2", "west/1"]),
            ..Host::default()
        }
    }

    fn quantity(&mut self, most: u32, divisor: f64) -> Quantity {
        if self.slots > 0 && self.chance(0.7) {
            Quantity::Slots((0..self.slots).map(|_| self.whole(most) / divisor).collect())
        } else {
            Quantity::Steady(self.whole(most) / divisor)
        }
    }

    fn vm(&mut self, (index, count): (usize, Option<usize>)) -> Vm {
        let demand = [("cpu", self.quantity(6, 1.0)), ("memory", self.quantity(8, 10.0))];
        Vm {
            id: format!("v{index}"),
            count,
            demand: demand.into_iter().collect(),
            load: self.loads.then(|| self.quantity(10, 2.0)),
            activity: self.some(self.activity, &["hits", "bytes"], &[7.0, 40.0]),
            package: self.path(&["shop", "shop/db", "shop/web", "mail", "logs"]),
            ..Vm::default()
        }
    }

    /// Up to `most` of the entries, each named whole or by its first copy.
    fn names(&mut self, entries: &[(&str, Option<usize>)], most: usize) -> Vec<String> {
        let name = |_| match self.pick(entries) {
            (id, Some(_)) if self.chance(0.5) => format!("{id}-1"),
            (id, _) => id.to_owned(),
        };
        let mut names: Vec<_> = (0..most).map(name).collect();
        names.sort();
        names.dedup();
        names
    }

    fn rule(&mut self, vms: &[Vm], hosts: &[Host]) -> Rule {
        let kind =
            self.pick(&[RuleKind::Apart, RuleKind::Together, RuleKind::Only, RuleKind::Never]);
        let vms: Vec<_> = vms.iter().map(|vm| (vm.id.as_str(), vm.count)).collect();
        let hosts: Vec<_> = hosts.iter().map(|host| (host.id.as_str(), host.count)).collect();
        let lists_hosts = matches!(kind, RuleKind::Only | RuleKind::Never);
        Rule {
            vms: self.names(&vms, 2),
            hosts: lists_hosts.then(|| self.names(&hosts, 1 + usize::from(kind == RuleKind::Only))),
            level: (!lists_hosts && self.chance(0.4)).then(|| "rack".to_owned()),
            max: (kind == RuleKind::Apart && self.chance(0.4)).then_some(2),
            ..Rule::new(kind, [""; 0])
        }
    }

    fn create_avoid_or_spread(&mut self, vms: &[Vm]) -> Rule {
        let mut sets = [Vec::new(), Vec::new(), Vec::new()];
        for vm in vms {
            let ids = match vm.count.filter(|_| self.chance(0.5)) {
                Some(count) => (1..=count).map(|copy| format!("{}-{copy}", vm.id)).collect(),
                None => vec![vm.id.clone()],
            };
            for id in ids {
                sets[self.pick(&[0, 0, 1, 1, 2])].push(id);
            }
        }
        let [first, second, _] = sets;
        let level = self.chance(0.5).then(|| "rack".to_owned());
        if self.chance(0.5) {
            let max = self.pick(&[None, None, Some(1), Some(2)]);
            Rule { level, max, ..Rule::new(RuleKind::Avoid, first).others(second) }
        } else {
            let max_skew = self.pick(&[None, None, None, Some(0), Some(2), Some(3)]);
            Rule { level, max_skew, ..Rule::new(RuleKind::Spread, [first, second].concat()) }
        }
    }
}

/// `fleet` with its first `vm_count` entries of `vms`, each as one VM.
pub fn truncate_vms(mut fleet: Fleet, vm_count: usize) -> Fleet {
    fleet.vms.truncate(vm_count);
    fleet.vms.iter_mut().for_each(|vm| vm.count = None);
    for rule in &mut fleet.rules {
        for vms in std::iter::once(&mut rule.vms).chain(&mut rule.others) {
            vms.retain(|id| fleet.vms.iter().any(|vm| vm.id == *id));
        }
    }
    fleet.rules.retain(|rule| !rule.vms.is_empty());
    fleet
}
