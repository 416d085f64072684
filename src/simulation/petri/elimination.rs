//! The steady state by the elimination of Grassmann, Taksar and Heyman. It never subtracts, so
//! stiff rates cost no accuracy.

use super::chain::Chain;
use crate::math::normalise;

/// Shares are scaled down when they pass this, so that none overflows.
const HUGE: f64 = 1e100;

/// How far apart the two ends of an arc are numbered, at most. Elimination stays in this band.
pub(super) fn bandwidth(chain: &Chain) -> usize {
    let spans = |state| chain.arcs_into(state).map(move |(source, _)| source.abs_diff(state));
    (0..chain.states()).flat_map(spans).max().unwrap_or(0)
}

/// The steady state of an irreducible chain, in about `states × bandwidth²` steps.
pub(super) fn solve(chain: &Chain) -> Vec<f64> {
    let (states, band) = (chain.states(), bandwidth(chain));
    let at = |from: usize, to: usize| 2 * band * from + band + to;
    let mut rates = vec![0.0; states * (2 * band + 1)];
    for to in 0..states {
        chain.arcs_into(to).for_each(|(from, rate)| rates[at(from, to)] = rate);
    }

    let mut exits = vec![0.0; states];
    for last in (1..states).rev() {
        let first = last.saturating_sub(band);
        let (earlier, onward) = rates.split_at_mut(at(last, first));
        let onward = &mut onward[..last - first];
        exits[last] = onward.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        onward.iter_mut().for_each(|rate| *rate /= exits[last]);
        for from in first..last {
            let through = earlier[at(from, last)];
            if through > 0.0 {
                let row = earlier[at(from, first)..].iter_mut();
                row.zip(&*onward).for_each(|(rate, share)| *rate += through * share);
            }
        }
    }

    let mut shares = vec![1.0; states];
    // The states before this one have been scaled down to nothing.
    let mut live = 0;
    for to in 1..states {
        let sources = to.saturating_sub(band)..to;
        let inflow: f64 = sources.map(|from| shares[from] * rates[at(from, to)]).sum();
        shares[to] = inflow / exits[to];
        if shares[to] > HUGE {
            shares[live..to].iter_mut().for_each(|share| *share *= exits[to] / inflow);
            shares[to] = 1.0;
            live += shares[live..].iter().take_while(|&&share| share == 0.0).count();
        }
    }
    normalise(&mut shares);
    shares
}
