//! A saving of power as energy, money and CO2 a year.

const HOURS_A_YEAR: f64 = 365.0 * 24.0;

/// What a kWh costs. The default asks for no yearly figures.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tariff {
    /// Money, in any currency.
    pub price: Option<f64>,
    /// Kilograms of CO2.
    pub carbon: Option<f64>,
}

/// The quick solver that savings are counted from, and its objective.
pub type Baseline = (&'static str, f64);

/// The other way of running a fleet that a saving is counted from.
#[derive(Clone, Copy)]
pub(crate) enum Reference {
    Solver(&'static str),
    LeftAlone,
}

/// What a tariff makes of a valid answer.
#[derive(Clone, Copy)]
pub(crate) enum YearlyEstimate {
    Known(YearlySaving),
    /// No other way to run all the VMs is known.
    NoReference,
}

/// The saving of the first year. It is negative if the answer takes more energy.
#[derive(Clone, Copy)]
pub(crate) struct YearlySaving {
    pub kwh: f64,
    pub money: Option<PricedAmount>,
    pub co2_kg: Option<PricedAmount>,
    pub reference: Reference,
    /// Whether the energy of migrations is subtracted.
    pub includes_moves: bool,
}

/// Money or CO2.
#[derive(Clone, Copy)]
pub(crate) struct PricedAmount {
    pub per_kwh: f64,
    pub per_year: f64,
}

impl Tariff {
    /// Whether it has a price or a carbon intensity.
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    /// Prices a year of drawing `watts` less than the `reference`, after spending `move_wh` once.
    pub(super) fn price_year(self, watts: f64, move_wh: f64, reference: Reference) -> YearlySaving {
        let kwh = (watts * HOURS_A_YEAR - move_wh) / 1000.0;
        let apply_rate = |per_kwh| PricedAmount { per_kwh, per_year: kwh * per_kwh };
        YearlySaving {
            kwh,
            money: self.price.map(apply_rate),
            co2_kg: self.carbon.map(apply_rate),
            reference,
            includes_moves: move_wh > 0.0,
        }
    }
}
