//! Copies whole bins from another assignment.

use rand::seq::{IndexedRandom, SliceRandom};

use super::worker::{MOVE_EFFORT, Worker, list_differences};
use crate::engine::{Bin, Context, Effort, Item, Meter, Move, Problem, Random, State};
use crate::math::SharedSort;

/// The items that a donor puts elsewhere than a state does.
struct Differences<'d> {
    donor: &'d [Bin],
    /// Sorted by their bin in the donor.
    items: Vec<Item>,
    /// Their bins in the donor, in random order.
    bins: Vec<Bin>,
}

impl<'d> Differences<'d> {
    fn new(own: &[Bin], donor: &'d [Bin], meter: &mut Meter, random: &mut Random) -> Self {
        let mut items = list_differences(own, donor, meter);
        items.sort_by_scalar(|&item| donor[item]);
        let mut bins: Vec<_> = items.iter().map(|&item| donor[item]).collect();
        bins.dedup();
        bins.shuffle(random);
        meter.spend(items.len() as Effort);
        Self { donor, items, bins }
    }

    fn bound_for(&self, bin: Bin) -> impl Iterator<Item = Item> {
        let first = self.items.partition_point(|&item| self.donor[item] < bin);
        self.items[first..].iter().copied().take_while(move |&item| self.donor[item] == bin)
    }
}

impl<P: Problem> Worker<'_, P> {
    /// Inherits each family of the `donor`'s bins that leaves the state no worse.
    pub fn cross(&mut self, donor: &[Bin], context: &mut Context<P>) {
        let differences = Differences::new(
            self.state.assignment(),
            donor,
            &mut context.meter,
            &mut context.random,
        );
        let mut seen = vec![false; self.state.bins()];
        for &bin in &differences.bins {
            if !seen[bin] && context.meter.spend(1) {
                self.attempt(0.0, context, |worker, context| {
                    let moves = worker.inherit(bin, &differences, &mut seen);
                    context.meter.spend_deltas(2 * MOVE_EFFORT * moves);
                });
            }
        }
    }

    /// Falkenauer's crossover for one bin: it takes the `donor`'s items, and its other items are
    /// reinserted. Unrelated parents have no families, but can still pass on a bin this way.
    pub fn inject_bin(&mut self, donor: &[Bin], context: &mut Context<P>) {
        let items = list_differences(self.state.assignment(), donor, &mut context.meter);
        let Some(bin) = items.choose(&mut context.random).map(|&item| donor[item]) else { return };
        self.attempt(0.0, context, |worker, context| {
            for item in worker.state.items_in(bin).to_vec() {
                if donor[item] != bin {
                    worker.unassign_item(item);
                }
            }
            let arrivals = items.iter().filter(|&&item| donor[item] == bin);
            let moves: Vec<_> = arrivals.map(|&item| Move { item, to: bin }).collect();
            context.meter.spend_deltas(MOVE_EFFORT * moves.len() as Effort);
            worker.state.apply_all(&moves);
            worker.recreate(false, context);
        });
    }

    /// Gives `first` the donor's items, and then the bins that this disturbs, and so on: a family,
    /// which needs no repair. Returns how many items moved.
    fn inherit(&mut self, first: Bin, differences: &Differences, seen: &mut [bool]) -> Effort {
        let (mut family, mut moves) = (vec![first], Vec::new());
        while let Some(bin) = family.pop() {
            if seen.get_mut(bin).is_none_or(|seen| std::mem::replace(seen, true)) {
                continue;
            }
            let initial_bins = self.state.items_in(bin).iter().map(|&item| differences.donor[item]);
            family.extend(initial_bins.filter(|&initial_bin| initial_bin != bin));
            for item in differences.bound_for(bin) {
                family.push(self.state.assignment()[item]);
                moves.push(Move { item, to: bin });
            }
        }
        self.state.apply_all(&moves);
        moves.len() as Effort
    }
}

/// Crosses the first of `workers` with each of the others, and returns it. The threads mostly change
/// different bins, so the gains of all can be kept.
pub(crate) fn merge_gains<'w, 'a: 'w, P: Problem + 'a>(
    workers: impl IntoIterator<Item = &'w mut Worker<'a, P>>,
    context: &mut Context<P>,
) -> Option<&'w Worker<'a, P>> {
    let mut workers = workers.into_iter();
    let first = workers.next()?;
    for other in workers {
        first.cross(other.state.assignment(), context);
    }
    first.update_best();
    Some(first)
}
