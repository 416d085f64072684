//! The steady state of a large chain, by multilevel aggregation (Horton and Leutenegger 1994).
//!
//! Gauss-Seidel sweeps quickly balance states that are tied by strong flows, and little else. So
//! such states are lumped, and the smaller chain corrects the shares of the lumps in the same way.

use super::chain::Chain;
use super::error::check_cancel;
use super::lumps::Lumps;
use super::{NetError, elimination};
use crate::engine::Cancel;
use crate::math::normalise;

/// A chain of no more states is solved by elimination.
const FEW_STATES: usize = 150;
const MOST_CYCLES: usize = 400;
/// The cycles whose results are mixed, after which the states are lumped anew.
const MIXED: usize = 12;
/// It ends when a cycle moves no more than this of the distribution.
const SETTLED: f64 = 2e-9;
/// No share is lower, so that none is zero or subnormal.
const FLOOR: f64 = 1e-120;

pub(super) fn solve(chain: &Chain, cancel: &Cancel) -> Result<Vec<f64>, NetError> {
    let mut shares = vec![1.0 / chain.states() as f64; chain.states()];
    let (mut levels, mut mixer) = (Vec::new(), Mixer::default());
    for done in 0..MOST_CYCLES {
        check_cancel(cancel)?;
        if done < 3 || mixer.steps.len() == MIXED {
            (levels, mixer) = (coarsen(chain, &mut shares), Mixer::default());
        }
        let before = shares.clone();
        cycle(chain, &mut levels, &mut shares);
        normalise(&mut shares);
        let change: Vec<_> =
            shares.iter().zip(before).map(|(after, before)| after - before).collect();
        if change.iter().map(|change| change.abs()).sum::<f64>() < SETTLED {
            break;
        }
        mixer.mix(&mut shares, change);
    }
    Ok(shares)
}

/// Ever smaller chains, each of the lumps of the one before.
fn coarsen(chain: &Chain, shares: &mut [f64]) -> Vec<Lumps> {
    smooth(chain, shares);
    let (mut levels, mut shares) = (Vec::<Lumps>::new(), shares.to_vec());
    while shares.len() > FEW_STATES {
        let fine = levels.last().map_or(chain, |level| &level.chain);
        let mut level = Lumps::new(fine, &shares);
        shares = level.weigh(fine, &shares);
        smooth(&level.chain, &mut shares);
        levels.push(level);
    }
    levels
}

fn cycle(chain: &Chain, levels: &mut [Lumps], shares: &mut [f64]) {
    let Some((level, coarser)) = levels.split_first_mut() else {
        let solved = elimination::solve(chain).into_iter();
        return shares
            .iter_mut()
            .zip(solved)
            .for_each(|(share, solved)| *share = solved.max(FLOOR));
    };
    let before = level.weigh(chain, shares);
    let mut after = before.clone();
    // A second visit is affordable only where the chain has shrunk enough.
    let visits = if coarser.is_empty() || 3 * level.chain.arcs() > chain.arcs() { 1 } else { 2 };
    (0..visits).for_each(|_| cycle(&level.chain, coarser, &mut after));
    for (share, &lump) in shares.iter_mut().zip(&level.lump_of) {
        *share *= after[lump as usize] / before[lump as usize];
    }
    smooth(chain, shares);
}

fn smooth(chain: &Chain, shares: &mut [f64]) {
    for state in (0..chain.states()).chain((0..chain.states()).rev()) {
        let exit = chain.exits[state].max(f64::MIN_POSITIVE);
        shares[state] = (chain.inflow(state, shares) / exit).clamp(FLOOR, 1.0 / FLOOR);
    }
    normalise(shares);
}

/// Anderson acceleration: the mix of the last results whose change is least.
#[derive(Default)]
struct Mixer {
    /// The last change, and the result that it led to.
    last: Option<[Vec<f64>; 2]>,
    /// Differences between those pairs, with the changes made orthonormal.
    steps: Vec<[Vec<f64>; 2]>,
}

impl Mixer {
    fn mix(&mut self, shares: &mut [f64], change: Vec<f64>) {
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let take = |from: &mut [f64], times: f64, other: &[f64]| {
            from.iter_mut().zip(other).for_each(|(from, other)| *from -= times * other);
        };
        let now = [change, shares.to_vec()];
        if let Some(mut step) = self.last.take() {
            (0..2).for_each(|part| take(&mut step[part], 1.0, &now[part]));
            for known in &self.steps {
                let overlap = dot(&step[0], &known[0]);
                (0..2).for_each(|part| take(&mut step[part], overlap, &known[part]));
            }
            let length = dot(&step[0], &step[0]).sqrt().max(f64::MIN_POSITIVE);
            step.iter_mut().flatten().for_each(|value| *value /= length);
            self.steps.push(step);
        }
        self.steps.iter().for_each(|step| take(shares, dot(&now[0], &step[0]), &step[1]));
        // A mix may overshoot a small share.
        shares.iter_mut().zip(&now[1]).for_each(|(share, own)| *share = share.max(own / 10.0));
        normalise(shares);
        self.last = Some(now);
    }
}
