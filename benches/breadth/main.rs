//! Times every command, solver, reader and report at three sizes, through the binary and through
//! the library, and prints one table: `cargo bench --bench breadth -- [FILTER...]`.
//!
//! Each measurement is a process of its own, so that it has its own peak memory and can be ended.

mod calls;
mod cases;
mod inputs;
mod measure;
mod table;

use std::process::ExitCode;

use measure::Bench;

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// The first argument with which this program makes one library call, and not the table.
const CALL: &str = "--call";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let done = match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [CALL, words @ ..] => calls::call(words),
        words => print_table(words).map(|()| ExitCode::SUCCESS),
    };
    done.unwrap_or_else(|error| {
        eprintln!("{error}");
        ExitCode::from(2)
    })
}

/// Measures the cases whose names contain every filter. Cargo adds a `--bench` of its own.
fn print_table(words: &[&str]) -> Fallible {
    let filters = || words.iter().filter(|word| !word.starts_with("--"));
    let bench = Bench::new()?;
    println!("{}", table::HEADER);
    for case in cases::all().iter().filter(|case| filters().all(|&word| case.name.contains(word))) {
        let binary = bench.series(case, &case.binary, measure::Door::Binary)?;
        let library = bench.series(case, &case.library, measure::Door::Library)?;
        println!("{}", table::row(case, [&binary, &library]));
    }
    Ok(())
}
