//! The ranking of NSGA-II (Deb and others), for two objectives under constraints.

use std::cmp::Reverse;

use crate::math::SharedSort;

/// A member's violation, and its two objectives. Lower is better.
pub(super) type Point = (i64, [u64; 2]);
/// A member's front, and then how much room it has there. Lower is better.
pub(super) type Rank = (usize, Reverse<u64>);

/// The scale of crowding distances, at which a whole front's range is this long.
const RANGE: u128 = 1 << 32;

/// Ranks by non-dominated sorting and crowding distance. A copy ranks behind its original.
pub(super) fn rank(points: &[Point]) -> Vec<Rank> {
    let mut order: Vec<_> = (0..points.len()).collect();
    order.sort_by_composite(|&member| points[member]);
    let mut fronts: Vec<Vec<usize>> = Vec::new();
    for member in order {
        let (violation, [_, second]) = points[member];
        let admits = |last: &usize| points[*last].0 == violation && points[*last].1[1] > second;
        match fronts.iter_mut().find(|front| front.last().is_some_and(admits)) {
            Some(front) => front.push(member),
            None => fronts.push(vec![member]),
        }
    }
    let mut ranks = vec![(0, Reverse(0)); points.len()];
    for (number, front) in fronts.iter().enumerate() {
        front.iter().for_each(|&member| ranks[member] = (number, Reverse(u64::MAX)));
        let span = |a: usize, b: usize, axis: usize| {
            u128::from(points[a].1[axis].abs_diff(points[b].1[axis]))
        };
        for trio in front.windows(3) {
            let whole = |axis| span(front[0], front[front.len() - 1], axis).max(1);
            let room = |axis| (RANGE * span(trio[0], trio[2], axis) / whole(axis)) as u64;
            ranks[trio[1]].1 = Reverse(room(0) + room(1));
        }
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dominated_members_and_then_infeasible_ones_fall_behind() {
        let ranks = rank(&[(1, [0, 0]), (0, [2, 5]), (0, [1, 4]), (0, [3, 1]), (0, [2, 6])]);
        assert_eq!(ranks.iter().map(|rank| rank.0).collect::<Vec<_>>(), [3, 1, 0, 0, 2]);
    }

    #[test]
    fn the_ends_of_a_front_rank_first_and_the_crowded_last() {
        let ranks = rank(&[(0, [0, 10]), (0, [1, 9]), (0, [2, 8]), (0, [10, 0])]);
        assert!(ranks[0] == ranks[3] && ranks[3] < ranks[2] && ranks[2] < ranks[1]);
    }
}
