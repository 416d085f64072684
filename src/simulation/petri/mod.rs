//! Generalised stochastic Petri nets, solved [`exact`]ly or [`simulate`]d.
//!
//! ```
//! use wattpack::simulation::petri::{Exact, Net, Transition, exact};
//!
//! // One server and room for one job: busy for a third of the time.
//! let mut net = Net::default();
//! let (idle, busy) = (net.place("idle", 1), net.place("busy", 0));
//! net.add(Transition::timed("arrive", |_| 1.0).input(idle, 1).output(busy, 1));
//! net.add(Transition::timed("serve", |_| 2.0).input(busy, 1).output(idle, 1));
//! let load = net.measure(move |marking| f64::from(marking[busy]));
//!
//! let solution = exact(&net, &Exact::default())?;
//! assert!((solution.steady[load].mean - 1.0 / 3.0).abs() < 1e-12);
//! # Ok::<(), wattpack::simulation::petri::NetError>(())
//! ```

mod chain;
mod elimination;
mod error;
mod exact;
mod game;
mod lumps;
mod marking;
mod multilevel;
mod net;
mod reachability;
mod simulate;
mod solution;
mod steady;
mod sums;
mod transient;
mod transition;
mod vanishing;

pub use error::NetError;
pub use exact::{Exact, MAX_STATES, exact};
pub use marking::{Marking, Place};
pub use net::{Net, TransitionId};
pub use simulate::{Simulation, simulate, simulate_times};
pub use solution::{Solution, Work};
pub use transition::Transition;
