//! The hosts that the search uses freely, and those that it would have to switch on.

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::engine::{Bin, Random};

/// An opening penalty that is below the penalty of any violation.
pub(super) const EAGER_OPENING_PENALTY: f32 = 0.25;

#[derive(Default)]
pub(super) struct HostPool {
    pub is_open: Vec<bool>,
    /// In random order, so that a window of them is a sample. Those opened later are last.
    pub open_hosts: Vec<Bin>,
    /// The hosts that were closed at the start, in random order.
    pub closed_hosts: Vec<Bin>,
    /// The penalty for using a closed host, which may be infinite.
    pub opening_penalty: f32,
}

impl HostPool {
    pub fn new(is_open: &[bool], random: &mut Random) -> Self {
        let mut hosts: Vec<_> = (0..is_open.len()).collect();
        hosts.shuffle(random);
        let (open_hosts, closed_hosts) = hosts.into_iter().partition(|&host| is_open[host]);
        Self { is_open: is_open.to_vec(), open_hosts, closed_hosts, opening_penalty: f32::INFINITY }
    }

    /// Takes `host` out of use.
    pub fn close_host(&mut self, host: Bin) {
        self.is_open[host] = false;
        if let Some(index) = self.open_hosts.iter().position(|&open| open == host) {
            self.open_hosts.swap_remove(index);
        }
    }

    pub fn open_host(&mut self, host: Bin) {
        if !std::mem::replace(&mut self.is_open[host], true) {
            self.open_hosts.push(host);
        }
    }
}

/// Appends at most `length` consecutive `hosts` to `window`, from a random index and cyclically.
pub(super) fn append_window(
    hosts: &[Bin],
    length: usize,
    window: &mut Vec<Bin>,
    random: &mut Random,
) {
    let (before, after) = hosts.split_at(random.random_range(0..hosts.len().max(1)));
    let after = &after[..length.min(after.len())];
    window.extend_from_slice(after);
    window.extend_from_slice(&before[..(length - after.len()).min(before.len())]);
}
