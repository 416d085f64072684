//! What a suite file says, not yet validated.

use std::num::NonZeroUsize;

use indexmap::IndexMap;
use serde::Deserialize;
use toml::Spanned;

use super::generated::Generator;
use crate::io::typed_errors::{self, DataError};
use crate::io::{ReadError, Source};
use crate::problems::mapping::Objective;

pub(super) type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SuiteFile {
    pub title: Option<String>,
    pub description: Option<String>,
    pub seeds: Option<Spanned<Vec<u64>>>,
    pub time_limit: Option<Spanned<toml::Value>>,
    pub evaluations: Option<u64>,
    pub threads: Option<Spanned<usize>>,
    pub target: Option<Spanned<f64>>,
    pub grace: Option<Spanned<toml::Value>>,
    #[serde(default)]
    pub sets: Vec<SetEntry>,
    #[serde(default)]
    pub solvers: Vec<Spanned<SolverEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under [[sets]]")]
pub(super) struct SetEntry {
    pub name: Text,
    pub files: Option<Vec<Text>>,
    pub data: Option<Vec<Text>>,
    pub generate: Option<Spanned<Generator>>,
    pub format: Option<Text>,
    pub platform: Option<String>,
    #[serde(default)]
    pub deadlines: Vec<Spanned<toml::Value>>,
    pub objective: Option<Objective>,
    pub front: Option<Spanned<usize>>,
    pub every: Option<NonZeroUsize>,
    pub references: Option<Text>,
    #[serde(default)]
    pub referenced_only: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under [[solvers]]")]
pub(super) struct SolverEntry {
    pub name: Option<Text>,
    pub solver: Option<Text>,
    pub command: Option<Spanned<Vec<String>>>,
    pub parameters: Option<Spanned<IndexMap<String, toml::Value>>>,
    pub problems: Option<Vec<Text>>,
    pub sets: Option<Vec<Text>>,
    pub time_limit: Option<Spanned<toml::Value>>,
    pub evaluations: Option<u64>,
}

impl SuiteFile {
    pub fn read(source: &Source) -> Result<Self, ReadError> {
        let fault = |error: &toml::de::Error, (cause, remedy): (String, String)| {
            let span = error.span().filter(|span| source.text().get(span.clone()).is_some());
            source.error(span.unwrap_or_default(), cause, remedy)
        };
        let document = toml::Deserializer::parse(source.text()).map_err(|error| {
            let cause = format!("this is not valid TOML: {}", error.message());
            let remedy = "write `key = value`, each key once, with text in straight quotes";
            fault(&error, (cause, remedy.to_owned()))
        })?;
        typed_errors::deserialize::<_, _, true>(document).map_err(|(error, data_error)| {
            let data_error =
                data_error.unwrap_or_else(|| DataError::Custom(error.message().to_owned()).into());
            fault(&error, data_error.explain("the table that starts here"))
        })
    }
}
