use rand::SeedableRng;
use serde_json::{Value, json};

use super::knapsack::{Knapsack, Query, Wanted};
use super::*;
use crate::engine::{Budget, Meter, Outcome, SolveError, Solver, Status, solve};
use crate::problems::placement::Layout;

/// The search alone, in slices of so much effort.
struct Sliced(Effort);

impl Solver<Placement> for Sliced {
    fn search(&self, context: &mut Context<Placement>) -> Result<(), SolveError> {
        let mut patterns = ColumnGeneration::new(context.problem).unwrap();
        while context.meter.running() && !patterns.is_spent() {
            if let Some(assignment) = context.within(self.0, |part| patterns.advance(part)) {
                context.offer(&assignment);
            }
        }
        Ok(())
    }
}

fn run(problem: &Placement, slice: Effort) -> Outcome<Layout> {
    solve(problem, &Sliced(slice), &Budget::evaluations(200_000).into()).unwrap()
}

fn placement(hosts: Vec<Value>, vms: Vec<Value>) -> Placement {
    Placement::new(&serde_json::from_value(json!({"hosts": hosts, "vms": vms})).unwrap()).unwrap()
}

/// Four hosts and six VMs, with curves of any form, activity, overcommit and perhaps time slots.
fn tiny(random: &mut Random) -> Placement {
    let mut draw = |low: u32, high: u32| random.random_range(low..=high);
    let (style, slots, fine) = (draw(0, 2), draw(0, 3) == 0, [1, 1_000][draw(0, 1) as usize]);
    let hosts = (0..2).map(|id| {
        let mut power = [draw(1, 99), draw(1, 99), draw(1, 99), draw(1, 99)];
        match style {
            0 => power = [power[0]; 4],
            1 => power.sort_unstable(),
            _ => {}
        }
        json!({"id": format!("h{id}"), "count": 2, "power": power, "always_on": draw(0, 3) == 0,
            "capacity": {"cpu": draw(6 * fine, 16 * fine), "memory": draw(6, 16)},
            "limit": {"cpu": draw(1, 2)}, "joules_per": {"io": draw(0, 2)}})
    });
    let hosts = hosts.collect();
    let vms = [1, 1, 1, 3].into_iter().enumerate().map(|(id, count)| {
        let cpu = [draw(1, 7 * fine), draw(0, 7 * fine)];
        json!({"id": format!("v{id}"), "count": count, "activity": {"io": draw(0, 3)},
            "demand": {"cpu": if slots { json!(cpu) } else { json!(cpu[0]) }, "memory": draw(0, 7)}})
    });
    placement(hosts, vms.collect())
}

fn brute_force(problem: &Placement) -> Option<f64> {
    let assignment = |code: usize| (0..6).map(|vm| code >> (2 * vm) & 3).collect::<Vec<_>>();
    let verdicts =
        (0..1 << 12).map(|code| problem.check(&problem.finish(&assignment(code)).unwrap()));
    verdicts.filter(|verdict| verdict.is_feasible()).map(|v| v.objective).reduce(f64::min)
}

#[test]
fn pricing_finds_the_best_pattern_and_bounds_it_when_cut_short() {
    let mut random = Random::seed_from_u64(1);
    for _ in 0..500 {
        let problem = tiny(&mut random);
        let vms = Remainder::all(&problem).vms;
        let prices: Vec<f64> = vms.iter().map(|_| random.random_range(-10.0..60.0)).collect();
        let gain = |pattern: &Pattern| pattern.worth(&prices) - pattern.watts(&problem);
        let subset = |set: usize| (0..6).filter(move |vm| set >> vm & 1 == 1);
        let all = (1..64).map(|set| Pattern::new(0, subset(set).map(|vm| problem.shape_of(vm))));
        let best = all.filter(|p| p.is_feasible(&problem)).map(|p| gain(&p)).fold(0.0, f64::max);
        for nodes in [1, 1_000] {
            let query = Query { wanted: Wanted::Varied, threshold: 0.0, tolerance: 0.0, nodes };
            let meter = &mut Meter::counting(Effort::MAX);
            let mut knapsack = Knapsack::new(&problem, 0, (&vms, &prices, 0.0), query, meter);
            while knapsack.step(meter) {}
            assert!(knapsack.ceiling >= best - 1e-9);
            assert!(knapsack.found.iter().all(|pattern| pattern.is_feasible(&problem)));
            let found = knapsack.found.iter().map(gain).fold(0.0, f64::max);
            assert!(nodes == 1 || (found - best).abs() < 1e-9);
        }
    }
}

#[test]
fn bounds_never_pass_the_optimum_and_dives_mostly_reach_it() {
    let mut random = Random::seed_from_u64(2);
    let (mut feasible, mut reached) = (0, 0);
    for _ in 0..150 {
        let problem = tiny(&mut random);
        let Some(optimum) = brute_force(&problem) else { continue };
        let outcome = run(&problem, 500);
        assert!(outcome.bound.value().unwrap() <= optimum + 1e-9);
        feasible += 1;
        reached += usize::from(outcome.objective().is_some_and(|watts| watts < optimum + 1e-6));
    }
    assert!(feasible > 100 && 10 * reached >= 8 * feasible, "{reached} of {feasible}");
}

fn bin_packing(sizes: &[[u32; 2]]) -> Placement {
    let host = json!({"id": "h", "count": sizes.len(), "capacity": {"a": 1000, "b": 1000}});
    let vm = |(id, [a, b]): (usize, &[u32; 2])| json!({"id": format!("v{id}"), "demand": {"a": a, "b": b}});
    placement(vec![host], sizes.iter().enumerate().map(vm).collect())
}

#[test]
fn proves_more_hosts_than_the_volume_needs() {
    let sizes: Vec<_> = (0..21).map(|vm| [340 + vm, 100 - vm]).collect();
    let outcome = run(&bin_packing(&sizes), 100);
    assert_eq!((outcome.objective(), outcome.status()), (Some(11.0), Status::Optimal));
}

#[test]
fn finds_a_hidden_perfect_packing() {
    let mut random = Random::seed_from_u64(3);
    let triplets = (0..30).flat_map(|_| {
        let [a, b, c, d] = [(); 4].map(|()| random.random_range(250..375));
        [[a, b], [c, d], [1000 - a - c, 1000 - b - d]]
    });
    let outcome = run(&bin_packing(&triplets.collect::<Vec<_>>()), 10_000);
    assert_eq!((outcome.objective(), outcome.status()), (Some(30.0), Status::Optimal));
}

#[test]
fn declines_many_distinct_vms_on_each_host() {
    let sizes: Vec<_> = (0..400).map(|vm| [1 + vm % 20, 1 + vm / 20]).collect();
    assert!(ColumnGeneration::new(&bin_packing(&sizes)).is_none());
}
