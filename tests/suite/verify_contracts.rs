//! `verify` on the optional methods of `State`, each implemented correctly and with a fault.

use wattpack::engine::{Bin, Item, Move, Problem, Rescoring, State, UNASSIGNED, Verdict};
use wattpack::problems::{placement, redistribution};
use wattpack::{Disagreement, Placement, Redistribution, Score, verify};

const DURATIONS: [i64; 6] = [3, 4, 5, 6, 7, 8];
const DEADLINE: i64 = 14;
const BIN_COUNT: usize = 3;

/// Tasks on machines, for the least makespan within a deadline. Its states have this fault.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    FirstFitTakesLastBin,
    FirstFitFindsNoBin,
    FirstFitIgnoresDeadline,
    BlendIgnoresHaste,
    BlendIgnoresDeadline,
    BlendsFallWithLoad,
    BlendsReorderWithLoad,
    GuidedScoreDropsViolation,
    GuidedDeltaDropsViolation,
    GuidedPricesIgnoreDeadline,
}

struct Scheduling {
    fault: Fault,
    prices_show_violations: bool,
}

#[derive(Clone)]
struct SchedulingState<'a> {
    inner: Rescoring<'a, Scheduling>,
    fault: Fault,
}

fn compute_load(assignment: &[Bin], bin: Bin) -> i64 {
    assignment.iter().zip(DURATIONS).filter(|pair| *pair.0 == bin).map(|pair| pair.1).sum()
}

impl Problem for Scheduling {
    type State<'a> = SchedulingState<'a>;
    type Answer = Vec<Bin>;

    fn items(&self) -> usize {
        DURATIONS.len()
    }

    fn bins(&self) -> usize {
        BIN_COUNT
    }

    fn empty_state(&self) -> SchedulingState<'_> {
        SchedulingState { inner: Rescoring::new(self), fault: self.fault }
    }

    fn evaluate(&self, assignment: &[Bin]) -> Score {
        let loads = (0..BIN_COUNT).map(|bin| compute_load(assignment, bin));
        let violation = loads.clone().map(|load| (load - DEADLINE).max(0)).sum();
        Score { violation, cost: loads.max().unwrap() }
    }

    fn finish(&self, assignment: &[Bin]) -> Option<Vec<Bin>> {
        (!assignment.contains(&UNASSIGNED)).then(|| assignment.to_vec())
    }

    fn check(&self, answer: &Vec<Bin>) -> Verdict {
        let score = self.evaluate(answer);
        let violation = (!score.is_feasible()).then(|| "the deadline is missed".to_owned());
        Verdict { objective: score.cost as f64, violations: violation.into_iter().collect() }
    }

    fn prices_show_violations(&self) -> bool {
        self.prices_show_violations
    }
}

impl SchedulingState<'_> {
    fn compute_blend(&self, item: Item, to: Bin, haste: f64, deadline: i64) -> f64 {
        let load = compute_load(self.assignment(), to);
        let duration = DURATIONS[item];
        let end = match self.fault {
            Fault::BlendsFallWithLoad => duration - load,
            Fault::BlendsReorderWithLoad => duration + load * (10 - duration),
            _ => duration + load,
        };
        let blend = haste * end as f64 + (1.0 - haste) * duration as f64;
        if load + duration <= deadline { blend } else { f64::INFINITY }
    }
}

impl State for SchedulingState<'_> {
    const BLENDS_ONLY_RISE: bool = true;
    const BLENDS_KEEP_ORDER: bool = true;

    fn assignment(&self) -> &[Bin] {
        self.inner.assignment()
    }

    fn score(&self) -> Score {
        self.inner.score()
    }

    fn apply(&mut self, change: Move) {
        self.inner.apply(change);
    }

    fn first_fit(&mut self, item: Item, prices: &mut [f32]) -> Option<Bin> {
        self.price_bins(item, prices);
        match self.fault {
            Fault::FirstFitTakesLastBin => prices.iter().rposition(|price| price.is_finite()),
            Fault::FirstFitFindsNoBin => None,
            Fault::FirstFitIgnoresDeadline => Some(0),
            _ => prices.iter().position(|price| price.is_finite()),
        }
    }

    fn blend_bins(&mut self, item: Item, haste: f64, prices: &mut [f32]) {
        for (to, price) in prices.iter_mut().enumerate() {
            let tie_breaker = 1.0 + 1e-5 * to as f64;
            *price = (self.compute_blend(item, to, haste, DEADLINE) * tie_breaker) as f32;
        }
    }

    fn blend(&mut self, item: Item, to: Bin, haste: f64) -> f64 {
        match self.fault {
            Fault::BlendIgnoresHaste => self.compute_blend(item, to, 1.0, DEADLINE),
            Fault::BlendIgnoresDeadline => self.compute_blend(item, to, haste, i64::MAX),
            _ => self.compute_blend(item, to, haste, DEADLINE),
        }
    }

    fn guided_score(&mut self) -> Score {
        let Score { violation, cost } = self.score();
        let is_faulty = self.fault == Fault::GuidedScoreDropsViolation;
        Score { violation: if is_faulty { 0 } else { violation }, cost: cost + 1 }
    }

    fn guided_delta(&mut self, changes: &[Move]) -> Score {
        let Score { violation, cost } = self.delta(changes);
        let is_faulty = self.fault == Fault::GuidedDeltaDropsViolation;
        Score { violation: if is_faulty { 0 } else { violation }, cost: cost / 2 }
    }

    fn guided_prices(&mut self, item: Item, prices: &mut [f32]) {
        match self.fault {
            Fault::GuidedPricesIgnoreDeadline => prices.fill(0.0),
            _ => self.blend_bins(item, 1.0, prices),
        }
    }
}

fn find_disagreement(fault: Fault, prices_show_violations: bool) -> Option<Disagreement> {
    let problem = Scheduling { fault, prices_show_violations };
    (0..20).find_map(|seed| verify(&problem, seed).err())
}

macro_rules! assert_reported {
    ($fault:ident, $($pattern:tt)+) => {
        let disagreement = find_disagreement(Fault::$fault, true).expect("verify found no fault");
        assert!(matches!(disagreement, $($pattern)+), "{disagreement}");
    };
}

#[test]
fn verify_accepts_tie_breakers_and_approximate_guided_costs() {
    assert_eq!(find_disagreement(Fault::None, true), None);
}

#[test]
fn verify_reports_a_wrong_first_fit() {
    assert_reported!(
        FirstFitTakesLastBin,
        Disagreement::FirstFit { actual: Some(2), expected: Some(0), .. }
    );
    assert_reported!(FirstFitFindsNoBin, Disagreement::FirstFit { actual: None, .. });
    assert_reported!(FirstFitIgnoresDeadline, Disagreement::FirstFit { actual: Some(0), .. });
}

#[test]
fn verify_accepts_any_finite_first_fit_if_prices_do_not_show_violations() {
    assert_eq!(find_disagreement(Fault::FirstFitTakesLastBin, false), None);
    for fault in [Fault::FirstFitFindsNoBin, Fault::FirstFitIgnoresDeadline] {
        let disagreement = find_disagreement(fault, false);
        assert!(matches!(disagreement, Some(Disagreement::FirstFit { .. })), "{fault:?}");
    }
}

#[test]
fn verify_reports_a_blend_that_differs_from_blend_bins() {
    assert_reported!(BlendIgnoresHaste, Disagreement::Blend { haste, .. } if haste < 1.0);
    assert_reported!(BlendIgnoresDeadline, Disagreement::Blend { batch: f32::INFINITY, .. });
}

#[test]
fn verify_reports_blends_that_contradict_the_constants() {
    assert_reported!(BlendsFallWithLoad, Disagreement::BlendDecrease { before, after, .. } if after < before);
    assert_reported!(BlendsReorderWithLoad, Disagreement::BlendOrder { items, .. } if items[0] < items[1]);
}

#[test]
fn verify_reports_guided_methods_that_drop_a_violation() {
    assert_reported!(GuidedScoreDropsViolation, Disagreement::GuidedScore { actual: 0, .. });
    assert_reported!(GuidedDeltaDropsViolation, Disagreement::GuidedDelta { actual: 0, .. });
    assert_reported!(
        GuidedPricesIgnoreDeadline,
        Disagreement::GuidedPrice { price: f32::INFINITY, .. }
    );
}

fn assert_verified(problem: &impl Problem) {
    for seed in 0..3 {
        assert_eq!(verify(problem, seed), Ok(()), "seed {seed}");
    }
}

/// With more than 32 hosts, `first_fit` uses the vectorised scan, which tiny instances do not reach.
#[test]
fn verify_accepts_generated_fleets_of_many_hosts() {
    let placement = Placement::new(&placement::generate(600, 1).unwrap()).unwrap();
    let redistribution = Redistribution::new(&redistribution::generate(300, 1).unwrap()).unwrap();
    assert!(placement.bins() > 32 && redistribution.bins() > 32);
    assert_verified(&placement);
    assert_verified(&redistribution);
}
