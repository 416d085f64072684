//! What a script needs of a hypervisor.

use super::steps::Steps;
use crate::formats::Transfer;
use crate::problems::placement::Fleet;

/// How one hypervisor is told to move VMs. Every name is quoted by the dialect that writes it.
pub(super) trait Dialect {
    /// Why it may not find the VMs of this fleet.
    fn caution(&self, fleet: &Fleet) -> Option<String>;
    /// What must stand at the very start of the file.
    fn opening(&self) -> &'static str;
    /// How to run the script, and the functions that it uses.
    fn preamble(&self) -> &'static str;
    /// Declares the VM of `first_move`, if moves refer to it by `vm_number`, which starts at 1.
    fn declare_vm(&self, vm_number: usize, first_move: &Transfer) -> Option<String>;
    /// Adds `transfer` to `wave`, which starts at 1.
    fn add_move(&self, wave: usize, vm_number: usize, transfer: &Transfer) -> String;
    /// Requires `host` to be empty after the last wave.
    fn expect_empty(&self, host: &str) -> String;
    /// Runs the plan that the earlier lines declare.
    fn run_plan(&self, steps: &Steps) -> String;
    /// The functions that a maintenance needs after the preamble.
    fn get_maintenance_preamble(&self) -> &'static str;
    /// Validates the batch at which a maintenance starts.
    fn start_maintenance(&self, batch_count: usize) -> String;
    /// Runs what was declared since the previous batch, and waits for the operator. `number` starts
    /// at 1, and `query_hosts` may be asked for the cluster's state.
    fn run_batch(&self, number: usize, warnings: &str, query_hosts: &[&str]) -> String;
}
