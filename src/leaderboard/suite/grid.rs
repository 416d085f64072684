//! Parameter grids: a list of values makes one entrant for each combination.

use rustc_hash::FxHashSet;
use toml::Value;

use super::file::SolverEntry;
use crate::io::{ReadError, Source};
use crate::math::SharedSort;
use crate::problems::{Invalid, Named};

/// The most combinations of one solver. The pairwise tests grow with its square.
const MAX_GRID_SIZE: usize = 1_000;

/// One combination of a solver's parameter values.
#[derive(Clone, Default)]
pub(super) struct GridPoint {
    /// Sorted by key, so that reordering the keys reruns nothing.
    pub parameters: Named<String>,
    /// ` key=value` for each parameter that has a list of values.
    pub name_suffix: String,
}

/// Every combination of the parameters of `entry`, with the last key varying fastest.
pub(super) fn expand_grid(
    entry: &SolverEntry,
    source: &Source,
) -> Result<Vec<GridPoint>, ReadError> {
    let mut points = vec![GridPoint::default()];
    let Some(parameters) = &entry.parameters else { return Ok(points) };
    for (key, value) in parameters.get_ref() {
        let list = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let values: Vec<_> = list.iter().map(format_value).collect();
        if FxHashSet::from_iter(&values).len() != values.len().max(1) {
            let cause = format!("the list for `{key}` is empty or repeats a value");
            return Err(source.error(
                parameters.span(),
                cause,
                "give one value or more, each once",
            ));
        }
        let size = points.len().saturating_mul(values.len());
        Invalid::unless_within(size, MAX_GRID_SIZE, "combinations of parameter values")
            .map_err(|error| source.error(parameters.span(), error.cause, "list fewer values"))?;
        let extend_point = |point: &GridPoint, text: &String| {
            let mut point = point.clone();
            point.parameters.0.push((key.into(), text.clone()));
            point.parameters.0.sort_by_comparator(Ord::cmp);
            if value.is_array() {
                point.name_suffix += &format!(" {key}={text}");
            }
            point
        };
        points = (points.iter())
            .flat_map(|point| values.iter().map(|text| extend_point(point, text)))
            .collect();
    }
    Ok(points)
}

fn format_value(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
