//! Judges a plan by replaying its waves on the fleet as it stands.

use rustc_hash::{FxHashMap, FxHashSet};

use super::model::Redistribution;
use super::plan::{Hop, Plan};
use crate::engine::{Bin, Item, Problem, UNASSIGNED, Verdict};
use crate::problems::placement::{ConstraintKind, Placement, Requirement, add, placed};

impl Plan {
    /// The Wh that the migrations draw, and the Wh of overhead charged for them.
    #[doc(hidden)]
    pub fn migration_energy(&self, problem: &Redistribution) -> (f64, f64) {
        let origins = problem.origins();
        let drawn =
            self.hops().fold(0.0, |sum, hop| sum + origins.energy(hop.vm, hop.from, hop.to));
        (drawn, self.hops().count() as f64 * origins.terms.overhead)
    }

    pub(super) fn check(&self, problem: &Redistribution) -> Verdict {
        let (placement, origins) = (problem.placement(), problem.origins());
        let is_known = |hop: Hop| hop.vm < problem.items() && hop.from.max(hop.to) < problem.bins();
        if !self.hops().all(is_known) || !self.layout.is_within(placement) {
            let violation = "the plan does not match the VMs and hosts of the fleet".to_owned();
            return Verdict { objective: f64::INFINITY, violations: vec![violation] };
        }
        let (mut host_of, mut usage) =
            (origins.host_of.clone(), ReplayUsage::new(placement, &origins.host_of));
        let mut violations = Vec::new();
        for (index, wave) in self.waves.iter().enumerate() {
            let faults = replay(problem, wave, &mut host_of, &mut usage);
            violations.extend(faults.iter().map(|fault| format!("wave {}: {fault}", index + 1)));
        }
        let (moves, budget) = (self.hops().count(), origins.max_moves());
        if moves > budget {
            violations
                .push(format!("the plan has {moves} moves, more than `--max-moves {budget}`"));
        }
        let name =
            |host| if host == UNASSIGNED { "no host" } else { placement.host_ids().name(host) };
        for (vm, (&reached, &end)) in host_of.iter().zip(&self.layout.assignment).enumerate() {
            let vm = || placement.label_vm(vm);
            if reached == UNASSIGNED && end == UNASSIGNED {
                violations.push(format!("the new VM {} has no host", vm()));
            } else if reached != UNASSIGNED && reached != end {
                let (vm, reached, end) = (vm(), name(reached), name(end));
                violations.push(format!("the waves leave {vm} on {reached}, not on {end}"));
            }
        }
        let end = self.layout.check_placed(placement);
        violations.extend(end.violations);
        violations.extend(self.layout.failover_faults(placement));
        violations.extend(problem.create_removal().iter().flat_map(|it| it.describe_faults(self)));
        let (drawn, overhead) = self.migration_energy(problem);
        let move_term = placement.get_move_weight() * overhead;
        Verdict { objective: problem.over_horizon(end.objective) + drawn + move_term, violations }
    }
}

/// Makes the moves of a wave, and returns a sentence for each fault in it.
fn replay(
    problem: &Redistribution,
    wave: &[Hop],
    host_of: &mut [Bin],
    usage: &mut ReplayUsage,
) -> Vec<String> {
    let hosts = problem.placement().host_ids();
    let per_host = problem.origins().terms.per_host;
    let (mut faults, mut begun) = (Vec::new(), Vec::new());
    let (mut moving, mut busy) = (FxHashSet::default(), FxHashMap::<Bin, usize>::default());
    for &hop in wave {
        let vm = || problem.placement().label_vm(hop.vm);
        let from = hosts.name(hop.from);
        if !moving.insert(hop.vm) {
            faults.push(format!("{} moves twice", vm()));
        } else if host_of[hop.vm] != hop.from {
            faults.push(format!("{} is not on {from}", vm()));
        } else if hop.from == hop.to {
            faults.push(format!("{} moves from {from} to the same host", vm()));
        } else {
            faults.extend(
                usage.find_fault(hop).map(|cause| {
                    format!("{} cannot move to {}: {cause}", vm(), hosts.name(hop.to))
                }),
            );
            usage.add_vm(hop.vm, hop.to, hop.from, 1);
            begun.push(hop);
        }
        for host in [hop.from, hop.to] {
            let moves = busy.entry(host).or_default();
            if *moves == per_host {
                let host = hosts.name(host);
                faults.push(format!("{host} has more moves than per_host, which is {per_host}"));
            }
            *moves += 1;
        }
    }
    for hop in begun {
        usage.add_vm(hop.vm, hop.from, hop.to, -1);
        host_of[hop.vm] = hop.to;
    }
    faults
}

/// What hosts and domains hold during the replay. A migrating VM holds both of its ends.
///
/// It states the meaning of each constraint kind again, so that it shares no fault with the
/// planner.
struct ReplayUsage<'a> {
    placement: &'a Placement,
    /// The sums of the dimensions, host by host.
    used: Vec<i64>,
    /// For each host, the VMs on it that it does not admit.
    unfit_counts: Vec<i64>,
    /// The VMs of each role of an `apart` or `avoid` rule in a domain, keyed by both indices.
    domain_counts: FxHashMap<(usize, usize), [i64; 2]>,
}

impl<'a> ReplayUsage<'a> {
    fn new(placement: &'a Placement, host_of: &[Bin]) -> Self {
        let mut usage = Self {
            placement,
            used: vec![0; placement.bins() * placement.columns().len()],
            unfit_counts: vec![0; placement.bins()],
            domain_counts: FxHashMap::default(),
        };
        for (vm, host) in placed(host_of) {
            usage.add_vm(vm, host, UNASSIGNED, 1);
        }
        usage
    }

    /// Adds `vm` to `host` (`sign` 1) or removes it (-1), except in the domains of `other_host`.
    fn add_vm(&mut self, vm: Item, host: Bin, other_host: Bin, sign: i64) {
        let placement = self.placement;
        let shape = placement.shape(vm);
        add(&mut self.used[host * shape.demand.len()..], &shape.demand, sign);
        self.unfit_counts[host] += sign * i64::from(!placement.host_type(host).admits(shape));
        for &index in placement.constraints_of(vm) {
            let (level, role) = match &placement.constraints()[index].requirement {
                Requirement::Apart(apart) => (apart.level, 0),
                Requirement::Avoid(avoid) => (avoid.level, avoid.get_role(vm)),
                Requirement::Together(_)
                | Requirement::Spread(_)
                | Requirement::AllowedHosts(_) => continue,
            };
            let domain_of = &placement.levels()[level].domain_of;
            if domain_of.get(other_host) != Some(&domain_of[host]) {
                self.domain_counts.entry((index, domain_of[host])).or_default()[role] += sign;
            }
        }
    }

    /// What keeps `hop` from beginning, as a clause about the host that it goes to.
    fn find_fault(&self, hop: Hop) -> Option<String> {
        let placement = self.placement;
        let host_type = placement.host_type(hop.to);
        let shape = placement.shape(hop.vm);
        if host_type.drain {
            return Some("it is drained".to_owned());
        }
        if !host_type.admits(shape) {
            return Some("it is too small even when empty".to_owned());
        }
        let used = &self.used[hop.to * shape.demand.len()..];
        let is_short = |&index: &usize| used[index] + shape.demand[index] > host_type.limit[index];
        let capacity_fault = match (0..shape.demand.len()).find(is_short) {
            Some(index) => Some(format!("it has too little {} free", placement.columns()[index])),
            None => (self.unfit_counts[hop.to] > 0)
                .then(|| "it holds a VM that is too wide for it".to_owned()),
        };
        // A forbidden host is reported before a full host, and that before a full domain.
        let mut domain_fault = None;
        for &index in placement.constraints_of(hop.vm) {
            let constraint = &placement.constraints()[index];
            let describe = || format!("{} forbids it", constraint.name);
            // The counts after the arrival, or `None` for a move within one domain.
            let count_with_arrival = |level: usize, role: usize| {
                let domain_of = &placement.levels()[level].domain_of;
                let key = (index, domain_of[hop.to]);
                let mut counts = self.domain_counts.get(&key).copied().unwrap_or_default();
                counts[role] += 1;
                (domain_of[hop.from] != domain_of[hop.to]).then_some(counts.map(|n| n as usize))
            };
            let is_domain_full = match &constraint.requirement {
                Requirement::AllowedHosts(hosts) => {
                    if hosts.listed.binary_search(&hop.to).is_ok() != hosts.is_allow_list {
                        return Some(describe());
                    }
                    false
                }
                Requirement::Apart(apart) => {
                    count_with_arrival(apart.level, 0).is_some_and(|[count, _]| count > apart.max)
                }
                Requirement::Avoid(avoid) => {
                    count_with_arrival(avoid.level, avoid.get_role(hop.vm)).is_some_and(
                        |[vm_count, other_count]| vm_count > 0 && other_count > avoid.max,
                    )
                }
                Requirement::Together(_) | Requirement::Spread(_) => false,
            };
            if is_domain_full {
                domain_fault.get_or_insert_with(describe);
            }
        }
        capacity_fault.or(domain_fault)
    }
}
