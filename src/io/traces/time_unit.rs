//! The unit of a time column that holds numbers.

use std::ops::Range;

pub(crate) const DAY_SECONDS: f64 = 86_400.0;
/// The years 2000 to 2100, in seconds since 1970.
pub(super) const RECENT_UNIX_SECONDS: Range<f64> = 946_684_800.0..4_102_444_800.0;
/// The unit of each epoch, and the seconds from that epoch to 1970.
const EPOCHS: [(TimeUnit, f64); 6] = [
    (TimeUnit::SECONDS, 0.0),
    (TimeUnit::MILLISECONDS, 0.0),
    (TimeUnit::MICROSECONDS, 0.0),
    (TimeUnit::NANOSECONDS, 0.0),
    // Windows file times start in 1601, and .NET ticks in year 1.
    (TimeUnit::WINDOWS_TICKS, 11_644_473_600.0),
    (TimeUnit::WINDOWS_TICKS, 62_135_596_800.0),
];
/// The years 2000 to 2100, in the days since 1900 that spreadsheets store.
const RECENT_SPREADSHEET_DAYS: Range<f64> = 36_526.0..73_051.0;
const SPREADSHEET_DAYS_TO_1970: f64 = 25_569.0;
/// The sampling intervals, in seconds, that collectors are commonly set to.
const COMMON_TICKS: [f64; 18] = [
    1.0,
    2.0,
    5.0,
    10.0,
    15.0,
    20.0,
    30.0,
    60.0,
    120.0,
    180.0,
    300.0,
    600.0,
    900.0,
    1200.0,
    1800.0,
    3600.0,
    7200.0,
    DAY_SECONDS,
];
/// A smaller step may be in minutes, hours or rows.
const MIN_STEP_IN_SECONDS: f64 = 30.0;
/// A smaller step that is a common tick in milliseconds is plausible in seconds too.
const MIN_STEP_IN_MILLISECONDS: f64 = 50_000.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct TimeUnit {
    pub name: &'static str,
    pub seconds: f64,
}

impl TimeUnit {
    const NANOSECONDS: Self = Self { name: "nanoseconds", seconds: 1e-9 };
    const WINDOWS_TICKS: Self = Self { name: "units of 100 ns", seconds: 1e-7 };
    const MICROSECONDS: Self = Self { name: "microseconds", seconds: 1e-6 };
    const MILLISECONDS: Self = Self { name: "milliseconds", seconds: 1e-3 };
    pub const SECONDS: Self = Self { name: "seconds", seconds: 1.0 };
    const MINUTES: Self = Self { name: "minutes", seconds: 60.0 };
    const HOURS: Self = Self { name: "hours", seconds: 3600.0 };
    pub const DAYS: Self = Self { name: "days", seconds: DAY_SECONDS };

    /// Parses a name or a symbol in lower case.
    pub fn parse(word: &str) -> Option<Self> {
        Some(match word {
            "ns" | "nanos" | "nanosecond" | "nanoseconds" => Self::NANOSECONDS,
            "us" | "µs" | "μs" | "usec" | "micros" | "microsecond" | "microseconds" => {
                Self::MICROSECONDS
            }
            "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => Self::MILLISECONDS,
            "s" | "sec" | "secs" | "second" | "seconds" => Self::SECONDS,
            "min" | "mins" | "minute" | "minutes" => Self::MINUTES,
            "h" | "hr" | "hrs" | "hour" | "hours" => Self::HOURS,
            "d" | "day" | "days" => Self::DAYS,
            _ => return None,
        })
    }

    /// The unit in which `value` is a recent date, in a column that rises by `step` a row.
    pub fn infer_from_epoch(value: f64, step: f64) -> Option<Self> {
        if RECENT_SPREADSHEET_DAYS.contains(&value) && step < 1.0 {
            return Some(Self::DAYS);
        }
        let is_recent = |&(unit, shift): &(Self, f64)| {
            RECENT_UNIX_SECONDS.contains(&(value * unit.seconds - shift))
        };
        EPOCHS.into_iter().find(is_recent).map(|(unit, _)| unit)
    }

    /// The seconds from the epoch of the date `value` in this unit to 1970.
    pub fn get_epoch_shift(self, value: f64) -> f64 {
        if self == Self::DAYS {
            return SPREADSHEET_DAYS_TO_1970 * DAY_SECONDS;
        }
        let mut shifts = EPOCHS.into_iter().map(|(_, shift)| shift);
        shifts.find(|it| RECENT_UNIX_SECONDS.contains(&(value * self.seconds - it))).unwrap_or(0.0)
    }

    /// The only plausible unit of elapsed times that rise by `step` a row, if there is one.
    pub fn infer_from_step(step: f64) -> Option<Self> {
        let is_near = |value: f64, target: f64| (value / target - 1.0).abs() < 0.005;
        let gives_common_tick =
            |unit: &Self| COMMON_TICKS.iter().any(|&tick| is_near(step * unit.seconds, tick));
        let finer_units = [Self::MILLISECONDS, Self::MICROSECONDS, Self::NANOSECONDS];
        if let Some(unit) = finer_units.into_iter().find(gives_common_tick) {
            return (step >= MIN_STEP_IN_MILLISECONDS).then_some(unit);
        }
        let is_plausible = (MIN_STEP_IN_SECONDS..=1.1 * DAY_SECONDS).contains(&step)
            || [2.0, 3.0, 7.0].iter().any(|days| step == days * DAY_SECONDS);
        is_plausible.then_some(Self::SECONDS)
    }
}
