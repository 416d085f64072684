//! Limited-memory BFGS (Nocedal 1980) for a smooth concave function on a box, by projection.

use std::collections::VecDeque;

/// The number of correction pairs that approximate the inverse Hessian.
const HISTORY_LENGTH: usize = 8;
/// The share of the predicted increase that a step must achieve (Armijo's condition).
const SUFFICIENT_INCREASE: f64 = 1e-4;
const BACKTRACKING_FACTOR: f64 = 0.3;

/// Returns the value at a point and writes its gradient, or returns `None` to end the search.
pub type Objective<'a> = dyn FnMut(&[f64], &mut [f64]) -> Option<f64> + 'a;

struct Correction {
    step: Vec<f64>,
    gradient_decrease: Vec<f64>,
    curvature: f64,
}

/// Moves `point` towards the maximum of `objective` within `bounds`, a minimum and a maximum for
/// each variable. The first step changes no variable by more than `initial_step`. It ends once a
/// step is predicted to gain less than `tolerance`.
pub fn maximise_concave(
    point: &mut [f64],
    bounds: &[[f64; 2]],
    initial_step: f64,
    tolerance: f64,
    objective: &mut Objective,
) {
    let mut gradient = vec![0.0; point.len()];
    let Some(mut value) = objective(point, &mut gradient) else { return };
    let mut history = VecDeque::new();
    let mut next_point = point.to_vec();
    let mut next_gradient = gradient.clone();
    loop {
        let is_free = |index: usize| {
            let [min, max] = bounds[index];
            if gradient[index] > 0.0 { point[index] < max } else { point[index] > min }
        };
        let mask: Vec<_> = (0..point.len()).map(|index| f64::from(is_free(index))).collect();
        let direction = compute_direction(&gradient, &mask, &history, initial_step);
        let mut slope = dot(&direction, &gradient);
        let mut step_size = 1.0;
        loop {
            if slope.is_nan() || slope <= tolerance {
                return;
            }
            for (index, &[min, max]) in bounds.iter().enumerate() {
                next_point[index] = (point[index] + step_size * direction[index]).max(min).min(max);
            }
            let Some(next_value) = objective(&next_point, &mut next_gradient) else { return };
            if next_value >= value + SUFFICIENT_INCREASE * slope {
                value = next_value;
                break;
            }
            step_size *= BACKTRACKING_FACTOR;
            slope *= BACKTRACKING_FACTOR;
        }
        let step = subtract(&next_point, point);
        let mut gradient_decrease = subtract(&gradient, &next_gradient);
        multiply(&mut gradient_decrease, &mask);
        let curvature = dot(&step, &gradient_decrease);
        if curvature > tolerance {
            history.truncate(HISTORY_LENGTH - 1);
            history.push_front(Correction { step, gradient_decrease, curvature });
        }
        point.copy_from_slice(&next_point);
        gradient.copy_from_slice(&next_gradient);
    }
}

/// The two-loop recursion on the variables whose `mask` is 1. `history` has the latest pair first.
fn compute_direction(
    gradient: &[f64],
    mask: &[f64],
    history: &VecDeque<Correction>,
    initial_step: f64,
) -> Vec<f64> {
    let mut direction = gradient.to_vec();
    multiply(&mut direction, mask);
    let mut coefficients = Vec::new();
    for correction in history {
        let coefficient = dot(&correction.step, &direction) / correction.curvature;
        add_scaled(&mut direction, -coefficient, &correction.gradient_decrease);
        coefficients.push(coefficient);
    }
    let scale = match history.front() {
        Some(last) => last.curvature / dot(&last.gradient_decrease, &last.gradient_decrease),
        None => initial_step / direction.iter().fold(1e-100, |max: f64, x| max.max(x.abs())),
    };
    direction.iter_mut().for_each(|component| *component *= scale);
    for (correction, coefficient) in history.iter().zip(coefficients).rev() {
        let excess = dot(&correction.gradient_decrease, &direction) / correction.curvature;
        add_scaled(&mut direction, coefficient - excess, &correction.step);
    }
    multiply(&mut direction, mask);
    direction
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn subtract(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

fn multiply(values: &mut [f64], factors: &[f64]) {
    values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
}

/// Adds `factor` times each of `terms` to `sums`.
#[inline]
pub fn add_scaled(sums: &mut [f64], factor: f64, terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_maximum_of_an_ill_conditioned_quadratic_with_an_active_bound() {
        let curvatures = [1.0, 30.0, 900.0];
        let centre = [2.0, -1.0, 0.5];
        let mut point = [0.0; 3];
        maximise_concave(&mut point, &[[0.0, 10.0]; 3], 0.1, 1e-14, &mut |point, gradient| {
            let mut value = 0.0;
            for index in 0..3 {
                gradient[index] = curvatures[index] * (centre[index] - point[index]);
                value -= gradient[index] * (centre[index] - point[index]) / 2.0;
            }
            Some(value)
        });
        for (actual, expected) in point.iter().zip([2.0, 0.0, 0.5]) {
            assert!((actual - expected).abs() < 1e-5, "{point:?}");
        }
    }
}
