//! Fuzzes the reader that the environment variable `READER` names. `fuzz/run` starts it.

#![no_main]

mod files;
mod instances;
mod numbers;
mod others;

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use wattpack::formats::Format;

type Reader = fn(&str);

const READERS: &[(&str, Reader)] = &[
    ("json", |text| instances::instance(text, Format::Json)),
    ("wfformat", |text| instances::instance(text, Format::Json)),
    ("dax", |text| instances::instance(text, Format::Dax)),
    ("vbp", |text| instances::instance(text, Format::Vbp)),
    ("vmp", |text| instances::instance(text, Format::Vmp)),
    ("etc", |text| instances::instance(text, Format::Etc)),
    ("solution", instances::solution),
    ("tables", others::tables),
    ("rvtools", others::rvtools),
    ("proxmox", others::proxmox),
    ("kubernetes", others::kubernetes),
    ("traces", others::traces),
    ("suite", others::suite),
    ("log", others::log),
    ("queue", others::queue),
    ("options", others::options),
];

static READER: LazyLock<Reader> = LazyLock::new(|| {
    let name = std::env::var("READER").unwrap_or_default();
    READERS.iter().find(|reader| reader.0 == name).expect("READER names one of READERS").1
});

fuzz_target!(|data: &[u8]| READER(&String::from_utf8_lossy(data)));

// Most changes of bytes break the syntax, so every other one swaps a number instead.
fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let text = str::from_utf8(&data[..size]).ok().filter(|_| seed.is_multiple_of(2));
    match text.and_then(|text| numbers::swap_one(text, seed as usize / 2)) {
        Some(text) if text.len() <= most => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        _ => fuzzer_mutate(data, size, most),
    }
});
