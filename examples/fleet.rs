//! Solves a fleet that is built in code.

use std::error::Error;

use wattpack::problems::placement::{Fleet, Host, Rule, RuleKind, Vm};
use wattpack::{Budget, ById, Placement, solve};

fn main() -> Result<(), Box<dyn Error>> {
    let fleet = Fleet::default()
        .host(Host::new("old", [("cpu", 16.0), ("memory", 64.0)]).power([120.0, 250.0]).count(4))
        .host(Host::new("new", [("cpu", 32.0), ("memory", 128.0)]).power([90.0, 260.0]).count(2))
        .vm(Vm::new("web", [("cpu", 4.0), ("memory", 8.0)]).count(10))
        .vm(Vm::new("db", [("cpu", 8.0), ("memory", 48.0)]).count(3))
        .rule(Rule::new(RuleKind::Apart, ["db"]));
    let problem = Placement::new(&fleet)?;
    let outcome = solve(&problem, "auto", Budget::evaluations(100_000))?;

    let answer = outcome.answer().ok_or("no feasible answer")?;
    for (vm, host) in problem.by_id(answer).assignment.iter() {
        println!("{vm} runs on {host}");
    }
    if let (Some(watts), Some(bound)) = (outcome.objective(), outcome.bound.value()) {
        println!("{watts:.1} W, and no placement draws less than {bound:.1} W");
    }
    Ok(())
}
