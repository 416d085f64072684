//! Stable sorts that are compiled once. The standard ones take 9 kB of machine code for each closure.
//!
//! Each sorts indices in a non-generic function, and then permutes the slice.

use std::cmp::{Ordering, Reverse};

use smallvec::SmallVec;

/// A key in the high 64 bits of each entry, and an index in the low ones.
type Entries = SmallVec<[u128; 32]>;

/// A key whose order is that of an integer.
pub(crate) trait ScalarKey {
    fn to_ordered_bits(self) -> u64;
}

/// In the order of [`f64::total_cmp`].
impl ScalarKey for f64 {
    fn to_ordered_bits(self) -> u64 {
        if self.is_sign_negative() { !self.to_bits() } else { self.to_bits() | 1 << 63 }
    }
}

impl ScalarKey for f32 {
    fn to_ordered_bits(self) -> u64 {
        f64::from(self).to_ordered_bits()
    }
}

impl ScalarKey for u64 {
    fn to_ordered_bits(self) -> u64 {
        self
    }
}

impl ScalarKey for usize {
    fn to_ordered_bits(self) -> u64 {
        self as u64
    }
}

impl ScalarKey for bool {
    fn to_ordered_bits(self) -> u64 {
        self.into()
    }
}

impl<K: ScalarKey> ScalarKey for Reverse<K> {
    fn to_ordered_bits(self) -> u64 {
        !self.0.to_ordered_bits()
    }
}

pub(crate) trait SharedSort<T> {
    /// Sorts by a key that is computed once for each element.
    fn sort_by_scalar<K: ScalarKey>(&mut self, get_key: impl FnMut(&T) -> K);

    /// Sorts with an indirect call for each comparison, so it is for cold paths.
    fn sort_by_comparator(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// As [`sort_by_comparator`](Self::sort_by_comparator), on any ordered key.
    fn sort_by_composite<K: Ord>(&mut self, get_key: impl Fn(&T) -> K) {
        self.sort_by_comparator(|a, b| get_key(a).cmp(&get_key(b)));
    }
}

impl<T> SharedSort<T> for [T] {
    fn sort_by_scalar<K: ScalarKey>(&mut self, mut get_key: impl FnMut(&T) -> K) {
        let mut entries = list_indices(self.len());
        for (entry, element) in entries.iter_mut().zip(&*self) {
            *entry |= u128::from(get_key(element).to_ordered_bits()) << 64;
        }
        sort_entries(&mut entries);
        apply_order(self, &mut entries);
    }

    fn sort_by_comparator(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let mut entries = list_indices(self.len());
        sort_indices(&mut entries, &|a, b| compare(&self[a], &self[b]));
        apply_order(self, &mut entries);
    }
}

#[inline(never)]
fn list_indices(count: usize) -> Entries {
    (0..count).map(|index| index as u128).collect()
}

#[inline(never)]
fn sort_entries(entries: &mut [u128]) {
    entries.sort_unstable();
}

#[inline(never)]
fn sort_indices(entries: &mut [u128], compare: &dyn Fn(usize, usize) -> Ordering) {
    entries.sort_by(|&a, &b| compare(a as usize, b as usize));
}

/// Moves to each position the element at the index that its entry gives, one cycle at a time.
fn apply_order<T>(elements: &mut [T], entries: &mut [u128]) {
    for start in 0..entries.len() {
        let mut position = start;
        loop {
            let source = std::mem::replace(&mut entries[position], position as u128) as usize;
            if source == start || source == position {
                break;
            }
            elements.swap(position, source);
            position = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn sorts_agree_with_the_standard_stable_sort(keys in prop::collection::vec(-4..4, 0..80)) {
            let get_key = |&(_, key): &(usize, i32)| f64::from(key) / 3.0;
            let original: Vec<_> = keys.into_iter().enumerate().collect();
            let mut expected = original.clone();
            expected.sort_by(|a, b| get_key(b).total_cmp(&get_key(a)));
            let mut by_scalar = original.clone();
            by_scalar.sort_by_scalar(|entry| Reverse(get_key(entry)));
            let mut by_comparator = original;
            by_comparator.sort_by_comparator(|a, b| get_key(b).total_cmp(&get_key(a)));
            prop_assert_eq!(&by_scalar, &expected);
            prop_assert_eq!(&by_comparator, &expected);
        }
    }
}
