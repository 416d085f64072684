use std::path::Path;
use std::str::FromStr;

use super::ReadError;

/// The layout of an instance file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Native JSON, for every problem, or a WfCommons workflow if it has a `schemaVersion`.
    Json,
    /// Vector bin packing benchmarks.
    Vbp,
    /// VM placement benchmarks.
    Vmp,
    /// Task mapping benchmarks: the expected time to compute each task on each machine.
    Etc,
    /// Pegasus workflows.
    Dax,
}

impl Format {
    /// Each format by its name, which is also its extension.
    pub const NAMES: &[(&str, Self)] = &[
        ("json", Self::Json),
        ("vbp", Self::Vbp),
        ("vmp", Self::Vmp),
        ("etc", Self::Etc),
        ("dax", Self::Dax),
        ("xml", Self::Dax),
    ];

    /// The format that the extension of `path` stands for.
    pub fn of(path: &Path) -> Result<Self, ReadError> {
        path.extension().unwrap_or_default().to_string_lossy().parse().map_err(|choices| {
            let remedy = format!("name the format, or change the extension; {choices}");
            ReadError::new(&path.to_string_lossy(), "the extension names no known format", remedy)
        })
    }
}

impl FromStr for Format {
    type Err = UnknownFormat;

    fn from_str(name: &str) -> Result<Self, UnknownFormat> {
        let known = Self::NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        known.map(|&(_, format)| format).ok_or(UnknownFormat)
    }
}

/// A name that is not among [`Format::NAMES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("choose from {}", Format::NAMES.iter().map(|known| known.0).collect::<Vec<_>>().join(", "))]
pub struct UnknownFormat;
