//! The unit of the samples.

use serde::Serialize;

use crate::problems::Invalid;

/// A largest value up to this may be a fraction that overshot, or the percentage of an idle fleet.
const DOUBTFUL: f64 = 2.0;

/// The multiple of a VM's whole CPU up to which a sample counts as all of it. Turbo frequencies and
/// Prometheus's `rate` give such readings.
pub(super) const MAX_OVERSHOOT: f64 = 1.1;

/// What the numbers of a trace are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum TraceUnit {
    /// From 0 to 100.
    Percent,
    /// From 0 to 1.
    Fraction,
    /// From 0 to the VM's `cpu` demand in the fleet.
    Cores,
}

impl TraceUnit {
    /// The unit that all these values must have.
    pub(crate) fn infer(mut values: impl Iterator<Item = f64> + Clone) -> Result<Self, Invalid> {
        match values.clone().fold(0.0, f64::max) {
            most if most == 0.0 || most > DOUBTFUL => Ok(Self::Percent),
            most if most <= 1.0 && values.any(|value| value.fract() != 0.0) => Ok(Self::Fraction),
            most => Err(Invalid::new(
                format!("the largest value is {most}, so these may be percentages or fractions"),
                "say which with `--unit percent`, `--unit fraction` or `--unit cores`",
            )),
        }
    }

    /// The sample of a VM that uses all its `cores`.
    pub(crate) fn get_full_scale(self, cores: f64) -> f64 {
        match self {
            Self::Percent => 100.0,
            Self::Fraction => 1.0,
            Self::Cores => cores,
        }
    }

    /// Splits a column title such as `web (%)` or `db [cores]` into its name and its unit.
    pub(super) fn split_title(title: &str) -> (&str, Option<Self>) {
        let (name, suffix) = title.rsplit_once(['(', '[', ' ']).unwrap_or((title, ""));
        let unit = match suffix.trim_end_matches([')', ']']).to_lowercase().as_str() {
            "%" | "percent" => Self::Percent,
            "cores" | "vcpus" => Self::Cores,
            _ => return (title, None),
        };
        (name.trim_end(), Some(unit))
    }

    /// The largest sample that a reader accepts. Cores are checked later, against each VM's own.
    pub(super) fn get_max_sample(unit: Option<Self>) -> f64 {
        if unit == Some(Self::Cores) { f64::MAX } else { 100.0 }
    }

    /// The unit as a summary names it.
    pub fn get_description(self) -> &'static str {
        match self {
            Self::Percent => "percent of each VM's CPU",
            Self::Fraction => "fractions of each VM's CPU",
            Self::Cores => "cores",
        }
    }
}
