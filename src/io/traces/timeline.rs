//! Converts the entries of a time column to seconds.

use jiff::tz::Offset;
use rayon::prelude::*;

use super::grid::{compute_steps, find_median_step, find_tick, is_regular};
use super::series::{Clock, TimeOrigin};
use super::time_unit::{DAY_SECONDS, TimeUnit};
use super::timestamp::{Timestamp, find_date_formats, parse_time_of_day};
use crate::math::SharedSort;

const DAYLIGHT_SAVING_SECONDS: f64 = 3600.0;
const UNIT_REMEDY: &str =
    "name the unit in the title, such as `time (ms)`, `seconds` or `minutes`, or give `--tick`";

/// A cell of a time column.
#[derive(Default)]
pub(super) struct TimeEntry {
    pub text: String,
    pub number: Option<f64>,
    pub row_number: usize,
}

/// The time of each entry, and what was assumed to get it.
#[derive(Default)]
pub(super) struct Timeline {
    pub seconds: Vec<f64>,
    pub clock: Clock,
    pub assumption: Option<String>,
}

/// A fault in the entry at `index`. `cause` continues a sentence that starts with its text.
pub(super) struct TimeError {
    pub index: usize,
    pub cause: String,
    pub remedy: &'static str,
}

impl Timeline {
    /// Parses one or more `entries`. Those of a long table are its distinct times, and `sequence`
    /// has the indices of one VM's. Without a `sequence` they are consecutive rows.
    pub fn parse(
        entries: &[TimeEntry],
        sequence: Option<&[usize]>,
        title_unit: Option<TimeUnit>,
    ) -> Result<Self, TimeError> {
        if parse_time_of_day(&entries[0].text).is_some() {
            return Self::from_times_of_day(entries, sequence);
        }
        let mut timelines = Vec::new();
        let mut errors = Vec::new();
        for format in find_date_formats(&entries[0].text) {
            match Self::from_dates(entries, format, sequence.is_none()) {
                Ok(timeline) => timelines.push(timeline),
                Err(error) => errors.push(error),
            }
        }
        if !timelines.is_empty() {
            return Self::select_date_order(timelines, sequence);
        }
        // The format that reads the most rows is the one that the file has.
        let error = errors.into_iter().max_by_key(|error| error.index);
        error.map_or_else(|| Self::from_numbers(entries, sequence, title_unit), Err)
    }

    /// Of the readings of the same dates, the one with even steps, or else the shortest.
    fn select_date_order(
        mut timelines: Vec<Self>,
        sequence: Option<&[usize]>,
    ) -> Result<Self, TimeError> {
        let get_steps = |it: &Self| compute_sorted_steps(&it.seconds, sequence);
        let get_span = |it: &Self| get_steps(it).iter().sum::<f64>();
        let is_even = |it: &Self| {
            let steps = get_steps(it);
            let median = find_median_step(&steps);
            steps.iter().all(|&step| is_regular(step, median))
        };
        let has_even_reading = timelines.iter().any(is_even);
        timelines.retain(|it| !has_even_reading || is_even(it));
        timelines.sort_by_scalar(get_span);
        let mut shortest = timelines.remove(0);
        if let Some(other) = timelines.iter().find(|it| get_span(it) != get_span(&shortest)) {
            let [span, other_span] = [&shortest, other].map(get_span);
            let cause = format!(
                "has an ambiguous order of day and month, so the times may span {span} s or {other_span} s"
            );
            if has_even_reading {
                return Err(TimeError { index: 0, cause, remedy: "write dates as 2025-03-01" });
            }
            shortest.assumption = Some(format!("{cause}; the first is taken"));
        }
        Ok(shortest)
    }

    /// From numbers in `title_unit`, or else in the unit that their size shows.
    fn from_numbers(
        entries: &[TimeEntry],
        sequence: Option<&[usize]>,
        title_unit: Option<TimeUnit>,
    ) -> Result<Self, TimeError> {
        let values = parse_each(entries, &|entry| entry.number)?;
        let step = find_tick(&compute_sorted_steps(&values, sequence)).unwrap_or(0.0);
        let epoch_unit = TimeUnit::infer_from_epoch(values[0], step);
        let known_unit = title_unit.or(epoch_unit);
        let index = 1.min(entries.len() - 1);
        let unit_error = |cause| TimeError { index, cause, remedy: UNIT_REMEDY };
        let unit = known_unit.or_else(|| TimeUnit::infer_from_step(step));
        let unit = unit.ok_or_else(|| unit_error("may be in any unit of time".to_owned()))?;
        let is_finer_unit = |other| other != TimeUnit::SECONDS;
        match epoch_unit {
            // Two weeks of uptime in milliseconds look like a date in seconds.
            Some(TimeUnit::SECONDS)
                if title_unit.is_none()
                    && TimeUnit::infer_from_step(step).is_some_and(is_finer_unit) =>
            {
                return Err(unit_error("may be in any unit of time".to_owned()));
            }
            Some(TimeUnit::DAYS) => {}
            Some(other)
                if other != unit && !(1.0..=DAY_SECONDS).contains(&(step * unit.seconds)) =>
            {
                let cause =
                    format!("is a date in {}, but the title says {}", other.name, unit.name);
                return Err(unit_error(cause));
            }
            _ => {}
        }
        let origin = match epoch_unit.filter(|&other| other == unit) {
            Some(TimeUnit::DAYS) => TimeOrigin::Local,
            Some(_) => TimeOrigin::Utc,
            None => TimeOrigin::Unknown,
        };
        let shift =
            if origin == TimeOrigin::Unknown { 0.0 } else { unit.get_epoch_shift(values[0]) };
        let convert = |value: &f64| match value * unit.seconds - shift {
            // Fractions of a day are rounded in the file.
            seconds if origin == TimeOrigin::Local => seconds.round(),
            seconds => seconds,
        };
        let assumption = known_unit.is_none().then(|| {
            format!("names no unit, so it is read as {}; `--tick` changes that", unit.name)
        });
        let clock = Clock { origin, offsets: Vec::new() };
        Ok(Self { seconds: values.iter().map(convert).collect(), clock, assumption })
    }

    fn from_times_of_day(
        entries: &[TimeEntry],
        sequence: Option<&[usize]>,
    ) -> Result<Self, TimeError> {
        let mut seconds = parse_each(entries, &|entry| parse_time_of_day(&entry.text))?;
        // A long step back passes midnight. A short one is a row out of order.
        let passes_midnight = |step: f64| step <= -DAY_SECONDS / 2.0;
        if let Some(sequence) = sequence {
            let start = seconds[sequence[0]];
            if sequence.windows(2).any(|pair| passes_midnight(seconds[pair[1]] - seconds[pair[0]]))
            {
                seconds.iter_mut().filter(|it| **it < start).for_each(|it| *it += DAY_SECONDS);
            }
            return Ok(Self { seconds, ..Self::default() });
        }
        for (index, step) in (1..).zip(compute_steps(&seconds)) {
            let step = if passes_midnight(step) { step + DAY_SECONDS } else { step };
            if step < 0.0 {
                let cause = "is not later than the row before".to_owned();
                let remedy = "sort the rows by rising time, or add the date";
                return Err(TimeError { index, cause, remedy });
            }
            seconds[index] = seconds[index - 1] + step;
        }
        Ok(Self { seconds, ..Self::default() })
    }

    fn from_dates(
        entries: &[TimeEntry],
        format: &str,
        is_consecutive: bool,
    ) -> Result<Self, TimeError> {
        let timestamps = parse_each(entries, &|entry| Timestamp::parse(&entry.text, format))?;
        let has_offset = timestamps.iter().any(|it| it.offset.is_some_and(|it| it != Offset::UTC));
        if let Some(index) = timestamps.iter().position(|it| has_offset && it.offset.is_none()) {
            let cause = "has no UTC offset, and other rows have one".to_owned();
            return Err(TimeError { index, cause, remedy: "add its offset, or give `--tick`" });
        }
        let mut seconds: Vec<_> = timestamps.iter().map(|it| it.to_seconds()).collect();
        let get_offset = |it: &Timestamp| f64::from(it.offset.map_or(0, Offset::seconds));
        let mut offsets: Vec<_> = timestamps.iter().map(get_offset).collect();
        let steps = if is_consecutive { compute_steps(&seconds) } else { Vec::new() };
        let median = find_median_step(&steps);
        let mut assumption = None;
        let mut total_shift = 0.0;
        for (index, step) in (1..).zip(steps) {
            let shift = DAYLIGHT_SAVING_SECONDS.copysign(step - median);
            if !is_regular(step, median)
                && is_regular(step - shift, median)
                && timestamps[index].may_follow_daylight_saving_change()
            {
                total_shift += shift;
                assumption = Some(format!(
                    "shifts by an hour at {}, which is read as a daylight saving change",
                    entries[index].text
                ));
            }
            seconds[index] -= total_shift;
            offsets[index] += total_shift;
        }
        let mut offsets: Vec<_> = seconds.iter().copied().zip(offsets).collect();
        offsets.sort_by_scalar(|&(start, _)| start);
        offsets.dedup_by_key(|&mut (_, offset)| offset);
        let origin = timestamps[0].offset.map_or(TimeOrigin::Local, |_| TimeOrigin::Utc);
        Ok(Self { seconds, clock: Clock { origin, offsets }, assumption })
    }
}

fn parse_each<T: Send>(
    entries: &[TimeEntry],
    parse: &(dyn Fn(&TimeEntry) -> Option<T> + Sync),
) -> Result<Vec<T>, TimeError> {
    let remedy = "write every time as seconds or as 2025-03-01 14:05:00, or give `--tick`";
    let create_error = |index| TimeError { index, cause: "is not a time".to_owned(), remedy };
    let values: Vec<_> = entries.par_iter().map(parse).collect();
    values
        .into_iter()
        .enumerate()
        .map(|(index, it)| it.ok_or_else(|| create_error(index)))
        .collect()
}

/// The steps between the `times` at the indices of `sequence`, or between all, in rising time.
fn compute_sorted_steps(times: &[f64], sequence: Option<&[usize]>) -> Vec<f64> {
    let select = |indices: &[usize]| indices.iter().map(|&index| times[index]).collect();
    let mut times = sequence.map_or_else(|| times.to_vec(), select);
    times.sort_by_scalar(|&time| time);
    compute_steps(&times)
}
