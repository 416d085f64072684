//! What each of a set of hosts has room for and offers to give up, in the form that SIMD reads.

use rand::seq::SliceRandom;
use smallvec::SmallVec;

use super::parcel::{Parcel, bundle};
use crate::engine::{Bin, Item, Random};
use crate::kernels::{Level, Trade, Trades};
use crate::problems::placement::{Exchange, PlacementState};

/// The most parcels that a host offers at a time.
const MOST_PARCELS: usize = 32;

/// A host's index here, its *slot*, is its row in the table of trades.
pub(super) struct Offers {
    pub hosts: Vec<Bin>,
    /// A host's first parcel is empty, which makes a trade a plain shift.
    pub parcels: Vec<Vec<Parcel>>,
    pub trades: Trades,
}

impl Offers {
    /// The `hosts` in a random order, with no offers yet, and space for so many `arriving` VMs.
    pub fn new(
        state: &PlacementState,
        hosts: &[Bin],
        arriving: usize,
        random: &mut Random,
    ) -> Self {
        let vms = arriving + hosts.iter().map(|&host| state.residents(host).len()).sum::<usize>();
        let crowd = vms.div_ceil(hosts.len().max(1));
        let (columns, most) = (state.problem().columns().len(), 1 + crowd * (crowd + 1) / 2);
        let trades = Trades::new(Level::new(), hosts.len(), columns, most.min(MOST_PARCELS));
        let mut offers = Self { hosts: hosts.to_vec(), parcels: vec![vec![]; hosts.len()], trades };
        offers.hosts.shuffle(random);
        (0..hosts.len()).for_each(|slot| offers.measure(state, slot));
        offers
    }

    /// The VMs and hosts of a trade out of the slot `source`.
    #[inline]
    pub fn exchange(
        &self,
        source: usize,
        Trade { given, partner, taken, .. }: Trade,
    ) -> Exchange<'_> {
        let leaving = [&self.parcels[source][given][..], &self.parcels[partner][taken]];
        Exchange { hosts: [self.hosts[source], self.hosts[partner]], leaving }
    }

    /// Notes a host's room.
    pub fn measure(&mut self, state: &PlacementState, slot: usize) {
        let host = self.hosts[slot];
        let rooms = state.problem().host_type(host).limit.iter().zip(state.used(host));
        for (margin, (limit, used)) in self.trades.margins(slot).iter_mut().zip(rooms) {
            margin[0] = (limit - used) as f32;
        }
    }

    /// Chooses what a host offers: nothing, each different VM, and pairs, by lot if there are too many.
    pub fn refresh(&mut self, state: &PlacementState, slot: usize, random: &mut Random) {
        let (problem, most, parcels) =
            (state.problem(), self.trades.parcels(), &mut self.parcels[slot]);
        let mut residents = SmallVec::<[Item; 16]>::from_slice(state.residents(self.hosts[slot]));
        residents.shuffle(random);
        let key = |vm: Item| (problem.shape_of(vm), problem.get_constraint_signature(vm));
        let parcel_of = |vms: &[Item]| {
            let mut parcel = Parcel::new();
            vms.iter().for_each(|&vm| bundle(&mut parcel, state, vm));
            parcel
        };
        parcels.clear();
        parcels.push(Parcel::new());
        for &vm in &residents {
            if parcels.len() < most && parcels[1..].iter().all(|other| key(other[0]) != key(vm)) {
                parcels.push(parcel_of(&[vm]));
            }
        }
        let pairs = (1..residents.len()).flat_map(|gap| residents.iter().zip(&residents[gap..]));
        let room = most - parcels.len();
        parcels.extend(pairs.take(room).map(|(&a, &b)| parcel_of(&[a, b])));
        self.trades.clear(slot);
        for (index, parcel) in parcels.iter().enumerate() {
            self.trades.set(slot, index, |column| demand(state, parcel, column));
        }
    }
}

/// What some VMs take of a column.
#[inline]
pub(super) fn demand(state: &PlacementState, vms: &[Item], column: usize) -> f32 {
    vms.iter().map(|&vm| state.problem().shape(vm).demand[column]).sum::<i64>() as f32
}
