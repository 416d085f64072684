//! Placement in files.

use indexmap::IndexSet;

use super::{Answer, Documented};
use crate::analysis::report_data::{FleetData, ReportData};
use crate::analysis::{Analysis, FleetAnalysis, Unit};
use crate::engine::{Bin, Item, UNASSIGNED};
use crate::math::SharedSort;
use crate::problems::placement::{FailureDomains, Fleet, Layout, Placement, placed};
use crate::problems::{Ids, Invalid, Named, normalize_unicode};

/// For each failed host or domain, the host on which each of its VMs restarts.
type FailoverTable = Named<Named<String>>;

impl Documented for Placement {
    const NAME: &str = "placement";
    type Description = Fleet;

    fn build(fleet: &Fleet) -> Result<Self, Invalid> {
        Self::new(fleet)
    }

    fn unit(&self) -> &'static str {
        Unit::of_fleet(self, false).get_symbol()
    }

    fn item_ids(&self) -> &Ids {
        self.vm_ids()
    }

    fn get_bin_ids(&self) -> Option<&Ids> {
        Some(self.host_ids())
    }

    fn write_answer(&self, layout: &Layout) -> Answer {
        let spare = layout.spare.iter().map(|&host| self.host_ids().name(host).to_owned());
        let mut answer = Answer::new(self.vm_ids(), self.host_ids(), &layout.assignment);
        answer.spare = Some(spare.collect());
        answer.failover = self.survives_host_loss().then(|| {
            let get_name = |host| self.host_ids().name(host);
            write_failover(self, layout, &layout.failover, &|host| host, &get_name)
        });
        answer.domain_failover = self.failure_domains().map(|domains| {
            let domain_of = |host: Bin| domains.level.domain_of[host];
            let get_name = |domain: usize| domains.names[domain].as_str();
            write_failover(self, layout, &layout.domain_failover, &domain_of, &get_name)
        });
        answer
    }

    fn read_answer(&self, answer: &Answer) -> Result<Layout, Invalid> {
        let spare = answer.spare.iter().flatten().enumerate();
        let spare =
            spare.map(|(at, id)| self.host_ids().index(id).map_err(|e| e.at_entry("spare", at)));
        let assignment = answer.indices(self.vm_ids(), self.host_ids())?;
        let find_host = |name: &str| self.host_ids().index(name);
        Ok(Layout {
            failover: read_failover(
                self,
                answer.failover.as_ref(),
                &assignment,
                &|host| host,
                &find_host,
            )
            .map_err(|e| e.at("failover"))?,
            domain_failover: read_domain_failover(self, answer, &assignment)
                .map_err(|e| e.at("domain_failover"))?,
            assignment,
            spare: spare.collect::<Result<_, _>>()?,
        })
    }

    fn portray(&self, layout: &Layout) -> Option<ReportData<'_>> {
        Some(ReportData::Fleet(FleetData::from_layout(self, layout)))
    }

    fn analyse(&self, layout: &Layout) -> Option<Analysis<'_>> {
        Some(Analysis::Fleet(FleetAnalysis::from_layout(self, layout).into()))
    }
}

/// The table of `restarts` by the domain of each VM's host. `domain_of` maps a host to its domain.
fn write_failover<'a>(
    problem: &Placement,
    layout: &Layout,
    restarts: &[Bin],
    domain_of: &dyn Fn(Bin) -> usize,
    get_name: &dyn Fn(usize) -> &'a str,
) -> FailoverTable {
    let (vms, hosts) = (problem.vm_ids(), problem.host_ids());
    let get_domain = |vm: Item| domain_of(layout.assignment[vm]);
    let mut restarts: Vec<_> = placed(restarts).collect();
    restarts.retain(|&(vm, _)| layout.assignment[vm] != UNASSIGNED);
    restarts.sort_by_scalar(|&(vm, _)| get_domain(vm));
    let write_entry = |lost: &[(Item, Bin)]| {
        let targets = lost.iter().map(|&(vm, to)| (vms.name(vm), hosts.name(to)));
        (get_name(get_domain(lost[0].0)), targets.collect::<Named<String>>())
    };
    restarts.chunk_by(|a, b| get_domain(a.0) == get_domain(b.0)).map(write_entry).collect()
}

/// A VM that is listed under a domain other than its own is left without a host to restart on.
fn read_failover(
    problem: &Placement,
    table: Option<&FailoverTable>,
    assignment: &[Bin],
    domain_of: &dyn Fn(Bin) -> usize,
    find_domain: &dyn Fn(&str) -> Result<usize, Invalid>,
) -> Result<Vec<Bin>, Invalid> {
    let (vms, hosts) = (problem.vm_ids(), problem.host_ids());
    let (mut failover, mut strays) = (vec![UNASSIGNED; assignment.len()], Vec::new());
    for (name, restarts) in table.into_iter().flat_map(Named::iter) {
        let failed = find_domain(name).map_err(|e| e.at(name))?;
        for (vm, to) in restarts.iter() {
            let here = |invalid: Invalid| invalid.at(vm).at(name);
            let vm = vms.index(vm).map_err(here)?;
            failover[vm] = hosts.index(to).map_err(here)?;
            let is_own = assignment[vm] != UNASSIGNED && domain_of(assignment[vm]) == failed;
            strays.extend((!is_own).then_some(vm));
        }
    }
    strays.into_iter().for_each(|vm| failover[vm] = UNASSIGNED);
    Ok(failover)
}

/// Without `survive_domain_loss`, as under `--no-failover`, the table is ignored.
fn read_domain_failover(
    problem: &Placement,
    answer: &Answer,
    assignment: &[Bin],
) -> Result<Vec<Bin>, Invalid> {
    let Some(FailureDomains { level, names, .. }) = problem.failure_domains() else {
        return Ok(Vec::new());
    };
    let known: IndexSet<_> = names.iter().map(String::as_str).collect();
    let find_domain = |name: &str| {
        let index = known.get_index_of(&*normalize_unicode(name));
        index.ok_or_else(|| Invalid::unknown(&level.name, name, known.iter().copied()))
    };
    let table = answer.domain_failover.as_ref();
    read_failover(problem, table, assignment, &|host| level.domain_of[host], &find_domain)
}
