//! Google's machine reassignment problem (ROADEF/EURO 2012), solved by the generic `auto`.
//!
//! ```sh
//! cargo run --release --example machine_reassignment -- -t 30 -p MODEL -i INITIAL -o OUT -s 1
//! ```

mod instance;
mod problem;
mod services;
mod state;

use std::collections::HashMap;
use std::error::Error;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use wattpack::solvers::Auto;
use wattpack::{Budget, Settings, solve};

use instance::Instance;

const USAGE: &str = "usage: machine_reassignment -t SECONDS -p MODEL -i INITIAL -o OUT [-s SEED]";
/// The time kept back for writing the answer.
const RESERVE: Duration = Duration::from_millis(100);

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), Box<dyn Error>> {
    let (started, words) = (Some(Instant::now()), Vec::from_iter(std::env::args().skip(1)));
    let options: HashMap<_, _> = words.chunks_exact(2).map(|pair| (&*pair[0], &*pair[1])).collect();
    let option = |flag| options.get(flag).copied().ok_or(USAGE);
    let seconds = option("-t")?.parse().ok().and_then(|t| Duration::try_from_secs_f64(t).ok());
    let budget = Budget::time(seconds.ok_or(USAGE)?.saturating_sub(RESERVE));
    let seed = option("-s").unwrap_or("1").parse().map_err(|_| USAGE)?;
    let out = Path::new(option("-o")?);
    let folder = out.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;

    let instance = Instance::read(option("-p")?, option("-i")?)?;
    let settings = Settings { seed, started, ..budget.into() };
    let outcome = solve(&instance, &Auto::default(), settings)?;

    let best =
        outcome.best.filter(|best| best.verdict.is_feasible()).ok_or("no answer is feasible")?;
    let machines: Vec<_> = best.answer.iter().map(usize::to_string).collect();
    writeln!(file, "{}", machines.join(" "))?;
    file.persist(out)?;
    println!(
        "cost {}, lower bound {}",
        best.verdict.objective,
        outcome.bound.value().unwrap_or(0.0)
    );
    Ok(())
}

#[cfg(test)]
mod tests;
