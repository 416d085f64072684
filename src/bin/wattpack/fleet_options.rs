//! The arguments that only fleets take.

use wattpack::analysis::Tariff;
use wattpack::formats::Adjustments;

use super::values::{carbon, count, horizon, price};

#[derive(clap::Args)]
pub struct FleetOptions {
    /// A host of a running fleet that must end empty, and off unless it must stay on; may be repeated
    #[arg(long, value_name = "HOST")]
    drain: Vec<String>,
    /// The most migrations that a plan may have
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = count)]
    max_moves: Option<usize>,
    /// How long the result will run, such as 30d; moves must pay within it [default: the instance's, or 1d]
    #[arg(long, value_name = "TIME", value_parser = horizon)]
    horizon: Option<f64>,
    /// Plan without reserving capacity for the loss of a host, rack or zone, whatever the instance says
    #[arg(long)]
    no_failover: bool,
    /// The price of a kWh, in any currency, to give a fleet's saving as money a year
    #[arg(long, value_name = "MONEY", allow_negative_numbers = true, value_parser = price)]
    price: Option<f64>,
    /// The CO2 of a kWh, such as 0.35 (kg) or 350g, to give a fleet's saving as CO2 a year
    #[arg(long, value_name = "KG", allow_negative_numbers = true, value_parser = carbon)]
    carbon: Option<f64>,
}

impl FleetOptions {
    pub fn adjustments(&self) -> Adjustments {
        let mut drain = self.drain.clone();
        drain.sort();
        drain.dedup();
        let tariff = Tariff { price: self.price, carbon: self.carbon };
        Adjustments {
            drain,
            horizon: self.horizon,
            max_moves: self.max_moves,
            no_failover: self.no_failover,
            tariff,
            ..Adjustments::default()
        }
    }
}
