//! Where values lie along an axis, and which of them are labelled.

use crate::math::round_number;
use crate::report::units::brief;

/// The most powers of ten on one axis.
const DECADES: i32 = 7;
/// Values below this are drawn next to zero and add no powers of ten.
const TINY: f64 = 1e-6;

/// A scale with a title, and a way to write its values.
pub struct Axis {
    pub(super) title: String,
    label: fn(f64) -> String,
    scale: Scale,
}

enum Scale {
    Linear {
        low: f64,
        high: f64,
        step: f64,
    },
    /// From 10^`low` to 10^`high`, after a linear stretch from zero if `zero` is set.
    Log {
        low: i32,
        high: i32,
        zero: bool,
    },
}

impl Axis {
    /// An even scale from `low` to `high`, labelled every `step`.
    pub fn linear(
        title: impl Into<String>,
        label: fn(f64) -> String,
        range: [f64; 2],
        step: f64,
    ) -> Self {
        let [low, high] = range;
        Self {
            title: title.into(),
            label,
            scale: Scale::Linear { low, high: high.max(low + step), step },
        }
    }

    /// An even scale between round numbers that holds all finite `values`.
    pub fn fitted(
        title: impl Into<String>,
        label: fn(f64) -> String,
        values: impl IntoIterator<Item = f64>,
    ) -> Self {
        let values = values.into_iter().filter(|value| value.is_finite());
        let ends = values.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let [low, high] = ends.unwrap_or_default();
        // Labels have five digits, so a narrower range would repeat them.
        let step = round_step((high - low).max(1e-3 * high.abs()));
        let range = [(low / step).floor() * step, (high / step).ceil() * step];
        Self::linear(title, label, range, step)
    }

    /// A scale of whole numbers from 0 to `most`.
    pub fn counting(title: &'static str, most: usize) -> Self {
        Self::linear(title, brief, [0.0, most as f64], round_step(most as f64).max(1.0))
    }

    /// An even scale that is cut off at `end`.
    pub fn ending_at(mut self, end: f64) -> Self {
        if let Scale::Linear { low, high, step } = &mut self.scale {
            *high = end.max(*low + *step);
        }
        self
    }

    /// A logarithmic scale that holds all finite `values`. Zero gets a place of its own if needed.
    pub fn log(
        title: &'static str,
        label: fn(f64) -> String,
        values: impl IntoIterator<Item = f64>,
    ) -> Self {
        let values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
        let powers = values.iter().filter(|&&value| value >= TINY).map(|&value| libm::log10(value));
        let high = powers.clone().reduce(f64::max).map_or(-2, |power| power.ceil() as i32);
        let low = powers.reduce(f64::min).map_or(high, |power| power.floor() as i32);
        let low = low.clamp(high - DECADES, high - 1);
        let zero = values.iter().any(|&value| value < 0.999 * ten_to(low));
        Self { title: title.into(), label, scale: Scale::Log { low, high, zero } }
    }

    /// The coordinate of `value` when the axis runs from `start` to `end`.
    pub(super) fn place(&self, value: f64, [start, end]: [f64; 2]) -> f64 {
        (10.0 * (start + self.share(value) * (end - start))).round() / 10.0
    }

    /// How far along the axis `value` lies, from 0 to 1.
    pub(super) fn share(&self, value: f64) -> f64 {
        let share = match self.scale {
            Scale::Linear { low, high, .. } => (value - low) / (high - low),
            Scale::Log { low, high, zero } => {
                let lead = if zero { 1.0 / f64::from(high - low + 1).max(6.0) } else { 0.0 };
                let decades = libm::log10(value) - f64::from(low);
                if decades >= 0.0 {
                    lead + (1.0 - lead) * decades / f64::from(high - low)
                } else {
                    lead * value / ten_to(low)
                }
            }
        };
        if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) }
    }

    /// The coordinates and text of the round values.
    pub(super) fn ticks(&self, span: [f64; 2]) -> Vec<(f64, String)> {
        let values: Vec<f64> = match self.scale {
            Scale::Linear { low, high, step } => {
                let steps = 0..=((high - low) / step + 1e-9) as u32;
                steps.map(|n| ((low / step).round() + f64::from(n)) * step).collect()
            }
            Scale::Log { low, high, zero } => {
                let powers = (low..=high).map(ten_to);
                zero.then_some(0.0).into_iter().chain(powers).collect()
            }
        };
        values.into_iter().map(|value| (self.place(value, span), (self.label)(value))).collect()
    }
}

/// The least of 1, 2 or 5 times a power of ten that crosses `range` in six steps.
fn round_step(range: f64) -> f64 {
    if range > 0.0 { round_number(range / 6.0) } else { 1.0 }
}

fn ten_to(power: i32) -> f64 {
    libm::pow(10.0, f64::from(power))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(values: &[f64]) -> Vec<String> {
        let axis = Axis::log("", |value| format!("{value}"), values.iter().copied());
        axis.ticks([0.0, 60.0]).iter().map(|(at, label)| format!("{label}@{at}")).collect()
    }

    #[test]
    fn powers_of_ten_are_evenly_spaced() {
        assert_eq!(ticks(&[2.0, 70.0]), ["1@0", "10@30", "100@60"]);
    }

    #[test]
    fn zero_gets_a_place_before_the_least_power() {
        assert_eq!(ticks(&[0.0, 2.0, 70.0]), ["0@0", "1@10", "10@35", "100@60"]);
    }

    #[test]
    fn rounding_noise_and_infinities_do_not_stretch_the_axis() {
        assert_eq!(ticks(&[1e-16, -1e-16, f64::INFINITY, f64::NAN, 2.0]), ticks(&[0.0, 2.0]));
    }
}
