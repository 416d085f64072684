//! Durations in a suite file.

use std::time::Duration;

use toml::{Spanned, Value};

use crate::formats::{ReadError, Source};

const MAX_DURATION: Duration = Duration::from_secs(365 * 24 * 3600);

pub(super) fn parse_duration(
    value: &Option<Spanned<Value>>,
    source: &Source,
) -> Result<Option<Duration>, ReadError> {
    let parse = |value: &Spanned<Value>| {
        let time = value.get_ref().as_str().and_then(|text| humantime::parse_duration(text).ok());
        time.filter(|&time| time <= MAX_DURATION).ok_or_else(|| {
            let remedy = "give a number and a unit in quotes, such as \"250ms\" or \"10s\"";
            source.error(value.span(), "this is not a time of up to a year", remedy)
        })
    };
    value.as_ref().map(parse).transpose()
}
