//! Checks a solution's failover table.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::engine::{Bin, Item, Problem, UNASSIGNED};
use crate::problems::placement::{
    Constraint, Failover, Failure, Layout, Placement, Requirement, add, placed,
};

impl Layout {
    /// A sentence for each failure that the fleet must survive and does not.
    pub(crate) fn failover_faults(&self, problem: &Placement) -> Vec<String> {
        [self.find_host_faults(problem), self.find_domain_faults(problem)].concat()
    }

    /// A sentence for each domain whose loss the table does not cover.
    pub(crate) fn find_domain_faults(&self, problem: &Placement) -> Vec<String> {
        let Some(domains) = problem.failure_domains() else { return Vec::new() };
        let verifier = RestartVerifier::new(problem, self);
        let find_fault = |(hosts, name): (&Vec<Bin>, &String)| {
            let failure = Failure::of_domain(&domains.level, hosts);
            let cause = verifier.find_cause(failure, &self.domain_failover)?;
            Some(format!("failover is broken: if {} {name} fails, {cause}", domains.level.name))
        };
        domains.level.domains.iter().zip(&domains.names).filter_map(find_fault).collect()
    }

    /// A sentence for each host whose failure the table does not cover, and for each pool that does
    /// not survive its `host_failures`.
    fn find_host_faults(&self, problem: &Placement) -> Vec<String> {
        let Some(pools) = problem.pools().filter(|_| problem.survives_host_loss()) else {
            return Vec::new();
        };
        let verifier = RestartVerifier::new(problem, self);
        let mut faults: Vec<_> = (0..problem.bins())
            .filter_map(|host| verifier.find_fault(&[host], &self.failover))
            .collect();
        if pools.pools.iter().all(|pool| pool.host_failures == 1) {
            return faults;
        }
        let state = problem.state_of(&self.assignment);
        let mut failover = Failover::new(problem);
        let mut spares_by_pool = vec![Vec::new(); pools.pools.len()];
        for &host in IndexSet::<_>::from_iter(&self.spare) {
            if !state.is_on(host) && !problem.host_type(host).drain {
                spares_by_pool[pools.pool_of[host]].push(host);
            }
        }
        for (pool, spares) in pools.pools.iter().zip(spares_by_pool) {
            if pool.enumerates_failure_sets() {
                let verify =
                    |failed: &[Bin], restarts: &[Bin]| verifier.find_fault(failed, restarts);
                faults.extend(failover.find_uncovered_set(&state, pool, spares, verify));
            } else if pool.needs_stand_ins() {
                let hosts = pool.find_hosts_without_stand_ins(&state, &verifier.powered);
                faults.extend((!hosts.is_empty()).then(|| {
                    format!(
                        "failover is not proved for {}: among {} hosts, {count} failures need \
                         {count} empty hosts that can each take all VMs of a host",
                        problem.host_ids.list(&hosts),
                        pool.hosts.len(),
                        count = pool.host_failures,
                    )
                }));
            }
        }
        faults
    }
}

/// Verifies restarts against the instance, without the packer that found them.
struct RestartVerifier<'a> {
    problem: &'a Placement,
    assignment: &'a [Bin],
    powered: Vec<bool>,
    used: Vec<i64>,
    vms_by_host: Vec<Vec<Item>>,
}

impl<'a> RestartVerifier<'a> {
    fn new(problem: &'a Placement, layout: &'a Layout) -> Self {
        let assignment = &layout.assignment;
        let mut vms_by_host = vec![Vec::new(); problem.bins()];
        for (vm, host) in placed(assignment) {
            vms_by_host[host].push(vm);
        }
        let (used, _) = problem.usage(assignment);
        Self { problem, assignment, powered: layout.powered(problem), used, vms_by_host }
    }

    /// The first VM of the `failed` hosts that cannot run on its host in `restarts`, as a sentence.
    fn find_fault(&self, failed: &[Bin], restarts: &[Bin]) -> Option<String> {
        let cause = self.find_cause(Failure::of_hosts(failed), restarts)?;
        let verb = if failed.len() == 1 { "fails" } else { "fail" };
        let names: Vec<_> = failed.iter().map(|&host| self.problem.host_ids.name(host)).collect();
        Some(format!("failover is broken: if {} {verb}, {cause}", names.join(" and ")))
    }

    /// Whether `only` confines `vm` to the `failed` hosts. For a domain, one rule must do so.
    fn is_exempt(&self, vm: Item, failed: Failure) -> bool {
        if failed.domain.is_none() {
            return self.problem.is_confined(vm, failed.hosts);
        }
        let mut lists = self.problem.restart_rules(vm).filter_map(|it| it.1.get_required_hosts());
        lists.any(|hosts| hosts.iter().all(|&host| failed.contains(host)))
    }

    /// The first lost VM that cannot run on its host in `restarts`, as a clause.
    fn find_cause(&self, failed: Failure, restarts: &[Bin]) -> Option<String> {
        let problem = self.problem;
        let width = problem.dimensions.len();
        let mut sums = FxHashMap::<Bin, SmallVec<[i64; 4]>>::default();
        let restart = |vm: Item| restarts.get(vm).copied().unwrap_or(UNASSIGNED);
        let host_of = |vm: Item| match self.assignment[vm] {
            host if failed.contains(host) => restart(vm),
            host => host,
        };
        failed.hosts.iter().flat_map(|&host| &self.vms_by_host[host]).find_map(|&vm| {
            let to = restart(vm);
            if to >= problem.bins() {
                return (!self.is_exempt(vm, failed))
                    .then(|| format!("{} has no host to restart on", problem.label_vm(vm)));
            }
            let sums = sums.entry(to).or_insert_with(|| self.used[to * width..][..width].into());
            add(sums, &problem.shape(vm).demand, 1);
            let over =
                sums.iter().zip(&problem.host_type(to).limit).position(|(sum, most)| sum > most);
            let is_allowed = problem.host_type(to).admits(problem.shape(vm))
                && problem
                    .iter_binding_rules(vm, failed)
                    .all(|(_, rule)| is_restart_allowed(problem, rule, vm, to, &host_of));
            let cause = match over {
                _ if failed.contains(to) || !self.powered[to] => "is off".to_owned(),
                _ if problem.host_type(to).drain => "is drained".to_owned(),
                Some(dimension) => format!("has too little {} free", problem.dimensions[dimension]),
                None if is_allowed => return None,
                None => "it may not use".to_owned(),
            };
            let target = problem.host_ids.name(to);
            Some(format!("{} restarts on {target}, which {cause}", problem.label_vm(vm)))
        })
    }
}

/// Whether `vm` keeps `constraint` when it restarts on `host`, while the others are on `host_of`.
fn is_restart_allowed(
    problem: &Placement,
    constraint: &Constraint,
    vm: Item,
    host: Bin,
    host_of: &dyn Fn(Item) -> Bin,
) -> bool {
    match &constraint.requirement {
        Requirement::Apart(apart) => {
            let domain_of = &problem.levels()[apart.level].domain_of;
            let is_near = |&&other: &&Item| {
                other != vm && domain_of.get(host_of(other)) == Some(&domain_of[host])
            };
            constraint.vms.iter().filter(is_near).count() < apart.max
        }
        Requirement::Avoid(avoid) => {
            let domain_of = &problem.levels()[avoid.level].domain_of;
            let is_near = |&other: &Item| domain_of.get(host_of(other)) == Some(&domain_of[host]);
            let count_near = |role| avoid.iter_vms(role).filter(is_near).count();
            count_near(0) == 0 || count_near(1) <= avoid.max
        }
        Requirement::Together(_) | Requirement::Spread(_) => true,
        Requirement::AllowedHosts(hosts) => {
            hosts.listed.binary_search(&host).is_ok() == hosts.is_allow_list
        }
    }
}
