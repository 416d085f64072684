//! The unit of an objective or a figure.

use crate::problems::placement::{FleetObjective, Placement};

/// A unit that reports treat in a way of its own, or any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit<'a> {
    Watt,
    WattHour,
    Second,
    Host,
    Move,
    /// The currency of the hosts' `cost`.
    Cost,
    /// A share of a limit.
    Share,
    Other(&'a str),
}

impl<'a> Unit<'a> {
    /// Parses the value of the key `unit` of a solution.
    pub fn from_symbol(symbol: &'a str) -> Self {
        let known = [
            Self::Watt,
            Self::WattHour,
            Self::Second,
            Self::Host,
            Self::Move,
            Self::Cost,
            Self::Share,
        ];
        known.into_iter().find(|unit| unit.get_symbol() == symbol).unwrap_or(Self::Other(symbol))
    }

    /// Returns the value of the key `unit` of a solution.
    pub fn get_symbol(self) -> &'a str {
        match self {
            Self::Watt => "W",
            Self::WattHour => "Wh",
            Self::Second => "s",
            Self::Host => "hosts",
            Self::Move => "moves",
            Self::Cost => "cost",
            Self::Share => "share",
            Self::Other(symbol) => symbol,
        }
    }

    /// Returns the unit of the objective of a fleet.
    pub fn of_fleet(placement: &Placement, is_running: bool) -> Self {
        match placement.get_objective() {
            FleetObjective::Power if is_running => Self::WattHour,
            FleetObjective::Power => Self::Watt,
            FleetObjective::Hosts => Self::Host,
            FleetObjective::Cost => Self::Cost,
            FleetObjective::Balance => Self::Share,
            FleetObjective::Migrations => Self::Move,
        }
    }

    /// Formats the `number` of this unit.
    pub fn format_amount(self, number: &str) -> String {
        match self {
            Self::Host | Self::Move if number == "1" => {
                format!("1 {}", self.get_symbol().trim_end_matches('s'))
            }
            Self::Cost => format!("{number} in cost"),
            Self::Share => format!("{number} of a limit"),
            _ => format!("{number} {}", self.get_symbol()),
        }
    }

    #[cfg(feature = "html")]
    pub fn is_power_or_energy(self) -> bool {
        matches!(self, Self::Watt | Self::WattHour)
    }
}
