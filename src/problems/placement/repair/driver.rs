//! One complete repair: from any start to a target that can be reached.

use super::search::{BlockedMove, HostOpening, RepairSearch};
use crate::engine::{Bin, Effort, Meter, Random};
use crate::problems::placement::Placement;

/// The steps for each VM before closed hosts are opened eagerly.
const RELUCTANT_EFFORT: Effort = 400;

impl Placement {
    /// A complete assignment near `start` that prefers the hosts for which `is_open`. It is feasible
    /// unless `meter` ended first. `list_unreachable` gives the moves to a target that cannot be made.
    pub(crate) fn repair_assignment(
        &self,
        start: &[Bin],
        is_open: &[bool],
        opening: HostOpening,
        list_unreachable: &dyn Fn(&[Bin]) -> Vec<BlockedMove>,
        meter: &mut Meter,
        random: &mut Random,
    ) -> Option<Vec<Bin>> {
        let mut search = RepairSearch::new(self);
        search.start_from(start, is_open, opening, meter, random).then_some(())?;
        let effort = (RELUCTANT_EFFORT * start.len() as Effort).min(meter.left() / 2);
        meter.within(effort, |meter| search.run(meter, random));
        search.set_opening(HostOpening::Eager);
        loop {
            let is_feasible = search.run(meter, random);
            let target = search.get_assignment();
            let unreachable = if is_feasible { list_unreachable(&target) } else { Vec::new() };
            if unreachable.is_empty() || !meter.spend(4 * target.len() as Effort) {
                return Some(target);
            }
            for blocked in unreachable {
                search.divert_move(blocked, random);
            }
        }
    }
}
