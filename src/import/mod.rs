//! Operators' own exports as running fleets.
//!
//! Each reader makes an [`Inventory`]: what the export shows, in cores and GiB.
//! [`Inventory::import`] turns that into constraints, adds the limits and watts of a [`Policy`],
//! and reports what it assumed.

mod cluster;
mod domain_loss;
mod fleet;
mod host_index;
mod kubernetes;
mod loads;
mod notes;
mod policy;
mod power;
mod processor;
mod profiles;
mod proxmox;
mod quorum;
mod records;
mod safeguards;
mod select;
mod summary_rows;
mod table;
mod units;
mod vsphere;

pub use fleet::Imported;
pub use jiff::tz::TimeZone;
pub use kubernetes::import_kubernetes;
pub use policy::Policy;
pub use power::Measured;
pub use profiles::{LoadHistory, ProfilePeriod};
pub use records::Inventory;
