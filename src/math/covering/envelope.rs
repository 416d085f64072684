use good_lp::{Constraint, Expression, ProblemVariables, Variable, variable};

use crate::math::SharedSort;

/// The most corners of an envelope that a linear program sees.
pub(super) const CORNERS: usize = 20;

/// Some units with one envelope, as terms of a linear program.
pub struct Modelled {
    /// The load that they can carry.
    pub load: Expression,
    /// What that costs.
    pub cost: Expression,
    /// Keeps the units that carry a load within those that are open.
    pub link: Option<Constraint>,
}

/// A cost that is convex in the load and never falls, up to a greatest load.
#[derive(Clone, Debug, PartialEq)]
pub struct Envelope {
    /// The load and cost at each corner. Below the first, the cost is the same as there.
    pub(super) corners: Vec<[f64; 2]>,
}

impl Envelope {
    /// The highest such cost that is nowhere above `points`: pairs of a rising load and its cost.
    pub fn below(points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        let mut corners: Vec<[f64; 2]> = Vec::new();
        for point in points {
            if corners.first().is_some_and(|first| point[1] <= first[1]) {
                corners.clear();
            }
            while let [.., a, b] = corners[..]
                && (b[1] - a[1]) * (point[0] - a[0]) >= (point[1] - a[1]) * (b[0] - a[0])
            {
                corners.pop();
            }
            corners.push(point);
        }
        if corners.is_empty() {
            corners.push([0.0; 2]);
        }
        Self { corners }
    }

    /// The least cost of many units that share a load, given each kind's cost and number.
    pub(super) fn pooled<'a>(kinds: impl Iterator<Item = (&'a Self, f64)>) -> Self {
        let (mut corner, mut pieces) = ([0.0; 2], Vec::new());
        for (kind, units) in kinds {
            corner = [0, 1].map(|axis| corner[axis] + units * kind.corners[0][axis]);
            let piece = |pair: &[[f64; 2]]| [0, 1].map(|i| units * (pair[1][i] - pair[0][i]));
            pieces.extend(kind.corners.windows(2).map(piece).filter(|piece| piece[0] > 0.0));
        }
        pieces.sort_by_scalar(|entry| entry[1] / entry[0]);
        let mut corners = vec![corner];
        for piece in pieces {
            corner = [corner[0] + piece[0], corner[1] + piece[1]];
            corners.push(corner);
        }
        Self { corners }
    }

    /// The cost of a load, which stays level beyond the greatest.
    pub(super) fn at(&self, load: f64) -> f64 {
        let next = self.corners.partition_point(|corner| corner[0] < load);
        let low = self.corners[next.saturating_sub(1)];
        match self.corners.get(next) {
            Some(high) if next > 0 => {
                low[1] + (high[1] - low[1]) * (load - low[0]) / (high[0] - low[0])
            }
            _ => low[1],
        }
    }

    /// The load and cost at each corner, of which there is at least one.
    pub fn get_corners(&self) -> &[[f64; 2]] {
        &self.corners
    }

    /// The greatest load and its cost.
    pub(super) fn peak(&self) -> [f64; 2] {
        self.corners[self.corners.len() - 1]
    }

    /// The least of cost less earnings, when each unit of load earns `price`.
    pub fn net(&self, price: f64) -> f64 {
        self.corners.iter().map(|[load, cost]| cost - price * load).fold(f64::INFINITY, f64::min)
    }

    /// Models `open` units, with a variable for those that work at each corner.
    pub fn model(&self, variables: &mut ProblemVariables, open: Variable) -> Modelled {
        let (base, last) = (self.corners[0], self.corners.len() - 1);
        let (mut load, mut cost, mut busy) =
            (base[0] * open, base[1] * open, Expression::default());
        for corner in self.corners[1..].iter().rev().step_by(last.div_ceil(CORNERS).max(1)) {
            let units = variables.add(variable().min(0));
            load.add_mul(corner[0] - base[0], units);
            cost.add_mul(corner[1] - base[1], units);
            busy += units;
        }
        Modelled { load, cost, link: (last > 0).then(|| busy.leq(open)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn starts_at_the_cheapest_point_and_skips_bumps() {
        let points = [[0.0, 5.0], [1.0, 4.0], [2.0, 9.0], [3.0, 6.0], [4.0, 10.0]];
        let envelope = Envelope::below(points);
        assert_eq!([0.0, 1.0, 2.0, 3.0, 4.0].map(|load| envelope.at(load)), [4., 4., 5., 6., 10.]);
    }
}
