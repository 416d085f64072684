//! Bounds and infeasibility proofs that combine several rules.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use wattpack::engine::{Bound, Budget, Meter, Problem, Random, Status, solve};
use wattpack::problems::placement::{Fleet, Host, Placement, Rule, RuleKind, Vm};
use wattpack::problems::redistribution::Redistribution;
use wattpack::solvers::Solvable;

use crate::support::tiny::brute_force;

const BOUND_EFFORT: u64 = 25_000_000;

/// Hosts `h0`, `h1` and so on, two to a rack and four to a row, with zones that cross both. Each has
/// room for ten of the VMs `v0`, `v1` and so on, and draws 100 W.
fn create_fleet(
    host_count: usize,
    vm_count: usize,
    rules: impl IntoIterator<Item = Rule>,
) -> Fleet {
    let create_host = |index: usize| {
        Host::new(format!("h{index}"), [("cpu", 10.0)])
            .power([100.0, 100.0])
            .label("rack", format!("rack{}", index / 2))
            .label("row", format!("row{}", index / 4))
            .label("zone", format!("zone{}", index % 2))
    };
    Fleet {
        hosts: (0..host_count).map(create_host).collect(),
        vms: (0..vm_count).map(|index| Vm::new(format!("v{index}"), [("cpu", 1.0)])).collect(),
        rules: rules.into_iter().collect(),
        ..Fleet::default()
    }
}

fn list_ids(prefix: char, indices: &[usize]) -> Vec<String> {
    indices.iter().map(|index| format!("{prefix}{index}")).collect()
}

fn create_rule(kind: RuleKind, vms: &[usize]) -> Rule {
    Rule::new(kind, list_ids('v', vms))
}

fn create_only(vms: &[usize], hosts: &[usize]) -> Rule {
    create_rule(RuleKind::Only, vms).hosts(list_ids('h', hosts))
}

fn create_avoid(vms: &[usize], others: &[usize]) -> Rule {
    create_rule(RuleKind::Avoid, vms).others(list_ids('v', others))
}

/// An `apart` rule for each pair of `vms`.
fn create_clique(vms: &[usize]) -> Vec<Rule> {
    let pairs = (0..vms.len()).flat_map(|a| (0..a).map(move |b| [vms[a], vms[b]]));
    pairs.map(|pair| create_rule(RuleKind::Apart, &pair)).collect()
}

fn compute_bound(problem: &impl Problem) -> Bound {
    problem.lower_bound(&mut Meter::counting(BOUND_EFFORT))
}

#[track_caller]
fn assert_bound(fleet: &Fleet, expected: f64) {
    let bound = compute_bound(&Placement::new(fleet).unwrap());
    assert!(bound.value().is_some_and(|value| (value - expected).abs() < 1e-3), "{bound:?}");
}

#[track_caller]
fn assert_reason(fleet: &Fleet, phrases: &[&str]) {
    let bound = compute_bound(&Placement::new(fleet).unwrap());
    let Bound::Infeasible(reasons) = &bound else { panic!("{bound:?}") };
    assert!(phrases.iter().all(|phrase| reasons[0].contains(phrase)), "{reasons:?}");
}

#[test]
fn a_clique_spans_rule_kinds_levels_and_ties() {
    // v4 stands for v0, and v5 for v3.
    let rules = [
        create_rule(RuleKind::Apart, &[0, 1, 2]).level("rack"),
        create_avoid(&[3], &[1, 2]),
        create_rule(RuleKind::Apart, &[4, 5]),
        create_rule(RuleKind::Together, &[0, 4]),
        create_rule(RuleKind::Together, &[3, 5]),
    ];
    let mut fleet = create_fleet(8, 6, rules);
    assert_bound(&fleet, 400.0);
    let cover = Placement::new(&fleet).unwrap().cover(&mut Meter::counting(BOUND_EFFORT));
    assert_eq!(cover.unwrap().hosts, [4]);

    for vm in &mut fleet.vms {
        vm.host = Some("h0".into());
    }
    let bound = compute_bound(&Redistribution::new(&fleet).unwrap());
    assert!(bound.value().unwrap() >= 400.0 * 24.0 - 1e-3, "{bound:?}");
}

#[test]
fn a_planted_clique_is_found_in_a_dense_graph_and_in_a_large_sparse_one() {
    for (vm_count, edge_count, clique_size) in [(300, 9_000, 14), (20_000, 100_000, 12)] {
        let mut random = Random::seed_from_u64(1);
        let mut vms = Vec::from_iter(0..vm_count);
        vms.shuffle(&mut random);
        let mut rules = create_clique(&vms[..clique_size]);
        // The other edges keep a colouring with as many colours as the clique has VMs.
        for _ in 0..edge_count {
            let [a, b] = [(); 2].map(|()| random.random_range(0..vm_count));
            if a % clique_size != b % clique_size {
                rules.push(create_rule(RuleKind::Apart, &[vms[a], vms[b]]));
            }
        }
        let mut fleet = create_fleet(30, vm_count, rules);
        for host in &mut fleet.hosts {
            host.capacity.0[0].1 = vm_count as f64;
        }
        assert_bound(&fleet, 100.0 * clique_size as f64);
    }
}

#[test]
fn confined_vms_force_hosts_on() {
    let pools = [create_only(&Vec::from_iter(0..11), &[0, 1, 2]), create_only(&[11], &[3, 4])];
    let mut fleet = create_fleet(8, 12, pools);
    assert_bound(&fleet, 300.0);
    fleet.hosts[3].power = Some(vec![700.0; 2]);
    fleet.hosts[4].power = Some(vec![500.0; 2]);
    assert_bound(&fleet, 700.0);

    let never = create_rule(RuleKind::Never, &[0]).hosts(["h0", "h1"]);
    let mut fleet = create_fleet(3, 2, [never]);
    fleet.hosts[2].power = Some(vec![250.0; 2]);
    assert_bound(&fleet, 250.0);
}

#[test]
fn the_demand_of_separate_rules_on_one_host_type_adds_up() {
    // Any one of the rules needs only one of the costly hosts, and every two lists overlap.
    let create_list = |vm: usize| Vec::from_iter((0..8).filter(|&host| host != vm % 8));
    let mut fleet = create_fleet(16, 40, (0..40).map(|vm| create_only(&[vm], &create_list(vm))));
    for host in &mut fleet.hosts[..8] {
        host.power = Some(vec![300.0; 2]);
    }
    assert_bound(&fleet, 1_200.0);
}

#[test]
fn a_clique_that_exceeds_the_domains_is_named() {
    let rules = create_clique(&[0, 1, 2]).into_iter().map(|rule| rule.level("rack"));
    let phrases =
        ["no two of v0, v1, v2 may share a rack", "rule 3 (apart", "3 values of `rack` and 2"];
    assert_reason(&create_fleet(4, 3, rules), &phrases);
}

#[test]
fn a_tie_against_a_rule_names_both() {
    let chain = [
        create_rule(RuleKind::Together, &[0, 1]),
        create_rule(RuleKind::Together, &[1, 2]).level("rack"),
    ];
    let opponents = [
        create_rule(RuleKind::Apart, &[0, 2]).level("row"),
        create_avoid(&[0], &[1, 2]).max(1).level("rack"),
        create_rule(RuleKind::Spread, &[0, 2, 3]).level("rack"),
    ];
    for opponent in opponents {
        let fleet = create_fleet(8, 4, chain.iter().cloned().chain([opponent]));
        assert_reason(&fleet, &["v0, v1, v2 must share a rack by rule 1", "rule 2", "keep rule 3"]);
    }
}

#[test]
fn allowed_hosts_propagate_through_nested_ties() {
    // v0 and v1 each allow a host of the first rack, but they share only h2.
    let mut rules = vec![
        create_only(&[0], &[0, 2]),
        create_only(&[1], &[1, 2]),
        create_only(&[2], &[0]),
        create_rule(RuleKind::Together, &[0, 1]),
        create_rule(RuleKind::Together, &[1, 2]).level("row"),
    ];
    assert!(
        compute_bound(&Placement::new(&create_fleet(8, 3, rules.clone())).unwrap())
            .value()
            .is_some()
    );
    rules[4].level = Some("rack".into());
    assert_reason(&create_fleet(8, 3, rules), &["must share a rack", "rule 1", "rule 3"]);
}

#[test]
fn ties_at_crossing_levels_are_each_tested() {
    let rules = [
        create_rule(RuleKind::Together, &[2, 3, 4]).level("rack"),
        create_rule(RuleKind::Together, &[0, 1]).level("zone"),
        create_rule(RuleKind::Apart, &[0, 1]).level("zone"),
    ];
    assert_reason(&create_fleet(8, 5, rules), &["v0, v1 must share a zone by rule 2", "rule 3"]);
}

#[test]
fn confined_vms_that_break_a_rule_are_named() {
    let rules = [
        create_rule(RuleKind::Apart, &[0, 1, 2]).level("rack"),
        create_only(&[0], &[0]),
        create_only(&[3], &[1]),
        create_rule(RuleKind::Together, &[1, 3]).level("rack"),
        create_only(&[2], &[4]),
        create_only(&[4], &[5]),
    ];
    let phrases = ["rule 1", "v0, v1 can each use only one rack", "rule 2", "rule 3", "rule 4"];
    assert_reason(&create_fleet(8, 5, rules), &phrases);
}

#[test]
fn spread_without_skew_needs_a_multiple_of_the_domains() {
    let rule = create_rule(RuleKind::Spread, &[0, 1, 2]).level("zone").max_skew(0);
    assert_reason(&create_fleet(4, 3, [rule]), &["its number of VMs, 3, is not a multiple of 2"]);
}

/// Five hosts and five VMs, with up to nine rules of any kind.
fn create_dense_tiny_fleet(seed: u64) -> Fleet {
    let mut random = Random::seed_from_u64(seed);
    let mut fleet = create_fleet(5, 5, []);
    for host in &mut fleet.hosts {
        let idle = f64::from(random.random_range(1..6)) * 50.0;
        host.power = Some(vec![idle, idle + f64::from(random.random_range(0..3)) * 40.0]);
        host.capacity.0[0].1 = random.random_range(1..6).into();
        host.always_on = random.random_bool(0.1);
    }
    for _ in 0..random.random_range(2..10) {
        let mut indices = Vec::from_iter(0..5);
        indices.shuffle(&mut random);
        let (vms, others) = indices.split_at(random.random_range(2..4));
        let level = *[None, None, None, Some("rack"), Some("row"), Some("zone")]
            .choose(&mut random)
            .unwrap();
        let rule = match random.random_range(0..10) {
            0..3 => create_rule(RuleKind::Apart, &vms[..2]),
            3 => create_rule(RuleKind::Together, &vms[..2]),
            4 => create_rule(RuleKind::Spread, vms).max_skew(random.random_range(1..3)),
            5..7 => create_avoid(&others[1..], &vms[1..]).max(random.random_range(0..2)),
            7 => {
                create_rule(RuleKind::Never, &[random.random_range(0..5)]).hosts(list_ids('h', vms))
            }
            _ => create_only(&[random.random_range(0..5)], &others[random.random_range(0..2)..]),
        };
        let level = level.filter(|_| rule.hosts.is_none()).map(str::to_owned);
        fleet.rules.push(Rule { level, ..rule });
    }
    fleet
}

#[test]
fn bounds_and_auto_agree_with_brute_force_under_dense_rules() {
    let auto = Placement::solver("auto", &[]).unwrap();
    let mut feasible_count = 0;
    let mut refuted_count = 0;
    for seed in 0..500 {
        let problem = Placement::new(&create_dense_tiny_fleet(seed)).unwrap();
        let optimum = brute_force(&problem);
        for effort in [0, 100, 1_000, BOUND_EFFORT] {
            let bound = problem.lower_bound(&mut Meter::counting(effort));
            let is_valid = |optimum| bound.value().is_some_and(|value| value <= optimum + 1e-9);
            assert!(optimum.is_none_or(is_valid), "seed {seed}: {bound:?} against {optimum:?}");
            refuted_count += usize::from(effort == BOUND_EFFORT && bound.value().is_none());
        }
        let outcome = solve(&problem, &*auto, &Budget::evaluations(500_000).into()).unwrap();
        assert_eq!(outcome.status(), optimum.map_or(Status::Infeasible, |_| Status::Optimal));
        let error = outcome.objective().unwrap_or(0.0) - optimum.unwrap_or(0.0);
        assert!(error.abs() < 1e-3, "seed {seed}: off by {error}");
        feasible_count += usize::from(optimum.is_some());
    }
    let infeasible_count = 500 - feasible_count;
    assert!(feasible_count > 150 && infeasible_count > 50, "{feasible_count} are feasible");
    assert!(2 * refuted_count > infeasible_count, "{refuted_count} of {infeasible_count}");
}
