//! Folds a series into the time slots of one day or week.

use super::options::{LoadHistory, ProfilePeriod};
use crate::io::traces::{DAY_SECONDS, Grid, Series, TimeOrigin, select_percentile};
use crate::problems::{Invalid, counted};

const MIN_SLOT_SECONDS: f64 = 60.0;
/// From the start of 1970 to its first Monday.
const FIRST_MONDAY_SECONDS: f64 = 4.0 * DAY_SECONDS;

/// The ticks that fall in each time slot.
pub(super) struct TimeSlots {
    ticks_by_slot: Vec<Vec<usize>>,
    percentile: f64,
    /// The slots and their statistic, as a noun phrase.
    pub description: String,
}

impl TimeSlots {
    pub fn new(history: &LoadHistory, grid: &Grid, tick_count: usize) -> Result<Self, Invalid> {
        let slot = history.slot.unwrap_or(history.period.get_default_slot());
        let slot_text = humantime::format_duration(slot);
        let period_seconds = history.period.get_seconds();
        let slot_count = period_seconds / slot.as_secs_f64();
        if slot.as_secs_f64() < MIN_SLOT_SECONDS || slot_count.fract() != 0.0 {
            let cause = format!("`--slot {slot_text}` is under 1m or does not divide the profile");
            return Err(Invalid::new(cause, "give a length such as 15m, 1h or 6h"));
        }
        let percentile = history.percentile.unwrap_or(100.0);
        if !(percentile > 0.0 && percentile <= 100.0) {
            let cause = format!("`--percentile {percentile}` is out of range");
            return Err(Invalid::new(cause, "give a number over 0 and up to 100, such as 95"));
        }
        let origin = grid.clock.origin;
        let zone = history.time_zone.as_ref();
        if zone.is_some() && origin != TimeOrigin::Utc {
            let cause = "its times have no UTC offset, so `--time-zone` cannot convert them";
            return Err(Invalid::new(cause, "leave out `--time-zone`"));
        }
        let first_slot_seconds =
            if origin == TimeOrigin::Unknown { 0.0 } else { FIRST_MONDAY_SECONDS };
        let mut ticks_by_slot = vec![Vec::new(); slot_count as usize];
        for tick in 0..tick_count {
            let seconds = (grid.start_seconds + tick as f64 * grid.tick_seconds).round();
            let elapsed = grid.clock.to_wall_seconds(seconds, zone) - first_slot_seconds;
            let index = (elapsed.rem_euclid(period_seconds) / slot.as_secs_f64()) as usize;
            ticks_by_slot[index % slot_count as usize].push(tick);
        }
        let (period, start) = match history.period {
            ProfilePeriod::Daily => ("daily", "00:00"),
            ProfilePeriod::Weekly => ("weekly", "Monday 00:00"),
        };
        let start = match (origin, zone) {
            (TimeOrigin::Unknown, _) => "time 0 of the file".to_owned(),
            (_, Some(zone)) => format!("{start} in {}", zone.iana_name().unwrap_or("--time-zone")),
            (TimeOrigin::Utc, _) if grid.clock.offsets.iter().all(|it| it.1 == 0.0) => {
                format!("{start} UTC (--time-zone changes that)")
            }
            _ => format!("{start} in the file's local time"),
        };
        let statistic =
            history.percentile.map_or("the peak".into(), |it| format!("percentile {it}"));
        let description = format!(
            "a {period} profile of {} of {slot_text} from {start}, each {statistic} of its samples",
            counted(ticks_by_slot.len(), "time slot")
        );
        Ok(Self { ticks_by_slot, percentile, description })
    }

    /// The percentile of the measured samples of `series` in each slot, or `None` if it has none.
    pub fn fold_series(&self, series: &Series) -> Vec<Option<f64>> {
        let mut values = Vec::new();
        let fold_slot = |ticks: &Vec<usize>| {
            values.clear();
            values.extend(ticks.iter().map(|&it| series.samples[it]).filter(|it| !it.is_nan()));
            select_percentile(&mut values, self.percentile)
        };
        self.ticks_by_slot.iter().map(fold_slot).collect()
    }
}
