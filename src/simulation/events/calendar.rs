//! The clock, the events to come and the random stream of one replication.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use rand::RngExt;

use crate::engine::Random;

/// What a model sees of its replication. Events at the same time happen in the order scheduled.
pub struct Calendar<E> {
    /// The replication's own stream.
    pub random: Random,
    now: f64,
    scheduled: u64,
    entries: BinaryHeap<Entry<E>>,
}

impl<E> Calendar<E> {
    pub(super) fn new(random: Random) -> Self {
        Self { random, now: 0.0, scheduled: 0, entries: BinaryHeap::new() }
    }

    /// The time of the event being handled.
    pub fn now(&self) -> f64 {
        self.now
    }

    /// Makes an event happen after a delay, which must not be negative.
    pub fn schedule(&mut self, delay: f64, event: E) {
        self.entries.push(Entry { time: self.now + delay.max(0.0), order: self.scheduled, event });
        self.scheduled += 1;
    }

    /// Draws an exponential delay with a mean of `1 / rate`.
    pub fn exponential(&mut self, rate: f64) -> f64 {
        -libm::log(1.0 - self.random.random::<f64>()) / rate
    }

    /// When the next event happens: never, if there is none.
    pub(super) fn next_time(&self) -> f64 {
        self.entries.peek().map_or(f64::INFINITY, |entry| entry.time)
    }

    /// Moves the clock to the next event.
    pub(super) fn advance(&mut self) -> Option<E> {
        let entry = self.entries.pop()?;
        self.now = entry.time;
        Some(entry.event)
    }
}

/// The earliest entry is the greatest, and so on top of the heap.
struct Entry<E> {
    time: f64,
    order: u64,
    event: E,
}

impl<E> Ord for Entry<E> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.time.total_cmp(&self.time).then(other.order.cmp(&self.order))
    }
}

impl<E> PartialOrd for Entry<E> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<E> PartialEq for Entry<E> {
    fn eq(&self, other: &Self) -> bool {
        self.order == other.order
    }
}

impl<E> Eq for Entry<E> {}
