//! The solvers that know that VMs run already.

mod auto;
mod exhaustive;

pub use auto::Auto;
#[doc(hidden)]
pub use exhaustive::Exhaustive;
mod brightness;
mod hierarchy;
mod host_removal;
mod imopc;
mod pareto;
mod rrmgso;
mod swarm;

pub use imopc::Imopc;
pub use rrmgso::Rrmgso;
