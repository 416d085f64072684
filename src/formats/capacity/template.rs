//! The VM whose copies are counted.

use std::iter::repeat_n;

use indexmap::IndexSet;

use super::cluster::Cluster;
use crate::engine::{Item, Problem};
use crate::math::SharedSort;
use crate::problems::placement::{Fleet, Quantity, Vm, lookup};
use crate::problems::{Invalid, Named, decimal};

#[derive(Clone)]
pub(super) struct Template {
    /// The id of the VM whose rules the copies keep.
    pub source: Option<String>,
    /// Only the demand, the load and the package are set.
    pub vm: Vm,
}

/// A VM that is new and has the size of `vm`.
pub(super) fn copy_size(vm: &Vm) -> Vm {
    Vm { demand: vm.demand.clone(), load: vm.load.clone(), ..Vm::default() }
}

impl Template {
    /// Reads an id, a unique name, or a size such as `cpu=4,memory=16`.
    pub fn parse(text: &str, whole: &Cluster) -> Result<Self, Invalid> {
        let ids = whole.placement.vm_ids();
        let has_name = |&vm: &Item| whole.placement.vm_name(vm) == Some(text);
        let named: Vec<_> = (0..ids.len()).filter(has_name).take(2).collect();
        let template = match (ids.indices(text), &named[..]) {
            (Ok(range), _) if !range.is_empty() => Self::from_vm(whole, range.start),
            (Ok(_), _) => {
                let entry = whole.fleet.vms.iter().find(|vm| vm.id == text);
                Self::from_entry(text, entry.unwrap_or(&Vm::default()))
            }
            (Err(_), &[vm]) => Self::from_vm(whole, vm),
            (Err(_), [_, _]) => {
                let remedy = format!("give an id, such as {}", ids.list(&named));
                return Err(Invalid::new(format!("several VMs have the name `{text}`"), remedy));
            }
            (Err(_), _) if text.contains('=') => Self::parse_size(text, whole)?,
            (Err(Invalid { cause, remedy, .. }), _) => {
                let remedy = format!("{remedy} (a size such as cpu=4,memory=16 works too)");
                return Err(Invalid::new(cause, remedy));
            }
        };
        let quantities = template.vm.demand.iter().map(|(_, it)| it).chain(&template.vm.load);
        if quantities.flat_map(Quantity::values).all(|&value| value == 0.0) {
            let cause = format!("`{text}` demands nothing, so any number of copies fit");
            return Err(Invalid::new(cause, "give a VM with a demand"));
        }
        Ok(template)
    }

    fn from_vm(cluster: &Cluster, vm: Item) -> Self {
        Self::from_entry(cluster.placement.vm_ids().name(vm), get_entry(&cluster.fleet, vm))
    }

    fn from_entry(id: &str, entry: &Vm) -> Self {
        Self {
            source: Some(id.into()),
            vm: Vm { package: entry.package.clone(), ..copy_size(entry) },
        }
    }

    fn parse_size(text: &str, whole: &Cluster) -> Result<Self, Invalid> {
        let capacities = whole.fleet.hosts.iter().flat_map(|host| host.capacity.iter());
        let known: IndexSet<_> = capacities.map(|(name, _)| name.to_ascii_lowercase()).collect();
        let has_load = whole.fleet.vms.iter().any(|vm| vm.load.is_some());
        let mut vm = Vm::default();
        for part in text.split(',') {
            let pair = part.split_once('=').and_then(|(name, value)| {
                Some((name.trim().to_ascii_lowercase(), value.trim().parse().ok()?))
            });
            let Some((name, value)) = pair else {
                let remedy = "write it as cpu=4,memory=16, in the units of the instance";
                return Err(Invalid::new(format!("`{part}` is not RESOURCE=NUMBER"), remedy));
            };
            Invalid::unless_quantity(value)?;
            match name.as_str() {
                "load" if has_load => vm.load = Some(value.into()),
                name if known.contains(name) => vm.demand.0.push((name.into(), value.into())),
                name => {
                    return Err(Invalid::unknown("resource", name, known.iter().map(|it| &**it)));
                }
            }
        }
        if has_load && vm.load.is_none() {
            let get_cpu = |vm: &Vm| get_peak(find_demand(vm, "cpu"));
            let sum = |get: &dyn Fn(&Vm) -> f64| -> f64 {
                whole.fleet.vms.iter().map(|vm| get(vm) * vm.count.unwrap_or(1) as f64).sum()
            };
            let load_per_cpu = sum(&|vm| get_peak(vm.load.as_ref())) / sum(&get_cpu).max(1e-9);
            vm.load = Some(decimal((1e3 * load_per_cpu * get_cpu(&vm)).ceil() / 1e3).into());
        }
        Ok(Self { source: None, vm })
    }

    /// The size of the median VM among those that demand anything.
    pub fn find_median(cluster: &Cluster) -> Option<Self> {
        let problem = &cluster.placement;
        let get_size = |vm: Item| problem.costs.size(problem.shape(vm));
        let mut vms: Vec<_> = (0..problem.items()).filter(|&vm| get_size(vm) > 0.0).collect();
        vms.sort_by_scalar(|&vm| get_size(vm));
        let median = *vms.get(vms.len() / 2)?;
        Some(Self { source: None, vm: copy_size(get_entry(&cluster.fleet, median)) })
    }

    /// The demand of one copy, with its load.
    pub fn list_demand(&self) -> Named<Quantity> {
        let load = self.vm.load.iter().map(|load| ("load", load));
        self.vm.demand.iter().chain(load).map(|(name, it)| (name, it.clone())).collect()
    }

    /// The fleet of `cluster` with a last entry for the copies, and whether they keep the rules of
    /// `source`. That needs `source` to be in the cluster.
    pub fn add_entry(&self, cluster: &Cluster) -> (Fleet, bool) {
        let ids = cluster.placement.vm_ids();
        let id = cluster.create_id_prefix("additional");
        let mut fleet = Fleet { min_hosts: 0, ..cluster.fleet.clone() };
        let Some((name, source)) =
            self.source.as_ref().and_then(|name| Some((name, ids.indices(name).ok()?)))
        else {
            cluster.add_members(&mut fleet, [id.clone()]);
            fleet.vms.push(Vm { id, ..copy_size(&self.vm) });
            return (fleet, false);
        };
        let is_source = |other: &String| {
            other == name
                || (!source.is_empty()
                    && ids.indices(other).is_ok_and(|it| it.contains(&source.start)))
        };
        for rule in &mut fleet.rules {
            for names in std::iter::once(&mut rule.vms).chain(&mut rule.others) {
                if names.iter().any(is_source) {
                    names.push(id.clone());
                }
            }
        }
        fleet.vms.push(Vm { id, ..self.vm.clone() });
        (fleet, true)
    }
}

fn get_entry(fleet: &Fleet, vm: Item) -> &Vm {
    let mut copies = fleet.vms.iter().flat_map(|entry| repeat_n(entry, entry.count.unwrap_or(1)));
    copies.nth(vm).unwrap_or(&fleet.vms[0])
}

/// What `vm` demands of `resource`, which may be `load`.
pub(super) fn find_demand<'a>(vm: &'a Vm, resource: &str) -> Option<&'a Quantity> {
    if resource == "load" { vm.load.as_ref() } else { lookup(&vm.demand, resource) }
}

pub(super) fn get_peak(quantity: Option<&Quantity>) -> f64 {
    quantity.into_iter().flat_map(Quantity::values).copied().fold(0.0, f64::max)
}
