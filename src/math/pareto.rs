//! Measures of a front of two minimised objectives, given in order of the first.

/// The share of the box from the origin to `reference` that `points` dominate.
pub fn compute_hypervolume(points: &[[f64; 2]], reference: [f64; 2]) -> f64 {
    let mut hypervolume = 0.0;
    let mut ceiling = reference[1];
    for &[x, y] in points {
        if x < reference[0] && y < ceiling {
            hypervolume += (1.0 - x / reference[0]) * (ceiling - y) / reference[1];
            ceiling = y;
        }
    }
    hypervolume
}

/// The index of the point that lies farthest below the chord between the two end points.
pub fn find_knee(points: &[[f64; 2]]) -> Option<usize> {
    let first = points.first()?;
    let last = points.last()?;
    let measure_depth = |index: usize| {
        let [x, y] =
            [0, 1].map(|axis| (points[index][axis] - first[axis]) / (last[axis] - first[axis]));
        y - x
    };
    (1..points.len() - 1)
        .filter(|&index| measure_depth(index) > 1e-9)
        .max_by(|&a, &b| measure_depth(a).total_cmp(&measure_depth(b)))
}

/// The index of the interior point whose removal loses the least hypervolume.
pub fn find_least_contributor(points: &[[f64; 2]]) -> Option<usize> {
    let measure_area = |index: usize| {
        (points[index + 1][0] - points[index][0]) * (points[index - 1][1] - points[index][1])
    };
    (1..points.len().saturating_sub(1)).min_by(|&a, &b| measure_area(a).total_cmp(&measure_area(b)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const POINTS: [[f64; 2]; 4] = [[0.0, 8.0], [1.0, 4.0], [2.0, 3.0], [8.0, 2.0]];

    #[test]
    fn hypervolume_counts_only_the_area_within_the_reference() {
        assert!((compute_hypervolume(&POINTS, [10.0, 10.0]) - 0.66).abs() < 1e-12);
        assert!((compute_hypervolume(&POINTS, [4.0, 5.0]) - 0.25).abs() < 1e-12);
        assert_eq!(compute_hypervolume(&POINTS, [0.0, 0.0]), 0.0);
    }

    #[test]
    fn knee_needs_a_point_below_the_chord() {
        assert_eq!(find_knee(&POINTS), Some(2));
        assert_eq!(find_knee(&[[0.0, 2.0], [1.0, 1.0], [2.0, 0.0]]), None);
        assert_eq!(find_knee(&POINTS[..1]), None);
    }

    #[test]
    fn least_contributor_is_an_interior_point() {
        assert_eq!(find_least_contributor(&POINTS), Some(1));
        assert_eq!(find_least_contributor(&POINTS[..2]), None);
    }
}
