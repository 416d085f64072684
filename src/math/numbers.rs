//! Middle values and round ones.

/// The median of one value or more, of which any may be infinite. Reorders them.
pub(crate) fn median(values: &mut [f64]) -> f64 {
    let count = values.len();
    let (below, &mut upper, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    match below.iter().copied().reduce(f64::max) {
        Some(lower) if count.is_multiple_of(2) => lower.midpoint(upper),
        _ => upper,
    }
}

/// The least of 1, 2 or 5 times a power of ten that is not below a positive `value`.
pub(crate) fn round_number(value: f64) -> f64 {
    let power = libm::pow(10.0, libm::log10(value).floor());
    [1.0, 2.0, 5.0].into_iter().find(|times| times * power >= value).unwrap_or(10.0) * power
}
