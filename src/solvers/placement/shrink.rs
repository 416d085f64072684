//! Chooses a cheaper set of hosts for a region's VMs.

use rand::RngExt;
use rand::seq::IndexedRandom;
use smallvec::SmallVec;

use crate::engine::{Bin, Random};
use crate::problems::placement::{HostType, PlacementState};

/// Hosts to switch off, and hosts to switch on in their place.
#[derive(Clone, Debug, Default)]
pub(super) struct Swap {
    pub off: SmallVec<[Bin; 4]>,
    pub on: SmallVec<[Bin; 4]>,
}

/// The sampled swap that promises to save most and leaves the `busy` hosts room for their VMs.
/// Where all hosts are alike, it switches off up to `stride` of them.
pub(super) fn choose(
    state: &PlacementState,
    busy: &[Bin],
    idle: &[Bin],
    stride: usize,
    samples: usize,
    random: &mut Random,
) -> Option<Swap> {
    let problem = state.problem();
    let closable: Vec<_> =
        busy.iter().copied().filter(|&host| !problem.host_type(host).always_on).collect();
    let slope = busy.iter().map(|&host| mean_slope(problem.host_type(host))).sum::<f64>()
        / busy.len() as f64;
    let standing = |host: &Bin| standing_cost(problem.host_type(*host), slope);
    // A tight fit may not exist, so a swap may use only some of the room: how much is left to luck.
    let boldness = (random.random::<f64>() * 1.5).min(1.0);
    let room = |column: usize| {
        let room = busy
            .iter()
            .map(|&host| (problem.host_type(host).limit[column] - state.used(host)[column]) as f64);
        room.sum::<f64>() * if problem.types().len() > 1 { boldness } else { 1.0 }
    };
    let room: Vec<_> = (0..problem.columns().len()).map(room).collect();
    let supply = |hosts: &[Bin], column: usize| -> f64 {
        hosts.iter().map(|&host| problem.host_type(host).limit[column] as f64).sum()
    };
    let (mut best, mut most) = (None, 0.0);
    for _ in 0..samples {
        let (off, on) = if problem.types().len() > 1 {
            (random.random_range(1..=3), random.random_range(0..=3))
        } else {
            (stride, 0)
        };
        let swap = Swap { off: draw(&closable, off, random), on: draw(idle, on, random) };
        let saving =
            swap.off.iter().map(standing).sum::<f64>() - swap.on.iter().map(standing).sum::<f64>();
        // Among equal savings, the hosts with the fewest VMs are the easiest to empty.
        let evicted: usize = swap.off.iter().map(|&host| state.residents(host).len()).sum();
        let merit = saving * (1.0 + 1e-3 / (1 + evicted) as f64);
        let fits = |(column, &room): (usize, &f64)| {
            supply(&swap.off, column) - supply(&swap.on, column) <= room
        };
        if merit > most
            && busy.len() + swap.on.len() > swap.off.len()
            && room.iter().enumerate().all(fits)
        {
            (best, most) = (Some(swap), merit);
        }
    }
    best
}

fn draw(hosts: &[Bin], count: usize, random: &mut Random) -> SmallVec<[Bin; 4]> {
    hosts.sample(random, count).copied().collect()
}

/// The watts that one integer of load adds, between idle and peak.
fn mean_slope(kind: &HostType) -> f64 {
    (kind.curve.peak() - kind.curve.idle()) * kind.utilisation_per_unit
}

/// What it costs to have a host on, if the load that it takes would cost `slope` elsewhere.
pub(super) fn standing_cost(kind: &HostType, slope: f64) -> f64 {
    let per_segment = slope / (kind.utilisation_per_unit * kind.curve.segments() as f64);
    let per_segment = if per_segment.is_finite() { per_segment } else { 0.0 };
    let points = kind.curve.points().iter().enumerate();
    points.map(|(index, watts)| watts - per_segment * index as f64).fold(f64::MAX, f64::min)
}
