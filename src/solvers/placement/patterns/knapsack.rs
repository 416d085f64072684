//! Finds the patterns on one cohort of hosts whose prices most exceed their watts, by depth-first
//! branch and bound. Each candidate in turn leads a search among those after it.

use smallvec::SmallVec;

use super::candidate::Candidate;
use super::outlook::{Outlook, Standing};
use super::pattern::{Pattern, empty_watts, split};
use super::sieve::Sieve;
use crate::engine::{Effort, Meter};
use crate::problems::placement::{HostType, Placement};

/// The search recurses once for each VM, and goes no deeper than this.
const DEEPEST: usize = 400;
/// A varied search leaves a shape alone once it is in so many patterns for each of its VMs.
const USES: usize = 3;

/// Which patterns to look for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Wanted {
    /// Good ones that have few VMs in common.
    Varied,
    /// The best one.
    Best,
    /// All that pass the threshold with at most so many VMs.
    All(usize),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Query {
    pub wanted: Wanted,
    /// The gain that a pattern must pass.
    pub threshold: f64,
    /// The least difference in gain that matters.
    pub tolerance: f64,
    /// The most nodes for each leader.
    pub nodes: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Knapsack<'a> {
    /// The patterns that passed the threshold.
    pub found: Vec<Pattern>,
    /// Once every leader is searched, at least the gain of any pattern.
    pub ceiling: f64,
    /// Whether nothing was left out for lack of nodes.
    pub exact: bool,
    problem: &'a Placement,
    host: &'a HostType,
    cohort: usize,
    query: Query,
    items: Vec<Candidate>,
    demands: Vec<i64>,
    outlook: Outlook,
    sieve: Sieve,
    /// The set of candidates still in use, and how much more each may be used.
    open: Vec<u64>,
    uses: Vec<usize>,
    leader: usize,
    nodes: u64,
    scanned: u64,
    room: Vec<i64>,
    chosen: Vec<usize>,
    best: Vec<usize>,
    bar: f64,
    /// The branches that wait at every depth, with their ceilings.
    branches: Vec<(usize, f64)>,
}

impl<'a> Knapsack<'a> {
    pub fn new(
        problem: &'a Placement,
        cohort: usize,
        (vms, prices, stay): (&[usize], &[f64], f64),
        query: Query,
        meter: &mut Meter,
    ) -> Self {
        let host = problem.get_host_class_type(cohort);
        let rising = host.curve.points().is_sorted();
        let shapes = problem.shapes().iter().enumerate();
        let candidates =
            shapes.filter(|&(s, shape)| vms[s] > 0 && host.admits(shape)).flat_map(|(s, shape)| {
                let fits =
                    shape.demand.iter().zip(&host.limit).filter_map(|(d, l)| l.checked_div(*d));
                let copies = fits.fold(vms[s] as i64, i64::min) as usize;
                let value = prices[s] - host.activity_watts(shape);
                split(&problem.host_classes()[cohort], s, copies).map(move |(copies, fee)| {
                    Candidate { shape: s, value: value + fee.map_or(0.0, |fee| fee + stay), copies }
                })
            });
        let mut items: Vec<_> =
            candidates.filter(|item| item.copies > 0 && (item.value > 0.0 || !rising)).collect();
        items.sort_by(|a, b| b.value.total_cmp(&a.value));
        let demands: Vec<_> =
            items.iter().flat_map(|item| &problem.shapes()[item.shape].demand).copied().collect();
        let sieve = Sieve::new(&host.limit, &demands, items.len());
        let mut open = vec![0; sieve.words];
        (0..items.len()).for_each(|item| open[item / 64] |= 1 << (item % 64));
        meter.spend((4 * items.len() + 100) as Effort);
        Self {
            found: Vec::new(),
            ceiling: query.threshold,
            exact: true,
            outlook: Outlook::new(problem, host, &items, meter),
            uses: items.iter().map(|item| USES * vms[item.shape]).collect(),
            leader: 0,
            nodes: 0,
            scanned: 0,
            room: host.limit.clone(),
            chosen: Vec::new(),
            best: Vec::new(),
            bar: 0.0,
            branches: Vec::new(),
            problem,
            host,
            cohort,
            query,
            items,
            demands,
            sieve,
            open,
        }
    }

    /// Searches under the next leader, and says whether there was one.
    pub fn step(&mut self, meter: &mut Meter) -> bool {
        let leader = self.leader;
        if leader == self.items.len() {
            return false;
        }
        self.leader += 1;
        let standing = self.outlook.with(self.outlook.start, leader);
        let ceiling = self.outlook.ceiling(standing, leader);
        if ceiling <= self.query.threshold {
            return true;
        }
        (self.bar, self.nodes) = (self.query.threshold, 0);
        let whole = self.uses[leader] > 0 && self.visit(leader, 1, standing, 0.0);
        let exact = whole && !self.uses.contains(&0);
        self.exact &= exact;
        let settled = exact && !matches!(self.query.wanted, Wanted::All(_));
        self.ceiling = self.ceiling.max(if settled { self.bar } else { ceiling });
        if self.query.wanted == Wanted::Best && !self.best.is_empty() {
            (self.found, self.query.threshold) = (vec![self.pattern(&self.best)], self.bar);
            self.best.clear();
        } else if !self.best.is_empty() {
            self.found.push(self.pattern(&self.best));
        }
        for item in self.best.drain(..) {
            self.uses[item] = self.uses[item].saturating_sub(1);
            self.open[item / 64] &= !(u64::from(self.uses[item] == 0) << (item % 64));
        }
        meter.spend(3 * self.nodes + std::mem::take(&mut self.scanned) / 4 + 5);
        true
    }

    fn pattern(&self, items: &[usize]) -> Pattern {
        Pattern::new(self.cohort, items.iter().map(|&item| self.items[item].shape))
    }

    fn demand(&self, item: usize) -> &[i64] {
        &self.demands[item * self.room.len()..][..self.room.len()]
    }

    fn load(&mut self, item: usize, times: i64) {
        let demand = &self.demands[item * self.room.len()..];
        self.room.iter_mut().zip(demand).for_each(|(room, demand)| *room -= demand * times);
    }

    /// Adds the `copy`-th VM of `item` and searches on. False if that was cut short.
    fn visit(&mut self, item: usize, copy: usize, standing: Standing, value: f64) -> bool {
        self.nodes += 1;
        if self.nodes > self.query.nodes || self.chosen.len() == DEEPEST {
            return false;
        }
        let value = value + self.items[item].value;
        self.load(item, 1);
        self.chosen.push(item);
        self.consider(value);
        let base = self.branches.len();
        if self.query.wanted != Wanted::All(self.chosen.len()) {
            self.branch(item + usize::from(copy == self.items[item].copies), standing);
        }
        let mut whole = true;
        for index in base..self.branches.len() {
            let (next, ceiling) = self.branches[index];
            if ceiling > self.bar && self.demand(next).iter().zip(&self.room).all(|(d, r)| d <= r) {
                let copy = if next == item { copy + 1 } else { 1 };
                whole = self.visit(next, copy, self.outlook.with(standing, next), value);
                if !whole {
                    break;
                }
            }
        }
        self.branches.truncate(base);
        self.chosen.pop();
        self.load(item, -1);
        whole
    }

    /// Keeps the chosen VMs if they pass the bar.
    fn consider(&mut self, value: f64) {
        let used = self
            .problem
            .utilisation_dimensions()
            .map(|column| self.host.limit[column] - self.room[column]);
        let watts = match used.len() {
            0 => self.host.curve.idle(),
            _ => self.host.watts(&used.collect::<SmallVec<[i64; 4]>>()),
        };
        let gain = value + empty_watts(self.host) - watts;
        if gain > self.bar && matches!(self.query.wanted, Wanted::All(_)) {
            self.found.push(self.pattern(&self.chosen));
        } else if gain > self.bar {
            self.bar = gain + self.query.tolerance;
            self.best.clone_from(&self.chosen);
        }
    }

    /// Lists the candidates from `first` on that may pass the bar, the most promising in front.
    fn branch(&mut self, first: usize, standing: Standing) {
        let base = self.branches.len();
        let mut mask = u64::MAX << (first % 64);
        for word in first / 64..self.sieve.words {
            let mut set = self.sieve.word(&self.room, word) & self.open[word] & mask;
            mask = u64::MAX;
            while set != 0 {
                let item = word * 64 + set.trailing_zeros() as usize;
                set &= set - 1;
                self.scanned += 1;
                if self.outlook.ceiling(standing, item) <= self.bar {
                    return;
                }
                let ceiling = self.outlook.ceiling(self.outlook.with(standing, item), item);
                if ceiling > self.bar {
                    let last = self.branches.len();
                    self.branches.push((item, ceiling));
                    if ceiling > self.branches[base].1 + self.query.tolerance {
                        self.branches.swap(base, last);
                    }
                }
            }
        }
    }
}
