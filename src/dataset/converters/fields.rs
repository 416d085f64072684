//! What the converters share.

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

pub(in crate::dataset) type Conversion<T = Value> = Result<T, Box<dyn std::error::Error>>;

/// Parses numbers that white space separates.
pub(super) fn parse_numbers(content: &[u8]) -> Conversion<Vec<f64>> {
    Ok(str::from_utf8(content)?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?)
}

/// Splits each line after the header at `separator`.
pub(super) fn split_rows(content: &[u8], separator: char) -> Conversion<Vec<Vec<&str>>> {
    let lines = str::from_utf8(content)?.lines().skip(1).filter(|line| !line.is_empty());
    Ok(lines.map(|line| line.split(separator).collect()).collect())
}

/// Parses the number in column `index` of `row`.
pub(super) fn parse_field<T: AsRef<str>>(row: &[T], index: usize) -> Conversion<f64> {
    Ok(row.get(index).ok_or_else(|| format!("a row has no column {index}"))?.as_ref().parse()?)
}

pub(super) fn get_array<'a>(object: &'a Value, key: &str) -> Conversion<&'a Vec<Value>> {
    Ok(object[key].as_array().ok_or_else(|| format!("`{key}` is not a list"))?)
}

pub(super) fn get_number(object: &Value, key: &str) -> Conversion<f64> {
    Ok(object[key].as_f64().ok_or_else(|| format!("`{key}` is not a number"))?)
}

/// Returns `0..count` in the order of a seeded hash, which no update of `rand` can change.
pub(super) fn create_permutation(count: usize) -> Vec<usize> {
    const SEED: u64 = 1;
    let hash_index =
        |index: usize| xxh3_64([SEED, index as u64].map(u64::to_le_bytes).as_flattened());
    let sorted: std::collections::BTreeSet<_> =
        (0..count).map(|index| (hash_index(index), index)).collect();
    sorted.into_iter().map(|(_, index)| index).collect()
}
