//! Audits the plans for generated estates against the generator's truth, not the imported fleet.

use std::collections::BTreeSet;

use serde_json::Value;

use super::estate::{CPUS, Estate, HOST_CORES, HOST_GIB, RuleKind, Shape, VmKind};
use super::{ImportedPlan, get_items};
use crate::support::command::Desk;

const MIXED: Shape = Shape {
    cluster_sizes: &[12, 6],
    rule_count: 8,
    cpu_count: 3,
    max_failover_level: 2,
    has_quarantine: true,
};

struct Audit<'a> {
    estate: &'a Estate,
    /// The host of each VM.
    hosts: Vec<usize>,
}

/// What a plan achieved.
#[derive(Default, Debug)]
struct Totals {
    switched_off: usize,
    restarts: usize,
    exempt: usize,
    double_failures: usize,
}

fn parse_number(id: &str) -> usize {
    id.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().unwrap()
}

fn parse_host(id: &Value) -> usize {
    parse_number(id.as_str().unwrap())
}

impl Audit<'_> {
    /// Whether `arrivals` can all start on their hosts, while every VM also holds its present one.
    fn accepts_arrivals(&self, arrivals: &[(usize, usize)]) -> bool {
        let estate = self.estate;
        let present = self.hosts.iter().copied().enumerate();
        let placements: Vec<_> = present.chain(arrivals.iter().copied()).collect();
        arrivals.iter().all(|&(vm, host)| {
            let residents = placements.iter().filter(|entry| entry.1 == host).map(|entry| entry.0);
            let running = residents.clone().map(|vm| &estate.vms[vm]);
            let mhz: f64 = running.filter(|vm| vm.kind != VmKind::Stopped).map(|vm| vm.mhz).sum();
            let mut apart =
                estate.rules.iter().filter(|r| r.0 == RuleKind::Apart && r.1.contains(&vm));
            (estate.allows_host(vm, host) || host == estate.vms[vm].host)
                && estate.sum_memory(host, residents.clone()) <= HOST_GIB
                && mhz <= 0.801 * HOST_CORES * CPUS[estate.hosts[host].cpu].2
                && apart.all(|rule| {
                    residents.clone().filter(|other| rule.1.contains(other)).count() == 1
                })
        })
    }

    /// Whether the `lost` VMs can restart on `targets`, by exhaustive search.
    fn can_restart(
        &self,
        lost: &[usize],
        targets: &[usize],
        arrivals: &mut Vec<(usize, usize)>,
    ) -> bool {
        let Some((&vm, rest)) = lost.split_first() else { return true };
        targets.iter().any(|&host| {
            arrivals.push((vm, host));
            let is_placed =
                self.accepts_arrivals(arrivals) && self.can_restart(rest, targets, arrivals);
            arrivals.pop();
            is_placed
        })
    }

    fn replay_waves(&mut self, plan: &ImportedPlan) {
        for wave in get_items(&plan.solution["waves"]) {
            let moves = get_items(wave).iter();
            let moves: Vec<_> =
                moves.map(|m| (parse_host(&m["vm"]) - 100, parse_host(&m["to"]))).collect();
            assert!(self.accepts_arrivals(&moves), "wave {wave}");
            for (vm, host) in moves {
                assert!([VmKind::Plain, VmKind::Stopped].contains(&self.estate.vms[vm].kind));
                self.hosts[vm] = host;
            }
        }
    }

    fn check_final_state(&self, hosts_on: &BTreeSet<usize>) {
        let estate = self.estate;
        assert!(self.hosts.iter().all(|host| hosts_on.contains(host)));
        for (index, host) in estate.hosts.iter().enumerate() {
            assert!(hosts_on.contains(&index) || !(host.serves_storage || host.has_hidden_vms));
        }
        for (vm, &host) in self.hosts.iter().enumerate() {
            let has_target = (0..estate.hosts.len()).any(|other| estate.allows_host(vm, other));
            let is_stuck = estate.vms[vm].kind == VmKind::Locked || !has_target;
            assert!(
                !estate.hosts[host].is_in_maintenance || is_stuck,
                "VM {vm} is left on h{host}"
            );
        }
        for (kind, members) in &estate.rules {
            let host_count = BTreeSet::from_iter(members.iter().map(|&vm| self.hosts[vm])).len();
            assert!(*kind != RuleKind::Together || host_count == 1);
            assert!(*kind != RuleKind::Apart || host_count == members.len());
        }
    }

    fn check_failover(&self, plan: &ImportedPlan, hosts_on: &BTreeSet<usize>, totals: &mut Totals) {
        let estate = self.estate;
        let mut is_protected = vec![false; estate.vms.len()];
        for (failed, restarts) in plan.solution["failover"].as_object().into_iter().flatten() {
            let restarts = restarts.as_object().unwrap().iter();
            let restarts: Vec<_> =
                restarts.map(|(vm, to)| (parse_number(vm) - 100, parse_host(to))).collect();
            assert!(self.accepts_arrivals(&restarts), "failover of {failed}");
            for (vm, host) in restarts {
                assert!(hosts_on.contains(&host) && host != self.hosts[vm]);
                is_protected[vm] = true;
                totals.restarts += 1;
            }
        }
        // A VM without a restart loses none of the hosts that could have taken it.
        let running = (0..estate.vms.len()).filter(|&vm| estate.vms[vm].kind != VmKind::Stopped);
        for vm in running.clone().filter(|&vm| !is_protected[vm]) {
            let mut allowed = (0..estate.hosts.len()).filter(|&host| estate.allows_host(vm, host));
            totals.exempt += usize::from(allowed.clone().any(|host| host != self.hosts[vm]));
            assert!(allowed.all(|host| hosts_on.contains(&host)), "VM {vm} lost a host");
        }
        for (cluster, _) in
            estate.failover_levels.iter().enumerate().filter(|(_, level)| **level == 2)
        {
            let members =
                (0..estate.hosts.len()).filter(|&host| estate.hosts[host].cluster == cluster);
            let (on, off): (Vec<_>, Vec<_>) = members.partition(|host| hosts_on.contains(host));
            if off.iter().all(|&host| estate.hosts[host].is_in_maintenance) {
                continue;
            }
            for failed in
                on.iter().flat_map(|&a| on.iter().filter(move |&&b| a < b).map(move |&b| [a, b]))
            {
                let targets: Vec<_> =
                    on.iter().copied().filter(|host| !failed.contains(host)).collect();
                let lost = running
                    .clone()
                    .filter(|&vm| is_protected[vm] && failed.contains(&self.hosts[vm]));
                let has_target = |&vm: &usize| {
                    (0..estate.hosts.len())
                        .any(|host| !failed.contains(&host) && estate.allows_host(vm, host))
                };
                let lost: Vec<_> = lost.filter(has_target).collect();
                assert!(self.can_restart(&lost, &targets, &mut Vec::new()), "loss of {failed:?}");
                totals.double_failures += 1;
            }
        }
    }
}

fn audit_plan(estate: &Estate, plan: &ImportedPlan, totals: &mut Totals) {
    let mut audit = Audit { estate, hosts: estate.vms.iter().map(|vm| vm.host).collect() };
    let hosts_on = plan.list_hosts_on().into_iter().map(parse_number).collect();
    audit.replay_waves(plan);
    audit.check_final_state(&hosts_on);
    audit.check_failover(plan, &hosts_on, totals);
    totals.switched_off += estate.hosts.len() - hosts_on.len();
}

/// `WATTPACK_ESTATES` sets how many estates are tried.
fn list_seeds() -> std::ops::Range<u64> {
    0..std::env::var("WATTPACK_ESTATES").map_or(20, |count| count.parse().unwrap())
}

#[test]
fn vsphere_plans_respect_the_estate() {
    let mut totals = Totals::default();
    for seed in list_seeds() {
        println!("seed {seed}");
        let (estate, directory) = (Estate::generate(MIXED, seed), Desk::new());
        let plan =
            ImportedPlan::new(&directory, estate.write_rvtools(&directory), "--evaluations 20000");
        audit_plan(&estate, &plan, &mut totals);
    }
    println!("{totals:?}");
    assert!(totals.switched_off > 20 && totals.double_failures > 20, "{totals:?}");
    assert!(totals.restarts > 10 * totals.exempt, "{totals:?}");
}

#[test]
fn proxmox_plans_respect_the_estate_and_quorum() {
    let shape =
        Shape { cluster_sizes: &[12], max_failover_level: 1, has_quarantine: false, ..MIXED };
    let mut totals = Totals::default();
    for seed in list_seeds() {
        println!("seed {seed}");
        let (mut estate, directory) = (Estate::generate(shape, seed), Desk::new());
        // Proxmox does not record the CPU that a guest booted on.
        for vm in &mut estate.vms {
            vm.cpu = estate.hosts[vm.host].cpu;
        }
        let plan =
            ImportedPlan::new(&directory, estate.write_proxmox(&directory), "--evaluations 20000");
        audit_plan(&estate, &plan, &mut totals);
        assert!(plan.list_hosts_on().len() >= 8);
    }
    println!("{totals:?}");
    assert!(totals.switched_off > 20 && totals.restarts > 10 * totals.exempt, "{totals:?}");
}

#[test]
fn forty_hosts_with_25_rules_are_planned_with_defaults() {
    let shape = Shape {
        cluster_sizes: &[40],
        rule_count: 25,
        cpu_count: 2,
        max_failover_level: 1,
        ..MIXED
    };
    let (estate, directory) = (Estate::generate(shape, 1), Desk::new());
    let plan =
        ImportedPlan::new(&directory, estate.write_rvtools(&directory), "--evaluations 20000");
    let mut totals = Totals::default();
    audit_plan(&estate, &plan, &mut totals);
    assert!(totals.switched_off >= 10, "{totals:?}");
}
