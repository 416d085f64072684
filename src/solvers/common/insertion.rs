//! Greedy insertion: the step that constructive solvers and repairs share.

use rand::RngExt;

use crate::engine::{Bin, Effort, Item, Journal, Meter, Move, Problem, Random, State, UNASSIGNED};
use crate::kernels::{Level, first_finite, first_lowest};
use crate::math::SharedSort;

/// How many of its preferred bins a group tries, and then how many spread over all the bins, before
/// its items go wherever they break the least.
const GROUP_TRIES: usize = 64;
/// How many it tries where failing is cheap.
const FEW_TRIES: usize = 4;
/// The most bins that an item which fits none compares, for where it breaks least.
const MAX_FALLBACK_BINS: usize = 256;
/// How many an item compares once the time is up.
const HASTY_TRIES: usize = 32;
/// How many random bins an item tries when it is to go anywhere.
const RANDOM_TRIES: usize = 16;

/// Puts unassigned items into bins, and keeps the problem's groups whole where it can.
#[derive(Clone)]
pub(crate) struct Inserter<'a, P> {
    problem: &'a P,
    /// The groups, largest items first.
    groups: Vec<Vec<Item>>,
    group_of: Vec<Option<usize>>,
    prices: Vec<f32>,
    /// Scratch space: the prices of a group's first item, and its unassigned items.
    leads: Vec<f32>,
    pending: Vec<Item>,
    journal: Journal,
    /// Where the next-fit of a late run goes on.
    next_fit_bin: Bin,
}

impl<'a, P: Problem> Inserter<'a, P> {
    pub fn new(problem: &'a P) -> Self {
        let mut groups = problem.groups().to_vec();
        let mut group_of = vec![None; if groups.is_empty() { 0 } else { problem.items() }];
        for (index, group) in groups.iter_mut().enumerate() {
            group.sort_by_scalar(|&item| -problem.size(item));
            group.iter().for_each(|&item| group_of[item] = Some(index));
        }
        Self {
            problem,
            groups,
            group_of,
            prices: vec![0.0; problem.bins()],
            leads: Vec::new(),
            pending: Vec::new(),
            journal: Journal::default(),
            next_fit_bin: 0,
        }
    }

    /// Assigns each unassigned item of `order` to the bin that `choose` picks from its prices.
    pub fn insert_all(
        &mut self,
        state: &mut impl State,
        order: &[Item],
        meter: &mut Meter,
        mut choose: impl FnMut(Item, &[f32]) -> Option<Bin>,
    ) {
        for &item in order {
            if meter.is_cancelled() {
                return;
            }
            if state.assignment()[item] != UNASSIGNED || self.insert_if_late(state, item, meter) {
                continue;
            }
            match self.group(item) {
                Some(group) => self.insert_group(state, group, meter, &mut choose),
                None => self.insert(state, item, meter, &mut choose),
            }
        }
    }

    /// Like [`insert_all`](Self::insert_all), but leaves items out once the run is late.
    pub fn insert_until_late(
        &mut self,
        state: &mut impl State,
        order: &[Item],
        meter: &mut Meter,
        mut choose: impl FnMut(Item, &[f32]) -> Option<Bin>,
    ) {
        for &item in order {
            if meter.is_late() {
                return;
            }
            self.insert_all(state, &[item], meter, &mut choose);
        }
    }

    /// Puts each unassigned item of `order` in its cheapest bin. Once the run is late it looks at few
    /// of many bins: the first that fits or, where items take time, a sample for the earliest end.
    pub fn best_fit_in_time(&mut self, state: &mut impl State, order: &[Item], meter: &mut Meter) {
        let bins = self.problem.bins();
        for &item in order {
            if state.assignment()[item] == UNASSIGNED && self.is_hasty(meter) {
                let is_timed = state.bottleneck().is_some() && self.group(item).is_none();
                match is_timed.then(|| soonest_of_few(state, item, bins)).flatten() {
                    Some(to) => state.apply(Move { item, to }),
                    None => self.first_fit_all(state, &[item], meter),
                }
            } else {
                self.insert_all(state, &[item], meter, |_, prices| cheapest(prices));
            }
        }
    }

    /// Does what [`insert_all`](Self::insert_all) does with [`first`], without pricing the bins
    /// past the first fit.
    pub fn first_fit_all(&mut self, state: &mut impl State, order: &[Item], meter: &mut Meter) {
        for &item in order {
            if meter.is_cancelled() {
                return;
            }
            if state.assignment()[item] != UNASSIGNED || self.insert_if_late(state, item, meter) {
                continue;
            }
            let is_single = self.group(item).is_none();
            match is_single.then(|| state.select_first_fit(item, &mut self.prices)).flatten() {
                Some(to) => {
                    meter.spend_deltas(scan_effort(to));
                    state.apply(Move { item, to });
                }
                None => self.insert_all(state, &[item], meter, |_, prices| first(prices)),
            }
        }
    }

    /// Like [`first_fit_all`](Self::first_fit_all), but among many bins it gives up at the time limit.
    /// Returns whether it finished.
    pub fn first_fit_until_hasty(
        &mut self,
        state: &mut impl State,
        order: &[Item],
        meter: &mut Meter,
    ) -> bool {
        order.iter().all(|&item| {
            self.first_fit_all(state, &[item], meter);
            !self.is_hasty(meter)
        })
    }

    /// Like [`insert_all`](Self::insert_all), but gives up at the first item or group that fits nowhere.
    pub fn try_all(
        &mut self,
        state: &mut impl State,
        order: &[Item],
        meter: &mut Meter,
        mut choose: impl FnMut(Item, &[f32]) -> Option<Bin>,
    ) -> bool {
        order.iter().all(|&item| {
            let mut items = if self.group(item).is_some() {
                self.group_members(item).to_vec()
            } else {
                vec![item]
            };
            items.retain(|&item| state.assignment()[item] == UNASSIGNED);
            items.is_empty() || self.insert_whole(state, &items, FEW_TRIES, meter, &mut choose)
        })
    }

    /// Does [`evict`] with whole groups.
    pub fn evict(&self, state: &mut impl State, items: Vec<Item>) -> Vec<Item> {
        evict(self.problem, state, items, |item| self.group_members(item))
    }

    /// The items of the group that `item` is in, if it is in one.
    pub fn group_members(&self, item: Item) -> &[Item] {
        self.group(item).map_or(&[], |group| &self.groups[group])
    }

    fn group(&self, item: Item) -> Option<usize> {
        self.group_of.get(item).copied().flatten()
    }

    /// Whether the run is late and has too many bins to look at all of them.
    #[inline]
    fn is_hasty(&self, meter: &mut Meter) -> bool {
        self.problem.bins() > MAX_FALLBACK_BINS && meter.is_late()
    }

    /// Past the time limit, assigns an item that is slow to price by next-fit, and returns whether
    /// it did. Once a construction from nothing is infeasible, any bin will do.
    #[inline]
    fn insert_if_late(&mut self, state: &mut impl State, item: Item, meter: &mut Meter) -> bool {
        let bin_count = self.problem.bins();
        if !self.is_hasty(meter) {
            return false;
        }
        if !state.score().is_feasible() && self.problem.start().is_none() {
            state.apply(Move { item, to: item % bin_count });
            return true;
        }
        if self.group(item).is_some() || !self.problem.is_slow_to_price(item) {
            return false;
        }
        let first = self.next_fit_bin;
        let soonest = state.bottleneck().and_then(|_| soonest_of_few(state, item, bin_count));
        let mut bins = (first..bin_count).chain(0..first);
        let Some(to) = soonest.or_else(|| bins.find(|&to| state.blend(item, to, 0.0).is_finite()))
        else {
            return false;
        };
        self.next_fit_bin = first.min(to).max(to.saturating_sub(HASTY_TRIES));
        state.apply(Move { item, to });
        true
    }

    fn insert(
        &mut self,
        state: &mut impl State,
        item: Item,
        meter: &mut Meter,
        choose: &mut impl FnMut(Item, &[f32]) -> Option<Bin>,
    ) {
        let to = choose(item, self.scan(state, item, meter)).unwrap_or_else(|| {
            let max_count = if self.is_hasty(meter) { FEW_TRIES } else { MAX_FALLBACK_BINS };
            let stride = self.problem.bins().div_ceil(max_count).max(1);
            let bins = (item % stride..self.problem.bins()).step_by(stride);
            meter.spend_deltas(bins.len() as Effort);
            bins.min_by_key(|&to| state.delta(&[Move { item, to }])).unwrap_or(UNASSIGNED)
        });
        state.apply(Move { item, to });
    }

    fn insert_group(
        &mut self,
        state: &mut impl State,
        group: usize,
        meter: &mut Meter,
        choose: &mut impl FnMut(Item, &[f32]) -> Option<Bin>,
    ) {
        let mut items = std::mem::take(&mut self.pending);
        items.clear();
        items.extend(self.groups[group].iter().filter(|&&at| state.assignment()[at] == UNASSIGNED));
        let tries = if self.is_hasty(meter) { FEW_TRIES } else { 2 * GROUP_TRIES };
        if !self.insert_whole(state, &items, tries, meter, choose) {
            items.iter().for_each(|&item| self.insert(state, item, meter, choose));
        }
        self.pending = items;
    }

    /// The first item's bin decides where the others can go, so it tries one bin after another.
    fn insert_whole(
        &mut self,
        state: &mut impl State,
        items: &[Item],
        tries: usize,
        meter: &mut Meter,
        choose: &mut impl FnMut(Item, &[f32]) -> Option<Bin>,
    ) -> bool {
        self.scan(state, items[0], meter);
        self.leads.clone_from(&self.prices);
        for tried in 0..tries {
            let (lead, stride) = match tried < GROUP_TRIES {
                true => (choose(items[0], &self.leads), 1),
                false => (first(&self.leads), self.leads.len().div_ceil(GROUP_TRIES)),
            };
            let Some(lead) = lead else { break };
            self.journal.checkpoint();
            self.journal.apply(state, Move { item: items[0], to: lead });
            self.leads[lead..].iter_mut().take(stride).for_each(|price| *price = f32::INFINITY);
            let whole = items[1..].iter().all(|&item| {
                let to = choose(item, self.scan(state, item, meter));
                // The bins that this try reached would most likely lead to the same dead end.
                to.inspect(|&to| self.leads[to] = f32::INFINITY)
                    .map(|to| self.journal.apply(state, Move { item, to }))
                    .is_some()
            });
            if whole {
                return true;
            }
            self.journal.rollback(state);
        }
        false
    }

    fn scan(&mut self, state: &mut impl State, item: Item, meter: &mut Meter) -> &[f32] {
        meter.spend_deltas(scan_effort(self.prices.len()));
        state.price_bins(item, &mut self.prices);
        &self.prices
    }
}

/// Unassigns the violating `items`, the smallest first, with their `group_members`. Returns them,
/// the largest first.
pub(crate) fn evict<'a>(
    problem: &impl Problem,
    state: &mut impl State,
    mut items: Vec<Item>,
    group_members: impl Fn(Item) -> &'a [Item],
) -> Vec<Item> {
    items.sort_by_scalar(|&item| problem.size(item));
    let mut evicted = Vec::new();
    for item in items {
        let before = state.score().violation;
        if before == 0 {
            break;
        }
        let undo = state.replace(Move { item, to: UNASSIGNED });
        if state.score().violation < before {
            let group_members =
                group_members(item).iter().copied().filter(|&member| member != item);
            group_members.clone().for_each(|item| state.apply(Move { item, to: UNASSIGNED }));
            evicted.extend(group_members.chain([item]));
        } else {
            state.apply(undo);
        }
    }
    evicted.reverse();
    evicted
}

/// Of some bins spread over them all, the one in which an item would end first.
fn soonest_of_few(state: &mut impl State, item: Item, bins: usize) -> Option<Bin> {
    let stride = bins.div_ceil(HASTY_TRIES);
    let ends = (item % stride..bins).step_by(stride).map(|to| (state.blend(item, to, 1.0), to));
    ends.filter(|end| end.0.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, to)| to)
}

/// The deltas that a scan of so many bins counts for.
pub(crate) fn scan_effort(bins: usize) -> Effort {
    4 + bins as Effort / 32
}

/// The first bin with a finite price.
pub(crate) fn first(prices: &[f32]) -> Option<Bin> {
    first_finite(Level::new(), prices)
}

/// The first bin with the lowest finite price.
pub(crate) fn cheapest(prices: &[f32]) -> Option<Bin> {
    first_lowest(Level::new(), prices)
}

/// A random bin with a finite price, unless `RANDOM_TRIES` draws find none.
pub(crate) fn sample_feasible_bin(prices: &[f32], random: &mut Random) -> Option<Bin> {
    let mut bins = (0..RANDOM_TRIES).map(|_| random.random_range(0..prices.len()));
    bins.find(|&bin| prices[bin].is_finite())
}

/// The first bin with a finite price from `start` on, or else before it.
pub(crate) fn find_next_feasible_bin(prices: &[f32], start: Bin) -> Option<Bin> {
    first(&prices[start..]).map(|offset| start + offset).or_else(|| first(prices))
}

/// Every item, the largest first. A group counts as one item, as large as all its members.
pub(crate) fn decreasing(problem: &impl Problem) -> Vec<Item> {
    let mut sizes: Vec<_> = (0..problem.items()).map(|item| problem.size(item)).collect();
    for group in problem.groups() {
        let total = group.iter().map(|&item| sizes[item]).sum();
        group.iter().for_each(|&item| sizes[item] = total);
    }
    let mut order: Vec<_> = (0..problem.items()).collect();
    sort_by_decreasing_size(&mut order, &sizes);
    order
}

/// Sorts `items` stably by their entry in `sizes`. It is not generic, so it is compiled once.
pub(crate) fn sort_by_decreasing_size(items: &mut [Item], sizes: &[f64]) {
    items.sort_by_scalar(|&index| -sizes[index]);
}
