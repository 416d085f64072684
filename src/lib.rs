//! Decides where cloud workloads run so that a fleet uses the least energy, and proves how close
//! to the best each answer is.
//!
//! Every problem assigns *items* to *bins*. Describe one, validate it, and [`solve`] it:
//!
//! ```
//! use wattpack::problems::placement::{Fleet, Host, Vm};
//! use wattpack::{Budget, ById, Placement, solve};
//!
//! let fleet = Fleet::default()
//!     .host(Host::new("old", [("cpu", 16.0)]).power([120.0, 250.0]).count(3))
//!     .host(Host::new("new", [("cpu", 32.0)]).power([90.0, 260.0]))
//!     .vm(Vm::new("web", [("cpu", 4.0)]).count(8));
//! let problem = Placement::new(&fleet)?;
//! let outcome = solve(&problem, "auto", Budget::default())?;
//! let answer = problem.by_id(outcome.answer().ok_or("no feasible answer")?);
//! assert_eq!(answer.assignment.get("web-1").unwrap(), "new");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A faulty description is [`Invalid`], and a solver that cannot run gives a [`RunError`]. Finding
//! no feasible answer is no error: the [`Outcome`] has a [`Status`], and the [`Bound`] says why.
//!
//! # The other built-in problems
//!
//! ```
//! use wattpack::problems::mapping::{Objective, Task, Vm, Workload};
//! use wattpack::problems::{placement as fleet, timed_mapping as timed};
//! use wattpack::{Budget, Mapping, Redistribution, TimedMapping, Workflow, solve, solvers};
//!
//! let budget = Budget::evaluations(10_000);
//!
//! // VMs that run already. The answer has waves of migrations.
//! let running = fleet::Fleet::default()
//!     .host(fleet::Host::new("h", [("cpu", 8.0)]).power([100.0, 200.0]).count(2))
//!     .vm(fleet::Vm::new("a", [("cpu", 2.0)]).host("h-1"))
//!     .vm(fleet::Vm::new("b", [("cpu", 2.0)]).host("h-2"));
//! let outcome = solve(&Redistribution::new(&running)?, "auto", budget)?;
//! assert_eq!(outcome.answer().unwrap().waves.len(), 1);
//!
//! // Independent tasks, and a solver given by value.
//! let tasks = Workload::new(Objective::Makespan)
//!     .vm(Vm::new("worker", 10.0).count(2))
//!     .task(Task::new("fetch", 30.0))
//!     .task(Task::new("index", 50.0));
//! let outcome = solve(&Mapping::new(&tasks)?, &solvers::BestFit {}, budget)?;
//! assert_eq!(outcome.objective(), Some(5.0));
//!
//! // The same tasks, one after the other.
//! let outcome = solve(&Workflow::new(&tasks.edge("fetch", "index", 0.0))?, "heft", budget)?;
//! assert_eq!(outcome.objective(), Some(8.0));
//!
//! // Tasks that arrive over time and share CPUs.
//! let arrivals = timed::Workload::new(timed::Power::new(50.0, [(50.0, 20.0), (100.0, 70.0)]))
//!     .cluster("east", 2)
//!     .task(timed::Task::new("job", "east", 60.0, 40.0).arrival(5.0).count(3));
//! assert!(solve(&TimedMapping::new(&arrivals)?, "auto", budget)?.answer().is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Steering a run
//!
//! [`Settings`] add a seed, an observer, a way to cancel and a warm start to a [`Budget`]. A run
//! uses the rayon pool that it is called in.
//!
//! ```
//! use std::time::Duration;
//! use wattpack::{Budget, Cancel, Placement, Progress, Settings, rayon, solve};
//!
//! let problem = Placement::new(&wattpack::problems::placement::generate(200, 1)?)?;
//! let first = solve(&problem, "first-fit", Budget::default())?;
//! let cancel = Cancel::default();
//! let settings = Settings {
//!     start: first.answer().map(AsRef::as_ref),
//!     observer: Some(&|progress: Progress| println!("{:?} W", progress.best)),
//!     cancel: cancel.clone(),
//!     ..Budget::time(Duration::from_secs(60)).into()
//! };
//! std::thread::spawn(move || {
//!     std::thread::sleep(Duration::from_millis(50));
//!     cancel.cancel();
//! });
//! let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
//! let outcome = pool.install(|| solve(&problem, "auto", settings))?;
//! assert!(outcome.objective().unwrap() <= first.objective().unwrap());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # A problem of your own
//!
//! One function that gives a [`Score`] makes a [`Custom`] problem, which every generic solver takes.
//!
//! ```
//! use wattpack::{Budget, Custom, Placed, Score, solve};
//!
//! let weights = [8, 7, 6, 5, 4];
//! let heavier_side = |placed: Placed| {
//!     let mut sides = [0, 0];
//!     placed.iter().for_each(|(item, side)| sides[side] += weights[item]);
//!     Score { violation: 0, cost: sides[0].max(sides[1]) }
//! };
//! let problem = Custom::new(weights.len(), 2, heavier_side);
//! assert_eq!(solve(&problem, "auto", Budget::evaluations(20_000))?.objective(), Some(15.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For speed, implement [`engine::Problem`] with an [`engine::State`] that keeps its score by
//! deltas, test it with [`verify`], and add an empty `impl` of [`solvers::Solvable`]. A solver of
//! your own implements [`engine::Solver`], and [`leaderboard::Run::measure`] compares it.
//!
//! # Features and stability
//!
//! The default feature `cli` builds the binary, and turns on `html` (reports as pages) and `xlsx`
//! (workbooks). With `default-features = false` none of their dependencies is built.
//!
//! Whatever is hidden from this documentation serves the binary, the benchmarks and the tests. It
//! is unstable, and may change in any release.

#![deny(missing_docs)]

#[doc(hidden)]
pub mod kernels;

pub mod engine;

mod energy;

#[doc(hidden)]
pub mod math;

pub mod problems;

pub mod solvers;

pub mod simulation;

#[doc(hidden)]
pub mod io;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod dataset;

#[doc(hidden)]
pub mod import;

#[doc(hidden)]
pub mod analysis;

mod messages;

pub mod formats;

pub mod leaderboard;

pub mod report;

// The crates whose types appear in the API.
#[doc(no_inline)]
pub use {ndarray, rand, rayon};

pub use engine::{
    Bound, Budget, Cancel, Custom, Disagreement, Outcome, Placed, Progress, Score, Settings,
    Status, Stop, verify,
};
pub use formats::{Answer, ById};
pub use problems::Invalid;
pub use problems::mapping::Mapping;
pub use problems::placement::Placement;
pub use problems::redistribution::Redistribution;
pub use problems::timed_mapping::TimedMapping;
pub use problems::workflow::Workflow;
pub use solvers::{RunError, solve};

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct Embedding;
