//! Parses dates and times of day in the notations of monitoring tools and spreadsheets.

use jiff::civil::{Date, DateTime, Time, Weekday};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

/// The notations of a date. Several can match one text, such as `01/02/2025`.
const DATE_FORMATS: [&str; 19] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%a, %d %b %Y",
    "%A, %d %B %Y",
    "%A, %B %d, %Y",
];
/// The notations of a time of day. A format precedes those that match a prefix of it.
const TIME_FORMATS: [&str; 9] = [
    "%I:%M:%S%.f %p",
    "%I:%M %p",
    "%H:%M:%S,%f",
    "%H:%M:%S%.f",
    "%H:%M",
    "%H.%M.%S",
    "%H%M%S",
    "%H%M",
    "%H",
];

/// A date and time, with its UTC offset if the text has one.
#[derive(Clone, Copy)]
pub(super) struct Timestamp {
    local: DateTime,
    pub offset: Option<Offset>,
}

impl Timestamp {
    /// Parses a date in `date_format`, an optional time of day and an optional UTC offset.
    pub fn parse(text: &str, date_format: &str) -> Option<Self> {
        let (fields, rest) = parse_prefix(date_format, text)?;
        let date = fields.to_date().ok()?;
        // Without this, most numbers would be dates, and `01/06/2025` would be 20 June of year 1.
        let is_valid = match date_format {
            "%Y%m%d" => (2000..2100).contains(&date.year()) && is_compact_date(text),
            _ => !rest.starts_with(|c: char| c.is_ascii_digit()),
        };
        let rest = rest.trim_start_matches([' ', ',', 'T', 't', '_']);
        let (time, zone) = if rest.is_empty() { (Time::MIN, "") } else { parse_time(rest)? };
        let offset = parse_offset(zone.trim_start())?;
        is_valid.then(|| Self { local: date.to_datetime(time), offset })
    }

    /// The seconds since 1970. A timestamp without an offset counts as UTC.
    pub fn to_seconds(self) -> f64 {
        let epoch = Date::constant(1970, 1, 1).to_datetime(Time::MIN);
        let offset_seconds = self.offset.map_or(0, Offset::seconds);
        self.local.duration_since(epoch).as_secs_f64() - f64::from(offset_seconds)
    }

    /// Whether this is a local time early on a Sunday in a month in which daylight saving time
    /// starts or ends in Europe, North America or Oceania.
    pub fn may_follow_daylight_saving_change(self) -> bool {
        self.offset.is_none()
            && self.local.weekday() == Weekday::Sunday
            && matches!(self.local.month(), 3 | 4 | 9 | 10 | 11)
            && (1..=4).contains(&self.local.hour())
    }
}

/// The date formats in which `text` is a timestamp.
pub(super) fn find_date_formats(text: &str) -> impl Iterator<Item = &'static str> {
    DATE_FORMATS.into_iter().filter(move |format| Timestamp::parse(text, format).is_some())
}

/// The seconds since midnight of `14:05`, `2:05:30 PM` or the duration `26:05:00`.
pub(super) fn parse_time_of_day(text: &str) -> Option<f64> {
    let (hours, rest) = text.split_once(':')?;
    if let Some((time, "")) = parse_time(text) {
        return Some(time.duration_since(Time::MIN).as_secs_f64());
    }
    let (minutes, seconds) = rest.split_once(':').unwrap_or((rest, "0"));
    let parse_field = |text: &str| text.parse::<u16>().ok().map(f64::from);
    Some(3600.0 * parse_field(hours)? + 60.0 * parse_field(minutes)? + parse_field(seconds)?)
}

/// Whether `text` starts with the digits of `YYYYMMDD` and of whole two-digit time fields.
fn is_compact_date(text: &str) -> bool {
    matches!(text.bytes().take_while(u8::is_ascii_digit).count(), 8 | 10 | 12 | 14)
}

fn parse_time(text: &str) -> Option<(Time, &str)> {
    let (fields, rest) = TIME_FORMATS.iter().find_map(|format| parse_prefix(format, text))?;
    Some((fields.to_time().ok()?, rest))
}

/// `Some(None)` is a local time: no zone, or an abbreviation such as `CEST`, which is not unique.
fn parse_offset(zone: &str) -> Option<Option<Offset>> {
    if ["Z", "UTC", "GMT"].iter().any(|name| name.eq_ignore_ascii_case(zone)) {
        return Some(Some(Offset::UTC));
    }
    if zone.bytes().all(|byte| byte.is_ascii_uppercase()) && !["AM", "PM"].contains(&zone) {
        return Some(None);
    }
    let zone = zone.trim_start_matches("UTC").trim_start_matches("GMT");
    let formats = ["%:z", "%z", "%:::z"];
    let (fields, rest) = formats.iter().find_map(|format| parse_prefix(format, zone))?;
    // The name of the zone may follow its offset.
    (rest.is_empty() || rest.starts_with([' ', '['])).then(|| fields.offset())
}

/// The fields at the start of `text`, and the text after them.
fn parse_prefix<'a>(format: &str, text: &'a str) -> Option<(BrokenDownTime, &'a str)> {
    let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    Some((fields, text.get(length..)?))
}
