//! How much sooner two threads reach a target than one: `cargo bench --bench threads -- FILE...`.
//!
//! A file without an extension that wattpack knows is read as `etc`.

use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use wattpack::formats::Format;

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

const SEED_COUNT: usize = 5;
/// The target is this share of the way from the first feasible objective of one thread to its
/// objective after `REFERENCE_TIME`. The rest of the curve is so flat that the seed would decide.
const TARGET_SHARE: f64 = 0.95;
const REFERENCE_TIME: &str = "4s";

#[derive(Deserialize)]
struct Run {
    objective: f64,
    seconds: f64,
}

fn main() -> Fallible {
    println!("| File | Target | One thread | Two threads | Ratio |\n|---|--:|--:|--:|--:|");
    let mut ratios = Vec::new();
    // Cargo adds a `--bench` of its own.
    for file in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let target = compute_target(&file)?;
        let one = measure_time_to_target(&file, 1, target)?;
        let two = measure_time_to_target(&file, 2, target)?;
        println!("| {file} | {target:.1} | {one:.2} s | {two:.2} s | {:.2} |", one / two);
        ratios.push(one / two);
    }
    println!("| Median | | | | {:.2} |", compute_median(ratios));
    Ok(())
}

/// Uses a seed that is not measured, so that the target favours neither thread count.
fn compute_target(file: &str) -> Fallible<f64> {
    let first = run_solver(file, 1, SEED_COUNT + 1, &["--target", "1e300"])?.objective;
    let last = run_solver(file, 1, SEED_COUNT + 1, &["--time-limit", REFERENCE_TIME])?.objective;
    Ok(first + TARGET_SHARE * (last - first))
}

/// The median seconds of the whole command. A run that misses `target` counts with its 10 s.
fn measure_time_to_target(file: &str, thread_count: usize, target: f64) -> Fallible<f64> {
    let options = ["--time-limit", "10s", "--target", &target.to_string()];
    let measure = |seed| Ok(run_solver(file, thread_count, seed, &options)?.seconds);
    Ok(compute_median((1..=SEED_COUNT).map(measure).collect::<Fallible<_>>()?))
}

fn run_solver(file: &str, thread_count: usize, seed: usize, options: &[&str]) -> Fallible<Run> {
    let has_known_extension = Format::of(Path::new(file)).is_ok();
    let output = Command::new(env!("CARGO_BIN_EXE_wattpack"))
        .args(["solve", file, "--json", "--threads", &thread_count.to_string()])
        .args(["--seed", &seed.to_string()])
        .args(if has_known_extension { &[][..] } else { &["--format", "etc"] })
        .args(options)
        .output()?;
    match output.status.success() {
        true => Ok(serde_json::from_slice(&output.stdout)?),
        false => Err(format!("{file}: {}", String::from_utf8_lossy(&output.stderr)).into()),
    }
}

fn compute_median(values: Vec<f64>) -> f64 {
    statrs::statistics::Median::median(&statrs::statistics::Data::new(values))
}
