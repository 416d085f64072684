//! The list of data sets, with the origin and the hash of every file.

use serde::Deserialize;

use super::converters::Converter;
use crate::io::ReadError;

/// The data sets that can be prepared.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalog {
    /// In the order in which they are listed and prepared.
    pub datasets: Vec<Dataset>,
}

/// A named set of benchmark files.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dataset {
    /// The argument of `prepare`.
    pub name: String,
    /// The problem that its instances pose.
    pub problem: String,
    /// Who made the data.
    pub credit: String,
    /// The terms of its repositories.
    pub licence: String,
    /// Its files, grouped by repository and converter.
    pub parts: Vec<Part>,
}

/// The files that one converter makes from one commit.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    /// The URL of the repository.
    pub repository: String,
    /// The full id of the commit.
    pub commit: String,
    /// A `.zip` or `.tar.gz` file of the commit, which holds the inputs.
    pub(super) archive: Option<String>,
    pub(super) converter: Converter,
    pub(super) outputs: Vec<Output>,
}

/// A file to make. A path that ends with `/` is a directory of files.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Output {
    pub path: String,
    /// XXH3-128 of the file, or of the name and the content of each file of the directory.
    pub hash: String,
    pub inputs: Vec<String>,
    pub max_moves: Option<u32>,
}

impl Catalog {
    /// Reads the catalog of public sets.
    pub fn read_public() -> Result<Self, ReadError> {
        Self::parse(include_str!("catalog.toml"))
    }

    /// Reads a catalog from TOML `text`.
    pub fn parse(text: &str) -> Result<Self, ReadError> {
        toml::from_str(text)
            .map_err(|error| ReadError::new("catalog.toml", error.to_string(), "correct the entry"))
    }
}
