use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use compact_str::CompactString;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{Error, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::normalize_unicode;

/// Values by name, in the order given. In a file it is an object, and a repeated key is an error.
///
/// A short name takes no allocation, since every VM has its own copy of each.
#[derive(Clone, Debug, PartialEq)]
pub struct Named<T>(pub Vec<(CompactString, T)>);

impl<T> Named<T> {
    /// The value of `name`.
    pub fn get(&self, name: &str) -> Option<&T> {
        self.iter().find(|&(key, _)| key == name).map(|(_, value)| value)
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn repeated_name(&self) -> Option<&str> {
        let mut names: smallvec::SmallVec<[&str; 8]> = self.iter().map(|(name, _)| name).collect();
        names.sort_unstable();
        names.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
    }
}

impl Named<String> {
    /// The value of `name`. Both are in Unicode form NFC, whatever form they were given in.
    pub(crate) fn get_normalized(&self, name: &str) -> Option<Cow<'_, str>> {
        let name = normalize_unicode(name);
        let find_equivalent = || self.iter().find(|&(key, _)| normalize_unicode(key) == name);
        let value = self.get(&name).or_else(|| find_equivalent().map(|(_, value)| value));
        value.map(|value| normalize_unicode(value))
    }

    /// The keys and values, as a solver takes its parameters.
    pub(crate) fn pairs(&self) -> Vec<(String, String)> {
        self.iter().map(|(key, value)| (key.to_owned(), value.clone())).collect()
    }
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T, N: AsRef<str>, V: Into<T>> FromIterator<(N, V)> for Named<T> {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(entries: I) -> Self {
        Self(
            entries
                .into_iter()
                .map(|(name, value)| (CompactString::new(name), value.into()))
                .collect(),
        )
    }
}

impl<T: Serialize> Serialize for Named<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries(PhantomData))
    }
}

struct Entries<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Entries<T> {
    type Value = Named<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object of names and values")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Named<T>, A::Error> {
        let mut named = Named(Vec::with_capacity(2));
        while let Some(entry) = map.next_entry()? {
            named.0.push(entry);
        }
        match named.repeated_name() {
            Some(name) => {
                let clause = format!("the key `{name}` is repeated");
                Err(A::Error::invalid_value(Unexpected::Other(&clause), &"each key once"))
            }
            None => Ok(named),
        }
    }
}

impl<T: JsonSchema> JsonSchema for Named<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        BTreeMap::<String, T>::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        BTreeMap::<String, T>::json_schema(generator)
    }
}
