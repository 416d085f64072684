//! Sparse continuous-time Markov chains.

use sprs::{CsMatI, CsMatViewI};

/// Arcs with rates, listed state by state.
pub(super) struct Rows {
    starts: Vec<usize>,
    targets: Vec<u32>,
    rates: Vec<f64>,
}

impl Rows {
    pub fn new() -> Self {
        Self { starts: vec![0], targets: Vec::new(), rates: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Adds the next state, and drains its arcs. Parallel ones merge, and loops are dropped.
    pub fn push(&mut self, arcs: &mut Vec<(usize, f64)>) {
        let state = self.len();
        arcs.retain(|&(target, rate)| target != state && rate > 0.0);
        arcs.sort_by_key(|arc| arc.0);
        for parallel in arcs.chunk_by(|a, b| a.0 == b.0) {
            self.targets.push(parallel[0].0 as u32);
            self.rates.push(parallel.iter().map(|arc| arc.1).sum());
        }
        self.starts.push(self.targets.len());
        arcs.clear();
    }

    /// The chain in which these arcs lead out of each state.
    pub fn into_chain(self) -> Chain {
        let states = self.len();
        let leaving = |ends: &[usize]| self.rates[ends[0]..ends[1]].iter().sum();
        let exits = self.starts.windows(2).map(leaving).collect();
        let out = CsMatI::new((states, states), self.starts, self.targets, self.rates);
        let (starts, sources, rates) = out.to_other_storage().into_raw_storage();
        Chain { starts, sources, rates, exits }
    }
}

/// The arcs *into* each state, which is what the balance equations read.
pub(super) struct Chain {
    pub starts: Vec<usize>,
    pub sources: Vec<u32>,
    pub rates: Vec<f64>,
    /// The rate at which each state is left.
    pub exits: Vec<f64>,
}

impl Chain {
    pub fn states(&self) -> usize {
        self.exits.len()
    }

    pub fn arcs(&self) -> usize {
        self.rates.len()
    }

    /// The source and rate of each arc into a state.
    #[inline]
    pub fn arcs_into(&self, state: usize) -> impl Iterator<Item = (usize, f64)> {
        let arcs = self.starts[state]..self.starts[state + 1];
        let sources = self.sources[arcs.clone()].iter().map(|&source| source as usize);
        sources.zip(self.rates[arcs].iter().copied())
    }

    #[inline]
    pub fn inflow(&self, state: usize, shares: &[f64]) -> f64 {
        self.arcs_into(state).map(|(source, rate)| shares[source] * rate).sum()
    }

    /// The share of a distribution's flow that is out of balance.
    pub fn residual(&self, shares: &[f64]) -> f64 {
        let (mut imbalance, mut flow) = (0.0, 0.0);
        for (state, (share, exit)) in shares.iter().zip(&self.exits).enumerate() {
            imbalance += (self.inflow(state, shares) - share * exit).abs();
            flow += share * exit;
        }
        if flow == 0.0 { 0.0 } else { imbalance / flow }
    }

    /// The targets of the arcs out of all states, after the index at which each state's begin.
    pub fn targets(&self) -> (Vec<usize>, Vec<u32>) {
        let shape = (self.states(), self.states());
        let into = CsMatViewI::new(shape, &self.starts[..], &self.sources[..], &self.rates[..]);
        let (starts, targets, _) = into.to_other_storage().into_raw_storage();
        (starts, targets)
    }

    /// The chain on some of the states, in rising order, which no arc leaves.
    pub fn restricted(&self, kept: &[usize]) -> Self {
        let mut numbers = vec![None; self.states()];
        kept.iter().zip(0..).for_each(|(&state, number)| numbers[state] = Some(number));
        let exits = kept.iter().map(|&state| self.exits[state]).collect();
        let mut chain = Self { starts: vec![0], sources: Vec::new(), rates: Vec::new(), exits };
        for &state in kept {
            for (source, rate) in self.arcs_into(state) {
                chain.sources.extend(numbers[source]);
                chain.rates.extend(numbers[source].map(|_: u32| rate));
            }
            chain.starts.push(chain.arcs());
        }
        chain
    }
}

/// The sum of the differences between two distributions.
pub(super) fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum()
}
