//! Draws the hosts of a region.

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::engine::{Bin, Random};
use crate::problems::placement::{Level, PlacementState};

pub(super) struct Sampler {
    hosts: Vec<Bin>,
    /// For each host: whether it is not yet in the present sample.
    is_free: Vec<bool>,
}

/// Mostly one of the ways in which rules group hosts, since a VM can often move only within its group.
fn some_level<'a>(state: &PlacementState<'a>, random: &mut Random) -> Option<&'a Level> {
    state.problem().levels().choose(random).filter(|_| random.random_bool(0.75))
}

impl Sampler {
    pub fn new(hosts: usize) -> Self {
        Self { hosts: (0..hosts).collect(), is_free: vec![true; hosts] }
    }

    /// About so many hosts that are on, and so many that are off.
    pub fn sample(
        &mut self,
        state: &PlacementState,
        on: usize,
        off: usize,
        random: &mut Random,
    ) -> [Vec<Bin>; 2] {
        let (mut sample, wanted) = ([Vec::new(), Vec::new()], [on, off]);
        let level = some_level(state, random);
        for index in 0..self.hosts.len() {
            if sample[0].len() >= on && (sample[1].len() >= off || index > 8 * (on + off)) {
                break;
            }
            let drawn = random.random_range(index..self.hosts.len());
            self.hosts.swap(index, drawn);
            let drawn = [self.hosts[index]];
            let near = level.map_or(&drawn[..], |level| &level.domains[level.domain_of[drawn[0]]]);
            let near = near.sample(random, near.len().min(2 * (on + off)));
            for &host in near {
                let side = usize::from(!state.is_on(host));
                if sample[side].len() < wanted[side] && std::mem::take(&mut self.is_free[host]) {
                    sample[side].push(host);
                    self.add_origins(state, host, &mut sample);
                }
            }
        }
        sample.iter().flatten().for_each(|&host| self.is_free[host] = true);
        sample
    }

    /// Adds some hosts that the VMs on `host` came from, so that their moves can be taken back.
    fn add_origins(&mut self, state: &PlacementState, host: Bin, sample: &mut [Vec<Bin>; 2]) {
        let origins = state.problem().migration();
        let mut room = 4;
        for origin in state.residents(host).iter().map(|&vm| origins.get_initial_host(vm)) {
            if room > 0 && self.is_free.get_mut(origin).is_some_and(std::mem::take) {
                sample[usize::from(!state.is_on(origin))].push(origin);
                room -= 1;
            }
        }
    }
}
