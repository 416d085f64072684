//! The VMs for a workflow whose file has none, or in place of its own.

use std::path::Path;

use super::{Instance, RecordedPlatform};
use crate::io::json::Header;
use crate::io::workflows::platform::read_vms;
use crate::io::{Format, ReadError, Source};
use crate::problems::Invalid;
use crate::problems::mapping::Vm;

/// VMs from a file of their own. They are validated with the workflow that they are given to.
#[derive(Clone, Debug)]
pub struct Platform {
    pub(super) vms: Vec<Vm>,
    pub(super) source: Source,
}

impl Platform {
    /// Reads a JSON file with only `vms`, or takes the VMs of a native workflow or mapping.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        Self::read(Source::open(path)?)
    }

    /// As [`open`](Self::open), from a text.
    pub fn read(source: Source) -> Result<Self, ReadError> {
        let vms = match Header::read(&source)?.problem {
            None => read_vms(&source)?,
            Some(problem) => match Instance::read(&source, Format::Json)? {
                Instance::Workflow(workload) | Instance::Mapping(workload) => workload.vms,
                _ => {
                    let cause = format!("a {problem} has no VMs for a workflow");
                    let remedy = "give a workflow, or a file with only its `vms`";
                    return Err(source.invalid(Invalid::new(cause, remedy).at("problem")));
                }
            },
        };
        Ok(Self { vms, source })
    }

    /// The platform that a solution has a `record` of.
    pub(super) fn recorded(record: &RecordedPlatform) -> Self {
        Self { vms: record.vms.clone(), source: Source::new(&record.file, "") }
    }

    pub(super) fn record(&self) -> RecordedPlatform {
        let file = Path::new(self.source.name()).file_name().unwrap_or_default();
        RecordedPlatform { file: file.to_string_lossy().into_owned(), vms: self.vms.clone() }
    }
}
