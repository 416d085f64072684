//! The simulator's known answers, and what holds for every policy.

use serde_json::{Value, json};
use wattpack::engine::Cancel;
use wattpack::simulation::replay::Traces;
use wattpack::simulation::replay::{
    Datacentre, Figures, Migration, Policy, Search, View, generate, own_policies, policy, replay,
};

/// Three hosts of 10 CPUs and 16 GiB, on which a GiB migrates in 50 s.
fn fleet(vms: Value, rules: Value) -> Datacentre {
    let hosts = json!([{"id": "h", "count": 3, "capacity": {"cpu": 10, "memory": 16},
        "limit": {"cpu": 4}, "power": [100, 200], "bandwidth": 0.17179869184}]);
    let fleet = json!({"hosts": hosts, "vms": vms, "rules": rules});
    Datacentre::new(&serde_json::from_value(fleet).unwrap()).unwrap()
}

fn vm(id: &str, memory: f64, host: &str) -> Value {
    json!({"id": id, "demand": {"cpu": 10, "memory": memory}, "host": host})
}

fn traces(all: Vec<Vec<f64>>) -> Traces {
    Traces::new(all.into_iter().map(|shares| (String::new(), shares)).collect(), 100.0).unwrap()
}

fn run(datacentre: &Datacentre, traces: &Traces, policy: &mut dyn Policy) -> Figures {
    replay(datacentre, traces, policy, &Cancel::default()).unwrap()
}

/// Asks for the same migrations at every tick.
struct Orders(&'static [(usize, usize)]);

impl Policy for Orders {
    fn decide(&mut self, _: &View) -> Vec<Migration> {
        self.0.iter().map(|&(vm, to)| Migration { vm, to }).collect()
    }
}

/// Keeps what another policy decides.
struct Recorder(Box<dyn Policy>, Vec<Vec<Migration>>);

impl Policy for Recorder {
    fn decide(&mut self, view: &View) -> Vec<Migration> {
        self.1.push(self.0.decide(view));
        self.1.last().unwrap().clone()
    }
}

#[track_caller]
fn close(value: f64, expected: f64) {
    assert!((value - expected).abs() < 1e-8, "{value} is not {expected}");
}

#[test]
fn overload_starts_where_the_line_between_samples_crosses_capacity() {
    let two = fleet(json!([vm("a", 1.0, "h-1"), vm("b", 1.0, "h-1")]), json!([]));
    let figures = run(&two, &traces(vec![vec![0.4, 0.8]; 2]), &mut Orders(&[]));
    close(figures.overload, (0.75 + 1.0) / 2.0);
    close(figures.slatah, figures.overload);
    close(figures.active_hosts, 1.0);
}

#[test]
fn a_migration_lasts_across_ticks_and_keeps_both_hosts_on() {
    let one = fleet(json!([vm("a", 3.0, "h-1")]), json!([]));
    let figures = run(&one, &traces(vec![vec![0.5; 4]]), &mut Orders(&[(0, 1)]));
    assert_eq!((figures.migrations, figures.refused), (1, 0));
    close(figures.kwh, (150.0 * 400.0 + 105.0 * 150.0) / 3.6e6);
    close(figures.pdm, 0.1 * 150.0 / 400.0);
    close(figures.slatah, 150.0 / 550.0);
    close(figures.overload, 0.0);
}

#[test]
fn migrations_that_break_a_resource_or_a_rule_are_refused() {
    let started = |memory: f64, rules: Value, orders| {
        let mut fixed = vm("c", 1.0, "h-3");
        fixed["movable"] = false.into();
        let vms = json!([vm("a", memory, "h-1"), vm("b", 8.0, "h-2"), fixed, vm("d", 1.0, "h-1")]);
        let figures = run(&fleet(vms, rules), &traces(vec![vec![0.1; 2]; 4]), &mut Orders(orders));
        assert_eq!(figures.migrations + figures.refused, orders.len());
        figures.migrations
    };
    let rule = |kind, other| json!([{"kind": kind, "vms": ["a", other]}]);
    assert_eq!(started(8.0, json!([]), &[(0, 1)]), 1);
    assert_eq!(started(9.0, json!([]), &[(0, 1)]), 0);
    assert_eq!(started(9.0, json!([]), &[(0, 1), (1, 0)]), 0);
    assert_eq!(started(1.0, json!([]), &[(2, 0), (9, 0), (0, 9)]), 0);
    assert_eq!(started(1.0, rule("apart", "b"), &[(0, 1)]), 0);
    assert_eq!(started(1.0, rule("together", "d"), &[(0, 1)]), 0);
    assert_eq!(started(1.0, rule("together", "d"), &[(0, 1), (3, 1)]), 2);
    assert_eq!(
        started(1.0, json!([{"kind": "never", "vms": ["a"], "hosts": ["h-2"]}]), &[(0, 1)]),
        0
    );
}

#[test]
fn no_policy_decides_otherwise_when_the_future_changes() {
    const KNOWN: usize = 14;
    let datacentre = Datacentre::standard(16).unwrap();
    let [past, other] = [1, 2].map(|seed| generate(16, 20, seed).unwrap());
    let futures = [&past, &other].map(|future| {
        traces(
            (0..16).map(|vm| [&past.of(vm)[..KNOWN], &future.of(vm)[KNOWN..]].concat()).collect(),
        )
    });
    for name in own_policies().chain(["rrmgso"]) {
        let [first, second] = futures.each_ref().map(|traces| {
            let search = Search { evaluations: 5, ..Search::default() };
            let mut recorder = Recorder(search.policy(name).unwrap(), Vec::new());
            run(&datacentre, traces, &mut recorder);
            recorder.1
        });
        assert_eq!(first[..KNOWN - 1], second[..KNOWN - 1], "{name}");
    }
}

#[test]
fn the_classic_policies_save_energy_and_ask_for_nothing_that_is_refused() {
    let vms = json!([{"id": "v", "count": 9, "demand": {"cpu": 10, "memory": 2}}]);
    let datacentre = fleet(vms, json!([{"kind": "apart", "vms": ["v-1", "v-2"]}]));
    let standard = Datacentre::standard(9).unwrap();
    let traces = generate(9, 40, 3).unwrap();
    let still = run(&standard, &traces, &mut *policy("none").unwrap());
    for name in ["thr-mmt", "mad-mmt", "lr-mmt", "pebfd"] {
        assert!(run(&standard, &traces, &mut *policy(name).unwrap()).kwh < still.kwh, "{name}");
        assert_eq!(run(&datacentre, &traces, &mut *policy(name).unwrap()).refused, 0, "{name}");
    }
}

#[test]
fn a_cancelled_replay_has_the_figures_so_far() {
    struct Quitter(Cancel);
    impl Policy for Quitter {
        fn decide(&mut self, _: &View) -> Vec<Migration> {
            self.0.cancel();
            Vec::new()
        }
    }
    let (one, cancel) = (fleet(json!([vm("a", 1.0, "h-1")]), json!([])), Cancel::default());
    let traces = traces(vec![vec![0.0; 9]]);
    let figures = replay(&one, &traces, &mut Quitter(cancel.clone()), &cancel).unwrap();
    assert!(figures.interrupted);
    close(figures.kwh, 100.0 * 200.0 / 3.6e6);
}

#[test]
fn auto_saves_more_than_pebfd_with_fewer_migrations_and_heeds_its_overload() {
    let (datacentre, traces) = (Datacentre::standard(160).unwrap(), generate(160, 96, 1).unwrap());
    let strict =
        Search { parameters: vec![("overload".into(), "0.001".into())], ..Search::default() };
    let [pebfd, auto, strict] = [policy("pebfd"), policy("auto"), strict.policy("auto")]
        .map(|policy| run(&datacentre, &traces, &mut *policy.unwrap()));
    assert!(auto.kwh < pebfd.kwh, "{} against {}", auto.kwh, pebfd.kwh);
    assert!(2 * auto.migrations < pebfd.migrations && auto.refused == 0);
    assert!(strict.overload < auto.overload && strict.kwh > auto.kwh);
}

#[test]
fn idle_hosts_make_up_min_hosts_from_the_moment_that_one_empties() {
    let hosts = json!([{"id": "h", "count": 4, "capacity": {"cpu": 20, "memory": 16},
        "power": [100, 100], "bandwidth": 0.17179869184}]);
    let vms = json!([vm("a", 1.0, "h-1"), vm("b", 1.0, "h-2")]);
    for (fewest, host_seconds) in [(1, 450.0), (2, 600.0), (3, 900.0)] {
        let fleet = json!({"hosts": hosts, "vms": vms, "min_hosts": fewest});
        let fleet = Datacentre::new(&serde_json::from_value(fleet).unwrap()).unwrap();
        let figures = run(&fleet, &traces(vec![vec![0.1; 3]; 2]), &mut Orders(&[(1, 0)]));
        close(figures.kwh, 100.0 * host_seconds / 3.6e6);
    }
}
