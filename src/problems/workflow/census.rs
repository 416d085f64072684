//! Branch and bound on how many VMs of each type are on.

use super::{Prices, Relaxation, Span};
use crate::engine::Meter;

/// The first step for prices that come from a similar part, and for new ones.
const WARM_STEP: f64 = 0.3;
const COLD_STEP: f64 = 1.0;

/// Parts that together hold every schedule worth having, each with its bound.
#[derive(Clone, Debug)]
pub struct Census<'a> {
    relaxation: &'a Relaxation<'a>,
    iterations: usize,
    /// The least bound of the parts that are not divided further.
    settled: f64,
    open: Vec<Part>,
}

/// The VMs that the relaxation of a part would use.
#[derive(Clone, Debug)]
pub struct Suggestion {
    /// How many of each type.
    pub counts: Vec<usize>,
    /// The prices of the part.
    pub prices: Prices,
    /// Whether the part allows no other counts.
    pub is_exact: bool,
}

#[derive(Clone, Debug)]
struct Part {
    spans: Vec<Span>,
    prices: Prices,
}

impl<'a> Census<'a> {
    /// The census with one part. It gives each part so many iterations.
    pub fn new(relaxation: &'a Relaxation<'a>, iterations: usize, meter: &mut Meter) -> Self {
        let spans = relaxation.spans();
        let prices =
            relaxation.improve(relaxation.first_prices(), &spans, (iterations, COLD_STEP), meter);
        Self { relaxation, iterations, settled: f64::INFINITY, open: vec![Part { spans, prices }] }
    }

    /// No schedule costs less, in seconds or joules.
    pub fn bound(&self) -> f64 {
        self.open.iter().map(|part| part.prices.bound).fold(self.settled, f64::min)
    }

    /// Whether dividing parts can still raise the bound.
    pub fn may_rise(&self) -> bool {
        self.bound() < self.settled
    }

    /// Divides the part with the least bound, unless that is no less than `cost`.
    pub fn divide(&mut self, cost: f64, meter: &mut Meter) -> Option<Suggestion> {
        let bound = |index: &usize| self.open[*index].prices.bound;
        let least = (0..self.open.len()).min_by(|a, b| bound(a).total_cmp(&bound(b)));
        let part = self.open.swap_remove(least.filter(|index| bound(index) < cost)?);
        let Part { spans, prices } = &part;
        let count =
            |(&[least, most], usage): (&Span, &f64)| ((usage + 0.7) as usize).clamp(least, most);
        let counts: Vec<_> = spans.iter().zip(&prices.usage).map(count).collect();
        // The relaxation pays for an undecided VM only while it works.
        let undecided = (0..spans.len()).filter(|&kind| spans[kind][0] < spans[kind][1]);
        let excess = |kind: &usize| prices.usage[*kind] - spans[*kind][0] as f64;
        let kind = undecided.max_by(|a, b| excess(a).total_cmp(&excess(b)));
        match kind {
            Some(kind) => {
                let [least, most] = spans[kind];
                let middle = counts[kind].max(least + 1);
                let create_part = |span: Span, meter: &mut Meter| {
                    let mut spans = spans.clone();
                    spans[kind] = span;
                    Part { prices: self.refine(prices, &spans, meter), spans }
                };
                let (lower, upper) = meter.run_pair(
                    |meter| create_part([least, middle - 1], meter),
                    |meter| create_part([middle, most], meter),
                );
                self.open.extend([lower, upper]);
            }
            None => self.settled = self.settled.min(self.refine(prices, spans, meter).bound),
        }
        Some(Suggestion { counts, prices: part.prices, is_exact: kind.is_none() })
    }

    fn refine(&self, wider: &Prices, spans: &[Span], meter: &mut Meter) -> Prices {
        let mut prices = self.relaxation.reprice(wider, spans, self.iterations, meter);
        prices.bound = prices.bound.max(wider.bound);
        prices
    }
}

impl Relaxation<'_> {
    /// Prices for these spans, from those of similar ones.
    pub fn reprice(
        &self,
        near: &Prices,
        spans: &[Span],
        iterations: usize,
        meter: &mut Meter,
    ) -> Prices {
        self.improve(near.softened(), spans, (iterations, WARM_STEP), meter)
    }
}
