//! Proofs that no plan is feasible, and their wording.

use super::capacity_scope::CapacityScope;
use super::cycle_breaker::CycleBreaker;
use super::model::Redistribution;
use super::plan::Hop;
use super::transient_usage::{Obstacle, TransientUsage};
use crate::engine::{Bin, Effort, Item, Meter, Problem, UNASSIGNED};
use crate::problems::counted;
use crate::problems::placement::{ConstraintKind, placed};

/// The most VMs that are given a sentence each.
const MAX_NAMED_VMS: usize = 5;

impl Redistribution {
    /// Proofs that no plan is feasible which take one pass, and are peculiar to a running fleet.
    pub(super) fn find_infeasibility_reasons(&self) -> Vec<String> {
        let mut reasons: Vec<_> = self.stranded().take(MAX_NAMED_VMS).collect();
        if let Some(budget) = self.origins().terms.max_moves {
            let needed = self.count_forced_moves();
            reasons.extend((needed > budget).then(|| over_budget(needed, budget)));
        }
        reasons
    }

    /// The VMs that a rule confines to drained hosts.
    fn stranded(&self) -> impl Iterator<Item = String> {
        let placement = self.placement();
        placement.constraints().iter().filter_map(|rule| {
            let listed = rule.get_required_hosts()?;
            let is_drained = |&host: &Bin| placement.host_type(host).drain;
            (!listed.is_empty() && listed.iter().all(is_drained)).then(|| {
                let (vms, hosts) =
                    (placement.list_vms(&rule.vms), placement.host_ids().list(listed));
                let verb = if listed.len() == 1 { "is" } else { "are" };
                match placement.describe_immovable(rule) {
                    Some(clause) => format!("{hosts} {verb} drained, but {clause}"),
                    None => {
                        format!("{} confines {vms} to {hosts}, which {verb} drained", rule.name)
                    }
                }
            })
        })
    }

    /// How many VMs must move at least: those that may not stay where they are, and then as many
    /// as the overfull hosts need, or as any one rule does.
    pub(super) fn count_forced_moves(&self) -> usize {
        let (placement, mut usage) = (self.placement(), TransientUsage::new(self));
        let (mut staying, mut evicted) = (self.origins().host_of.clone(), 0);
        for (vm, host) in placed(&self.origins().host_of) {
            let stay = Hop { vm, from: UNASSIGNED, to: host };
            if matches!(usage.obstacle(stay), Some(Obstacle::Unfit | Obstacle::Barred)) {
                usage.add(CapacityScope::Host(host), vm, -1);
                staying[vm] = UNASSIGNED;
                evicted += 1;
            }
        }
        let mut residents = vec![Vec::new(); self.bins()];
        placed(&staying).for_each(|(vm, host)| residents[host].push(vm));
        let overfull = (0..self.bins())
            .filter(|&host| usage.is_over(CapacityScope::Host(host)))
            .map(|host| self.count_evictions(host, &residents[host]).max(1))
            .sum();
        let for_rules = placement.constraints().iter().map(|rule| {
            rule.requirement.count_forced_moves(rule.get_scope(placement.levels()), &staying)
        });
        evicted + for_rules.fold(overfull, usize::max)
    }

    /// The fewest of its `vms` that must leave `host` to bring any one dimension within its limit.
    fn count_evictions(&self, host: Bin, vms: &[Item]) -> usize {
        let placement = self.placement();
        let count_in_dimension = |(dimension, &limit): (usize, &i64)| {
            let mut demands: Vec<_> =
                vms.iter().map(|&vm| placement.shape(vm).demand[dimension]).collect();
            demands.sort_unstable();
            let sums = demands.iter().scan(0, |sum, demand| {
                *sum += demand;
                Some(*sum)
            });
            sums.filter(|&sum| sum > limit).count()
        };
        placement
            .host_type(host)
            .limit
            .iter()
            .enumerate()
            .map(count_in_dimension)
            .max()
            .unwrap_or(0)
    }

    /// What stands in the way on a tiny fleet, once it is known that no plan is feasible.
    pub(crate) fn impasse(&self, meter: &mut Meter) -> String {
        const NO_ORDER: &str = "no safe order of moves ends with every limit and rule kept";
        let (budget, mut target) = (self.origins().max_moves(), vec![0; self.items()]);
        let mut nearest: Option<(usize, Vec<Bin>)> = None;
        loop {
            if !meter.spend(4 * self.items() as Effort) {
                return NO_ORDER.to_owned();
            }
            let moves = placed(&target).filter(|&(vm, to)| self.origins().is_moved(vm, to)).count();
            if nearest.as_ref().is_none_or(|(fewest, _)| moves < *fewest)
                && self.evaluate(&target).violation
                    == self.origins().get_budget().get_violation(moves)
            {
                nearest = Some((moves, target.clone()));
            }
            let Some(vm) = target.iter().position(|&host| host + 1 < self.bins()) else { break };
            target[..vm].fill(0);
            target[vm] += 1;
        }
        match nearest {
            None => "no placement of the VMs keeps every limit and rule".to_owned(),
            Some((moves, _)) if moves > budget => over_budget(moves, budget),
            Some((_, target)) => match self.deadlock(&target) {
                Some(cycle) => format!("{NO_ORDER}: {cycle}"),
                None => NO_ORDER.to_owned(),
            },
        }
    }

    /// Names VMs that wait for each other on the way to `target`, if some do.
    fn deadlock(&self, target: &[Bin]) -> Option<String> {
        let hosts = self.placement().host_ids();
        let sequencer = self.sequence_migrations(target);
        let name = |Hop { vm, from, to }| {
            format!(
                "{} ({} to {})",
                self.placement().label_vm(vm),
                hosts.name(from),
                hosts.name(to)
            )
        };
        let cycle: Vec<_> = CycleBreaker::deadlock(&sequencer).into_iter().map(name).collect();
        let cause = match self.origins().max_moves() {
            budget
                if sequencer.migrations.len() + sequencer.intermediate_migration_count
                    >= budget =>
            {
                format!("`--max-moves {budget}` leaves no move to park one")
            }
            _ => "no host can take one of them meanwhile".to_owned(),
        };
        (cycle.len() > 1)
            .then(|| format!("{} wait for each other in a cycle, and {cause}", cycle.join(" and ")))
    }
}

fn over_budget(needed: usize, budget: usize) -> String {
    let needed = counted(needed, "move");
    format!(
        "keeping every limit and rule takes at least {needed}, more than `--max-moves {budget}`"
    )
}
