//! The answer of Prometheus's `/api/v1/query_range`.

use std::collections::BTreeMap;
use std::fmt;

use indexmap::IndexMap;
use serde::de::{Error, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

use super::grid::resample;
use super::series::{Clock, RawTraces, TimeOrigin, TimedSeries};
use super::{TraceOptions, TraceUnit};
use crate::io::{ReadError, Source, parse_json};
use crate::problems::Invalid;

/// The labels by which hypervisors' exporters identify a VM, names first.
const VM_LABELS: &str = "vm_name vmname vm domain guest name vmid vm_id moid id uuid";
/// The labels by which an agent in a VM identifies it. Beside [`VM_LABELS`] they name the exporter.
const AGENT_LABELS: &str = "nodename hostname host instance";
const QUERY_REMEDY: &str = "save the answer of `/api/v1/query_range`, with a series for each VM";

#[derive(Deserialize)]
struct Response {
    data: Option<ResponseData>,
    error: Option<String>,
    #[serde(default)]
    warnings: Vec<String>,
}

#[derive(Deserialize)]
struct ResponseData {
    #[serde(rename = "resultType")]
    result_type: String,
    result: Vec<LabelledSeries>,
}

#[derive(Deserialize)]
struct LabelledSeries {
    metric: BTreeMap<String, String>,
    #[serde(default)]
    values: Vec<(f64, SampleValue)>,
}

/// A number in a string. It is NaN if it is not finite, as after a division by zero.
struct SampleValue(f64);

pub(super) fn read(source: &Source, options: TraceOptions) -> Result<RawTraces, ReadError> {
    convert_response(parse_json(source)?, options).map_err(|invalid| source.invalid(invalid))
}

fn convert_response(response: Response, mut options: TraceOptions) -> Result<RawTraces, Invalid> {
    if let Some(error) = response.error {
        return Err(Invalid::new(
            format!("the query failed: {error}"),
            "correct it and run it again",
        ));
    }
    let Some(ResponseData { result_type, result }) = response.data else {
        return Err(Invalid::new("this JSON has no `data`", QUERY_REMEDY));
    };
    if result_type != "matrix" {
        let cause = format!("`resultType` is `{result_type}`, and not `matrix`");
        return Err(Invalid::new(cause, QUERY_REMEDY));
    }
    if result.is_empty() {
        return Err(Invalid::new("the query matched no series", "check its labels and time range"));
    }
    options.unit = options.unit.or(find_metric_unit(&result)?);
    let mut notes: Vec<_> =
        response.warnings.iter().map(|it| format!("Prometheus warned: {it}")).collect();
    // A migration or a restart changes other labels, and so splits the series of a VM.
    let mut series_by_keys = IndexMap::<Vec<String>, TimedSeries>::new();
    let series_count = result.len();
    for (index, LabelledSeries { metric, values }) in result.into_iter().enumerate() {
        let keys = select_vm_keys(&metric).ok_or_else(|| {
            let cause = format!("no label of series {} names a VM: it has {metric:?}", index + 1);
            Invalid::new(cause, "aggregate by one label, as in `sum by (vm) (...)`")
        })?;
        let series = series_by_keys.entry(keys).or_insert_with_key(|keys| TimedSeries {
            name: keys[0].clone(),
            aliases: keys[1..].to_vec(),
            samples: Vec::new(),
        });
        series.samples.extend(values.into_iter().map(|(seconds, value)| (seconds, value.0)));
    }
    if series_by_keys.len() < series_count {
        let vm_count = series_by_keys.len();
        notes
            .push(format!("{series_count} series are merged into {vm_count}, by the VM they name"));
    }
    let clock = Clock { origin: TimeOrigin::Utc, offsets: Vec::new() };
    resample(series_by_keys.into_values().collect(), clock, options, notes)
}

/// The unit that the name of the metric ends with. Functions and operators drop that name.
fn find_metric_unit(result: &[LabelledSeries]) -> Result<Option<TraceUnit>, Invalid> {
    let mut names = result.iter().filter_map(|series| series.metric.get("__name__"));
    let Some(name) = names.next() else { return Ok(None) };
    if let Some(other) = names.find(|other| *other != name) {
        let cause = format!("the answer has the metrics `{name}` and `{other}`");
        return Err(Invalid::new(cause, "query only the one for CPU use"));
    }
    match name.rsplit(['_', ':']).next().unwrap_or_default() {
        "total" => {
            let remedy = format!("query `rate({name}[5m])`, and give `--unit cores`");
            Err(Invalid::new(format!("`{name}` is a counter"), remedy))
        }
        "ratio" => Ok(Some(TraceUnit::Fraction)),
        "percent" => Ok(Some(TraceUnit::Percent)),
        "cores" => Ok(Some(TraceUnit::Cores)),
        _ => Ok(None),
    }
}

/// The values of the `labels` that identify the VM, or of the only label.
fn select_vm_keys(labels: &BTreeMap<String, String>) -> Option<Vec<String>> {
    let get_values = |names: &str| -> Vec<_> {
        names.split(' ').filter_map(|name| labels.get(name)).cloned().collect()
    };
    let all_values = labels.iter().filter(|(name, _)| *name != "__name__").map(|it| it.1.clone());
    let only_value = Some(Vec::from_iter(all_values)).filter(|values| values.len() == 1);
    [VM_LABELS, AGENT_LABELS].map(get_values).into_iter().find(|it| !it.is_empty()).or(only_value)
}

impl<'de> Deserialize<'de> for SampleValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(SampleValueVisitor)
    }
}

struct SampleValueVisitor;

impl Visitor<'_> for SampleValueVisitor {
    type Value = SampleValue;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string with a number of 0 or more")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<SampleValue, E> {
        match text.parse::<f64>() {
            Ok(value) if !value.is_finite() => Ok(SampleValue(f64::NAN)),
            // `1 - rate(idle)` falls slightly below 0 on an idle VM.
            Ok(value) if value > -1.0 => Ok(SampleValue(value.max(0.0))),
            // vSphere's mark for a missing sample.
            Ok(-1.0) => Ok(SampleValue(f64::NAN)),
            _ => Err(E::invalid_value(Unexpected::Str(text), &self)),
        }
    }
}
