//! A smaller chain, whose states are lumps of another's.

use super::chain::Chain;
use crate::math::SharedSort;

/// The most states that a lump starts with.
const SIZE: usize = 6;
/// A flow is strong from this share of the greatest into its state.
const STRONG: f64 = 0.25;
const NONE: u32 = u32::MAX;

pub(super) struct Lumps {
    pub chain: Chain,
    pub lump_of: Vec<u32>,
    /// For each arc of the larger chain, the arc here that it is part of, if any.
    arc_of: Vec<u32>,
}

impl Lumps {
    /// Lumps the states that strong flows tie together. The rates are left to [`Self::weigh`].
    pub fn new(fine: &Chain, shares: &[f64]) -> Self {
        let (lump_of, lumps) = gather(fine, shares);
        let mut states: Vec<_> = (0..fine.states()).collect();
        states.sort_by_scalar(|&state| lump_of[state] as usize);
        let (mut starts, mut sources) = (vec![0], Vec::new());
        let (mut arc_of, mut latest) = (vec![NONE; fine.arcs()], vec![NONE; lumps]);
        for members in states.chunk_by(|&a, &b| lump_of[a] == lump_of[b]) {
            let first = sources.len() as u32;
            for arc in members.iter().flat_map(|&state| fine.starts[state]..fine.starts[state + 1])
            {
                let source = lump_of[fine.sources[arc] as usize];
                if source != lump_of[members[0]] {
                    let known = &mut latest[source as usize];
                    if *known == NONE || *known < first {
                        *known = sources.len() as u32;
                        sources.push(source);
                    }
                    arc_of[arc] = *known;
                }
            }
            starts.push(sources.len());
        }
        let (rates, exits) = (vec![0.0; sources.len()], vec![0.0; lumps]);
        Self { chain: Chain { starts, sources, rates, exits }, lump_of, arc_of }
    }

    /// Sets the rates that these `shares` of the larger chain imply, and returns those of the lumps.
    pub fn weigh(&mut self, fine: &Chain, shares: &[f64]) -> Vec<f64> {
        let Chain { sources, rates, exits, .. } = &mut self.chain;
        let mut sums = vec![0.0; exits.len()];
        self.lump_of.iter().zip(shares).for_each(|(&lump, share)| sums[lump as usize] += share);
        rates.fill(0.0);
        exits.fill(0.0);
        for ((&arc, &source), rate) in self.arc_of.iter().zip(&fine.sources).zip(&fine.rates) {
            if let Some(flow) = rates.get_mut(arc as usize) {
                *flow += shares[source as usize] * rate;
            }
        }
        for (rate, &source) in rates.iter_mut().zip(&*sources) {
            *rate /= sums[source as usize];
            exits[source as usize] += *rate;
        }
        sums
    }
}

/// The lump of each state, and their number. Every lump has at least two states.
fn gather(chain: &Chain, shares: &[f64]) -> (Vec<u32>, usize) {
    let flows =
        |state| chain.arcs_into(state).map(|(source, rate)| (source, shares[source] * rate));
    let strongest = |state| flows(state).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((state, 0.0));
    let (mut lump_of, mut lumps, mut members) = (vec![NONE; chain.states()], 0, Vec::new());
    for seed in 0..chain.states() {
        if lump_of[seed] != NONE {
            continue;
        }
        lump_of[seed] = lumps;
        members.clear();
        members.push(seed);
        for next in 0..SIZE {
            let Some(&state) = members.get(next) else { break };
            let least = STRONG * strongest(state).1;
            for (source, flow) in flows(state) {
                if flow >= least && lump_of[source] == NONE && members.len() < SIZE {
                    lump_of[source] = lumps;
                    members.push(source);
                }
            }
        }
        if members.len() == 1 {
            lump_of[seed] = lump_of[strongest(seed).0];
        }
        lumps += u32::from(lump_of[seed] == lumps);
    }
    (lump_of, lumps as usize)
}
