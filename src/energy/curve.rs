/// Watts at evenly spaced utilisation from 0 to 1, linear between. It need not be convex.
#[derive(Clone, Debug, PartialEq)]
pub struct PowerCurve {
    points: Vec<f64>,
}

impl PowerCurve {
    /// A curve through `points`, if there are two or more.
    pub fn new(points: Vec<f64>) -> Option<Self> {
        (points.len() >= 2).then_some(Self { points })
    }

    /// The same watts at any utilisation.
    pub fn flat(watts: f64) -> Self {
        Self { points: vec![watts; 2] }
    }

    /// The watts at each of the evenly spaced points.
    pub fn points(&self) -> &[f64] {
        &self.points
    }

    /// The number of straight pieces.
    #[inline]
    pub fn segments(&self) -> usize {
        self.points.len() - 1
    }

    /// The watts with no load.
    pub fn idle(&self) -> f64 {
        self.points[0]
    }

    /// The most watts at any load.
    pub fn peak(&self) -> f64 {
        self.points.iter().copied().fold(0.0, f64::max)
    }

    /// Whether load makes no difference.
    pub fn is_flat(&self) -> bool {
        self.points.iter().all(|&watts| watts == self.idle())
    }

    /// The watts at `utilisation`, which counts as 1 above that.
    #[inline]
    pub fn watts(&self, utilisation: f64) -> f64 {
        let position = utilisation.min(1.0) * self.segments() as f64;
        let segment = (position as usize).min(self.segments() - 1);
        let (low, high) = (self.points[segment], self.points[segment + 1]);
        low + (high - low) * (position - segment as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_linear_between_points_and_level_past_full_load() {
        let curve = PowerCurve::new(vec![110.0, 240.0, 420.0]).unwrap();
        let watts = [0.0, 0.25, 0.5, 0.75, 1.0, 3.0].map(|load| curve.watts(load));
        assert_eq!(watts, [110.0, 175.0, 240.0, 330.0, 420.0, 420.0]);
    }
}
