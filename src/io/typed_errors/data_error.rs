//! Well-formed input that does not fit the type that is read.

use std::fmt;

use serde::de::{self, Expected, Unexpected};

use crate::problems::nearest;

/// One variant for each constructor of [`de::Error`].
#[derive(Debug)]
pub(crate) enum DataError {
    MissingKey(&'static str),
    DuplicateKey(&'static str),
    UnknownKey { name: String, known: &'static [&'static str] },
    UnknownVariant { name: String, known: &'static [&'static str] },
    Mismatch { found: Found, expected: String },
    Custom(String),
}

/// A value of the wrong type, length or range.
#[derive(Debug)]
pub(crate) enum Found {
    List,
    ListOfWrongLength,
    Object,
    Zero,
    Scalar(String),
    /// A clause from a `Deserialize` implementation.
    Other(String),
}

/// A type whose visitor describes it in Rust's terms, such as `u64` or `struct Host`.
#[derive(Clone, Copy)]
pub(super) enum RequestedType {
    Unsigned,
    Float,
    Text,
    List,
    Object,
}

impl DataError {
    fn from_mismatch(found: Unexpected, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Seq => Found::List,
            Unexpected::Map => Found::Object,
            Unexpected::Unsigned(0) | Unexpected::Signed(0) => Found::Zero,
            Unexpected::Unit => Found::Scalar("null".to_owned()),
            Unexpected::Other(clause) => Found::Other(clause.to_owned()),
            scalar => Found::Scalar(scalar.to_string()),
        };
        Self::Mismatch { found, expected: expected.to_string() }
    }

    /// Describes the expected value of a mismatch in the terms of a file.
    pub(super) fn set_requested_type(&mut self, requested: RequestedType) {
        let Self::Mismatch { found, expected } = self else { return };
        let description = match (requested, found) {
            (RequestedType::Unsigned, Found::Zero) => "a whole number from 1, without quotes",
            (RequestedType::Unsigned, _) => "a whole number from 0, without quotes",
            (RequestedType::Float, _) => "a number, without quotes or a unit",
            (RequestedType::Text, _) => "text in double quotes",
            (RequestedType::List, _) => "a list in [ ]",
            (RequestedType::Object, _) => "an object in { }",
        };
        description.clone_into(expected);
    }

    /// Whether a list or an object was refused at its opening bracket.
    pub fn is_at_opening_bracket(&self) -> bool {
        matches!(self, Self::Mismatch { found: Found::List | Found::Object, .. })
    }

    /// Returns the cause and the remedy. `parent` names the object that a missing key belongs to.
    pub fn explain(&self, parent: &str) -> (String, String) {
        match self {
            Self::MissingKey(key) => {
                (format!("the key `{key}` is missing"), format!("add it to {parent}"))
            }
            Self::DuplicateKey(key) => {
                (format!("the key `{key}` is repeated"), "keep one of them".to_owned())
            }
            Self::UnknownKey { name, known } => {
                (format!("unknown key `{name}`"), suggest_name(name, known))
            }
            Self::UnknownVariant { name, known } => {
                (format!("unknown value `{name}`"), suggest_name(name, known))
            }
            Self::Mismatch { found, expected } => {
                let cause = match found {
                    Found::List | Found::ListOfWrongLength => "unexpected list".to_owned(),
                    Found::Object => "unexpected object".to_owned(),
                    Found::Zero => "unexpected integer `0`".to_owned(),
                    Found::Scalar(value) => format!("unexpected {value}"),
                    Found::Other(clause) => clause.clone(),
                };
                (cause, format!("give {expected}"))
            }
            Self::Custom(cause) => (cause.clone(), "give another value".to_owned()),
        }
    }
}

fn suggest_name(name: &str, known: &[&str]) -> String {
    match nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => "remove it".to_owned(),
        None => format!("use {}", list_alternatives(known)),
    }
}

pub(super) fn list_alternatives(names: &[&str]) -> String {
    match names {
        [only] => format!("`{only}`"),
        [first, second] => format!("`{first}` or `{second}`"),
        _ => format!("one of `{}`", names.join("`, `")),
    }
}

/// The error type that `Deserialize` implementations see. `E` is the parser's.
#[derive(Debug, thiserror::Error)]
pub(super) enum AdapterError<E> {
    #[error(transparent)]
    Parser(E),
    #[error("{}", .0.explain("its object").0)]
    Data(Box<DataError>),
}

impl<E: de::Error> de::Error for AdapterError<E> {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Data(DataError::Custom(message.to_string()).into())
    }

    #[cold]
    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::Data(DataError::from_mismatch(found, expected).into())
    }

    #[cold]
    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    #[cold]
    fn invalid_length(_length: usize, expected: &dyn Expected) -> Self {
        let expected = expected.to_string();
        Self::Data(DataError::Mismatch { found: Found::ListOfWrongLength, expected }.into())
    }

    #[cold]
    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        Self::Data(DataError::UnknownVariant { name: name.to_owned(), known }.into())
    }

    #[cold]
    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        Self::Data(DataError::UnknownKey { name: name.to_owned(), known }.into())
    }

    #[cold]
    fn missing_field(key: &'static str) -> Self {
        Self::Data(DataError::MissingKey(key).into())
    }

    #[cold]
    fn duplicate_field(key: &'static str) -> Self {
        Self::Data(DataError::DuplicateKey(key).into())
    }
}
