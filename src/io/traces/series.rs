//! The samples of each VM, before and after they are put on evenly spaced ticks.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::TraceUnit;

/// The samples of one VM. A missing value is NaN.
#[derive(Default)]
pub(crate) struct Series<T = f64> {
    pub name: String,
    /// Other ids and names that the file gives the VM.
    pub aliases: Vec<String>,
    pub samples: Vec<T>,
}

/// Pairs of a time in seconds and a value, in any order.
pub(super) type TimedSeries = Series<(f64, f64)>;

impl<T> Series<T> {
    pub(super) fn new(name: String, samples: Vec<T>) -> Self {
        Self { name, aliases: Vec::new(), samples }
    }

    pub(super) fn map_samples<U>(self, convert: impl FnOnce(Vec<T>) -> Vec<U>) -> Series<U> {
        Series { name: self.name, aliases: self.aliases, samples: convert(self.samples) }
    }
}

impl Series {
    pub fn iter_measured(&self) -> impl Iterator<Item = f64> + Clone {
        self.samples.iter().copied().filter(|value| !value.is_nan())
    }
}

/// What the times of a file count from.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum TimeOrigin {
    /// An unknown moment, which is taken as midnight.
    #[default]
    Unknown,
    /// The start of 1970 on a local clock.
    Local,
    /// The start of 1970 in UTC.
    Utc,
}

/// Converts the times of a file to those of a wall clock.
#[derive(Clone, Default)]
pub(crate) struct Clock {
    pub origin: TimeOrigin,
    /// Each time from which the wall clock has another offset, with that offset, in seconds.
    pub offsets: Vec<(f64, f64)>,
}

impl Clock {
    /// The wall-clock time at `seconds`: in `zone` if the origin is UTC, or else as in the file.
    pub fn to_wall_seconds(&self, seconds: f64, zone: Option<&TimeZone>) -> f64 {
        let instant = Timestamp::from_second(seconds as i64).ok();
        if let (TimeOrigin::Utc, Some(zone), Some(instant)) = (self.origin, zone, instant) {
            return seconds + f64::from(zone.to_offset(instant).seconds());
        }
        let index = self.offsets.partition_point(|&(start, _)| start <= seconds);
        seconds + self.offsets.get(index.saturating_sub(1)).map_or(0.0, |&(_, offset)| offset)
    }
}

/// Evenly spaced times.
#[derive(Clone)]
pub(crate) struct Grid {
    pub start_seconds: f64,
    pub tick_seconds: f64,
    pub clock: Clock,
}

/// The series of a file, in its own unit and with its gaps.
pub(crate) struct RawTraces {
    pub series: Vec<Series>,
    /// `None` if no time was read.
    pub grid: Option<Grid>,
    /// The unit that the user or the file names.
    pub unit: Option<TraceUnit>,
    pub notes: Vec<String>,
}
