//! Column generation: solve the master, price every cohort of hosts, add what gains, and repeat.

use super::knapsack::{Knapsack, Query, Wanted};
use super::master::{Master, Prices, total};
use super::neighbours::improved_patterns;
use super::pattern::{Pattern, least_watts};
use crate::engine::Meter;
use crate::problems::placement::HostClass;

/// The weight of the earlier prices in those that a round uses (Wentges 1997).
const SMOOTHING: f64 = 0.6;
/// The most rounds of exchanges between two rounds of knapsacks.
const EXCHANGE_ROUNDS: usize = 8;

/// A master with its round of pricing, which can stop and resume anywhere.
#[derive(Clone, Debug)]
pub(super) struct Generation<'a> {
    pub master: Master<'a>,
    /// The most nodes for each leader of a knapsack.
    pub nodes: u64,
    /// The prices of the last round, if it added patterns.
    centre: Option<Prices>,
    round: Option<Round<'a>>,
    exchange_rounds: usize,
}

#[derive(Clone, Debug)]
struct Round<'a> {
    prices: Prices,
    knapsack: Option<Knapsack<'a>>,
    /// At least the gain of any pattern, for each cohort that has been priced.
    ceilings: Vec<f64>,
    found: Vec<Pattern>,
    exact: bool,
}

/// What a round showed.
pub(super) struct Finding {
    /// No way to place the remainder gives fewer watts. Only knapsacks can show it.
    pub bound: Option<f64>,
    /// Whether another round with as many nodes would add nothing.
    pub converged: bool,
    /// Whether more nodes would have found no more.
    pub exact: bool,
}

impl<'a> Generation<'a> {
    pub fn new(master: Master<'a>, nodes: u64) -> Self {
        Self { master, nodes, centre: None, round: None, exchange_rounds: 0 }
    }

    /// Forgets the earlier prices, after the master's remainder has changed.
    pub fn restart(&mut self) {
        (self.centre, self.round) = (None, None);
    }

    /// Solves the master, unless a round is under way. False if the budget ended first.
    pub fn prepare(&mut self, meter: &mut Meter) -> bool {
        self.round.is_some() || self.master.solve(meter)
    }

    /// Takes a prepared master through one round, unless the budget ends first.
    pub fn round(&mut self, meter: &mut Meter) -> Option<Finding> {
        if self.round.is_none() && self.exchange(meter) {
            return Some(Finding { bound: None, converged: false, exact: false });
        }
        let mut round = self.round.take().unwrap_or_else(|| self.begin());
        while round.ceilings.len() < round.prices.rents.len() {
            round.step(&self.master, self.nodes, meter);
            if !meter.spend(1) {
                self.round = Some(round);
                return None;
            }
        }
        let bound = Some(round.bound(&self.master));
        let (prices, problem) = (self.master.prices(), self.master.problem);
        let least = 0.5 * self.master.tolerance();
        round.found.retain(|p| prices.profit(problem, p) > least);
        self.add(&round.found, meter);
        self.exchange_rounds = 0;
        let converged = round.found.is_empty() && self.centre.is_none();
        self.centre = (!round.found.is_empty()).then_some(round.prices);
        Some(Finding { bound, converged, exact: round.exact })
    }

    /// Adds improvements of the patterns in use, if it is their turn and there are enough. Where hosts
    /// are counted, a round of knapsacks is cheap, and finds better. Exchanges are blind to moves.
    fn exchange(&mut self, meter: &mut Meter) -> bool {
        self.exchange_rounds += 1;
        let problem = self.master.problem;
        if self.exchange_rounds > EXCHANGE_ROUNDS
            || problem.has_unit_costs()
            || !problem.migration().is_neutral()
        {
            return false;
        }
        let found = improved_patterns(&self.master, &self.master.prices().shapes, meter);
        let enough = found.len() > self.master.left.shapes() / 50;
        if enough {
            self.add(&found, meter);
        }
        enough
    }

    fn add(&mut self, patterns: &[Pattern], meter: &mut Meter) {
        self.master.thin();
        patterns.iter().for_each(|pattern| self.master.add(pattern));
        meter.spend((patterns.len() * (10 + self.master.rows() / 16)) as u64);
    }

    fn begin(&self) -> Round<'a> {
        let mut prices = self.master.prices();
        if let Some(centre) = &self.centre {
            let old = centre.shapes.iter().chain(&centre.rents);
            for (price, old) in prices.shapes.iter_mut().chain(&mut prices.rents).zip(old) {
                *price += SMOOTHING * (old - *price);
            }
            prices.stay += SMOOTHING * (centre.stay - prices.stay);
        }
        Round { prices, knapsack: None, ceilings: Vec::new(), found: Vec::new(), exact: true }
    }
}

impl<'a> Round<'a> {
    fn step(&mut self, master: &Master<'a>, nodes: u64, meter: &mut Meter) {
        let (cohort, tolerance) = (self.ceilings.len(), master.tolerance());
        if master.left.hosts[cohort] == 0 {
            return self.ceilings.push(0.0);
        }
        let knapsack = self.knapsack.get_or_insert_with(|| {
            let threshold = self.prices.rents[cohort] + tolerance;
            // A running fleet has so many cohorts that one pattern for each is variety enough.
            let wanted =
                if master.problem.migration().is_neutral() { Wanted::Varied } else { Wanted::Best };
            let query = Query { wanted, threshold, tolerance, nodes };
            Knapsack::new(
                master.problem,
                cohort,
                (&master.left.vms, &self.prices.shapes, self.prices.stay),
                query,
                meter,
            )
        });
        if !knapsack.step(meter) {
            self.ceilings.push(knapsack.ceiling);
            self.found.append(&mut knapsack.found);
            self.exact &= knapsack.exact;
            self.knapsack = None;
        }
    }

    /// The Lagrangian bound, which holds for any prices, however they were found. Scaling them
    /// down until a type gains nothing often improves it (Farley 1990).
    fn bound(&self, master: &Master) -> f64 {
        let left = &master.left;
        let paid = self.prices.paid(left);
        let floor =
            |cohort: &HostClass| least_watts(&master.problem.types()[cohort.kind]) - cohort.fees();
        let floors = master.problem.host_classes().iter().map(floor);
        let types: Vec<_> = self.ceilings.iter().zip(floors).collect();
        let at = |scale: f64| {
            let gain = |&(ceiling, floor): &(&f64, f64)| scale * ceiling - (1.0 - scale) * floor;
            let gains: Vec<_> = types.iter().map(|kind| gain(kind).max(0.0)).collect();
            let refunds = total(&gains, &left.hosts);
            left.watts + scale * paid - refunds - 1e-11 * (left.watts + paid.abs() + refunds)
        };
        let scales = types.iter().map(|&(ceiling, floor)| floor / (floor + ceiling));
        scales.filter(|scale| (0.0..1.0).contains(scale)).map(at).fold(at(1.0), f64::max)
    }
}
