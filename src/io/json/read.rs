//! Reads JSON documents straight into their types.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{
    DeserializeOwned, DeserializeSeed, IgnoredAny, IntoDeserializer, MapAccess, Visitor,
};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::explain::{explain_error, explain_trailing_text};
use crate::io::{ReadError, Source, VERSION, typed_errors};
use crate::problems::{Invalid, nearest};

/// The keys that say what a document is. They are read first, wherever they stand.
#[derive(Default, Deserialize)]
pub(crate) struct Header {
    pub format: Option<Value>,
    pub problem: Option<Value>,
    /// The mark of WfFormat.
    #[serde(rename = "schemaVersion")]
    pub schema_version: Option<Value>,
}

impl Header {
    pub const KEYS: [&str; 3] = ["format", "problem", "$schema"];

    /// The header of `source`, unless it names a format that this version cannot read.
    pub fn read(source: &Source) -> Result<Self, ReadError> {
        let header = Self::read_prefix(source).map_or_else(|| parse(source), Ok)?;
        let Some(format) = &header.format else { return Ok(header) };
        let invalid = match format.as_f64() {
            Some(number) if number == VERSION as f64 => return Ok(header),
            Some(number) if number > VERSION as f64 => Invalid::new(
                format!("the file has format {format}, and this version reads up to {VERSION}"),
                "upgrade wattpack",
            ),
            _ => Invalid::new(
                format!("{format} is not a format number"),
                format!("give {VERSION}, without quotes"),
            ),
        };
        Err(source.invalid(invalid.at("format")))
    }

    /// The header, if `source` begins with all of it. That spares a pass over a large file.
    fn read_prefix(source: &Source) -> Option<Self> {
        let mut header = Self::default();
        // The parser reports the keys that the visitor leaves unread.
        let _ = serde_json::Deserializer::from_str(source.text()).deserialize_map(&mut header);
        (header.format.is_some() && header.problem.is_some()).then_some(header)
    }

    /// Sends a file whose problem is one of `names`, which are of some `kind`, to its own `command`.
    pub fn refuse<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
        kind: &str,
        command: &str,
    ) -> Result<(), Invalid> {
        let is_stated = |name: &&str| self.problem.as_ref().is_some_and(|problem| problem == name);
        names.into_iter().find(is_stated).map_or(Ok(()), |name| {
            let remedy = format!("give the file to `wattpack {command}`");
            Err(Invalid::new(format!("`{name}` is {kind}"), remedy).at("problem"))
        })
    }

    /// The place in `names` of the problem that the file states.
    pub fn problem_among(&self, names: &[&str]) -> Result<usize, Invalid> {
        let choices = || names.join(", ");
        let missing = |key, value| {
            Invalid::new(
                format!("the key `{key}` is missing"),
                format!("add it at the top level, with {value}"),
            )
        };
        self.format.as_ref().ok_or_else(|| missing("format", format!("the value {VERSION}")))?;
        let problem = (self.problem.as_ref())
            .ok_or_else(|| missing("problem", format!("one of: {}", choices())))?;
        let name = problem.as_str().unwrap_or_default();
        names.iter().position(|known| known.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let remedy = match nearest(name, names.iter().copied()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("choose from {}", choices()),
            };
            Invalid::new(format!("unknown problem {problem}"), remedy).at("problem")
        })
    }
}

impl<'de> Visitor<'de> for &mut Header {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        loop {
            match map.next_key()? {
                Some("format") => self.format = map.next_value()?,
                Some("problem") => self.problem = map.next_value()?,
                Some("$schema") => _ = map.next_value::<IgnoredAny>()?,
                _ => return Ok(()),
            }
        }
    }
}

/// Reads the whole of `source` as a `T`. All documents are read here, so that the deserialiser of
/// each type is instantiated once.
pub(crate) fn parse<T: DeserializeOwned>(source: &Source) -> Result<T, ReadError> {
    let mut parser = serde_json::Deserializer::from_str(source.text());
    let value = typed_errors::deserialize::<_, _, false>(&mut parser)
        .map_err(|(error, data_error)| explain_error(source, &error, data_error))?;
    parser.end().map_err(|error| explain_trailing_text(source, &error))?;
    Ok(value)
}

/// A `T` made of all the keys of an object but the header's. Unlike a flattened field, it buffers
/// nothing and keeps the positions of errors.
pub(crate) struct Body<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Body<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(BodyVisitor(PhantomData))
    }
}

struct BodyVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for BodyVisitor<T> {
    type Value = Body<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Body<T>, A::Error> {
        T::deserialize(MapAccessDeserializer::new(WithoutHeader(map, Vec::new()))).map(Body)
    }
}

/// A map, and the header keys that it has had so far.
struct WithoutHeader<A>(A, Vec<&'static str>);

impl<'de, A: MapAccess<'de>> MapAccess<'de> for WithoutHeader<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        while let Some(key) = self.0.next_key::<String>()? {
            let Some(header_key) = Header::KEYS.into_iter().find(|known| *known == key) else {
                return seed.deserialize(key.into_deserializer()).map(Some);
            };
            if self.1.contains(&header_key) {
                return Err(serde::de::Error::duplicate_field(header_key));
            }
            self.1.push(header_key);
            self.0.next_value::<IgnoredAny>()?;
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.0.next_value_seed(seed)
    }
}
