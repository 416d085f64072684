//! Quantities such as `250m` and `1.5Gi`.

use std::fmt;

use serde::de::{Error, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

use crate::problems::limits;

/// In cores, bytes or pieces.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Quantity(pub f64);

impl Quantity {
    fn parse(text: &str) -> Option<Self> {
        let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let suffix = &text[number.len()..];
        let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].iter().zip(-3..);
        let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].iter().zip(1..);
        let mut factors = (decimal.map(|(name, power)| (name, libm::exp10(f64::from(3 * power)))))
            .chain(binary.map(|(name, power)| (name, libm::exp2(f64::from(10 * power)))));
        let (_, factor) = factors.find(|(name, _)| **name == suffix)?;
        Self::validate(number.parse::<f64>().ok()? * factor)
    }

    fn validate(value: f64) -> Option<Self> {
        (0.0..=16.0 * limits::MAGNITUDE).contains(&value).then_some(Self(value))
    }
}

/// The whole units in which one resource is added up.
#[derive(Clone, Copy)]
pub(super) enum Scale {
    /// Thousandths of a core.
    Cpu,
    /// 10⁻¹⁰ GiB, which is under a byte and divides a MiB.
    Bytes,
    Pieces,
}

impl Scale {
    pub fn of_resource(name: &str) -> Self {
        match name {
            "cpu" => Self::Cpu,
            "memory" | "ephemeral-storage" => Self::Bytes,
            _ if name.starts_with("hugepages-") => Self::Bytes,
            _ => Self::Pieces,
        }
    }

    /// `value` in units. Like the scheduler, it first rounds up to a millicore, a byte or a piece.
    pub fn convert_to_units(self, value: f64) -> i128 {
        let round_up = |value: f64| (value * (1.0 - 1e-14)).ceil() as u128;
        (match self {
            Self::Cpu => round_up(1e3 * value),
            Self::Bytes => (round_up(value) * 10_000_000_000).div_ceil(1 << 30),
            Self::Pieces => round_up(value),
        }) as i128
    }

    /// `units` in cores, GiB or pieces.
    pub fn convert_to_amount(self, units: i128) -> f64 {
        units as f64
            / match self {
                Self::Cpu => 1e3,
                Self::Bytes => 1e10,
                Self::Pieces => 1.0,
            }
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(QuantityVisitor)
    }
}

struct QuantityVisitor;

impl Visitor<'_> for QuantityVisitor {
    type Value = Quantity;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a quantity such as 250m, 1.5Gi or 2e3")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Quantity, E> {
        Quantity::parse(text).ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Quantity, E> {
        Quantity::validate(value).ok_or_else(|| E::invalid_value(Unexpected::Float(value), &self))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Quantity, E> {
        self.visit_f64(value as f64)
    }
}
