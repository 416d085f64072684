//! The non-dominated solutions of a sweep, and the bounds that its runs proved.

use super::tradeoff::Tradeoff;
use crate::engine::{Bin, Bound, Status};
use crate::formats::{Solution, gap};
use crate::math::SharedSort;
use crate::math::pareto::find_least_contributor;

/// Values that differ by less than this share are equal.
const TOLERANCE: f64 = 1e-9;

pub(super) struct Point {
    /// The trade-off and the objective.
    pub coordinates: [f64; 2],
    /// The limit of its run, or infinity for the instance's own.
    pub limit: f64,
    pub assignment: Option<Vec<Bin>>,
    pub solution: Solution,
}

/// What one run proved.
struct RunRecord {
    limit: f64,
    bound: Option<f64>,
    is_optimal: bool,
}

pub(super) struct Archive {
    tradeoff: Tradeoff,
    /// By rising trade-off, and so by falling objective.
    pub points: Vec<Point>,
    runs: Vec<RunRecord>,
}

impl Archive {
    pub fn new(tradeoff: Tradeoff) -> Self {
        Self { tradeoff, points: Vec::new(), runs: Vec::new() }
    }

    pub fn count_runs(&self) -> usize {
        self.runs.len()
    }

    pub fn record_run(&mut self, limit: f64, solution: &Solution) {
        let is_optimal = solution.status == Status::Optimal;
        self.runs.push(RunRecord { limit, bound: solution.bound, is_optimal });
    }

    /// Adds `point` unless it is weakly dominated, and removes those that it dominates.
    pub fn insert(&mut self, point: Point) {
        let covers = |a: &Point, b: &Point| {
            let mut pairs = a.coordinates.iter().zip(b.coordinates);
            pairs.all(|(&a, b)| a <= b + TOLERANCE * b.abs())
        };
        if self.points.iter().any(|other| covers(other, &point)) {
            return;
        }
        self.points.retain(|other| !covers(&point, other));
        let index = self.count_points_within(point.coordinates[0]);
        self.points.insert(index, point);
    }

    fn count_points_within(&self, limit: f64) -> usize {
        self.points.partition_point(|point| point.coordinates[0] <= limit)
    }

    /// The assignment of the best point within `limit`.
    pub fn get_warm_start(&self, limit: f64) -> Option<&[Bin]> {
        self.points[..self.count_points_within(limit)].last()?.assignment.as_deref()
    }

    pub fn list_coordinates(&self) -> Vec<[f64; 2]> {
        self.points.iter().map(|point| point.coordinates).collect()
    }

    /// A limit within the largest unexplored rectangle between two neighbouring points.
    pub fn select_new_limit(&self) -> Option<f64> {
        let candidates = self.points.windows(2).filter_map(|pair| {
            let [left, right] = [pair[0].coordinates, pair[1].coordinates];
            let max_limit = self.tradeoff.get_limit_below(right[0]);
            let inside = self.runs.iter().filter(|run| left[0] < run.limit && run.limit < right[0]);
            let last_run = inside.max_by(|a, b| a.limit.total_cmp(&b.limit));
            let explored = last_run.map_or(left[0], |run| run.limit);
            // After a proof that the lower part is empty, one run finds a point or closes the rest.
            let limit = match last_run {
                Some(run) if run.is_optimal => max_limit,
                _ => self.tradeoff.round_limit(explored.midpoint(right[0])).min(max_limit),
            };
            (limit > explored).then(|| ((right[0] - explored) * (left[1] - right[1]), limit))
        });
        candidates.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, limit)| limit)
    }

    /// The limit of the point with the largest gap, among those that were solved only once.
    pub fn select_limit_to_repeat(&self) -> Option<f64> {
        let count_runs = |limit| self.runs.iter().filter(|run| run.limit == limit).count();
        // The last point also stands for the unlimited run, whose own point may be dominated.
        let unlimited = self.points.last().map(|point| (point, f64::INFINITY));
        let pairs = self.points.iter().map(|point| (point, point.limit)).chain(unlimited);
        let candidates = pairs.filter_map(|(point, limit)| {
            let objective = point.coordinates[1];
            let bound = self.get_bound(limit).unwrap_or(0.0);
            let is_open = !Bound::AtLeast(bound).is_met_by(objective);
            (is_open && count_runs(limit) == 1).then(|| (gap(objective, bound), limit))
        });
        candidates.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, limit)| limit)
    }

    /// The best bound under `limit`. A bound under a looser limit holds too.
    fn get_bound(&self, limit: f64) -> Option<f64> {
        let looser = self.runs.iter().filter(|run| run.limit >= limit);
        looser.filter_map(|run| run.bound).reduce(f64::max)
    }

    /// The corners of a staircase that weakly dominates every feasible answer, given that none has
    /// a trade-off below `min_value`.
    pub fn list_bound_corners(&self, min_value: f64) -> Vec<[f64; 2]> {
        let mut limits: Vec<_> = self.runs.iter().map(|run| run.limit).collect();
        limits.sort_by_scalar(|&limit| limit);
        let mut corners = Vec::new();
        let mut value = min_value;
        for limit in limits {
            corners.push([value, self.get_bound(limit).unwrap_or(0.0)]);
            value = value.max(self.tradeoff.get_value_above(limit));
        }
        corners
    }

    /// Keeps at most `max_count` points, and gives each its best bound.
    pub fn finish(&mut self, max_count: usize) {
        while self.points.len() > max_count
            && let Some(index) = find_least_contributor(&self.list_coordinates())
        {
            self.points.remove(index);
        }
        for index in 0..self.points.len() {
            let bound = self.get_bound(self.points[index].limit);
            let Point { solution, coordinates, .. } = &mut self.points[index];
            let is_met = bound.is_some_and(|bound| Bound::AtLeast(bound).is_met_by(coordinates[1]));
            solution.bound = bound;
            solution.status = if is_met { Status::Optimal } else { Status::Feasible };
        }
    }
}
