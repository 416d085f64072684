//! `host_failures`: known cases, and tiny fleets against brute force over all failure sets.

use rand::{RngExt, SeedableRng};
use wattpack::engine::{Bound, Budget, Problem, Random, solve};
use wattpack::formats::Model;
use wattpack::problems::placement::{Fleet, Host, Layout, Placement, Rule, RuleKind, Vm};
use wattpack::problems::redistribution::Redistribution;
use wattpack::solvers::placement::Auto;

use crate::support::tiny::assignments;

fn create_host(id: &str, cpu: f64) -> Host {
    Host::new(id, [("cpu", cpu)]).power([100.0 + cpu, 300.0])
}

fn create_fleet(host_count: usize, vm_count: usize, host_failures: usize) -> Fleet {
    Fleet::default()
        .host(create_host("h", 32.0).count(host_count))
        .vm(Vm::new("v", [("cpu", 4.0)]).count(vm_count))
        .survive_host_loss(true)
        .host_failures(host_failures)
}

fn solve_fleet(fleet: &Fleet) -> (Placement, Layout) {
    let problem = Placement::new(fleet).unwrap();
    let best = solve(&problem, &Auto {}, &Budget::evaluations(3_000).into()).unwrap().best.unwrap();
    assert_eq!(best.verdict.violations, [""; 0]);
    (problem, best.answer)
}

fn count_powered(fleet: &Fleet) -> usize {
    let (problem, layout) = solve_fleet(fleet);
    layout.powered(&problem).iter().filter(|&&is_on| is_on).count()
}

#[test]
fn two_failures_keep_three_of_four_hosts_on() {
    assert_eq!(count_powered(&create_fleet(4, 4, 2)), 3);
}

#[test]
fn sampled_pool_keeps_two_hosts_above_its_demand() {
    assert_eq!(count_powered(&create_fleet(16, 48, 2)), 8);
}

#[test]
fn running_fleet_that_needs_every_host_gets_a_plan() {
    // 144 of capacity is left if both large hosts fail, and the VMs need 140.
    let mut fleet = Fleet::default().survive_host_loss(true).host_failures(2);
    for index in 0..11 {
        let id = format!("h{index}");
        let (cpu, vm_count) = if index < 2 { (32.0, 4) } else { (16.0, 3) };
        let vms = Vm::new(format!("v{index}"), [("cpu", 4.0)]).count(vm_count).host(&id);
        fleet = fleet.host(create_host(&id, cpu)).vm(vms);
    }
    let problem = Redistribution::new(&fleet).unwrap();
    let solution = problem.solve("auto", &[], &Budget::evaluations(3_000).into()).unwrap();
    assert_eq!(solution.violations, [""; 0]);
    assert_eq!(solution.breakdown.figures.get("hosts_used"), Some(&11.0));

    let problem = Redistribution::new(&fleet.host_failures(3)).unwrap();
    let solution = problem.solve("auto", &[], &Budget::evaluations(3_000).into()).unwrap();
    assert!(solution.reasons[0].contains("if 3 fail the rest have too little cpu"));
}

#[test]
fn check_rejects_a_missing_spare() {
    let (problem, _) = solve_fleet(&create_fleet(4, 4, 2));
    let mut layout = problem.finish(&[0, 0, 1, 1]).unwrap();
    assert!(problem.check(&layout).is_feasible());
    layout.spare.clear();
    let expected = "failover is broken: if h-1 and h-2 fail, v-1 has no host to restart on";
    assert_eq!(problem.check(&layout).violations, [expected]);
}

#[test]
fn pool_with_too_many_failure_sets_uses_stand_ins() {
    let (problem, mut layout) = solve_fleet(&create_fleet(60, 16, 3));
    assert_eq!(layout.powered(&problem).iter().filter(|&&is_on| is_on).count(), 5);
    layout.spare.pop();
    let violations = problem.check(&layout).violations;
    assert!(violations.last().unwrap().contains("3 failures need 3 empty hosts"), "{violations:?}");
}

#[test]
fn host_value_replaces_the_fleet_value_in_its_pool_only() {
    let fleet = create_fleet(4, 2, 2)
        .host(create_host("other", 32.0).count(5).host_failures(1))
        .vm(Vm::new("w", [("cpu", 4.0)]))
        .rule(Rule::new(RuleKind::Only, ["v"]).hosts(["h"]))
        .rule(Rule::new(RuleKind::Only, ["w"]).hosts(["other"]));
    assert_eq!(count_powered(&fleet), 3 + 2);
    let fleet = Fleet { host_failures: None, ..fleet }
        .host(create_host("extra", 32.0).host_failures(3))
        .vm(Vm::new("x", [("cpu", 1.0)]))
        .rule(Rule::new(RuleKind::Only, ["x"]).hosts(["other", "extra"]));
    assert_eq!(count_powered(&fleet), 2 + 4);
}

#[test]
fn vm_confined_to_the_failed_hosts_is_exempt() {
    let fleet = create_fleet(4, 1, 2)
        .rule(Rule::new(RuleKind::Only, ["v"]).hosts(["h-1", "h-2", "h-3"]))
        .rule(Rule::new(RuleKind::Only, ["v"]).hosts(["h-2", "h-3", "h-4"]));
    assert_eq!(count_powered(&fleet), 2);
}

#[test]
fn invalid_values_are_rejected() {
    let get_error = |fleet: Fleet| Placement::new(&fleet).unwrap_err().to_string();
    assert!(get_error(create_fleet(4, 4, 0)).contains("`host_failures` is 0"));
    assert!(get_error(create_fleet(4, 4, 65)).contains("64"));
    let unused = create_fleet(4, 4, 2).survive_host_loss(false);
    assert!(get_error(unused).contains("no effect without `survive_host_loss`"));
    let on_host = create_fleet(4, 4, 2).host(create_host("x", 1.0).host_failures(0));
    assert!(get_error(on_host).contains("hosts[1].host_failures"));
}

/// Five hosts and three VMs, described without the library. Sets of hosts are bit masks.
struct TinyFleet {
    capacities: [u32; 5],
    demands: [u32; 3],
    only_masks: [Option<u32>; 3],
    /// The domain of each host, if the first two VMs must be apart.
    apart_domains: Option<[usize; 5]>,
    host_failures: u32,
}

impl TinyFleet {
    fn generate(seed: u64) -> Self {
        let random = &mut Random::seed_from_u64(seed);
        Self {
            capacities: [(); 5].map(|()| random.random_range(5..14)),
            demands: [(); 3].map(|()| random.random_range(0..6)),
            only_masks: [(); 3]
                .map(|()| random.random_bool(0.4).then(|| random.random_range(1..32))),
            apart_domains: [None, Some([0, 1, 2, 3, 4]), Some([0, 0, 1, 2, 3])][seed as usize % 3],
            host_failures: if seed.is_multiple_of(4) { 3 } else { 2 },
        }
    }

    fn build_problem(&self) -> Placement {
        let mut fleet =
            Fleet::default().survive_host_loss(true).host_failures(self.host_failures as usize);
        for (host, &cpu) in self.capacities.iter().enumerate() {
            let rack = self.apart_domains.map_or(0, |domains| domains[host]).to_string();
            fleet = fleet.host(create_host(&format!("h{host}"), cpu.into()).label("rack", rack));
        }
        for (vm, &cpu) in self.demands.iter().enumerate() {
            fleet = fleet.vm(Vm::new(format!("v{vm}"), [("cpu", cpu.into())]));
            if let Some(mask) = self.only_masks[vm] {
                let hosts =
                    (0..5).filter(|host| mask >> host & 1 == 1).map(|host| format!("h{host}"));
                fleet = fleet.rule(Rule::new(RuleKind::Only, [format!("v{vm}")]).hosts(hosts));
            }
        }
        if self.apart_domains.is_some() {
            fleet = fleet.rule(Rule::new(RuleKind::Apart, ["v0", "v1"]).level("rack"));
        }
        Placement::new(&fleet).unwrap()
    }

    /// Whether the VMs after those in `hosts` can be placed once the `failed` hosts are down.
    fn can_restart(
        &self,
        start: &[usize],
        powered: u32,
        failed: u32,
        hosts: &[Option<usize>],
    ) -> bool {
        let vm = hosts.len();
        let Some(&origin) = start.get(vm) else { return self.is_valid(hosts) };
        let try_host = |host| self.can_restart(start, powered, failed, &[hosts, &[host]].concat());
        if failed >> origin & 1 == 0 {
            try_host(Some(origin))
        } else if self.only_masks[vm].is_some_and(|mask| mask & !failed == 0) {
            try_host(None)
        } else {
            (0..5).any(|host| (powered & !failed) >> host & 1 == 1 && try_host(Some(host)))
        }
    }

    fn is_valid(&self, hosts: &[Option<usize>]) -> bool {
        let sum_demand = |host| -> u32 {
            (0..3).filter(|&vm| hosts[vm] == Some(host)).map(|vm| self.demands[vm]).sum()
        };
        let is_allowed = |vm: usize| {
            hosts[vm].zip(self.only_masks[vm]).is_none_or(|(host, mask)| mask >> host & 1 == 1)
        };
        let pair = hosts[0].zip(hosts[1]).zip(self.apart_domains);
        (0..5).all(|host| sum_demand(host) <= self.capacities[host])
            && (0..3).all(is_allowed)
            && pair.is_none_or(|((first, second), domains)| domains[first] != domains[second])
    }

    fn survives(&self, start: &[usize], powered: u32) -> bool {
        let mut failure_sets = (0..32u32)
            .filter(|failed| failed & !powered == 0 && failed.count_ones() <= self.host_failures);
        failure_sets.all(|failed| self.can_restart(start, powered, failed, &[]))
    }
}

fn to_mask<'a>(hosts: impl IntoIterator<Item = &'a usize>) -> u32 {
    hosts.into_iter().fold(0, |mask, host| mask | 1 << host)
}

#[test]
fn check_and_bound_agree_with_brute_force() {
    let mut feasible_count = 0;
    for seed in 0..80 {
        let fleet = TinyFleet::generate(seed);
        let problem = fleet.build_problem();
        let mut optimum = f64::INFINITY;
        for assignment in assignments(&problem) {
            let finished = problem.finish(&assignment).unwrap();
            let is_feasible = problem.check(&finished).is_feasible();
            assert_eq!(is_feasible, fleet.survives(&assignment, 31), "seed {seed}: {finished:?}");
            if !is_feasible {
                continue;
            }
            assert!(fleet.survives(&assignment, to_mask(assignment.iter().chain(&finished.spare))));
            let occupied = to_mask(&assignment);
            for powered in (0..32).filter(|powered| powered & occupied == occupied) {
                let spare = (0..5).filter(|host| (powered & !occupied) >> host & 1 == 1).collect();
                let verdict = problem.check(&Layout { spare, ..finished.clone() });
                if fleet.survives(&assignment, powered) {
                    optimum = optimum.min(verdict.objective);
                } else {
                    assert!(!verdict.is_feasible(), "seed {seed}: {assignment:?} on {powered:b}");
                }
            }
        }
        if optimum.is_finite() {
            feasible_count += 1;
            let outcome = solve(&problem, &Auto {}, &Budget::evaluations(10_000).into()).unwrap();
            assert!(
                outcome.objective().is_some_and(|found| found >= optimum - 1e-6),
                "seed {seed}"
            );
            let is_proved =
                matches!(outcome.bound, Bound::AtLeast(bound) if bound <= optimum + 1e-6);
            assert!(is_proved, "seed {seed}: {:?} for {optimum}", outcome.bound);
        }
    }
    assert!(feasible_count >= 30, "only {feasible_count} fleets are feasible");
}
