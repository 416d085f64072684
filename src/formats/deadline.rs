use std::fmt;
use std::str::FromStr;

use crate::problems::{Invalid, Shown};

/// A deadline as people write it: `90s`, `2h`, `90` or `1.5x`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deadline {
    /// So many seconds.
    Seconds(f64),
    /// So many times the makespan that HEFT finds.
    TimesHeft(f64),
}

/// A text that is no [`Deadline`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("give a time such as 90s or 2h, or a multiple of HEFT's makespan such as 1.5x")]
pub struct NotADeadline;

impl FromStr for Deadline {
    type Err = NotADeadline;

    fn from_str(text: &str) -> Result<Self, NotADeadline> {
        let number = |text: &str| {
            text.trim().parse().ok().filter(|&value| Invalid::unless_quantity(value).is_ok())
        };
        let seconds = || number(text.trim().strip_suffix('s')?);
        let duration = || humantime::parse_duration(text).ok().map(|time| time.as_secs_f64());
        match text.trim().strip_suffix(['x', 'X', '×']) {
            Some(factor) => number(factor).map(Self::TimesHeft),
            None => number(text).or_else(seconds).or_else(duration).map(Self::Seconds),
        }
        .ok_or(NotADeadline)
    }
}

impl fmt::Display for Deadline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Seconds(seconds) => write!(f, "{}s", Shown(*seconds)),
            Self::TimesHeft(factor) => write!(f, "{}x", Shown(*factor)),
        }
    }
}
