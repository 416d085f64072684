//! JSON files that hold only the VMs for a workflow.

use serde::Deserialize;

use crate::io::json::{Body, parse};
use crate::io::{ReadError, Source};
use crate::problems::mapping::Vm;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OnlyVms {
    vms: Vec<Vm>,
}

pub(crate) fn read_vms(source: &Source) -> Result<Vec<Vm>, ReadError> {
    parse(source).map(|Body(OnlyVms { vms })| vms)
}

/// Returns the 16 illustrative VMs that DAX and WfFormat files get.
pub(crate) fn read_default_vms() -> Result<Vec<Vm>, ReadError> {
    read_vms(&Source::new("the default platform", include_str!("../../../instances/platform.json")))
}
