//! The values of options, as people type them.

use std::time::Duration;

use wattpack::problems::limits;
use wattpack::simulation::queue::positive;

/// No grid emits this many kilograms of CO2 for a kWh, so a larger number is surely grams.
const MOST_CARBON: f64 = 2.0;

pub fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(text)
        .map_err(|_| "give a number and a unit, such as 250ms, 0.25s or 2m")
}

/// In seconds.
pub fn horizon(text: &str) -> Result<f64, &'static str> {
    let seconds = duration(text).ok().filter(|time| !time.is_zero()).map(|time| time.as_secs_f64());
    seconds.ok_or("give a number above 0 and a unit, such as 12h, 30d or 1y")
}

pub fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value: &f64| value.is_finite()).ok_or("give a number")
}

pub fn count(text: &str) -> Result<usize, &'static str> {
    text.parse().map_err(|_| "give a whole number, 0 or more")
}

fn quantity(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|value| (0.0..=limits::MAGNITUDE).contains(value))
}

pub fn price(text: &str) -> Result<f64, &'static str> {
    quantity(text).ok_or("give 0 or more, with a decimal point and no currency, such as 0.25")
}

pub fn carbon(text: &str) -> Result<f64, &'static str> {
    let text = text.to_ascii_lowercase();
    let kilograms = match (text.strip_suffix("kg"), text.strip_suffix('g')) {
        (None, Some(grams)) => quantity(grams).map(|grams| grams / 1000.0),
        (kilograms, _) => quantity(kilograms.unwrap_or(&text)),
    };
    kilograms
        .filter(|&kilograms| kilograms <= MOST_CARBON)
        .ok_or("give kilograms from 0 to 2, such as 0.35, or grams with their unit, such as 350g")
}

pub fn ratio(text: &str) -> Result<f64, &'static str> {
    let ratio = text.trim_end_matches(":1").parse().ok();
    ratio.filter(|ratio| (0.01..=1000.0).contains(ratio)).ok_or("give 0.01 to 1000, such as 4")
}

/// No one means a limit of 2% or less, so a bare number that small is a share.
pub fn share(text: &str) -> Result<f64, &'static str> {
    match text.trim_end_matches('%').trim().parse() {
        Ok(share @ 0.01..=2.0) if !text.ends_with('%') => Ok(share),
        Ok(percent @ 5.0..=1000.0) => Ok(percent / 100.0),
        _ => Err("give a percentage from 5 to 1000, such as 85%"),
    }
}

/// A bare number could be a share or a percentage, so only 0 may omit the sign.
pub fn parse_growth(text: &str) -> Result<f64, &'static str> {
    let percent =
        text.trim().strip_suffix('%').or((text == "0").then_some(text)).and_then(quantity);
    let share = percent.filter(|&percent| percent <= 1e4).map(|percent| percent / 100.0);
    share.ok_or("give a percentage from 0% to 10000% with its sign, such as 30%")
}

pub fn amount(text: &str) -> Result<f64, String> {
    let value = text.parse().map_err(|_| "give a number")?;
    positive(value).map(|()| value).map_err(|invalid| invalid.remedy)
}
