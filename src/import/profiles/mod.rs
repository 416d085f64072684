//! Replaces the load at the moment of an export by a profile from monitoring data.

mod options;
mod slots;

use std::mem::take;

pub use options::{LoadHistory, ProfilePeriod};
use slots::TimeSlots;

use super::notes::join_names;
use super::records::{Inventory, VmRecord};
use crate::io::ReadError;
use crate::io::traces::{DAY_SECONDS, RawTraces, Series, TraceOptions, TraceUnit};
use crate::io::traces::{convert_to_shares, list_unmatched_names, match_series, may_be_cores};
use crate::problems::{Invalid, counted};

impl Inventory {
    /// Gives every running VM a load from `history`. Returns whether any is an estimate.
    pub(super) fn apply_load_history(&mut self, history: &LoadHistory) -> Result<bool, ReadError> {
        let vm_names = self.vms.iter().flat_map(|vm| [vm.id.as_str(), &vm.name]).collect();
        let options = TraceOptions { tick_seconds: None, unit: history.unit };
        let raw = RawTraces::open(&history.path, options, &vm_names)?;
        self.assign_profiles(raw, history)
            .map_err(|invalid| ReadError::from_invalid(&history.path, invalid))?;
        Ok(self.estimate_unmonitored_loads())
    }

    fn assign_profiles(&mut self, raw: RawTraces, history: &LoadHistory) -> Result<(), Invalid> {
        let RawTraces { series, grid, unit, mut notes } = raw;
        let grid = grid.ok_or_else(|| {
            let remedy =
                "give a table with a time column and several times, or a Prometheus answer";
            Invalid::new("the samples have no times to make a profile of", remedy)
        })?;
        let (vm_indices, mut series) = self.select_series(series)?;
        let vcpus: Vec<_> = vm_indices.iter().map(|&it| self.vms[it].get_visible_vcpus()).collect();
        let unit = unit.map_or_else(|| infer_unit(&series, &vcpus), Ok)?;
        convert_to_shares(&mut series, unit, Some(&vcpus), &mut notes)?;
        let tick_count = series[0].samples.len();
        let slots = TimeSlots::new(history, &grid, tick_count)?;
        let mut incomplete = Vec::new();
        for (&index, series) in vm_indices.iter().zip(&series) {
            let vm = &mut self.vms[index];
            let shares = slots.fold_series(series);
            if shares.contains(&None) {
                incomplete.push(vm.get_label().into_owned());
            }
            let peak_share = series.iter_measured().fold(0.0, f64::max);
            let loads = shares.iter().map(|share| share.unwrap_or(peak_share) * vm.get_full_load());
            vm.load_profile = loads.map(|load| load.max(vm.reserved_load)).collect();
            vm.load = vm.load_profile.iter().copied().reduce(f64::max);
        }
        self.assumptions.add_sentence(format!(
            "The load of {} is {}. The samples span {:.1} days, and are read as {}.",
            counted(series.len(), "VM"),
            slots.description,
            tick_count as f64 * grid.tick_seconds / DAY_SECONDS,
            unit.get_description()
        ));
        let total_count = series.len() * tick_count;
        let measured_count: usize = series.iter().map(|it| it.iter_measured().count()).sum();
        if measured_count < total_count {
            let missing_count = total_count - measured_count;
            notes.push(format!("gaps are skipped: {missing_count} of {total_count} samples"));
        }
        for note in notes {
            self.assumptions.add_sentence(format!("In the monitoring data, {note}."));
        }
        let heading = "These VMs have time slots without a sample, which take their highest sample";
        self.assumptions.add_list(heading, incomplete);
        Ok(())
    }

    /// The indices of the running VMs that have one of `series`, at least one, and their series.
    fn select_series(
        &mut self,
        mut series: Vec<Series>,
    ) -> Result<(Vec<usize>, Vec<Series>), Invalid> {
        let keys: Vec<_> = self.vms.iter().map(get_matching_keys).collect();
        let matched = match_series(&keys, &series);
        let unmatched = list_unmatched_names(&matched, &series);
        let running = || self.vms.iter().enumerate().filter(|(_, vm)| vm.is_running());
        let pairs: Vec<_> = running().filter_map(|(vm, _)| Some((vm, matched[vm]?))).collect();
        if pairs.is_empty() {
            let cause = format!(
                "no series is named after a running VM. The series are [{}], and the VMs [{}]",
                join_names(series.iter().map(|series| series.name.as_str())),
                join_names(running().map(|(_, vm)| vm.get_label()))
            );
            return Err(Invalid::new(cause, "name each series after its VM's id or name"));
        }
        self.left_out.add_list("Monitoring series that match no single VM", unmatched);
        Ok(pairs.into_iter().map(|(vm, index)| (vm, take(&mut series[index]))).unzip())
    }

    /// Raises the load of each running VM without a profile to the others' mean peak for its size.
    /// Returns whether there is such a VM.
    fn estimate_unmonitored_loads(&mut self) -> bool {
        let monitored = self.vms.iter().filter(|vm| !vm.load_profile.is_empty());
        let total_peak: f64 = monitored.clone().filter_map(|vm| vm.load).sum();
        let peak_share = total_peak / monitored.map(VmRecord::get_full_load).sum::<f64>();
        let mut labels = Vec::new();
        for vm in self.vms.iter_mut().filter(|vm| vm.is_running() && vm.load_profile.is_empty()) {
            let estimate = peak_share.min(1.0) * vm.vcpus * vm.cores_per_vcpu.unwrap_or(1.0);
            vm.load = Some(vm.load.unwrap_or(0.0).max(estimate));
            labels.push(vm.get_label().into_owned());
        }
        let is_estimated = !labels.is_empty();
        let heading = format!(
            "These VMs have no monitoring data, so their load is an estimate: the other VMs' mean peak of {:.0}% of their vCPUs, or the export's load if that is higher",
            100.0 * peak_share.min(1.0)
        );
        self.assumptions.add_list(&heading, labels);
        is_estimated
    }
}

/// The id and the name that a series may call `vm` by. A name that VMs share identifies none.
fn get_matching_keys(vm: &VmRecord) -> [Option<&str>; 2] {
    if vm.qualifier.is_some() {
        return [Some(vm.id.as_str()).filter(|&id| id != vm.name), None];
    }
    [Some(&vm.id), Some(&vm.name)].map(|key| key.map(String::as_str))
}

/// The unit that the values show. Cores that were read as percent would make busy VMs look idle,
/// so values that may be either are refused.
fn infer_unit(series: &[Series], vcpus: &[f64]) -> Result<TraceUnit, Invalid> {
    let unit = TraceUnit::infer(series.iter().flat_map(Series::iter_measured))?;
    if unit == TraceUnit::Percent && may_be_cores(series, vcpus) {
        let cause = "no sample is over its VM's vCPUs, so these may be percentages or cores";
        return Err(Invalid::new(cause, "say which with `--unit percent` or `--unit cores`"));
    }
    Ok(unit)
}
