//! The long-run distribution of a chain.

use super::chain::Chain;
use super::{NetError, elimination, multilevel};
use crate::engine::Cancel;

/// The most steps, and the most numbers in memory, that elimination may take.
const DIRECT_STEPS: f64 = 1e9;
const DIRECT_NUMBERS: f64 = 4e7;

/// No answer is given with a greater share of its flow out of balance.
const MAX_RESIDUAL: f64 = 1e-8;

/// The share of time that a chain spends in each state. States that it leaves for good get none.
pub(super) fn distribution(chain: &Chain, cancel: &Cancel) -> Result<Vec<f64>, NetError> {
    let kept = recurrent_states(chain)?;
    if kept.len() == chain.states() {
        return irreducible(chain, cancel);
    }
    let mut shares = vec![0.0; chain.states()];
    let kept_shares = irreducible(&chain.restricted(&kept), cancel)?;
    kept.into_iter().zip(kept_shares).for_each(|(state, share)| shares[state] = share);
    Ok(shares)
}

fn irreducible(chain: &Chain, cancel: &Cancel) -> Result<Vec<f64>, NetError> {
    let band = elimination::bandwidth(chain) as f64;
    let size = chain.states() as f64 * band;
    let shares = if size * band <= DIRECT_STEPS && 2.0 * size <= DIRECT_NUMBERS {
        elimination::solve(chain)
    } else {
        multilevel::solve(chain, cancel)?
    };
    let residual = chain.residual(&shares);
    if residual <= MAX_RESIDUAL { Ok(shares) } else { Err(NetError::NotConverged { residual }) }
}

/// The one set of states that is never left, in rising order.
fn recurrent_states(chain: &Chain) -> Result<Vec<usize>, NetError> {
    let states = chain.states();
    // Search backwards from each state not yet seen. The last to start a search is recurrent.
    let mut seen = vec![false; states];
    let roots = (0..states).filter(|&root| mark(root, &mut seen, |to| sources(chain, to)) > 0);
    let root = roots.fold(0, usize::max);
    if root == 0 && (1..states).all(|to| sources(chain, to).any(|from| from < to)) {
        return Ok((0..states).collect());
    }
    if mark(root, &mut vec![false; states], |to| sources(chain, to)) < states {
        return Err(NetError::SeveralSteadyStates);
    }
    let (starts, targets) = chain.targets();
    let mut reached = vec![false; states];
    mark(root, &mut reached, |from| {
        targets[starts[from]..starts[from + 1]].iter().map(|&to| to as usize)
    });
    Ok((0..states).filter(|&state| reached[state]).collect())
}

fn sources(chain: &Chain, state: usize) -> impl Iterator<Item = usize> {
    chain.arcs_into(state).map(|(source, _)| source)
}

/// Marks all that can be reached from a root, and counts those that were not yet marked.
fn mark<I: Iterator<Item = usize>>(
    root: usize,
    marked: &mut [bool],
    neighbours: impl Fn(usize) -> I,
) -> usize {
    let mut is_new = |state: &usize| !std::mem::replace(&mut marked[*state], true);
    let mut stack = Vec::from_iter(Some(root).filter(&mut is_new));
    let mut count = 0;
    while let Some(state) = stack.pop() {
        stack.extend(neighbours(state).filter(&mut is_new));
        count += 1;
    }
    count
}
