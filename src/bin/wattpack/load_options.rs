//! The options of `import` for monitoring data.

use std::path::PathBuf;
use std::time::Duration;

use wattpack::import::{LoadHistory, ProfilePeriod, TimeZone};
use wattpack::io::traces::TraceUnit;

use super::values::duration;

#[derive(clap::Args)]
pub struct LoadOptions {
    /// CPU use over time, as a table or Prometheus JSON; each VM's load becomes a profile in time slots
    #[arg(id = "loads", long = "loads", value_name = "FILE", global = true)]
    pub path: Option<PathBuf>,
    /// The unit of the samples in --loads [default: by their titles and values]
    #[arg(long, ignore_case = true, global = true, requires = "loads")]
    unit: Option<TraceUnit>,
    /// The period of the profile [default: daily]
    #[arg(long, ignore_case = true, global = true, requires = "loads")]
    profile: Option<ProfilePeriod>,
    /// The length of a time slot [default: 1h, or 4h in a weekly profile]
    #[arg(long, value_name = "TIME", value_parser = duration, global = true, requires = "loads")]
    slot: Option<Duration>,
    /// Take this percentile of a slot's samples, such as 95 [default: their peak]
    #[arg(long, value_name = "N", value_parser = parse_percentile, global = true, requires = "loads")]
    percentile: Option<f64>,
    /// The zone whose clock the slots follow, such as Europe/Berlin or +02:00 [default: the file's]
    #[arg(long, value_name = "ZONE", value_parser = LoadHistory::parse_time_zone)]
    #[arg(global = true, requires = "loads", allow_hyphen_values = true)]
    time_zone: Option<TimeZone>,
}

impl LoadOptions {
    pub fn into_history(self) -> Option<LoadHistory> {
        let Self { path, unit, profile, slot, percentile, time_zone } = self;
        let period = profile.unwrap_or_default();
        Some(LoadHistory { path: path?, unit, period, slot, percentile, time_zone })
    }
}

/// A value of 1 or less is refused: `0.95` means 95, and would make every VM look idle.
fn parse_percentile(text: &str) -> Result<f64, &'static str> {
    let percentile = text.trim_start_matches(['p', 'P']).trim_end_matches('%').parse().ok();
    percentile.filter(|&it| it > 1.0 && it <= 100.0).ok_or("give over 1 and up to 100, such as 95")
}
