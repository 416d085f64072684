//! The disruption budgets, and the order in which VMs are evicted.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::engine::{Item, Problem};
use crate::math::SharedSort;
use crate::problems::placement::{Evictions, Placement};
use crate::problems::{Invalid, limits};

/// A VM under a rule that counts other VMs is as hard to place as one so many times its size.
const RULE_DIFFICULTY: f64 = 4.0;

#[derive(Clone, Debug)]
pub(crate) struct EvictionModel {
    /// The name and the `max` of each budget.
    budgets: Vec<(String, usize)>,
    budgets_of: Vec<SmallVec<[usize; 1]>>,
    /// Each VM with its tier, the hardest first. Within a tier, difficulties differ by under 2 times.
    order: Vec<(i32, Item)>,
}

impl EvictionModel {
    pub fn new(evictions: &Evictions, placement: &Placement) -> Result<Self, Invalid> {
        let mut budgets_of = vec![SmallVec::new(); placement.items()];
        let mut entry_count = 0;
        for (index, budget) in evictions.budgets.iter().enumerate() {
            let locate = |invalid: Invalid| invalid.at_entry("budgets", index).at("evictions");
            if budget.max == 0 {
                let remedy = "give 1 or more, or set `movable` to false on its VMs";
                return Err(locate(Invalid::new("`max` is 0", remedy).at("max")));
            }
            for (position, id) in budget.vms.iter().enumerate() {
                let vms = placement.vm_ids().indices(id);
                let vms = vms.map_err(|invalid| locate(invalid.at_entry("vms", position)))?;
                entry_count += vms.len();
                Invalid::unless_within(entry_count, limits::RULE_ENTRIES, "VMs in budgets")
                    .map_err(locate)?;
                for budgets in budgets_of[vms]
                    .iter_mut()
                    .filter(|it: &&mut SmallVec<_>| it.last() != Some(&index))
                {
                    budgets.push(index);
                }
            }
        }
        let mut order: Vec<_> =
            (0..placement.items()).map(|vm| (compute_tier(placement, vm), vm)).collect();
        order.sort_by_scalar(|&(tier, _)| f64::from(tier));
        let budgets = evictions.budgets.iter().map(|it| (it.name.clone(), it.max)).collect();
        Ok(Self { budgets, budgets_of, order })
    }

    /// The waves of the VMs for which `is_evicted`. The `urgent_vms` and then the hardest go first,
    /// while there is room.
    pub fn build_waves(
        &self,
        placement: &Placement,
        is_evicted: impl Fn(Item) -> bool,
        urgent_vms: &[Item],
    ) -> Vec<Vec<Item>> {
        let evicted = self.order.iter().filter(|&&(_, vm)| is_evicted(vm));
        let (urgent, others): (Vec<&(i32, Item)>, Vec<_>) =
            evicted.partition(|(_, vm)| urgent_vms.contains(vm));
        let mut waves: Vec<Vec<Item>> = Vec::new();
        // For each limit, the first wave of the tier that has room, and its count there.
        let mut cursors = FxHashMap::<usize, (usize, usize)>::default();
        for tier in [&urgent, &others].into_iter().flat_map(|vms| vms.chunk_by(|a, b| a.0 == b.0)) {
            let first_wave = waves.len();
            cursors.clear();
            for &&(_, vm) in tier {
                let limits = || self.iter_wave_limits(placement, vm);
                let open_waves = limits().filter_map(|(key, _)| Some(cursors.get(&key)?.0));
                let wave = open_waves.max().unwrap_or(first_wave);
                for (key, max) in limits() {
                    let cursor = cursors.entry(key).or_insert((wave, 0));
                    let count = if cursor.0 == wave { cursor.1 + 1 } else { 1 };
                    *cursor = if count == max { (wave + 1, 0) } else { (wave, count) };
                }
                waves.resize_with(waves.len().max(wave + 1), Vec::new);
                waves[wave].push(vm);
            }
        }
        waves
    }

    /// A key and a limit for each set that `vm` is in and of which a wave evicts only a few. An
    /// evicted VM holds its domain until it has ended, so a rule on domains allows one.
    fn iter_wave_limits(
        &self,
        placement: &Placement,
        vm: Item,
    ) -> impl Iterator<Item = (usize, usize)> {
        let limits_domains = |index: &&usize| {
            let level = placement.constraints()[**index].get_arrival_level();
            level.is_some_and(|level| !placement.levels()[level].is_by_host())
        };
        let rules = placement.constraints_of(vm).iter().filter(limits_domains);
        let budgets = self.budgets_of[vm].iter().map(|&index| (index, self.budgets[index].1));
        budgets.chain(rules.map(|index| (self.budgets.len() + index, 1)))
    }

    /// A sentence for each budget that one `wave` exceeds.
    pub fn describe_exceeded_budgets(&self, wave: &[Item]) -> Vec<String> {
        let mut indices: Vec<_> = wave.iter().flat_map(|&vm| &self.budgets_of[vm]).collect();
        indices.sort_unstable();
        let describe = |run: &[&usize]| {
            let (name, max) = &self.budgets[*run[0]];
            (run.len() > *max)
                .then(|| format!("it evicts {} VMs of {name}, which allows {max}", run.len()))
        };
        indices.chunk_by(|a, b| a == b).filter_map(describe).collect()
    }
}

/// Lower for a VM that is harder to place.
fn compute_tier(placement: &Placement, vm: Item) -> i32 {
    let mut constraints =
        placement.constraints_of(vm).iter().map(|&it| &placement.constraints()[it]);
    let factor = if constraints.any(|it| !it.restricts_hosts()) { RULE_DIFFICULTY } else { 1.0 };
    -libm::frexp((factor * placement.size(vm)).max(f64::MIN_POSITIVE)).1
}
