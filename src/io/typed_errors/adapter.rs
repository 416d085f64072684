//! Wraps a self-describing deserialiser, and the visitors and seeds that it is given.

use std::cell::Cell;
use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::data_error::{AdapterError, DataError, RequestedType, list_alternatives};

/// Holds a data error while the parser unwinds with a placeholder, to which it adds the position.
type ErrorSlot = Cell<Option<Box<DataError>>>;

/// Reads a `T`. On failure, returns the parser's error and, if the input is well formed, the data
/// error behind it. `IS_TOML` passes the names of structs on, by which `toml` recognises spans.
pub(crate) fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>, const IS_TOML: bool>(
    deserializer: D,
) -> Result<T, (D::Error, Option<Box<DataError>>)> {
    let slot = ErrorSlot::default();
    T::deserialize(Adapter::<_, IS_TOML> { inner: deserializer, slot: &slot })
        .map_err(|error| (store_error(&slot, error, None), slot.take()))
}

#[cold]
#[inline(never)]
fn store_error<E: de::Error>(
    slot: &ErrorSlot,
    error: AdapterError<E>,
    requested: Option<RequestedType>,
) -> E {
    match error {
        AdapterError::Parser(error) => error,
        AdapterError::Data(mut error) => {
            if let Some(requested) = requested {
                error.set_requested_type(requested);
            }
            slot.set(Some(error));
            E::custom("the value does not fit its type")
        }
    }
}

/// A deserialiser, a seed, or the access to a list or an object.
struct Adapter<'a, T, const IS_TOML: bool> {
    inner: T,
    slot: &'a ErrorSlot,
}

struct VisitorAdapter<'a, V, const IS_TOML: bool> {
    inner: V,
    slot: &'a ErrorSlot,
    requested: Option<RequestedType>,
}

impl<'a, T, const IS_TOML: bool> Adapter<'a, T, IS_TOML> {
    fn wrap<U>(&self, inner: U) -> Adapter<'a, U, IS_TOML> {
        Adapter { inner, slot: self.slot }
    }

    fn wrap_visitor<V>(
        &self,
        inner: V,
        requested: Option<RequestedType>,
    ) -> VisitorAdapter<'a, V, IS_TOML> {
        VisitorAdapter { inner, slot: self.slot, requested }
    }
}

/// Defines each `method` by the parser's `target`. With `deserialize_any`, it is the visitor and
/// not the parser that refuses a value of the wrong type.
macro_rules! forward_requests {
    ($($($method:ident)+ => $target:ident($requested:expr),)+) => {$($(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
            let visitor = self.wrap_visitor(visitor, $requested);
            self.inner.$target(visitor).map_err(AdapterError::Parser)
        }
    )+)+};
}

impl<'de, D: Deserializer<'de>, const IS_TOML: bool> Deserializer<'de> for Adapter<'_, D, IS_TOML> {
    type Error = AdapterError<D::Error>;

    forward_requests! {
        deserialize_any => deserialize_any(None),
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
            => deserialize_any(Some(RequestedType::Unsigned)),
        deserialize_f32 deserialize_f64 => deserialize_any(Some(RequestedType::Float)),
        deserialize_str deserialize_string => deserialize_any(Some(RequestedType::Text)),
        deserialize_seq => deserialize_any(Some(RequestedType::List)),
        deserialize_option => deserialize_option(None),
        deserialize_ignored_any => deserialize_ignored_any(None),
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 char bytes byte_buf unit unit_struct tuple tuple_struct map identifier
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        let requested = (!IS_TOML).then_some(RequestedType::Object);
        let visitor = self.wrap_visitor(visitor, requested);
        if IS_TOML {
            self.inner.deserialize_struct(name, fields, visitor).map_err(AdapterError::Parser)
        } else {
            self.inner.deserialize_any(visitor).map_err(AdapterError::Parser)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        self.deserialize_any(EnumVisitor { inner: visitor, variants })
    }
}

macro_rules! forward_visits {
    ($($method:ident($($value:ident: $type:ty)?),)+) => {$(
        #[inline]
        fn $method<E: de::Error>(self, $($value: $type)?) -> Result<V::Value, E> {
            let result = self.inner.$method($($value)?);
            result.map_err(|error| store_error(self.slot, error, self.requested))
        }
    )+};
}

impl<'de, V: Visitor<'de>, const IS_TOML: bool> Visitor<'de> for VisitorAdapter<'_, V, IS_TOML> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.inner.expecting(f)
    }

    forward_visits! {
        visit_bool(value: bool),
        visit_i64(value: i64),
        visit_u64(value: u64),
        visit_f64(value: f64),
        visit_str(value: &str),
        visit_borrowed_str(value: &'de str),
        visit_unit(),
        visit_none(),
    }

    #[inline]
    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        let result = self.inner.visit_some(Adapter::<_, IS_TOML> { inner, slot: self.slot });
        result.map_err(|error| store_error(self.slot, error, self.requested))
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let result = self.inner.visit_seq(Adapter::<_, IS_TOML> { inner, slot: self.slot });
        result.map_err(|error| store_error(self.slot, error, self.requested))
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let result = self.inner.visit_map(Adapter::<_, IS_TOML> { inner, slot: self.slot });
        result.map_err(|error| store_error(self.slot, error, self.requested))
    }
}

impl<'de, S: DeserializeSeed<'de>, const IS_TOML: bool> DeserializeSeed<'de>
    for Adapter<'_, S, IS_TOML>
{
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        let deserializer = self.wrap(deserializer);
        self.inner.deserialize(deserializer).map_err(|error| store_error(self.slot, error, None))
    }
}

impl<'de, A: SeqAccess<'de>, const IS_TOML: bool> SeqAccess<'de> for Adapter<'_, A, IS_TOML> {
    type Error = AdapterError<A::Error>;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Self::Error> {
        self.inner.next_element_seed(self.wrap(seed)).map_err(AdapterError::Parser)
    }
}

impl<'de, A: MapAccess<'de>, const IS_TOML: bool> MapAccess<'de> for Adapter<'_, A, IS_TOML> {
    type Error = AdapterError<A::Error>;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Self::Error> {
        self.inner.next_key_seed(self.wrap(seed)).map_err(AdapterError::Parser)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, Self::Error> {
        self.inner.next_value_seed(self.wrap(seed)).map_err(AdapterError::Parser)
    }
}

/// Reads an enum from the name of a variant, or from an object with that name as its key.
struct EnumVisitor<V> {
    inner: V,
    variants: &'static [&'static str],
}

impl<'de, V: Visitor<'de>> Visitor<'de> for EnumVisitor<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&list_alternatives(self.variants))
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<V::Value, E> {
        self.inner.visit_enum(name.into_deserializer())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        self.inner.visit_enum(MapAccessDeserializer::new(map))
    }
}
