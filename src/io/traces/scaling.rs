//! Converts samples from the unit of a file to shares of each VM's CPU.

use super::series::Series;
use super::unit::{MAX_OVERSHOOT, TraceUnit};
use crate::problems::{Invalid, counted};

/// A larger `cpu` demand is in MHz or MIPS.
const MAX_VM_CORES: f64 = 400.0;

/// Divides each of `series` by its full scale in `unit`. `cores` has an entry for each, if known.
pub(crate) fn convert_to_shares(
    series: &mut [Series],
    unit: TraceUnit,
    cores: Option<&[f64]>,
    notes: &mut Vec<String>,
) -> Result<(), Invalid> {
    if unit == TraceUnit::Cores && cores.is_none() {
        let cause = "samples in cores need the number of cores of each VM";
        return Err(Invalid::new(cause, "give `--fleet`, with a `cpu` demand in cores"));
    }
    let mut clamped_count = 0;
    for (index, Series { name, samples, .. }) in series.iter_mut().enumerate() {
        let full_scale = unit.get_full_scale(cores.map_or(0.0, |cores| cores[index]));
        if let Some(sample) = samples.iter().position(|&it| it > full_scale * MAX_OVERSHOOT) {
            let cause = format!(
                "sample {} of `{name}` is {}, and in {} the most is {full_scale}",
                sample + 1,
                samples[sample],
                unit.get_description()
            );
            return Err(Invalid::new(cause, "correct the sample, or give another `--unit`"));
        }
        // A VM without CPU has only samples of 0.
        for value in samples.iter_mut().filter(|value| **value > 0.0) {
            clamped_count += usize::from(*value > full_scale);
            *value = (*value / full_scale).min(1.0);
        }
    }
    if clamped_count > 0 {
        let clamped = counted(clamped_count, "sample");
        notes.push(format!("a VM's whole CPU replaces {clamped} slightly over it"));
    }
    Ok(())
}

/// Whether no sample of `series` is over its VM's entry of `cores`.
pub(crate) fn may_be_cores(series: &[Series], cores: &[f64]) -> bool {
    series.iter().zip(cores).all(|(series, &cores)| {
        cores <= MAX_VM_CORES && series.iter_measured().all(|it| it <= cores * MAX_OVERSHOOT)
    })
}
