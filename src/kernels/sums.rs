//! Integer sums by bin: several in one word while items are added, then each across the bins.

use fearless_simd::{Level, dispatch, f32x8, i32x8, i64x4, prelude::*};
use fearless_simd_macros::simd;

/// Rows across bins are padded to a multiple of this.
pub const LANES: usize = 8;

/// Adds `words[item]` to `sums[bins[item]]` for every item.
pub fn scatter_add(bins: &[usize], words: &[u64], sums: &mut [u64]) {
    let (bin_blocks, last_bins) = bins.as_chunks::<LANES>();
    let (word_blocks, last_words) = words.as_chunks::<LANES>();
    let mut add = |bins: &[usize], words: &[u64]| {
        bins.iter().zip(words).for_each(|(&bin, word)| sums[bin] += word);
    };
    // Blocks of a constant length are unrolled.
    bin_blocks.iter().zip(word_blocks).for_each(|(&bins, words)| add(&bins, words));
    add(last_bins, last_words);
}

/// Writes the field of `width` bits, at most 31, that begins at bit `shift` of each of `words`.
pub fn extract_field(level: Level, words: &[u64], shift: u32, width: u32, fields: &mut [i32]) {
    #[simd]
    fn run<S: Simd>(_simd: S, words: &[u64], shift: u32, mask: u32, fields: &mut [i32]) {
        for (field, word) in fields.iter_mut().zip(words) {
            *field = ((word >> shift) as u32 & mask) as i32;
        }
    }
    dispatch!(level, simd => run(simd, words, shift, (1 << width) - 1, fields));
}

/// Over the bins that are past their limit, the sum of 1 and the excess times `weight`, rounded
/// down. Each such product must fit an `i32`.
pub fn overload(level: Level, used: &[i32], limits: &[i32], weight: f32) -> i64 {
    #[simd]
    fn run<S: Simd>(simd: S, used: &[i32], limits: &[i32], weight: f32) -> i64 {
        let mut total = i64x4::splat(simd, 0);
        for (&used, &limit) in used.as_chunks::<LANES>().0.iter().zip(limits.as_chunks().0) {
            let over = (i32x8::simd_from(simd, used) - i32x8::simd_from(simd, limit)).max(0);
            let weighted: i32x8<S> = (over.to_float::<f32x8<S>>() * weight).to_int();
            let (low, high) = (weighted + over.min(1)).widen();
            total += low + high;
        }
        total.reduce_sum()
    }
    dispatch!(level, simd => run(simd, used, limits, weight))
}

/// The sum of the `values`, each rounded down, of the bins whose count is positive, and the number
/// of those bins. Each value must fit an `i32`.
pub fn sum_where_positive(level: Level, values: &[f32], counts: &[i32]) -> (i64, usize) {
    #[simd]
    fn run<S: Simd>(simd: S, values: &[f32], counts: &[i32]) -> (i64, usize) {
        let (mut total, mut bins) = (i64x4::splat(simd, 0), i32x8::splat(simd, 0));
        for (&value, &count) in values.as_chunks::<LANES>().0.iter().zip(counts.as_chunks().0) {
            let all_ones = i32x8::simd_from(simd, count).simd_gt(0).to_vector();
            let (low, high) =
                (f32x8::simd_from(simd, value).to_int::<i32x8<S>>() & all_ones).widen();
            total += low + high;
            bins -= all_ones;
        }
        (total.reduce_sum(), bins.reduce_sum() as usize)
    }
    dispatch!(level, simd => run(simd, values, counts))
}
