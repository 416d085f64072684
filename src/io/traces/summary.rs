//! Recognises rows and columns that hold totals or averages of the samples.

use crate::io::table::Cell;

#[derive(Clone, Copy)]
pub(super) enum Statistic {
    Sum,
    Mean,
    Min,
    Max,
}

impl Statistic {
    /// Whether `cell` is this statistic of `others`, to within its rounding or `max_error`.
    pub fn matches<'a>(
        self,
        cell: Cell<'a>,
        others: impl Iterator<Item = Cell<'a>>,
        max_error: f64,
    ) -> bool {
        let values: Option<Vec<_>> = others.map(parse_sample).collect();
        let Some((actual, values)) = parse_sample(cell).zip(values) else { return false };
        let expected = match self {
            Self::Sum => values.iter().sum(),
            Self::Mean => values.iter().sum::<f64>() / values.len() as f64,
            Self::Min => values.into_iter().fold(f64::INFINITY, f64::min),
            Self::Max => values.into_iter().fold(0.0, f64::max),
        };
        let decimals = cell.text().split_once(['.', ',']).map_or("", |(_, decimals)| decimals);
        let digit_count = decimals.bytes().take_while(u8::is_ascii_digit).take(9).count();
        let rounding_error = 0.5 / f64::from(10u32.pow(digit_count as u32));
        (actual - expected).abs() <= rounding_error.min(max_error) + 1e-9
    }
}

pub(super) fn parse_sample(cell: Cell) -> Option<f64> {
    cell.number(&["%"]).ok()
}

/// Whether `cells` hold three or more different texts. Fewer can match a statistic by chance.
pub(super) fn is_varied<'a>(cells: impl Iterator<Item = Cell<'a>>) -> bool {
    let mut distinct = Vec::new();
    cells.map(Cell::text).any(|text| {
        if !distinct.contains(&text) {
            distinct.push(text);
        }
        distinct.len() >= 3
    })
}
