//! How monitoring data becomes a profile.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;

use crate::io::traces::{DAY_SECONDS, TraceUnit};

/// Where Unix systems keep the IANA time zone database, unless `TZDIR` is set.
const ZONE_DIRECTORY: &str = "/usr/share/zoneinfo";

/// The time after which a profile repeats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum ProfilePeriod {
    /// From midnight.
    #[default]
    Daily,
    /// From midnight at the start of Monday.
    Weekly,
}

/// A file of CPU use over time, and the profile to make of it.
#[derive(Clone, Debug, Default)]
pub struct LoadHistory {
    /// A wide or long table, or a Prometheus answer.
    pub path: PathBuf,
    /// The unit of the samples. By default what the file shows.
    pub unit: Option<TraceUnit>,
    /// The length of the profile.
    pub period: ProfilePeriod,
    /// The length of a time slot. By default 1 hour of a day, or 4 hours of a week.
    pub slot: Option<Duration>,
    /// The percentile of a slot's samples that is its load, over 0 and up to 100. By default 100.
    pub percentile: Option<f64>,
    /// The zone whose clock the slots follow. By default the file's own.
    pub time_zone: Option<TimeZone>,
}

impl ProfilePeriod {
    pub(super) fn get_seconds(self) -> f64 {
        match self {
            Self::Daily => DAY_SECONDS,
            Self::Weekly => 7.0 * DAY_SECONDS,
        }
    }

    pub(super) fn get_default_slot(self) -> Duration {
        Duration::from_secs(if self == Self::Daily { 3600 } else { 4 * 3600 })
    }
}

impl LoadHistory {
    /// Parses `UTC`, an offset such as `+02:00`, or a name in the system's time zone database.
    pub fn parse_time_zone(text: &str) -> Result<TimeZone, &'static str> {
        let read_zone = || {
            let directory = std::env::var_os("TZDIR").unwrap_or(ZONE_DIRECTORY.into());
            let is_name = text.starts_with(char::is_alphabetic) && !text.contains('.');
            let data = is_name.then(|| std::fs::read(Path::new(&directory).join(text)))?;
            TimeZone::tzif(text, &data.ok()?).ok()
        };
        let zone = DateTimeParser::new().parse_time_zone(text).ok().or_else(read_zone);
        zone.ok_or("give an offset such as +02:00, or a zone of this system such as Europe/Berlin")
    }
}
